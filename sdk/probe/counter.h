/* The cycle counter, for the recorder and for adapters that keep times of their own. */
#pragma once

#include "sdk/probe/spool.h"

#include <fcntl.h>
#include <string.h>

/* The counter that the kernel's own clock runs on, if the probe can read it. */
static inline KymoCounter kymo_trusted_counter(void)
{
    static const char *const names[] = {[KYMO_COUNTER_NONE] = "",
                                        [KYMO_COUNTER_X86] = "tsc\n",
                                        [KYMO_COUNTER_ARM] = "arch_sys_counter\n"};
    char source[32] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return KYMO_COUNTER_NONE;
    bool is_native =
        read(fd, source, sizeof source - 1) > 0 && strcmp(source, names[KYMO_NATIVE_COUNTER]) == 0;
    close(fd);
    return is_native ? KYMO_NATIVE_COUNTER : KYMO_COUNTER_NONE;
}

/* The counter and CLOCK_MONOTONIC at one moment: the tightest of a few tries, since any one may be
 * interrupted. */
static inline void kymo_read_clock_pair(uint64_t *ticks, int64_t *ns)
{
    enum { TRIES = 5 };
    int64_t tightest = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t before = kymo_monotonic_ns();
        uint64_t between = kymo_counter_ticks_();
        int64_t width = kymo_monotonic_ns() - before;
        if (i == 0 || width < tightest) {
            tightest = width;
            *ticks = between;
            *ns = before + width / 2;
        }
    }
}
