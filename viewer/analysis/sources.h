/* The source files that descriptors name, where they are at hand. */
#pragma once

#include <glib.h>

/* Looks for a file as the compiler named it: perhaps from a build folder, from "~", or on another
 * machine. The user's source folders come first, then the trace's folder, the working folder and
 * those above them. NULL if it is nowhere. (transfer full) */
char *kymo_source_find(const char *file, const char *trace_path);

/* Valid UTF-8. It refuses what is too large to show, or is not text. (transfer full) */
char *kymo_source_read(const char *path, GError **error);

/* Remembers a folder to look in, from now on and in later runs. */
gboolean kymo_source_add_folder(const char *folder, GError **error);
