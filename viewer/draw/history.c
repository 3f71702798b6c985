#include "viewer/draw/history.h"

#include <math.h>

#include "viewer/draw/compare-parts.h"

#define LABELS_PX 84
#define TAGS_PX 24
#define DATES_PX 24
#define DATE_GAP_PX 150
#define VALUE_PX 96
#define CHANGE_PX 76
/* So that the jitter of a steady benchmark looks as small as it is. */
#define LEAST_SPARK_RATIO 1.4
#define LEAST_CHART_RATIO 1.15
#define MINUTE_NS INT64_C(60000000000)

typedef struct {
    const KymoHistorySeries *series;
    guint n_runs;
    KymoLogAxis axis;
    cairo_rectangle_t area;
} Plot;

static Plot plot_of(const KymoHistoryView *history, const KymoHistorySeries *series,
                    double least_ratio, cairo_rectangle_t area)
{
    Plot plot = {series, history->history->runs->len, {0, 1}, area};
    double low = INFINITY, high = 0;
    for (guint run = 0; run < plot.n_runs && series != NULL; run++) {
        low = fmin(low, series->points[run].typical);
        high = fmax(high, series->points[run].typical);
    }
    double spare = high > 0 ? sqrt(fmax(least_ratio * low / high, 1)) : 0;
    if (high > 0)
        plot.axis = kymo_log_axis_around(low / spare, high * spare);
    return plot;
}

static double x_of(const Plot *plot, guint run)
{
    return plot->area.x + (run + 0.5) * plot->area.width / plot->n_runs;
}

static double y_of(const Plot *plot, double value)
{
    double share = kymo_log_axis_share(plot->axis, value);
    return plot->area.y + (1 - CLAMP(share, 0, 1)) * plot->area.height;
}

/* Runs without a result break the line. */
static void draw_line(const Plot *plot, const KymoTheme *theme, cairo_t *cr, double width)
{
    const KymoHistoryPoint *points = plot->series->points;
    cairo_new_path(cr);
    for (guint run = 0; run < plot->n_runs; run++) {
        if (isnan(points[run].typical))
            continue;
        if (run == 0 || isnan(points[run - 1].typical))
            cairo_move_to(cr, x_of(plot, run) - 1, y_of(plot, points[run].typical));
        cairo_line_to(cr, x_of(plot, run), y_of(plot, points[run].typical));
    }
    kymo_set_color(cr, theme->accent, 1);
    cairo_set_line_width(cr, width);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke(cr);
    for (guint run = 0; run < plot->n_runs; run++)
        if (points[run].has_failed)
            kymo_fill_rectangle(cr, theme->error, round(x_of(plot, run)) - 1, plot->area.y, 2,
                                plot->area.height);
}

static cairo_rectangle_t chart_area(const KymoCompareView *view, const KymoHistoryView *history)
{
    double top = KYMO_COMPARE_HEADING_PX + TAGS_PX + 4;
    double left =
        history->selected && history->selected->counts_instructions ? 1.7 * LABELS_PX : LABELS_PX;
    return (cairo_rectangle_t){left, top, fmax(view->width - left - KYMO_COMPARE_MARGIN_PX, 1),
                               fmax(view->height - top - DATES_PX, 1)};
}

static char *format_date(const KymoHistoryRun *run, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(run->wall_ns / 1000000000);
    return time != NULL ? g_date_time_format(time, format) : g_strdup("");
}

char *kymo_history_label_run(const KymoHistory *history, guint index)
{
    gboolean needs_seconds = FALSE;
    for (guint run = 1; run < history->runs->len; run++)
        needs_seconds |= kymo_history_run(history, run)->wall_ns / MINUTE_NS ==
                         kymo_history_run(history, run - 1)->wall_ns / MINUTE_NS;
    return format_date(kymo_history_run(history, index), needs_seconds ? "%F %T" : "%F %H:%M");
}

static void draw_axes(const Plot *plot, const KymoHistory *history, const KymoTheme *theme,
                      cairo_t *cr)
{
    cairo_rectangle_t area = plot->area;
    g_autoptr(GArray) ticks = kymo_log_axis_ticks(plot->axis, 30 / area.height);
    for (guint i = 0; i < ticks->len; i++) {
        double value = g_array_index(ticks, double, i), y = round(y_of(plot, value));
        g_autofree char *label = kymo_history_format_value(plot->series, value);
        kymo_fill_rectangle(cr, theme->grid, area.x, y, area.width, 1);
        kymo_compare_text_right(cr, theme->dim_text, KYMO_FONT_SMALL, label, 0, y, area.x - 8);
    }
    guint step = (guint)ceil(DATE_GAP_PX * (double)plot->n_runs / area.width);
    for (guint run = 0; run < plot->n_runs; run++) {
        double x = round(x_of(plot, run)), between = round(x - area.width / plot->n_runs / 2);
        if (kymo_history_changes_machine(history, run)) {
            kymo_fill_rectangle(cr, theme->warning, between, area.y, 1, area.height);
            kymo_compare_text(cr, theme->warning, KYMO_FONT_SMALL, "another machine", between + 4,
                              area.y + area.height - 8, area.x + area.width);
        }
        if (run % step != 0 || x + DATE_GAP_PX / 2.4 > area.x + area.width + KYMO_COMPARE_MARGIN_PX)
            continue;
        g_autofree char *date = kymo_history_label_run(history, run);
        kymo_fill_rectangle(cr, theme->grid, x, area.y + area.height, 1, 4);
        kymo_set_color(cr, theme->dim_text, 1);
        kymo_label_draw_centered(cr, KYMO_FONT_SMALL, date, x, area.y + area.height + 13);
    }
}

static void draw_points(const Plot *plot, const KymoTheme *theme, cairo_t *cr)
{
    double step = plot->area.width / plot->n_runs, bar = CLAMP(round(step * 0.6), 1, 10);
    for (guint run = 0; run < plot->n_runs; run++) {
        const KymoHistoryPoint *point = &plot->series->points[run];
        if (isnan(point->typical))
            continue;
        double x = x_of(plot, run), top = y_of(plot, point->high);
        kymo_set_color(cr, theme->accent, 0.22);
        cairo_rectangle(cr, round(x - bar / 2), top, bar, y_of(plot, point->low) - top);
        cairo_fill(cr);
        if (step >= 4)
            kymo_compare_dot(cr, theme->accent, 1, x, y_of(plot, point->typical),
                             fmin(step / 3, 3));
    }
}

/* The earlier run's tag goes to the left and the later one's to the right, where there is room. */
static void draw_picks(const Plot *plot, const KymoHistoryView *history,
                       const KymoCompareView *view, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    KymoSide earlier = history->picked[KYMO_NEW] < history->picked[KYMO_BASE], later = !earlier;
    double top = KYMO_COMPARE_HEADING_PX + 4, widths[KYMO_SIDES], lefts[KYMO_SIDES];
    for (int side = 0; side < KYMO_SIDES; side++)
        widths[side] = round(kymo_label_width(KYMO_FONT_BOLD, kymo_side_title(side))) + 12;
    lefts[later] = fmin(round(x_of(plot, history->picked[later])), view->width - widths[later]);
    lefts[earlier] =
        fmin(round(x_of(plot, history->picked[earlier])) + 1, lefts[later] - 1) - widths[earlier];
    for (int side = 0; side < KYMO_SIDES; side++) {
        KymoColor color = side == KYMO_BASE ? theme->dim_text : theme->text;
        double x = x_of(plot, history->picked[side]),
               value = plot->series->points[history->picked[side]].typical;
        kymo_fill_rectangle(cr, color, round(x), top, 1, plot->area.y + plot->area.height - top);
        kymo_fill_rectangle(cr, color, lefts[side], top, widths[side], TAGS_PX - 4);
        kymo_compare_text(cr, theme->background, KYMO_FONT_BOLD, kymo_side_title(side),
                          lefts[side] + 6, top + TAGS_PX / 2.0 - 2, view->width);
        if (!isnan(value))
            kymo_compare_dot(cr, color, 1, round(x) + 0.5, y_of(plot, value), 4.5);
    }
}

void kymo_history_chart_draw(const KymoCompareView *view, const KymoHistoryView *history,
                             cairo_t *cr)
{
    Plot plot = plot_of(history, history->selected, LEAST_CHART_RATIO, chart_area(view, history));
    kymo_compare_begin_view(view, cr);
    if (plot.series != NULL) {
        kymo_compare_heading(
            view, cr, plot.series->name,
            "drag from one run to another to pick Base and New, or click and right-click",
            KYMO_COMPARE_MARGIN_PX, view->width);
        draw_axes(&plot, history->history, view->theme, cr);
        draw_line(&plot, view->theme, cr, 1.5);
        draw_points(&plot, view->theme, cr);
        draw_picks(&plot, history, view, cr);
    }
    cairo_restore(cr);
}

guint kymo_history_chart_pick(const KymoCompareView *view, const KymoHistoryView *history, double x)
{
    cairo_rectangle_t area = chart_area(view, history);
    guint n_runs = history->history->runs->len;
    return (guint)CLAMP((x - area.x) / area.width * n_runs, 0, n_runs - 1);
}

static char *format_point(const KymoHistorySeries *series, guint run)
{
    const KymoHistoryPoint *point = &series->points[run];
    return isnan(point->typical) ? g_strdup(point->has_failed ? "failed" : "none")
                                 : kymo_history_format_value(series, point->typical);
}

char *kymo_history_describe_run(const KymoHistoryView *history, guint index)
{
    const KymoHistoryRun *run = kymo_history_run(history->history, index);
    g_autofree char *value = history->selected ? format_point(history->selected, index) : NULL;
    g_autofree char *date = format_date(run, "%F %T");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s%s%s\n%s", run->title, value ? ": " : "", value ? value : "", date);
    if (*run->commit != '\0')
        g_string_append_printf(text, "\nCommit %s", run->commit);
    if (*run->machine != '\0')
        g_string_append_printf(text, "\n%s", run->machine);
    return g_string_free(text, FALSE);
}

static char *format_picked_change(const KymoHistoryView *history, const KymoHistorySeries *series)
{
    return kymo_format_change(series->points[history->picked[KYMO_NEW]].typical /
                                  series->points[history->picked[KYMO_BASE]].typical -
                              1);
}

char *kymo_history_describe_series(const KymoHistoryView *history, const KymoHistorySeries *series)
{
    g_autofree char *base = format_point(series, history->picked[KYMO_BASE]);
    g_autofree char *new = format_point(series, history->picked[KYMO_NEW]);
    g_autofree char *change = format_picked_change(history, series);
    return g_strchomp(g_strdup_printf("%s: %s → %s %s", series->name, base, new, change));
}

static double name_right(const KymoCompareView *view, const KymoHistoryView *history)
{
    gsize longest = 0;
    for (guint i = 0; i < history->history->series->len; i++)
        longest =
            MAX(longest, strlen(((KymoHistorySeries *)history->history->series->pdata[i])->name));
    return kymo_compare_name_right(view->width, longest);
}

static double values_left(const KymoCompareView *view)
{
    return round(view->width - KYMO_COMPARE_MARGIN_PX - CHANGE_PX - 2 * VALUE_PX);
}

static void draw_row(const KymoCompareView *view, cairo_t *cr, gconstpointer row, double y,
                     gconstpointer data)
{
    const KymoHistorySeries *series = row;
    const KymoHistoryView *history = data;
    const KymoTheme *theme = view->theme;
    double left = name_right(view, history) + 8, x = values_left(view);
    Plot plot = plot_of(history, series, LEAST_SPARK_RATIO,
                        (cairo_rectangle_t){left, y - 10, fmax(x - left, 1), 20});
    kymo_compare_text(cr, theme->text, KYMO_FONT_NORMAL, series->name, KYMO_COMPARE_MARGIN_PX, y,
                      name_right(view, history));
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_autofree char *value = format_point(series, history->picked[side]);
        kymo_fill_rectangle(cr, theme->neutral, round(x_of(&plot, history->picked[side])),
                            y - KYMO_COMPARE_ROW_PX / 2.0, 1, KYMO_COMPARE_ROW_PX);
        kymo_compare_text_right(cr, side == KYMO_BASE ? theme->dim_text : theme->text,
                                KYMO_FONT_NORMAL, value, x + 4, y, x + VALUE_PX);
        x += VALUE_PX;
    }
    g_autofree char *change = format_picked_change(history, series);
    kymo_compare_text_right(cr, theme->text, KYMO_FONT_NORMAL, change, x, y, x + CHANGE_PX);
    draw_line(&plot, theme, cr, 1.25);
}

void kymo_history_list_draw(const KymoCompareView *view, const KymoHistoryView *history,
                            cairo_t *cr)
{
    gboolean is_of_blocks = history->history->is_of_blocks;
    double y = KYMO_COMPARE_HEADING_PX / 2.0, x = values_left(view);
    kymo_compare_begin_view(view, cr);
    kymo_compare_heading(view, cr, is_of_blocks ? "Block" : "Benchmark",
                         is_of_blocks ? "mean duration" : NULL, KYMO_COMPARE_MARGIN_PX,
                         name_right(view, history));
    kymo_compare_heading(view, cr, "History", "each on its own scale",
                         name_right(view, history) + 8, x);
    for (int side = 0; side < KYMO_SIDES; side++)
        kymo_compare_text_right(cr, view->theme->dim_text, KYMO_FONT_BOLD, kymo_side_title(side), x,
                                y, x + (side + 1) * VALUE_PX);
    kymo_compare_text_right(cr, view->theme->dim_text, KYMO_FONT_BOLD, "Change", x, y,
                            view->width - KYMO_COMPARE_MARGIN_PX);
    kymo_compare_end_with_rows(
        view, cr,
        &(KymoCompareRows){history->rows, history->selected, "Nothing matches", draw_row, history});
}
