/* Zooming and panning, which never leave the trace out of sight. */
#include <math.h>

#include "viewer/draw/timeline.h"

#define MIN_SPAN_NS 20

static gint64 span_of(KymoRange range)
{
    return range.to_ns - range.from_ns;
}

static gint64 limit_span(const KymoTimelineView *view, double span_ns)
{
    if (span_ns >= (double)span_of(view->whole))
        return span_of(view->whole);
    return MIN(MAX(llround(span_ns), MIN_SPAN_NS), span_of(view->whole));
}

static void show(KymoTimelineView *view, gint64 from_ns, gint64 span_ns)
{
    from_ns = CLAMP(from_ns, view->whole.from_ns, view->whole.to_ns - span_ns);
    view->visible = (KymoRange){from_ns, from_ns + span_ns};
}

void kymo_timeline_view_zoom(KymoTimelineView *view, double x, double factor)
{
    double share = (x - KYMO_TIMELINE_GUTTER_PX) / MAX(view->width - KYMO_TIMELINE_GUTTER_PX, 1);
    gint64 old_ns = span_of(view->visible);
    double wanted_ns = ((double)old_ns + view->unspent_zoom_ns) / factor;
    gint64 new_ns = limit_span(view, wanted_ns);
    view->unspent_zoom_ns = new_ns == old_ns ? CLAMP(wanted_ns - (double)new_ns, -0.5, 0.5) : 0;
    show(view, view->visible.from_ns + llround(CLAMP(share, 0, 1) * (double)(old_ns - new_ns)),
         new_ns);
}

void kymo_timeline_view_pan(KymoTimelineView *view, double distance_px)
{
    show(view, kymo_timeline_view_time(view, KYMO_TIMELINE_GUTTER_PX + distance_px),
         span_of(view->visible));
}

static gint64 spend_whole(double *unspent, double step)
{
    double whole;
    *unspent = modf(*unspent + step, &whole);
    return (gint64)CLAMP(whole, -(double)KYMO_TIME_LIMIT_NS, (double)KYMO_TIME_LIMIT_NS);
}

void kymo_timeline_view_nudge(KymoTimelineView *view, double dx, double dy)
{
    gint64 span_ns = span_of(view->visible);
    double step_ns = dx * (double)span_ns / MAX(view->width - KYMO_TIMELINE_GUTTER_PX, 1);
    show(view, view->visible.from_ns + spend_whole(&view->unspent_pan_ns, step_ns), span_ns);
    view->scroll_y += (int)spend_whole(&view->unspent_scroll_px, dy);
}

void kymo_timeline_view_center(KymoTimelineView *view, gint64 middle_ns)
{
    middle_ns = CLAMP(middle_ns, view->whole.from_ns, view->whole.to_ns);
    show(view, middle_ns - span_of(view->visible) / 2, span_of(view->visible));
}

void kymo_timeline_view_show(KymoTimelineView *view, KymoRange range)
{
    show(view, range.from_ns, MIN(span_of(range), span_of(view->whole)));
}

void kymo_timeline_view_fit(KymoTimelineView *view, KymoRange range)
{
    range.from_ns = CLAMP(range.from_ns, view->whole.from_ns, view->whole.to_ns);
    range.to_ns = CLAMP(range.to_ns, range.from_ns, view->whole.to_ns);
    gint64 span_ns = limit_span(view, (double)span_of(range) * 1.1);
    show(view, range.from_ns - (span_ns - span_of(range)) / 2, span_ns);
}
