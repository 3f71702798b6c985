/* Checks of what `kymo compare` prints. */
#pragma once

#include "tests/support/support.h"

#include <sqlite3.h>

/* What SQL says of the JSON that `kymo compare` prints, which it calls j. */
static inline void check_json(const char *base, const char *new, int status, const char *sql,
                              const char *expected)
{
    g_autoptr(KymoTestRun) run = kymo_test_kymo("compare", base, new, "--format", "json");
    g_assert_cmpint(run->status, ==, status);
    char *query = sqlite3_mprintf("WITH input(j) AS (VALUES (%Q)) %s", run->out, sql);
    kymo_assert_query(base, query, expected);
    sqlite3_free(query);
}
