/* What the user has put on the timeline: the selection and bookmarks. */
#include <math.h>

#include "viewer/analysis/bookmarks.h"
#include "viewer/analysis/units.h"
#include "viewer/draw/timeline-track.h"

#define FLAG_PX 16
#define MAX_NOTE_PX 240

static void draw_selection(const KymoTimelineView *view, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    double left = floor(kymo_timeline_view_x(view, view->selection.from_ns));
    double right = floor(kymo_timeline_view_x(view, view->selection.to_ns));
    if (right < KYMO_TIMELINE_GUTTER_PX || left > view->width)
        return;
    kymo_set_color(cr, theme->accent, 0.14);
    cairo_rectangle(cr, left, 0, right - left, view->height);
    cairo_fill(cr);
    kymo_fill_rectangle(cr, theme->accent, left, 0, 1, view->height);
    kymo_fill_rectangle(cr, theme->accent, right, 0, 1, view->height);

    g_autofree char *length =
        kymo_format_duration((double)(view->selection.to_ns - view->selection.from_ns));
    double width = ceil(kymo_label_width(KYMO_FONT_BOLD, length)) + 16;
    double middle = (MAX(left, KYMO_TIMELINE_GUTTER_PX) + MIN(right, view->width)) / 2;
    double x = floor(CLAMP(middle - width / 2, KYMO_TIMELINE_GUTTER_PX, view->width - width));
    kymo_fill_rectangle(cr, theme->accent, MIN(x, left), 4, MAX(x + width, right) - MIN(x, left),
                        20);
    kymo_set_color(cr, kymo_label_color(theme->accent), 1);
    kymo_label_draw(cr, KYMO_FONT_BOLD, length, x + 8, 14, width);
}

static void draw_bookmark(const KymoTimelineView *view, cairo_t *cr, const KymoBookmark *bookmark)
{
    const KymoColor color = view->theme->warning;
    double left = floor(kymo_timeline_view_x(view, bookmark->from_ns));
    double right = floor(kymo_timeline_view_x(view, bookmark->to_ns));
    if (right < KYMO_TIMELINE_GUTTER_PX || left > view->width)
        return;
    kymo_fill_rectangle(cr, color, left, 0, 1, view->height);
    kymo_fill_rectangle(cr, color, right, 0, 1, view->height);
    kymo_fill_rectangle(cr, color, left, view->height - 3, right - left, 3);

    /* At the bottom the note covers neither the ruler nor the selection's length. */
    double width = MIN(ceil(kymo_label_width(KYMO_FONT_SMALL, bookmark->note)), MAX_NOTE_PX) + 10;
    double x = MAX(MIN(left, view->width - width), KYMO_TIMELINE_GUTTER_PX);
    kymo_fill_rectangle(cr, color, x, view->height - FLAG_PX, width, FLAG_PX);
    kymo_set_color(cr, kymo_label_color(color), 1);
    kymo_label_draw(cr, KYMO_FONT_SMALL, bookmark->note, x + 5, view->height - FLAG_PX / 2.0,
                    MAX_NOTE_PX);
}

void kymo_marks_draw(const KymoTimelineView *view, cairo_t *cr)
{
    for (guint i = 0; view->bookmarks != NULL && i < view->bookmarks->len; i++)
        draw_bookmark(view, cr, &g_array_index(view->bookmarks, KymoBookmark, i));
    if (view->selection.to_ns > view->selection.from_ns)
        draw_selection(view, cr);
}
