#include "viewer/draw/frame-chart.h"

#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"
#include "viewer/draw/compare.h"
#include "viewer/draw/pixels.h"
#include "viewer/draw/timeline-track.h"

#define HEADROOM_PX 22
#define SPIKE_PX 3
#define SPIKE_SLACK_PX 5

static gint64 low_ns(const KymoFrameChart *chart)
{
    return MAX(MIN((gint64)chart->frames->median_ns / 3, chart->budget_ns / 2), 1);
}

static gint64 high_ns(const KymoFrameChart *chart)
{
    return MAX(MAX(chart->frames->worst.dur_ns, chart->budget_ns), 2 * low_ns(chart));
}

static int y_of(const KymoFrameChart *chart, gint64 dur_ns)
{
    double low = (double)low_ns(chart);
    double share = log(MAX((double)dur_ns, low) / low) / log((double)high_ns(chart) / low);
    int bottom = chart->view->height - 2;
    return bottom - (int)lround(share * (bottom - KYMO_TIMELINE_RULER_PX - HEADROOM_PX));
}

KymoRunQuery kymo_frame_chart_plan(const KymoFrameChart *chart, int margin_px)
{
    g_autoptr(KymoSliceQuery) plan = kymo_timeline_view_plan(chart->view, margin_px);
    return (KymoRunQuery){
        chart->frames->lane, KYMO_STREAM_BLOCKS, plan->from_ns, plan->to_ns, plan->pixel_ns, 0, 0};
}

static void draw_scale(const KymoFrameChart *chart, cairo_t *cr)
{
    const KymoTimelineView *view = chart->view;
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    static const int steps[] = {1, 2, 5};
    int decade_px = y_of(chart, low_ns(chart)) - y_of(chart, 10 * low_ns(chart));
    int previous_y = view->height + 8;
    for (gint64 power = 1; power <= high_ns(chart); power *= 10) {
        for (int i = 0; i < (decade_px >= 60 ? 3 : 1); i++) {
            gint64 dur_ns = power * steps[i];
            int y = y_of(chart, dur_ns);
            if (dur_ns <= low_ns(chart) || y < KYMO_TIMELINE_RULER_PX + 8 || previous_y - y < 16)
                continue;
            previous_y = y;
            kymo_fill_rectangle(cr, view->theme->grid, gutter, y, view->width - gutter, 1);
            g_autofree char *label = kymo_format_instant(dur_ns);
            double width = kymo_label_width(KYMO_FONT_SMALL, label);
            kymo_set_color(cr, view->theme->dim_text, 1);
            kymo_label_draw(cr, KYMO_FONT_SMALL, label, gutter - 6 - width, y, width);
        }
    }
}

static void draw_figures(const KymoFrameChart *chart, cairo_t *cr)
{
    enum { ROW_PX = 36, WIDTH_PX = 104 };
    const KymoFrames *frames = chart->frames;
    const char *const titles[] = {"Median", "99th percentile", "Worst"};
    const double values[] = {frames->median_ns, frames->p99_ns, (double)frames->worst.dur_ns};
    for (int i = 0, y = KYMO_TIMELINE_RULER_PX + 12; i < 3; i++, y += ROW_PX) {
        g_autofree char *value = kymo_format_duration(values[i]);
        kymo_set_color(cr, chart->view->theme->dim_text, 1);
        kymo_label_draw(cr, KYMO_FONT_SMALL, titles[i], 14, y, WIDTH_PX);
        kymo_set_color(cr, chart->view->theme->text, 1);
        kymo_label_draw(cr, KYMO_FONT_BOLD, value, 14, y + 15, WIDTH_PX);
    }
}

static void draw_bar(const KymoFrameChart *chart, KymoPixels *pixels, const KymoRun *run,
                     KymoColor color, int least_px)
{
    int left = (int)floor(kymo_timeline_view_x(chart->view, run->start_ns));
    int right = (int)floor(kymo_timeline_view_x(chart->view, run->end_ns));
    right -= run->count == 1 && right - left > 6;
    left -= right - left < least_px ? least_px / 2 : 0;
    kymo_pixels_fill(pixels, color, left, y_of(chart, run->longest_ns), MAX(right, left + least_px),
                     chart->view->height);
}

static void draw_bars(const KymoFrameChart *chart, cairo_t *cr)
{
    const KymoTheme *theme = chart->view->theme;
    KymoColor calm = kymo_color_mix(theme->neutral, theme->faster, 0.5);
    KymoPixels pixels = kymo_pixels_begin(cr);
    /* Those over the budget go on top. */
    for (int is_over = 0; is_over <= 1; is_over++)
        for (const KymoRun *run = chart->runs->runs; run < chart->runs->runs + chart->runs->n_runs;
             run++)
            if ((run->longest_ns > chart->budget_ns) == is_over)
                draw_bar(chart, &pixels, run, is_over ? theme->slower : calm,
                         is_over ? SPIKE_PX : 1);
    kymo_pixels_end(&pixels);
}

static void draw_budget(const KymoFrameChart *chart, cairo_t *cr)
{
    const KymoTimelineView *view = chart->view;
    int y = y_of(chart, chart->budget_ns);
    for (int x = KYMO_TIMELINE_GUTTER_PX; x < view->width; x += 10)
        cairo_rectangle(cr, x, y, 6, 1);
    kymo_set_color(cr, view->theme->text, 0.8);
    cairo_fill(cr);
    g_autofree char *length = kymo_format_duration((double)chart->budget_ns);
    g_autofree char *label = g_strconcat("budget ", length, NULL);
    double width = ceil(kymo_label_width(KYMO_FONT_SMALL, label));
    kymo_set_color(cr, view->theme->background, 0.7);
    cairo_rectangle(cr, view->width - width - 12, y - 17, width + 8, 16);
    cairo_fill(cr);
    kymo_set_color(cr, view->theme->text, 1);
    kymo_label_draw(cr, KYMO_FONT_SMALL, label, view->width - width - 8, y - 9, width);
}

static void mark_chosen(const KymoFrameChart *chart, cairo_t *cr)
{
    const KymoFoundBlock *frame = &chart->chosen;
    double left = floor(kymo_timeline_view_x(chart->view, frame->start_ns));
    double right = floor(kymo_timeline_view_x(chart->view, frame->start_ns + frame->dur_ns));
    double top = y_of(chart, frame->dur_ns), middle = floor((left + right) / 2);
    kymo_set_color(cr, chart->view->theme->text, 1);
    cairo_set_line_width(cr, 1);
    cairo_rectangle(cr, MIN(left, middle - 2) - 0.5, top - 0.5, MAX(right - left, 5),
                    chart->view->height);
    cairo_stroke(cr);
    cairo_move_to(cr, middle, top - 4);
    cairo_rel_line_to(cr, -6, -9);
    cairo_rel_line_to(cr, 12, 0);
    cairo_fill(cr);
}

void kymo_frame_chart_draw(const KymoFrameChart *chart, cairo_t *cr)
{
    const KymoTimelineView *view = chart->view;
    const int gutter = KYMO_TIMELINE_GUTTER_PX;

    kymo_fill_rectangle(cr, view->theme->panel, 0, 0, gutter, view->height);
    kymo_backdrop_draw(view, cr, KYMO_TIMELINE_RULER_PX, view->height);
    kymo_ruler_draw(view, cr);
    kymo_fill_rectangle(cr, view->theme->grid, gutter - 1, 0, 1, view->height);
    if (chart->frames->count == 0)
        return;
    draw_scale(chart, cr);
    draw_figures(chart, cr);
    cairo_save(cr);
    cairo_rectangle(cr, gutter, 0, view->width - gutter, view->height);
    cairo_clip(cr);
    if (chart->runs != NULL)
        draw_bars(chart, cr);
    draw_budget(chart, cr);
    if (chart->chosen.thread != 0)
        mark_chosen(chart, cr);
    kymo_marks_draw(view, cr);
    cairo_restore(cr);
}

const KymoRun *kymo_frame_chart_pick(const KymoFrameChart *chart, double x)
{
    if (chart->runs == NULL || x < KYMO_TIMELINE_GUTTER_PX)
        return NULL;
    const KymoRun *runs = chart->runs->runs;
    const KymoRun *picked =
        kymo_timeline_view_find_run(chart->view, runs, chart->runs->n_runs, x, SPIKE_SLACK_PX);
    gint64 least_ns = picked ? picked->longest_ns + picked->longest_ns / 2 : G_MAXINT64;
    for (const KymoRun *run = runs; run < runs + chart->runs->n_runs; run++) {
        if (run->longest_ns > least_ns &&
            kymo_timeline_view_find_run(chart->view, run, 1, x, SPIKE_SLACK_PX) != NULL) {
            picked = run;
            least_ns = run->longest_ns;
        }
    }
    return picked;
}

char *kymo_frame_describe(const KymoFrames *frames, const KymoFoundBlock *frame)
{
    g_autofree char *number = kymo_format_count(frame->ordinal);
    g_autofree char *length = kymo_format_duration((double)frame->dur_ns);
    char ratio[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(ratio, sizeof ratio, "%.1f", (double)frame->dur_ns / MAX(frames->median_ns, 1));
    return g_strdup_printf("Frame %s took %s, %s times the median", number, length, ratio);
}

gboolean kymo_frames_draw_page(KymoTrace *trace, KymoTimelineView *view, gint64 budget_ns,
                               cairo_t *cr, GError **error)
{
    const KymoTraceInfo *info = view->timeline->info;
    g_autoptr(GArray) lanes = kymo_frames_list_lanes(info);
    guint32 lane = g_array_index(lanes, guint32, 0);
    KymoFrames frames;
    if (!kymo_frames_summarise(trace, lane, &frames, NULL, NULL, error))
        return FALSE;
    KymoFrameChart chart = {view, &frames, NULL, budget_ns, frames.worst};
    KymoFrameSearch search = {KYMO_FRAME_LONGEST, view->visible.from_ns, view->visible.to_ns, -1};
    if (!kymo_frames_search(trace, lane, &search, &chart.chosen, NULL, error))
        return FALSE;
    g_autoptr(GArray) threads = kymo_frames_list_threads(info, lane, FALSE);
    g_autoptr(KymoFrameDifference) difference = kymo_frame_compare(
        trace, &(KymoFrameQuery){info, &frames, chart.chosen, .threads = threads}, error);
    KymoRunQuery plan = kymo_frame_chart_plan(&chart, 0);
    g_autoptr(KymoRuns) runs = difference ? kymo_trace_query_runs(trace, &plan, error) : NULL;
    if (runs == NULL)
        return FALSE;

    KymoCompareView below = {.theme = view->theme, .width = view->width, .height = view->height};
    view->height = view->height * 3 / 5;
    below.height -= view->height;
    chart.runs = runs;
    kymo_frame_chart_draw(&chart, cr);
    cairo_save(cr);
    cairo_translate(cr, 0, view->height);
    KymoFlame flame = kymo_compare_flame(&below, difference->tree, KYMO_CALL_ROOT);
    g_autofree char *caption = kymo_frame_describe(&frames, &chart.chosen);
    kymo_compare_flame_draw_captioned(&flame, cr, caption);
    cairo_restore(cr);
    return TRUE;
}
