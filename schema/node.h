/* A row of the nodes table, and what decoding its blobs needs. */
#pragma once

#include "schema/model.h"
#include "schema/packing.h"

enum {
    KYMO_FANOUT_BITS = 2,
    KYMO_FANOUT = 1 << KYMO_FANOUT_BITS,
    KYMO_FIRST_TOTALS_LEVEL = 2, /* that always has totals; the one below may */
    KYMO_MAX_DEPTH = 100000,
};

/* Four and a half years either way. Sums of a few times cannot overflow. */
#define KYMO_MAX_TIME_NS (G_GINT64_CONSTANT(1) << 57)

typedef struct {
    guint32 thread;
    KymoStream stream;
    guint32 level;
    gint64 seq;
} KymoPlace;

typedef struct {
    KymoPlace place;
    gint64 start_ns, end_ns; /* a block page starts where the one before it ends */
    gint64 count;            /* blocks that begin in it, or points */
    gint64 first_ordinal;
    gint64 open_before, open_after;
    gint64 grain_ns;
} KymoNode;

static inline gboolean kymo_is_within(gint64 value, gint64 low, gint64 high)
{
    return value >= low && value <= high;
}

static inline gint64 kymo_place_first_page(KymoPlace place)
{
    return place.seq << place.level * KYMO_FANOUT_BITS;
}

static inline gint64 kymo_place_end_page(KymoPlace place)
{
    return (place.seq + 1) << place.level * KYMO_FANOUT_BITS;
}

static inline KymoPlace kymo_place_child(KymoPlace place, int child)
{
    return (KymoPlace){place.thread, place.stream, place.level - 1,
                       place.seq * KYMO_FANOUT + child};
}

/* Those of its blocks. */
static inline gint64 kymo_thread_count_pages(const KymoThread *thread)
{
    return thread->end_page[KYMO_STREAM_BLOCKS] - thread->first_page[KYMO_STREAM_BLOCKS];
}

/* The level of the node that covers all of a stream's pages. One small page needs no other. */
static inline guint32 kymo_root_level(const KymoThread *thread, KymoStream stream)
{
    enum { FEW_BLOCKS = 2048 };
    gint64 end_page = thread->end_page[stream];
    if (end_page <= 1 && (stream == KYMO_STREAM_POINTS || thread->next_ordinal <= FEW_BLOCKS))
        return 0;
    guint32 level = KYMO_FIRST_TOTALS_LEVEL;
    while ((end_page - 1) >> level * KYMO_FANOUT_BITS > 0)
        level++;
    return level;
}

/* Turns the descriptor ids in a process's blobs into the trace's. */
typedef struct {
    const guint32 *ids; /* from 1; NULL if they are the same */
    guint32 count;
} KymoIdMap;

static inline guint32 kymo_map_descriptor(KymoUnpacker *unpacker, const KymoIdMap *map, guint64 id)
{
    if (G_LIKELY(id - 1 < map->count))
        return map->ids ? map->ids[id] : id;
    unpacker->failed = TRUE;
    return 1;
}

static inline guint32 kymo_unpack_descriptor(KymoUnpacker *unpacker, const KymoIdMap *map)
{
    return kymo_map_descriptor(unpacker, map, kymo_unpack_number(unpacker));
}

/* base plus a signed number, which must lead to a possible time. */
static inline gint64 kymo_unpack_time(KymoUnpacker *unpacker, gint64 base)
{
    gint64 time = base + kymo_unzigzag(kymo_unpack_at_most(unpacker, 4 * KYMO_MAX_TIME_NS));
    if (G_LIKELY(ABS(time) <= KYMO_MAX_TIME_NS))
        return time;
    unpacker->failed = TRUE;
    return 0;
}

static inline gint64 kymo_unpack_duration(KymoUnpacker *unpacker)
{
    return (gint64)kymo_unpack_at_most(unpacker, 2 * KYMO_MAX_TIME_NS);
}
