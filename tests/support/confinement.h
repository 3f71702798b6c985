/* Commands that run as an unprivileged user, with or without perf events. */
#pragma once

#include "tests/support/recording.h"

#include <errno.h>

#define CONFINED(error, ...) \
    KYMO_WORDS(kymo_test_program("confine"), G_STRINGIFY(error), __VA_ARGS__)
#define RECORD_CONFINED(error, ...) \
    CONFINED(error, kymo_test_program("kymo"), "record", "-o", TRACE, __VA_ARGS__)

/* Skips the case, with the reason, unless such a user can count the event here. */
static inline gboolean kymo_test_can_count(const char *event)
{
    g_autofree char *row = kymo_test_output(
        CONFINED(0, kymo_test_program("kymo"), "events", "--format", "csv", event), NULL);
    if (strstr(row, ",1,perf events,") == NULL)
        g_test_skip(g_strchomp(strchr(row, '\n') + 1));
    return !g_test_failed();
}
