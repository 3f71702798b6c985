#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t kymo_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t kymo_monotonic_ns(void)
{
    return kymo_read_clock(CLOCK_MONOTONIC);
}
