#include "sdk/recorder/feed.h"

#include <string.h>

KymoFeed *kymo_feed_new(guint32 serial, KymoClient *client, int tid)
{
    KymoFeed *feed = g_new(KymoFeed, 1);
    *feed = (KymoFeed){.serial = serial,
                       .tid = tid,
                       .client = client,
                       .position.offset = KYMO_CHUNK_HEADER_WORDS,
                       .frames = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(KymoFrame)), 1),
                       .held_calls = g_array_new(FALSE, FALSE, sizeof(KymoHeldCall)),
                       .name = g_strdup(""),
                       .chunks = g_array_new(FALSE, FALSE, sizeof(KymoFeedChunk))};
    client->n_feeds++;
    return feed;
}

void kymo_feed_free(KymoFeed *feed)
{
    feed->client->n_feeds--;
    g_array_unref(feed->frames);
    g_array_unref(feed->held_calls);
    g_free(feed->name);
    kymo_thread_writer_free(feed->writer);
    g_array_unref(feed->chunks);
    g_free(feed);
}

static KymoFeedChunk *chunk_at(const KymoFeed *feed, guint index)
{
    return &g_array_index(feed->chunks, KymoFeedChunk, index);
}

/* Sequence numbers wrap after some days at full speed. */
static gboolean comes_before(guint32 seq, guint32 other)
{
    return (gint32)(seq - other) < 0;
}

void kymo_feed_add_chunk(KymoFeed *feed, KymoChunkRef ref)
{
    KymoFeedChunk chunk = {.ref = ref, .seq = ref.chunk->seq, .use = KYMO_CHUNK_WRITING};
    guint place = feed->chunks->len;
    while (place > 0 && comes_before(chunk.seq, chunk_at(feed, place - 1)->seq))
        place--;
    g_array_insert_val(feed->chunks, place, chunk);
}

static void look_at(KymoFeedChunk *chunk, gboolean has_left)
{
    if (chunk->use != KYMO_CHUNK_WRITING)
        return;
    KymoChunk *shared = chunk->ref.chunk;
    /* Sends the threads of a process that is exiting into the library, where they stop. */
    if (has_left)
        __atomic_store_n(&shared->head.limit, 0, __ATOMIC_SEQ_CST);
    /* Acquire, both: they pair with the releases in the probe. A full chunk's length is final. */
    chunk->use = atomic_load_explicit(&shared->use, memory_order_acquire);
    guint32 length = __atomic_load_n(&shared->head.length, __ATOMIC_ACQUIRE);
    chunk->length = CLAMP(length, KYMO_CHUNK_HEADER_WORDS, kymo_chunk_bytes(chunk->ref.size) / 8);
}

void kymo_feed_survey(KymoFeed *feed, gint64 now_ns, KymoSpoolUsage *usage)
{
    gboolean has_left = feed->client->state != KYMO_CLIENT_LIVE,
             is_in_step = !feed->position.has_ended;
    guint32 expected = feed->position.seq;
    feed->n_ready = feed->n_words = 0;
    feed->is_complete = has_left;
    for (guint i = 0; i < feed->chunks->len; i++) {
        KymoFeedChunk *chunk = chunk_at(feed, i);
        look_at(chunk, has_left);
        usage->full[chunk->ref.size] += chunk->use != KYMO_CHUNK_WRITING;
        if (comes_before(chunk->seq, feed->position.seq)) {
            feed->n_ready++; /* it was committed, and then the recorder died */
            continue;
        }
        is_in_step &= chunk->seq == expected++ || has_left;
        if (!is_in_step)
            continue;
        guint32 start =
            chunk->seq == feed->position.seq ? feed->position.offset : KYMO_CHUNK_HEADER_WORDS;
        feed->n_ready++;
        feed->n_words += chunk->length - MIN(start, chunk->length);
        feed->is_complete |= chunk->use == KYMO_CHUNK_LAST;
        is_in_step = chunk->use != KYMO_CHUNK_WRITING || has_left;
    }
    /* These want another look even if nothing follows them. */
    feed->n_words += feed->held_calls->len > 0 || feed->position.n_short_calls > 0;
    if (feed->n_words == 0)
        feed->waiting_since_ns = now_ns;
}

gboolean kymo_feed_release(KymoFeed *feed, KymoSpoolFile *spool)
{
    guint count = 0;
    for (; count < feed->chunks->len; count++) {
        const KymoFeedChunk *chunk = chunk_at(feed, count);
        gboolean is_read = feed->position.has_ended || comes_before(chunk->seq, feed->position.seq);
        if (!is_read ||
            (chunk->use == KYMO_CHUNK_WRITING && feed->client->state != KYMO_CLIENT_GONE))
            break;
        kymo_spool_file_release(spool, chunk->ref);
    }
    g_array_remove_range(feed->chunks, 0, count);
    return feed->position.has_ended && feed->chunks->len == 0;
}

KymoThreadWriter *kymo_feed_get_writer(KymoFeed *feed, KymoWriter *writer)
{
    if (feed->writer == NULL) {
        feed->writer = kymo_thread_writer_new(writer, feed->client->process, feed->client->pid,
                                              feed->tid, feed->name);
        feed->position.thread = kymo_thread_writer_get_thread(feed->writer)->id;
    }
    return feed->writer;
}

void kymo_feed_set_name(KymoFeed *feed, const char *name, gboolean is_given)
{
    if (feed->position.is_named && !is_given)
        return;
    int rank = feed->client->member->rank;
    g_autofree char *valid = !is_given && rank >= 0 && feed->tid == feed->client->pid
                                 ? g_strdup_printf("rank %d", rank)
                                 : g_utf8_make_valid(name, -1);
    feed->position.is_named = is_given;
    if (g_str_equal(valid, feed->name))
        return;
    g_free(feed->name);
    feed->name = g_steal_pointer(&valid);
    if (feed->writer != NULL)
        kymo_thread_writer_rename(feed->writer, feed->name);
}

void kymo_feed_leave_trace(KymoFeed *feed)
{
    g_clear_pointer(&feed->writer, kymo_thread_writer_free);
    g_array_set_size(g_array_set_size(feed->frames, 0), 1);
    g_array_set_size(feed->held_calls, 0);
    feed->position.thread = feed->position.too_deep = 0;
    feed->position.n_short_calls = 0;
}

GBytes *kymo_feed_save(KymoFeed *feed)
{
    GByteArray *saved = g_byte_array_new();
    feed->position.n_frames = feed->frames->len;
    feed->position.n_held_calls = feed->held_calls->len;
    g_byte_array_append(saved, (guint8 *)&feed->position, sizeof feed->position);
    g_byte_array_append(saved, (guint8 *)feed->frames->data, feed->frames->len * sizeof(KymoFrame));
    g_byte_array_append(saved, (guint8 *)feed->held_calls->data,
                        feed->held_calls->len * sizeof(KymoHeldCall));
    g_byte_array_append(saved, (guint8 *)feed->name, strlen(feed->name));
    return g_byte_array_free_to_bytes(saved);
}

void kymo_feed_restore(KymoFeed *feed, KymoWriter *writer, GBytes *saved)
{
    gsize size;
    const char *bytes = g_bytes_get_data(saved, &size);
    KymoFeedPosition *position = &feed->position;
    if (size >= sizeof *position)
        memcpy(position, bytes, sizeof *position);
    gsize held_at = sizeof *position + (gsize)position->n_frames * sizeof(KymoFrame);
    gsize name_at = held_at + (gsize)position->n_held_calls * sizeof(KymoHeldCall);
    if (position->has_ended)
        return;
    if (position->thread != 0)
        feed->writer = kymo_thread_writer_resume(writer, position->thread);
    if (size < name_at || position->offset < KYMO_CHUNK_HEADER_WORDS ||
        position->n_frames !=
            1 + (feed->writer ? kymo_thread_writer_count_open(feed->writer) : 0)) {
        kymo_writer_set_damaged(writer, "a thread's place in the spool is impossible");
        position->has_ended = TRUE;
        return;
    }
    g_array_append_vals(g_array_set_size(feed->frames, 0), bytes + sizeof *position,
                        position->n_frames);
    g_array_append_vals(feed->held_calls, bytes + held_at, position->n_held_calls);
    g_free(feed->name);
    feed->name = g_utf8_make_valid(bytes + name_at, (gssize)(size - name_at));
}
