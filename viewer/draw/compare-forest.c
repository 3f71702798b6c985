/* Every benchmark's change and interval on one axis. */
#include <math.h>

#include "viewer/draw/compare-parts.h"

#define GAP_PX 16
#define VALUE_PX 84
#define CHANGE_PX 70
#define INTERVAL_PX 144
#define VERDICT_PX 96
#define LEAST_TICK_GAP_PX 46
/* The axis is even up to about this change and squeezed beyond, so 2% shows beside 100 times. */
#define EVEN_LOG_RATIO 0.08

typedef struct {
    double name_right, values_left, value_px, plot_left, plot_right, change_right, verdict_left;
    gboolean has_interval;
    double zero, scale;
} Forest;

static double bend(double change)
{
    return asinh(log1p(change) / EVEN_LOG_RATIO);
}

static double x_of(const Forest *forest, double change)
{
    return round(
        CLAMP(forest->zero + bend(change) * forest->scale, forest->plot_left, forest->plot_right));
}

static Forest lay_out(const KymoComparison *comparison, double width)
{
    Forest forest = {.has_interval = width >= 900, .value_px = VALUE_PX};
    double low = bend(-0.04), high = bend(0.04);
    gsize longest = 0;
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const KymoBenchmarkChange *benchmark = comparison->benchmarks->pdata[i];
        KymoChange change = benchmark->change;
        low = fmin(low,
                   bend(fmax(fmin(change.low, change.change), isnan(change.change) ? 0 : -0.999)));
        high = fmax(high,
                    bend(fmin(fmax(change.high, change.change), isnan(change.change) ? 0 : 999)));
        longest = MAX(longest, strlen(benchmark->name));
        if (benchmark->runs[KYMO_NEW].counts_instructions)
            forest.value_px = 1.7 * VALUE_PX;
    }
    forest.name_right = kymo_compare_name_right(width, longest);
    forest.values_left = forest.name_right;
    forest.plot_left = round(forest.values_left + 2 * forest.value_px + 2 * GAP_PX);
    forest.verdict_left = round(width - KYMO_COMPARE_MARGIN_PX - VERDICT_PX);
    forest.change_right = forest.verdict_left - GAP_PX - forest.has_interval * INTERVAL_PX;
    forest.plot_right = fmax(forest.change_right - CHANGE_PX - GAP_PX, forest.plot_left);
    forest.scale = (forest.plot_right - forest.plot_left) / (high - low) / 1.06;
    forest.zero = round(forest.plot_left + (0.03 * (high - low) - low) * forest.scale);
    return forest;
}

static void draw_axis(const KymoCompareView *view, cairo_t *cr, const Forest *forest)
{
    /* In the order in which they get room. */
    static const struct {
        double change;
        const char *label;
    } ticks[] = {{0, "0"},        {1, "×2"},      {-0.5, "-50%"}, {0.1, "+10%"},   {-0.1, "-10%"},
                 {9, "×10"},      {-0.9, "-90%"}, {99, "×100"},   {-0.99, "-99%"}, {0.25, "+25%"},
                 {-0.25, "-25%"}, {0.05, "+5%"},  {-0.05, "-5%"}, {0.5, "+50%"},   {3, "×4"},
                 {-0.75, "-75%"}, {0.02, "+2%"},  {-0.02, "-2%"}};
    const KymoTheme *theme = view->theme;
    double taken[G_N_ELEMENTS(ticks)];
    gsize n_taken = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(ticks); i++) {
        double x = x_of(forest, ticks[i].change);
        gboolean fits = x > forest->plot_left && x < forest->plot_right;
        for (gsize other = 0; other < n_taken; other++)
            fits = fits && fabs(x - taken[other]) >= LEAST_TICK_GAP_PX;
        if (!fits)
            continue;
        taken[n_taken++] = x;
        kymo_fill_rectangle(cr, i == 0 ? theme->dim_text : theme->grid, x, KYMO_COMPARE_HEADING_PX,
                            1, view->height);
        kymo_set_color(cr, theme->dim_text, 1);
        kymo_label_draw_centered(cr, KYMO_FONT_SMALL, ticks[i].label, x,
                                 KYMO_COMPARE_HEADING_PX / 2.0);
    }
}

static void draw_interval(const KymoTheme *theme, cairo_t *cr, const Forest *forest,
                          const KymoBenchmarkChange *benchmark, double y)
{
    KymoChange change = benchmark->change;
    gboolean is_open = benchmark->verdict == KYMO_VERDICT_INCONCLUSIVE;
    KymoColor color = is_open ? theme->dim_text : kymo_verdict_color(theme, benchmark->verdict);
    double band_left = x_of(forest, -benchmark->least_effect),
           x = x_of(forest, change.change) + 0.5;
    kymo_set_color(cr, theme->dim_text, 0.16);
    cairo_rectangle(cr, band_left, y - KYMO_COMPARE_ROW_PX / 2.0,
                    x_of(forest, benchmark->least_effect) - band_left + 1, KYMO_COMPARE_ROW_PX);
    cairo_fill(cr);
    if (!isnan(change.low)) {
        double from = x_of(forest, change.low), to = x_of(forest, change.high);
        kymo_fill_rectangle(cr, color, from, y - 1, to - from, 2);
        kymo_fill_rectangle(cr, color, from - 1, y - 4, 2, 8);
        kymo_fill_rectangle(cr, color, to, y - 4, 2, 8);
    }
    kymo_compare_dot(cr, color, 1, x, y, 4);
    if (is_open)
        kymo_compare_dot(cr, theme->background, 1, x, y, 2.5);
}

static void draw_row(const KymoCompareView *view, cairo_t *cr, gconstpointer row, double y,
                     gconstpointer data)
{
    const KymoBenchmarkChange *benchmark = row;
    const Forest *forest = data;
    const KymoTheme *theme = view->theme;
    KymoColor color = kymo_verdict_color(theme, benchmark->verdict);
    KymoFont font = color != theme->text ? KYMO_FONT_BOLD : KYMO_FONT_NORMAL;
    kymo_compare_text(cr, theme->text, KYMO_FONT_NORMAL, benchmark->name, KYMO_COMPARE_MARGIN_PX, y,
                      forest->name_right);
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoBenchmarkRun *run = &benchmark->runs[side];
        g_autofree char *value = kymo_benchmark_format_value(run, run->typical_ns);
        double left = forest->values_left + side * forest->value_px;
        kymo_compare_text_right(cr, side == KYMO_BASE ? theme->dim_text : theme->text,
                                KYMO_FONT_NORMAL, value, left + 4, y, left + forest->value_px);
    }
    g_autofree char *verdict = g_strconcat(kymo_verdict_name(benchmark->verdict),
                                           benchmark->is_cold ? ", cold" : "", NULL);
    kymo_compare_text(cr, benchmark->verdict == KYMO_VERDICT_INCONCLUSIVE ? theme->dim_text : color,
                      font, verdict, forest->verdict_left, y, view->width);
    if (isnan(benchmark->change.change)) {
        kymo_compare_text(cr, color, KYMO_FONT_NORMAL, benchmark->note ? benchmark->note : "",
                          forest->plot_left, y, forest->verdict_left - GAP_PX);
        return;
    }
    draw_interval(theme, cr, forest, benchmark, y);
    g_autofree char *change = kymo_format_change(benchmark->change.change);
    g_autofree char *interval = kymo_format_interval(benchmark->change);
    kymo_compare_text_right(cr, color, font, change, forest->plot_right, y, forest->change_right);
    kymo_compare_text_right(cr, theme->dim_text, KYMO_FONT_NORMAL,
                            forest->has_interval ? interval : "", forest->change_right + 4, y,
                            forest->verdict_left - GAP_PX);
}

void kymo_compare_forest_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr)
{
    Forest forest = lay_out(list->comparison, view->width);
    KymoColor ink = view->theme->dim_text;
    double y = KYMO_COMPARE_HEADING_PX / 2.0;
    kymo_compare_begin_view(view, cr);
    kymo_compare_heading(view, cr, "Benchmark", "worst first", KYMO_COMPARE_MARGIN_PX,
                         forest.name_right + VALUE_PX / 3.0);
    for (int side = 0; side < KYMO_SIDES; side++)
        kymo_compare_text_right(cr, ink, KYMO_FONT_BOLD, kymo_side_title(side), 0, y,
                                forest.values_left + (side + 1) * forest.value_px);
    kymo_compare_text_right(cr, ink, KYMO_FONT_BOLD, "Change", 0, y, forest.change_right);
    kymo_compare_text_right(cr, ink, KYMO_FONT_BOLD, forest.has_interval ? "Interval" : "", 0, y,
                            forest.verdict_left - GAP_PX);
    kymo_compare_heading(view, cr, "Verdict", NULL, forest.verdict_left, view->width);
    if (list->rows->len > 0)
        draw_axis(view, cr, &forest);
    kymo_compare_end_with_rows(
        view, cr,
        &(KymoCompareRows){list->rows, list->selected, "No benchmark matches", draw_row, &forest});
}
