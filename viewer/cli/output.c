#include "viewer/cli/output.h"

#include "schema/short-names.h"
#include "viewer/analysis/units.h"
#include "viewer/cli/table.h"
#include "viewer/cli/terminal.h"
#include "viewer/formats/csv.h"
#include "viewer/formats/json-writer.h"
#include "viewer/formats/numbers.h"

#include <unistd.h>

#define DRAIN_BYTES 65536

struct KymoOutput {
    KymoFormat format;
    const KymoColumn *columns;
    gsize n_columns, next_column;
    gboolean to_terminal;
    GString *text; /* JSON or CSV that waits to be written, or a table's next cell */
    KymoJson json;
    KymoTable *table;
};

KymoOutput *kymo_output_new(KymoFormat format, const KymoColumn *columns, gsize n_columns)
{
    KymoOutput *output = g_new(KymoOutput, 1);
    *output = (KymoOutput){.format = format,
                           .columns = columns,
                           .n_columns = n_columns,
                           .to_terminal = isatty(STDOUT_FILENO),
                           .text = g_string_new(NULL)};
    if (format == KYMO_FORMAT_JSON) {
        output->json = (KymoJson){.out = output->text, .wrap_depth = 1};
        kymo_json_begin_array(&output->json, NULL);
        return output;
    }
    if (format != KYMO_FORMAT_CSV)
        output->table = kymo_table_new(n_columns);
    for (const KymoColumn *column = columns; column < columns + n_columns; column++)
        kymo_output_text(output, output->table && column->heading ? column->heading : column->key);
    return output;
}

void kymo_output_free(KymoOutput *output)
{
    g_clear_pointer(&output->table, kymo_table_free);
    g_string_free(output->text, TRUE);
    g_free(output);
}

static const KymoColumn *begin_cell(KymoOutput *output)
{
    if (output->format == KYMO_FORMAT_JSON && output->next_column == 0)
        kymo_json_begin_object(&output->json, NULL);
    else if (output->format == KYMO_FORMAT_CSV && output->next_column > 0)
        g_string_append_c(output->text, ',');
    return &output->columns[output->next_column];
}

static void end_cell(KymoOutput *output, gboolean is_number)
{
    KymoShow show = output->columns[output->next_column].show;
    if (output->table != NULL) {
        kymo_table_add(output->table, output->text->str,
                       is_number || (show != KYMO_SHOW_PLAIN && show != KYMO_SHOW_NAME));
        g_string_truncate(output->text, 0);
    }
    if (++output->next_column < output->n_columns)
        return;

    output->next_column = 0;
    if (output->format == KYMO_FORMAT_JSON)
        kymo_json_end_object(&output->json);
    else if (output->format == KYMO_FORMAT_CSV)
        g_string_append_c(output->text, '\n');
    if (output->text->len >= DRAIN_BYTES)
        kymo_stdout_drain(output->text);
}

static void append_and_free(KymoOutput *output, char *text)
{
    g_string_append(output->text, text);
    g_free(text);
}

void kymo_output_null(KymoOutput *output)
{
    const KymoColumn *column = begin_cell(output);
    if (output->format == KYMO_FORMAT_JSON)
        kymo_json_null(&output->json, column->key);
    else if (output->format == KYMO_FORMAT_CSV && output->n_columns == 1)
        kymo_csv_append_text(output->text, ""); /* readers skip an empty line */
    end_cell(output, FALSE);
}

void kymo_output_integer(KymoOutput *output, gint64 value)
{
    const KymoColumn *column = begin_cell(output);
    if (output->format == KYMO_FORMAT_JSON)
        kymo_json_integer(&output->json, column->key, value);
    else if (output->table != NULL && column->show == KYMO_SHOW_COUNT)
        append_and_free(output, kymo_format_count(value));
    else if (output->table != NULL && column->show == KYMO_SHOW_DURATION)
        append_and_free(output, kymo_format_duration((double)value));
    else
        kymo_append_integer(output->text, value);
    end_cell(output, TRUE);
}

void kymo_output_real(KymoOutput *output, double value)
{
    const KymoColumn *column = begin_cell(output);
    if (output->format == KYMO_FORMAT_JSON)
        kymo_json_real(&output->json, column->key, value);
    else if (output->table != NULL && column->show == KYMO_SHOW_DURATION)
        append_and_free(output, kymo_format_duration(value));
    else
        kymo_append_real(output->text, value);
    end_cell(output, TRUE);
}

void kymo_output_text(KymoOutput *output, const char *text)
{
    if (text == NULL) {
        kymo_output_null(output);
        return;
    }
    const KymoColumn *column = begin_cell(output);
    if (output->format == KYMO_FORMAT_JSON) {
        kymo_json_text(&output->json, column->key, text);
    } else if (output->format == KYMO_FORMAT_CSV) {
        g_autofree char *valid =
            output->to_terminal ? kymo_printable(text) : g_utf8_make_valid(text, -1);
        kymo_csv_append_text(output->text, valid);
    } else {
        g_autofree char *name = column->show == KYMO_SHOW_NAME
                                    ? kymo_name_shorten(text, KYMO_TABLE_MAX_PADDED_WIDTH)
                                    : NULL;
        g_string_append(output->text, name ? name : text);
    }
    end_cell(output, FALSE);
}

void kymo_output_finish(KymoOutput *output)
{
    if (output->format == KYMO_FORMAT_JSON)
        kymo_json_end_array(&output->json);
    if (output->table != NULL)
        kymo_table_flush(output->table);
    kymo_stdout_drain(output->text);
}

void kymo_output_finish_cut(KymoOutput *output, guint count, guint most)
{
    kymo_output_finish(output);
    if (count > most)
        printf("and %u more; --format json lists all\n", count - most);
}
