#include "viewer/analysis/names.h"

#include <string.h>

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
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(KymoNameTotal), totals->n_rows);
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

void kymo_names_fold(GPtrArray *folded, const KymoTraceInfo *info, guint32 first_id)
{
    for (guint32 id = first_id; id <= info->n_descriptors; id++) {
        const char *name = id > 0 ? info->descriptors[id].name : "";
        g_ptr_array_add(folded, g_str_is_ascii(name) ? NULL : g_utf8_casefold(name, -1));
    }
}

/* Eight bytes at a time, since every name is folded for each key that is typed. */
static const char *fold_ascii(GString *room, const char *name)
{
    const guint64 ones = G_MAXUINT64 / 255;
    gsize size = strlen(name);
    memcpy(g_string_set_size(room, size + sizeof ones)->str, name, size);
    memset(room->str + size, 0, sizeof ones);
    for (gsize i = 0; i < size; i += sizeof ones) {
        guint64 bytes;
        memcpy(&bytes, room->str + i, sizeof bytes);
        guint64 capitals =
            (bytes + (128 - 'A') * ones) & ~(bytes + (127 - 'Z') * ones) & 128 * ones;
        bytes |= capitals >> 2;
        memcpy(room->str + i, &bytes, sizeof bytes);
    }
    return room->str;
}

void kymo_names_match(const KymoTraceInfo *info, const GPtrArray *folded, const guint8 *hidden,
                      const char *text, guint8 *matching)
{
    g_autofree char *wanted = g_utf8_casefold(text, -1);
    g_autoptr(GString) room = g_string_new(NULL);
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        matching[id] =
            !hidden[id] && strstr(folded->pdata[id] ? folded->pdata[id]
                                                    : fold_ascii(room, info->descriptors[id].name),
                                  wanted) != NULL;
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
