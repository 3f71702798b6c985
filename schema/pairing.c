#include "schema/pairing.h"

#include "schema/lane-writer.h"
#include "schema/values.h"

typedef enum { STRAY_END, STRAY_NOTE, STRAY_FLOW, STRAY_EXCESS, STRAY_COUNT } Stray;

static const char *const stray_reasons[STRAY_COUNT] = {
    [STRAY_END] = "a span's end had no begin",
    [STRAY_NOTE] = "a label or argument was for a span that was not open",
    [STRAY_FLOW] = "a flow's end had no start",
    [STRAY_EXCESS] = "a span had over 1 MiB of labels and arguments",
};

/* Working out one argument's value may record others. */
enum { NESTED_NOTES = 4 };

/* One thread's points. */
typedef struct {
    const KymoThread *thread;
    KymoPointCursor *cursor; /* NULL until the thread's start is reached */
    const KymoPoint *point;
    gint64 from_ns; /* before a flight recording's start, partners would be missing */
    gint64 time_ns;
    int rank;                      /* orders points of one instant */
    KymoPoint notes[NESTED_NOTES]; /* the newest that await their arguments, as a ring */
    guint n_notes;
    struct {
        gint64 count, first_ns;
    } strays[STRAY_COUNT];
} Source;

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    KymoOpenHalves *open;
    KymoLaneWriter *lanes;
    KymoSilences *silences;
    guint8 *is_off; /* by name_id: some begin of that name is disabled; [0] is for flows */
    Source **heap;
    guint n_waiting;
} Pairing;

static guint32 name_of(const KymoDescriptor *descriptor)
{
    return descriptor->kind >= KYMO_KIND_FLOW_OUT ? 0 : descriptor->name_id;
}

static void count_stray(Source *source, Stray stray)
{
    if (source->strays[stray].count++ == 0)
        source->strays[stray].first_ns = source->time_ns;
}

static void begin(Pairing *self, const Source *source, const KymoDescriptor *descriptor)
{
    KymoHalf *half = g_new(KymoHalf, 1);
    *half = (KymoHalf){.name = name_of(descriptor),
                       .process = source->thread->process,
                       .interval = {.descriptor = descriptor->id,
                                    .start_ns = source->time_ns,
                                    .id = source->point->value.integer,
                                    .begin_thread = source->thread->id}};
    if (descriptor->kind == KYMO_KIND_SPAN)
        kymo_lane_writer_reserve(self->lanes, half);
    kymo_open_halves_put(self->open, half);
}

/* Takes out the half that point refers to, or counts a stray. */
static KymoHalf *take(Pairing *self, Source *source, const KymoPoint *point, Stray stray)
{
    guint32 name = name_of(&self->info->descriptors[point->descriptor]);
    KymoHalf *half =
        kymo_open_halves_take(self->open, name, point->value.integer, source->thread->process);
    if (half == NULL && !self->is_off[name])
        count_stray(source, stray);
    return half;
}

static void end(Pairing *self, Source *source, Stray stray)
{
    KymoHalf *half = take(self, source, source->point, stray);
    if (half == NULL)
        return;
    half->interval.end_ns = source->time_ns;
    half->interval.end_thread = source->thread->id;
    kymo_lane_writer_add(self->lanes, half);
}

static void add_argument(Pairing *self, Source *source, const KymoDescriptor *key)
{
    if (source->n_notes == 0) {
        count_stray(source, STRAY_NOTE);
        return;
    }
    KymoHalf *half =
        take(self, source, &source->notes[--source->n_notes % NESTED_NOTES], STRAY_NOTE);
    if (half == NULL)
        return;
    KymoValue value = source->point->value;
    gboolean is_label = *key->name == '\0' && value.type == KYMO_VALUE_TEXT;
    if (!kymo_half_add_note(half, (KymoArg){is_label ? KYMO_LABEL : key->id, value}))
        count_stray(source, STRAY_EXCESS);
    kymo_open_halves_put(self->open, half);
}

static void use_point(Pairing *self, Source *source)
{
    const KymoDescriptor *descriptor = &self->info->descriptors[source->point->descriptor];
    switch (descriptor->kind) {
    case KYMO_KIND_FRAME:
        kymo_lane_writer_mark_frame(self->lanes, source->thread->process, descriptor->id,
                                    source->time_ns,
                                    kymo_silences_find_last(self->silences, source->thread->pid,
                                                            descriptor->id, source->time_ns));
        break;
    case KYMO_KIND_SPAN:
    case KYMO_KIND_FLOW_OUT:
        begin(self, source, descriptor);
        break;
    case KYMO_KIND_SPAN_END:
        end(self, source, STRAY_END);
        break;
    case KYMO_KIND_FLOW_IN:
        end(self, source, STRAY_FLOW);
        break;
    case KYMO_KIND_SPAN_NOTE:
        source->notes[source->n_notes++ % NESTED_NOTES] = *source->point;
        break;
    default:
        add_argument(self, source, descriptor);
        break;
    }
}

/* FALSE at the thread's end, or with *error set. */
static gboolean advance(const Pairing *self, Source *source, GError **error)
{
    if (source->cursor == NULL)
        source->cursor =
            kymo_point_cursor_new(self->trace, source->thread->id, source->from_ns, G_MAXINT64);
    while ((source->point = kymo_point_cursor_next(source->cursor, error)) != NULL) {
        KymoKind kind = self->info->descriptors[source->point->descriptor].kind;
        if (kymo_kind_is_paired(kind)) {
            source->time_ns = MAX(source->time_ns, source->point->time_ns);
            source->rank = kind == KYMO_KIND_SPAN_END || kind == KYMO_KIND_FLOW_IN     ? 2
                           : kind == KYMO_KIND_SPAN_NOTE || kind == KYMO_KIND_SPAN_ARG ? 1
                                                                                       : 0;
            return TRUE;
        }
    }
    g_clear_pointer(&source->cursor, kymo_point_cursor_free);
    return FALSE;
}

static gboolean comes_before(const Source *a, const Source *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->rank < b->rank;
}

static void sift_down(Pairing *self, guint place)
{
    Source **heap = self->heap, *moving = heap[place];
    for (guint child; (child = 2 * place + 1) < self->n_waiting; place = child) {
        child += child + 1 < self->n_waiting && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], moving))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moving;
}

static void use_all_points(Pairing *self, GError **error)
{
    for (guint place = self->n_waiting / 2; place-- > 0;)
        sift_down(self, place);
    while (self->n_waiting > 0 && *error == NULL) {
        Source *source = self->heap[0];
        if (source->point != NULL)
            use_point(self, source);
        if (!advance(self, source, error))
            self->heap[0] = self->heap[--self->n_waiting];
        sift_down(self, 0);
    }
    for (KymoHalf *half; (half = kymo_open_halves_take_oldest(self->open)) != NULL;) {
        half->interval.end_ns = MAX(self->info->end_ns, half->interval.start_ns);
        kymo_lane_writer_add(self->lanes, half);
    }
}

static GArray *list_sources(const KymoTraceInfo *info, const KymoSilences *silences)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(Source));
    g_autofree guint8 *is_listed = g_new0(guint8, info->n_threads + 1);
    for (const KymoSeries *series = info->series; series < info->series + info->n_series;
         series++) {
        if (is_listed[series->thread] ||
            !kymo_kind_is_paired(info->descriptors[series->descriptor].kind))
            continue;
        is_listed[series->thread] = TRUE;
        const KymoThread *thread = &info->threads[series->thread];
        Source source = {
            .thread = thread,
            .from_ns = MAX(info->start_ns, kymo_silences_get_kept_start(silences, thread->pid)),
            .time_ns = thread->start_ns};
        g_array_append_val(sources, source);
    }
    return sources;
}

static void store_strays(KymoWriter *writer, const Source *source)
{
    for (int stray = 0; stray < STRAY_COUNT; stray++) {
        gint64 count = source->strays[stray].count, time_ns = source->strays[stray].first_ns;
        /* A flight recording was asked to drop the older halves. */
        if (count > 0 && source->from_ns > 0 && stray != STRAY_EXCESS)
            kymo_writer_set_meta(writer, "cut_halves",
                                 KYMO_INT(kymo_writer_get_meta(writer, "cut_halves", 0) + count));
        else if (count > 0)
            kymo_writer_add_loss(writer, source->thread->pid, source->thread->tid, time_ns, time_ns,
                                 count, stray_reasons[stray]);
    }
}

static void mark_id(sqlite3_stmt *row, gpointer marks)
{
    ((guint8 *)marks)[sqlite3_column_int64(row, 0)] = TRUE;
}

gboolean kymo_pair_points(KymoTrace *trace, KymoWriter *writer, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    kymo_writer_set_meta(writer, "paired", KYMO_INT(TRUE));
    if (!kymo_trace_has_halves(info))
        return TRUE;
    /* A half that was alone in its own trace may have a partner in a merged one. */
    for (int stray = 0; stray < STRAY_COUNT; stray++)
        KYMO_WRITE(writer, "DELETE FROM main.losses WHERE reason = ?",
                   KYMO_STRING(stray_reasons[stray]));

    g_autoptr(KymoSilences) silences = kymo_silences_new(writer);
    g_autoptr(GArray) sources = list_sources(info, silences);
    g_autofree guint8 *is_off = g_new0(guint8, info->n_descriptors + 1);
    g_autofree guint8 *switched = g_new0(guint8, info->n_descriptors + 1);
    kymo_writer_select(
        writer, mark_id, switched,
        "SELECT DISTINCT descriptor FROM main.flag_changes WHERE descriptor BETWEEN 1 AND ?",
        KYMO_PARAMETERS(KYMO_INT(info->n_descriptors)));
    g_autofree Source **heap = g_new(Source *, sources->len);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        const KymoDescriptor *descriptor = &info->descriptors[id];
        if (descriptor->kind == KYMO_KIND_SPAN || descriptor->kind == KYMO_KIND_FLOW_OUT)
            is_off[name_of(descriptor)] |= !descriptor->enabled || switched[id];
    }
    for (guint i = 0; i < sources->len; i++)
        heap[i] = &g_array_index(sources, Source, i);

    GError *failure = NULL;
    Pairing self = {trace,
                    info,
                    kymo_open_halves_new(writer),
                    kymo_lane_writer_new(writer, info),
                    silences,
                    is_off,
                    heap,
                    sources->len};
    use_all_points(&self, &failure);
    for (guint i = 0; i < sources->len; i++) {
        Source *source = &g_array_index(sources, Source, i);
        g_clear_pointer(&source->cursor, kymo_point_cursor_free);
        store_strays(writer, source);
    }
    kymo_lane_writer_finish(self.lanes);
    kymo_open_halves_free(self.open);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}
