#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/compare-parts.h"

#define BENCHMARK_PX KYMO_COMPARE_BENCHMARK_PX
#define NAME_PX 30
#define GAP_PX 20
#define VERDICT_PX 170

/* Where the columns start and end. */
typedef struct {
    double name_right, plot_left, plot_right, interval_left, interval_right, verdict_left, right;
} Columns;

static Columns columns_of(double width)
{
    Columns columns = {.right = width - KYMO_COMPARE_MARGIN_PX};
    columns.name_right = round(CLAMP(width * 0.22, 120, 340));
    columns.plot_left = columns.name_right + GAP_PX;
    columns.verdict_left = round(columns.right - VERDICT_PX);
    columns.interval_right = columns.verdict_left - GAP_PX;
    columns.interval_left = round(columns.interval_right - width * 0.17);
    columns.plot_right = columns.interval_left - GAP_PX;
    return columns;
}

static KymoColor verdict_color(const KymoTheme *theme, KymoVerdict verdict)
{
    switch (verdict) {
    case KYMO_VERDICT_SLOWER:
        return theme->slower;
    case KYMO_VERDICT_FASTER:
        return theme->faster;
    case KYMO_VERDICT_FAILED:
        return theme->error;
    default:
        return theme->text;
    }
}

/* The logarithm at either end of the interval axis, which all rows share. */
static double interval_reach(const KymoComparison *comparison)
{
    double reach = 0.05;
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        KymoChange change = ((KymoBenchmarkChange *)comparison->benchmarks->pdata[i])->change;
        reach = fmax(reach, fmax(-log1p(fmin(change.low, change.change)),
                                 log1p(fmax(change.high, change.change))));
    }
    return reach * 1.08;
}

static void draw_interval(const KymoCompareView *view, cairo_t *cr, KymoChange change,
                          KymoColor color, double reach, double top)
{
    Columns columns = columns_of(view->width);
    double half = (columns.interval_right - columns.interval_left) / 2, scale = half / reach;
    double zero = round(columns.interval_left + half), middle = top + BENCHMARK_PX / 2.0;
    double band = fmin(log1p(view->comparison->least_effect) * scale, half);
    kymo_fill_rectangle(cr, view->theme->grid, zero - band, top, 2 * band + 1, BENCHMARK_PX);
    kymo_fill_rectangle(cr, view->theme->dim_text, zero, top, 1, BENCHMARK_PX);
    if (!isnan(change.low)) {
        double from = round(zero + log1p(change.low) * scale);
        double to = round(zero + log1p(change.high) * scale);
        kymo_fill_rectangle(cr, color, from, middle - 1, to - from, 2);
        kymo_fill_rectangle(cr, color, from - 1, middle - 6, 2, 12);
        kymo_fill_rectangle(cr, color, to - 1, middle - 6, 2, 12);
    }
    if (!isnan(change.change)) {
        kymo_set_color(cr, color, 1);
        cairo_new_path(cr);
        cairo_arc(cr, zero + log1p(change.change) * scale, middle, 4, 0, 2 * G_PI);
        cairo_fill(cr);
    }
}

static char *format_step(double base_ns, double new_ns)
{
    g_autofree char *base = isnan(base_ns) ? g_strdup("none") : kymo_format_duration(base_ns);
    g_autofree char *new = isnan(new_ns) ? g_strdup("none") : kymo_format_duration(new_ns);
    return g_strdup_printf("%s → %s", base, new);
}

static void draw_benchmark(const KymoCompareView *view, cairo_t *cr,
                           const KymoBenchmarkChange *benchmark, double reach, double top)
{
    const KymoTheme *theme = view->theme;
    Columns columns = columns_of(view->width);
    KymoColor color = verdict_color(theme, benchmark->verdict);
    double upper = top + BENCHMARK_PX / 2.0 - 10, lower = upper + 20;
    if (benchmark == view->selected)
        kymo_fill_rectangle(cr, kymo_color_mix(theme->background, theme->accent, 0.12), 0, top,
                            view->width, BENCHMARK_PX);

    g_autofree char *step =
        format_step(benchmark->runs[KYMO_BASE].typical_ns, benchmark->runs[KYMO_NEW].typical_ns);
    kymo_compare_text(cr, theme->text, KYMO_FONT_BOLD, benchmark->name, KYMO_COMPARE_MARGIN_PX,
                      upper, columns.name_right);
    kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL, step, KYMO_COMPARE_MARGIN_PX, lower,
                      columns.name_right);
    kymo_compare_draw_distributions(cr, theme, benchmark, (KymoColor[]){theme->dim_text, color},
                                    (cairo_rectangle_t){columns.plot_left, top + 6,
                                                        columns.plot_right - columns.plot_left,
                                                        BENCHMARK_PX - 10});

    g_autofree char *change = kymo_format_change(benchmark->change.change);
    g_autofree char *interval = kymo_format_interval(benchmark->change);
    /* A failure's reason takes the place of the interval. */
    double left =
        benchmark->verdict == KYMO_VERDICT_FAILED ? columns.interval_left : columns.verdict_left;
    if (benchmark->verdict != KYMO_VERDICT_FAILED)
        draw_interval(view, cr, benchmark->change, color, reach, top);
    double x = kymo_compare_text(cr, color, KYMO_FONT_BOLD, kymo_verdict_name(benchmark->verdict),
                                 left, upper, columns.right);
    kymo_compare_text(cr, color, KYMO_FONT_NORMAL, change, x + 8, upper, columns.right);
    kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL,
                      benchmark->note != NULL ? benchmark->note : interval, left, lower,
                      columns.right);
    kymo_fill_rectangle(cr, theme->grid, 0, top + BENCHMARK_PX - 1, view->width, 1);
}

static double total_or_nan(const KymoNameChange *name, KymoSide side)
{
    return name->count[side] > 0 ? (double)name->total_ns[side] : NAN;
}

static void draw_name(const KymoCompareView *view, cairo_t *cr, const KymoNameChange *name,
                      double longest_ns, double top)
{
    const KymoTheme *theme = view->theme;
    Columns columns = columns_of(view->width);
    double middle = top + NAME_PX / 2.0, room = columns.plot_right - columns.plot_left;
    kymo_compare_text(cr, theme->text, KYMO_FONT_NORMAL, name->name, KYMO_COMPARE_MARGIN_PX, middle,
                      columns.name_right);
    for (int side = 0; side < KYMO_SIDES && room > 0; side++)
        kymo_fill_rectangle(cr, side == KYMO_BASE ? theme->neutral : theme->text, columns.plot_left,
                            middle - 8 + 8 * side,
                            ceil((double)name->total_ns[side] / longest_ns * room), 7);
    g_autofree char *step =
        format_step(total_or_nan(name, KYMO_BASE), total_or_nan(name, KYMO_NEW));
    g_autofree char *change = kymo_name_figure_format_change(name, KYMO_FIGURE_TOTAL);
    kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL, step, columns.interval_left, middle,
                      columns.verdict_left - 4);
    kymo_compare_text(cr, theme->text, KYMO_FONT_NORMAL, change, columns.verdict_left, middle,
                      columns.right);
    kymo_fill_rectangle(cr, theme->grid, 0, top + NAME_PX - 1, view->width, 1);
}

static void draw_heading(const KymoCompareView *view, cairo_t *cr)
{
    Columns columns = columns_of(view->width);
    gboolean judged = view->comparison->benchmarks->len > 0;
    KymoColor ink = view->theme->dim_text;
    double y = KYMO_COMPARE_HEADING_PX / 2.0;
    kymo_compare_text(cr, ink, KYMO_FONT_BOLD, judged ? "Benchmark" : "Name",
                      KYMO_COMPARE_MARGIN_PX, y, columns.name_right);
    double x = kymo_compare_text(cr, ink, KYMO_FONT_BOLD, judged ? "Samples" : "Total time",
                                 columns.plot_left, y, columns.plot_right);
    kymo_compare_text(cr, ink, KYMO_FONT_SMALL,
                      judged ? "base grey, new outlined, a tick for each process"
                             : "base above, new below",
                      x + 8, y, columns.plot_right);
    kymo_compare_text(cr, ink, KYMO_FONT_BOLD, judged ? "Verdict" : "Change", columns.verdict_left,
                      y, columns.right);
    kymo_set_color(cr, ink, 1);
    if (judged)
        kymo_label_draw_centered(cr, KYMO_FONT_SMALL, "← faster     slower →",
                                 (columns.interval_left + columns.interval_right) / 2, y);
}

static double names_top(const KymoComparison *comparison)
{
    return KYMO_COMPARE_HEADING_PX + (double)comparison->benchmarks->len * BENCHMARK_PX;
}

void kymo_compare_rows_draw(const KymoCompareView *view, cairo_t *cr)
{
    const KymoComparison *comparison = view->comparison;
    kymo_compare_begin_view(view, cr);
    draw_heading(view, cr);
    kymo_compare_clip_to_rows(view, cr);

    double reach = interval_reach(comparison), longest_ns = 1;
    double top = KYMO_COMPARE_HEADING_PX - round(view->scroll_y);
    for (guint i = 0; i < comparison->benchmarks->len; i++, top += BENCHMARK_PX)
        if (top > -BENCHMARK_PX && top < view->height)
            draw_benchmark(view, cr, comparison->benchmarks->pdata[i], reach, top);
    for (guint i = 0; i < comparison->names->len; i++) {
        const KymoNameChange *name = comparison->names->pdata[i];
        longest_ns = fmax(longest_ns, (double)MAX(name->total_ns[0], name->total_ns[1]));
    }
    for (guint i = 0; i < comparison->names->len && top < view->height; i++, top += NAME_PX)
        if (top > -NAME_PX)
            draw_name(view, cr, comparison->names->pdata[i], longest_ns, top);
    cairo_restore(cr);
}

double kymo_compare_rows_measure(const KymoComparison *comparison)
{
    return names_top(comparison) + (double)comparison->names->len * NAME_PX;
}

const KymoBenchmarkChange *kymo_compare_rows_pick(const KymoCompareView *view, double y)
{
    return kymo_compare_row_at(view, view->comparison->benchmarks, KYMO_COMPARE_HEADING_PX,
                               BENCHMARK_PX, y);
}

static char *describe_benchmark(const KymoBenchmarkChange *benchmark)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", benchmark->name, kymo_verdict_name(benchmark->verdict));
    if (benchmark->note != NULL)
        g_string_append_printf(text, " (%s)", benchmark->note);
    g_autofree char *change = kymo_format_change(benchmark->change.change);
    g_autofree char *interval = kymo_format_interval(benchmark->change);
    if (interval[0] != '\0')
        g_string_append_printf(text, "\nChange %s, within %s", change, interval);
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoBenchmarkRun *run = &benchmark->runs[side];
        if (isnan(run->typical_ns))
            continue;
        g_autofree char *typical = kymo_format_duration(run->typical_ns);
        g_autofree char *samples = kymo_format_quantity(run->sample_ns->len, "sample", "samples");
        g_autofree char *processes =
            kymo_format_quantity(run->process_ns->len, "process", "processes");
        g_string_append_printf(text, "\n%s: %s, from %s in %s", kymo_side_title(side), typical,
                               samples, processes);
    }
    return g_string_free(text, FALSE);
}

static char *describe_name(const KymoNameChange *name)
{
    GString *text = g_string_new(name->name);
    for (int side = 0; side < KYMO_SIDES; side++)
        kymo_compare_append_totals(text, side, name->count[side], (double)name->total_ns[side],
                                   (double)name->self_ns[side]);
    return g_string_free(text, FALSE);
}

char *kymo_compare_rows_describe(const KymoCompareView *view, double y)
{
    const KymoBenchmarkChange *benchmark = kymo_compare_rows_pick(view, y);
    const KymoNameChange *name =
        kymo_compare_row_at(view, view->comparison->names, names_top(view->comparison), NAME_PX, y);
    if (benchmark != NULL)
        return describe_benchmark(benchmark);
    return name != NULL ? describe_name(name) : NULL;
}
