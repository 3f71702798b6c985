#include "viewer/draw/histogram.h"

#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/labels.h"

#define MARGIN_PX 14
#define PLOT_LEFT_PX 56
#define PLOT_TOP_PX 76
#define AXIS_PX 26
#define TICK_ROOM_PX 70

static const char *const percentile_names[KYMO_N_PERCENTILES] = {"median", "p90", "p99"};

static const KymoBar *bar_at(const KymoHistogram *histogram, guint index)
{
    return &g_array_index(histogram->durations->bars, KymoBar, index);
}

/* Zero stands one doubling before 1 ns. */
static double log_of(double ns)
{
    return log(fmax(ns, 0.5));
}

/* The logarithm at one end of the time axis, which spans at least a doubling. */
static double axis_end(const KymoHistogram *histogram, gboolean is_right)
{
    double low = log_of((double)bar_at(histogram, 0)->low_ns);
    double high = log_of((double)bar_at(histogram, histogram->durations->bars->len - 1)->high_ns);
    double padding = fmax(G_LN2 - (high - low), 0) / 2;
    return is_right ? high + padding : low - padding;
}

static double x_of(const KymoHistogram *histogram, double ns)
{
    double low = axis_end(histogram, FALSE), high = axis_end(histogram, TRUE);
    double room = histogram->width - PLOT_LEFT_PX - 2 * MARGIN_PX;
    return round(PLOT_LEFT_PX + (log_of(ns) - low) / (high - low) * room);
}

/* A single block among millions still gets a bar. */
static double y_of(const KymoHistogram *histogram, double count, double most)
{
    double bottom = histogram->height - AXIS_PX;
    return round(bottom - log(2 * count) / log(2 * most) * fmax(bottom - PLOT_TOP_PX, 0));
}

static void draw_count_axis(const KymoHistogram *histogram, cairo_t *cr, double most)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
    double last_y = INFINITY;
    for (int power = 0; pow(10, power) <= most; power++) {
        double y = y_of(histogram, pow(10, power), most);
        if (last_y - y < 16)
            continue;
        last_y = y;
        kymo_fill_rectangle(cr, histogram->theme->grid, PLOT_LEFT_PX, y,
                            histogram->width - PLOT_LEFT_PX - 2 * MARGIN_PX, 1);
        g_autofree char *text = g_strdup_printf("%.0f%s", pow(10, power % 3), suffixes[power / 3]);
        kymo_set_color(cr, histogram->theme->dim_text, 1);
        kymo_label_draw(cr, KYMO_FONT_SMALL, text,
                        PLOT_LEFT_PX - 8 - kymo_label_width(KYMO_FONT_SMALL, text), y,
                        PLOT_LEFT_PX);
    }
}

/* Tries the roundest values first, and keeps those that have room. */
static void draw_time_axis(const KymoHistogram *histogram, cairo_t *cr)
{
    static const int steps[] = {1000, 500, 200, 100, 50, 10}; /* of the leading three digits */
    double low = exp(axis_end(histogram, FALSE)), high = exp(axis_end(histogram, TRUE));
    double bottom = histogram->height - AXIS_PX;
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(double));
    for (gsize i = 0; i < G_N_ELEMENTS(steps) && (i < 3 || taken->len < 4); i++) {
        for (int power = (int)log10(fmax(low, 1)) - 1; pow(10, power) <= high; power++) {
            for (int digits = MAX(steps[i], 100); digits <= 1000; digits += steps[i]) {
                double ns = round(digits * pow(10, power - 2)), x = x_of(histogram, ns);
                gboolean fits = ns >= low && ns <= high && (steps[i] != 200 || digits == 200);
                for (guint other = 0; fits && other < taken->len; other++)
                    fits = fabs(g_array_index(taken, double, other) - x) >= TICK_ROOM_PX;
                if (!fits)
                    continue;
                g_array_append_val(taken, x);
                g_autofree char *text = kymo_format_duration(ns);
                kymo_fill_rectangle(cr, histogram->theme->dim_text, x, bottom, 1, 4);
                kymo_label_draw_centered(cr, KYMO_FONT_SMALL, text, x, bottom + 14);
            }
        }
    }
    kymo_fill_rectangle(cr, histogram->theme->dim_text, PLOT_LEFT_PX, bottom,
                        x_of(histogram, high) - PLOT_LEFT_PX, 1);
}

static void draw_bars(const KymoHistogram *histogram, cairo_t *cr)
{
    const KymoTheme *theme = histogram->theme;
    double most = 1, bottom = histogram->height - AXIS_PX;
    for (guint i = 0; i < histogram->durations->bars->len; i++)
        most = fmax(most, (double)bar_at(histogram, i)->count);
    draw_count_axis(histogram, cr, most);
    for (guint i = 0; i < histogram->durations->bars->len; i++) {
        const KymoBar *bar = bar_at(histogram, i);
        if (bar->count == 0)
            continue;
        double left = x_of(histogram, (double)bar->low_ns);
        double width = fmax(x_of(histogram, (double)bar->high_ns) - left - 1, 1);
        double top = y_of(histogram, (double)bar->count, most);
        gboolean is_picked = (int)i == histogram->picked;
        if (is_picked)
            kymo_fill_rectangle(cr, kymo_color_mix(theme->background, theme->text, 0.12), left,
                                PLOT_TOP_PX, width, bottom - PLOT_TOP_PX);
        kymo_fill_rectangle(
            cr, is_picked ? theme->text : kymo_descriptor_color(theme, histogram->descriptor), left,
            top, width, bottom - top);
    }
}

static void draw_marks(const KymoHistogram *histogram, cairo_t *cr)
{
    const KymoTheme *theme = histogram->theme;
    double bottom = histogram->height - AXIS_PX, free_x = 0;
    for (int i = 0; i < KYMO_N_PERCENTILES; i++) {
        double x = x_of(histogram, histogram->durations->percentiles[i].ns);
        double width = kymo_label_width(KYMO_FONT_SMALL, percentile_names[i]);
        kymo_fill_rectangle(cr, theme->text, x, PLOT_TOP_PX - 6, 1, bottom - PLOT_TOP_PX + 6);
        double room = (KYMO_N_PERCENTILES - 1 - i) * 30;
        x = fmax(fmin(x - width / 2, histogram->width - width - 4 - room), free_x);
        free_x = x +
                 kymo_label_draw(cr, KYMO_FONT_SMALL, percentile_names[i], x, PLOT_TOP_PX - 14,
                                 width + 1) +
                 6;
    }
    if (histogram->marked_ns < histogram->durations->min_ns ||
        histogram->marked_ns > histogram->durations->max_ns)
        return;
    double x = x_of(histogram, (double)histogram->marked_ns);
    double width = kymo_label_width(KYMO_FONT_SMALL, "selected") + 10;
    double left = fmin(x, histogram->width - width);
    kymo_fill_rectangle(cr, theme->accent, x, PLOT_TOP_PX, 2, bottom - PLOT_TOP_PX);
    kymo_fill_rectangle(cr, theme->accent, left, PLOT_TOP_PX, width, 16);
    kymo_set_color(cr, kymo_label_color(theme->accent), 1);
    kymo_label_draw(cr, KYMO_FONT_SMALL, "selected", left + 5, PLOT_TOP_PX + 8, width);
}

static void append_figure(GString *text, const char *name, KymoEstimate value)
{
    g_autofree char *time = kymo_format_duration(value.ns);
    g_string_append_printf(text, "%s%s %s", text->len > 0 ? "  ·  " : "", name, time);
    if (value.error_ns > 0)
        g_string_append_printf(text, " ±0.%.0f%%", ceil(1000 * value.error_ns / value.ns));
}

char *kymo_durations_format_count(const KymoDurations *durations, gint64 count)
{
    return durations->are_spans ? kymo_format_quantity(count, "span", "spans")
                                : kymo_format_quantity(count, "block", "blocks");
}

static char *describe_count(const KymoDurations *durations)
{
    g_autofree char *count = kymo_durations_format_count(durations, durations->count);
    g_autofree char *unfinished = kymo_format_count(durations->n_unfinished);
    return durations->n_unfinished > 0 ? g_strdup_printf("%s, %s unfinished", count, unfinished)
                                       : g_steal_pointer(&count);
}

static char *describe_extremes(const KymoDurations *durations)
{
    g_autofree char *count = describe_count(durations);
    GString *text = g_string_new(count);
    if (durations->count > 0) {
        append_figure(text, "min", (KymoEstimate){(double)durations->min_ns, 0});
        append_figure(text, "mean", (KymoEstimate){durations->mean_ns, 0});
        append_figure(text, "max", (KymoEstimate){(double)durations->max_ns, 0});
    }
    return g_string_free(text, FALSE);
}

static char *describe_percentiles(const KymoDurations *durations)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < KYMO_N_PERCENTILES && durations->count > 0; i++)
        append_figure(text, percentile_names[i], durations->percentiles[i]);
    return g_string_free(text, FALSE);
}

char *kymo_durations_describe(const KymoDurations *durations)
{
    g_autofree char *extremes = describe_extremes(durations);
    g_autofree char *percentiles = describe_percentiles(durations);
    return g_strconcat(extremes, *percentiles ? "  ·  " : "", percentiles, NULL);
}

char *kymo_bar_describe(const KymoDurations *durations, const KymoBar *bar)
{
    g_autofree char *count = kymo_durations_format_count(durations, bar->count);
    g_autofree char *low = kymo_format_duration((double)bar->low_ns);
    g_autofree char *high = kymo_format_duration((double)bar->high_ns - 1);
    return g_str_equal(low, high) ? g_strdup_printf("%s of %s", count, low)
                                  : g_strdup_printf("%s from %s to %s", count, low, high);
}

void kymo_histogram_draw(const KymoHistogram *histogram, cairo_t *cr)
{
    const KymoTheme *theme = histogram->theme;
    double room = histogram->width - 2 * MARGIN_PX;
    g_autofree char *extremes = describe_extremes(histogram->durations);
    g_autofree char *percentiles = describe_percentiles(histogram->durations);
    kymo_fill_rectangle(cr, theme->background, 0, 0, histogram->width, histogram->height);
    kymo_set_color(cr, theme->text, 1);
    double used =
        kymo_label_draw(cr, KYMO_FONT_BOLD, histogram->descriptor->name, MARGIN_PX, 18, room / 2);
    kymo_label_draw(cr, KYMO_FONT_NORMAL, percentiles, MARGIN_PX, 39, room);
    kymo_set_color(cr, theme->dim_text, 1);
    kymo_label_draw(cr, KYMO_FONT_NORMAL, extremes, MARGIN_PX + used + 12, 18, room - used - 12);
    if (histogram->durations->count == 0)
        return;
    draw_bars(histogram, cr);
    draw_time_axis(histogram, cr);
    draw_marks(histogram, cr);
}

int kymo_histogram_pick(const KymoHistogram *histogram, double x)
{
    for (guint i = 0; i < histogram->durations->bars->len; i++) {
        const KymoBar *bar = bar_at(histogram, i);
        if (bar->count > 0 && x >= x_of(histogram, (double)bar->low_ns) &&
            x < x_of(histogram, (double)bar->high_ns))
            return (int)i;
    }
    return KYMO_NO_BAR;
}
