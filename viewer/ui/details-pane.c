#include "viewer/ui/details-pane.h"

#include "viewer/analysis/relatives.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/source-pane.h"
#include "viewer/ui/swatch.h"
#include "viewer/ui/template.h"

#define MAX_PARENTS 32

struct _KymoDetailsPane {
    AdwBin parent_instance;
    GtkWidget *hint, *content, *swatch, *highlight;
    GtkLabel *title;
    AdwBin *parents, *facts, *more_facts;
    KymoSourcePane *source;
    KymoDocument *document;
};

G_DEFINE_FINAL_TYPE(KymoDetailsPane, kymo_details_pane, ADW_TYPE_BIN)

static GtkWidget *grid_new(const GPtrArray *facts, guint first, guint end)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 2, NULL);
    for (guint i = first; i < end; i++) {
        gboolean is_value = i % 2 == 1;
        GtkWidget *label =
            g_object_new(GTK_TYPE_LABEL, "label", facts->pdata[i], "xalign", 0.0F, "yalign", 0.0F,
                         "selectable", is_value, "wrap", is_value, "wrap-mode",
                         PANGO_WRAP_WORD_CHAR, "hexpand", is_value, NULL);
        gtk_widget_add_css_class(label, is_value ? "numeric" : "dim-label");
        gtk_grid_attach(grid, label, is_value, (int)(i - first) / 2, 1, 1);
    }
    return GTK_WIDGET(grid);
}

void kymo_details_pane_show(KymoDetailsPane *self, const KymoDescription *description)
{
    gtk_widget_set_visible(self->hint, description == NULL);
    gtk_widget_set_visible(self->content, description != NULL);
    gtk_widget_set_visible(self->highlight, FALSE);
    adw_bin_set_child(self->parents, NULL);
    kymo_source_pane_show(self->source, self->document,
                          description ? description->descriptor : NULL);
    if (description == NULL)
        return;
    guint end = description->facts->len;
    gtk_label_set_text(self->title, description->title);
    kymo_swatch_set_descriptor(self->swatch, description->descriptor);
    guint half = MIN(description->first_argument, (end + 2) / 4 * 2);
    adw_bin_set_child(self->facts, grid_new(description->facts, 0, half));
    adw_bin_set_child(self->more_facts, grid_new(description->facts, half, end));
}

static void on_block_clicked(KymoDetailsPane *self, GObject *button)
{
    const KymoBlock *block = g_object_get_data(button, "block");
    gtk_widget_activate_action(GTK_WIDGET(self), "timeline.focus", NULL);
    kymo_document_reveal_block(self->document, block->thread, block->ordinal);
}

/* A button for each block, after the words that join it to the one before. */
static void add_buttons(KymoDetailsPane *self, const GArray *blocks, const char *relation,
                        const char *first_joint, const char *later_joint)
{
    GtkBox *box = GTK_BOX(adw_bin_get_child(self->parents));
    for (guint i = 0; i < MIN(blocks->len, MAX_PARENTS); i++) {
        const KymoBlock *block = &g_array_index(blocks, KymoBlock, i);
        const char *name = self->document->info->descriptors[block->descriptor].name;
        g_autofree char *length = kymo_format_duration((double)(block->end_ns - block->start_ns));
        g_autofree char *tip = g_strdup_printf("Go to the %s %s, %s", relation, name, length);
        GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", name, "has-frame", FALSE,
                                         "tooltip-text", tip, NULL);
        GtkWidget *joint = gtk_label_new(i == 0 ? first_joint : later_joint);
        gtk_widget_add_css_class(joint, "dim-label");
        g_object_set_data_full(G_OBJECT(button), "block", g_memdup2(block, sizeof *block), g_free);
        kymo_listen_to(button, "clicked", on_block_clicked, self);
        gtk_box_append(box, joint);
        gtk_box_append(box, button);
    }
}

typedef struct {
    KymoBlock block;
    KymoLinks *links;
} LinksJob;

static gboolean run_links_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    LinksJob *job = data;
    job->links = kymo_links_find(trace, &job->block, kymo_job_report, cancellable, error);
    return job->links != NULL;
}

static void finish_links_job(gpointer data, gpointer listener)
{
    KymoDetailsPane *self = listener;
    if (adw_bin_get_child(self->parents) == NULL)
        return;
    KymoLinks *links = g_steal_pointer(&((LinksJob *)data)->links);
    gboolean is_partial = links->is_partial || links->blocks->len > MAX_PARENTS;
    add_buttons(self, links->blocks, "linked block",
                is_partial ? " linked to many, such as" : " linked to", "·");
    kymo_document_take_links(self->document, links);
}

static void free_links_job(gpointer data)
{
    g_autofree LinksJob *job = data;
    g_clear_pointer(&job->links, kymo_links_free);
}

typedef struct {
    const KymoTraceInfo *info;
    KymoBlock block;
    KymoDescription *description;
    GArray *parents; /* of KymoBlock, the nearest first */
} BlockJob;

static gboolean run_block_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    BlockJob *job = data;
    KymoBlock parent = job->block;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_for_ordinals(trace, parent.thread, parent.ordinal, parent.ordinal);
    const KymoBlock *block = kymo_block_cursor_next(cursor, error);
    g_autoptr(KymoCosts) costs = block ? kymo_costs_of_block(trace, block, error) : NULL;
    job->description = costs ? kymo_describe_block(job->info, block, costs, cursor, error) : NULL;
    while (job->description != NULL && job->parents->len < MAX_PARENTS &&
           kymo_block_step(trace, &parent, KYMO_RELATIVE_PARENT, error))
        g_array_append_val(job->parents, parent);
    return *error == NULL;
}

static void finish_block_job(gpointer data, gpointer listener)
{
    const BlockJob *job = data;
    KymoDetailsPane *self = listener;
    kymo_details_pane_show(self, job->description);
    adw_bin_set_child(self->parents, g_object_new(GTK_TYPE_BOX, NULL));
    add_buttons(self, job->parents, "parent", "in", "‹");
    gtk_widget_set_visible(self->highlight, TRUE);

    /* A long span's take a while to find, so they follow. */
    static const KymoJobOps ops = {run_links_job, finish_links_job, free_links_job};
    LinksJob links = {job->block, NULL};
    kymo_worker_submit(self->document->workers[KYMO_WORKER_DETAILS], &ops,
                       g_memdup2(&links, sizeof links), self);
}

static void free_block_job(gpointer data)
{
    g_autofree BlockJob *job = data;
    g_clear_pointer(&job->description, kymo_description_free);
    g_array_unref(job->parents);
}

static void show_range(KymoDetailsPane *self)
{
    const KymoDocument *document = self->document;
    if (document->block != NULL)
        return;
    g_autoptr(KymoDescription) description =
        kymo_document_has_range(document) ? kymo_describe_range(document->range) : NULL;
    kymo_details_pane_show(self, description);
}

static void show_selection(KymoDetailsPane *self)
{
    static const KymoJobOps ops = {run_block_job, finish_block_job, free_block_job};
    KymoDocument *document = self->document;
    kymo_worker_cancel(document->workers[KYMO_WORKER_DETAILS]);
    show_range(self);
    if (document->block == NULL)
        return;
    BlockJob job = {document->info, *document->block, NULL,
                    g_array_new(FALSE, FALSE, sizeof(KymoBlock))};
    kymo_worker_submit(document->workers[KYMO_WORKER_DETAILS], &ops, g_memdup2(&job, sizeof job),
                       self);
}

void kymo_details_pane_set_document(KymoDetailsPane *self, KymoDocument *document)
{
    self->document = g_object_ref(document);
    kymo_listen_to(document, "block-changed", show_selection, self);
    kymo_listen_to(document, "range-changed", show_range, self);
    show_selection(self);
}

static void kymo_details_pane_dispose(GObject *object)
{
    KymoDetailsPane *self = KYMO_DETAILS_PANE(object);
    G_OBJECT_CLASS(kymo_details_pane_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_DETAILS]);
    g_clear_object(&self->document);
}

static void kymo_details_pane_class_init(KymoDetailsPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_details_pane_dispose;
    g_type_ensure(KYMO_TYPE_SOURCE_PANE);
    KYMO_TEMPLATE("details-pane");
    KYMO_CHILD(KymoDetailsPane, hint);
    KYMO_CHILD(KymoDetailsPane, content);
    KYMO_CHILD(KymoDetailsPane, swatch);
    KYMO_CHILD(KymoDetailsPane, title);
    KYMO_CHILD(KymoDetailsPane, facts);
    KYMO_CHILD(KymoDetailsPane, highlight);
    KYMO_CHILD(KymoDetailsPane, parents);
    KYMO_CHILD(KymoDetailsPane, source);
    KYMO_CHILD(KymoDetailsPane, more_facts);
}

static void kymo_details_pane_init(KymoDetailsPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_swatch_init(self->swatch);
}
