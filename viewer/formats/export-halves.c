#include "viewer/formats/export-halves.h"

#include "viewer/formats/sorter.h"

#include <string.h>

/* Of one instant, ends come first and then the longest begins, since an end takes the newest. */
#define RANK_OF_END G_MININT64
#define RANK_OF_UNFINISHED (G_MININT64 + 1)

struct KymoHalves {
    const KymoExtract *extract;
    const KymoTraceInfo *info;
    KymoWriter *writer;
    const guint32 *descriptors;
    KymoSorter *sorter; /* of a KymoArg and its text, by thread */
    const KymoRecord *next;
    KymoRecord place; /* of the point that is added next */
    const KymoLaneInfo *frame_lane;
    gint64 frame_end_ns;
    guint32 frame_thread;
};

KymoHalves *kymo_halves_new(const KymoExtract *extract, KymoWriter *writer,
                            const guint32 *descriptors)
{
    KymoHalves self = {extract, kymo_trace_get_info(extract->trace), writer, descriptors,
                       .sorter = kymo_sorter_new()};
    return g_memdup2(&self, sizeof self);
}

void kymo_halves_free(KymoHalves *self)
{
    kymo_sorter_free(self->sorter);
    g_free(self);
}

static void move_to(KymoHalves *self, guint32 thread, gint64 time_ns, gint64 rank)
{
    self->place = (KymoRecord){thread, 0, time_ns, rank, self->place.order};
}

static void add(KymoHalves *self, guint32 descriptor, KymoValue value)
{
    const char *text = value.type == KYMO_VALUE_TEXT ? value.text : "";
    self->place.size = sizeof(KymoArg) + strlen(text) + 1;
    self->place.order++;
    KymoArg *point = (KymoArg *)(kymo_sorter_add(self->sorter, &self->place) + 1);
    *point = (KymoArg){descriptor, value};
    g_stpcpy((char *)(point + 1), text);
}

static guint32 describe(const KymoHalves *self, KymoKind kind, const char *name)
{
    return kymo_writer_add_descriptor(
        self->writer,
        &(KymoDescriptor){
            .kind = kind, .name = name, .file = "", .color = KYMO_NO_COLOR, .enabled = TRUE});
}

static KymoValue id_of(const KymoPiece *piece)
{
    return (KymoValue){KYMO_VALUE_INT, .integer = (gint64)piece->id};
}

static void add_note(KymoHalves *self, const KymoPiece *span, const char *key, KymoValue value)
{
    add(self, describe(self, KYMO_KIND_SPAN_NOTE, span->descriptor->name), id_of(span));
    add(self, describe(self, KYMO_KIND_SPAN_ARG, key), value);
}

static gboolean is_chosen_in(const KymoHalves *self, guint32 thread, guint32 process)
{
    return self->info->threads[thread].process == process &&
           kymo_extract_has_thread(self->extract, thread);
}

/* Frames belong to a process, so any of its chosen threads may mark them. 0 if it has none. */
static guint32 find_frame_thread(const KymoHalves *self, const KymoPiece *frame)
{
    const KymoTraceInfo *info = self->info;
    for (const KymoSeries *series = info->series; series < info->series + info->n_series; series++)
        if (series->descriptor == frame->descriptor->id &&
            is_chosen_in(self, series->thread, frame->thread->process))
            return series->thread;
    for (guint32 id = 1; id <= info->n_threads; id++)
        if (is_chosen_in(self, id, frame->thread->process))
            return id;
    return 0;
}

static void mark_frame(KymoHalves *self, const KymoPiece *frame, gint64 time_ns)
{
    move_to(self, self->frame_thread, time_ns, RANK_OF_END);
    if (self->frame_thread != 0)
        add(self, self->descriptors[frame->descriptor->id], (KymoValue){.type = KYMO_VALUE_NONE});
}

/* Each begins where the one before it ended, unless a pause lies between them. */
static void add_frame(KymoHalves *self, const KymoPiece *frame)
{
    if (frame->lane != self->frame_lane) {
        self->frame_lane = frame->lane;
        self->frame_thread = find_frame_thread(self, frame);
        self->frame_end_ns = G_MININT64;
    }
    if (frame->start_ns != self->frame_end_ns)
        mark_frame(self, frame, frame->start_ns);
    mark_frame(self, frame, frame->end_ns);
    self->frame_end_ns = frame->end_ns;
}

static void add_interval(gpointer data, const KymoPiece *piece, GError **error)
{
    KymoHalves *self = data;
    const KymoDescriptor *descriptor = piece->descriptor;
    if (descriptor->kind == KYMO_KIND_FRAME) {
        add_frame(self, piece);
        return;
    }
    gint64 rank = piece->unfinished ? RANK_OF_UNFINISHED : -piece->end_ns;
    move_to(self, piece->thread->id, piece->start_ns, rank);
    add(self, self->descriptors[descriptor->id], id_of(piece));
    if (piece->text != NULL)
        add_note(self, piece, "", (KymoValue){KYMO_VALUE_TEXT, .text = piece->text});
    for (KymoArg arg; kymo_piece_next_arg(piece, self->info, &arg, error);)
        add_note(self, piece, self->info->descriptors[arg.key].name, arg.value);
    if (piece->unfinished)
        return;
    move_to(self, piece->end_thread->id, piece->end_ns,
            piece->end_ns > piece->start_ns ? RANK_OF_END : rank);
    KymoKind kind = descriptor->kind == KYMO_KIND_SPAN ? KYMO_KIND_SPAN_END : KYMO_KIND_FLOW_IN;
    add(self, describe(self, kind, descriptor->name), id_of(piece));
}

gboolean kymo_halves_gather(KymoHalves *self, GError **error)
{
    static const KymoExtractSink sink = {.interval = add_interval};
    if (!kymo_extract_run(self->extract, &sink, self, error))
        return FALSE;
    self->next = kymo_sorter_next(self->sorter);
    return TRUE;
}

void kymo_halves_write(KymoHalves *self, KymoPen *pen, guint32 thread, gint64 last_ns)
{
    for (; self->next != NULL && self->next->track == thread && self->next->time_ns <= last_ns;
         self->next = kymo_sorter_next(self->sorter)) {
        const KymoArg *stored = kymo_record_data(self->next);
        KymoPoint point = {self->next->time_ns, stored->key, stored->value};
        if (point.value.type == KYMO_VALUE_TEXT)
            point.value.text = (const char *)(stored + 1);
        kymo_pen_point(pen, point);
    }
}

gboolean kymo_halves_check(const KymoHalves *self, GError **error)
{
    return kymo_sorter_check(self->sorter, error);
}
