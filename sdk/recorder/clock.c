#include "sdk/recorder/clock.h"

#include <math.h>
#include <string.h>

#define LEAST_SEGMENT_NS 20e6
#define MOST_SEGMENT_NS 2e9
#define RATE_SCALE 4294967296.0
/* NTP changes the rate by at most 0.05%. More means that one of the clocks has stopped or jumped.
 */
#define MOST_RATE_CHANGE 0.01

enum { LEAST_BASELINE_NS = 1000000 };

void kymo_clock_init_monotonic(KymoClock *clock, gint64 origin_ns)
{
    *clock = (KymoClock){.origin_ns = origin_ns, .n_segments = 1};
    clock->segments[0] =
        (KymoClockSegment){origin_ns, origin_ns + KYMO_MAX_TIME_NS / 2, 0, KYMO_RATE_OF_NS};
}

void kymo_clock_init(KymoClock *clock, KymoCounter counter)
{
    kymo_clock_init_monotonic(clock, kymo_monotonic_ns());
    if (counter != KYMO_COUNTER_NONE) {
        *clock = (KymoClock){.has_counter = TRUE};
        kymo_read_clock_pair(&clock->seen_ticks, &clock->origin_ns);
    }
}

gint64 kymo_clock_now(const KymoClock *clock)
{
    return kymo_monotonic_ns() - clock->origin_ns;
}

static void add_segment(KymoClock *clock, guint64 first_ticks, gint64 first_ns, guint64 end_ticks,
                        gint64 end_ns)
{
    double rate = (double)MAX(end_ns - first_ns, 0) / (double)MAX(end_ticks - first_ticks, 1);
    memmove(clock->segments + 1, clock->segments,
            (KYMO_CLOCK_SEGMENTS - 1) * sizeof *clock->segments);
    clock->n_segments = MIN(clock->n_segments + 1, KYMO_CLOCK_SEGMENTS);
    clock->segments[0] =
        (KymoClockSegment){first_ticks, end_ticks, first_ns, (guint64)(rate * RATE_SCALE + 0.5)};
}

gboolean kymo_clock_update(KymoClock *clock)
{
    const KymoClockSegment *newest = clock->segments;
    if (!clock->has_counter)
        return FALSE;
    guint64 ticks = kymo_counter_ticks_();
    gint64 now_ns = 0;
    if (clock->n_segments > 0 && ticks >= clock->seen_ticks && ticks < newest->end_ticks)
        return FALSE;
    if (clock->n_segments == 0 && kymo_clock_now(clock) < LEAST_BASELINE_NS)
        g_usleep(LEAST_BASELINE_NS / 1000);
    kymo_read_clock_pair(&ticks, &now_ns);
    now_ns -= clock->origin_ns;

    double rate = (double)(now_ns - clock->seen_ns) / (double)(gint64)(ticks - clock->seen_ticks);
    guint64 from_ticks = clock->n_segments > 0 ? newest->end_ticks : clock->seen_ticks;
    gint64 from_ns = clock->n_segments > 0 ? kymo_segment_convert(newest, newest->end_ticks) : 0;
    double old_rate = (double)newest->rate / RATE_SCALE;
    if (clock->n_segments > 0 && !(fabs(rate / old_rate - 1) < MOST_RATE_CHANGE)) {
        /* After a suspend the counter may have run on, or started again. */
        if (ticks < clock->seen_ticks)
            clock->n_segments = 0;
        else
            add_segment(clock, from_ticks, from_ns, ticks, now_ns);
        from_ticks = ticks;
        from_ns = MAX(now_ns, from_ns);
        rate = old_rate;
    }
    double ahead_ns = CLAMP((double)now_ns * 2, LEAST_SEGMENT_NS, MOST_SEGMENT_NS);
    add_segment(clock, from_ticks, from_ns, ticks + (guint64)(ahead_ns / rate),
                MAX(now_ns, from_ns) + (gint64)ahead_ns);
    clock->seen_ticks = ticks;
    clock->seen_ns = now_ns;
    return TRUE;
}

KymoClockLine kymo_clock_line_from(const KymoClock *clock, guint64 ticks, guint64 *reach)
{
    const KymoClockSegment *segment = clock->segments;
    while (ticks < segment->first_ticks && segment + 1 < clock->segments + clock->n_segments)
        segment++;
    /* A tick outside every segment cannot be right: time stands still for it. */
    if (ticks < segment->first_ticks || ticks >= segment->end_ticks) {
        gboolean is_early = ticks < segment->first_ticks;
        *reach = is_early ? MIN(segment->first_ticks - ticks - 1, G_MAXUINT32) : G_MAXUINT32;
        return (KymoClockLine){is_early ? segment->first_ns : clock->seen_ns, 0, 0};
    }
    unsigned __int128 since = (unsigned __int128)(ticks - segment->first_ticks) * segment->rate;
    KymoClockLine line = {segment->first_ns + (gint64)(since >> 32), (guint32)since, segment->rate};
    *reach = MIN(segment->end_ticks - ticks - 1, kymo_clock_line_reach(&line));
    return line;
}
