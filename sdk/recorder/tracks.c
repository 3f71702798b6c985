#include "sdk/recorder/tracks.h"

#include "schema/pen.h"

/* Past this many, a block that fits no lane is counted as lost. */
enum { MAX_LANES = 256 };

typedef struct {
    KymoThreadWriter *writer;
    gint64 written_ns;
    GPtrArray *blocks; /* for the next write, in order */
    GArray *open_ends;
} Lane;

typedef struct {
    guint32 process;
    int pid;
    char *name;
    GArray *added;
    GPtrArray *lanes;
} Track;

struct KymoTracks {
    KymoWriter *writer;
    GHashTable *all;
    GPtrArray *changed;
    GStringChunk *texts;
};

static void lane_free(gpointer data)
{
    Lane *lane = data;
    kymo_thread_writer_free(lane->writer);
    g_ptr_array_unref(lane->blocks);
    g_array_unref(lane->open_ends);
    g_free(lane);
}

static void track_free(gpointer data)
{
    Track *track = data;
    g_free(track->name);
    g_array_unref(track->added);
    g_ptr_array_unref(track->lanes);
    g_free(track);
}

static guint hash_track(gconstpointer data)
{
    const Track *track = data;
    return g_str_hash(track->name) + track->process;
}

static gboolean tracks_equal(gconstpointer a, gconstpointer b)
{
    const Track *first = a, *second = b;
    return first->process == second->process && g_str_equal(first->name, second->name);
}

KymoTracks *kymo_tracks_new(KymoWriter *writer)
{
    KymoTracks *tracks = g_new(KymoTracks, 1);
    *tracks =
        (KymoTracks){writer, g_hash_table_new_full(hash_track, tracks_equal, track_free, NULL),
                     g_ptr_array_new(), g_string_chunk_new(4096)};
    return tracks;
}

void kymo_tracks_free(KymoTracks *tracks)
{
    g_hash_table_unref(tracks->all);
    g_ptr_array_unref(tracks->changed);
    g_string_chunk_free(tracks->texts);
    g_free(tracks);
}

void kymo_tracks_add(KymoTracks *tracks, guint32 process, int pid, const char *name,
                     const KymoBlock *block)
{
    Track *track =
        g_hash_table_lookup(tracks->all, &(Track){.process = process, .name = (char *)name});
    if (track == NULL) {
        track = g_new(Track, 1);
        *track = (Track){process, pid, g_strdup(name), g_array_new(FALSE, FALSE, sizeof(KymoBlock)),
                         g_ptr_array_new_with_free_func(lane_free)};
        g_hash_table_add(tracks->all, track);
    }
    if (track->added->len == 0)
        g_ptr_array_add(tracks->changed, track);
    KymoBlock kept = *block;
    kept.text = block->text ? g_string_chunk_insert(tracks->texts, block->text) : NULL;
    g_array_append_val(track->added, kept);
}

static int compare_outer_first(gconstpointer a, gconstpointer b)
{
    const KymoBlock *first = a, *second = b;
    if (first->start_ns != second->start_ns)
        return first->start_ns < second->start_ns ? -1 : 1;
    return (first->end_ns < second->end_ns) - (first->end_ns > second->end_ns);
}

static gint64 innermost_end(const Lane *lane)
{
    return g_array_index(lane->open_ends, gint64, lane->open_ends->len - 1);
}

static gboolean place_in(Lane *lane, KymoBlock *block)
{
    GArray *ends = lane->open_ends;
    while (ends->len > 0 && innermost_end(lane) <= block->start_ns)
        g_array_set_size(ends, ends->len - 1);
    if (block->start_ns < lane->written_ns || ends->len == KYMO_MAX_DEPTH ||
        (ends->len > 0 && block->end_ns > innermost_end(lane)))
        return FALSE;
    block->depth = ends->len;
    g_array_append_val(ends, block->end_ns);
    g_ptr_array_add(lane->blocks, block);
    return TRUE;
}

static gboolean place(KymoTracks *tracks, Track *track, KymoBlock *block)
{
    for (guint i = 0; i < MAX_LANES; i++) {
        if (i == track->lanes->len) {
            Lane *lane = g_new(Lane, 1);
            *lane = (Lane){
                kymo_thread_writer_new(tracks->writer, track->process, track->pid, 0, track->name),
                G_MININT64, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(gint64))};
            g_ptr_array_add(track->lanes, lane);
        }
        if (place_in(track->lanes->pdata[i], block))
            return TRUE;
    }
    return FALSE;
}

static void end_down_to(Lane *lane, KymoPen *pen, guint32 depth)
{
    for (GArray *ends = lane->open_ends; ends->len > depth; g_array_set_size(ends, ends->len - 1))
        kymo_pen_end(pen, lane->written_ns = innermost_end(lane), FALSE);
}

static void write_lane(Lane *lane, KymoDraft *draft)
{
    KymoPen pen = {.thread = lane->writer, .draft = draft};
    g_array_set_size(lane->open_ends, 0);
    for (guint i = 0; i < lane->blocks->len; i++) {
        const KymoBlock *block = lane->blocks->pdata[i];
        end_down_to(lane, &pen, block->depth);
        kymo_pen_begin(&pen, block->descriptor, block->start_ns);
        if (block->text != NULL)
            kymo_pen_note(&pen, (KymoArg){KYMO_LABEL, {KYMO_VALUE_TEXT, .text = block->text}});
        g_array_append_val(lane->open_ends, block->end_ns);
    }
    end_down_to(lane, &pen, 0);
    kymo_pen_finish(&pen);
    g_ptr_array_set_size(lane->blocks, 0);
}

static void write_track(KymoTracks *tracks, Track *track, KymoDraft *draft)
{
    g_array_sort(track->added, compare_outer_first);
    KymoBlock *blocks = (KymoBlock *)track->added->data;
    gint64 lost = 0;
    for (guint i = 0; i < track->added->len; i++)
        lost += !place(tracks, track, &blocks[i]);
    if (lost > 0)
        kymo_writer_add_loss(tracks->writer, track->pid, 0, blocks[0].start_ns, blocks[0].start_ns,
                             lost, "more than 256 blocks overlap on a named track");
    for (guint i = 0; i < track->lanes->len; i++)
        if (((Lane *)track->lanes->pdata[i])->blocks->len > 0)
            write_lane(track->lanes->pdata[i], draft);
    g_array_set_size(track->added, 0);
}

void kymo_tracks_write(KymoTracks *tracks, KymoDraft *draft)
{
    for (guint i = 0; i < tracks->changed->len; i++)
        write_track(tracks, tracks->changed->pdata[i], draft);
    g_ptr_array_set_size(tracks->changed, 0);
    g_string_chunk_clear(tracks->texts);
}

void kymo_tracks_close_process(KymoTracks *tracks, guint32 process, KymoDraft *draft)
{
    GHashTableIter each;
    gpointer key;
    for (g_hash_table_iter_init(&each, tracks->all); g_hash_table_iter_next(&each, &key, NULL);) {
        const Track *track = key;
        if (track->process != process)
            continue;
        for (guint i = 0; i < track->lanes->len; i++)
            kymo_thread_writer_close(((Lane *)track->lanes->pdata[i])->writer, draft, 0);
        g_hash_table_iter_remove(&each);
    }
}
