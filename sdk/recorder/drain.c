#include "sdk/recorder/drain.h"

#include "schema/flight.h"
#include "sdk/recorder/client-rows.h"
#include "sdk/recorder/records.h"
#include "sdk/recorder/resume.h"

enum { MAX_WORKERS = 64, SHORT_ROUND_FEEDS = 256 };

struct KymoDrain {
    KymoSpoolFile *spool;
    KymoClients *clients;
    KymoIntake intake;

    gboolean is_adrift; /* a drain before it failed, and took its place in each thread with it */
    GPtrArray *feeds;
    GHashTable *feed_of_serial;
    GArray *stale;      /* pairs of a KymoResumeKind and an id, whose chunks have been released */
    gint64 surveyed_ns; /* a thread that was not found then has nothing older */
    gint64 losses_noted_ns;

    /* The feeds of this round, which the workers take one by one. */
    GPtrArray *due;
    guint most_pages; /* for feeds from n_urgent on */
    guint n_urgent;
    _Atomic guint next_due;
    KymoNesting workers[MAX_WORKERS]; /* the first is this thread */
    guint n_workers, max_workers;
    GThreadPool *pool;
    GAsyncQueue *finished;
};

static void save_feed(KymoDrain *drain, KymoFeed *feed)
{
    g_autoptr(GBytes) saved = kymo_feed_save(feed);
    kymo_resume_save(&drain->intake, KYMO_RESUME_FEED, feed->serial, g_bytes_get_data(saved, NULL),
                     g_bytes_get_size(saved));
}

static void work(gpointer worker, gpointer data)
{
    KymoDrain *drain = data;
    for (guint i; (i = atomic_fetch_add(&drain->next_due, 1)) < drain->due->len;) {
        KymoFeed *feed = drain->due->pdata[i];
        kymo_read_feed(worker, feed, i < drain->n_urgent ? 0 : drain->most_pages);
        save_feed(drain, feed);
    }
    if (worker != drain->workers)
        g_async_queue_push(drain->finished, worker);
}

KymoDrain *kymo_drain_new_standby(KymoSpoolFile *spool, KymoClients *clients)
{
    KymoDrain *drain = g_new0(KymoDrain, 1);
    drain->spool = spool;
    drain->clients = clients;
    drain->surveyed_ns = kymo_monotonic_ns();
    drain->is_adrift = atomic_load(&spool->shared->n_threads) > 0;

    drain->feeds = g_ptr_array_new_with_free_func((GDestroyNotify)kymo_feed_free);
    drain->feed_of_serial = g_hash_table_new(NULL, NULL);
    drain->stale = g_array_new(FALSE, FALSE, 2 * sizeof(guint32));
    drain->due = g_ptr_array_new();
    drain->max_workers = MIN(g_get_num_processors(), MAX_WORKERS);
    drain->finished = g_async_queue_new();

    g_mutex_init(&drain->intake.lock);
    return drain;
}

KymoDrain *kymo_drain_new(KymoSpoolFile *spool, KymoClients *clients, KymoWriter *writer,
                          const KymoClock *clock)
{
    KymoDrain *drain = kymo_drain_new_standby(spool, clients);
    drain->intake.is_resumed = clock == NULL;
    KymoIntake *intake = &drain->intake;
    intake->writer = writer;
    intake->page_words = G_MAXSIZE;
    intake->tracks = kymo_tracks_new(writer);
    intake->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    KymoClock *counter = &intake->clocks[TRUE];
    if (clock != NULL) {
        *counter = *clock;
        kymo_resume_save(&drain->intake, KYMO_RESUME_CLOCK, 0, counter, sizeof *counter);
    } else if (!kymo_resume_load(&drain->intake, KYMO_RESUME_CLOCK, 0, counter, sizeof *counter) ||
               counter->n_segments > KYMO_CLOCK_SEGMENTS) {
        kymo_writer_set_damaged(writer, "the recorder's clock is missing");
        kymo_clock_init_monotonic(counter, 0);
    }
    kymo_clock_init_monotonic(&intake->clocks[FALSE], counter->origin_ns);
    kymo_nesting_init(&drain->workers[drain->n_workers++], intake);
    if (!drain->intake.is_resumed)
        drain->intake.profiler = kymo_profiler_new(spool->shared, clients, writer,
                                                   drain->workers[0].draft, counter->origin_ns);
    return drain;
}

void kymo_drain_free(KymoDrain *drain)
{
    if (drain == NULL)
        return;
    g_clear_pointer(&drain->intake.profiler, kymo_profiler_free);
    if (drain->pool != NULL)
        g_thread_pool_free(drain->pool, FALSE, TRUE);
    for (guint i = 0; i < drain->n_workers; i++)
        kymo_nesting_clear(&drain->workers[i]);
    for (guint i = 0; i < drain->feeds->len; i++) {
        const GArray *chunks = ((KymoFeed *)drain->feeds->pdata[i])->chunks;
        for (guint chunk = 0; chunk < chunks->len; chunk++)
            kymo_spool_file_give_back(drain->spool,
                                      g_array_index(chunks, KymoFeedChunk, chunk).ref);
    }
    const GPtrArray *clients = kymo_clients_get_all(drain->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        client->process = client->is_written = 0;
    }
    g_ptr_array_unref(drain->feeds);
    g_hash_table_unref(drain->feed_of_serial);
    g_array_unref(drain->stale);
    g_ptr_array_unref(drain->due);
    g_async_queue_unref(drain->finished);
    kymo_catalogue_clear(&drain->intake.catalogue);
    g_clear_pointer(&drain->intake.tracks, kymo_tracks_free);
    g_clear_pointer(&drain->intake.modules, g_hash_table_unref);
    g_mutex_clear(&drain->intake.lock);
    g_free(drain);
}

KymoIntake *kymo_drain_get_intake(KymoDrain *drain)
{
    return &drain->intake;
}

KymoProfiler *kymo_drain_get_profiler(KymoDrain *drain)
{
    return drain->intake.profiler;
}

static gboolean needs_entering(const KymoDrain *drain, const KymoClient *client)
{
    return drain->intake.writer != NULL && client->process == 0 && !client->is_written;
}

static gboolean take_chunk(KymoChunkRef ref, KymoChunkUse use, gpointer data)
{
    KymoDrain *drain = data;
    if (use == KYMO_CHUNK_MEMBER)
        return FALSE;
    guint32 serial = ref.chunk->thread;
    KymoFeed *feed = g_hash_table_lookup(drain->feed_of_serial, GUINT_TO_POINTER(serial));
    if (feed == NULL) {
        KymoClient *client = kymo_clients_find(drain->clients, ref.chunk->member);
        if (client == NULL || needs_entering(drain, client))
            return FALSE;
        feed = kymo_feed_new(serial, client, ref.chunk->tid);
        feed->waiting_since_ns = drain->surveyed_ns;
        g_autoptr(GBytes) saved = kymo_resume_dup(&drain->intake, KYMO_RESUME_FEED, serial);
        if (saved != NULL)
            kymo_feed_restore(feed, drain->intake.writer, saved);
        feed->position.has_ended |= client->is_written;
        g_ptr_array_add(drain->feeds, feed);
        g_hash_table_insert(drain->feed_of_serial, GUINT_TO_POINTER(serial), feed);
    }
    kymo_feed_add_chunk(feed, ref);
    return TRUE;
}

static gboolean has_full_chunk(const KymoFeed *feed)
{
    return feed->n_ready > 0 &&
           g_array_index(feed->chunks, KymoFeedChunk, 0).use != KYMO_CHUNK_WRITING;
}

static int compare_waits(gconstpointer a, gconstpointer b)
{
    gint64 first = (*(KymoFeed *const *)a)->waiting_since_ns,
           second = (*(KymoFeed *const *)b)->waiting_since_ns;
    return (first > second) - (first < second);
}

/* Returns whether it left some that are due for the next round. */
static gboolean choose_due(KymoDrain *drain, const KymoRound *round, const KymoSpoolUsage *usage,
                           gint64 now_ns, gboolean takes_all)
{
    gboolean is_short = FALSE, may_be_short = round->may_be_short && !takes_all;
    for (KymoChunkSize size = KYMO_SMALL; size < KYMO_SIZE_COUNT; size++)
        is_short |= usage->full[size] > usage->free[size];
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    g_ptr_array_set_size(drain->due, 0);
    for (guint i = 0; i < drain->feeds->len; i++) {
        KymoFeed *feed = drain->feeds->pdata[i];
        gboolean has_page = feed->n_words >= KYMO_PAGE_OPS;
        gboolean is_late =
            feed->n_words > 0 && now_ns - feed->waiting_since_ns >= round->most_wait_ns;
        gboolean is_urgent = feed->is_complete || (takes_all && feed->n_words > 0) ||
                             (!has_page && (is_late || (is_short && has_full_chunk(feed))));
        if (feed->position.has_ended || !(is_urgent || has_page))
            continue;
        g_ptr_array_add(is_urgent ? drain->due : busy, feed);
        /* The end of a process is written in this round, so its threads must be too. */
        may_be_short &= feed->client->state == KYMO_CLIENT_LIVE;
    }
    /* Chunks come free only at a round's end, so a round takes about a quarter of the buffer, and
     * of a crowd those that have waited longest. The pages of the rest grow meanwhile. */
    gboolean leaves_some = may_be_short && drain->due->len > SHORT_ROUND_FEEDS;
    if (leaves_some) {
        g_ptr_array_sort(drain->due, compare_waits);
        g_ptr_array_set_size(drain->due, SHORT_ROUND_FEEDS);
    }
    gsize quarter = (gsize)drain->spool->n_chunks[KYMO_LARGE] * KYMO_LARGE_BYTES / 8 / 4;
    drain->most_pages = MAX(quarter / KYMO_PAGE_OPS / MAX(busy->len, 1), 1);
    drain->n_urgent = drain->due->len;
    g_ptr_array_extend(drain->due, busy, NULL, NULL);
    return leaves_some;
}

/* Returns how many words they have. */
static gsize end_waits(const GPtrArray *due, gint64 now_ns)
{
    gsize words = 0;
    for (guint i = 0; i < due->len; i++) {
        KymoFeed *feed = due->pdata[i];
        feed->waiting_since_ns = now_ns;
        words += feed->n_words;
    }
    return words;
}

/* More workers help only when one is falling behind. */
static void read_due(KymoDrain *drain, gsize words, gboolean is_pressed)
{
    guint wanted =
        is_pressed ? MIN(MIN(drain->due->len, words / KYMO_PAGE_OPS), drain->max_workers) : 1;
    if (wanted > 1 && drain->pool == NULL)
        drain->pool = g_thread_pool_new(work, drain, (int)drain->max_workers - 1, TRUE, NULL);
    guint n_helpers =
        wanted > 1 && drain->pool ? MIN(wanted - 1, g_thread_pool_get_num_threads(drain->pool)) : 0;
    atomic_store(&drain->next_due, 0);
    for (guint i = 1; i <= n_helpers; i++) {
        if (i == drain->n_workers)
            kymo_nesting_init(&drain->workers[drain->n_workers++], &drain->intake);
        g_thread_pool_push(drain->pool, &drain->workers[i], NULL);
    }
    work(drain->workers, drain);
    for (guint i = 0; i < n_helpers; i++)
        g_async_queue_pop(drain->finished);
}

static void write_clients(KymoDrain *drain, const KymoRound *round, gint64 now_ns, GArray *noted)
{
    const GPtrArray *clients = kymo_clients_get_all(drain->clients);
    gboolean notes_all = round->takes_all || now_ns - drain->losses_noted_ns >= round->most_wait_ns;
    if (notes_all)
        drain->losses_noted_ns = now_ns;
    /* Backwards, so that a supervisor comes after its command. */
    for (guint i = clients->len; i-- > 0;) {
        KymoClient *client = clients->pdata[i];
        if (!client->is_written && (notes_all || client->state != KYMO_CLIENT_LIVE))
            kymo_client_write_losses(&drain->intake, client, now_ns, noted);
        if (!client->is_written && client->state != KYMO_CLIENT_LIVE)
            kymo_client_write_end(&drain->intake, client, drain->workers[0].draft);
    }
}

static void forget_stale(KymoDrain *drain)
{
    const guint32 *pair = (const guint32 *)drain->stale->data;
    for (guint i = 0; i < drain->stale->len; i++, pair += 2)
        kymo_resume_forget(&drain->intake, pair[0], pair[1]);
    g_array_set_size(drain->stale, 0);
}

static void release_committed(KymoDrain *drain)
{
    for (guint i = drain->feeds->len; i-- > 0;) {
        KymoFeed *feed = drain->feeds->pdata[i];
        if (kymo_feed_release(feed, drain->spool)) {
            g_array_append_vals(drain->stale, (guint32[]){KYMO_RESUME_FEED, feed->serial}, 1);
            g_hash_table_remove(drain->feed_of_serial, GUINT_TO_POINTER(feed->serial));
            g_ptr_array_remove_index_fast(drain->feeds, i);
        }
    }
    const GPtrArray *clients = kymo_clients_get_all(drain->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (kymo_client_is_done(client))
            g_array_append_vals(drain->stale, (guint32[]){KYMO_RESUME_CLIENT, client->id}, 1);
    }
    kymo_clients_remove_done(drain->clients);
}

static int compare_serials(gconstpointer a, gconstpointer b)
{
    guint32 first = (*(KymoFeed *const *)a)->serial, second = (*(KymoFeed *const *)b)->serial;
    return (first > second) - (first < second);
}

static void survey(KymoDrain *drain, gint64 now_ns, KymoSpoolUsage *usage)
{
    const GPtrArray *clients = kymo_clients_get_all(drain->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        if (needs_entering(drain, client) && !client->is_supervisor)
            kymo_client_write_start(&drain->intake, client);
    }
    guint known = drain->feeds->len;
    kymo_spool_file_scan(drain->spool, take_chunk, drain);
    if (drain->feeds->len > known)
        g_ptr_array_sort(drain->feeds, compare_serials);
    for (guint i = 0; i < drain->feeds->len; i++) {
        KymoFeed *feed = drain->feeds->pdata[i];
        if (drain->is_adrift && drain->intake.writer == NULL)
            feed->position.seq = g_array_index(feed->chunks, KymoFeedChunk, 0).seq;
        kymo_feed_survey(feed, now_ns, usage);
    }
    drain->is_adrift = FALSE;
    drain->surveyed_ns = now_ns;
    usage->n_threads = drain->feeds->len;
    kymo_spool_file_count_free(drain->spool, usage);
}

gboolean kymo_drain_round(KymoDrain *drain, const KymoRound *round, gboolean *is_behind,
                          GError **error)
{
    KymoIntake *intake = &drain->intake;
    KymoSpool *shared = drain->spool->shared;
    gint64 now_ns = kymo_monotonic_ns();
    KymoSpoolUsage usage = {0};
    atomic_store(&shared->demand, 0);
    gboolean was_starving = atomic_exchange(&shared->starving, 0);
    intake->min_call_ns = atomic_load(&shared->min_call_ns) & G_MAXINT64 / 4;
    intake->keeps_open_calls = round->takes_all;
    /* The profiler must hear of a pause before it gets to that time. Acquire: as for a length. */
    gboolean has_new_pause = intake->profiler && kymo_profiler_is_following(intake->profiler) &&
                             atomic_exchange(&shared->has_new_pause, 0);
    survey(drain, now_ns, &usage);
    if (!drain->intake.is_resumed)
        kymo_spool_file_provide(drain->spool, &usage, was_starving);

    /* After the survey, so that they cover every record that it found. */

    gboolean leaves_some =
        choose_due(drain, round, &usage, now_ns, round->takes_all || has_new_pause);
    gsize words = end_waits(drain->due, now_ns);
    kymo_catalogue_update(&intake->catalogue, drain->spool, intake->writer);
    if (words > 0) {
        if (atomic_load(&shared->has_waited))
            kymo_catalogue_add_wait(&intake->catalogue, intake->writer);
        if (kymo_clock_update(&intake->clocks[TRUE]))
            kymo_resume_save(&drain->intake, KYMO_RESUME_CLOCK, 0, &intake->clocks[TRUE],
                             sizeof(KymoClock));
    }
    kymo_count_keys_update(&intake->count_keys, &shared->perf, intake->writer);
    forget_stale(drain);
    read_due(drain, words, was_starving || usage.full[KYMO_LARGE] > usage.free[KYMO_LARGE]);
    kymo_tracks_write(intake->tracks, drain->workers[0].draft);
    if (drain->intake.profiler != NULL)
        words +=
            kymo_profiler_round(drain->intake.profiler, round->takes_all ? 0 : round->most_wait_ns);
    g_autoptr(GArray) noted = g_array_new(FALSE, FALSE, sizeof(KymoNotedLoss));
    write_clients(drain, round, now_ns, noted);
    if (round->flight_bytes > 0 && words > 0 && intake->triggers <= round->settled_triggers)
        kymo_writer_keep_newest(intake->writer, round->flight_bytes);
    if (!kymo_writer_commit(intake->writer, error))
        return FALSE;

    *is_behind = leaves_some;
    for (guint i = 0; i < drain->due->len; i++)
        *is_behind |= ((KymoFeed *)drain->due->pdata[i])->n_words >= KYMO_PAGE_OPS;
    for (guint i = 0; i < noted->len; i++)
        atomic_fetch_sub(g_array_index(noted, KymoNotedLoss, i).counter,
                         g_array_index(noted, KymoNotedLoss, i).count);
    release_committed(drain);
    kymo_spool_file_wake_waiters(drain->spool, was_starving);
    return TRUE;
}

/* One that has left is of no interest to a later trace. */
static void write_off_leavers(const KymoDrain *drain)
{
    const GPtrArray *clients = kymo_clients_get_all(drain->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        client->is_written = client->state != KYMO_CLIENT_LIVE;
        for (int loss = 0; loss < KYMO_LOSS_COUNT; loss++)
            atomic_store(&client->member->lost[loss], 0);
    }
}

void kymo_drain_skim(KymoDrain *drain)
{
    KymoSpoolUsage usage = {0};
    atomic_store(&drain->spool->shared->demand, 0);
    gboolean was_starving = atomic_exchange(&drain->spool->shared->starving, 0);
    survey(drain, kymo_monotonic_ns(), &usage);
    kymo_spool_file_provide(drain->spool, &usage, was_starving);
    for (guint i = 0; i < drain->feeds->len; i++)
        kymo_skim_feed(&drain->intake, drain->feeds->pdata[i]);
    write_off_leavers(drain);
    release_committed(drain);
    g_array_set_size(drain->stale, 0);
    kymo_spool_file_wake_waiters(drain->spool, was_starving);
}

void kymo_drain_take_over(KymoDrain *drain, KymoDrain *old)
{
    GPtrArray *none = drain->feeds;
    drain->feeds = old->feeds;
    old->feeds = none;
    for (guint i = 0; i < drain->feeds->len; i++) {
        KymoFeed *feed = drain->feeds->pdata[i];
        g_hash_table_insert(drain->feed_of_serial, GUINT_TO_POINTER(feed->serial), feed);
        if (old->intake.writer != NULL)
            kymo_note_open_gap(&old->intake, feed);
        kymo_feed_leave_trace(feed);
        if (drain->intake.writer != NULL)
            save_feed(drain, feed);
    }
    drain->is_adrift = FALSE;
    kymo_drain_free(old);
    write_off_leavers(drain);
}
