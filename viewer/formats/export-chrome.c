/* Chrome's Trace Event JSON. Members that start with "kymo" make importing it again exact, and
 * other readers pass over them. */
#include "viewer/analysis/facts.h"
#include "viewer/formats/export-formats.h"
#include "viewer/formats/json-writer.h"

typedef struct {
    const KymoTraceInfo *info;
    KymoOutlet *outlet;
    KymoJson json;
    KymoDistinctIds ids;
    guint64 n_flows;
} Chrome;

/* Microseconds with three decimals, which a double would not hold. */
static void add_time(Chrome *self, const char *key, gint64 time_ns)
{
    kymo_json_thousandths(&self->json, key, time_ns);
}

static void begin_event(Chrome *self, const char *phase, const char *name, guint32 process,
                        const KymoThread *thread)
{
    kymo_json_begin_object(&self->json, NULL);
    kymo_json_text(&self->json, "ph", phase);
    kymo_json_text(&self->json, "name", name);
    kymo_json_integer(&self->json, "pid", self->ids.pids[process]);
    gboolean is_real = thread != NULL && thread->id <= self->info->n_threads;
    kymo_json_integer(&self->json, "tid",
                      is_real ? self->ids.tids[thread->id] : self->ids.pids[process]);
}

static void begin_timed(Chrome *self, const char *phase, const KymoDescriptor *descriptor,
                        const KymoThread *thread, gint64 time_ns)
{
    begin_event(self, phase, descriptor->name, thread->process, thread);
    add_time(self, "ts", time_ns);
    /* An imported descriptor keeps its category as its file. Spans and flows must have one. */
    if (descriptor->line == 0 && *descriptor->file != '\0')
        kymo_json_text(&self->json, "cat", descriptor->file);
    else if (kymo_kind_is_paired(descriptor->kind))
        kymo_json_text(&self->json, "cat", kymo_kind_name(descriptor->kind));
}

static void end_event(Chrome *self, GError **error)
{
    kymo_json_end_object(&self->json);
    kymo_outlet_drain(self->outlet, error);
}

static void add_value(Chrome *self, const char *key, const KymoValue *value)
{
    if (value->type == KYMO_VALUE_INT)
        kymo_json_integer(&self->json, key, value->integer);
    else if (value->type == KYMO_VALUE_REAL)
        kymo_json_real(&self->json, key, value->real);
    else
        kymo_json_text(&self->json, key, value->type == KYMO_VALUE_TEXT ? value->text : NULL);
}

static void add_args(Chrome *self, const KymoPiece *piece, GError **error)
{
    KymoArg arg;
    gboolean has_arg = kymo_piece_next_arg(piece, self->info, &arg, error);
    gboolean is_cut = piece->unfinished && piece->lane == NULL;
    if (!has_arg && piece->text == NULL && !is_cut)
        return;
    kymo_json_begin_object(&self->json, "args");
    if (piece->text != NULL)
        kymo_json_text(&self->json, "kymo.label", piece->text);
    if (is_cut)
        kymo_json_boolean(&self->json, "kymo.unfinished", TRUE);
    for (; has_arg; has_arg = kymo_piece_next_arg(piece, self->info, &arg, error))
        add_value(self, self->info->descriptors[arg.key].name, &arg.value);
    kymo_json_end_object(&self->json);
}

static void add_name(Chrome *self, const char *name, const char *id_key, int true_id, int given_id)
{
    kymo_json_begin_object(&self->json, "args");
    kymo_json_text(&self->json, "name", name);
    if (true_id != given_id)
        kymo_json_integer(&self->json, id_key, true_id);
    kymo_json_end_object(&self->json);
    kymo_json_end_object(&self->json);
}

static void add_thread(gpointer data, const KymoThread *thread, GError **error)
{
    Chrome *self = data;
    begin_event(self, "M", "thread_name", thread->process, thread);
    add_name(self, thread->name, "kymo.tid", thread->tid, self->ids.tids[thread->id]);
    kymo_outlet_drain(self->outlet, error);
}

static void add_block(gpointer data, const KymoPiece *block, GError **error)
{
    Chrome *self = data;
    begin_timed(self, "X", block->descriptor, block->thread, block->start_ns);
    add_time(self, "dur", block->end_ns - block->start_ns);
    kymo_json_integer(&self->json, "kymo_depth", block->depth);
    add_args(self, block, error);
    end_event(self, error);
}

static void add_point(gpointer data, const KymoThread *thread, const KymoPoint *point,
                      GError **error)
{
    Chrome *self = data;
    const KymoDescriptor *descriptor = &self->info->descriptors[point->descriptor];
    gboolean is_counter = descriptor->kind == KYMO_KIND_COUNTER;
    begin_timed(self, is_counter ? "C" : "i", descriptor, thread, point->time_ns);
    if (!is_counter)
        kymo_json_text(&self->json, "s", descriptor->kind == KYMO_KIND_MARKER ? "g" : "t");
    if (point->value.type != KYMO_VALUE_NONE) {
        kymo_json_begin_object(&self->json, "args");
        add_value(self, is_counter ? "value" : "kymo.label", &point->value);
        kymo_json_end_object(&self->json);
    }
    end_event(self, error);
}

/* Other readers pair a plain id across processes, where Kymo takes a partner in the same one first.
 */
static void add_id(Chrome *self, const KymoPiece *interval, const char *id)
{
    if (self->info->n_processes == 1 || interval->descriptor->kind == KYMO_KIND_FLOW_OUT ||
        interval->thread->process != interval->end_thread->process) {
        kymo_json_text(&self->json, "id", id);
        return;
    }
    kymo_json_begin_object(&self->json, "id2");
    kymo_json_text(&self->json, "local", id);
    kymo_json_end_object(&self->json);
    kymo_json_boolean(&self->json, "kymo_keeps_id", TRUE);
}

static void add_interval(gpointer data, const KymoPiece *interval, GError **error)
{
    Chrome *self = data;
    gboolean is_flow = interval->descriptor->kind == KYMO_KIND_FLOW_OUT;
    /* A program may use a flow's id again, which other viewers would take for one chain. */
    char id[24];
    g_snprintf(id, sizeof id, "0x%" G_GINT64_MODIFIER "x",
               is_flow ? ++self->n_flows : interval->id);
    begin_timed(self, is_flow ? "s" : "b", interval->descriptor, interval->thread,
                interval->start_ns);
    add_id(self, interval, id);
    add_args(self, interval, error);
    end_event(self, error);
    if (interval->unfinished)
        return;
    begin_timed(self, is_flow ? "f" : "e", interval->descriptor, interval->end_thread,
                interval->end_ns);
    add_id(self, interval, id);
    if (is_flow)
        kymo_json_text(&self->json, "bp", "e");
    end_event(self, error);
}

static gboolean add_environment(Chrome *self, KymoTrace *trace, GError **error)
{
    g_autoptr(GArray) facts = kymo_facts_read_environment(trace, error);
    kymo_json_begin_object(&self->json, "otherData");
    for (guint i = 0; facts != NULL && i < facts->len; i++) {
        const KymoFact *fact = &g_array_index(facts, KymoFact, i);
        g_autofree char *key =
            fact->pid ? g_strdup_printf("%s/%s (pid %d)", fact->section, fact->key, fact->pid)
                      : g_strdup_printf("%s/%s", fact->section, fact->key);
        kymo_json_text(&self->json, key, fact->value);
    }
    kymo_json_end_object(&self->json);
    return facts != NULL;
}

gboolean kymo_export_chrome(const KymoExtract *extract, KymoOutlet *outlet, GError **error)
{
    static const KymoExtractSink sink = {add_thread, add_block, .point = add_point,
                                         .interval = add_interval};
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    g_auto(KymoDistinctIds) ids = kymo_distinct_ids_new(info);
    Chrome self = {info, outlet, {.out = outlet->text, .wrap_depth = 2, .is_tight = TRUE}, ids, 0};
    kymo_json_begin_object(&self.json, NULL);
    kymo_json_begin_array(&self.json, "traceEvents");
    g_autofree guint8 *processes = kymo_extract_dup_processes(extract);
    for (const KymoProcess *process = info->processes + 1;
         process <= info->processes + info->n_processes; process++) {
        if (!processes[process->id])
            continue;
        begin_event(&self, "M", "process_name", process->id, NULL);
        add_name(&self, process->name, "kymo.pid", process->pid, ids.pids[process->id]);
    }
    if (!kymo_extract_run(extract, &sink, &self, error))
        return FALSE;
    kymo_json_end_array(&self.json);
    kymo_json_text(&self.json, "displayTimeUnit", "ns");
    kymo_json_begin_object(&self.json, "kymo");
    kymo_json_integer(&self.json, "end_ns", MIN(info->end_ns, extract->to_ns));
    kymo_json_integer(&self.json, "wall_start_ns", info->wall_start_ns);
    kymo_json_end_object(&self.json);
    gboolean done = add_environment(&self, extract->trace, error);
    kymo_json_end_object(&self.json);
    return done;
}
