#include "viewer/ui/document.h"

#include "schema/cursors.h"
#include "viewer/analysis/facts.h"
#include "viewer/analysis/names.h"

#define OPEN_ATTEMPTS 5

G_DEFINE_FINAL_TYPE(KymoDocument, kymo_document, G_TYPE_OBJECT)

static KymoDocument *try_open(const char *path, gboolean *changed, GError **error)
{
    g_autoptr(KymoDocument) self = g_object_new(KYMO_TYPE_DOCUMENT, NULL);
    KymoTrace *trace = NULL;
    for (int role = 0; role < KYMO_WORKER_COUNT; role++) {
        trace = kymo_trace_open(path, error);
        if (trace == NULL)
            return NULL;
        self->workers[role] = kymo_worker_new(trace, G_OBJECT(self));
        *changed = role > 0 && !kymo_trace_infos_agree(self->info, kymo_trace_get_info(trace));
        if (*changed)
            return NULL;
        self->info = kymo_trace_get_info(trace);
    }
    self->hidden = g_new0(guint8, self->info->n_descriptors + 1);
    for (guint32 id = 1; id <= self->info->n_descriptors; id++)
        self->hidden[id] = !self->info->descriptors[id].enabled;
    self->timeline = kymo_timeline_new(trace, error);
    self->environment = self->timeline ? kymo_facts_read_environment(trace, error) : NULL;
    self->warnings = self->environment ? kymo_facts_read_warnings(trace, error) : NULL;
    return self->warnings ? g_steal_pointer(&self) : NULL;
}

KymoDocument *kymo_document_open(const char *path, GError **error)
{
    for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
        gboolean changed = FALSE;
        KymoDocument *self = try_open(path, &changed, error);
        if (!changed)
            return self;
    }
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: it keeps changing; try again", path);
    return NULL;
}

void kymo_document_select_range(KymoDocument *self, KymoRange range)
{
    if (range.from_ns == self->range.from_ns && range.to_ns == self->range.to_ns)
        return;
    self->range = range;
    g_signal_emit_by_name(self, "range-changed");
}

static void set_subject(KymoDocument *self, guint32 name_id)
{
    if (name_id == 0 || name_id == self->subject)
        return;
    self->subject = name_id;
    g_signal_emit_by_name(self, "subject-changed");
}

void kymo_document_select_block(KymoDocument *self, const KymoBlock *block)
{
    g_free(self->block);
    self->block = g_memdup2(block, sizeof *block);
    if (block != NULL)
        self->block->text = NULL;
    set_subject(self, block ? self->info->descriptors[block->descriptor].name_id : 0);
    g_signal_emit_by_name(self, "block-changed");
}

void kymo_document_set_hidden(KymoDocument *self, const guint32 *ids, gsize n_ids, gboolean hidden)
{
    for (gsize i = 0; i < n_ids; i++)
        self->hidden[ids[i]] = hidden != FALSE;
    if (self->block != NULL && self->hidden[self->block->descriptor])
        kymo_document_select_block(self, NULL);
    g_signal_emit_by_name(self, "hidden-changed");
}

void kymo_document_highlight(KymoDocument *self, guint32 name_id)
{
    set_subject(self, name_id);
    if (name_id == self->highlight)
        return;
    self->highlight = name_id;
    g_signal_emit_by_name(self, "highlight-changed");
}

static gboolean read_block(gpointer job, KymoTrace *trace, GCancellable *cancellable,
                           GError **error)
{
    KymoBlock *block = job;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_for_ordinals(trace, block->thread, block->ordinal, block->ordinal);
    const KymoBlock *found = kymo_block_cursor_next(cursor, error);
    if (found != NULL)
        *block = *found;
    else if (*error == NULL)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: that block is not in the trace",
                    kymo_trace_get_info(trace)->path);
    return found != NULL;
}

static void reveal_read_block(gpointer job, gpointer listener)
{
    const KymoBlock *block = job;
    KymoDocument *self = listener;
    if (self->hidden[block->descriptor])
        kymo_document_set_hidden(self, &block->descriptor, 1, FALSE);
    g_signal_emit_by_name(self, "timeline-wanted");
    kymo_document_select_block(self, block);
    g_signal_emit_by_name(self, "reveal-block");
}

void kymo_document_reveal_block(KymoDocument *self, guint32 thread, gint64 ordinal)
{
    static const KymoJobOps ops = {read_block, reveal_read_block, g_free};
    KymoBlock block = {.thread = thread, .ordinal = ordinal};
    kymo_worker_submit(self->workers[KYMO_WORKER_DETAILS], &ops, g_memdup2(&block, sizeof block),
                       self);
}

void kymo_document_reveal_range(KymoDocument *self, KymoRange range)
{
    g_signal_emit_by_name(self, "timeline-wanted");
    kymo_document_select_range(self, range);
    g_signal_emit_by_name(self, "reveal-range");
}

static void kymo_document_finalize(GObject *object)
{
    KymoDocument *self = KYMO_DOCUMENT(object);
    g_clear_pointer(&self->timeline, kymo_timeline_free);
    g_clear_pointer(&self->environment, g_array_unref);
    g_strfreev(self->warnings);
    g_free(self->block);
    g_free(self->hidden);
    for (int role = 0; role < KYMO_WORKER_COUNT; role++)
        g_clear_pointer(&self->workers[role], kymo_worker_free);
    G_OBJECT_CLASS(kymo_document_parent_class)->finalize(object);
}

static void kymo_document_class_init(KymoDocumentClass *class)
{
    static const char *const changes[] = {"range-changed",     "block-changed",   "hidden-changed",
                                          "highlight-changed", "subject-changed", "timeline-wanted",
                                          "reveal-block",      "reveal-range"};
    G_OBJECT_CLASS(class)->finalize = kymo_document_finalize;
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++)
        g_signal_new(changes[i], KYMO_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                     G_TYPE_NONE, 0);
    g_signal_new("failed", KYMO_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 1, G_TYPE_STRING);
}

static void kymo_document_init(KymoDocument *self)
{
}
