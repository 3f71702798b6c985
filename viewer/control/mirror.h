/* A local copy of a recording on another machine, kept up to date page by page. It is a plain
 * SQLite file that changes only under an exclusive lock, from one whole commit to another. */
#pragma once

#include <glib.h>

typedef struct KymoMirror KymoMirror;

/* Answers with KYMO_PAGES_TYPE. (transfer full) */
typedef GVariant *(*KymoPageSource)(guint32 since, guint32 first, gpointer data, GError **error);

KymoMirror *kymo_mirror_new(const char *path);

/* Removes the file. */
void kymo_mirror_free(KymoMirror *mirror);

/* The file stays as it was if the source changes faster than it can be read, or a reader does not
 * let go. The next update goes on from there. */
gboolean kymo_mirror_update(KymoMirror *mirror, KymoPageSource source, gpointer data,
                            GError **error);

/* NULL until it has a whole commit. */
const char *kymo_mirror_get_path(const KymoMirror *mirror);
