/* Reads a module's symbols for a program that traces its functions, which keeps libdw out of it. */
#pragma once

#include <glib.h>

/* In the layout of sdk/probe/function-names.h. Only if with_places are files and lines looked for.
 */
gboolean kymo_write_function_names(const char *path, gboolean with_places, int fd);
