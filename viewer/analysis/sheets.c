#include "viewer/analysis/sheets.h"

#include "viewer/analysis/facts.h"
#include "viewer/analysis/units.h"

#define CELLS(...) ((const KymoValue[]){__VA_ARGS__})

enum { COLUMNS_TO_TOTAL = 3, COLUMNS_TO_SELF = 4, COLUMNS_TO_MAX = 7 };

static KymoValue time_cell(double ns)
{
    return kymo_int_cell(llround(ns));
}

/* Where a trace has weights, a block is a call path and not a call. */
static KymoSheet *new_sheet(const KymoTraceInfo *info, const KymoSheetColumn *columns, guint count)
{
    KymoSheet *sheet = kymo_sheet_new(columns, count);
    sheet->weight_scale = info->weight_scale;
    for (guint i = 0; i < count && info->weight_scale > 0; i++)
        if (columns[i].unit == KYMO_UNIT_COUNT)
            sheet->columns[i].title = "Paths";
    return sheet;
}

static KymoSheet *names_sheet(const KymoTraceInfo *info, const GArray *names, guint n_columns)
{
    static const KymoSheetColumn columns[] = {
        {"Name", "name", KYMO_UNIT_TEXT, 0},           {"Count", "count", KYMO_UNIT_COUNT, 116},
        {"Total", "total_ns", KYMO_UNIT_DURATION, 96}, {"Self", "self_ns", KYMO_UNIT_DURATION, 96},
        {"Mean", "mean_ns", KYMO_UNIT_DURATION, 96},   {"Min", "min_ns", KYMO_UNIT_DURATION, 96},
        {"Max", "max_ns", KYMO_UNIT_DURATION, 96},
    };
    KymoSheet *sheet = new_sheet(info, columns, n_columns);
    kymo_sheet_keep(sheet, (gpointer)kymo_trace_info_ref(info),
                    (GDestroyNotify)kymo_trace_info_unref);
    kymo_sheet_reserve(sheet, names->len);
    for (guint i = 0; i < names->len; i++) {
        const KymoNameTotal *row = &g_array_index(names, KymoNameTotal, i);
        gboolean is_span = info->descriptors[row->name_id].kind == KYMO_KIND_SPAN;
        g_autofree char *title = is_span ? g_strconcat(row->name, " (span)", NULL) : NULL;
        kymo_sheet_add(sheet, row->name_id, &info->descriptors[row->name_id],
                       CELLS(kymo_text_cell(is_span ? title : row->name), kymo_int_cell(row->count),
                             kymo_int_cell(row->total_ns), kymo_int_cell(row->self_ns),
                             kymo_real_cell(row->mean_ns), kymo_int_cell(row->min_ns),
                             kymo_int_cell(row->max_ns)));
    }
    return sheet;
}

KymoSheet *kymo_names_sheet(const KymoTraceInfo *info, const GArray *names, gboolean brief)
{
    /* Weights have no single blocks to take a mean of. */
    guint n_columns = info->weight_scale ? COLUMNS_TO_SELF : COLUMNS_TO_MAX;
    return names_sheet(info, names, brief ? COLUMNS_TO_TOTAL : n_columns);
}

KymoSheet *kymo_functions_sheet(const KymoTraceInfo *info, const GArray *names)
{
    KymoSheet *sheet = names_sheet(info, names, COLUMNS_TO_SELF);
    sheet->columns[0].title = "Function";
    sheet->columns[1].title = "Samples";
    return sheet;
}

static const KymoDescriptor *descriptor_or_null(const KymoTraceInfo *info, guint32 id)
{
    return id != 0 ? &info->descriptors[id] : NULL;
}

static KymoValue count_cell(gint64 count)
{
    return count > 0 ? kymo_int_cell(count) : kymo_text_cell(NULL);
}

KymoSheet *kymo_call_tree_sheet(const KymoTraceInfo *info, const KymoCallTree *tree,
                                gboolean bottom_up)
{
    const KymoSheetColumn columns[] = {
        {bottom_up ? "Name, Then Its Callers" : "Name", "name", KYMO_UNIT_TEXT, 0},
        {"Count", "count", KYMO_UNIT_COUNT, 116},
        {"Share", "share", KYMO_UNIT_SHARE, 96},
        {bottom_up ? "Self" : "Total", bottom_up ? "self_ns" : "total_ns", KYMO_UNIT_DURATION, 96},
        {"Self", "self_ns", KYMO_UNIT_DURATION, 96},
    };
    KymoSheet *sheet = new_sheet(info, columns, G_N_ELEMENTS(columns) - bottom_up);
    g_autofree guint32 *rows = g_new(guint32, tree->n_nodes);
    rows[KYMO_CALL_ROOT] = KYMO_NO_ROW;
    for (guint32 parent = 0; parent < tree->n_nodes; parent++) {
        for (guint32 i = tree->nodes[parent].first_child; i != 0; i = tree->nodes[i].next_sibling) {
            const KymoCallNode *node = &tree->nodes[i];
            rows[i] = kymo_sheet_add_child(
                sheet, rows[parent], i, descriptor_or_null(info, node->descriptor),
                CELLS(kymo_text_cell(node->name), count_cell(node->count),
                      kymo_real_cell(node->total_ns / tree->nodes->total_ns),
                      time_cell(node->total_ns),
                      node->descriptor ? time_cell(node->self_ns) : kymo_text_cell(NULL)));
        }
    }
    return sheet;
}

KymoSheet *kymo_neighbours_sheet(const KymoTraceInfo *info, const GArray *neighbours,
                                 gboolean are_callers)
{
    const KymoSheetColumn columns[] = {
        {are_callers ? "Caller" : "Callee", are_callers ? "caller" : "callee", KYMO_UNIT_TEXT, 0},
        {"Calls", "count", KYMO_UNIT_COUNT, 116},
        {"Share", "share", KYMO_UNIT_SHARE, 76},
        {info->weight_scale ? "Weight" : "Time", "total_ns", KYMO_UNIT_DURATION, 96},
    };
    KymoSheet *sheet = new_sheet(info, columns, G_N_ELEMENTS(columns));
    double total_ns = 0;
    for (guint i = 0; i < neighbours->len; i++)
        total_ns += g_array_index(neighbours, KymoNeighbour, i).total_ns;
    for (guint i = 0; i < neighbours->len; i++) {
        const KymoNeighbour *row = &g_array_index(neighbours, KymoNeighbour, i);
        const KymoDescriptor *descriptor = descriptor_or_null(info, row->descriptor);
        kymo_sheet_add(sheet, descriptor ? descriptor->name_id : 0, descriptor,
                       CELLS(kymo_text_cell(row->name), count_cell(row->count),
                             kymo_real_cell(row->total_ns / total_ns), time_cell(row->total_ns)));
    }
    return sheet;
}

KymoSheet *kymo_blocks_sheet(const KymoTraceInfo *info, const GArray *blocks)
{
    static const KymoSheetColumn columns[] = {
        {"Thread", "thread", KYMO_UNIT_TEXT, 0},     {"Note", "note", KYMO_UNIT_TEXT, 100},
        {"Block", "id", KYMO_UNIT_NUMBER, 110},      {"Start", "ts", KYMO_UNIT_INSTANT, 140},
        {"Duration", "dur", KYMO_UNIT_DURATION, 96},
    };
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < blocks->len; i++) {
        const KymoFoundBlock *block = &g_array_index(blocks, KymoFoundBlock, i);
        const KymoThread *thread = &info->threads[block->thread];
        gint64 id = thread->first_block_id + block->ordinal;
        g_autofree char *title = kymo_thread_dup_title(thread);
        kymo_sheet_add(
            sheet, id, NULL,
            CELLS(kymo_text_cell(title), kymo_text_cell(block->unfinished ? "unfinished" : NULL),
                  kymo_int_cell(id), kymo_int_cell(block->start_ns), kymo_int_cell(block->dur_ns)));
    }
    return sheet;
}

static void add_fact(KymoSheet *sheet, const KymoFact *fact)
{
    kymo_sheet_add(sheet, kymo_sheet_count(sheet), NULL,
                   CELLS(kymo_text_cell(fact->section), kymo_text_cell(fact->key),
                         kymo_text_cell(fact->value), count_cell(fact->pid)));
}

/* Takes value. */
static void add_summary(KymoSheet *sheet, char *key, char *value)
{
    add_fact(sheet, &(KymoFact){0, "trace", key, value});
    g_free(value);
}

KymoSheet *kymo_environment_sheet(const KymoTraceInfo *info, const GArray *facts)
{
    static const KymoSheetColumn columns[] = {
        {"Section", "section", KYMO_UNIT_TEXT, 130},
        {"Key", "key", KYMO_UNIT_TEXT, 230},
        {"Value", "value", KYMO_UNIT_TEXT, 0},
        {"Process", "pid", KYMO_UNIT_NUMBER, 84},
    };
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(info->wall_start_ns / 1000000000);
    add_summary(sheet, "file", g_filename_display_name(info->path));
    if (start != NULL && info->wall_start_ns != 0)
        add_summary(sheet, "recorded", g_date_time_format(start, "%F %T %Z"));
    add_summary(
        sheet, "duration",
        kymo_format_amount((double)info->end_ns - (double)info->start_ns, info->weight_scale));
    add_summary(sheet, "blocks", kymo_format_count(info->n_blocks));
    add_summary(sheet, "threads", kymo_format_count(info->n_threads));
    add_summary(sheet, "processes", kymo_format_count(info->n_processes));
    for (guint i = 0; i < facts->len; i++)
        add_fact(sheet, &g_array_index(facts, KymoFact, i));
    return sheet;
}

KymoSheet *kymo_environments_sheet(const KymoComparison *comparison)
{
    static const KymoSheetColumn columns[] = {
        {"Section", "section", KYMO_UNIT_TEXT, 0},
        {"Key", "key", KYMO_UNIT_TEXT, 0},
        {"Base", "base", KYMO_UNIT_TEXT, 0},
        {"New", "new", KYMO_UNIT_TEXT, 0},
    };
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < comparison->environment->len; i++) {
        const KymoFactPair *pair = comparison->environment->pdata[i];
        kymo_sheet_add(sheet, 0, NULL,
                       CELLS(kymo_text_cell(pair->section), kymo_text_cell(pair->key),
                             kymo_text_cell(pair->values[KYMO_BASE]),
                             kymo_text_cell(pair->values[KYMO_NEW])));
    }
    return sheet;
}
