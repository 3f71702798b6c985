/* Flags files: lines of "enable GLOB" and "disable GLOB". */
#pragma once

#include <glib.h>

/* Appends the file's rules as the spool holds them. */
gboolean kymo_flags_load(const char *path, GString *rules, GError **error);
