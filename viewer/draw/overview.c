#include "viewer/draw/overview.h"

#include <math.h>

#include "viewer/analysis/bookmarks.h"
#include "viewer/draw/pixels.h"

#define LEAST_RANGE_PX 4
#define HEADROOM_PX 6

static double whole_ns(const KymoOverviewPicture *picture)
{
    return (double)(picture->view->whole.to_ns - picture->view->whole.from_ns);
}

static double x_of(const KymoOverviewPicture *picture, gint64 time_ns)
{
    const KymoRange whole = picture->view->whole;
    gint64 offset_ns = CLAMP(time_ns, whole.from_ns, whole.to_ns) - whole.from_ns;
    return round((double)offset_ns / whole_ns(picture) * picture->width);
}

gint64 kymo_overview_time(const KymoOverviewPicture *picture, double x)
{
    return picture->view->whole.from_ns +
           llround(CLAMP(x / MAX(picture->width, 1), 0, 1) * whole_ns(picture));
}

void kymo_overview_find_range(const KymoOverviewPicture *picture, double *left, double *right)
{
    *left = MIN(x_of(picture, picture->view->visible.from_ns), picture->width - LEAST_RANGE_PX);
    *right = MAX(x_of(picture, picture->view->visible.to_ns), *left + LEAST_RANGE_PX);
}

static void draw_activity(const KymoOverviewPicture *picture, cairo_t *cr, int left, int right)
{
    const KymoTheme *theme = picture->theme;
    const double *bins = picture->overview->activity;
    const KymoColor outside = kymo_color_mix(theme->neutral, theme->dim_text, 0.2);
    const KymoColor inside = kymo_color_mix(theme->background, theme->accent, 0.5);
    double most = 0;
    for (int bin = 0; bin < KYMO_OVERVIEW_BINS; bin++)
        most = MAX(most, bins[bin]);
    KymoPixels pixels = kymo_pixels_begin(cr);
    for (int x = 0; x < picture->width && most > 0; x++) {
        double share = bins[x * KYMO_OVERVIEW_BINS / picture->width] / most;
        kymo_pixels_fill(&pixels, x >= left && x < right ? inside : outside, x,
                         picture->height - (int)ceil(share * (picture->height - HEADROOM_PX)),
                         x + 1, picture->height);
    }
    kymo_pixels_end(&pixels);
}

static void draw_mark(const KymoOverviewPicture *picture, cairo_t *cr, KymoColor color,
                      KymoRange range)
{
    double left = MIN(x_of(picture, range.from_ns), picture->width - LEAST_RANGE_PX);
    kymo_fill_rectangle(cr, color, left, 0, MAX(x_of(picture, range.to_ns) - left, LEAST_RANGE_PX),
                        HEADROOM_PX);
}

void kymo_overview_draw(const KymoOverviewPicture *picture, cairo_t *cr)
{
    const KymoTheme *theme = picture->theme;
    const KymoTimelineView *view = picture->view;
    double left, right;
    kymo_overview_find_range(picture, &left, &right);
    kymo_fill_rectangle(cr, theme->panel, 0, 0, picture->width, picture->height);
    kymo_fill_rectangle(cr, theme->background, left, 0, right - left, picture->height);
    draw_activity(picture, cr, (int)left, (int)right);
    if (view->selection.to_ns > view->selection.from_ns)
        draw_mark(picture, cr, theme->accent, view->selection);
    for (guint i = 0; view->bookmarks != NULL && i < view->bookmarks->len; i++) {
        const KymoBookmark *bookmark = &g_array_index(view->bookmarks, KymoBookmark, i);
        draw_mark(picture, cr, theme->warning, (KymoRange){bookmark->from_ns, bookmark->to_ns});
    }
    kymo_fill_rectangle(cr, theme->accent, left, 0, 2, picture->height);
    kymo_fill_rectangle(cr, theme->accent, right - 2, 0, 2, picture->height);
    kymo_fill_rectangle(cr, theme->accent, left, 0, right - left, 1);
}
