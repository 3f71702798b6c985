#include "viewer/analysis/names.h"

static int compare_rows(gconstpointer first, gconstpointer second)
{
    const KymoNameTotal *a = first, *b = second;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void add_total(KymoNameTotal *row, const KymoTotal *total)
{
    row->count += total->count;
    row->total_ns += total->total_ns;
    row->self_ns += total->self_ns;
    row->sum_ns += total->sum_ns;
    row->mean_ns = (double)row->sum_ns / (double)row->count;
    row->min_ns = MIN(row->min_ns, total->min_ns);
    row->max_ns = MAX(row->max_ns, total->max_ns);
}

GArray *kymo_totals_by_name(const KymoTraceInfo *info, const KymoTotals *totals,
                            const guint8 *hidden)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(KymoNameTotal));
    g_autofree guint *row_numbers = g_new0(guint, (gsize)info->n_descriptors + 1);

    for (gsize i = 0; i < totals->n_rows; i++) {
        const KymoTotal *total = &totals->rows[i];
        if (total->count <= 0 || (hidden != NULL && hidden[total->descriptor]))
            continue;
        const KymoDescriptor *descriptor = &info->descriptors[total->descriptor];
        guint *row_number = &row_numbers[descriptor->name_id];
        if (*row_number == 0) {
            KymoNameTotal row = {
                .name = descriptor->name, .name_id = descriptor->name_id, .min_ns = G_MAXINT64};
            g_array_append_val(rows, row);
            *row_number = rows->len;
        }
        add_total(&g_array_index(rows, KymoNameTotal, *row_number - 1), total);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

static int compare_selves(gconstpointer first, gconstpointer second)
{
    const KymoNameTotal *a = first, *b = second;
    return (a->self_ns < b->self_ns) - (a->self_ns > b->self_ns);
}

void kymo_names_sort_by_self(GArray *names)
{
    g_array_sort(names, compare_selves);
}

char *kymo_thread_dup_title(const KymoThread *thread)
{
    return thread->tid != 0 && thread->tid < KYMO_FIRST_INVENTED_ID
               ? g_strdup_printf("%s (%d)", thread->name, thread->tid)
               : g_strdup(thread->name);
}

const KymoThread *kymo_thread_of_block(const KymoTraceInfo *info, gint64 block_id)
{
    for (guint32 id = 1; id <= info->n_threads + info->n_lanes; id++) {
        const KymoThread *thread = &info->threads[id];
        if (block_id >= thread->first_block_id &&
            block_id - thread->first_block_id < thread->next_ordinal)
            return thread;
    }
    return NULL;
}

gboolean kymo_descriptor_has_category(const KymoDescriptor *descriptor)
{
    return descriptor->line == 0 && *descriptor->file != '\0' && *descriptor->file != '/';
}

char *kymo_descriptor_dup_source(const KymoDescriptor *descriptor)
{
    return descriptor->line > 0 && *descriptor->file
               ? g_strdup_printf("%s:%d", descriptor->file, descriptor->line)
               : g_strdup(descriptor->file);
}
