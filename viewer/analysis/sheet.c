#include "viewer/analysis/sheet.h"

#include <string.h>

#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"

KymoSheet *kymo_sheet_new(const KymoSheetColumn *columns, guint n_columns)
{
    KymoSheet *sheet = g_atomic_rc_box_new(KymoSheet);
    *sheet = (KymoSheet){.columns = g_memdup2(columns, n_columns * sizeof *columns),
                         .n_columns = n_columns,
                         .rows = g_array_new(FALSE, FALSE, sizeof(KymoSheetRow)),
                         .cells = g_array_new(FALSE, FALSE, sizeof(KymoValue)),
                         .texts = g_string_chunk_new(16384)};
    for (guint i = 0; i < n_columns; i++) {
        sheet->columns[i].title = g_string_chunk_insert(sheet->texts, columns[i].title);
        sheet->columns[i].key = g_string_chunk_insert(sheet->texts, columns[i].key);
    }
    return sheet;
}

void kymo_sheet_keep(KymoSheet *sheet, gpointer lender, GDestroyNotify free_lender)
{
    sheet->lender = g_bytes_new_with_free_func(NULL, 0, free_lender, lender);
}

void kymo_sheet_reserve(KymoSheet *sheet, guint32 n_rows)
{
    g_array_set_size(g_array_set_size(sheet->rows, n_rows), 0);
    g_array_set_size(g_array_set_size(sheet->cells, n_rows * sheet->n_columns), 0);
}

KymoSheet *kymo_sheet_ref(KymoSheet *sheet)
{
    return g_atomic_rc_box_acquire(sheet);
}

static void sheet_clear(gpointer data)
{
    KymoSheet *sheet = data;
    g_free(sheet->columns);
    g_array_unref(sheet->rows);
    g_array_unref(sheet->cells);
    g_string_chunk_free(sheet->texts);
    g_bytes_unref(sheet->lender);
}

void kymo_sheet_unref(KymoSheet *sheet)
{
    g_atomic_rc_box_release_full(sheet, sheet_clear);
}

guint32 kymo_sheet_add_child(KymoSheet *sheet, guint32 parent, gint64 id,
                             const KymoDescriptor *descriptor, const KymoValue *cells)
{
    KymoSheetRow row = {id, parent, 0, descriptor};
    if (parent != KYMO_NO_ROW) {
        row.depth = kymo_sheet_row(sheet, parent)->depth + 1;
        sheet->is_tree = TRUE;
    }
    g_array_append_val(sheet->rows, row);
    g_array_append_vals(sheet->cells, cells, sheet->n_columns);
    const char *lent = sheet->lender != NULL && descriptor != NULL ? descriptor->name : NULL;
    for (guint i = sheet->cells->len - sheet->n_columns; i < sheet->cells->len; i++) {
        KymoValue *cell = &g_array_index(sheet->cells, KymoValue, i);
        if (cell->type == KYMO_VALUE_TEXT && cell->text != lent)
            cell->text = g_string_chunk_insert(sheet->texts, cell->text);
    }
    return sheet->rows->len - 1;
}

guint32 kymo_sheet_add(KymoSheet *sheet, gint64 id, const KymoDescriptor *descriptor,
                       const KymoValue *cells)
{
    return kymo_sheet_add_child(sheet, KYMO_NO_ROW, id, descriptor, cells);
}

static double number_of(const KymoValue *cell)
{
    return cell->type == KYMO_VALUE_INT ? (double)cell->integer : cell->real;
}

char *kymo_sheet_format(const KymoSheet *sheet, guint32 row, guint column)
{
    const KymoValue *cell = kymo_sheet_cell(sheet, row, column);
    KymoUnit unit = sheet->columns[column].unit;
    if (cell->type == KYMO_VALUE_NONE || cell->type == KYMO_VALUE_TEXT)
        return g_strdup(cell->type == KYMO_VALUE_TEXT ? cell->text : "");
    if (unit == KYMO_UNIT_DURATION)
        return kymo_format_amount(number_of(cell), sheet->weight_scale);
    if (unit == KYMO_UNIT_SHARE)
        return kymo_format_share(cell->real);
    if (cell->type == KYMO_VALUE_REAL)
        return g_strdup(g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, G_ASCII_DTOSTR_BUF_SIZE,
                                        "%.15g", cell->real));
    if (unit == KYMO_UNIT_INSTANT)
        return kymo_format_instant(cell->integer);
    return unit == KYMO_UNIT_COUNT ? kymo_format_count(cell->integer)
                                   : g_strdup_printf("%" G_GINT64_FORMAT, cell->integer);
}

/* As in SQL: nothing, then numbers, then text. */
static int compare_cells(const KymoValue *a, const KymoValue *b)
{
    static const int ranks[] = {[KYMO_VALUE_INT] = 1, [KYMO_VALUE_REAL] = 1, [KYMO_VALUE_TEXT] = 2};
    if (ranks[a->type] != ranks[b->type] || a->type == KYMO_VALUE_NONE)
        return ranks[a->type] - ranks[b->type];
    if (a->type == KYMO_VALUE_TEXT)
        return g_ascii_strcasecmp(a->text, b->text);
    if (a->type == KYMO_VALUE_INT && b->type == KYMO_VALUE_INT)
        return (a->integer > b->integer) - (a->integer < b->integer);
    return (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
}

typedef struct {
    const KymoSheet *sheet;
    const KymoSheetOrder *order;
} Sorting;

static int compare_rows(gconstpointer a, gconstpointer b, gpointer data)
{
    const Sorting *sorting = data;
    guint column = sorting->order->column;
    int order = compare_cells(kymo_sheet_cell(sorting->sheet, *(const guint32 *)a, column),
                              kymo_sheet_cell(sorting->sheet, *(const guint32 *)b, column));
    return sorting->order->descending ? -order : order;
}

static gboolean row_has(const KymoSheet *sheet, guint32 row, const char *search)
{
    for (guint column = 0; column < sheet->n_columns; column++) {
        const KymoValue *cell = kymo_sheet_cell(sheet, row, column);
        if (cell->type == KYMO_VALUE_TEXT && strcasestr(cell->text, search) != NULL)
            return TRUE;
    }
    return FALSE;
}

static GArray *find_rows(const KymoSheet *sheet, const char *search)
{
    guint32 count = kymo_sheet_count(sheet);
    g_autofree guint8 *kept = g_new0(guint8, count);
    for (guint32 row = count; row-- > 0;) {
        kept[row] |= search == NULL || *search == '\0' || row_has(sheet, row, search);
        if (kept[row] && kymo_sheet_row(sheet, row)->parent != KYMO_NO_ROW)
            kept[kymo_sheet_row(sheet, row)->parent] = TRUE;
    }
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 row = 0; row < count; row++)
        if (kept[row])
            g_array_append_val(rows, row);
    return rows;
}

/* Siblings keep their order. The links are by row + 1, where 0 is the top, or none. */
static void nest(const KymoSheet *sheet, GArray *rows)
{
    g_autofree guint32 *first_child = g_new0(guint32, kymo_sheet_count(sheet) + 1);
    g_autofree guint32 *next_sibling = g_new0(guint32, kymo_sheet_count(sheet) + 1);
    for (guint i = rows->len; i-- > 0;) {
        guint32 row = g_array_index(rows, guint32, i),
                above = kymo_sheet_row(sheet, row)->parent + 1;
        next_sibling[row + 1] = first_child[above];
        first_child[above] = row + 1;
    }
    guint32 at = 0;
    for (guint i = 0; i < rows->len; i++) {
        guint32 next = first_child[at];
        for (; next == 0; at = kymo_sheet_row(sheet, at - 1)->parent + 1)
            next = next_sibling[at];
        at = next;
        g_array_index(rows, guint32, i) = at - 1;
    }
}

GArray *kymo_sheet_arrange(const KymoSheet *sheet, const KymoSheetOrder *order)
{
    GArray *rows = find_rows(sheet, order->search);
    if (order->column >= 0)
        g_array_sort_with_data(rows, compare_rows, &(Sorting){sheet, order});
    if (sheet->is_tree)
        nest(sheet, rows);
    return rows;
}
