/* A whole comparison as one picture. */
#include <math.h>

#include "viewer/draw/compare-parts.h"

#define LINE_PX 20
#define CAUSES_PX 380
#define MAX_CAUSES 8

enum { LIST, SAMPLES, COSTS, PATHS, FACTS, N_PARTS };

static double measure_title(const KymoComparison *comparison)
{
    g_auto(GStrv) sentences = kymo_comparison_explain(comparison);
    return (2.0 + g_strv_length(comparison->warnings) + g_strv_length(sentences)) * LINE_PX;
}

static void draw_title(const KymoComparison *comparison, const KymoTheme *theme, cairo_t *cr,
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
}

/* A picture cannot scroll, so its last row says how many are cut off. */
static void draw_cut_notice(const KymoCompareView *view, cairo_t *cr, guint n_rows)
{
    double n_fitting = floor((view->height - KYMO_COMPARE_HEADING_PX) / KYMO_COMPARE_ROW_PX);
    if (n_rows <= n_fitting || n_fitting < 1)
        return;
    double top = KYMO_COMPARE_HEADING_PX + (n_fitting - 1) * KYMO_COMPARE_ROW_PX;
    g_autofree char *text = g_strdup_printf("%u more rows; a taller picture shows them.",
                                            n_rows - (guint)n_fitting + 1);
    kymo_fill_rectangle(cr, view->theme->background, 0, top, view->width, view->height - top);
    kymo_compare_text(cr, view->theme->dim_text, KYMO_FONT_SMALL, text, KYMO_COMPARE_MARGIN_PX,
                      top + KYMO_COMPARE_ROW_PX / 2.0, view->width);
}

static double flame_width(double width)
{
    return round(width - fmin(CAUSES_PX, width * 0.4));
}

static void measure_parts(const KymoChangeList *list, const KymoExplanation *explanation,
                          double width, double heights[N_PARTS])
{
    KymoFlame flame = {.tree = explanation->tree, .width = flame_width(width)};
    double flame_px = kymo_flame_measure(&flame);
    guint n_facts = list->comparison->n_differences;
    heights[LIST] = kymo_compare_rows_measure(list->rows);
    heights[SAMPLES] = list->selected != NULL && explanation->tree->weight_scale == 0
                           ? KYMO_COMPARE_SAMPLES_PX
                           : 0;
    g_autoptr(GPtrArray) costs = kymo_compare_costs_of_selected(list);
    heights[COSTS] = costs->len > 0 ? kymo_compare_rows_measure(costs) : 0;
    heights[PATHS] = flame_px == 0 ? 0
                                   : KYMO_COMPARE_HEADING_PX + 6 +
                                         fmax(flame_px, MIN(explanation->causes->len, MAX_CAUSES) *
                                                            (double)KYMO_COMPARE_ROW_PX);
    heights[FACTS] =
        n_facts == 0 ? 0 : KYMO_COMPARE_HEADING_PX + n_facts * (double)KYMO_COMPARE_ROW_PX;
}

double kymo_compare_measure_all(const KymoChangeList *list, const KymoExplanation *explanation,
                                double width)
{
    double heights[N_PARTS];
    measure_parts(list, explanation, width, heights);
    return measure_title(list->comparison) + heights[LIST] + heights[SAMPLES] + heights[COSTS] +
           heights[PATHS] + heights[FACTS];
}

/* Cuts the tallest parts down to one height, at which all fit. */
static void share_room(double heights[N_PARTS], double room)
{
    double sorted[N_PARTS];
    memcpy(sorted, heights, sizeof sorted);
    qsort(sorted, N_PARTS, sizeof *sorted, kymo_order_doubles);
    int n_whole = 0;
    while (n_whole < N_PARTS && sorted[n_whole] * (N_PARTS - n_whole) <= room)
        room -= sorted[n_whole++];
    for (int part = 0; part < N_PARTS && n_whole < N_PARTS; part++)
        heights[part] = fmin(heights[part], floor(room / (N_PARTS - n_whole)));
}

static void draw_paths(const KymoCompareView *view, const KymoExplanation *explanation, cairo_t *cr)
{
    KymoCompareView calls = {view->theme, flame_width(view->width), view->height, 0};
    KymoCompareView causes = {view->theme, view->width - calls.width - 1, view->height, 0};
    KymoFlame flame = kymo_compare_flame(&calls, explanation->tree, KYMO_CALL_ROOT);
    kymo_compare_flame_draw_captioned(&flame, cr, kymo_compare_flame_caption(explanation));
    cairo_save(cr);
    cairo_translate(cr, calls.width + 1, 0);
    kymo_fill_rectangle(cr, view->theme->grid, -1, 0, 1, view->height);
    kymo_compare_causes_draw(&causes, explanation, NULL, cr);
    cairo_restore(cr);
}

static void draw_part(int part, const KymoCompareView *view, const KymoChangeList *list,
                      const KymoExplanation *explanation, cairo_t *cr)
{
    if (part == LIST) {
        kymo_compare_list_draw(view, list, cr);
        draw_cut_notice(view, cr, list->rows->len);
    } else if (part == SAMPLES) {
        kymo_compare_samples_draw(view, list, cr);
    } else if (part == COSTS) {
        g_autoptr(GPtrArray) costs = kymo_compare_costs_of_selected(list);
        kymo_compare_costs_draw(view, list, costs, cr);
        draw_cut_notice(view, cr, costs->len);
    } else if (part == PATHS) {
        draw_paths(view, explanation, cr);
    } else {
        kymo_compare_environment_draw(view, list->comparison->environment, cr);
        draw_cut_notice(view, cr, list->comparison->n_differences);
    }
}

void kymo_compare_draw_all(const KymoCompareView *view, const KymoChangeList *list,
                           const KymoExplanation *explanation, cairo_t *cr)
{
    double heights[N_PARTS], top = measure_title(list->comparison);
    measure_parts(list, explanation, view->width, heights);
    share_room(heights, fmax(view->height - top, 0));
    cairo_save(cr);
    kymo_fill_rectangle(cr, view->theme->background, 0, 0, view->width, view->height);
    draw_title(list->comparison, view->theme, cr, view->width);
    cairo_translate(cr, 0, top);
    for (int part = 0; part < N_PARTS; part++) {
        if (heights[part] > 0)
            draw_part(part, &(KymoCompareView){view->theme, view->width, heights[part], 0}, list,
                      explanation, cr);
        cairo_translate(cr, 0, heights[part]);
    }
    cairo_restore(cr);
}
