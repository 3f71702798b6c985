#include "viewer/formats/csv.h"

#include "viewer/formats/numbers.h"

static gboolean looks_like_formula(const char *text)
{
    if (*text == '\0' || strchr("=+-@\t\r", *text) == NULL)
        return FALSE;
    char *after_number = NULL;
    g_ascii_strtod(text, &after_number);
    return *after_number != '\0';
}

void kymo_csv_append_text(GString *out, const char *text)
{
    gboolean quoted = *text == '\0' || strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        g_string_append_c(out, '"');
    if (looks_like_formula(text))
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

static void append_row(GString *out, const KymoSheet *sheet, guint32 row)
{
    if (sheet->is_tree)
        g_string_append_printf(out, "%u,", kymo_sheet_row(sheet, row)->depth);
    for (guint column = 0; column < sheet->n_columns; column++) {
        const KymoValue *cell = kymo_sheet_cell(sheet, row, column);
        if (cell->type == KYMO_VALUE_INT)
            kymo_append_integer(out, cell->integer);
        else if (cell->type == KYMO_VALUE_REAL)
            kymo_append_real(out, cell->real);
        else if (cell->type == KYMO_VALUE_TEXT)
            kymo_csv_append_text(out, cell->text);
        else if (sheet->n_columns == 1)
            kymo_csv_append_text(out, ""); /* readers skip an empty line */
        g_string_append_c(out, column + 1 < sheet->n_columns ? ',' : '\n');
    }
}

char *kymo_csv_format_sheet(const KymoSheet *sheet, const GArray *rows)
{
    GString *out = g_string_new(sheet->is_tree ? "depth," : "");
    for (guint column = 0; column < sheet->n_columns; column++) {
        kymo_csv_append_text(out, sheet->columns[column].key);
        g_string_append_c(out, column + 1 < sheet->n_columns ? ',' : '\n');
    }
    for (guint i = 0; i < rows->len; i++)
        append_row(out, sheet, g_array_index(rows, guint32, i));
    return g_string_free(out, FALSE);
}
