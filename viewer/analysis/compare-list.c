#include "viewer/analysis/compare-list.h"

#include <string.h>

gboolean kymo_text_holds(const char *text, const char *folded_search)
{
    if (*folded_search == '\0')
        return TRUE;
    g_autofree char *folded = g_utf8_casefold(text, -1);
    return strstr(folded, folded_search) != NULL;
}

static int rank_of(const KymoBenchmarkChange *benchmark)
{
    if (benchmark->verdict == KYMO_VERDICT_SLOWER)
        return 1;
    if (benchmark->verdict == KYMO_VERDICT_FASTER)
        return 3;
    if (!isnan(benchmark->change.change))
        return 2;
    return kymo_benchmark_regressed(benchmark) ? 0 : 4 + (int)benchmark->verdict;
}

static int order_worst_first(gconstpointer a, gconstpointer b)
{
    const KymoBenchmarkChange *left = *(gconstpointer *)a, *right = *(gconstpointer *)b;
    int order = rank_of(left) - rank_of(right);
    return order != 0 ? order : kymo_order_doubles(&right->change.change, &left->change.change);
}

static void list_benchmarks(KymoChangeList *list, const char *search)
{
    const GPtrArray *all = list->comparison->benchmarks;
    for (guint i = 0; i < all->len; i++) {
        const KymoBenchmarkChange *benchmark = all->pdata[i];
        if (kymo_text_holds(benchmark->name, search) ||
            g_str_equal(kymo_verdict_name(benchmark->verdict), search))
            g_ptr_array_add(list->rows, all->pdata[i]);
    }
    g_ptr_array_sort(list->rows, order_worst_first);
}

static void list_names(KymoChangeList *list, const GPtrArray *all, const char *search)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < all->len; i++) {
        const KymoNameChange *row = all->pdata[i];
        if (!kymo_text_holds(row->name, search))
            continue;
        list->selected = list->selected ? list->selected : row;
        while (row != NULL && g_hash_table_add(kept, (gpointer)row))
            row = row->parent;
    }
    for (guint i = 0; i < all->len; i++)
        if (g_hash_table_contains(kept, all->pdata[i]))
            g_ptr_array_add(list->rows, all->pdata[i]);
}

KymoChangeList *kymo_change_list_new(const KymoComparison *comparison, KymoListKind kind,
                                     const char *search)
{
    g_autofree char *folded = g_utf8_casefold(search, -1);
    KymoChangeList list = {comparison, kind, g_ptr_array_new(), NULL};
    if (kind == KYMO_LIST_BENCHMARKS)
        list_benchmarks(&list, folded);
    else
        list_names(&list, kind == KYMO_LIST_NAMES ? comparison->names : comparison->call_paths,
                   folded);
    if (list.selected == NULL && list.rows->len > 0)
        list.selected = list.rows->pdata[0];
    return g_memdup2(&list, sizeof list);
}

void kymo_change_list_free(KymoChangeList *list)
{
    g_ptr_array_unref(list->rows);
    g_free(list);
}

KymoListKind kymo_comparison_first_list(const KymoComparison *comparison)
{
    return comparison->benchmarks->len > 0 && comparison->names->len == 0 ? KYMO_LIST_BENCHMARKS
                                                                          : KYMO_LIST_NAMES;
}

const KymoBenchmarkChange *kymo_change_list_benchmark(const KymoChangeList *list)
{
    return list->kind == KYMO_LIST_BENCHMARKS ? list->selected : NULL;
}

const KymoNameChange *kymo_change_list_name(const KymoChangeList *list)
{
    return list->kind != KYMO_LIST_BENCHMARKS ? list->selected : NULL;
}

static char *dup_key(const KymoChangeList *list, gconstpointer row)
{
    if (list->kind == KYMO_LIST_BENCHMARKS)
        return g_strdup(((const KymoBenchmarkChange *)row)->name);
    const KymoNameChange *name = row;
    return name->kind == KYMO_KIND_BLOCK
               ? kymo_name_change_dup_path(name, "\n")
               : g_strdup_printf("%s (%s)", name->name, kymo_kind_name(name->kind));
}

char *kymo_change_list_dup_key(const KymoChangeList *list)
{
    return list->selected != NULL ? dup_key(list, list->selected) : NULL;
}

void kymo_change_list_select_key(KymoChangeList *list, const char *key)
{
    for (guint i = 0; i < list->rows->len && key != NULL; i++) {
        g_autofree char *own = dup_key(list, list->rows->pdata[i]);
        if (g_str_equal(own, key)) {
            list->selected = list->rows->pdata[i];
            return;
        }
    }
}

static KymoSheet *benchmarks_sheet(const GPtrArray *rows)
{
    static const KymoSheetColumn columns[] = {
        {"Name", "name", KYMO_UNIT_TEXT, 0},        {"Verdict", "verdict", KYMO_UNIT_TEXT, 0},
        {"Base", "base_ns", KYMO_UNIT_DURATION, 0}, {"New", "new_ns", KYMO_UNIT_DURATION, 0},
        {"Change", "change", KYMO_UNIT_SHARE, 0},   {"Low", "low", KYMO_UNIT_SHARE, 0},
        {"High", "high", KYMO_UNIT_SHARE, 0},       {"Note", "note", KYMO_UNIT_TEXT, 0},
    };
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const KymoBenchmarkChange *row = rows->pdata[i];
        const KymoValue cells[] = {kymo_text_cell(row->name),
                                   kymo_text_cell(kymo_verdict_name(row->verdict)),
                                   kymo_real_cell(row->runs[KYMO_BASE].typical_ns),
                                   kymo_real_cell(row->runs[KYMO_NEW].typical_ns),
                                   kymo_real_cell(row->change.change),
                                   kymo_real_cell(row->change.low),
                                   kymo_real_cell(row->change.high),
                                   kymo_text_cell(row->note)};
        kymo_sheet_add(sheet, 0, NULL, cells);
    }
    return sheet;
}

static KymoSheet *names_sheet(const GPtrArray *rows)
{
    static const char *const keys[] = {
        "name",        "kind",       "base_count",  "new_count",  "base_median_ns", "new_median_ns",
        "base_p99_ns", "new_p99_ns", "base_max_ns", "new_max_ns", "base_total_ns",  "new_total_ns"};
    KymoSheetColumn columns[G_N_ELEMENTS(keys)];
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        columns[i] = (KymoSheetColumn){keys[i], keys[i], KYMO_UNIT_TEXT, 0};
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const KymoNameChange *row = rows->pdata[i];
        g_autofree char *path = kymo_name_change_dup_path(row, ";");
        KymoValue cells[G_N_ELEMENTS(keys)] = {kymo_text_cell(path),
                                               kymo_text_cell(kymo_kind_name(row->kind))};
        for (int cell = 0; cell < KYMO_N_FIGURES * KYMO_SIDES; cell++) {
            double value = kymo_name_figure(row, cell / KYMO_SIDES, cell % KYMO_SIDES);
            cells[2 + cell] = isnan(value) || kymo_names_are_weights(rows)
                                  ? kymo_real_cell(value)
                                  : kymo_int_cell(llround(value));
        }
        kymo_sheet_add(sheet, 0, NULL, cells);
    }
    return sheet;
}

KymoSheet *kymo_change_list_sheet(const KymoChangeList *list)
{
    return list->kind == KYMO_LIST_BENCHMARKS ? benchmarks_sheet(list->rows)
                                              : names_sheet(list->rows);
}
