#include <math.h>

#include "viewer/draw/compare-parts.h"

#define LINE_PX 20

/* Returns its height. */
static double draw_title(const KymoComparison *comparison, const KymoTheme *theme, cairo_t *cr,
                         double width)
{
    double left = KYMO_COMPARE_MARGIN_PX, right = width - left, y = LINE_PX;
    g_autofree char *summary = kymo_comparison_summarise(comparison);
    g_autofree char *files =
        g_strdup_printf("%s → %s", comparison->paths[KYMO_BASE], comparison->paths[KYMO_NEW]);
    double x = kymo_compare_text(cr, theme->text, KYMO_FONT_BOLD, summary, left, y, right);
    kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL, files, x + 16, y, right);
    for (char **line = comparison->warnings; *line != NULL; line++)
        kymo_compare_text(cr, theme->warning, KYMO_FONT_NORMAL, *line, left, y += LINE_PX, right);
    g_auto(GStrv) sentences = kymo_comparison_explain(comparison);
    for (char **line = sentences; *line != NULL; line++)
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL, *line, left, y += LINE_PX, right);
    return y + LINE_PX;
}

/* A picture cannot scroll, so it says when rows are cut off. */
static void draw_cut_notice(const KymoCompareView *view, cairo_t *cr, double needed_px)
{
    if (needed_px <= view->height)
        return;
    kymo_fill_rectangle(cr, view->theme->background, 0, view->height - LINE_PX, view->width,
                        LINE_PX);
    kymo_compare_text(cr, view->theme->dim_text, KYMO_FONT_SMALL,
                      "More rows follow; a taller picture shows them.", KYMO_COMPARE_MARGIN_PX,
                      view->height - LINE_PX / 2.0, view->width);
}

void kymo_compare_draw_all(const KymoCompareView *view, const KymoCallTree *tree, guint32 zoom,
                           gboolean per_iteration, cairo_t *cr)
{
    const KymoComparison *comparison = view->comparison;
    const KymoTheme *theme = view->theme;
    double width = view->width, height = view->height;
    cairo_save(cr);
    kymo_fill_rectangle(cr, theme->background, 0, 0, width, height);
    double top = draw_title(comparison, theme, cr, width), room = fmax(height - top, 0);
    double rows_px = kymo_compare_rows_measure(comparison);
    KymoCompareView rows = {comparison, theme,         width, fmin(rows_px, round(room * 0.65)),
                            0,          view->selected};
    cairo_translate(cr, 0, top);
    kymo_compare_rows_draw(&rows, cr);
    draw_cut_notice(&rows, cr, rows_px);

    room -= rows.height;
    KymoCompareView calls = {comparison, theme, round(width * 0.58), room, 0, NULL};
    KymoFlame flame = kymo_compare_flame(&calls, tree, zoom);
    cairo_translate(cr, 0, rows.height);
    kymo_compare_flame_draw(&flame, cr, per_iteration);

    KymoCompareView facts = {comparison, theme, width - flame.width - 1, room, 0, NULL};
    cairo_translate(cr, flame.width + 1, 0);
    kymo_fill_rectangle(cr, theme->grid, -1, 0, 1, room);
    kymo_compare_environment_draw(&facts, cr);
    draw_cut_notice(&facts, cr, kymo_compare_environment_measure(comparison));
    cairo_restore(cr);
}

gboolean kymo_compare_draw_page(KymoTrace *const traces[KYMO_SIDES], const KymoTheme *theme,
                                cairo_t *cr, double width, double height, GError **error)
{
    g_autoptr(KymoComparison) comparison =
        kymo_comparison_new(traces, KYMO_DEFAULT_LEAST_EFFECT, error);
    g_autoptr(KymoPathComparison) paths =
        comparison != NULL ? kymo_path_comparison_new(traces, KYMO_WHOLE_TRACES, comparison, error)
                           : NULL;
    if (paths == NULL)
        return FALSE;
    g_autoptr(KymoCallTree) tree = kymo_path_comparison_merge(paths, NULL, NULL);
    KymoCompareView view = {comparison, theme, width, height, 0, NULL};
    kymo_compare_draw_all(&view, tree, KYMO_CALL_ROOT, kymo_path_comparison_is_per_iteration(paths),
                          cr);
    return TRUE;
}
