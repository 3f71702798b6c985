/* Perfetto's protobuf, as track events. A trace is a list of packets, so traces of one packet each
 * can be written one after another. */
#include "viewer/formats/export-formats.h"
#include "viewer/formats/perfetto.pb-c.h"

enum { SEQUENCE = 1, STATE_CLEARED = 1, NEEDS_STATE = 2 };

/* A track's uuid is one of these in its top bits, and a number. */
typedef enum { MARKERS = 1, PROCESS, THREAD, LANE, COUNTER, OWN } TrackKind;
#define UUID(kind, number) ((guint64)(kind) << 60 | (number))

typedef struct {
    const KymoTraceInfo *info;
    KymoOutlet *outlet;
    KymoDistinctIds ids;
    gint64 origin_ns; /* timestamps have no sign */
    guint8 *is_interned;
    GHashTable *tracks;
    const KymoThread *thread;
    guint64 serial;
    GArray *annotations;
    GPtrArray *pointers;
    GStringChunk *texts;
} Perfetto;

static void put(Perfetto *self, Pf__Packet *packet)
{
    packet->has_trusted_packet_sequence_id = TRUE;
    packet->trusted_packet_sequence_id = SEQUENCE;
    Pf__Trace trace = PF__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    GString *out = self->outlet->text;
    gsize start = out->len;
    g_string_set_size(out, start + pf__trace__get_packed_size(&trace));
    pf__trace__pack(&trace, (guint8 *)out->str + start);
}

/* Describes the track, unless that has been done. process may be 0. */
static guint64 put_track(Perfetto *self, Pf__Track *track, guint64 uuid, guint32 process)
{
    if (uuid >> 60 != OWN) {
        if (g_hash_table_contains(self->tracks, &uuid))
            return uuid;
        g_hash_table_add(self->tracks, g_memdup2(&uuid, sizeof uuid));
    }
    track->has_uuid = TRUE;
    track->uuid = uuid;
    track->has_parent_uuid = process != 0;
    track->parent_uuid = UUID(PROCESS, process);
    Pf__Packet packet = PF__PACKET__INIT;
    packet.track_descriptor = track;
    put(self, &packet);
    return uuid;
}

static guint64 put_named_track(Perfetto *self, guint64 uuid, guint32 process, const char *name)
{
    Pf__Track track = PF__TRACK__INIT;
    track.name = (char *)name;
    return put_track(self, &track, uuid, process);
}

static void put_process(Perfetto *self, const KymoProcess *process)
{
    Pf__Process described = PF__PROCESS__INIT;
    described.has_pid = TRUE;
    described.pid = self->ids.pids[process->id];
    described.process_name = (char *)process->name;
    Pf__Track track = PF__TRACK__INIT;
    track.process = &described;
    put_track(self, &track, UUID(PROCESS, process->id), 0);
}

static void put_thread(gpointer data, const KymoThread *thread, GError **error)
{
    Perfetto *self = data;
    self->thread = thread;
    Pf__Thread described = PF__THREAD__INIT;
    described.has_pid = described.has_tid = TRUE;
    described.pid = self->ids.pids[thread->process];
    described.tid = self->ids.tids[thread->id];
    described.thread_name = (char *)thread->name;
    Pf__Track track = PF__TRACK__INIT;
    track.thread = &described;
    put_track(self, &track, UUID(THREAD, thread->id), 0);
    kymo_outlet_drain(self->outlet, error);
}

static void intern(Perfetto *self, const KymoDescriptor *descriptor)
{
    self->is_interned[descriptor->id] = TRUE;
    Pf__Name name = PF__NAME__INIT, *names = &name;
    Pf__Location location = PF__LOCATION__INIT, *locations = &location;
    name.has_iid = location.has_iid = location.has_line_number = TRUE;
    name.iid = location.iid = descriptor->id;
    name.name = (char *)(*descriptor->name ? descriptor->name : kymo_kind_name(descriptor->kind));
    location.file_name = (char *)descriptor->file;
    location.line_number = MAX(descriptor->line, 0);
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.n_event_names = interned.n_source_locations = 1;
    interned.event_names = &names;
    interned.source_locations = &locations;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.interned_data = &interned;
    put(self, &packet);
}

static void annotate(Perfetto *self, const char *key, KymoValue value)
{
    Pf__Annotation note = PF__ANNOTATION__INIT;
    note.name = (char *)key;
    note.has_int_value = value.type == KYMO_VALUE_INT;
    note.int_value = value.integer;
    note.has_double_value = value.type == KYMO_VALUE_REAL;
    note.double_value = value.real;
    if (value.type == KYMO_VALUE_TEXT)
        note.string_value = g_string_chunk_insert(self->texts, value.text);
    if (value.type != KYMO_VALUE_NONE)
        g_array_append_val(self->annotations, note);
}

static Pf__Event event_of(Pf__Event__Type type, guint64 track)
{
    Pf__Event event = PF__EVENT__INIT;
    event.has_type = event.has_track_uuid = TRUE;
    event.type = type;
    event.track_uuid = track;
    return event;
}

/* With the annotations so far. descriptor may be NULL. */
static void put_event(Perfetto *self, Pf__Event event, const KymoDescriptor *descriptor,
                      gint64 time_ns, GError **error)
{
    Pf__Packet packet = PF__PACKET__INIT;
    if (descriptor != NULL) {
        if (!self->is_interned[descriptor->id])
            intern(self, descriptor);
        event.has_name_iid = packet.has_sequence_flags = TRUE;
        event.has_source_location_iid = descriptor->line > 0;
        event.name_iid = event.source_location_iid = descriptor->id;
        packet.sequence_flags = NEEDS_STATE;
    }
    for (guint i = 0; i < self->annotations->len; i++)
        g_ptr_array_add(self->pointers, &g_array_index(self->annotations, Pf__Annotation, i));
    event.n_debug_annotations = self->pointers->len;
    event.debug_annotations = (Pf__Annotation **)self->pointers->pdata;
    packet.has_timestamp = TRUE;
    packet.timestamp = time_ns - self->origin_ns;
    packet.track_event = &event;
    put(self, &packet);
    if (self->annotations->len > 0) {
        g_array_set_size(self->annotations, 0);
        g_ptr_array_set_size(self->pointers, 0);
        g_string_chunk_clear(self->texts);
    }
    kymo_outlet_drain(self->outlet, error);
}

static void put_begin(Perfetto *self, const KymoPiece *piece, guint64 track, GError **error)
{
    if (piece->text != NULL)
        annotate(self, "label", (KymoValue){KYMO_VALUE_TEXT, .text = piece->text});
    if (piece->unfinished)
        annotate(self, "unfinished", (KymoValue){KYMO_VALUE_INT, .integer = 1});
    for (KymoArg arg; kymo_piece_next_arg(piece, self->info, &arg, error);)
        annotate(self, self->info->descriptors[arg.key].name, arg.value);
    put_event(self, event_of(PF__EVENT__TYPE__SLICE_BEGIN, track), piece->descriptor,
              piece->start_ns, error);
}

static void begin_block(gpointer self, const KymoPiece *block, GError **error)
{
    put_begin(self, block, UUID(THREAD, block->thread->id), error);
}

static void end_block(gpointer data, gint64 end_ns, GError **error)
{
    Perfetto *self = data;
    put_event(self, event_of(PF__EVENT__TYPE__SLICE_END, UUID(THREAD, self->thread->id)), NULL,
              end_ns, error);
}

static void put_value(Perfetto *self, const KymoThread *thread, const KymoPoint *point,
                      GError **error)
{
    const KymoDescriptor *descriptor = &self->info->descriptors[point->descriptor];
    Pf__Counter counter = PF__COUNTER__INIT;
    counter.unit_name = (char *)descriptor->unit;
    Pf__Track track = PF__TRACK__INIT;
    track.name = (char *)descriptor->name;
    track.counter = &counter;
    guint64 uuid = UUID(COUNTER, (guint64)thread->process << 32 | descriptor->name_id);
    Pf__Event event =
        event_of(PF__EVENT__TYPE__COUNTER, put_track(self, &track, uuid, thread->process));
    event.has_counter_value = point->value.type == KYMO_VALUE_INT;
    event.counter_value = point->value.integer;
    event.has_double_counter_value = point->value.type == KYMO_VALUE_REAL;
    event.double_counter_value = point->value.real;
    put_event(self, event, NULL, point->time_ns, error);
}

static void put_point(gpointer data, const KymoThread *thread, const KymoPoint *point,
                      GError **error)
{
    Perfetto *self = data;
    const KymoDescriptor *descriptor = &self->info->descriptors[point->descriptor];
    if (descriptor->kind == KYMO_KIND_COUNTER) {
        put_value(self, thread, point, error);
        return;
    }
    guint64 track = descriptor->kind == KYMO_KIND_MARKER
                        ? put_named_track(self, UUID(MARKERS, 0), 0, "Markers")
                        : UUID(THREAD, thread->id);
    annotate(self, "label", point->value);
    put_event(self, event_of(PF__EVENT__TYPE__INSTANT, track), descriptor, point->time_ns, error);
}

/* An arrow joins two instants, each inside the block that was open. */
static void put_flow(Perfetto *self, const KymoPiece *flow, GError **error)
{
    guint64 id = ++self->serial;
    Pf__Event out = event_of(PF__EVENT__TYPE__INSTANT, UUID(THREAD, flow->thread->id));
    Pf__Event in = event_of(PF__EVENT__TYPE__INSTANT, UUID(THREAD, flow->end_thread->id));
    out.n_flow_ids = in.n_terminating_flow_ids = 1;
    out.flow_ids = in.terminating_flow_ids = &id;
    put_event(self, out, flow->descriptor, flow->start_ns, error);
    if (!flow->unfinished)
        put_event(self, in, flow->descriptor, flow->end_ns, error);
}

static void put_interval(gpointer data, const KymoPiece *interval, GError **error)
{
    Perfetto *self = data;
    if (interval->descriptor->kind == KYMO_KIND_FLOW_OUT) {
        put_flow(self, interval, error);
        return;
    }
    /* Slices on one track must nest, and those of a pile may overlap. */
    const KymoLaneInfo *lane = interval->lane;
    guint64 uuid = lane->reach_ns == 0 ? UUID(LANE, lane->thread) : UUID(OWN, ++self->serial);
    put_named_track(self, uuid, interval->thread->process, interval->descriptor->name);
    annotate(self, "id", (KymoValue){KYMO_VALUE_INT, .integer = (gint64)interval->id});
    put_begin(self, interval, uuid, error);
    put_event(self, event_of(PF__EVENT__TYPE__SLICE_END, uuid), NULL, interval->end_ns, error);
}

gboolean kymo_export_perfetto(const KymoExtract *extract, KymoOutlet *outlet, GError **error)
{
    static const KymoExtractSink sink = {put_thread, begin_block, end_block, put_point,
                                         .interval = put_interval};
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    g_auto(KymoDistinctIds) ids = kymo_distinct_ids_new(info);
    g_autofree guint8 *is_interned = g_new0(guint8, info->n_descriptors + 1);
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GArray) annotations = g_array_new(FALSE, FALSE, sizeof(Pf__Annotation));
    g_autoptr(GPtrArray) pointers = g_ptr_array_new();
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    Perfetto self = {info, outlet, ids,         0,        is_interned, tracks,
                     NULL, 0,      annotations, pointers, texts};
    for (guint32 id = 1; id <= info->n_threads; id++)
        self.origin_ns = MIN(self.origin_ns, info->threads[id].start_ns);

    Pf__Packet first = PF__PACKET__INIT;
    first.has_sequence_flags = TRUE;
    first.sequence_flags = STATE_CLEARED;
    put(&self, &first);
    g_autofree guint8 *processes = kymo_extract_dup_processes(extract);
    for (guint32 id = 1; id <= info->n_processes; id++)
        if (processes[id])
            put_process(&self, &info->processes[id]);
    return kymo_extract_run(extract, &sink, &self, error);
}
