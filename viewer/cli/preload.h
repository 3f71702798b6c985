/* Has the command of `kymo record` load one of the libraries in sdk/adapters. */
#pragma once

#include <glib.h>

/* Adds the library with that file name to this process's LD_PRELOAD, after those already there. It
 * is looked for where it is installed and where it is built, both relative to `kymo`. */
gboolean kymo_cli_preload(const char *library, GError **error);
