/* Nests an import's sorted records, and writes them a thread at a time. */
#include "viewer/formats/importer-private.h"

#include "schema/finish.h"
#include "schema/pen.h"

#include <string.h>

enum { MOST_LANES = 1024, MOST_ARRIVALS = 65536 };

/* Pairing spans and flows holds a page of points of every thread at once. */
enum { PAIRING_BYTES = 24 << 20, LEAST_PAGE_BYTES = 1024 };

/* A time in the year 2001. A clock that reads more than this is the wall clock. */
#define WALL_CLOCK_NS G_GINT64_CONSTANT(1000000000000000000)

typedef struct {
    gint64 end_ns;
    gboolean unfinished;
} OpenBlock;

/* Where a thread's blocks go when they partly overlap those on the lanes before. */
typedef struct {
    GArray *open;
    guint32 track; /* in the sorter of extra lanes */
} Lane;

typedef struct {
    KymoImporter *importer;
    gint64 origin_ns, start_ns, end_ns; /* on the importer's clock */
    KymoDraft *draft, *spare;
    KymoPen pen;
    gsize point_page_bytes, point_bytes;
    guint32 track;
    GArray *open, *lanes, *arrivals;
    KymoSorter *extra;
    GArray *extra_threads; /* by track, from 1 */
} Writing;

static void find_range(Writing *self)
{
    const KymoImporter *importer = self->importer;
    const KymoEra *best = importer->eras;
    for (const KymoEra *era = best; era + 1 < importer->eras + KYMO_N_ERAS; era++)
        best = era[0].count + era[1].count > best[0].count + best[1].count ? era : best;
    const KymoEra *first = best[0].count ? best : best + 1, *last = best[1].count ? best + 1 : best;
    self->start_ns = first->start_ns;
    self->end_ns = MIN(MAX(first->end_ns, last->end_ns), self->start_ns + KYMO_MAX_TIME_NS);
    self->origin_ns = self->start_ns;
    if (importer->keeps_times && self->start_ns >= -KYMO_MAX_TIME_NS &&
        self->end_ns <= KYMO_MAX_TIME_NS) {
        self->origin_ns = 0;
        self->end_ns = MAX(self->end_ns, importer->least_end_ns);
    }
}

static gboolean fits_int(gint64 id)
{
    return id >= G_MININT && id <= G_MAXINT;
}

/* Gives each a name, and a number that SQL can show. */
static void complete_owners(GArray *owners, const char *word)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    KymoImportOwner *first = &g_array_index(owners, KymoImportOwner, 1);
    KymoImportOwner *end = first + owners->len - 1;
    for (const KymoImportOwner *owner = first; owner < end; owner++)
        if (fits_int(owner->id) && owner->id >= KYMO_FIRST_INVENTED_ID)
            g_hash_table_add(used, GINT_TO_POINTER(owner->id));
    int next = KYMO_FIRST_INVENTED_ID;
    for (KymoImportOwner *owner = first; owner < end; owner++) {
        if (owner->name == NULL)
            owner->name = owner->id == KYMO_NO_ID
                              ? g_strdup(word)
                              : g_strdup_printf("%s %" G_GINT64_FORMAT, word, owner->id);
        if (owner->label != NULL && *owner->label != '\0') {
            g_autofree char *bare = owner->name;
            owner->name = g_strdup_printf("%s (%s)", bare, owner->label);
        }
        while (g_hash_table_contains(used, GINT_TO_POINTER(next)))
            next++;
        owner->id = fits_int(owner->id) ? owner->id : next++;
    }
}

static void begin_thread(Writing *self, guint32 handle, gint64 time_ns)
{
    KymoImporter *importer = self->importer;
    const KymoImportOwner *thread = &g_array_index(importer->threads, KymoImportOwner, handle);
    KymoImportOwner *process =
        &g_array_index(importer->processes, KymoImportOwner, thread->process);
    if (process->stored == 0)
        process->stored =
            kymo_writer_add_process(importer->writer, (int)process->id, process->name, time_ns);
    KYMO_WRITE(importer->writer, "UPDATE main.processes SET ts = min(ts, ?) WHERE id = ?",
               KYMO_INT(time_ns), KYMO_INT(process->stored));
    KymoThread owner = {.process = process->stored,
                        .pid = (int)process->id,
                        .tid = (int)thread->id,
                        .name = thread->name};
    self->pen = (KymoPen){
        .thread = kymo_thread_writer_new_in_layer(importer->writer, thread->layer, &owner),
        .draft = self->draft,
        .spare = self->spare};
}

static const OpenBlock *innermost(const GArray *open)
{
    return &g_array_index(open, OpenBlock, open->len - 1);
}

/* Whether the innermost block ends before a block from start_ns to end_ns begins. */
static gboolean is_over(const GArray *open, gint64 start_ns, gint64 end_ns, guint32 level)
{
    return open->len > 0 && innermost(open)->end_ns <= start_ns &&
           (open->len >= level || innermost(open)->end_ns < end_ns);
}

static void end_block(Writing *self)
{
    kymo_pen_end(&self->pen, innermost(self->open)->end_ns, innermost(self->open)->unfinished);
    self->open->len--;
}

static void add_point(Writing *self, gint64 time_ns, KymoArg point)
{
    if (self->pen.draft->n_points == 0)
        self->point_bytes = 0;
    kymo_pen_point(&self->pen, (KymoPoint){time_ns, point.key, point.value});
    self->point_bytes +=
        sizeof(KymoPoint) + (point.value.type == KYMO_VALUE_TEXT ? strlen(point.value.text) : 0);
    if (self->point_bytes > self->point_page_bytes)
        kymo_pen_finish(&self->pen);
}

static void lane_clear(gpointer lane)
{
    g_array_unref(((Lane *)lane)->open);
}

static void drop_arrivals(Writing *self)
{
    kymo_importer_skip(self->importer, self->arrivals->len, "a flow's end had no block to go to");
    g_array_set_size(self->arrivals, 0);
}

static void end_thread(Writing *self)
{
    if (self->pen.thread == NULL)
        return;
    while (self->open->len > 0)
        end_block(self);
    drop_arrivals(self);
    kymo_pen_finish(&self->pen);
    kymo_thread_writer_close(self->pen.thread, self->draft, 0);
    g_clear_pointer(&self->pen.thread, kymo_thread_writer_free);
    g_array_set_size(self->lanes, 0);
}

static gboolean has_room(const GArray *open, gint64 end_ns)
{
    return open->len == 0 || (open->len < KYMO_MAX_DEPTH && end_ns <= innermost(open)->end_ns);
}

/* NULL if there are too many. */
static const Lane *find_lane(Writing *self, gint64 start_ns, const OpenBlock *block)
{
    for (guint i = 0; i < MOST_LANES; i++) {
        if (i == self->lanes->len) {
            Lane added = {g_array_new(FALSE, FALSE, sizeof(OpenBlock)), self->extra_threads->len};
            g_array_append_val(self->lanes, added);
            g_array_append_val(self->extra_threads, self->track);
        }
        Lane *lane = &g_array_index(self->lanes, Lane, i);
        while (is_over(lane->open, start_ns, block->end_ns, 0))
            lane->open->len--;
        if (has_room(lane->open, block->end_ns)) {
            g_array_append_val(lane->open, *block);
            return lane;
        }
    }
    return NULL;
}

static void set_aside(Writing *self, const KymoRecord *record, const OpenBlock *block)
{
    gint64 start_ns = record->time_ns - self->origin_ns;
    const Lane *lane = find_lane(self, start_ns, block);
    if (lane == NULL) {
        kymo_importer_skip(self->importer, 1, "over 1,024 blocks partly overlap on one thread");
        return;
    }
    KymoRecord moved = {lane->track, record->size, record->time_ns, 0,
                        self->importer->n_steps_done};
    KymoItem *item = memcpy(kymo_sorter_add(self->extra, &moved) + 1, record + 1, record->size);
    item->level = lane->open->len;
    item->length_ns = block->end_ns - start_ns;
    item->unfinished = block->unfinished;
}

static void add_block(Writing *self, const KymoRecord *record, gint64 start_ns)
{
    const KymoItem *item = kymo_record_data(record);
    gboolean has_end = item->length_ns != KYMO_NO_END;
    gint64 last_ns = self->end_ns - self->origin_ns;
    OpenBlock block = {start_ns + MIN(item->length_ns, last_ns - start_ns),
                       item->unfinished || item->length_ns > last_ns - start_ns};
    while (is_over(self->open, start_ns, block.end_ns, item->level))
        end_block(self);
    if (!has_end && self->open->len > 0)
        block.end_ns = innermost(self->open)->end_ns;
    for (guint i = 0; i < self->arrivals->len; i++)
        add_point(self, start_ns, g_array_index(self->arrivals, KymoArg, i));
    self->arrivals->len = 0;
    if (!has_room(self->open, block.end_ns)) {
        set_aside(self, record, &block);
        return;
    }
    kymo_pen_begin(&self->pen, item->descriptor, start_ns);
    KymoArg note;
    for (gsize offset = 0; kymo_item_next_note(record, &offset, &note);)
        kymo_pen_note(&self->pen, note);
    g_array_append_val(self->open, block);
}

static void add_record(Writing *self, const KymoRecord *record, gint64 time_ns)
{
    KymoItemType type = ((const KymoItem *)kymo_record_data(record))->type;
    if (type == KYMO_ITEM_BLOCK) {
        add_block(self, record, time_ns);
        return;
    }
    if (self->arrivals->len == MOST_ARRIVALS)
        drop_arrivals(self);
    KymoArg point;
    for (gsize offset = 0; kymo_item_next_note(record, &offset, &point);) {
        if (type == KYMO_ITEM_ARRIVAL)
            g_array_append_val(self->arrivals, point);
        else
            add_point(self, time_ns, point);
    }
}

/* threads gives each track's thread, or is NULL if they are the same. */
static gboolean write_tracks(Writing *self, KymoSorter *records, const GArray *threads,
                             GError **error)
{
    gboolean goes_on = TRUE;
    for (const KymoRecord *record; goes_on && (record = kymo_sorter_next(records)) != NULL;
         goes_on = kymo_importer_step(self->importer, error)) {
        if (record->time_ns < self->start_ns || record->time_ns > self->end_ns) {
            kymo_importer_skip(self->importer, 1, "its time is years away from the others");
            continue;
        }
        gint64 time_ns = record->time_ns - self->origin_ns;
        if (self->pen.thread == NULL || record->track != self->track) {
            end_thread(self);
            self->track = record->track;
            begin_thread(self, threads ? g_array_index(threads, guint32, self->track) : self->track,
                         time_ns);
        }
        add_record(self, record, time_ns);
    }
    end_thread(self);
    return goes_on && kymo_sorter_check(records, error);
}

static void write_facts(const Writing *self)
{
    KymoImporter *importer = self->importer;
    if (importer->has_epoch || self->origin_ns > WALL_CLOCK_NS)
        kymo_writer_set_meta(importer->writer, "wall_start_ns",
                             KYMO_INT(importer->epoch_ns + self->origin_ns));
    GHashTableIter each;
    gpointer reason, count;
    g_hash_table_iter_init(&each, importer->skipped);
    while (g_hash_table_iter_next(&each, &reason, &count))
        kymo_writer_add_loss(importer->writer, 0, 0, 0, 0, *(gint64 *)count, reason);
}

static gboolean write_records(KymoImporter *importer, gint64 *end_ns, GError **error)
{
    g_autoptr(KymoSorter) records = g_steal_pointer(&importer->records);
    g_autoptr(KymoSorter) extra = kymo_sorter_new();
    g_autoptr(KymoDraft) draft = kymo_draft_new(), spare = kymo_draft_new();
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(OpenBlock));
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_autoptr(GArray) arrivals = g_array_new(FALSE, FALSE, sizeof(KymoArg));
    g_autoptr(GArray) extra_threads = g_array_new(FALSE, TRUE, sizeof(guint32));
    g_array_set_clear_func(lanes, lane_clear);
    Writing self = {.importer = importer,
                    .draft = draft,
                    .spare = spare,
                    .point_page_bytes =
                        MAX(PAIRING_BYTES / importer->threads->len, LEAST_PAGE_BYTES),
                    .open = open,
                    .lanes = lanes,
                    .arrivals = arrivals,
                    .extra = extra,
                    .extra_threads = g_array_set_size(extra_threads, 1)};
    find_range(&self);
    *end_ns = self.end_ns - self.origin_ns;
    if (!write_tracks(&self, records, NULL, error) ||
        !write_tracks(&self, extra, extra_threads, error))
        return FALSE;
    write_facts(&self);
    return TRUE;
}

gboolean kymo_importer_write(KymoImporter *importer, KymoProgress progress, gpointer data,
                             GError **error)
{
    importer->progress = progress;
    importer->progress_data = data;
    importer->n_steps = importer->n_records + importer->n_halves / 2;
    g_clear_pointer(&importer->names, g_hash_table_unref);
    complete_owners(importer->processes, "Process");
    complete_owners(importer->threads, "Thread");
    gint64 end_ns = 0;
    return kymo_importer_pair_halves(importer, error) && write_records(importer, &end_ns, error) &&
           kymo_writer_finish(importer->writer, end_ns, error);
}
