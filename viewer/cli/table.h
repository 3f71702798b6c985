/* Aligned columns on stdout. They are sized on a batch of rows at a time, and never narrow. */
#pragma once

#include <glib.h>

/* One very long cell must not push every row's later columns off the screen. */
#define KYMO_TABLE_MAX_PADDED_WIDTH 72

typedef struct KymoTable KymoTable;

KymoTable *kymo_table_new(gsize n_columns);
void kymo_table_free(KymoTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTable, kymo_table_free)

/* Adds the next cell, made printable. One number in a column aligns all of it to the right. */
void kymo_table_add(KymoTable *table, const char *text, gboolean is_number);

/* Prints the rows that are waiting. */
void kymo_table_flush(KymoTable *table);
