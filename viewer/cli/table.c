#include "viewer/cli/table.h"

#include "viewer/cli/terminal.h"

#define BATCH_ROWS 4096
#define GAP 2

typedef struct {
    gsize width;
    gboolean right_aligned;
} Column;

struct KymoTable {
    Column *columns;
    gsize n_columns;
    GPtrArray *cells;
};

KymoTable *kymo_table_new(gsize n_columns)
{
    KymoTable *table = g_new(KymoTable, 1);
    *table =
        (KymoTable){g_new0(Column, n_columns), n_columns, g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void kymo_table_free(KymoTable *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void kymo_table_add(KymoTable *table, const char *text, gboolean is_number)
{
    Column *column = &table->columns[table->cells->len % table->n_columns];
    char *cell = kymo_printable(text);
    gsize width = kymo_printable_width(cell);
    column->width = MAX(column->width, MIN(width, KYMO_TABLE_MAX_PADDED_WIDTH));
    column->right_aligned |= is_number;
    g_ptr_array_add(table->cells, cell);
    if (table->cells->len == BATCH_ROWS * table->n_columns)
        kymo_table_flush(table);
}

static void append_row(const KymoTable *table, char *const *cells, GString *line)
{
    gsize spaces = 0; /* written only when text follows, so no line ends in blanks */
    for (gsize i = 0; i < table->n_columns; i++) {
        const Column *column = &table->columns[i];
        gsize width = kymo_printable_width(cells[i]);
        gsize padding = column->width - MIN(width, column->width);
        spaces += column->right_aligned ? padding : 0;
        for (; spaces > 0 && *cells[i] != '\0'; spaces--)
            g_string_append_c(line, ' ');
        g_string_append(line, cells[i]);
        spaces += GAP + (column->right_aligned ? 0 : padding);
    }
    g_string_append_c(line, '\n');
}

void kymo_table_flush(KymoTable *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (gsize first = 0; first < table->cells->len; first += table->n_columns) {
        append_row(table, (char **)table->cells->pdata + first, line);
        kymo_stdout_drain(line);
    }
    g_ptr_array_set_size(table->cells, 0);
}
