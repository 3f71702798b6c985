#include "viewer/analysis/compare-costs.h"

double kymo_cost_change(const KymoCostChange *row)
{
    double base = row->sides[KYMO_BASE].value, new = row->sides[KYMO_NEW].value;
    return base == new ? 0 : base > 0 ? new / base - 1 : NAN;
}

static void row_free(gpointer data)
{
    KymoCostChange *row = data;
    g_free(row->name);
    g_free(row->kind.key);
    g_free(row->kind.title);
    g_free(row);
}

/* The new side's kinds, then those that only the base has. */
static void add_rows(GPtrArray *rows, KymoCosts *const costs[KYMO_SIDES], const char *name)
{
    for (int side = KYMO_NEW; side >= KYMO_BASE; side--) {
        for (guint i = 0; i < costs[side]->kinds->len; i++) {
            const KymoCostKind *kind = kymo_costs_kind(costs[side], i);
            KymoCost base = kymo_costs_get(costs[KYMO_BASE], name, kind->key);
            KymoCost new = kymo_costs_get(costs[KYMO_NEW], name, kind->key);
            if (side == KYMO_NEW ? isnan(new.value) : isnan(base.value) || !isnan(new.value))
                continue;
            KymoCostChange row = {g_strdup(name),
                                  {g_strdup(kind->key), g_strdup(kind->title), kind->unit},
                                  {base, new}};
            g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
        }
    }
}

static KymoCosts *read_side(const KymoComparison *comparison, KymoTrace *trace,
                            const KymoTotalsQuery *scope, GError **error)
{
    return comparison->is_by_name ? kymo_costs_of_names(trace, scope, error)
                                  : kymo_costs_of_benchmarks(trace, error);
}

gboolean kymo_comparison_read_costs(KymoComparison *comparison, KymoTrace *const traces[KYMO_SIDES],
                                    const KymoTotalsQuery scopes[KYMO_SIDES], GError **error)
{
    g_autoptr(KymoCosts) base = read_side(comparison, traces[KYMO_BASE], &scopes[KYMO_BASE], error);
    g_autoptr(KymoCosts) new =
        base ? read_side(comparison, traces[KYMO_NEW], &scopes[KYMO_NEW], error) : NULL;
    if (new == NULL)
        return FALSE;
    g_ptr_array_unref(comparison->costs);
    GPtrArray *rows = comparison->costs = g_ptr_array_new_with_free_func(row_free);
    for (guint i = 0; i < comparison->benchmarks->len && !comparison->is_by_name; i++)
        add_rows(rows, (KymoCosts *[]){base, new},
                 ((KymoBenchmarkChange *)comparison->benchmarks->pdata[i])->name);
    for (guint i = 0; i < comparison->names->len; i++) {
        const KymoNameChange *name = comparison->names->pdata[i];
        if (name->kind == KYMO_KIND_BLOCK)
            add_rows(rows, (KymoCosts *[]){base, new}, name->name);
    }
    return TRUE;
}
