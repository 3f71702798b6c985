#include "sdk/adapters/ticks.h"

#include "sdk/probe/counter.h"

#include <errno.h>
#include <pthread.h>

bool kymo_ticks_are_counted;
static KymoTickScale origin = {.ns_per_tick = 1};

static void choose_clock(void)
{
    int saved_errno = errno;
    kymo_ticks_are_counted = kymo_trusted_counter() != KYMO_COUNTER_NONE;
    if (kymo_ticks_are_counted)
        kymo_read_clock_pair(&origin.ticks, &origin.ns);
    errno = saved_errno;
}

void kymo_ticks_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_clock);
}

KymoTickScale kymo_ticks_take_scale(void)
{
    kymo_ticks_start();
    KymoTickScale scale = origin;
    if (kymo_ticks_are_counted)
        kymo_read_clock_pair(&scale.ticks, &scale.ns);
    if (scale.ticks > origin.ticks)
        scale.ns_per_tick = (double)(scale.ns - origin.ns) / (double)(scale.ticks - origin.ticks);
    return scale;
}
