#include "sdk/recorder/records.h"

#include "sdk/recorder/lasting-facts.h"
#include "sdk/recorder/short-calls.h"
#include "sdk/recorder/usual-records.h"

typedef enum {
    UNKEPT_NO_BLOCK,
    UNKEPT_TOO_DEEP,
    UNKEPT_DAMAGED,
    UNKEPT_DISCARDED,
    UNKEPT_COUNT
} Unkept;

typedef struct {
    KymoNesting *nesting;
    KymoIntake *intake;
    KymoFeed *feed;
    guint64 base;
    gsize page_words; /* that have gone into the draft */
    gint64 unkept[UNKEPT_COUNT];
} Reader;

typedef struct {
    guint64 type, id, tag; /* whole words, so that reading two at once never stalls */
    guint64 ticks;
    guint64 value;
    const char *bytes;
    gsize size;
} Record;

/* Returns the word after it, or NULL if it makes no sense. */
static inline const guint64 *parse(const guint64 *word, const guint64 *end, guint64 base,
                                   Record *record)
{
    guint64 first = __atomic_load_n(word++, __ATOMIC_RELAXED), upper = first >> KYMO_TAG_BITS_;
    record->tag = first & KYMO_TAG_MASK;
    record->type = first & KYMO_TYPE_MASK;
    record->id = record->tag >> KYMO_TYPE_BITS_;
    record->ticks = base + upper;
    record->value = record->size = 0;
    switch (record->type) {
    case KYMO_RECORD_INSTANT_TEXT:
    case KYMO_RECORD_COUNTER_INT:
    case KYMO_RECORD_COUNTER_REAL:
    case KYMO_RECORD_ARG_INT:
    case KYMO_RECORD_ARG_REAL:
    case KYMO_RECORD_WAIT:
    case KYMO_RECORD_CUT:
    case KYMO_RECORD_COUNT:
        if (word == end)
            return NULL;
        record->value = __atomic_load_n(word++, __ATOMIC_RELAXED);
        record->size = record->type == KYMO_RECORD_INSTANT_TEXT ? record->value : 0;
        break;
    case KYMO_RECORD_ARG_TEXT:
    case KYMO_RECORD_FACT:
        record->size = upper;
        break;
    default:
        break;
    }
    record->bytes = (const char *)word;
    return record->size <= (gsize)(end - word) * 8 ? word + (record->size + 7) / 8 : NULL;
}

static inline KymoValue value_of(const Reader *reader, const Record *record)
{
    switch (record->type) {
    case KYMO_RECORD_INSTANT_:
        return (KymoValue){.type = KYMO_VALUE_NONE};
    case KYMO_RECORD_COUNTER_INT:
    case KYMO_RECORD_ARG_INT:
        return (KymoValue){.type = KYMO_VALUE_INT, .integer = (gint64)record->value};
    case KYMO_RECORD_COUNTER_REAL:
    case KYMO_RECORD_ARG_REAL:
        return (KymoValue){.type = KYMO_VALUE_REAL, .integer = (gint64)record->value};
    default:
        return kymo_draft_add_text(reader->nesting->draft, record->bytes, record->size);
    }
}

static inline void take_note(Reader *reader, const Record *record, guint32 key)
{
    KymoDraft *draft = reader->nesting->draft;
    guint32 block = kymo_nesting_block_at(reader->nesting, reader->nesting->depth);
    if (reader->feed->position.too_deep > 0)
        return;
    if (block == 0)
        reader->unkept[UNKEPT_NO_BLOCK]++;
    else
        draft->notes[draft->n_notes++] = (KymoNote){block, {key, value_of(reader, record)}};
}

static inline gboolean take_count(Reader *reader, const Record *record)
{
    KymoDraft *draft = reader->nesting->draft;
    guint64 marks = record->ticks - reader->base, index = marks / 4;
    guint32 key = index < KYMO_COUNT_SLOTS ? reader->intake->count_keys.keys[index] : 0;
    guint32 block = kymo_nesting_find_ending(reader->nesting, record->id << KYMO_TYPE_BITS_ |
                                                                  (marks & KYMO_COUNT_OF_BEGIN));
    KymoValue value = {KYMO_VALUE_INT, .integer = (gint64)record->value};
    if (marks & KYMO_COUNT_ESTIMATED)
        value = (KymoValue){KYMO_VALUE_REAL, .real = (double)record->value};
    if (key != 0 && block != 0 && reader->feed->position.too_deep == 0)
        draft->notes[draft->n_notes++] = (KymoNote){block, {key, value}};
    return key != 0;
}

static G_GNUC_NO_INLINE gboolean take_fact(Reader *reader, KymoFactType type, const char *bytes,
                                           gsize size)
{
    g_auto(KymoParsedFact) fact = {0};
    if (!kymo_fact_parse(&fact, type, bytes, size))
        return FALSE;
    kymo_keep_lasting_fact(reader->intake, reader->feed->client, &fact);
    if (fact.type != KYMO_FACT_THREAD_NAME && fact.type != KYMO_FACT_SYSTEM_THREAD_NAME)
        return reader->intake->writer == NULL ||
               kymo_intake_add_fact(reader->intake, reader->feed->client, &fact);
    kymo_feed_set_name(reader->feed, fact.strings[0], fact.type == KYMO_FACT_THREAD_NAME);
    return TRUE;
}

static inline gboolean take_wait(const Reader *reader, const Record *record)
{
    guint32 tag = KYMO_WAIT_ID << KYMO_TYPE_BITS_;
    if (reader->intake->catalogue.wait == 0)
        return FALSE;
    kymo_nesting_begin(reader->nesting, tag | KYMO_RECORD_BEGIN_, record->ticks);
    kymo_nesting_end(reader->nesting, tag | KYMO_RECORD_END_, record->ticks + record->value);
    return TRUE;
}

/* The draft must not be full. FALSE if the record makes no sense. */
static inline gboolean take(Reader *reader, const Record *record)
{
    KymoNesting *nesting = reader->nesting;
    KymoDraft *draft = nesting->draft;
    guint32 descriptor = reader->intake->catalogue.ids[record->id];
    gboolean is_known = descriptor != 0 && record->id != KYMO_WAIT_ID;
    switch (record->type) {
    case KYMO_RECORD_BEGIN_:
    case KYMO_RECORD_OPEN_:
        if (is_known && !kymo_nesting_begin(nesting, record->tag, record->ticks))
            reader->unkept[UNKEPT_TOO_DEEP]++;
        return is_known;
    case KYMO_RECORD_END_:
    case KYMO_RECORD_CLOSE_:
        kymo_nesting_end(nesting, record->tag, record->ticks);
        return TRUE;
    case KYMO_RECORD_INSTANT_:
    case KYMO_RECORD_INSTANT_TEXT:
    case KYMO_RECORD_COUNTER_INT:
    case KYMO_RECORD_COUNTER_REAL:
        if (is_known)
            draft->points[draft->n_points++] =
                (KymoPoint){kymo_clock_convert(nesting->clock, record->ticks), descriptor,
                            value_of(reader, record)};
        return is_known;
    case KYMO_RECORD_ARG_INT:
    case KYMO_RECORD_ARG_REAL:
    case KYMO_RECORD_ARG_TEXT:
        if (!is_known && !(record->id == 0 && record->type == KYMO_RECORD_ARG_TEXT))
            return FALSE;
        take_note(reader, record, is_known ? descriptor : KYMO_LABEL);
        return TRUE;
    case KYMO_RECORD_COUNT:
        return take_count(reader, record);
    case KYMO_RECORD_WAIT:
        return take_wait(reader, record);
    case KYMO_RECORD_CUT:
        kymo_nesting_cut(nesting, record->value, record->ticks);
        return TRUE;
    case KYMO_RECORD_THREAD_END:
        kymo_nesting_cut(nesting, G_MAXUINT64, record->ticks);
        return TRUE;
    case KYMO_RECORD_FACT:
        return take_fact(reader, record->id, record->bytes, record->size);
    default:
        return FALSE;
    }
}

static inline gboolean counts_when_lost(const Record *record)
{
    if (record->type == KYMO_RECORD_FACT)
        return record->id == KYMO_FACT_TRACK_BLOCK || record->id == KYMO_FACT_SAMPLE;
    return record->type < KYMO_RECORD_WAIT && record->type != KYMO_RECORD_END_ &&
           record->type != KYMO_RECORD_CLOSE_;
}

/* Reads until the chunk ends or the draft is full, and returns where it stopped. */
static const guint64 *read_words(Reader *reader, const guint64 *word, const guint64 *end)
{
    KymoNesting *nesting = reader->nesting;
    const gboolean keeps = reader->intake->discard == NULL;
    while (word < end) {
        if (keeps && reader->intake->min_call_ns > 0)
            word = kymo_short_calls_take(nesting, word, end, reader->base,
                                         &reader->unkept[UNKEPT_TOO_DEEP]);
        else if (keeps)
            word = kymo_take_usual_records(nesting, word, end, reader->base);
        if (word == end || kymo_draft_is_full(nesting->draft))
            break;
        Record record;
        word = parse(word, end, reader->base, &record);
        if (word != NULL && !keeps)
            reader->unkept[UNKEPT_DISCARDED] += counts_when_lost(&record);
        else if (word == NULL || !take(reader, &record))
            reader->unkept[UNKEPT_DAMAGED]++;
        if (word == NULL)
            return end;
    }
    return word;
}

static gint64 end_of_client(const Reader *reader)
{
    return kymo_clock_since_origin(reader->nesting->clock, reader->feed->client->end_ns);
}

static void note_gap(const Reader *reader, const KymoChunk *chunk)
{
    /* Acquire: pairs with the release after first_loss is set. */
    guint64 lost = atomic_load_explicit((_Atomic uint64_t *)&chunk->lost, memory_order_acquire);
    if (lost == 0)
        return;
    const KymoClock *clock = reader->nesting->clock;
    guint64 last = chunk->last_loss;
    kymo_writer_add_loss(reader->intake->writer, reader->feed->client->pid, reader->feed->tid,
                         kymo_clock_convert(clock, chunk->first_loss),
                         last != 0 ? kymo_clock_convert(clock, last) : end_of_client(reader),
                         (gint64)(lost & G_MAXINT64), reader->intake->no_room);
}

/* FALSE if it stopped early, at a page's end. */
static gboolean read_chunk(Reader *reader, const KymoFeedChunk *chunk, guint most_pages)
{
    KymoFeed *feed = reader->feed;
    KymoFeedPosition *position = &feed->position;
    if (chunk->seq != position->seq) {
        reader->unkept[UNKEPT_DAMAGED]++;
        position->seq = chunk->seq;
        position->offset = KYMO_CHUNK_HEADER_WORDS;
    }
    const guint64 *words = (const guint64 *)chunk->ref.chunk;
    reader->base = chunk->ref.chunk->head.base;
    while (position->offset < chunk->length) {
        guint32 offset =
            read_words(reader, words + position->offset, words + chunk->length) - words;
        feed->n_words -= MIN(offset - position->offset, feed->n_words);
        reader->page_words += offset - position->offset;
        position->offset = offset;
        if (kymo_draft_is_full(reader->nesting->draft) ||
            reader->page_words >= reader->intake->page_words) {
            reader->page_words = 0;
            kymo_nesting_write_page(reader->nesting);
            if (most_pages > 0 &&
                (reader->nesting->n_pages >= most_pages || feed->n_words < KYMO_PAGE_OPS))
                return FALSE;
        }
    }
    if (chunk->use != KYMO_CHUNK_WRITING || feed->is_complete) {
        note_gap(reader, chunk->ref.chunk);
        position->seq++;
        position->offset = KYMO_CHUNK_HEADER_WORDS;
    }
    return TRUE;
}

static void note_unkept(const Reader *reader)
{
    const char *const reasons[UNKEPT_COUNT] = {
        [UNKEPT_NO_BLOCK] = "a label or argument came outside any recorded block",
        [UNKEPT_TOO_DEEP] = "blocks were nested more than 100,000 deep",
        [UNKEPT_DAMAGED] = "the spool was overwritten, perhaps by a stray pointer",
        [UNKEPT_DISCARDED] = reader->intake->discard,
    };
    const KymoFeed *feed = reader->feed;
    gint64 time_ns = feed->writer ? kymo_thread_writer_get_thread(feed->writer)->end_ns : 0;
    for (int i = 0; i < UNKEPT_COUNT; i++)
        if (reader->unkept[i] > 0)
            kymo_writer_add_loss(reader->intake->writer, feed->client->pid, feed->tid, time_ns,
                                 i == UNKEPT_DISCARDED ? end_of_client(reader) : time_ns,
                                 reader->unkept[i], reasons[i]);
}

void kymo_read_feed(KymoNesting *nesting, KymoFeed *feed, guint most_pages)
{
    Reader reader = {.nesting = nesting, .intake = nesting->intake, .feed = feed};
    gboolean is_all_read = TRUE;
    kymo_nesting_start(nesting, feed);
    for (guint i = 0; i < feed->n_ready && is_all_read; i++) {
        const KymoFeedChunk *chunk = &g_array_index(feed->chunks, KymoFeedChunk, i);
        if ((gint32)(chunk->seq - feed->position.seq) >= 0)
            is_all_read = read_chunk(&reader, chunk, most_pages);
    }
    if (is_all_read)
        kymo_short_calls_settle(nesting, &reader.unkept[UNKEPT_TOO_DEEP]);
    kymo_short_calls_note(reader.intake, feed, most_pages == 0);
    kymo_nesting_stop(nesting);
    note_unkept(&reader);
    if (is_all_read && feed->is_complete) {
        if (feed->writer != NULL)
            kymo_thread_writer_close(feed->writer, nesting->draft, end_of_client(&reader));
        g_clear_pointer(&feed->writer, kymo_thread_writer_free);
        feed->position.has_ended = TRUE;
    }
}

void kymo_skim_feed(KymoIntake *intake, KymoFeed *feed)
{
    Reader reader = {.intake = intake, .feed = feed};
    KymoFeedPosition *position = &feed->position;
    for (guint i = 0; i < feed->n_ready; i++) {
        const KymoFeedChunk *chunk = &g_array_index(feed->chunks, KymoFeedChunk, i);
        if ((gint32)(chunk->seq - position->seq) < 0)
            continue;
        const guint64 *words = (const guint64 *)chunk->ref.chunk;
        Record record;
        for (const guint64 *word = words + position->offset, *end = words + chunk->length;
             word < end && (word = parse(word, end, 0, &record)) != NULL;)
            if (record.type == KYMO_RECORD_FACT)
                take_fact(&reader, record.id, record.bytes, record.size);
        atomic_store(&chunk->ref.chunk->lost, 0); /* what a trace that failed has counted */
        gboolean is_over = chunk->use != KYMO_CHUNK_WRITING || feed->is_complete;
        position->seq = chunk->seq + is_over;
        position->offset = is_over ? KYMO_CHUNK_HEADER_WORDS : chunk->length;
    }
    position->has_ended |= feed->is_complete;
}

void kymo_note_open_gap(const KymoIntake *intake, const KymoFeed *feed)
{
    if (feed->chunks->len == 0 || feed->position.has_ended)
        return;
    KymoChunk *chunk = g_array_index(feed->chunks, KymoFeedChunk, feed->chunks->len - 1).ref.chunk;
    const KymoClock *clock = &intake->clocks[feed->client->has_counter];
    guint64 lost = atomic_exchange(&chunk->lost, 0);
    if (lost > 0)
        kymo_writer_add_loss(intake->writer, feed->client->pid, feed->tid,
                             kymo_clock_convert(clock, chunk->first_loss), kymo_clock_now(clock),
                             (gint64)(lost & G_MAXINT64), intake->no_room);
}
