/* A trace without a name on any disk, which stands in for a file of another format. Within this
 * process, opening that file's path as a database opens the stand-in. Since it has no name, nothing
 * is left of it however the process ends. Any thread may call these. */
#pragma once

#include <glib.h>

/* Takes fd, and replaces the path's earlier stand-in; -1 only removes that. Connections that are
 * open keep the one they have. */
void kymo_stand_in_set(const char *path, int fd);

/* The SQLite file system to open path with, or NULL if it has no stand-in. */
#ifdef KYMO_SQLITE_EXTENSION
#define kymo_stand_in_find(path) NULL
#else
const char *kymo_stand_in_find(const char *path);
#endif
