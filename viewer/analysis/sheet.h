/* The rows of a table, as values. It is filled on one thread and never changed afterwards, so that
 * any thread may then sort, search or write it. */
#pragma once

#include <math.h>

#include "schema/model.h"

/* How people are shown a column's numbers. CSV gives them in full. */
typedef enum {
    KYMO_UNIT_TEXT, /* anything, as it is, from the left */
    KYMO_UNIT_NUMBER,
    KYMO_UNIT_COUNT,
    KYMO_UNIT_DURATION,
    KYMO_UNIT_INSTANT,
    KYMO_UNIT_SHARE, /* 1 is 100% */
} KymoUnit;

typedef struct {
    const char *title;
    const char *key; /* its heading in CSV */
    KymoUnit unit;
    int width_px; /* 0 takes a share of the spare room */
} KymoSheetColumn;

#define KYMO_NO_ROW G_MAXUINT32

typedef struct {
    gint64 id;                        /* for the maker's own use */
    guint32 parent;                   /* in a tree, an earlier row; or KYMO_NO_ROW */
    guint32 depth;                    /* 0 without a parent */
    const KymoDescriptor *descriptor; /* whose colour it shows, or NULL; borrowed */
} KymoSheetRow;

typedef struct {
    KymoSheetColumn *columns;
    guint n_columns;
    gboolean is_tree;
    gint64 weight_scale; /* of its durations, as in KymoTraceInfo */
    /*< private >*/
    GArray *rows, *cells;
    GStringChunk *texts;
    GBytes *lender;
} KymoSheet;

/* Copies the columns. */
KymoSheet *kymo_sheet_new(const KymoSheetColumn *columns, guint n_columns);
/* Takes something that its rows borrow from, to free it along with the sheet. The names of their
 * descriptors are then not copied. */
void kymo_sheet_keep(KymoSheet *sheet, gpointer lender, GDestroyNotify free_lender);
/* Before the first row. A large sheet that grew by steps would leave as much again behind. */
void kymo_sheet_reserve(KymoSheet *sheet, guint32 n_rows);
KymoSheet *kymo_sheet_ref(KymoSheet *sheet);
void kymo_sheet_unref(KymoSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSheet, kymo_sheet_unref)

static inline KymoValue kymo_int_cell(gint64 integer)
{
    return (KymoValue){.type = KYMO_VALUE_INT, .integer = integer};
}

static inline KymoValue kymo_real_cell(double real)
{
    return (KymoValue){.type = isnan(real) ? KYMO_VALUE_NONE : KYMO_VALUE_REAL, .real = real};
}

static inline KymoValue kymo_text_cell(const char *text)
{
    return (KymoValue){.type = text ? KYMO_VALUE_TEXT : KYMO_VALUE_NONE, .text = text};
}

/* Copies a value for each column; text must be UTF-8. Both return the row's index. */
guint32 kymo_sheet_add(KymoSheet *sheet, gint64 id, const KymoDescriptor *descriptor,
                       const KymoValue *cells);
guint32 kymo_sheet_add_child(KymoSheet *sheet, guint32 parent, gint64 id,
                             const KymoDescriptor *descriptor, const KymoValue *cells);

static inline guint32 kymo_sheet_count(const KymoSheet *sheet)
{
    return sheet->rows->len;
}

static inline const KymoSheetRow *kymo_sheet_row(const KymoSheet *sheet, guint32 row)
{
    return &g_array_index(sheet->rows, KymoSheetRow, row);
}

static inline const KymoValue *kymo_sheet_cell(const KymoSheet *sheet, guint32 row, guint column)
{
    return &g_array_index(sheet->cells, KymoValue, (gsize)row * sheet->n_columns + column);
}

/* A cell for people to read. (transfer full) */
char *kymo_sheet_format(const KymoSheet *sheet, guint32 row, guint column);

typedef struct {
    int column; /* below 0 for the sheet's own order */
    gboolean descending;
    char *search; /* keeps the rows with it in some text, and their parents; or NULL */
} KymoSheetOrder;

/* Row indexes as guint32. In a tree, each row is followed by its descendants. (transfer full) */
GArray *kymo_sheet_arrange(const KymoSheet *sheet, const KymoSheetOrder *order);
