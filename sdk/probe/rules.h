/* Rules, which give descriptors their modes. The probe and the recorder both apply them.
 * A rule is a byte that says what it does, a glob and a NUL. Safe in a signal handler. */
#pragma once

#include "sdk/probe/spool.h"

enum {
    KYMO_RULE_MODE = '0', /* plus the KymoMode */
    KYMO_RULE_WATCH = 'w' /* adds KYMO_TRAIT_WATCHED */
};

/* "FILE:LINE" */
typedef char KymoSourcePlace[KYMO_MAX_FILE + 16];
void kymo_source_place(KymoSourcePlace place, const char *file, int line);

/* A glob with a colon also matches the place, with or without its folder. */
bool kymo_glob_matches(const char *glob, const char *name, const char *place);

/* The traits after the rules. A NUL must follow those, even if they change meanwhile. */
uint32_t kymo_rules_apply(const char *rules, size_t size, const char *name, const char *place,
                          uint32_t traits);
