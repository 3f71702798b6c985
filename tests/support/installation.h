/* Kymo's SDK as its users get it: built on its own, installed, and found by pkg-config. */
#pragma once

#include "tests/support/recording.h"

/* Installs it under the build folder, with the recorder that was built there, and points
 * PKG_CONFIG_PATH at it. cross_file may be NULL. */
void kymo_test_install_sdk(const char *name, const char *cross_file);

/* Runs a shell command that must succeed without a word on stderr. In it, $SHARED and $STATIC are
 * the flags for each library, $PROGRAMS is tests/programs, and $SCENARIOS those sources. */
void kymo_test_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
