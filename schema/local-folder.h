/* SQLite's log needs a local disk, so a trace for a network folder is recorded in a local one. */
#pragma once

#include <glib.h>

/* Whether output is on a network file system, or KYMO_LOCAL_DIR asks for this in any case. */
gboolean kymo_needs_local_folder(const char *output);

/* Makes KYMO_LOCAL_DIR absolute, for a process that will change folder and has no threads yet. */
void kymo_anchor_local_folder(void);

/* What stands for output in this user's local folder: the same on every call. (transfer full) */
char *kymo_local_name(const char *output);

/* Whether that folder is there, and nobody else can look into it. */
gboolean kymo_has_local_folder(void);

/* Makes it so. */
gboolean kymo_make_local_folder(GError **error);
