#include "viewer/analysis/compare-names.h"

#include "schema/short-names.h"

#include <math.h>
#include <string.h>

#include "viewer/analysis/compare.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/range-totals.h"
#include "viewer/analysis/units.h"

KymoNameChange *kymo_name_change_new(KymoTrace *const traces[KYMO_SIDES], KymoKind kind,
                                     const char *name)
{
    KymoNameChange row = {.name = g_strdup(name), .kind = kind};
    for (int side = 0; side < KYMO_SIDES; side++)
        row.weight_scales[side] = kymo_trace_get_info(traces[side])->weight_scale;
    return g_memdup2(&row, sizeof row);
}

gboolean kymo_names_are_weights(const GPtrArray *rows)
{
    return rows->len > 0 && ((const KymoNameChange *)rows->pdata[0])->weight_scales[KYMO_NEW] > 0;
}

double kymo_name_amount(const KymoNameChange *row, const gint64 lengths[KYMO_SIDES], KymoSide side)
{
    return (double)lengths[side] / (double)MAX(row->weight_scales[side], 1);
}

static void name_change_free(gpointer data)
{
    g_autofree KymoNameChange *row = data;
    kymo_spread_clear(&row->spreads[KYMO_BASE]);
    kymo_spread_clear(&row->spreads[KYMO_NEW]);
    g_free(row->name);
}

GPtrArray *kymo_name_changes_new(void)
{
    return g_ptr_array_new_with_free_func(name_change_free);
}

static double distance_ns(const KymoNameChange *row)
{
    return fabs(kymo_name_amount(row, row->total_ns, KYMO_NEW) -
                kymo_name_amount(row, row->total_ns, KYMO_BASE));
}

static int rank_of_kind(KymoKind kind)
{
    return kind == KYMO_KIND_FRAME ? 0 : kind == KYMO_KIND_SPAN ? 1 : 2;
}

static int order_rows(gconstpointer a, gconstpointer b)
{
    const KymoNameChange *left = *(KymoNameChange *const *)a, *right = *(KymoNameChange *const *)b;
    int order = rank_of_kind(left->kind) - rank_of_kind(right->kind);
    if (order == 0)
        order = kymo_order_doubles(&(double){distance_ns(right)}, &(double){distance_ns(left)});
    return order != 0 ? order : strcmp(left->name, right->name);
}

void kymo_name_changes_sort(GPtrArray *rows)
{
    g_ptr_array_sort(rows, order_rows);
}

const char *kymo_figure_name(KymoFigure figure)
{
    static const char *const names[KYMO_N_FIGURES] = {"count", "median", "p99", "max", "total"};
    return names[figure];
}

double kymo_name_figure(const KymoNameChange *row, KymoFigure figure, KymoSide side)
{
    const KymoSpread *spread = &row->spreads[side];
    if (figure == KYMO_FIGURE_TOTAL)
        return row->count[side] > 0 ? kymo_name_amount(row, row->total_ns, side) : NAN;
    if (row->weight_scales[side] > 0)
        return NAN;
    if (figure == KYMO_FIGURE_COUNT)
        return (double)row->count[side];
    if (spread->count == 0)
        return NAN;
    return figure == KYMO_FIGURE_MEDIAN ? spread->median_ns
           : figure == KYMO_FIGURE_P99  ? spread->p99_ns
                                        : (double)spread->max_ns;
}

double kymo_name_figure_change(const KymoNameChange *row, KymoFigure figure)
{
    double base = kymo_name_figure(row, figure, KYMO_BASE);
    return base > 0 && row->count[KYMO_NEW] > 0 ? kymo_name_figure(row, figure, KYMO_NEW) / base - 1
                                                : NAN;
}

char *kymo_name_figure_format(const KymoNameChange *row, KymoFigure figure, KymoSide side)
{
    double value = kymo_name_figure(row, figure, side);
    if (isnan(value))
        return g_strdup("");
    return figure == KYMO_FIGURE_COUNT ? kymo_format_count(row->count[side])
                                       : kymo_format_amount(value, row->weight_scales[side] > 0);
}

char *kymo_name_figure_format_step(const KymoNameChange *row, KymoFigure figure)
{
    g_autofree char *base = kymo_name_figure_format(row, figure, KYMO_BASE);
    g_autofree char *new = kymo_name_figure_format(row, figure, KYMO_NEW);
    if (g_str_equal(base, new) && (figure == KYMO_FIGURE_COUNT || *new == '\0'))
        return g_steal_pointer(&new);
    return g_strdup_printf("%s → %s", *base ? base : "none", *new ? new : "none");
}

char *kymo_name_figure_format_change(const KymoNameChange *row, KymoFigure figure)
{
    if (row->count[KYMO_BASE] == 0 || row->count[KYMO_NEW] == 0)
        return g_strdup(row->count[KYMO_BASE] == 0 ? "added" : "removed");
    return kymo_format_change(kymo_name_figure_change(row, figure));
}

char *kymo_name_change_dup_path(const KymoNameChange *row, const char *separator)
{
    g_autofree char **names = g_new0(char *, row->depth + 2);
    for (; row != NULL; row = row->parent)
        names[row->depth] = row->name;
    return g_strjoinv(separator, names);
}

char *kymo_name_change_dup_short_path(const KymoNameChange *row)
{
    g_auto(GStrv) names = g_new0(char *, row->depth + 2);
    for (; row != NULL; row = row->parent)
        names[row->depth] = kymo_name_shorten(row->name, KYMO_LONGEST_LISTED_NAME);
    return g_strjoinv(" › ", names);
}

GPtrArray *kymo_names_compare(KymoTrace *const traces[KYMO_SIDES],
                              const KymoTotalsQuery scopes[KYMO_SIDES], GError **error)
{
    const KymoTraceInfo *base = kymo_trace_get_info(traces[KYMO_BASE]),
                        *new = kymo_trace_get_info(traces[KYMO_NEW]);
    if ((base->weight_scale > 0) != (new->weight_scale > 0)) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: its weights cannot be compared with the times of %s",
                    (base->weight_scale > 0 ? base : new)->path,
                    (base->weight_scale > 0 ? new : base)->path);
        return NULL;
    }
    g_autoptr(GPtrArray) rows = kymo_name_changes_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_autoptr(KymoTotals) totals = kymo_range_totals(traces[side], &scopes[side], error);
        if (totals == NULL)
            return NULL;
        g_autoptr(GArray) names =
            kymo_totals_by_name(kymo_trace_get_info(traces[side]), totals, scopes[side].hidden);
        for (guint i = 0; i < names->len; i++) {
            const KymoNameTotal *total = &g_array_index(names, KymoNameTotal, i);
            KymoNameChange *row = g_hash_table_lookup(by_name, total->name);
            if (row == NULL) {
                row = kymo_name_change_new(traces, KYMO_KIND_BLOCK, total->name);
                g_ptr_array_add(rows, row);
                g_hash_table_insert(by_name, row->name, row);
            }
            row->count[side] += total->count;
            row->total_ns[side] += total->total_ns;
            row->self_ns[side] += total->self_ns;
        }
    }
    kymo_name_changes_sort(rows);
    return g_steal_pointer(&rows);
}

static guint hash_name(gconstpointer descriptor)
{
    return g_str_hash(((const KymoDescriptor *)descriptor)->name);
}

static gboolean are_alike(gconstpointer a, gconstpointer b)
{
    const KymoDescriptor *left = a, *right = b;
    return left->kind == right->kind && g_str_equal(left->name, right->name);
}

/* Lines and ids move between builds, so only names match. Both sides hide a name alike, or its
 * paths would seem to have changed. */
void kymo_hide_names_alike(const KymoTraceInfo *const infos[KYMO_SIDES],
                           guint8 *const hidden[KYMO_SIDES])
{
    g_autoptr(GHashTable) names = g_hash_table_new(hash_name, are_alike);
    for (int side = 0; side < KYMO_SIDES; side++)
        for (guint32 id = 1; id <= infos[side]->n_descriptors; id++)
            if (hidden[side][id])
                g_hash_table_add(names, (gpointer)&infos[side]->descriptors[id]);
    for (int side = 0; side < KYMO_SIDES; side++)
        for (guint32 id = 1; id <= infos[side]->n_descriptors; id++)
            hidden[side][id] |= g_hash_table_contains(names, &infos[side]->descriptors[id]);
}
