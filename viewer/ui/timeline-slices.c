#include "viewer/ui/timeline-slices.h"

#include <math.h>

#include "viewer/analysis/exact.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/description.h"

#define QUERY_MARGIN_PX 160 /* so that a pan has something to show before its query returns */

typedef struct {
    KymoEdition *edition;
    KymoSliceQuery *query;
    guint number;
    KymoSlice *slice;
} SliceJob;

/* The slice may be drawn for longer than its edition lasts. */
static void copy_reasons(KymoSlice *slice)
{
    for (guint i = 0; i < slice->tracks->len; i++) {
        const GArray *gaps = g_array_index(slice->tracks, KymoTrackSlice, i).gaps;
        for (guint j = 0; j < gaps->len; j++) {
            KymoRun *gap = &g_array_index(gaps, KymoRun, j);
            gap->text = g_string_chunk_insert_const(slice->texts, gap->text);
        }
    }
}

static void renumber_tracks(KymoSlice *slice, const guint *map)
{
    for (guint i = 0; map != NULL && slice != NULL && i < slice->tracks->len; i++) {
        guint *track = &g_array_index(slice->tracks, KymoTrackSlice, i).track;
        *track = *track == KYMO_NO_TRACK ? *track : map[*track];
    }
}

void kymo_slices_move_on(KymoSlices *slices, KymoEdition *edition, const guint *map)
{
    slices->edition = edition;
    renumber_tracks(slices->newest, map);
}

static gboolean run_slice_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    SliceJob *job = data;
    job->slice = kymo_timeline_query(job->edition->timeline, trace, job->query, error);
    if (job->slice != NULL)
        copy_reasons(job->slice);
    return job->slice != NULL;
}

static void query(KymoSlices *slices, gint64 allowance);

static void finish_slice_job(gpointer data, gpointer listener)
{
    SliceJob *job = data;
    KymoSlices *slices = listener;
    g_clear_pointer(&slices->newest, kymo_slice_free);
    slices->newest = g_steal_pointer(&job->slice);
    if (job->edition != slices->edition) {
        g_autofree guint *map =
            kymo_timeline_map_tracks(job->edition->timeline, slices->edition->timeline);
        renumber_tracks(slices->newest, map);
    }
    gtk_widget_queue_draw(slices->canvas);
    if (slices->newest->is_rough && job->number == slices->n_queries)
        query(slices, 4 * job->query->allowance);
}

static void free_slice_job(gpointer data)
{
    g_autofree SliceJob *job = data;
    kymo_edition_unref(job->edition);
    kymo_slice_query_free(job->query);
    g_clear_pointer(&job->slice, kymo_slice_free);
}

static void query(KymoSlices *slices, gint64 allowance)
{
    static const KymoJobOps ops = {run_slice_job, finish_slice_job, free_slice_job};
    SliceJob job = {kymo_edition_ref(slices->edition),
                    kymo_timeline_view_plan(slices->view, QUERY_MARGIN_PX), ++slices->n_queries,
                    NULL};
    job.query->allowance = allowance;
    kymo_worker_submit(slices->worker, &ops, g_memdup2(&job, sizeof job), slices);
}

void kymo_slices_request(KymoSlices *slices)
{
    query(slices, KYMO_FRAME_ALLOWANCE);
}

gboolean kymo_slices_fill_tooltip(const KymoSlices *slices, double x, double y, GtkTooltip *tooltip)
{
    KymoHit hit = kymo_timeline_view_pick(slices->view, slices->newest, x, y);
    g_autoptr(KymoDescription) description = kymo_describe_hit(slices->view->timeline, &hit);
    if (description == NULL)
        return FALSE;
    g_autofree char *markup = kymo_description_to_markup(description);
    gtk_tooltip_set_markup(tooltip, markup);
    return TRUE;
}

char *kymo_timeline_describe_visible(const KymoTimelineView *view)
{
    g_autofree char *from = kymo_format_instant(view->visible.from_ns);
    g_autofree char *to = kymo_format_instant(view->visible.to_ns);
    return g_strdup_printf("From %s to %s", from, to);
}

gboolean kymo_timeline_drag_selects(gpointer gesture, double y)
{
    return y < KYMO_TIMELINE_RULER_PX ||
           (gtk_event_controller_get_current_event_state(gesture) & GDK_SHIFT_MASK) ||
           gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_SECONDARY;
}

KymoWheelTurn kymo_timeline_read_wheel(GtkEventControllerScroll *controller, double dx, double dy)
{
    GdkModifierType state =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
    dx = kymo_scroll_distance_px(controller, dx);
    dy = kymo_scroll_distance_px(controller, dy);
    if (state & GDK_CONTROL_MASK)
        return (KymoWheelTurn){.factor = MAX(pow(KYMO_ZOOM_PER_PX, -dy), G_MINDOUBLE)};
    return state & GDK_SHIFT_MASK ? (KymoWheelTurn){.dx = dx + dy} : (KymoWheelTurn){0, dx, dy};
}

void kymo_timeline_zoom_at_pointer(KymoTimelineView *view, double pointer_x, double factor)
{
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    kymo_timeline_view_zoom(view, pointer_x < gutter ? (gutter + view->width) / 2.0 : pointer_x,
                            factor);
}
