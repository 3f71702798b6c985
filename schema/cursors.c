#include "schema/cursors.h"

#include "schema/run-builder.h"
#include "schema/store.h"
#include "schema/stretches.h"

/* The pages of a stream, from the first that can hold what is wanted. */
typedef struct {
    KymoTrace *trace;
    const KymoThread *thread;
    KymoStream stream;
    gint64 from_ns, to_ns;
    gint64 first_ordinal, last_ordinal;
    gboolean brings_earlier; /* the next page also gives what began before from_ns */
    gint64 next_seq;         /* below zero until it is found */
    KymoPage *page;
    guint32 next, end;      /* indices into the page */
    KymoPageReader *reader; /* if bare pages will do */
} Pages;

struct KymoBlockCursor {
    Pages pages;
    KymoBlock block;
    guint32 index; /* of block in the page */
    gboolean is_at_place;
    guint32 depth;
    gint64 time_ns, slack_ns;
    gsize next_note;
    KymoPage *long_args;
    gsize next_long_arg;
    gint64 long_args_seq;
    struct {
        gint64 from, to;
    } no_long_args; /* ordinals; to is not included */
};

struct KymoPointCursor {
    Pages pages;
};

static Pages pages_of(KymoTrace *trace, guint32 thread, KymoStream stream, gint64 from_ns,
                      gint64 to_ns)
{
    return (Pages){.trace = trace,
                   .thread = &kymo_trace_get_info(trace)->threads[thread],
                   .stream = stream,
                   .from_ns = from_ns,
                   .to_ns = to_ns,
                   .last_ordinal = G_MAXINT64,
                   .next_seq = -1};
}

static KymoVisit find_first_page(const KymoNode *node, gpointer data, GError **error)
{
    Pages *pages = data;
    if (node->end_ns < pages->from_ns ||
        (pages->first_ordinal > 0 && node->first_ordinal + node->count <= pages->first_ordinal))
        return KYMO_GO_ON;
    if (node->place.level > 0)
        return KYMO_DESCEND;
    pages->next_seq = node->place.seq;
    return KYMO_STOP;
}

static gboolean is_too_early(const Pages *pages, guint32 index)
{
    const KymoPage *page = pages->page;
    if (pages->stream == KYMO_STREAM_POINTS)
        return page->points[index].time_ns < pages->from_ns;
    return page->blocks.blocks[index].start_ns < pages->from_ns ||
           kymo_page_ordinal(page, index) < pages->first_ordinal;
}

static void skip_too_early(Pages *pages)
{
    guint32 high = pages->brings_earlier ? 0 : pages->end;
    for (pages->brings_earlier = FALSE; pages->next < high;) {
        guint32 middle = pages->next + (high - pages->next) / 2;
        if (is_too_early(pages, middle))
            pages->next = middle + 1;
        else
            high = middle;
    }
}

static void stop(Pages *pages)
{
    pages->next = pages->end;
    pages->next_seq = G_MAXINT64;
}

/* Such a page is not worth keeping: a scan of thousands of threads would fill the cache. */
static gboolean takes_all_of(const Pages *pages, const KymoNode *node)
{
    return pages->from_ns <= node->start_ns && pages->to_ns >= node->end_ns &&
           pages->first_ordinal <= node->first_ordinal &&
           pages->last_ordinal >= node->first_ordinal + node->count - 1;
}

/* The first page of a flight recording also brings the blocks that began before it. */
static gboolean is_at_oldest(const Pages *pages)
{
    return pages->brings_earlier || pages->next_seq == pages->thread->first_page[pages->stream];
}

/* Takes the page, which is NULL if it could not be read. */
static gboolean enter_page(Pages *pages, KymoPage *page, GError **error)
{
    pages->page = page;
    if (page == NULL)
        return FALSE;
    const KymoBlockPage *blocks = &page->blocks;
    gboolean is_points = pages->stream == KYMO_STREAM_POINTS;
    pages->next = is_points ? 0 : is_at_oldest(pages) ? 1 : blocks->first_new;
    pages->end = is_points ? page->node.count : blocks->n_blocks;
    pages->next_seq++;
    if ((pages->reader == NULL || pages->next < blocks->first_new) &&
        !kymo_store_complete_page(kymo_trace_get_store(pages->trace), page, KYMO_PAGE_WHOLE, error))
        return FALSE;
    skip_too_early(pages);
    return TRUE;
}

/* Whether it takes every page that is left, so that none need be looked up. */
static gboolean reads_to_end(const Pages *pages)
{
    const KymoThread *thread = pages->thread;
    return pages->reader != NULL && kymo_trace_get_info(pages->trace)->finished &&
           pages->to_ns >= thread->end_ns && pages->last_ordinal >= thread->next_ordinal - 1 &&
           (pages->next_seq >= 0 || (pages->from_ns == G_MININT64 && pages->first_ordinal <= 0));
}

/* FALSE at the end, or with error set. */
static gboolean turn_page(Pages *pages, GError **error)
{
    KymoStore *store = kymo_trace_get_store(pages->trace);
    const KymoThread *thread = pages->thread;
    if (reads_to_end(pages)) {
        pages->next_seq = MAX(pages->next_seq, thread->first_page[pages->stream]);
        if (pages->next_seq >= thread->end_page[pages->stream])
            return FALSE;
        KymoPlace place = {thread->id, pages->stream, 0, pages->next_seq};
        g_clear_pointer(&pages->page, kymo_page_unref);
        return enter_page(pages, kymo_store_read_on(store, pages->reader, place, error), error);
    }
    gboolean is_lookup = pages->next_seq < 0;
    if (is_lookup) {
        pages->next_seq = G_MAXINT64;
        if (!kymo_store_walk(store, thread->id, pages->stream, find_first_page, pages, error))
            return FALSE;
    }
    if (is_lookup && pages->next_seq == G_MAXINT64 && pages->stream == KYMO_STREAM_BLOCKS) {
        pages->page = kymo_store_dup_pageless_blocks(store, thread->id, error);
        pages->next = 1;
        pages->end = pages->page ? pages->page->blocks.n_blocks : 1;
        skip_too_early(pages);
        return pages->page != NULL;
    }
    KymoPlace place = {thread->id, pages->stream, 0, pages->next_seq};
    KymoNode node;
    if (place.seq >= thread->end_page[pages->stream] ||
        !kymo_store_find_node(store, place, &node, error))
        return FALSE;
    if (!is_at_oldest(pages) &&
        (node.start_ns > pages->to_ns || node.first_ordinal > pages->last_ordinal))
        return FALSE;

    g_clear_pointer(&pages->page, kymo_page_unref);
    /* Keeping a page takes completing it, and lookups in order of id or time never come back. */
    gboolean keep = is_lookup && !takes_all_of(pages, &node) &&
                    (pages->reader == NULL || kymo_store_peek(store, place).was_decoded);
    return enter_page(pages, kymo_store_ref_bare_page(store, place, keep, error), error);
}

static inline gboolean has_next(Pages *pages, GError **error)
{
    while (G_UNLIKELY(pages->next >= pages->end)) {
        if (!turn_page(pages, error)) {
            stop(pages);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean kymo_trace_find_kept_start(KymoTrace *trace, guint32 thread, gint64 *start_ns,
                                    GError **error)
{
    const KymoThread *bounds = &kymo_trace_get_info(trace)->threads[thread];
    KymoPlace oldest = {thread, KYMO_STREAM_BLOCKS, 0, bounds->first_page[KYMO_STREAM_BLOCKS]};
    KymoNode node = {.start_ns = oldest.seq > 0 ? bounds->end_ns : G_MININT64};
    gboolean found = oldest.seq == 0 || oldest.seq >= bounds->end_page[KYMO_STREAM_BLOCKS] ||
                     kymo_store_find_node(kymo_trace_get_store(trace), oldest, &node, error);
    *start_ns = node.start_ns;
    return found;
}

KymoBlockCursor *kymo_block_cursor_new(KymoTrace *trace, guint32 thread, gint64 from_ns,
                                       gint64 to_ns)
{
    KymoBlockCursor *cursor = g_new0(KymoBlockCursor, 1);
    cursor->pages = pages_of(trace, thread, KYMO_STREAM_BLOCKS, from_ns, to_ns);
    return cursor;
}

KymoBlockCursor *kymo_block_cursor_new_with_enclosing(KymoTrace *trace, guint32 thread,
                                                      gint64 from_ns, gint64 to_ns)
{
    KymoBlockCursor *cursor = kymo_block_cursor_new(trace, thread, from_ns, to_ns);
    cursor->pages.brings_earlier = TRUE;
    return cursor;
}

KymoBlockCursor *kymo_block_cursor_new_for_ordinals(KymoTrace *trace, guint32 thread, gint64 first,
                                                    gint64 last)
{
    KymoBlockCursor *cursor = kymo_block_cursor_new(trace, thread, G_MININT64, G_MAXINT64);
    cursor->pages.first_ordinal = first;
    cursor->pages.last_ordinal = last;
    return cursor;
}

KymoBlockCursor *kymo_block_cursor_new_at(KymoTrace *trace, guint32 thread, guint32 depth,
                                          gint64 time_ns, gint64 slack_ns)
{
    KymoBlockCursor *cursor = kymo_block_cursor_new(trace, thread, G_MININT64, G_MAXINT64);
    cursor->is_at_place = TRUE;
    cursor->depth = depth;
    cursor->time_ns = CLAMP(time_ns, -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS);
    cursor->slack_ns = CLAMP(slack_ns, 0, KYMO_MAX_TIME_NS);
    return cursor;
}

void kymo_block_cursor_free(KymoBlockCursor *cursor)
{
    g_clear_pointer(&cursor->pages.page, kymo_page_unref);
    g_clear_pointer(&cursor->long_args, kymo_page_unref);
    g_free(cursor);
}

/* Narrows in on the nearest run, a finer look at a time, until it is one block; then aims the
 * cursor at that block's start. So a wide slack costs no more than a narrow one. */
static gboolean aim_at_nearest(KymoBlockCursor *cursor, GError **error)
{
    enum { PIXELS = 64 };
    Pages *pages = &cursor->pages;
    gint64 time_ns = cursor->time_ns;
    for (gint64 slack_ns = cursor->slack_ns;;) {
        KymoRunQuery query = {pages->thread->id,  KYMO_STREAM_BLOCKS,    time_ns - slack_ns,
                              time_ns + slack_ns, slack_ns / PIXELS + 1, cursor->depth,
                              cursor->depth};
        g_autoptr(KymoRuns) runs = kymo_trace_query_runs(pages->trace, &query, error);
        if (runs == NULL || runs->n_runs == 0)
            return FALSE;
        const KymoRun *nearest = runs->runs;
        for (const KymoRun *run = nearest + 1; run < runs->runs + runs->n_runs; run++)
            if (run->start_ns <= time_ns || run->start_ns - time_ns < time_ns - nearest->end_ns)
                nearest = run;
        gint64 width_ns = nearest->end_ns - nearest->start_ns;
        if (nearest->count == 1 || query.pixel_ns == 1 || width_ns >= slack_ns) {
            /* Even at the finest look, a run of several can be a nanosecond wide. */
            pages->from_ns = nearest->start_ns;
            pages->to_ns = nearest->end_ns;
            cursor->time_ns = nearest->count == 1 ? nearest->end_ns : MIN(time_ns, nearest->end_ns);
            return TRUE;
        }
        time_ns = CLAMP(time_ns, nearest->start_ns, nearest->end_ns);
        slack_ns = width_ns;
    }
}

static const KymoBlock *next_block(KymoBlockCursor *cursor, GError **error)
{
    Pages *pages = &cursor->pages;
    if (!has_next(pages, error))
        return NULL;
    KymoPage *page = pages->page;
    guint32 index = cursor->index = pages->next++;
    const KymoPageBlock *block = &page->blocks.blocks[index];
    cursor->block = (KymoBlock){.thread = pages->thread->id,
                                .descriptor = page->blocks.descriptors[block->code],
                                .ordinal = kymo_page_ordinal(page, index),
                                .parent = kymo_page_ordinal(page, block->parent),
                                .start_ns = block->start_ns,
                                .end_ns = block->end_ns,
                                .self_ns = kymo_page_self_time(page, index),
                                .depth = block->depth,
                                .unfinished = (block->flags & KYMO_BLOCK_UNFINISHED) != 0,
                                .text = page->blocks.labels ? page->blocks.labels[index] : NULL};
    cursor->next_note = G_MAXSIZE;
    if (G_LIKELY(block->start_ns <= pages->to_ns && cursor->block.ordinal <= pages->last_ordinal))
        return &cursor->block;
    stop(pages);
    return NULL;
}

const KymoBlock *kymo_block_cursor_next(KymoBlockCursor *cursor, GError **error)
{
    if (G_LIKELY(!cursor->is_at_place))
        return next_block(cursor, error);
    cursor->is_at_place = FALSE;
    const KymoBlock *block = NULL;
    if (aim_at_nearest(cursor, error)) {
        do
            block = next_block(cursor, error);
        while (block != NULL && (block->depth != cursor->depth || block->end_ns < cursor->time_ns));
    }
    stop(&cursor->pages);
    return block;
}

static const KymoArg *next_long_arg(KymoBlockCursor *cursor, GError **error)
{
    while (cursor->long_args == NULL || cursor->next_long_arg >= cursor->long_args->n_notes) {
        g_clear_pointer(&cursor->long_args, kymo_page_unref);
        cursor->next_long_arg = 0;
        cursor->long_args = kymo_store_next_long_args(kymo_trace_get_store(cursor->pages.trace),
                                                      cursor->block.thread, cursor->block.ordinal,
                                                      &cursor->long_args_seq, error);
        if (cursor->long_args == NULL)
            return NULL;
    }
    return &cursor->long_args->notes[cursor->next_long_arg++].arg;
}

static void start_args(KymoBlockCursor *cursor, gsize note)
{
    cursor->next_note = note;
    g_clear_pointer(&cursor->long_args, kymo_page_unref);
    cursor->long_args_seq = 0;
}

const KymoArg *kymo_block_cursor_next_arg(KymoBlockCursor *cursor, GError **error)
{
    const KymoPage *page = cursor->pages.page;
    if (cursor->next_note == G_MAXSIZE)
        start_args(cursor, kymo_find_notes(page->notes, page->n_notes, cursor->index));
    for (;;) {
        const KymoArg *arg = NULL;
        if (kymo_block_page_is_long(&page->blocks, cursor->index))
            arg = next_long_arg(cursor, error);
        else if (cursor->next_note < page->n_notes &&
                 page->notes[cursor->next_note].block == cursor->index)
            arg = &page->notes[cursor->next_note++].arg;
        if (arg == NULL || arg->key != KYMO_LABEL)
            return arg;
    }
}

void kymo_block_cursor_move(KymoBlockCursor *cursor, guint32 thread, gint64 first, gint64 last)
{
    Pages *pages = &cursor->pages;
    if (thread != pages->thread->id) {
        cursor->no_long_args.to = 0;
        pages->thread = &kymo_trace_get_info(pages->trace)->threads[thread];
    }
    pages->from_ns = G_MININT64;
    pages->to_ns = G_MAXINT64;
    pages->first_ordinal = first;
    pages->last_ordinal = last;
    pages->brings_earlier = FALSE;
    if (!kymo_page_has_start(pages->page, thread, first)) {
        g_clear_pointer(&pages->page, kymo_page_unref);
        /* A join's other table has mostly just read it. */
        if (pages->reader != NULL)
            pages->page = kymo_store_ref_passing(kymo_trace_get_store(pages->trace), thread, first);
    }
    const KymoPage *page = pages->page;
    pages->next_seq = page ? page->node.place.seq + 1 : -1;
    pages->next = page ? page->blocks.first_new + (first - page->node.first_ordinal) : 0;
    pages->end = page ? page->blocks.n_blocks : 0;
}

KymoPage *kymo_block_cursor_get_page(const KymoBlockCursor *cursor)
{
    return cursor->pages.page;
}

static gboolean is_too_late(const Pages *pages, guint32 index)
{
    if (pages->stream == KYMO_STREAM_POINTS)
        return pages->page->points[index].time_ns > pages->to_ns;
    return pages->page->blocks.blocks[index].start_ns > pages->to_ns ||
           kymo_page_ordinal(pages->page, index) > pages->last_ordinal;
}

static gboolean take_stretch(Pages *pages, KymoPageReader *reader, KymoStretch *stretch,
                             GError **error)
{
    pages->reader = reader;
    if (!has_next(pages, error))
        return FALSE;
    /* A join mostly wants one block, and a scan all. */
    guint32 low = pages->next, high = pages->end;
    if (low + 1 < high && is_too_late(pages, low + 1))
        high = low + 1;
    else if (!is_too_late(pages, high - 1))
        low = high;
    while (low < high) {
        guint32 middle = low + (high - low) / 2;
        if (is_too_late(pages, middle))
            high = middle;
        else
            low = middle + 1;
    }
    *stretch = (KymoStretch){pages->page, pages->next, low};
    pages->next = low;
    if (low < pages->end)
        stop(pages);
    return TRUE;
}

gboolean kymo_block_cursor_next_stretch(KymoBlockCursor *cursor, KymoPageReader *reader,
                                        KymoStretch *stretch, GError **error)
{
    return take_stretch(&cursor->pages, reader, stretch, error);
}

/* The first long block of the stretch that may have arguments, or its end. */
static guint32 find_long_args(KymoBlockCursor *cursor, const KymoStretch *stretch, GError **error)
{
    const KymoBlockPage *blocks = &stretch->page->blocks;
    if (stretch->first < blocks->first_new || stretch->first + 1 == stretch->end)
        return stretch->first;
    if (blocks->open[blocks->n_open] < stretch->first)
        return stretch->end;
    gint64 ordinal = kymo_page_ordinal(stretch->page, stretch->first);
    if (ordinal < cursor->no_long_args.from || ordinal >= cursor->no_long_args.to) {
        cursor->no_long_args.from = ordinal;
        cursor->no_long_args.to = kymo_store_find_long_args(
            kymo_trace_get_store(cursor->pages.trace), cursor->pages.thread->id, ordinal, error);
    }
    return stretch->first +
           MIN(MAX(cursor->no_long_args.to, ordinal) - ordinal, stretch->end - stretch->first);
}

gboolean kymo_block_cursor_seek_args(KymoBlockCursor *cursor, KymoStretch *stretch, GError **error)
{
    KymoPage *page = stretch->page;
    if (!kymo_store_complete_page(kymo_trace_get_store(cursor->pages.trace), page, KYMO_PAGE_ARGS,
                                  error))
        return FALSE;
    guint32 index = find_long_args(cursor, stretch, error);
    /* It mostly goes on from the arguments that it gave last. */
    gsize note = cursor->next_note;
    if (note == 0 || note >= page->n_notes || page->notes[note - 1].block >= stretch->first ||
        page->notes[note].block < stretch->first)
        note = kymo_find_notes(page->notes, page->n_notes, stretch->first);
    for (; note < page->n_notes && page->notes[note].block < index; note++) {
        if (page->notes[note].arg.key != KYMO_LABEL) {
            index = page->notes[note].block;
            break;
        }
    }
    stretch->first = cursor->index = index;
    cursor->block.thread = cursor->pages.thread->id;
    cursor->block.ordinal = kymo_page_ordinal(page, index);
    start_args(cursor, note);
    return *error == NULL;
}

KymoPointCursor *kymo_point_cursor_new(KymoTrace *trace, guint32 thread, gint64 from_ns,
                                       gint64 to_ns)
{
    KymoPointCursor *cursor = g_new(KymoPointCursor, 1);
    cursor->pages = pages_of(trace, thread, KYMO_STREAM_POINTS, from_ns, to_ns);
    return cursor;
}

void kymo_point_cursor_free(KymoPointCursor *cursor)
{
    g_clear_pointer(&cursor->pages.page, kymo_page_unref);
    g_free(cursor);
}

const KymoPoint *kymo_point_cursor_next(KymoPointCursor *cursor, GError **error)
{
    Pages *pages = &cursor->pages;
    if (!has_next(pages, error))
        return NULL;
    const KymoPoint *point = &pages->page->points[pages->next++];
    if (point->time_ns <= pages->to_ns)
        return point;
    stop(pages);
    return NULL;
}

gboolean kymo_point_cursor_next_stretch(KymoPointCursor *cursor, KymoPageReader *reader,
                                        KymoStretch *stretch, GError **error)
{
    return take_stretch(&cursor->pages, reader, stretch, error);
}
