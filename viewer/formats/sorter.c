#include "viewer/formats/sorter.h"

#include "schema/destination.h"
#include "viewer/formats/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Records are gathered into runs. Each is sorted and written out, and at the end all are merged. */
enum { RUN_BYTES = 4 << 20, MERGE_BYTES = 16 << 20 };
enum { LEAST_BUFFER_BYTES = 4 << 10, MOST_BUFFER_BYTES = 128 << 10 };

typedef struct {
    gint64 offset, end_offset; /* of what is still in the file */
    char *buffer;
    gsize next, size, capacity;
} Run;

/* The records of a run, as they came. */
typedef struct {
    char *bytes;
    gsize size, capacity;
    guint32 n_records, n_tracks;
} Batch;

struct KymoSorter {
    Batch added, full;
    gboolean has_thread;
    GThread *writing; /* until it is joined, it alone uses full, the file and the runs */
    int fd;
    char *file_name;
    gint64 file_bytes;
    GError *failure;
    GArray *runs;
    Run **heap; /* NULL until the merge begins */
    guint n_merging;
};

KymoSorter *kymo_sorter_new(void)
{
    KymoSorter sorter = {.fd = -1, .runs = g_array_new(FALSE, FALSE, sizeof(Run))};
    return g_memdup2(&sorter, sizeof sorter);
}

void kymo_sorter_use_thread(KymoSorter *sorter)
{
    sorter->has_thread = TRUE;
}

static void await_run(KymoSorter *sorter)
{
    if (sorter->writing != NULL)
        g_thread_join(g_steal_pointer(&sorter->writing));
}

void kymo_sorter_free(KymoSorter *sorter)
{
    await_run(sorter);
    for (guint i = 0; i < sorter->runs->len; i++)
        g_free(g_array_index(sorter->runs, Run, i).buffer);
    g_array_unref(sorter->runs);
    if (sorter->fd >= 0)
        close(sorter->fd);
    g_clear_error(&sorter->failure);
    g_free(sorter->file_name);
    g_free(sorter->added.bytes);
    g_free(sorter->full.bytes);
    g_free((gpointer)sorter->heap);
    g_free(sorter);
}

static inline gsize measure(const KymoRecord *record)
{
    return sizeof *record + ((record->size + 7) & ~(gsize)7);
}

static inline gboolean precedes(const KymoRecord *a, const KymoRecord *b)
{
    if (a->track != b->track)
        return a->track < b->track;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    return a->rank != b->rank ? a->rank < b->rank : a->order < b->order;
}

/* Merges neighbours of one width after another. What is in order already costs next to nothing,
 * which qsort() does not promise, and files are mostly in order. */
static void sort_track(const KymoRecord **records, gsize count, const KymoRecord **spare)
{
    for (gsize width = 1; width < count; width *= 2) {
        for (gsize middle = width; middle < count; middle += 2 * width) {
            gsize right = middle, end = MIN(middle + width, count), n_left = 0;
            while (n_left < width && precedes(records[middle], records[middle - n_left - 1]))
                n_left++;
            for (gsize i = 0; i < n_left; i++)
                spare[i] = records[middle - n_left + i];
            for (gsize left = 0, out = middle - n_left; left < n_left; out++) {
                gboolean takes_right = right < end && precedes(records[right], spare[left]);
                records[out] = takes_right ? records[right++] : spare[left++];
            }
        }
    }
}

/* Returns its records in order. (transfer full) */
static char *sort_run(const Batch *batch)
{
    const char *end = batch->bytes + batch->size;
    g_autofree guint32 *places = g_new0(guint32, batch->n_tracks + 1);
    for (const char *at = batch->bytes; at < end; at += measure((const KymoRecord *)at))
        places[((const KymoRecord *)at)->track + 1]++;
    for (guint32 track = 1; track <= batch->n_tracks; track++)
        places[track] += places[track - 1];
    g_autofree const KymoRecord **records = g_new(const KymoRecord *, 2 * (gsize)batch->n_records);
    for (const char *at = batch->bytes; at < end; at += measure((const KymoRecord *)at))
        records[places[((const KymoRecord *)at)->track]++] = (const KymoRecord *)at;
    for (guint32 track = 0, first = 0; track < batch->n_tracks; first = places[track++])
        sort_track(records + first, places[track] - first, records + batch->n_records);

    char *sorted = g_malloc(batch->size), *next = sorted;
    for (guint32 i = 0; i < batch->n_records; i++)
        next = mempcpy(next, records[i], measure(records[i]));
    return sorted;
}

static gpointer write_run(gpointer data)
{
    KymoSorter *sorter = data;
    g_autofree char *sorted = sorter->failure ? NULL : sort_run(&sorter->full);
    if (sorter->fd < 0 && sorter->failure == NULL)
        sorter->fd = kymo_open_scratch_file(&sorter->file_name, &sorter->failure);
    for (gsize done = 0; done < sorter->full.size && sorter->failure == NULL;) {
        ssize_t put = write(sorter->fd, sorted + done, sorter->full.size - done);
        if (put < 0)
            kymo_fail_with_errno(&sorter->failure, sorter->file_name, errno);
        done += MAX(put, 0);
    }
    Run run = {.offset = sorter->file_bytes,
               .end_offset = sorter->file_bytes + (gint64)sorter->full.size};
    g_array_append_val(sorter->runs, run);
    sorter->file_bytes = run.end_offset;
    return NULL;
}

static void end_run(KymoSorter *sorter)
{
    await_run(sorter);
    Batch emptied = {.bytes = sorter->full.bytes};
    sorter->full = sorter->added;
    sorter->added = emptied;
    if (sorter->has_thread)
        sorter->writing = g_thread_new("sort", write_run, sorter);
    else
        write_run(sorter);
}

KymoRecord *kymo_sorter_add(KymoSorter *sorter, const KymoRecord *record)
{
    Batch *batch = &sorter->added;
    gsize size = measure(record);
    if (G_UNLIKELY(batch->size + size > batch->capacity)) {
        if (batch->size > 0)
            end_run(sorter);
        batch->capacity = MAX(RUN_BYTES, size);
        batch->bytes = g_realloc(batch->bytes, batch->capacity);
    }
    KymoRecord *copy = (KymoRecord *)(batch->bytes + batch->size);
    batch->size += size;
    memset(batch->bytes + batch->size - 8, 0, 8);
    *copy = *record;
    batch->n_records++;
    batch->n_tracks = MAX(batch->n_tracks, record->track + 1);
    return copy;
}

static inline const KymoRecord *first_of(const Run *run)
{
    return (const KymoRecord *)(run->buffer + run->next);
}

/* Makes the buffer hold that many bytes from next on. FALSE at the run's end. */
static gboolean refill(KymoSorter *sorter, Run *run, gsize wanted)
{
    if (run->offset == run->end_offset)
        return FALSE;
    if (run->buffer == NULL || wanted > run->capacity) {
        run->capacity = MAX(run->capacity, wanted);
        run->buffer = g_realloc(run->buffer, run->capacity);
    }
    run->size -= run->next;
    memmove(run->buffer, run->buffer + run->next, run->size);
    run->next = 0;
    gsize size = MIN(run->capacity - run->size, (gsize)(run->end_offset - run->offset));
    ssize_t got = pread(sorter->fd, run->buffer + run->size, size, run->offset);
    if (got != (ssize_t)size)
        return kymo_fail_with_errno(sorter->failure ? NULL : &sorter->failure, sorter->file_name,
                                    got < 0 ? errno : EIO);
    run->offset += got;
    run->size += size;
    return TRUE;
}

static inline gboolean load_first(KymoSorter *sorter, Run *run)
{
    return (run->size - run->next >= sizeof(KymoRecord) ||
            refill(sorter, run, sizeof(KymoRecord))) &&
           (run->size - run->next >= measure(first_of(run)) ||
            refill(sorter, run, measure(first_of(run))));
}

static void sift_down(KymoSorter *sorter, guint place)
{
    Run **heap = sorter->heap, *moving = heap[place];
    for (guint child; (child = 2 * place + 1) < sorter->n_merging; place = child) {
        if (child + 1 < sorter->n_merging)
            child += precedes(first_of(heap[child + 1]), first_of(heap[child]));
        if (!precedes(first_of(heap[child]), first_of(moving)))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moving;
}

static void begin_merge(KymoSorter *sorter)
{
    await_run(sorter);
    g_clear_pointer(&sorter->full.bytes, g_free);
    Batch *batch = &sorter->added;
    Run last = {.buffer = batch->size > 0 ? sort_run(batch) : NULL, .size = batch->size};
    g_array_append_val(sorter->runs, last);
    g_clear_pointer(&batch->bytes, g_free);
    sorter->heap = g_new0(Run *, sorter->runs->len);
    for (guint i = 0; i < sorter->runs->len && sorter->failure == NULL; i++) {
        Run *run = &g_array_index(sorter->runs, Run, i);
        run->capacity =
            CLAMP(MERGE_BYTES / sorter->runs->len, LEAST_BUFFER_BYTES, MOST_BUFFER_BYTES);
        if (load_first(sorter, run))
            sorter->heap[sorter->n_merging++] = run;
    }
    for (guint place = sorter->n_merging / 2; place-- > 0;)
        sift_down(sorter, place);
}

const KymoRecord *kymo_sorter_next(KymoSorter *sorter)
{
    if (sorter->heap == NULL) {
        begin_merge(sorter);
    } else if (sorter->n_merging > 0) {
        Run *run = sorter->heap[0];
        run->next += measure(first_of(run));
        if (!load_first(sorter, run))
            sorter->heap[0] = sorter->heap[--sorter->n_merging];
        sift_down(sorter, 0);
    }
    return sorter->n_merging > 0 && sorter->failure == NULL ? first_of(sorter->heap[0]) : NULL;
}

gboolean kymo_sorter_check(KymoSorter *sorter, GError **error)
{
    await_run(sorter);
    if (sorter->failure != NULL)
        g_propagate_error(error, g_error_copy(sorter->failure));
    return sorter->failure == NULL;
}
