/* Flag changes and pauses: a track that names them, and their marks across all the others. */
#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/ink.h"
#include "viewer/draw/timeline-track.h"

#define TRACK_PX 26
#define CHIP_PX 18
#define LEAST_LABELLED_PX 24
#define LEAST_LINE_SPACING_PX 8
#define DASH_PX 4

static const KymoChanges *changes_of(const KymoTimelineView *view)
{
    return view->timeline->changes;
}

/* Cut off just outside the plot. */
static int x_of(const KymoTimelineView *view, gint64 time_ns)
{
    return (int)CLAMP(kymo_timeline_view_x(view, time_ns), KYMO_TIMELINE_GUTTER_PX - 4,
                      view->width + 4);
}

static guint count_changes_before(const KymoChanges *changes, gint64 time_ns)
{
    guint low = 0;
    for (guint high = changes->flags->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(changes->flags, KymoFlagChange, middle).time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const KymoSome *silent_before(const KymoChanges *changes, guint index)
{
    return index > 0 ? &g_array_index(changes->flags, KymoFlagChange, index - 1).silent
                     : &changes->silent;
}

typedef struct {
    const KymoPause *pause; /* the first of those that it stands for */
    int left, right;
} Band;

static GArray *list_bands(const KymoTimelineView *view)
{
    const GArray *pauses = changes_of(view)->pauses;
    GArray *bands = g_array_new(FALSE, FALSE, sizeof(Band));
    for (guint i = 0; i < pauses->len; i++) {
        const KymoPause *pause = &g_array_index(pauses, KymoPause, i);
        if (pause->end_ns < view->visible.from_ns || pause->start_ns > view->visible.to_ns)
            continue;
        Band band = {pause, x_of(view, pause->start_ns), x_of(view, pause->end_ns)};
        band.right = MAX(band.right, band.left + 1);
        Band *last = bands->len > 0 ? &g_array_index(bands, Band, bands->len - 1) : NULL;
        if (last != NULL && last->pause->pid == pause->pid && band.left >= last->left &&
            band.left <= last->right)
            last->right = MAX(last->right, band.right);
        else
            g_array_append_val(bands, band);
    }
    return bands;
}

static double measure_chip(const char *text)
{
    return ceil(kymo_label_width(KYMO_FONT_SMALL, text)) + 12;
}

static void draw_chip(const KymoTrackPlace *place, cairo_t *cr, KymoColor color, const char *text,
                      int left, int right)
{
    double width = MIN(measure_chip(text), right - left - 1);
    int top = place->top + (place->height - CHIP_PX) / 2;
    kymo_fill_rectangle(cr, color, left, top, MAX(width, 2), CHIP_PX);
    kymo_set_color(cr, kymo_label_color(color), 1);
    if (width >= LEAST_LABELLED_PX)
        kymo_label_draw(cr, KYMO_FONT_SMALL, text, left + 6, top + CHIP_PX / 2.0, width - 8);
}

/* For the stretch from a change, or from the left edge without one, to the next. */
typedef void (*StretchDrawer)(const KymoTrackPlace *place, cairo_t *cr,
                              const KymoFlagChange *change, const KymoSome *silent, int left,
                              int right);

static char *dup_chip_text(const KymoTrackPlace *place, const KymoFlagChange *change)
{
    g_autofree char *subject = kymo_flag_change_describe(change, place->view->timeline->info);
    return g_strconcat(kymo_mode_title(change->mode), ": ", subject, NULL);
}

static void draw_change(const KymoTrackPlace *place, cairo_t *cr, const KymoFlagChange *change,
                        const KymoSome *silent, int left, int right)
{
    g_autofree char *text = change ? dup_chip_text(place, change) : NULL;
    if (text != NULL)
        draw_chip(place, cr, place->view->theme->switched, text, left, right);
}

static void draw_silence(const KymoTrackPlace *place, cairo_t *cr, const KymoFlagChange *change,
                         const KymoSome *silent, int left, int right)
{
    const KymoTheme *theme = place->view->theme;
    if (silent->count == 0 || right <= left)
        return;
    kymo_fill_rectangle(cr, kymo_color_mix(theme->background, theme->switched, 0.14), left,
                        place->top + (place->height - CHIP_PX) / 2.0, right - left, CHIP_PX);
    g_autofree char *chip = change ? dup_chip_text(place, change) : NULL;
    double x = left + (chip ? measure_chip(chip) : 0) + 6;
    if (right - x < 2 * LEAST_LABELLED_PX)
        return;
    g_autofree char *names = kymo_some_describe(silent, place->view->timeline->info);
    g_autofree char *text = g_strconcat("Held back: ", names, NULL);
    kymo_set_color(cr, theme->dim_text, 1);
    kymo_label_draw(cr, KYMO_FONT_SMALL, text, x, place->top + place->height / 2.0, right - x - 4);
}

static void draw_stretches(const KymoTrackPlace *place, cairo_t *cr, StretchDrawer draw_one)
{
    const KymoTimelineView *view = place->view;
    const KymoChanges *changes = changes_of(view);
    const KymoFlagChange *change = NULL;
    int left = KYMO_TIMELINE_GUTTER_PX;
    for (guint next = count_changes_before(changes, view->visible.from_ns); left < view->width;
         next++) {
        const KymoFlagChange *ahead = next < changes->flags->len
                                          ? &g_array_index(changes->flags, KymoFlagChange, next)
                                          : NULL;
        int right = x_of(view, ahead ? ahead->time_ns : view->timeline->info->end_ns);
        if (right > left || ahead == NULL)
            draw_one(place, cr, change, silent_before(changes, next), left, right);
        if (ahead == NULL)
            break;
        change = ahead;
        left = right;
    }
}

static void draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTimelineView *view = place->view;
    draw_stretches(place, cr, draw_silence);
    g_autoptr(GArray) bands = list_bands(view);
    for (const Band *band = (Band *)bands->data; band < (Band *)bands->data + bands->len; band++) {
        g_autofree char *length =
            kymo_format_duration((double)(band->pause->end_ns - band->pause->start_ns));
        gboolean is_alone = x_of(view, band->pause->end_ns) == band->right;
        g_autofree char *text = g_strconcat("Paused", is_alone ? " for " : NULL, length, NULL);
        int from = MAX(band->left, KYMO_TIMELINE_GUTTER_PX);
        kymo_fill_rectangle(cr, view->theme->neutral, from,
                            place->top + (place->height - CHIP_PX) / 2.0, band->right - from,
                            CHIP_PX);
        draw_chip(place, cr, view->theme->neutral, text, from, band->right);
    }
    draw_stretches(place, cr, draw_change);
}

static void pick(const KymoTrackPlace *place, double x, double y, KymoHit *hit)
{
    const KymoTimelineView *view = place->view;
    const KymoChanges *changes = changes_of(view);
    g_autoptr(GArray) bands = list_bands(view);
    for (const Band *band = (Band *)bands->data; band < (Band *)bands->data + bands->len; band++)
        if (x >= band->left - 1 && x <= band->right + 1)
            hit->pause = band->pause;
    guint before =
        count_changes_before(changes, kymo_timeline_view_time(view, x + KYMO_PICK_SLACK_PX));
    hit->change = before > 0 ? &g_array_index(changes->flags, KymoFlagChange, before - 1) : NULL;
    hit->kind = KYMO_HIT_CHANGES;
}

static int measure(const KymoTrackPlace *place)
{
    return TRACK_PX;
}

const KymoTrackOps kymo_changes_track_ops = {.measure = measure, .draw = draw, .pick = pick};

static void shade(const KymoTimelineView *view, cairo_t *cr, const Band *band, int top, int bottom)
{
    kymo_set_color(cr, view->theme->dim_text, 0.12);
    cairo_rectangle(cr, band->left, top, band->right - band->left, bottom - top);
    cairo_fill(cr);
    kymo_set_color(cr, view->theme->dim_text, 0.25);
    if (band->right - band->left > 2 * DASH_PX)
        kymo_hatch_rectangle(cr, band->left, top, band->right - band->left, bottom - top);
}

void kymo_pauses_draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTimelineView *view = place->view;
    if (changes_of(view) == NULL || changes_of(view)->pauses->len == 0 ||
        place->track->process == NULL)
        return;
    g_autoptr(GArray) bands = list_bands(view);
    for (const Band *band = (Band *)bands->data; band < (Band *)bands->data + bands->len; band++)
        if (band->pause->pid == 0 || band->pause->pid == place->track->process->pid)
            shade(view, cr, band, MAX(place->top, 0),
                  MIN(place->top + place->height, view->height));
}

void kymo_change_lines_draw(const KymoTimelineView *view, cairo_t *cr)
{
    const KymoChanges *changes = changes_of(view);
    int previous_x = -LEAST_LINE_SPACING_PX;
    if (changes == NULL)
        return;
    for (guint i = count_changes_before(changes, view->visible.from_ns); i < changes->flags->len;
         i++) {
        int x = x_of(view, g_array_index(changes->flags, KymoFlagChange, i).time_ns);
        if (x > view->width)
            break;
        if (x - previous_x < LEAST_LINE_SPACING_PX)
            continue;
        for (int y = KYMO_TIMELINE_RULER_PX + DASH_PX; y < view->height; y += 2 * DASH_PX)
            cairo_rectangle(cr, x, y, 1, DASH_PX);
        previous_x = x;
    }
    kymo_set_color(cr, view->theme->switched, 1);
    cairo_fill(cr);
}
