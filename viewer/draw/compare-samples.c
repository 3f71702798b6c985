/* One row of a comparison in detail. */
#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/compare-parts.h"

#define AXIS_PX 32 /* under a plot: marks, then labels */
#define LINE_PX 19
#define FIGURES_PX 380

typedef struct {
    const KymoCompareView *view;
    const KymoBenchmarkChange *benchmark; /* or NULL */
    const GArray *sorted[KYMO_SIDES];
    KymoColor colors[KYMO_SIDES];
    KymoLogAxis axis;
} Detail;

static char *format_value(const Detail *detail, double value)
{
    KymoSide side = detail->sorted[KYMO_NEW] != NULL ? KYMO_NEW : KYMO_BASE;
    return detail->benchmark ? kymo_benchmark_format_value(&detail->benchmark->runs[side], value)
                             : kymo_format_duration(value);
}

static void draw_mark(const Detail *detail, cairo_t *cr, cairo_rectangle_t plot, KymoSide side,
                      double value)
{
    double share = kymo_log_axis_share(detail->axis, value);
    if (share >= 0 && share <= 1)
        kymo_fill_rectangle(cr, detail->colors[side], round(plot.x + share * plot.width),
                            plot.y + plot.height + 3 + 6 * side, 1, 5);
}

static void draw_key(const Detail *detail, cairo_t *cr, double right)
{
    double y = KYMO_COMPARE_HEADING_PX / 2.0;
    for (int side = KYMO_NEW; side >= KYMO_BASE; side--) {
        right = kymo_compare_text_right(cr, detail->view->theme->dim_text, KYMO_FONT_SMALL,
                                        kymo_side_title(side), 0, y, right);
        kymo_compare_dot(cr, detail->colors[side], side == KYMO_BASE ? 0.6 : 1, right - 8, y, 4);
        right -= 22;
    }
}

static void draw_distributions(const Detail *detail, cairo_t *cr, cairo_rectangle_t plot)
{
    const KymoTheme *theme = detail->view->theme;
    double floor_y = plot.y + plot.height, right = plot.x + plot.width;
    g_autoptr(GArray) ticks = kymo_log_axis_ticks(detail->axis, 90 / plot.width);
    for (guint i = 0; i < ticks->len; i++) {
        double value = g_array_index(ticks, double, i);
        double x = round(plot.x + kymo_log_axis_share(detail->axis, value) * plot.width);
        g_autofree char *label = format_value(detail, value);
        double half = kymo_label_width(KYMO_FONT_SMALL, label) / 2;
        kymo_fill_rectangle(cr, theme->grid, x, plot.y, 1, plot.height);
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_SMALL, label,
                          fmax(fmin(x - half, right - 2 * half), 2), floor_y + AXIS_PX - 10,
                          right + 2);
    }
    kymo_fill_rectangle(cr, theme->grid, plot.x, floor_y, plot.width, 1);
    kymo_distributions_draw(cr, theme, detail->sorted, detail->axis, detail->colors[KYMO_NEW],
                            plot);
    draw_key(detail, cr, right);
}

/* Samples above the axis are drawn as strokes along its top. */
static void draw_run_in_order(const Detail *detail, cairo_t *cr, KymoSide side,
                              cairo_rectangle_t plot)
{
    const KymoBenchmarkRun *run = &detail->benchmark->runs[side];
    const KymoBenchmarkSample *samples = (const KymoBenchmarkSample *)run->samples->data;
    guint count = run->samples->len;
    double step = plot.width / count, floor_y = plot.y + plot.height;
    double radius = CLAMP(step, 1.4, 2.6), last_x = -1, last_y = -1;
    gboolean has_bands = run->process_ns->len < count && plot.width / run->process_ns->len >= 4;
    for (guint first = 0, end = 0; has_bands && first < count; first = end) {
        while (end < count && samples[end].process == samples[first].process)
            end++;
        kymo_set_color(cr, detail->view->theme->text, samples[first].process % 2 * 0.05);
        cairo_rectangle(cr, round(plot.x + first * step), plot.y, round((end - first) * step),
                        plot.height);
        cairo_fill(cr);
    }
    for (guint i = 0; i < count; i++) {
        double share = kymo_log_axis_share(detail->axis, samples[i].ns);
        double x = plot.x + (i + 0.5) * step, y = floor_y - CLAMP(share, 0, 1) * plot.height;
        if (fabs(x - last_x) < 0.5 && fabs(y - last_y) < 0.5)
            continue;
        if (share > 1)
            kymo_fill_rectangle(cr, detail->colors[side], round(x), y - 4, 1, 5);
        else
            kymo_compare_dot(cr, detail->colors[side], 0.75, x, y, radius);
        last_x = x;
        last_y = y;
    }
    double share = CLAMP(kymo_log_axis_share(detail->axis, run->typical_ns), 0, 1);
    kymo_fill_rectangle(cr, detail->colors[side], plot.x, round(floor_y - share * plot.height),
                        plot.width, 1);
}

static char *caption_of(const KymoBenchmarkRun *run, KymoSide side)
{
    g_autofree char *samples = kymo_format_quantity(run->sample_ns->len, "sample", "samples");
    g_autofree char *processes = kymo_format_quantity(run->process_ns->len, "process", "processes");
    if (isnan(run->typical_ns) || run->sample_ns->len == 0)
        return g_strdup_printf("%s: %s", kymo_side_title(side),
                               run->failure   ? "failed"
                               : run->skipped ? "skipped"
                                              : "no samples");
    return g_strdup_printf("%s: %s in %s", kymo_side_title(side), samples, processes);
}

static void draw_time_order(const Detail *detail, cairo_t *cr, cairo_rectangle_t plot)
{
    const KymoTheme *theme = detail->view->theme;
    g_autofree char *widest = format_value(detail, exp(detail->axis.to));
    double labels_px = round(kymo_label_width(KYMO_FONT_SMALL, widest)) + 14,
           left = plot.x + labels_px;
    double half = round((plot.width - labels_px - KYMO_COMPARE_MARGIN_PX) / 2);
    kymo_compare_heading(detail->view, cr, "Samples in time order", "a band for each process",
                         plot.x, plot.x + plot.width);
    g_autoptr(GArray) ticks = kymo_log_axis_ticks(detail->axis, 22 / plot.height);
    for (guint i = 0; i < ticks->len; i++) {
        double value = g_array_index(ticks, double, i);
        double y = round(plot.y + (1 - kymo_log_axis_share(detail->axis, value)) * plot.height);
        g_autofree char *label = format_value(detail, value);
        kymo_fill_rectangle(cr, theme->grid, left, y, plot.width - labels_px, 1);
        kymo_compare_text_right(cr, theme->dim_text, KYMO_FONT_SMALL, label, plot.x, y, left - 6);
    }
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_autofree char *caption = caption_of(&detail->benchmark->runs[side], side);
        double x = left + side * (half + KYMO_COMPARE_MARGIN_PX);
        if (detail->sorted[side] != NULL)
            draw_run_in_order(detail, cr, side, (cairo_rectangle_t){x, plot.y, half, plot.height});
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_SMALL, caption, x,
                          plot.y + plot.height + 12, x + half);
    }
}

static void draw_benchmark(Detail *detail, cairo_t *cr, cairo_rectangle_t plot)
{
    const KymoBenchmarkChange *benchmark = detail->benchmark;
    const KymoTheme *theme = detail->view->theme;
    KymoColor color = kymo_verdict_color(theme, benchmark->verdict);
    detail->colors[KYMO_NEW] = color != theme->text ? color : theme->accent;
    for (int side = 0; side < KYMO_SIDES; side++)
        if (!isnan(benchmark->runs[side].typical_ns) && benchmark->runs[side].sample_ns->len > 0)
            detail->sorted[side] = benchmark->runs[side].sample_ns;
    cairo_rectangle_t first = plot;
    first.width = round(plot.width * 0.45);
    const char *remark = benchmark->note ? benchmark->note : "a mark for each process";
    kymo_compare_heading(detail->view, cr, benchmark->name,
                         benchmark->is_cold ? "the usual samples, not the cold ones" : remark,
                         plot.x, first.x + first.width - 110);
    if (detail->sorted[KYMO_BASE] == NULL && detail->sorted[KYMO_NEW] == NULL) {
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL,
                          benchmark->note ? benchmark->note : "No samples", plot.x, plot.y + 10,
                          plot.x + plot.width);
        return;
    }
    /* The slowest few samples are left off, or they would squeeze the rest into a line. */
    gboolean has_many =
        benchmark->runs[KYMO_BASE].sample_ns->len + benchmark->runs[KYMO_NEW].sample_ns->len > 60;
    detail->axis = kymo_distributions_fit(detail->sorted, has_many ? 0.97 : 1);
    draw_distributions(detail, cr, first);
    for (int side = 0; side < KYMO_SIDES; side++) {
        const GArray *processes = benchmark->runs[side].process_ns;
        for (guint i = 0; i < processes->len && detail->sorted[side] != NULL; i++)
            draw_mark(detail, cr, first, side, g_array_index(processes, double, i));
    }
    double skip = first.width + 2 * KYMO_COMPARE_MARGIN_PX;
    draw_time_order(
        detail, cr,
        (cairo_rectangle_t){plot.x + skip, plot.y, plot.width - skip, plot.height + 10});
}

static void draw_figures(const KymoCompareView *view, cairo_t *cr, const KymoNameChange *row,
                         double left)
{
    const KymoTheme *theme = view->theme;
    double column = (view->width - KYMO_COMPARE_MARGIN_PX - left - 60) / 3;
    for (int line = -1; line < KYMO_N_FIGURES; line++) {
        double y = line < 0 ? KYMO_COMPARE_HEADING_PX / 2.0
                            : KYMO_COMPARE_HEADING_PX + (line + 0.9) * LINE_PX;
        if (line >= 0)
            kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL, kymo_figure_name(line), left,
                              y, left + 60);
        for (int cell = 0; cell <= KYMO_SIDES; cell++) {
            g_autofree char *text =
                line < 0            ? g_strdup(cell < KYMO_SIDES ? kymo_side_title(cell) : "Change")
                : cell < KYMO_SIDES ? kymo_name_figure_format(row, line, cell)
                                    : kymo_name_figure_format_change(row, line);
            double x = left + 60 + cell * column;
            kymo_compare_text_right(cr, line < 0 ? theme->dim_text : theme->text,
                                    line < 0 ? KYMO_FONT_BOLD : KYMO_FONT_NORMAL, text, x, y,
                                    x + column);
        }
    }
}

static void draw_name(Detail *detail, cairo_t *cr, const KymoNameChange *row,
                      cairo_rectangle_t plot)
{
    double low = INFINITY, high = 1;
    for (int side = 0; side < KYMO_SIDES; side++) {
        detail->sorted[side] = row->spreads[side].outline_ns;
        if (detail->sorted[side] != NULL) {
            low = fmin(low, fmax((double)row->spreads[side].min_ns, 1));
            high = fmax(high, (double)row->spreads[side].max_ns);
        }
    }
    plot.width -= fmin(FIGURES_PX, plot.width / 2);
    g_autofree char *path = kymo_name_change_dup_short_path(row);
    kymo_compare_heading(detail->view, cr, path, "marks at the median, p99 and max", plot.x,
                         plot.x + plot.width - 110);
    draw_figures(detail->view, cr, row, plot.x + plot.width + 3 * KYMO_COMPARE_MARGIN_PX);
    if (isinf(low))
        return;
    detail->axis = kymo_log_axis_around(low, high);
    draw_distributions(detail, cr, plot);
    for (int side = 0; side < KYMO_SIDES; side++)
        for (KymoFigure figure = KYMO_FIGURE_MEDIAN; figure <= KYMO_FIGURE_MAX; figure++)
            draw_mark(detail, cr, plot, side, kymo_name_figure(row, figure, side));
}

void kymo_compare_samples_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr)
{
    Detail detail = {view, kymo_change_list_benchmark(list),
                     .colors = {view->theme->dim_text, view->theme->accent}};
    double top = KYMO_COMPARE_HEADING_PX + 8;
    cairo_rectangle_t plot = {KYMO_COMPARE_MARGIN_PX, top, view->width - 2 * KYMO_COMPARE_MARGIN_PX,
                              round(view->height - top - AXIS_PX)};
    gboolean has_room = plot.width >= 240 && plot.height >= 10;
    kymo_compare_begin_view(view, cr);
    if (has_room && detail.benchmark != NULL)
        draw_benchmark(&detail, cr, plot);
    else if (has_room && list->selected != NULL)
        draw_name(&detail, cr, list->selected, plot);
    cairo_restore(cr);
}
