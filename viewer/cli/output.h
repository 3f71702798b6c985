/* Rows on stdout, in constant memory: as an aligned table, a JSON array of objects, or CSV. For
 * JSON of another shape, use viewer/formats/json-writer.h and kymo_stdout_drain(). */
#pragma once

#include <glib.h>

typedef enum {
    KYMO_FORMAT_TABLE,
    KYMO_FORMAT_JSON,
    KYMO_FORMAT_CSV,
    KYMO_FORMAT_MARKDOWN, /* written by the commands that take it, not by KymoOutput */
} KymoFormat;

/* How a table shows a column's numbers. JSON and CSV always give them in full. */
typedef enum {
    KYMO_SHOW_PLAIN,
    KYMO_SHOW_COUNT,
    KYMO_SHOW_DURATION,
    KYMO_SHOW_RIGHT, /* aligns text as if it were a number */
    KYMO_SHOW_NAME,  /* shortens a long C++ name */
} KymoShow;

typedef struct {
    const char *key;
    const char *heading; /* in a table; NULL for the key */
    KymoShow show;
} KymoColumn;

typedef struct KymoOutput KymoOutput;

/* columns must outlive the output. */
KymoOutput *kymo_output_new(KymoFormat format, const KymoColumn *columns, gsize n_columns);
void kymo_output_free(KymoOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoOutput, kymo_output_free)

/* Each adds the next cell; a row ends with its last column. Text may hold any bytes or be NULL. */
void kymo_output_null(KymoOutput *output);
void kymo_output_integer(KymoOutput *output, gint64 value);
void kymo_output_real(KymoOutput *output, double value);
void kymo_output_text(KymoOutput *output, const char *text);

/* Prints what is left. Without it JSON stays open, so that a cut result cannot pass for whole. */
void kymo_output_finish(KymoOutput *output);

/* The same for a table of the first of count rows. It says how many were left out. */
void kymo_output_finish_cut(KymoOutput *output, guint count, guint most);
