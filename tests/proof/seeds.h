/* Seeded cases. Each seed is a case of its own, so that a failure names it and -p runs it again. */
#pragma once

#include <glib.h>

/* The test gets its seed as GUINT_TO_POINTER. With -m thorough there are 50 times as many. */
static inline void kymo_test_add_seeds(const char *path, guint count, GTestDataFunc test)
{
    for (guint seed = 1; seed <= count * (g_test_thorough() ? 50 : 1); seed++) {
        g_autofree char *name = g_strdup_printf("%s/%u", path, seed);
        g_test_add_data_func(name, GUINT_TO_POINTER(seed), test);
    }
}
