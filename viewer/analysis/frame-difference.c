#include "viewer/analysis/frames.h"
#include "viewer/analysis/names.h"

/* Each by KymoCallSide. The name_id 0 stands for time outside any block that is shown. */
typedef struct {
    guint32 name_id;
    double self_ns[2], count[2];
} Row;

static double extra_ns(const Row *row)
{
    return row->self_ns[KYMO_CALL_NEW] - row->self_ns[KYMO_CALL_BASE];
}

static int compare_most_extra_first(gconstpointer a, gconstpointer b, gpointer unused)
{
    return (extra_ns(a) < extra_ns(b)) - (extra_ns(a) > extra_ns(b));
}

static gboolean add_frame(KymoTrace *trace, const KymoFrameQuery *query,
                          const KymoFoundBlock *frame, KymoCallSide side, KymoCallTree *tree,
                          Row *rows, GError **error)
{
    double scale = side == KYMO_CALL_BASE ? 1.0 / query->frames->n_typical : 1;
    for (guint i = 0; i < query->threads->len; i++) {
        KymoTotalsQuery within = {.from_ns = frame->start_ns,
                                  .to_ns = frame->start_ns + frame->dur_ns,
                                  .thread = g_array_index(query->threads, guint32, i),
                                  .progress = query->progress,
                                  .progress_data = query->progress_data};
        g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &within, error);
        if (totals == NULL)
            return FALSE;
        if (totals->n_rows > 0)
            kymo_call_tree_add(tree, side, query->info, totals, query->hidden, scale);
        g_autoptr(GArray) names = kymo_totals_by_name(query->info, totals, query->hidden);
        for (guint j = 0; j < names->len; j++) {
            const KymoNameTotal *total = &g_array_index(names, KymoNameTotal, j);
            rows[total->name_id].name_id = total->name_id;
            rows[total->name_id].self_ns[side] += (double)total->self_ns * scale;
            rows[total->name_id].count[side] += (double)total->count * scale;
        }
        /* Of several threads, most would be idle. */
        if (query->threads->len == 1)
            rows->self_ns[side] += (double)(frame->dur_ns - totals->paths->total_ns) * scale;
    }
    return TRUE;
}

static KymoSheet *list_names(const KymoTraceInfo *info, Row *rows)
{
    static const KymoSheetColumn columns[] = {
        {"Name", "name", KYMO_UNIT_TEXT, 0},
        {"Extra", "extra_self_ns", KYMO_UNIT_DURATION, 78},
        {"Self", "self_ns", KYMO_UNIT_DURATION, 78},
        {"Typical", "typical_self_ns", KYMO_UNIT_DURATION, 78},
        {"Count", "count", KYMO_UNIT_COUNT, 90},
    };
    guint32 n_rows = 0;
    for (guint32 id = 0; id <= info->n_descriptors; id++)
        if (rows[id].name_id != 0 || extra_ns(&rows[id]) != 0)
            rows[n_rows++] = rows[id];
    g_qsort_with_data(rows, (int)n_rows, sizeof *rows, compare_most_extra_first, NULL);
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (const Row *row = rows; row < rows + n_rows; row++) {
        const KymoDescriptor *descriptor = row->name_id ? &info->descriptors[row->name_id] : NULL;
        kymo_sheet_add(sheet, row->name_id, descriptor,
                       (const KymoValue[]){
                           kymo_text_cell(descriptor ? descriptor->name : "(outside any block)"),
                           kymo_int_cell(llround(extra_ns(row))),
                           kymo_int_cell(llround(row->self_ns[KYMO_CALL_NEW])),
                           kymo_int_cell(llround(row->self_ns[KYMO_CALL_BASE])),
                           descriptor ? kymo_int_cell(llround(row->count[KYMO_CALL_NEW]))
                                      : kymo_text_cell(NULL),
                       });
    }
    return sheet;
}

KymoFrameDifference *kymo_frame_compare(KymoTrace *trace, const KymoFrameQuery *query,
                                        GError **error)
{
    g_autoptr(KymoCallTree) tree = kymo_call_tree_new();
    g_autofree Row *rows = g_new0(Row, query->info->n_descriptors + 1);
    if (!add_frame(trace, query, &query->frame, KYMO_CALL_NEW, tree, rows, error))
        return NULL;
    for (guint i = 0; i < query->frames->n_typical; i++)
        if (!add_frame(trace, query, &query->frames->typical[i], KYMO_CALL_BASE, tree, rows, error))
            return NULL;
    KymoFrameDifference difference = {g_steal_pointer(&tree), list_names(query->info, rows)};
    return g_memdup2(&difference, sizeof difference);
}

void kymo_frame_difference_free(KymoFrameDifference *difference)
{
    kymo_call_tree_free(difference->tree);
    kymo_sheet_unref(difference->names);
    g_free(difference);
}
