/* Turns the cycle counter's ticks into nanoseconds from the start of the trace.
 *
 * Every thread's ticks go through one function, so order between threads is kept. It is made of
 * straight segments. Each is fixed before it is used, and aims to meet CLOCK_MONOTONIC at its end.
 */
#pragma once

#include "schema/block-page.h"
#include "sdk/probe/counter.h"

typedef struct {
    guint64 first_ticks, end_ticks;
    gint64 first_ns;
    guint64 rate; /* as in KymoClockLine */
} KymoClockSegment;

enum { KYMO_CLOCK_SEGMENTS = 16 };

/* It is stored as it is, for a recovery on the same machine. */
typedef struct {
    gint64 origin_ns; /* on CLOCK_MONOTONIC */
    guint64 seen_ticks;
    gint64 seen_ns;
    KymoClockSegment segments[KYMO_CLOCK_SEGMENTS]; /* the newest first */
    guint32 n_segments;
    guint32 has_counter;
} KymoClock;

/* Time 0 is now. */
void kymo_clock_init(KymoClock *clock, KymoCounter counter);

/* A clock for processes whose ticks are nanoseconds. */
void kymo_clock_init_monotonic(KymoClock *clock, gint64 origin_ns);

/* Makes sure that it covers every tick until now. TRUE if it changed. */
gboolean kymo_clock_update(KymoClock *clock);

gint64 kymo_clock_now(const KymoClock *clock);

/* Any number, taken as a time on CLOCK_MONOTONIC, as a possible time in the trace. */
static inline gint64 kymo_clock_since_origin(const KymoClock *clock, gint64 monotonic_ns)
{
    return CLAMP(monotonic_ns, clock->origin_ns, clock->origin_ns + KYMO_MAX_TIME_NS / 2) -
           clock->origin_ns;
}

/* The line from a tick on, and how many more ticks it holds for. */
KymoClockLine kymo_clock_line_from(const KymoClock *clock, guint64 ticks, guint64 *reach);

/* The segment that a tick is most likely in. */
static inline const KymoClockSegment *kymo_clock_guess_segment(const KymoClock *clock,
                                                               guint64 ticks)
{
    return &clock->segments[clock->n_segments > 1 && ticks < clock->segments[0].first_ticks];
}

static inline gboolean kymo_segment_has(const KymoClockSegment *segment, guint64 ticks)
{
    return ticks - segment->first_ticks < segment->end_ticks - segment->first_ticks;
}

static inline gint64 kymo_segment_convert(const KymoClockSegment *segment, guint64 ticks)
{
    return segment->first_ns +
           (gint64)((unsigned __int128)(ticks - segment->first_ticks) * segment->rate >> 32);
}

static inline gint64 kymo_clock_convert(const KymoClock *clock, guint64 ticks)
{
    const KymoClockSegment *segment = kymo_clock_guess_segment(clock, ticks);
    guint64 reach;
    return G_LIKELY(kymo_segment_has(segment, ticks))
               ? kymo_segment_convert(segment, ticks)
               : kymo_clock_line_from(clock, ticks, &reach).first_ns;
}
