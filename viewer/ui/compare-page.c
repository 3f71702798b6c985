#include "viewer/ui/compare-page.h"

#include "viewer/analysis/sheets.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/compare-details.h"
#include "viewer/ui/compare-job.h"
#include "viewer/ui/compare-pane.h"
#include "viewer/ui/compare-timelines.h"
#include "viewer/ui/export.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"

struct _KymoComparePage {
    AdwBin parent_instance;
    GtkStack *stack;
    AdwStatusPage *status;
    KymoActivity *activity;
    GtkLabel *warnings, *summary, *files, *sentences, *environment_title;
    GtkEditable *search;
    GtkWidget *list_switch;
    GtkToggleButton *benchmarks_button, *names_button, *paths_button;
    GtkPaned *content;
    GtkNotebook *tabs;
    KymoComparePane *rows, *environment;
    KymoCompareDetails *details;
    AdwBin *timelines;

    KymoDocument *documents[KYMO_SIDES];
    KymoWorker *worker;
    gboolean is_stale, is_laid_out;
    KymoCompareJob *shown; /* or NULL */
    KymoChangeList *list;
    KymoListKind kind;            /* KYMO_N_LISTS until one is chosen */
    char *wanted;                 /* the key of the row that the user chose last, or NULL */
    guint32 subject;              /* the new document's, when it was last followed */
    KymoExplanation *explanation; /* of the selected benchmark, if it has one of its own */
};

G_DEFINE_FINAL_TYPE(KymoComparePage, kymo_compare_page, ADW_TYPE_BIN)

static const KymoExplanation *current_explanation(const KymoComparePage *self)
{
    return self->explanation != NULL ? self->explanation : self->shown->whole;
}

static void show_timelines(KymoComparePage *self)
{
    if (self->shown == NULL || self->is_stale ||
        !gtk_widget_get_mapped(GTK_WIDGET(self->timelines)))
        return;
    if (adw_bin_get_child(self->timelines) == NULL)
        adw_bin_set_child(self->timelines, kymo_compare_timelines_new(self->documents));
    const KymoBenchmarkChange *benchmark = kymo_change_list_benchmark(self->list);
    const KymoPass *passes[KYMO_SIDES];
    for (int side = 0; side < KYMO_SIDES; side++)
        passes[side] = kymo_path_comparison_find_pass(self->shown->paths, benchmark, side);
    const KymoNameChange *name = kymo_change_list_name(self->list);
    kymo_compare_timelines_show(KYMO_COMPARE_TIMELINES(adw_bin_get_child(self->timelines)), passes,
                                name != NULL && self->wanted != NULL ? name->name : NULL);
}

static void show_selected(KymoComparePage *self)
{
    g_autoptr(KymoExplanation) old = g_steal_pointer(&self->explanation);
    if (self->shown->whole == NULL)
        self->explanation = kymo_path_comparison_explain(
            self->shown->paths, kymo_change_list_benchmark(self->list), self->shown->hidden);
    kymo_compare_pane_show(self->rows, self->list->rows, self->list->selected);
    kymo_compare_details_show(self->details, self->list, current_explanation(self),
                              self->documents[KYMO_NEW]);
    show_timelines(self);
}

static void show_list(KymoComparePage *self)
{
    if (self->shown == NULL)
        return;
    g_autoptr(KymoChangeList) old = self->list;
    self->list = kymo_change_list_new(self->shown->comparison, self->kind,
                                      gtk_editable_get_text(self->search));
    kymo_change_list_select_key(self->list, self->wanted);
    show_selected(self);
}

static void on_search_changed(KymoComparePage *self)
{
    if (*gtk_editable_get_text(self->search) != '\0' && self->kind == KYMO_LIST_PATHS)
        g_clear_pointer(&self->wanted, g_free);
    show_list(self);
}

static void leave_search(KymoComparePage *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->rows));
}

static void clear_search(KymoComparePage *self)
{
    gtk_editable_set_text(self->search, "");
    leave_search(self);
}

static GtkToggleButton *button_of(const KymoComparePage *self, KymoListKind kind)
{
    GtkToggleButton *const buttons[] = {self->benchmarks_button, self->names_button,
                                        self->paths_button};
    return buttons[kind];
}

static void on_list_toggled(KymoComparePage *self)
{
    for (KymoListKind kind = 0; kind < KYMO_N_LISTS; kind++)
        if (gtk_toggle_button_get_active(button_of(self, kind)) && kind != self->kind) {
            self->kind = kind;
            show_list(self);
            leave_search(self);
        }
}

static void draw_rows(gpointer data, const KymoCompareView *view, cairo_t *cr)
{
    kymo_compare_list_draw(view, KYMO_COMPARE_PAGE(data)->list, cr);
}

static char *describe_row(gpointer data, gconstpointer row)
{
    return kymo_compare_list_describe(KYMO_COMPARE_PAGE(data)->list, row);
}

static void choose_row(gpointer data, gconstpointer row)
{
    KymoComparePage *self = data;
    self->list->selected = row != NULL ? row : self->list->selected;
    g_free(self->wanted);
    self->wanted = row != NULL ? kymo_change_list_dup_key(self->list) : NULL;
    show_selected(self);
}

static void draw_environment(gpointer data, const KymoCompareView *view, cairo_t *cr)
{
    kymo_compare_environment_draw(view, KYMO_COMPARE_PAGE(data)->shown->comparison->environment,
                                  cr);
}

static char *describe_fact(gpointer data, gconstpointer row)
{
    return kymo_compare_fact_describe(row);
}

void kymo_compare_page_select(KymoComparePage *self, const char *name)
{
    g_free(self->wanted);
    self->wanted = g_strdup(name);
    show_list(self);
}

/* Selects the name that was chosen on another page. */
static void follow_subject(KymoComparePage *self)
{
    const KymoDocument *document = self->documents[KYMO_NEW];
    if (document->subject != self->subject && document->subject != 0 &&
        self->kind == KYMO_LIST_NAMES)
        kymo_compare_page_select(self, document->info->descriptors[document->subject].name);
    self->subject = document->subject;
}

static void show_files(KymoComparePage *self)
{
    char *const *paths = self->shown->comparison->paths;
    g_autofree char *base = g_path_get_basename(paths[KYMO_BASE]);
    g_autofree char *new = g_path_get_basename(paths[KYMO_NEW]);
    g_auto(GStrv) titles = g_new0(char *, KYMO_SIDES + 1);
    for (int side = 0; side < KYMO_SIDES; side++) {
        const char *name = g_str_equal(base, new) ? paths[side] : side == KYMO_BASE ? base : new;
        g_autofree char *scope = kymo_scope_describe(self->documents[side]);
        gboolean is_cut =
            kymo_document_has_range(self->documents[side]) && self->shown->whole != NULL;
        titles[side] = is_cut ? g_strdup_printf("%s (only %s)", name, scope) : g_strdup(name);
    }
    kymo_label_set_lines(self->files, " → ", titles);
}

static void show_texts(KymoComparePage *self)
{
    const KymoComparison *comparison = self->shown->comparison;
    g_autofree char *summary = kymo_comparison_summarise(comparison);
    g_autofree char *title = g_strdup_printf("Environment (%u)", comparison->n_differences);
    g_auto(GStrv) sentences = kymo_comparison_explain(comparison);
    kymo_label_set_lines(self->summary, "", (char *[]){summary, NULL});
    gtk_label_set_label(self->environment_title, comparison->n_differences ? title : "Environment");
    kymo_label_set_lines(self->warnings, "\n", comparison->warnings);
    kymo_label_set_lines(self->sentences, " ", sentences);
    show_files(self);
}

static void offer_lists(KymoComparePage *self)
{
    const KymoComparison *comparison = self->shown->comparison;
    const gboolean has[] = {comparison->benchmarks->len > 0, comparison->is_by_name,
                            comparison->is_by_name};
    if (self->kind == KYMO_N_LISTS || !has[self->kind])
        self->kind = kymo_comparison_first_list(comparison);
    gtk_widget_set_visible(self->list_switch, comparison->is_by_name);
    gtk_widget_set_visible(GTK_WIDGET(self->benchmarks_button), has[KYMO_LIST_BENCHMARKS]);
    gtk_toggle_button_set_active(button_of(self, self->kind), TRUE);
}

/* The list starts as tall as it needs, but leaves the details their share. */
static void lay_out(KymoComparePage *self)
{
    int height = gtk_widget_get_height(GTK_WIDGET(self->content));
    if (self->is_laid_out || self->list == NULL || height == 0)
        return;
    self->is_laid_out = TRUE;
    gboolean has_blocks =
        self->documents[KYMO_BASE]->info->n_blocks + self->documents[KYMO_NEW]->info->n_blocks > 0;
    gtk_paned_set_position(self->content, (int)MIN(kymo_compare_rows_measure(self->list->rows),
                                                   height * (has_blocks ? 0.4 : 0.6)));
}

static gboolean lay_out_when_sized(GtkWidget *content, GdkFrameClock *clock, gpointer data)
{
    KymoComparePage *self = data;
    lay_out(self);
    return !self->is_laid_out;
}

static void submit(KymoComparePage *self, gboolean may_be_rough);

static void on_compared(gpointer data, gpointer listener)
{
    KymoCompareJob *job = data;
    KymoComparePage *self = listener;
    if (job->failure != NULL) {
        kymo_status_show_failure(self->status, "Cannot Compare", job->failure->message);
        gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
        return;
    }
    KymoCompareJob *old = self->shown;
    self->shown = g_memdup2(job, sizeof *job);
    *job = (KymoCompareJob){0};
    self->is_stale = FALSE;
    show_texts(self);
    offer_lists(self);
    show_list(self);
    follow_subject(self);
    kymo_compare_pane_show(self->environment, self->shown->comparison->environment, NULL);
    kymo_fade_results(GTK_WIDGET(self->rows), FALSE);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->content));
    if (old != NULL) {
        kymo_compare_job_free(old);
    } else {
        gtk_widget_add_tick_callback(GTK_WIDGET(self->content), lay_out_when_sized, self, NULL);
        if (gtk_widget_get_mapped(GTK_WIDGET(self)))
            leave_search(self);
    }
    if (self->shown->lacks_durations)
        submit(self, FALSE);
}

static void submit(KymoComparePage *self, gboolean may_be_rough)
{
    static const KymoJobOps ops = {kymo_compare_job_run, on_compared, kymo_compare_job_free};
    kymo_activity_run(self->activity, self->worker, &ops,
                      kymo_compare_job_new(self->documents, may_be_rough), self);
}

static void update(KymoComparePage *self)
{
    if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    if (self->is_stale)
        submit(self, TRUE);
    else
        follow_subject(self);
}

static void retry(KymoComparePage *self)
{
    submit(self, self->is_stale);
}

static void invalidate(KymoComparePage *self)
{
    self->is_stale = TRUE;
    kymo_worker_cancel(self->worker);
    kymo_fade_results(GTK_WIDGET(self->rows), TRUE);
    update(self);
}

void kymo_compare_page_swap(KymoComparePage *self)
{
    KymoDocument *base = self->documents[KYMO_BASE];
    self->documents[KYMO_BASE] = self->documents[KYMO_NEW];
    self->documents[KYMO_NEW] = base;
    self->subject = base->subject;
    if (self->list != NULL && self->wanted == NULL && self->kind == KYMO_LIST_BENCHMARKS)
        self->wanted = kymo_change_list_dup_key(self->list);
    adw_bin_set_child(self->timelines, NULL);
    invalidate(self);
}

void kymo_compare_page_copy_place(KymoComparePage *self, KymoComparePage *old)
{
    self->kind = old->kind;
    gtk_editable_set_text(self->search, gtk_editable_get_text(old->search));
    gtk_notebook_set_current_page(self->tabs, gtk_notebook_get_current_page(old->tabs));
    kymo_compare_page_select(self, old->wanted);
}

static void draw_picture(gpointer owner, KymoPicture *picture)
{
    enum { MAX_HEIGHT_PX = 4000 };
    KymoComparePage *self = owner;
    if (self->shown == NULL)
        return;
    KymoCompareView view = kymo_compare_view_of(owner);
    view.height = MIN(kymo_compare_measure_all(self->list, current_explanation(self), view.width),
                      MAX_HEIGHT_PX);
    kymo_compare_draw_all(&view, self->list, current_explanation(self),
                          kymo_picture_begin(picture, view.width, view.height));
}

static KymoSheet *dup_sheet(gpointer pane, GArray **rows)
{
    KymoComparePage *self =
        KYMO_COMPARE_PAGE(gtk_widget_get_ancestor(pane, KYMO_TYPE_COMPARE_PAGE));
    if (self->shown == NULL)
        return NULL;
    return pane == self->rows ? kymo_change_list_sheet(self->list)
                              : kymo_environments_sheet(self->shown->comparison);
}

GtkWidget *kymo_compare_page_new(KymoDocument *base, KymoDocument *new)
{
    KymoComparePage *self = g_object_new(KYMO_TYPE_COMPARE_PAGE, NULL);
    for (int side = 0; side < KYMO_SIDES; side++) {
        self->documents[side] = g_object_ref(side == KYMO_BASE ? base : new);
        kymo_listen_to(self->documents[side], "range-changed", invalidate, self);
        kymo_listen_to(self->documents[side], "hidden-changed", invalidate, self);
    }
    gboolean has_blocks = base->info->n_blocks + new->info->n_blocks > 0;
    gtk_widget_set_visible(GTK_WIDGET(self->timelines), has_blocks && new->info->weight_scale == 0);
    return GTK_WIDGET(self);
}

static gboolean kymo_compare_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_COMPARE_PAGE(widget)->rows));
}

/* A running job keeps the page alive, so disposal would come too late. */
static void kymo_compare_page_unroot(GtkWidget *widget)
{
    kymo_worker_cancel(KYMO_COMPARE_PAGE(widget)->worker);
    GTK_WIDGET_CLASS(kymo_compare_page_parent_class)->unroot(widget);
}

/* What a name chosen here highlights is no news when the page comes back. */
static void on_unmap(KymoComparePage *self)
{
    self->subject = self->documents[KYMO_NEW]->subject;
}

static gboolean go_to_tab(GtkWidget *page, GVariant *number, gpointer unused)
{
    GtkNotebook *tabs = KYMO_COMPARE_PAGE(page)->tabs;
    gtk_notebook_set_current_page(tabs, g_variant_get_int32(number));
    gtk_widget_grab_focus(GTK_WIDGET(tabs));
    gtk_widget_child_focus(gtk_notebook_get_nth_page(tabs, g_variant_get_int32(number)),
                           GTK_DIR_TAB_FORWARD);
    return TRUE;
}

static gboolean go_to_rows(GtkWidget *page, GVariant *arguments, gpointer unused)
{
    return gtk_widget_grab_focus(page);
}

static void kymo_compare_page_finalize(GObject *object)
{
    KymoComparePage *self = KYMO_COMPARE_PAGE(object);
    kymo_worker_free(self->worker);
    g_clear_pointer(&self->explanation, kymo_explanation_free);
    g_clear_pointer(&self->list, kymo_change_list_free);
    g_clear_pointer(&self->shown, kymo_compare_job_free);
    g_free(self->wanted);
    for (int side = 0; side < KYMO_SIDES; side++)
        g_object_unref(self->documents[side]);
    G_OBJECT_CLASS(kymo_compare_page_parent_class)->finalize(object);
}

static void kymo_compare_page_class_init(KymoComparePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = kymo_compare_page_finalize;
    widget_class->grab_focus = kymo_compare_page_grab_focus;
    widget_class->unroot = kymo_compare_page_unroot;
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_COMPARE_DETAILS);
    g_type_ensure(KYMO_TYPE_COMPARE_PANE);
    KYMO_TEMPLATE("compare-page");
    KYMO_CHILD(KymoComparePage, stack);
    KYMO_CHILD(KymoComparePage, status);
    KYMO_CHILD(KymoComparePage, activity);
    KYMO_CHILD(KymoComparePage, warnings);
    KYMO_CHILD(KymoComparePage, summary);
    KYMO_CHILD(KymoComparePage, files);
    KYMO_CHILD(KymoComparePage, sentences);
    KYMO_CHILD(KymoComparePage, environment_title);
    KYMO_CHILD(KymoComparePage, search);
    KYMO_CHILD(KymoComparePage, list_switch);
    KYMO_CHILD(KymoComparePage, benchmarks_button);
    KYMO_CHILD(KymoComparePage, names_button);
    KYMO_CHILD(KymoComparePage, paths_button);
    KYMO_CHILD(KymoComparePage, content);
    KYMO_CHILD(KymoComparePage, tabs);
    KYMO_CHILD(KymoComparePage, rows);
    KYMO_CHILD(KymoComparePage, environment);
    KYMO_CHILD(KymoComparePage, details);
    KYMO_CHILD(KymoComparePage, timelines);
    KYMO_CALLBACK(update);
    KYMO_CALLBACK(retry);
    KYMO_CALLBACK(on_unmap);
    KYMO_CALLBACK(show_timelines);
    KYMO_CALLBACK(on_search_changed);
    KYMO_CALLBACK(leave_search);
    KYMO_CALLBACK(clear_search);
    KYMO_CALLBACK(on_list_toggled);
    kymo_bind_search_keys(widget_class);
    const guint tab_keys[] = {GDK_KEY_d, GDK_KEY_t, GDK_KEY_e};
    for (int tab = 0; tab < (int)G_N_ELEMENTS(tab_keys); tab++)
        gtk_widget_class_add_binding(widget_class, tab_keys[tab], GDK_ALT_MASK, go_to_tab, "i",
                                     tab);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_l, GDK_ALT_MASK, go_to_rows, NULL);
}

static void kymo_compare_page_init(KymoComparePage *self)
{
    static const KymoComparePaneOps rows = {draw_rows, describe_row, choose_row, NULL};
    static const KymoComparePaneOps environment = {draw_environment, describe_fact, NULL, NULL};
    gtk_widget_init_template(GTK_WIDGET(self));
    self->is_stale = TRUE;
    self->kind = KYMO_N_LISTS;
    self->worker = kymo_worker_new(NULL, G_OBJECT(self));
    kymo_compare_pane_set_ops(self->rows, "Changes", &rows, self);
    kymo_compare_pane_set_ops(self->environment, "Environments", &environment, self);
    kymo_export_offer_view(self, draw_picture);
    kymo_export_offer_table(self->rows, dup_sheet);
    kymo_export_offer_table(self->environment, dup_sheet);
}
