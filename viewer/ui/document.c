#include "viewer/ui/document.h"

#include "viewer/analysis/facts.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/relatives.h"
#include "viewer/ui/template.h"

#define OPEN_ATTEMPTS 5

G_DEFINE_FINAL_TYPE(KymoDocument, kymo_document, G_TYPE_OBJECT)

/* A descriptor that is off now may have been on before, so none starts hidden. */
static void set_edition(KymoDocument *self, KymoEdition *edition)
{
    guint32 first_id = self->edition ? self->info->n_descriptors + 1 : 0;
    kymo_free_in_thread(self->edition, (GDestroyNotify)kymo_edition_unref);
    self->edition = edition;
    self->info = edition->info;
    self->timeline = edition->timeline;
    self->hidden = g_renew(guint8, self->hidden, self->info->n_descriptors + 1);
    self->modes = g_renew(guint8, self->modes, self->info->n_descriptors + 1);
    for (guint32 id = first_id; id <= self->info->n_descriptors; id++) {
        self->hidden[id] = FALSE;
        self->modes[id] = self->info->descriptors[id].mode;
    }
}

void kymo_document_take_edition(KymoDocument *self, KymoEdition *edition)
{
    gboolean has_new_descriptors = edition->info->n_descriptors != self->info->n_descriptors;
    set_edition(self, edition);
    for (int role = 0; role < KYMO_WORKER_COUNT && self->workers[role] != NULL; role++)
        kymo_worker_set_info(self->workers[role], self->info);
    g_signal_emit_by_name(self, "grown");
    if (has_new_descriptors)
        g_signal_emit_by_name(self, "hidden-changed");
}

static KymoDocument *try_open(const char *path, GError **error)
{
    g_autoptr(KymoDocument) self = g_object_new(KYMO_TYPE_DOCUMENT, NULL);
    KymoTrace *trace = kymo_trace_open(path, error);
    if (trace == NULL)
        return NULL;
    self->workers[0] = kymo_worker_new(trace, G_OBJECT(self));
    KymoEdition *edition = kymo_edition_read(trace, NULL, error);
    if (edition == NULL)
        return NULL;
    set_edition(self, edition);
    for (int role = 1; role < KYMO_WORKER_COUNT; role++) {
        if (role == KYMO_WORKER_FRAMES && self->info->n_frames == 0)
            break;
        KymoTrace *twin = kymo_trace_open_twin(trace, error);
        if (twin == NULL)
            return NULL;
        self->workers[role] = kymo_worker_new(twin, G_OBJECT(self));
    }
    kymo_names_fold(self->folded_names, self->info, 0);
    self->environment = kymo_facts_read_environment(trace, error);
    self->warnings = self->environment ? kymo_facts_read_warnings(trace, error) : NULL;
    return self->warnings ? g_steal_pointer(&self) : NULL;
}

KymoDocument *kymo_document_open(const char *path, GError **error)
{
    GError *failure = NULL;
    KymoDocument *self = try_open(path, &failure);
    for (int attempt = 1;
         attempt < OPEN_ATTEMPTS && g_error_matches(failure, KYMO_ERROR, KYMO_ERROR_REPLACED);
         attempt++) {
        g_clear_error(&failure);
        self = try_open(path, &failure);
    }
    if (self == NULL)
        g_propagate_error(error, failure);
    return self;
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
    /* The pages that follow it know only blocks. */
    if (name_id == 0 || name_id == self->subject ||
        kymo_kind_is_paired(self->info->descriptors[name_id].kind))
        return;
    self->subject = name_id;
    g_signal_emit_by_name(self, "subject-changed");
}

void kymo_document_select_block(KymoDocument *self, const KymoBlock *block)
{
    g_clear_pointer(&self->links, kymo_links_free);
    g_free(self->block);
    self->block = g_memdup2(block, sizeof *block);
    if (block != NULL)
        self->block->text = NULL;
    set_subject(self, block ? self->info->descriptors[block->descriptor].name_id : 0);
    g_signal_emit_by_name(self, "block-changed");
}

void kymo_document_take_links(KymoDocument *self, KymoLinks *links)
{
    g_clear_pointer(&self->links, kymo_links_free);
    self->links = links;
    g_signal_emit_by_name(self, "links-changed");
}

void kymo_document_set_mode(KymoDocument *self, const guint32 *ids, gsize n_ids, KymoMode mode)
{
    for (gsize i = 0; i < n_ids; i++) {
        self->modes[ids[i]] = mode;
        self->hidden[ids[i]] = (mode & KYMO_MODE_OFF) != 0;
    }
    if (self->block != NULL && self->hidden[self->block->descriptor])
        kymo_document_select_block(self, NULL);
    g_signal_emit_by_name(self, "hidden-changed");
}

void kymo_document_highlight(KymoDocument *self, guint32 descriptor)
{
    guint32 name_id = self->info->descriptors[descriptor].name_id;
    set_subject(self, name_id);
    if (name_id == self->highlight)
        return;
    self->highlight = name_id;
    g_signal_emit_by_name(self, "highlight-changed");
}

guint8 *kymo_document_dup_hidden(const KymoDocument *self)
{
    return g_memdup2(self->hidden, self->info->n_descriptors + 1);
}

static gboolean read_block(gpointer job, KymoTrace *trace, GCancellable *cancellable,
                           GError **error)
{
    gboolean found = kymo_block_step(trace, job, KYMO_RELATIVE_SELF, error);
    if (!found && *error == NULL)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: that block is not in the trace",
                    kymo_trace_get_info(trace)->path);
    return found;
}

static void reveal_read_block(gpointer job, gpointer listener)
{
    const KymoBlock *block = job;
    KymoDocument *self = listener;
    if (self->hidden[block->descriptor])
        kymo_document_set_mode(self, &block->descriptor, 1, KYMO_MODE_ON);
    g_signal_emit_by_name(self, "timeline-wanted");
    kymo_document_select_block(self, block);
    g_signal_emit_by_name(self, "reveal-block");
}

void kymo_document_reveal_block(KymoDocument *self, guint32 thread, gint64 ordinal)
{
    static const KymoJobOps ops = {read_block, reveal_read_block, g_free};
    KymoBlock block = {.thread = thread, .ordinal = ordinal};
    kymo_worker_submit(self->workers[KYMO_WORKER_CHOICE], &ops, g_memdup2(&block, sizeof block),
                       self);
}

void kymo_document_reveal_range(KymoDocument *self, KymoRange range)
{
    g_signal_emit_by_name(self, "timeline-wanted");
    kymo_document_go_to_range(self, range);
}

void kymo_document_go_to_range(KymoDocument *self, KymoRange range)
{
    kymo_document_select_range(self, range);
    g_signal_emit_by_name(self, "reveal-range");
}

static guint hash_name(gconstpointer descriptor)
{
    return g_str_hash(((const KymoDescriptor *)descriptor)->name);
}

/* Lines move between builds, so they are no part of it. */
static gboolean are_same_site(gconstpointer a, gconstpointer b)
{
    const KymoDescriptor *left = a, *right = b;
    return left->kind == right->kind && g_str_equal(left->name, right->name) &&
           g_str_equal(left->file, right->file);
}

/* Whether its thread and ordinal lead to the same block in both. */
static gboolean is_same_block(const KymoTraceInfo *info, const KymoTraceInfo *old,
                              const KymoBlock *block)
{
    if (block == NULL || info->wall_start_ns != old->wall_start_ns)
        return FALSE;
    if (old->finished)
        return info->n_threads == old->n_threads && info->n_descriptors == old->n_descriptors &&
               info->n_blocks == old->n_blocks;
    return block->thread <= info->n_threads && block->descriptor <= info->n_descriptors &&
           info->threads[block->thread].tid == old->threads[block->thread].tid &&
           block->end_ns >= info->start_ns;
}

void kymo_document_copy_state(KymoDocument *self, const KymoDocument *old)
{
    self->query = g_strdup(old->query);
    g_autoptr(GHashTable) switched = g_hash_table_new(hash_name, are_same_site);
    for (guint32 id = 1; id <= old->info->n_descriptors; id++)
        if (old->hidden[id] || old->modes[id] != old->info->descriptors[id].mode)
            g_hash_table_add(switched, (gpointer)&old->info->descriptors[id]);
    for (guint32 id = 1; id <= self->info->n_descriptors; id++) {
        const KymoDescriptor *descriptor = &self->info->descriptors[id];
        const KymoDescriptor *same = g_hash_table_lookup(switched, descriptor);
        if (same != NULL) {
            self->hidden[id] = old->hidden[same->id];
            self->modes[id] = old->modes[same->id];
        }
        if (old->highlight != 0 && descriptor->kind == KYMO_KIND_BLOCK &&
            g_str_equal(descriptor->name, old->info->descriptors[old->highlight].name))
            kymo_document_highlight(self, descriptor->name_id);
    }
    g_signal_emit_by_name(self, "hidden-changed");
    if (old->range.from_ns < self->info->end_ns)
        kymo_document_select_range(self, old->range);
    if (is_same_block(self->info, old->info, old->block))
        kymo_document_select_block(self, old->block);
}

static void kymo_document_finalize(GObject *object)
{
    KymoDocument *self = KYMO_DOCUMENT(object);
    kymo_document_stop_following(self);
    kymo_free_in_thread(self->edition, (GDestroyNotify)kymo_edition_unref);
    g_clear_pointer(&self->environment, g_array_unref);
    g_strfreev(self->warnings);
    kymo_free_in_thread(self->folded_names, (GDestroyNotify)g_ptr_array_unref);
    g_free(self->block);
    g_clear_pointer(&self->links, kymo_links_free);
    g_free(self->hidden);
    g_free(self->modes);
    g_free(self->query);
    g_clear_object(&self->live);
    for (int role = 0; role < KYMO_WORKER_COUNT; role++)
        g_clear_pointer(&self->workers[role], kymo_worker_free);
    G_OBJECT_CLASS(kymo_document_parent_class)->finalize(object);
}

static void kymo_document_class_init(KymoDocumentClass *class)
{
    static const char *const changes[] = {"links-changed",   "range-changed",     "block-changed",
                                          "hidden-changed",  "highlight-changed", "subject-changed",
                                          "timeline-wanted", "reveal-block",      "reveal-range",
                                          "grown",           "facts-changed",     "finished",
                                          "renewed"};
    G_OBJECT_CLASS(class)->finalize = kymo_document_finalize;
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++)
        KYMO_SIGNAL(changes[i], 0);
    KYMO_SIGNAL("failed", 1, G_TYPE_STRING);
}

static void kymo_document_init(KymoDocument *self)
{
    self->folded_names = g_ptr_array_new_with_free_func(g_free);
}
