#include "viewer/analysis/compare-costs.h"
#include "viewer/draw/compare-parts.h"

enum { COLUMN_PX = 78, N_COLUMNS = KYMO_SIDES + 1 };

static double column_right(const KymoCompareView *view, int column)
{
    return MIN(view->width, 560) - KYMO_COMPARE_MARGIN_PX - (N_COLUMNS - 1 - column) * COLUMN_PX;
}

static void draw_row(const KymoCompareView *view, cairo_t *cr, gconstpointer item, double y,
                     gconstpointer data)
{
    const KymoCostChange *row = item;
    double left = view->width;
    for (int column = N_COLUMNS; column-- > 0;) {
        g_autofree char *text = column < KYMO_SIDES
                                    ? kymo_cost_format(&row->kind, row->sides[column])
                                    : kymo_format_change(kymo_cost_change(row));
        left = kymo_compare_text_right(cr, view->theme->text, KYMO_FONT_NORMAL, text ? text : "–",
                                       0, y, MIN(column_right(view, column), left - 8));
    }
    kymo_compare_text(cr, view->theme->text, KYMO_FONT_NORMAL, kymo_cost_heading(&row->kind),
                      KYMO_COMPARE_MARGIN_PX, y, left - 8);
}

void kymo_compare_costs_draw(const KymoCompareView *view, const KymoChangeList *list,
                             const GPtrArray *rows, cairo_t *cr)
{
    kymo_compare_begin_view(view, cr);
    kymo_compare_heading(view, cr, list->comparison->is_by_name ? "In all" : "An iteration", NULL,
                         KYMO_COMPARE_MARGIN_PX, column_right(view, 0));
    for (int column = 0; column < N_COLUMNS; column++)
        kymo_compare_text_right(cr, view->theme->dim_text, KYMO_FONT_SMALL,
                                column < KYMO_SIDES ? kymo_side_title(column) : "Change", 0,
                                KYMO_COMPARE_HEADING_PX / 2.0, column_right(view, column));
    kymo_compare_end_with_rows(view, cr, &(KymoCompareRows){rows, NULL, "", draw_row, NULL});
}

GPtrArray *kymo_compare_costs_of_selected(const KymoChangeList *list)
{
    const KymoNameChange *name = list->kind == KYMO_LIST_PATHS ? NULL : kymo_change_list_name(list);
    const KymoBenchmarkChange *benchmark = kymo_change_list_benchmark(list);
    const char *wanted = benchmark                               ? benchmark->name
                         : name && name->kind == KYMO_KIND_BLOCK ? name->name
                                                                 : NULL;
    const GPtrArray *all = list->comparison->costs;
    GPtrArray *rows = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (g_strcmp0(((KymoCostChange *)all->pdata[i])->name, wanted) == 0)
            g_ptr_array_add(rows, all->pdata[i]);
    return rows;
}

char *kymo_compare_cost_describe(const KymoCostChange *row)
{
    g_autofree char *base = kymo_cost_format(&row->kind, row->sides[KYMO_BASE]);
    g_autofree char *new = kymo_cost_format(&row->kind, row->sides[KYMO_NEW]);
    return g_strdup_printf("%s: %s\nBase: %s\nNew: %s", row->name, row->kind.title,
                           base ? base : "not counted", new ? new : "not counted");
}
