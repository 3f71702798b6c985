/* A trace that is made from others, in one go. Nothing is left behind on failure. */
#pragma once

#include "schema/writer.h"

/* Writes everything, and calls kymo_writer_finish(). */
typedef gboolean (*KymoTraceFiller)(KymoWriter *writer, gpointer data, GError **error);

/* inputs ends with NULL. It refuses to replace one of them. */
gboolean kymo_make_trace(const char *output, const char *const *inputs, KymoTraceFiller fill,
                         gpointer data, GError **error);

/* Fails if writing output, which keeps an earlier trace as FILE.old, would replace an input. */
gboolean kymo_check_spares_inputs(const char *const *inputs, const char *output, GError **error);

/* Inserts each row that a statement of another database gives. insert must be a literal. */
gboolean kymo_writer_copy_rows(KymoWriter *writer, sqlite3_stmt *row, const char *insert,
                               GError **error);
