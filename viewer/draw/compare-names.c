/* Names or call paths with both sides' figures. Nothing is coloured as a verdict. */
#include <math.h>

#include "viewer/draw/compare-parts.h"

#define FIGURE_PX 146
#define CHANGE_PX 66
#define INDENT_PX 14

typedef struct {
    double name_right, plot_right;
    double rights[KYMO_N_FIGURES]; /* 0 for one that there is no room for */
} Columns;

static gboolean has_change(KymoFigure figure)
{
    return figure == KYMO_FIGURE_MEDIAN || figure == KYMO_FIGURE_TOTAL;
}

static Columns lay_out(double width, gboolean are_weights)
{
    Columns columns = {0};
    double right = round(width - KYMO_COMPARE_MARGIN_PX);
    if (are_weights) {
        columns.rights[KYMO_FIGURE_TOTAL] = right - CHANGE_PX;
        columns.name_right = columns.plot_right = right - CHANGE_PX - 1.5 * FIGURE_PX;
        return columns;
    }
    for (int figure = KYMO_N_FIGURES - 1; figure >= 0; figure--) {
        if ((figure == KYMO_FIGURE_TOTAL && width < 1100) ||
            (figure != KYMO_FIGURE_MEDIAN && width < 760))
            continue;
        columns.rights[figure] = right -= has_change(figure) * CHANGE_PX;
        right -= FIGURE_PX;
    }
    columns.plot_right = right;
    columns.name_right = right < 300 ? right : round(right - fmin(right * 0.4, 260));
    return columns;
}

static void draw_row(const KymoCompareView *view, cairo_t *cr, gconstpointer item, double y,
                     gconstpointer data)
{
    const KymoNameChange *row = item;
    const Columns *columns = data;
    const KymoTheme *theme = view->theme;
    double x =
        KYMO_COMPARE_MARGIN_PX + fmin(row->depth * (double)INDENT_PX, columns->name_right / 2);
    x = kymo_compare_text(cr, theme->text, KYMO_FONT_NORMAL, row->name, x, y, columns->name_right);
    if (row->kind != KYMO_KIND_BLOCK)
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_SMALL, kymo_kind_name(row->kind), x + 6, y,
                          columns->name_right);
    const GArray *outlines[] = {row->spreads[KYMO_BASE].outline_ns,
                                row->spreads[KYMO_NEW].outline_ns};
    kymo_distributions_draw(cr, theme, outlines, kymo_distributions_fit(outlines, 0.98),
                            theme->accent,
                            (cairo_rectangle_t){columns->name_right + 8, y - 9,
                                                columns->plot_right - columns->name_right - 8, 18});
    for (KymoFigure figure = 0; figure < KYMO_N_FIGURES; figure++) {
        double right = columns->rights[figure];
        if (right == 0)
            continue;
        g_autofree char *step = kymo_name_figure_format_step(row, figure);
        g_autofree char *change = kymo_name_figure_format_change(row, figure);
        kymo_compare_text_right(cr, theme->dim_text, KYMO_FONT_NORMAL, step,
                                columns->name_right == columns->plot_right ? columns->name_right + 6
                                                                           : right - FIGURE_PX + 6,
                                y, right);
        if (has_change(figure))
            kymo_compare_text_right(cr, theme->text, KYMO_FONT_NORMAL, change, right + 4, y,
                                    right + CHANGE_PX);
    }
}

void kymo_compare_names_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr)
{
    Columns columns = lay_out(view->width, kymo_names_are_weights(list->comparison->names));
    kymo_compare_begin_view(view, cr);
    kymo_compare_heading(view, cr, list->kind == KYMO_LIST_PATHS ? "Call path" : "Name", NULL,
                         KYMO_COMPARE_MARGIN_PX, columns.name_right);
    kymo_compare_heading(view, cr, "Durations", NULL, columns.name_right + 8, columns.plot_right);
    for (KymoFigure figure = 0; figure < KYMO_N_FIGURES; figure++) {
        g_autofree char *title =
            g_strdup(columns.rights[figure] > 0 ? kymo_figure_name(figure) : "");
        title[0] = figure == KYMO_FIGURE_P99 ? title[0] : g_ascii_toupper(title[0]);
        kymo_compare_text_right(cr, view->theme->dim_text, KYMO_FONT_BOLD, title, 0,
                                KYMO_COMPARE_HEADING_PX / 2.0, columns.rights[figure]);
    }
    const char *placeholder = list->comparison->names->len > 0
                                  ? "Nothing matches"
                                  : "No blocks, spans or frames to compare";
    kymo_compare_end_with_rows(
        view, cr, &(KymoCompareRows){list->rows, list->selected, placeholder, draw_row, &columns});
}
