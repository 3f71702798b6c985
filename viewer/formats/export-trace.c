/* A part of a trace as a trace. Times stay as they are, so it starts where the range does, as a
 * flight recording would. */
#include "schema/finish.h"
#include "schema/new-trace.h"
#include "schema/pen.h"
#include "viewer/formats/export-formats.h"
#include "viewer/formats/export-halves.h"

typedef struct {
    const KymoExtract *extract;
    const KymoTraceInfo *info;
    KymoWriter *writer;
    KymoDraft *draft;
    guint32 *descriptors, *processes; /* the new id of each */
    KymoPen pen;
    GArray *unfinished; /* of the open blocks */
    KymoHalves *halves;
    guint32 thread; /* that is being copied */
} Excerpt;

/* A select may use ?1 and ?2 for the range's ends. */
static const struct {
    const char *select, *insert;
} copies[] = {
    {"SELECT key, value FROM meta WHERE key NOT IN ('writer', 'finished', 'has_totals', 'paired',"
     " 'spool', 'permissions', 'end_ns', 'cut_halves', 'has_epochs', 'has_roster')",
     "REPLACE INTO meta VALUES (?, ?)"},
    {"SELECT pid, section, key, value FROM environment ORDER BY rowid",
     "INSERT OR IGNORE INTO environment VALUES (?, ?, ?, ?)"},
    {"SELECT pid, tid, ts, count, reason, dur FROM losses WHERE ts < ?2 AND ts + dur >= ?1",
     "INSERT INTO losses VALUES (?, ?, ?, ?, ?, ?)"},
    {"SELECT pid, max(ts, ?1), min(ifnull(end_ts, ?2), ?2) FROM pauses"
     " WHERE ts < ?2 AND ifnull(end_ts, ?2) > ?1",
     "INSERT INTO pauses VALUES (?, ?, ?)"},
    {"SELECT ts, descriptor, mode, previous, rule FROM flag_changes WHERE ts >= ?1 AND ts < ?2",
     "INSERT INTO flag_changes VALUES (?, ?, ?, ?, ?)"},
};

static void end_thread(Excerpt *self)
{
    if (self->pen.thread == NULL)
        return;
    kymo_halves_write(self->halves, &self->pen, self->thread, G_MAXINT64);
    kymo_pen_finish(&self->pen);
    kymo_thread_writer_close(self->pen.thread, self->draft, 0);
    g_clear_pointer(&self->pen.thread, kymo_thread_writer_free);
}

static void begin_thread(gpointer data, const KymoThread *thread, GError **error)
{
    Excerpt *self = data;
    end_thread(self);
    self->thread = thread->id;
    KymoThread owner = *thread;
    owner.process = self->processes[thread->process];
    self->pen =
        (KymoPen){.thread = kymo_thread_writer_new_in_layer(self->writer, thread->layer, &owner),
                  .draft = self->draft};
}

static void begin_block(gpointer data, const KymoPiece *block, GError **error)
{
    Excerpt *self = data;
    kymo_pen_begin(&self->pen, self->descriptors[block->descriptor - self->info->descriptors],
                   block->start_ns);
    g_array_append_val(self->unfinished, block->unfinished);
    if (block->text != NULL)
        kymo_pen_note(&self->pen, (KymoArg){KYMO_LABEL, {KYMO_VALUE_TEXT, .text = block->text}});
    for (KymoArg arg; kymo_piece_next_arg(block, self->info, &arg, error);)
        kymo_pen_note(&self->pen, (KymoArg){self->descriptors[arg.key], arg.value});
}

static void end_block(gpointer data, gint64 end_ns, GError **error)
{
    Excerpt *self = data;
    kymo_pen_end(&self->pen, end_ns,
                 g_array_index(self->unfinished, gboolean, --self->unfinished->len));
}

static void add_point(gpointer data, const KymoThread *thread, const KymoPoint *point,
                      GError **error)
{
    Excerpt *self = data;
    kymo_halves_write(self->halves, &self->pen, thread->id, point->time_ns);
    kymo_pen_point(&self->pen,
                   (KymoPoint){point->time_ns, self->descriptors[point->descriptor], point->value});
}

static void add_processes(Excerpt *self, gint64 from_ns, gint64 to_ns)
{
    g_autofree guint8 *chosen = kymo_extract_dup_processes(self->extract);
    for (guint32 id = 1; id <= self->info->n_processes; id++) {
        const KymoProcess *process = &self->info->processes[id];
        if (!chosen[id])
            continue;
        self->processes[id] = kymo_writer_add_process(self->writer, process->pid, process->name,
                                                      CLAMP(process->start_ns, from_ns, to_ns));
        KYMO_WRITE(self->writer, "UPDATE processes SET end_ts = ?, ending = ? WHERE id = ?",
                   KYMO_INT(CLAMP(process->end_ns, from_ns, to_ns)),
                   KYMO_STRING(process->end_ns <= to_ns ? process->ending : NULL),
                   KYMO_INT(self->processes[id]));
    }
}

static gboolean copy_facts(Excerpt *self, gint64 from_ns, gint64 to_ns, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(copies); i++) {
        g_autoptr(sqlite3_stmt) row =
            kymo_db_prepare(kymo_trace_get_database(self->extract->trace), copies[i].select, error);
        if (row == NULL)
            return FALSE;
        if (sqlite3_bind_parameter_count(row) > 0) {
            sqlite3_bind_int64(row, 1, from_ns);
            sqlite3_bind_int64(row, 2, to_ns);
        }
        if (!kymo_writer_copy_rows(self->writer, row, copies[i].insert, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean copy_records(Excerpt *self, GError **error)
{
    KymoExtract part = *self->extract;
    gboolean is_whole = part.threads == NULL && !kymo_extract_has_range(&part);
    const KymoExtractSink records = {begin_thread, begin_block, end_block, add_point,
                                     .takes_halves = is_whole};
    gboolean done = is_whole || kymo_halves_gather(self->halves, error);
    for (part.layer = 0; done && part.layer < KYMO_LAYER_COUNT; part.layer++)
        done = kymo_extract_run(&part, &records, self, error);
    if (done)
        end_thread(self);
    kymo_index_map_clear(&self->pen.codes);
    kymo_thread_writer_free(self->pen.thread);
    return done && kymo_halves_check(self->halves, error);
}

static gboolean write_excerpt(KymoWriter *writer, gpointer data, GError **error)
{
    const KymoExtract *extract = data;
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    g_autoptr(KymoDraft) draft = kymo_draft_new();
    g_autofree guint32 *descriptors = g_new0(guint32, info->n_descriptors + 1);
    g_autofree guint32 *processes = g_new0(guint32, info->n_processes + 1);
    g_autoptr(GArray) unfinished = g_array_new(FALSE, FALSE, sizeof(gboolean));
    g_autoptr(KymoHalves) halves = kymo_halves_new(extract, writer, descriptors);
    Excerpt self = {
        extract,         info, writer, draft, descriptors, processes, .unfinished = unfinished,
        .halves = halves};
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        descriptors[id] = kymo_writer_add_descriptor(writer, &info->descriptors[id]);
    gint64 to_ns = CLAMP(extract->to_ns, info->start_ns, info->end_ns);
    gint64 from_ns = CLAMP(extract->from_ns, MIN(info->start_ns, 0), to_ns);
    add_processes(&self, from_ns, to_ns);
    if (!copy_facts(&self, from_ns, MAX(to_ns, MIN(extract->to_ns, info->end_ns + 1)), error) ||
        !copy_records(&self, error))
        return FALSE;
    if (from_ns > MAX(info->start_ns, 0))
        kymo_writer_set_meta(writer, "start_ns", KYMO_INT(from_ns));
    return kymo_writer_finish(writer, to_ns, error);
}

gboolean kymo_export_trace(const KymoExtract *extract, const char *output, GError **error)
{
    const char *inputs[] = {kymo_trace_get_info(extract->trace)->path, NULL};
    return kymo_make_trace(output, inputs, write_excerpt, (gpointer)extract, error);
}
