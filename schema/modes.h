/* The words for a descriptor's modes. */
#pragma once

#include "include/kymo/mode.h"

#include <glib.h>

typedef struct {
    KymoMode mode;
    const char *name; /* in a trace and in lists, such as "off-with-children" */
    const char *verb; /* in flags files and for `kymo ctl`, such as "disable-with-children" */
} KymoModeWords;

enum { KYMO_N_MODES = 6 };
extern const KymoModeWords kymo_modes[KYMO_N_MODES];

/* Any number gives some mode's words. */
const KymoModeWords *kymo_mode_words(guint mode);

/* NULL if there is none. A verb may be in any case. */
const KymoModeWords *kymo_mode_of_name(const char *name);
const KymoModeWords *kymo_mode_of_verb(const char *verb);
