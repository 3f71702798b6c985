#include "viewer/ui/compare-timelines.h"

#include "viewer/analysis/units.h"
#include "viewer/ui/linked-timeline.h"
#include "viewer/ui/template.h"

#define FIRST_ITERATIONS 4

struct _KymoCompareTimelines {
    GtkBox parent_instance;
    KymoDocument *documents[KYMO_SIDES]; /* the timelines hold them */
    KymoLinkedTimeline *sides[KYMO_SIDES];
    KymoRange compared[KYMO_SIDES]; /* their starts are lined up */
};

G_DEFINE_FINAL_TYPE(KymoCompareTimelines, kymo_compare_timelines, GTK_TYPE_BOX)

static KymoRange shift(KymoRange range, gint64 by_ns)
{
    return (KymoRange){range.from_ns + by_ns, range.to_ns + by_ns};
}

static void on_moved(KymoCompareTimelines *self, KymoLinkedTimeline *moved)
{
    KymoSide side = moved == self->sides[KYMO_NEW], other = !side;
    kymo_linked_timeline_get_view(self->sides[other])->visible =
        shift(kymo_linked_timeline_get_view(moved)->visible,
              self->compared[other].from_ns - self->compared[side].from_ns);
    kymo_linked_timeline_refresh(self->sides[other]);
}

static char *caption_of(const KymoPass *pass, const KymoDocument *document)
{
    if (pass == NULL)
        return g_strdup(document->info->n_blocks > 0
                            ? "drag along the ruler to compare only a range"
                            : "no blocks were recorded");
    g_autofree char *iterations = kymo_format_quantity(pass->iterations, "iteration", "iterations");
    g_autofree char *length = kymo_format_duration((double)(pass->to_ns - pass->from_ns));
    return g_strdup_printf("the traced pass: %s in %s", iterations, length);
}

static void line_up(KymoCompareTimelines *self, const KymoPass *const passes[KYMO_SIDES])
{
    /* From the lined-up starts: all that either side has, and how much to show at first. */
    KymoRange reach = {0, 1};
    gint64 first_ns = 1;
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoTraceInfo *info = self->documents[side]->info;
        const KymoPass *pass = passes[side];
        KymoRange compared = self->compared[side];
        KymoRange own = pass != NULL ? compared : (KymoRange){info->start_ns, info->end_ns};
        gint64 length_ns = compared.to_ns - compared.from_ns;
        reach = (KymoRange){MIN(reach.from_ns, own.from_ns - compared.from_ns),
                            MAX(reach.to_ns, own.to_ns - compared.from_ns)};
        first_ns =
            MAX(first_ns,
                pass != NULL ? length_ns / MAX(pass->iterations / FIRST_ITERATIONS, 1) : length_ns);
    }
    for (int side = 0; side < KYMO_SIDES; side++) {
        KymoTimelineView *view = kymo_linked_timeline_get_view(self->sides[side]);
        g_autofree char *caption = caption_of(passes[side], self->documents[side]);
        view->whole = shift(reach, self->compared[side].from_ns);
        kymo_timeline_view_fit(view, shift((KymoRange){0, first_ns}, self->compared[side].from_ns));
        kymo_linked_timeline_confine(self->sides[side], passes[side] ? passes[side]->process : 0,
                                     caption);
    }
}

void kymo_compare_timelines_show(KymoCompareTimelines *self,
                                 const KymoPass *const passes[KYMO_SIDES], const char *name)
{
    gboolean is_other = FALSE;
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoDocument *document = self->documents[side];
        KymoRange range = passes[side] != NULL
                              ? (KymoRange){passes[side]->from_ns, passes[side]->to_ns}
                          : kymo_document_has_range(document)
                              ? document->range
                              : (KymoRange){document->info->start_ns, document->info->end_ns};
        is_other |= range.from_ns != self->compared[side].from_ns ||
                    range.to_ns != self->compared[side].to_ns;
        self->compared[side] = range;
        kymo_linked_timeline_emphasise(self->sides[side], name);
    }
    if (is_other)
        line_up(self, passes);
}

static void kymo_compare_timelines_class_init(KymoCompareTimelinesClass *class)
{
}

static void kymo_compare_timelines_init(KymoCompareTimelines *self)
{
}

GtkWidget *kymo_compare_timelines_new(KymoDocument *const documents[KYMO_SIDES])
{
    KymoCompareTimelines *self = g_object_new(KYMO_TYPE_COMPARE_TIMELINES, "orientation",
                                              GTK_ORIENTATION_VERTICAL, "homogeneous", TRUE, NULL);
    for (int side = 0; side < KYMO_SIDES; side++) {
        self->documents[side] = documents[side];
        self->compared[side].to_ns = -1;
        self->sides[side] =
            kymo_linked_timeline_new(documents[side], side == KYMO_BASE ? "Base" : "New");
        kymo_listen_to(self->sides[side], "moved", on_moved, self);
        gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->sides[side]));
    }
    return GTK_WIDGET(self);
}
