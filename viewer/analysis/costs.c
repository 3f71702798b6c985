#include "viewer/analysis/costs.h"

#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"

static const KymoCost unmeasured = {NAN, FALSE};

static void kind_clear(gpointer data)
{
    KymoCostKind *kind = data;
    g_free(kind->key);
    g_free(kind->title);
}

KymoCosts *kymo_costs_new(void)
{
    KymoCosts *costs = g_new(KymoCosts, 1);
    costs->kinds = g_array_new(FALSE, FALSE, sizeof(KymoCostKind));
    g_array_set_clear_func(costs->kinds, kind_clear);
    costs->rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return costs;
}

void kymo_costs_free(KymoCosts *costs)
{
    g_array_unref(costs->kinds);
    g_hash_table_unref(costs->rows);
    g_free(costs);
}

static guint find_kind(const KymoCosts *costs, const char *key)
{
    guint index = 0;
    while (index < costs->kinds->len && !g_str_equal(kymo_costs_kind(costs, index)->key, key))
        index++;
    return index;
}

void kymo_costs_set(KymoCosts *costs, const char *name, const KymoCostKind *kind, KymoCost cost)
{
    if (!isfinite(cost.value))
        return;
    guint index = find_kind(costs, kind->key);
    if (index == costs->kinds->len)
        g_array_append_vals(costs->kinds,
                            &(KymoCostKind){g_strdup(kind->key), g_strdup(kind->title), kind->unit},
                            1);
    GArray *row = g_hash_table_lookup(costs->rows, name);
    if (row == NULL)
        g_hash_table_insert(costs->rows, g_strdup(name),
                            row = g_array_new(FALSE, FALSE, sizeof cost));
    while (row->len <= index)
        g_array_append_val(row, unmeasured);
    g_array_index(row, KymoCost, index) = cost;
}

KymoCost kymo_costs_get(const KymoCosts *costs, const char *name, const char *key)
{
    const GArray *row = g_hash_table_lookup(costs->rows, name);
    guint index = find_kind(costs, key);
    return row != NULL && index < row->len ? g_array_index(row, KymoCost, index) : unmeasured;
}

void kymo_costs_add_ratios(KymoCosts *costs)
{
    static const KymoCostKind ratio = {"ipc", "Instructions per cycle", KYMO_UNIT_NUMBER};
    static const char *const pairs[][2] = {
        {"instructions:k", "cycles:k"}, {"instructions:k", "cpu-cycles:k"},
        {"instructions:u", "cycles:u"}, {"instructions:u", "cpu-cycles:u"},
        {"instructions", "cycles"},     {"instructions", "cpu-cycles"}};
    g_autoptr(GList) names = g_hash_table_get_keys(costs->rows);
    for (const GList *name = names; name != NULL; name = name->next) {
        for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++) {
            KymoCost instructions = kymo_costs_get(costs, name->data, pairs[i][0]);
            KymoCost cycles = kymo_costs_get(costs, name->data, pairs[i][1]);
            if (cycles.value > 0)
                kymo_costs_set(costs, name->data, &ratio,
                               (KymoCost){round(1000 * instructions.value / cycles.value) / 1000,
                                          instructions.is_estimate || cycles.is_estimate});
        }
    }
}

char *kymo_cost_format(const KymoCostKind *kind, KymoCost cost)
{
    if (isnan(cost.value))
        return NULL;
    g_autofree char *text =
        kind->unit == KYMO_UNIT_DURATION
            ? kymo_format_duration(cost.value)
            : kymo_format_reading(
                  fabs(cost.value) < 100 ? round(cost.value * 100) / 100 : round(cost.value), NULL);
    return g_strconcat(cost.is_estimate ? "≈ " : "", text, NULL);
}

char *kymo_costs_list_estimates(const KymoCosts *costs, const char *name)
{
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < costs->kinds->len; i++) {
        const char *key = kymo_costs_kind(costs, i)->key;
        if (kymo_costs_get(costs, name, key).is_estimate)
            g_string_append_printf(keys, "%s%s", keys->len > 0 ? "," : "", key);
    }
    return g_string_free(keys, keys->len == 0);
}

KymoSheet *kymo_costs_extend_sheet(const KymoCosts *costs, const KymoSheet *sheet)
{
    enum { LETTER_PX = 8, LEAST_WIDTH_PX = 96 };
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(KymoSheetColumn));
    g_autoptr(GPtrArray) estimates = g_ptr_array_new_with_free_func(g_free);
    g_array_append_vals(columns, sheet->columns, sheet->n_columns);
    for (guint i = 0; i < costs->kinds->len; i++) {
        const KymoCostKind *kind = kymo_costs_kind(costs, i);
        const char *title = kymo_cost_heading(kind);
        KymoSheetColumn column = {title, kind->key, kind->unit,
                                  MAX(LETTER_PX * (int)strnlen(title, 40) + 24, LEAST_WIDTH_PX)};
        g_array_append_val(columns, column);
    }
    gboolean has_estimates = FALSE;
    for (guint32 row = 0; row < kymo_sheet_count(sheet); row++) {
        g_ptr_array_add(estimates, kymo_costs_list_estimates(
                                       costs, kymo_sheet_row(sheet, row)->descriptor->name));
        has_estimates |= estimates->pdata[row] != NULL;
    }
    if (has_estimates)
        g_array_append_vals(columns,
                            &(KymoSheetColumn){"Estimated", "estimated", KYMO_UNIT_TEXT, 0}, 1);

    KymoSheet *wider = kymo_sheet_new((KymoSheetColumn *)columns->data, columns->len);
    g_autofree KymoValue *cells = g_new(KymoValue, columns->len + 1);
    for (guint32 row = 0; row < kymo_sheet_count(sheet); row++) {
        const KymoSheetRow *old = kymo_sheet_row(sheet, row);
        KymoValue *cell =
            mempcpy(cells, kymo_sheet_cell(sheet, row, 0), sheet->n_columns * sizeof *cell);
        for (guint i = 0; i < costs->kinds->len; i++) {
            const KymoCostKind *kind = kymo_costs_kind(costs, i);
            double value = kymo_costs_get(costs, old->descriptor->name, kind->key).value;
            *cell++ = kind->unit == KYMO_UNIT_NUMBER || isnan(value)
                          ? kymo_real_cell(value)
                          : kymo_int_cell(llround(value));
        }
        *cell = kymo_text_cell(estimates->pdata[row]);
        kymo_sheet_add(wider, old->id, old->descriptor, cells);
    }
    return wider;
}

KymoCosts *kymo_costs_of_benchmarks(KymoTrace *trace, GError **error)
{
    g_autoptr(KymoCosts) costs = kymo_costs_new();
    GError *failure = NULL;
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(kymo_trace_get_database(trace),
                        "SELECT benchmark, event, each, estimated FROM (SELECT benchmark, event,"
                        "  1.0 * value / iterations AS each, max(estimated) OVER kind AS estimated,"
                        "  row_number() OVER (kind ORDER BY 1.0 * value / iterations) AS rank,"
                        "  count(*) OVER kind AS n, min(rowid) OVER kind AS first"
                        "  FROM main.benchmark_counts WHERE iterations > 0 AND benchmark NOT NULL "
                        "AND event NOT NULL"
                        "  WINDOW kind AS (PARTITION BY benchmark, event))"
                        " WHERE rank = (n + 1) / 2 ORDER BY first",
                        &failure);
    while (row != NULL && kymo_db_step(row, &failure)) {
        g_autofree char *benchmark = kymo_db_dup_text(row, 0), *event = kymo_db_dup_text(row, 1);
        KymoCostKind kind = {event, event,
                             strstr(event, "-clock") ? KYMO_UNIT_DURATION : KYMO_UNIT_COUNT};
        kymo_costs_set(costs, benchmark, &kind,
                       (KymoCost){sqlite3_column_double(row, 2), sqlite3_column_int(row, 3) != 0});
    }
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return NULL;
    }
    kymo_costs_add_ratios(costs);
    return g_steal_pointer(&costs);
}
