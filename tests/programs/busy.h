/* Keeps a thread busy in a way that sampling is sure to see. For C and C++. */
#pragma once

#include <time.h>

static inline double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Runs a step of far less than a millisecond, and says what it counts for. A stall of a virtual
 * machine can pass for CPU time but gives one sample at most, so it counts for less than one. */
__attribute__((always_inline)) static inline double take_step(unsigned (*step)(unsigned rounds))
{
    const double most_ms = 0.5, start_ms = cpu_ms();
    step(100000);
    const double ms = cpu_ms() - start_ms;
    return ms < most_ms ? ms : most_ms;
}
