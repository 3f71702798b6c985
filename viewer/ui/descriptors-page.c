#include "viewer/ui/descriptors-page.h"

#include "viewer/analysis/changes.h"
#include "viewer/analysis/rates.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/template.h"

#define RATE_SPAN_NS G_GINT64_CONSTANT(2000000000)
#define RATE_EVERY_MS 1000

struct _KymoDescriptorsPage {
    AdwBin parent_instance;
    GtkEditable *search;
    GtkLabel *summary;
    GtkWidget *tools, *save_button, *mode_button, *mode_popover;
    KymoDataTable *table;
    GMenu *mode_menu;
    GSimpleAction *mode_action;

    KymoDocument *document; /* this or the next may be NULL */
    KymoLive *live;
    gboolean is_brief;
    KymoSwitches *switches; /* or NULL; its indexes are the rows' ids */
    GArray *rates;          /* or NULL */
    guint32 selected;       /* an index, or 0 */
    guint timer;
    GCancellable *listing;
    gboolean is_listed; /* the sheet that is shown or on its way is of switches and rates */
};

G_DEFINE_FINAL_TYPE(KymoDescriptorsPage, kymo_descriptors_page, ADW_TYPE_BIN)

KymoSwitches *kymo_dup_current_switches(KymoLive *live, const KymoDocument *document)
{
    if (kymo_live_controls(live))
        return live->switches ? kymo_switches_ref(live->switches) : NULL;
    return document ? kymo_switches_new_for_trace(document->info, document->modes) : NULL;
}

static guint32 count_switches(const KymoDescriptorsPage *self)
{
    return self->switches ? self->switches->count : 0;
}

static void update_summary(KymoDescriptorsPage *self)
{
    guint32 n_off = 0;
    for (guint32 i = 1; i <= count_switches(self); i++)
        n_off += self->switches->modes[i] & KYMO_MODE_OFF;
    g_autofree char *listed = kymo_format_count(kymo_data_table_get_rows(self->table)->len);
    g_autofree char *all = kymo_format_count(count_switches(self));
    g_autofree char *off = kymo_format_count(n_off);
    g_autofree char *text = g_strdup_printf("%s of %s listed · %s off", listed, all, off);
    gtk_label_set_text(self->summary, text);
}

typedef struct {
    KymoSwitches *switches;
    GArray *rates;
    gboolean is_brief;
} Listing;

static void listing_free(gpointer data)
{
    g_autofree Listing *listing = data;
    kymo_switches_unref(listing->switches);
    g_clear_pointer(&listing->rates, g_array_unref);
}

static void list_in_thread(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    const Listing *listing = data;
    g_task_return_pointer(task,
                          kymo_switches_sheet(listing->switches, listing->rates, listing->is_brief),
                          (GDestroyNotify)kymo_sheet_unref);
}

static void list(KymoDescriptorsPage *self);

static void on_listed(GObject *source, GAsyncResult *result, gpointer data)
{
    KymoDescriptorsPage *self = data;
    g_autoptr(KymoSheet) sheet = g_task_propagate_pointer(G_TASK(result), NULL);
    if (sheet == NULL)
        return;
    g_clear_object(&self->listing);
    kymo_data_table_renew_sheet(self->table, sheet);
    list(self);
}

static void list(KymoDescriptorsPage *self)
{
    if (self->is_listed || self->listing != NULL || self->switches == NULL ||
        !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    Listing listing = {kymo_switches_ref(self->switches),
                       self->rates ? g_array_ref(self->rates) : NULL, self->is_brief};
    self->is_listed = TRUE;
    self->listing = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->listing, on_listed, self);
    g_task_set_task_data(task, g_memdup2(&listing, sizeof listing), listing_free);
    g_task_run_in_thread(task, list_in_thread);
}

/* Only a block has children. */
static void offer_modes(KymoDescriptorsPage *self)
{
    gboolean has_row = self->selected > 0 && self->selected <= count_switches(self);
    gtk_widget_set_sensitive(self->mode_button, has_row);
    if (!has_row)
        return;
    gboolean is_block = self->switches->descriptors[self->selected].kind == KYMO_KIND_BLOCK;
    g_simple_action_set_state(self->mode_action,
                              g_variant_new_int32(self->switches->modes[self->selected]));
    if (g_menu_model_get_n_items(G_MENU_MODEL(self->mode_menu)) ==
        KYMO_N_MODES / (is_block ? 1 : 2))
        return;
    g_menu_remove_all(self->mode_menu);
    for (const KymoModeWords *words = kymo_modes; words < kymo_modes + KYMO_N_MODES; words++) {
        g_autofree char *action = g_strdup_printf("switch.mode(%d)", words->mode);
        if (is_block || !(words->mode & KYMO_MODE_WITHOUT_CHILDREN))
            g_menu_append(self->mode_menu, kymo_mode_title(words->mode), action);
    }
}

static void take_switches(KymoDescriptorsPage *self)
{
    g_autoptr(KymoSwitches) old = self->switches;
    self->switches = kymo_dup_current_switches(self->live, self->document);
    /* The program has ended, and the trace numbers its descriptors in another way. */
    if (old != NULL && (self->switches == NULL || (old->keys && !self->switches->keys))) {
        g_cancellable_cancel(self->listing);
        g_clear_object(&self->listing);
        self->selected = 0;
        kymo_data_table_set_sheet(self->table, NULL);
    }
    self->is_listed = FALSE;
    list(self);
    kymo_data_table_refresh(self->table);
    offer_modes(self);
    update_summary(self);
}

static void on_live_changed(KymoDescriptorsPage *self)
{
    if (self->switches != NULL && self->switches->keys != NULL && !kymo_live_controls(self->live))
        take_switches(self);
}

typedef struct {
    gint64 span_ns;
    GArray *rates;
} RatesJob;

static gboolean run_rates_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    RatesJob *job = data;
    job->rates = kymo_rates_read(trace, job->span_ns, error);
    return job->rates != NULL;
}

static void finish_rates_job(gpointer data, gpointer listener)
{
    KymoDescriptorsPage *self = listener;
    GArray *old = self->rates;
    self->rates = ((RatesJob *)data)->rates;
    ((RatesJob *)data)->rates = old;
    self->is_listed = FALSE;
    list(self);
}

static void free_rates_job(gpointer data)
{
    g_autofree RatesJob *job = data;
    g_clear_pointer(&job->rates, g_array_unref);
}

/* A recording's rates are those of its last seconds, and a finished trace's are its means. */
static gboolean read_rates(gpointer data)
{
    static const KymoJobOps ops = {run_rates_job, finish_rates_job, free_rates_job};
    KymoDescriptorsPage *self = data;
    if (self->document == NULL || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return G_SOURCE_CONTINUE;
    gboolean grows = kymo_document_is_followed(self->document);
    KymoWorker *worker = self->document->workers[KYMO_WORKER_RATES];
    RatesJob job = {grows ? RATE_SPAN_NS : G_MAXINT64, NULL};
    if ((grows || (self->rates == NULL && !kymo_live_controls(self->live))) &&
        !kymo_worker_is_busy(worker, &(double){0}))
        kymo_worker_submit(worker, &ops, g_memdup2(&job, sizeof job), self);
    return G_SOURCE_CONTINUE;
}

static void filter(KymoDescriptorsPage *self)
{
    kymo_data_table_set_search(self->table, gtk_editable_get_text(self->search));
}

static gboolean is_on(gpointer data, gint64 index)
{
    const KymoDescriptorsPage *self = data;
    return index <= count_switches(self) && !(self->switches->modes[index] & KYMO_MODE_OFF);
}

static guint32 index_of(KymoDescriptorsPage *self, guint row)
{
    return kymo_sheet_row(kymo_data_table_get_sheet(self->table), row)->id;
}

static void set_mode(KymoDescriptorsPage *self, const guint32 *indexes, gsize count, KymoMode mode)
{
    if (count > 0 && self->switches->keys != NULL)
        kymo_live_set_mode(self->live, indexes, count, mode);
    else if (count > 0)
        kymo_document_set_mode(self->document, indexes, count, mode);
}

static void on_row_activated(KymoDescriptorsPage *self, guint row)
{
    guint32 index = index_of(self, row);
    set_mode(self, &index, 1, is_on(self, index) ? KYMO_MODE_OFF : KYMO_MODE_ON);
}

static void on_mode_chosen(KymoDescriptorsPage *self, GVariant *mode)
{
    set_mode(self, &self->selected, self->selected > 0, g_variant_get_int32(mode));
}

static void on_row_selected(KymoDescriptorsPage *self, guint row)
{
    self->selected = index_of(self, row);
    offer_modes(self);
    const KymoDescriptor *descriptor = &self->switches->descriptors[self->selected];
    /* Beside the timeline, a click on a switch would fade all the other blocks. */
    if (!self->is_brief && descriptor->kind == KYMO_KIND_BLOCK && descriptor->id > 0 &&
        descriptor->id <= self->document->info->n_descriptors)
        kymo_document_highlight(self->document, descriptor->id);
}

static void on_menu_wanted(KymoDescriptorsPage *self, GtkWidget *arrow)
{
    graphene_rect_t bounds;
    if (!gtk_widget_compute_bounds(arrow, GTK_WIDGET(self), &bounds))
        return;
    if (self->mode_popover == NULL) {
        self->mode_popover = gtk_popover_menu_new_from_model(G_MENU_MODEL(self->mode_menu));
        gtk_widget_set_parent(self->mode_popover, GTK_WIDGET(self));
    }
    gtk_popover_set_pointing_to(GTK_POPOVER(self->mode_popover),
                                &(GdkRectangle){(int)bounds.origin.x, (int)bounds.origin.y,
                                                (int)bounds.size.width, (int)bounds.size.height});
    gtk_popover_popup(GTK_POPOVER(self->mode_popover));
}

static void show_subject(KymoDescriptorsPage *self)
{
    const KymoDocument *document = self->document;
    const KymoBlock *block = document->block;
    gboolean is_of_block =
        block && document->info->descriptors[block->descriptor].name_id == document->subject;
    guint32 id = is_of_block ? block->descriptor : document->subject;
    self->selected = 0;
    for (guint32 i = 1; i <= count_switches(self) && id != 0; i++)
        if (self->switches->descriptors[i].id == id)
            self->selected = i;
    kymo_data_table_select_id(self->table, self->selected);
    offer_modes(self);
}

static void on_map(KymoDescriptorsPage *self)
{
    if (!self->is_brief)
        show_subject(self);
    list(self);
    read_rates(self);
}

static void act_switch_listed(GtkWidget *widget, const char *name, GVariant *on)
{
    KymoDescriptorsPage *self = KYMO_DESCRIPTORS_PAGE(widget);
    const GArray *rows = kymo_data_table_get_rows(self->table);
    g_autofree guint32 *indexes = g_new(guint32, rows->len);
    for (guint i = 0; i < rows->len; i++)
        indexes[i] = index_of(self, g_array_index(rows, guint32, i));
    set_mode(self, indexes, rows->len, g_variant_get_boolean(on) ? KYMO_MODE_ON : KYMO_MODE_OFF);
}

static void drop_document(KymoDescriptorsPage *self)
{
    if (self->document == NULL)
        return;
    kymo_worker_cancel(self->document->workers[KYMO_WORKER_RATES]);
    g_signal_handlers_disconnect_by_data(self->document, self);
    g_clear_pointer(&self->rates, g_array_unref);
    g_clear_object(&self->document);
}

void kymo_descriptors_page_set_document(KymoDescriptorsPage *self, KymoDocument *document)
{
    drop_document(self);
    if (g_set_object(&self->document, document))
        kymo_listen_to(document, "hidden-changed", take_switches, self);
    take_switches(self);
    read_rates(self);
}

static gboolean kymo_descriptors_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_DESCRIPTORS_PAGE(widget)->search));
}

static void kymo_descriptors_page_dispose(GObject *object)
{
    KymoDescriptorsPage *self = KYMO_DESCRIPTORS_PAGE(object);
    g_clear_pointer(&self->mode_popover, gtk_widget_unparent);
    G_OBJECT_CLASS(kymo_descriptors_page_parent_class)->dispose(object);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_cancellable_cancel(self->listing);
    g_clear_object(&self->listing);
    g_clear_pointer(&self->switches, kymo_switches_unref);
    g_clear_object(&self->mode_action);
    drop_document(self);
    g_clear_object(&self->live);
}

static void kymo_descriptors_page_class_init(KymoDescriptorsPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_descriptors_page_dispose;
    widget_class->grab_focus = kymo_descriptors_page_grab_focus;
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    kymo_bind_search_keys(widget_class);
    KYMO_TEMPLATE("descriptors-page");
    KYMO_CHILD(KymoDescriptorsPage, search);
    KYMO_CHILD(KymoDescriptorsPage, summary);
    KYMO_CHILD(KymoDescriptorsPage, tools);
    KYMO_CHILD(KymoDescriptorsPage, save_button);
    KYMO_CHILD(KymoDescriptorsPage, mode_button);
    KYMO_CHILD(KymoDescriptorsPage, mode_menu);
    KYMO_CHILD(KymoDescriptorsPage, table);
    KYMO_CALLBACK(on_map);
    KYMO_CALLBACK(update_summary);
    KYMO_CALLBACK(on_row_selected);
    KYMO_CALLBACK(filter);
    KYMO_CALLBACK(on_row_activated);
    KYMO_CALLBACK(on_menu_wanted);
    gtk_widget_class_install_action(widget_class, "descriptors.switch-listed", "b",
                                    act_switch_listed);
}

static void kymo_descriptors_page_init(KymoDescriptorsPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    self->mode_action =
        g_simple_action_new_stateful("mode", G_VARIANT_TYPE_INT32, g_variant_new_int32(0));
    kymo_listen_to(self->mode_action, "activate", on_mode_chosen, self);
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(self->mode_action));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "switch", G_ACTION_GROUP(actions));
    kymo_data_table_add_switches(self->table, is_on, self);
    self->timer = g_timeout_add(RATE_EVERY_MS, read_rates, self);
}

static KymoDescriptorsPage *page_new(KymoLive *live, KymoDocument *document)
{
    KymoDescriptorsPage *self = g_object_new(KYMO_TYPE_DESCRIPTORS_PAGE, NULL);
    if (g_set_object(&self->live, live)) {
        kymo_listen_to(live, "switches-changed", take_switches, self);
        kymo_listen_to(live, "changed", on_live_changed, self);
    }
    kymo_descriptors_page_set_document(self, document);
    return self;
}

GtkWidget *kymo_descriptors_page_new(KymoDocument *document)
{
    return GTK_WIDGET(page_new(document->live, document));
}

GtkWidget *kymo_descriptors_page_new_brief(KymoLive *live)
{
    KymoDescriptorsPage *self = page_new(live, NULL);
    self->is_brief = TRUE;
    g_object_set(self->search, "width-request", -1, "max-width-chars", 1, "hexpand", TRUE, NULL);
    g_object_set(self->table, "placeholder", "Descriptors are listed once they have run", NULL);
    GtkWidget *const spared[] = {GTK_WIDGET(self->summary), self->save_button, self->mode_button};
    for (gsize i = 0; i < G_N_ELEMENTS(spared); i++)
        gtk_widget_set_visible(spared[i], FALSE);
    gtk_widget_add_css_class(self->tools, "timeline-bar");
    return GTK_WIDGET(self);
}
