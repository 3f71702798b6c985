#include "schema/layer-writer.h"

#include "schema/pen.h"

enum { MOST_STEPS = 16384 };

typedef struct {
    gint64 time_ns;
    guint32 descriptor; /* of the block that begins, or 0 to end one */
} Step;

struct KymoLayerWriter {
    KymoLayer layer;
    KymoThreadWriter *thread; /* once something is written */
    GArray *steps, *points;
    GArray *open; /* descriptors, outermost first */
    gint64 reached_ns;
};

KymoLayerWriter *kymo_layer_writer_new(KymoLayer layer)
{
    KymoLayerWriter *self = g_new(KymoLayerWriter, 1);
    *self = (KymoLayerWriter){.layer = layer,
                              .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                              .points = g_array_new(FALSE, FALSE, sizeof(KymoPoint)),
                              .open = g_array_new(FALSE, FALSE, sizeof(guint32))};
    return self;
}

void kymo_layer_writer_free(KymoLayerWriter *self)
{
    kymo_thread_writer_free(self->thread);
    g_array_unref(self->steps);
    g_array_unref(self->points);
    g_array_unref(self->open);
    g_free(self);
}

static void end_down_to(KymoLayerWriter *self, guint depth)
{
    for (guint i = depth; i < self->open->len; i++)
        g_array_append_vals(self->steps, &(Step){self->reached_ns, 0}, 1);
    g_array_set_size(self->open, depth);
}

static void begin(KymoLayerWriter *self, guint32 descriptor)
{
    g_array_append_vals(self->steps, &(Step){self->reached_ns, descriptor}, 1);
    g_array_append_val(self->open, descriptor);
}

void kymo_layer_writer_set_state(KymoLayerWriter *self, guint32 descriptor, gboolean is_on_cpu,
                                 gint64 time_ns)
{
    if (descriptor == (self->open->len > 0 ? g_array_index(self->open, guint32, 0) : 0))
        return;
    self->reached_ns = MAX(self->reached_ns, time_ns);
    end_down_to(self, 0);
    if (descriptor != 0)
        begin(self, descriptor);
    /* Again at depth 1, where a summary's busy time is then the time on the CPU. */
    if (is_on_cpu)
        begin(self, descriptor);
}

/* Each sample lasts exactly one period, so that time is in proportion to samples. It ends when it
 * was taken, give or take the timer's jitter, and shares its outer frames with a neighbour. */
void kymo_layer_writer_add_sample(KymoLayerWriter *self, const guint32 *frames, guint n_frames,
                                  gint64 time_ns)
{
    gint64 start_ns = time_ns - KYMO_SAMPLE_PERIOD_NS;
    gboolean follows = start_ns < self->reached_ns + KYMO_SAMPLE_PERIOD_NS / 4;
    guint shared = 0;
    while (follows && shared < MIN(n_frames, self->open->len) &&
           g_array_index(self->open, guint32, shared) == frames[n_frames - 1 - shared])
        shared++;
    end_down_to(self, shared);
    if (!follows)
        self->reached_ns = start_ns;
    for (guint depth = shared; depth < n_frames; depth++)
        begin(self, frames[n_frames - 1 - depth]);
    self->reached_ns += KYMO_SAMPLE_PERIOD_NS;
    g_array_append_vals(self->points, &(KymoPoint){.time_ns = time_ns, .descriptor = frames[0]}, 1);
}

gint64 kymo_layer_writer_get_oldest(const KymoLayerWriter *self)
{
    return self->steps->len > 0 ? g_array_index(self->steps, Step, 0).time_ns : G_MAXINT64;
}

gboolean kymo_layer_writer_is_full(const KymoLayerWriter *self)
{
    return self->steps->len + self->points->len >= MOST_STEPS;
}

static void write_steps(KymoLayerWriter *self, KymoDraft *draft)
{
    KymoPen pen = {.thread = self->thread, .draft = draft};
    for (guint i = 0; i < self->points->len; i++)
        draft->points[draft->n_points++] = g_array_index(self->points, KymoPoint, i);
    for (guint i = 0; i < self->steps->len; i++) {
        const Step *step = &g_array_index(self->steps, Step, i);
        if (step->descriptor != 0)
            kymo_pen_begin(&pen, step->descriptor, step->time_ns);
        else
            kymo_pen_end(&pen, step->time_ns, FALSE);
    }
    kymo_pen_finish(&pen);
    g_array_set_size(self->steps, 0);
    g_array_set_size(self->points, 0);
}

void kymo_layer_writer_write(KymoLayerWriter *self, KymoWriter *writer, KymoDraft *draft,
                             const KymoThread *owner, gboolean is_last)
{
    /* A snapshot ends open blocks at its own end. That is true of a state, but not of a sample. */
    if (is_last || self->layer == KYMO_LAYER_SAMPLES)
        end_down_to(self, 0);
    if (self->thread == NULL && self->steps->len == 0)
        return;
    if (self->thread == NULL)
        self->thread = kymo_thread_writer_new_in_layer(writer, self->layer, owner);
    else
        kymo_thread_writer_rename(self->thread, owner->name);
    write_steps(self, draft);
    if (is_last)
        kymo_thread_writer_close(self->thread, draft, self->reached_ns);
}
