/* A file to import, read once from start to end. Gzip is undone, and a UTF-8 byte-order mark is
 * left out. Error messages start with the file's name. */
#pragma once

#include "schema/model.h"

enum { KYMO_HEAD_BYTES = 1 << 20 };

typedef struct KymoInput KymoInput;

/* progress may be NULL. Each read calls it, with the share of the file that has been read. */
KymoInput *kymo_input_open(const char *path, KymoProgress progress, gpointer data, GError **error);
void kymo_input_free(KymoInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoInput, kymo_input_free)

const char *kymo_input_get_path(const KymoInput *input);

/* The first KYMO_HEAD_BYTES, or all if there are fewer, and a zero byte. Reads still give them. */
const char *kymo_input_get_head(const KymoInput *input, gsize *size);

/* Returns how many bytes it read, which is size except at the end; -1 on failure or if cancelled.
 */
gssize kymo_input_read(KymoInput *input, void *bytes, gsize size, GError **error);

/* At the end: whether the gzip stream stopped short. */
gboolean kymo_input_was_cut(const KymoInput *input);

/* Sets an error that starts with the file's name, and returns FALSE. */
gboolean kymo_input_fail(const KymoInput *input, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A file that has no name, on a disk: in TMPDIR or /var/tmp. -1 on failure. name, if not NULL, gets
 * what it was called for a moment. */
int kymo_open_scratch_file(char **name, GError **error);
