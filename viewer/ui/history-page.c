#include "viewer/ui/history-page.h"

#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/history.h"
#include "viewer/formats/import.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/compare-pane.h"
#include "viewer/ui/export.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/template.h"

struct _KymoHistoryPage {
    AdwBin parent_instance;
    GtkStack *stack;
    AdwStatusPage *status;
    KymoActivity *activity;
    GtkWidget *content, *chart, *compare_button;
    GtkLabel *summary, *files, *skipped;
    GtkEditable *search;
    GtkToggleButton *by_change;
    KymoComparePane *rows;

    char *folder;
    KymoWorker *worker;
    KymoHistory *history; /* or NULL */
    KymoHistoryView view;
    gboolean has_chosen; /* or else the comparison begins with its worst row */
};

G_DEFINE_FINAL_TYPE(KymoHistoryPage, kymo_history_page, ADW_TYPE_BIN)

static const KymoHistoryRun *picked_run(const KymoHistoryPage *self, KymoSide side)
{
    return kymo_history_run(self->history, self->view.picked[side]);
}

static void show_choice(KymoHistoryPage *self)
{
    g_autofree char *text = kymo_history_describe_run(&self->view, self->view.picked[KYMO_NEW]);
    kymo_label_set_lines(
        self->files, " → ",
        (char *[]){picked_run(self, KYMO_BASE)->title, picked_run(self, KYMO_NEW)->title, NULL});
    gtk_widget_set_sensitive(self->compare_button,
                             self->view.picked[KYMO_BASE] != self->view.picked[KYMO_NEW]);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->chart), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   text, -1);
    kymo_compare_pane_show(self->rows, self->view.rows, self->view.selected);
    gtk_widget_queue_draw(self->chart);
}

/* A new failure is the worst, and what cannot be compared comes last. */
static double ratio_of(const KymoHistorySeries *series, const guint *picked)
{
    const KymoHistoryPoint *base = &series->points[picked[KYMO_BASE]],
                           *new = &series->points[picked[KYMO_NEW]];
    return new->has_failed && !base->has_failed ? INFINITY : fmax(new->typical / base->typical, 0);
}

static int order_worst_first(gconstpointer a, gconstpointer b, gpointer picked)
{
    return kymo_order_doubles(&(double){ratio_of(*(gconstpointer *)b, picked)},
                              &(double){ratio_of(*(gconstpointer *)a, picked)});
}

static void list_series(KymoHistoryPage *self)
{
    if (self->history == NULL)
        return;
    g_autofree char *search = g_utf8_casefold(gtk_editable_get_text(self->search), -1);
    GPtrArray *rows = g_ptr_array_remove_range(self->view.rows, 0, self->view.rows->len);
    for (guint i = 0; i < self->history->series->len; i++)
        if (kymo_text_holds(((KymoHistorySeries *)self->history->series->pdata[i])->name, search))
            g_ptr_array_add(rows, self->history->series->pdata[i]);
    if (gtk_toggle_button_get_active(self->by_change))
        g_ptr_array_sort_with_data(rows, order_worst_first, self->view.picked);
    if (!g_ptr_array_find(rows, self->view.selected, NULL))
        self->view.selected = rows->len > 0 ? rows->pdata[0] : NULL;
    show_choice(self);
}

static void focus_rows(KymoHistoryPage *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->rows));
}

static void on_order_toggled(KymoHistoryPage *self)
{
    self->view.selected = NULL;
    list_series(self);
    focus_rows(self);
}

static void clear_search(KymoHistoryPage *self)
{
    gtk_editable_set_text(self->search, "");
    focus_rows(self);
}

static void compare(gpointer data)
{
    KymoHistoryPage *self = data;
    if (self->view.picked[KYMO_BASE] != self->view.picked[KYMO_NEW])
        g_signal_emit_by_name(
            self, "compare", picked_run(self, KYMO_BASE)->path, picked_run(self, KYMO_NEW)->path,
            self->has_chosen && self->view.selected ? self->view.selected->name : NULL);
}

static void draw_rows(gpointer data, const KymoCompareView *view, cairo_t *cr)
{
    kymo_history_list_draw(view, &KYMO_HISTORY_PAGE(data)->view, cr);
}

static char *describe_row(gpointer data, gconstpointer row)
{
    return kymo_history_describe_series(&KYMO_HISTORY_PAGE(data)->view, row);
}

static void choose_row(gpointer data, gconstpointer row)
{
    KymoHistoryPage *self = data;
    self->has_chosen = row != NULL;
    self->view.selected = row != NULL ? row : self->view.selected;
    show_choice(self);
}

static void draw_chart(KymoHistoryPage *self, cairo_t *cr)
{
    KymoCompareView view = kymo_compare_view_of(self->chart);
    if (self->history != NULL)
        kymo_history_chart_draw(&view, &self->view, cr);
}

static guint run_at(KymoHistoryPage *self, double x)
{
    KymoCompareView view = kymo_compare_view_of(self->chart);
    return kymo_history_chart_pick(&view, &self->view, x);
}

static gboolean on_tooltip(KymoHistoryPage *self, int x, int y, gboolean by_key,
                           GtkTooltip *tooltip)
{
    g_autofree char *text = kymo_history_describe_run(&self->view, run_at(self, x));
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static void on_drag_update(KymoHistoryPage *self, double dx, double dy, GtkGestureDrag *gesture)
{
    double x;
    if (fabs(dx) < KYMO_DRAG_THRESHOLD_PX || !gtk_gesture_drag_get_start_point(gesture, &x, NULL))
        return;
    self->view.picked[KYMO_BASE] = run_at(self, MIN(x, x + dx));
    self->view.picked[KYMO_NEW] = run_at(self, MAX(x, x + dx));
    list_series(self);
}

static void on_drag_end(KymoHistoryPage *self, double dx, double dy, gpointer gesture)
{
    double x;
    focus_rows(self);
    if (fabs(dx) >= KYMO_DRAG_THRESHOLD_PX || !gtk_gesture_drag_get_start_point(gesture, &x, NULL))
        return;
    gboolean is_base = gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_SECONDARY ||
                       gtk_event_controller_get_current_event_state(gesture) & GDK_SHIFT_MASK;
    self->view.picked[is_base ? KYMO_BASE : KYMO_NEW] = run_at(self, x);
    list_series(self);
}

static gboolean on_key(KymoHistoryPage *self, guint key, guint code, GdkModifierType state)
{
    if ((key != GDK_KEY_Left && key != GDK_KEY_Right) || state & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return FALSE;
    guint *picked = &self->view.picked[state & GDK_SHIFT_MASK ? KYMO_BASE : KYMO_NEW];
    *picked =
        key == GDK_KEY_Left ? MAX(*picked, 1) - 1 : MIN(*picked + 1, self->history->runs->len - 1);
    list_series(self);
    return TRUE;
}

typedef struct {
    char *folder;
    KymoHistory *history;
    GError *failure;
} Job;

/* A failure is kept for the page to show. */
static gboolean run_job(gpointer data, KymoTrace *unused, GCancellable *cancellable, GError **error)
{
    Job *job = data;
    job->history = kymo_history_read(job->folder, kymo_prepare_trace, kymo_job_report, cancellable,
                                     &job->failure);
    return TRUE;
}

static void free_job(gpointer data)
{
    g_autofree Job *job = data;
    g_free(job->folder);
    g_clear_pointer(&job->history, kymo_history_free);
    g_clear_error(&job->failure);
}

static void show_summary(KymoHistoryPage *self)
{
    const KymoHistory *history = self->history;
    g_autofree char *runs = kymo_format_quantity(history->runs->len, "run", "runs");
    g_autofree char *series =
        history->is_of_blocks
            ? kymo_format_quantity(history->series->len, "block", "blocks")
            : kymo_format_quantity(history->series->len, "benchmark", "benchmarks");
    g_autofree char *files = kymo_format_quantity(g_strv_length(history->skipped), "file", "files");
    g_autofree char *left_out = g_strconcat(files, " left out", NULL);
    kymo_label_set_lines(self->summary, ", ", (char *[]){runs, series, NULL});
    kymo_label_set_lines(self->skipped, "\n", history->skipped);
    gtk_label_set_text(self->skipped, left_out);
}

static void on_read(gpointer data, gpointer listener)
{
    Job *job = data;
    KymoHistoryPage *self = listener;
    if (job->failure != NULL) {
        kymo_status_show_failure(self->status, "Cannot Open the Folder", job->failure->message);
        gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
        return;
    }
    g_autoptr(KymoHistory) old = self->history;
    const KymoHistorySeries *was_selected = g_steal_pointer(&self->view.selected);
    self->view.history = self->history = g_steal_pointer(&job->history);
    for (guint i = 0; i < self->history->series->len && was_selected != NULL; i++)
        if (g_str_equal(((KymoHistorySeries *)self->history->series->pdata[i])->name,
                        was_selected->name))
            self->view.selected = self->history->series->pdata[i];
    self->view.picked[KYMO_NEW] = self->history->runs->len - 1;
    self->view.picked[KYMO_BASE] = MAX(self->history->runs->len, 2) - 2;
    show_summary(self);
    list_series(self);
    gtk_stack_set_visible_child(self->stack, self->content);
    if (gtk_widget_get_mapped(GTK_WIDGET(self)))
        focus_rows(self);
}

void kymo_history_page_reload(KymoHistoryPage *self)
{
    static const KymoJobOps ops = {run_job, on_read, free_job};
    g_object_set(self->status, "title", "Reading the Runs", "description", NULL, "icon-name", NULL,
                 NULL);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
    kymo_activity_run(self->activity, self->worker, &ops,
                      g_memdup2(&(Job){.folder = g_strdup(self->folder)}, sizeof(Job)), self);
}

const char *kymo_history_page_get_folder(KymoHistoryPage *self)
{
    return self->folder;
}

GtkWidget *kymo_history_page_new(const char *folder)
{
    KymoHistoryPage *self = g_object_new(KYMO_TYPE_HISTORY_PAGE, NULL);
    self->folder = g_strdup(folder);
    kymo_history_page_reload(self);
    return GTK_WIDGET(self);
}

static KymoSheet *dup_sheet(gpointer owner, GArray **rows)
{
    KymoHistoryPage *self = owner;
    return self->history != NULL ? kymo_history_sheet(self->history, self->view.rows) : NULL;
}

static gboolean kymo_history_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_HISTORY_PAGE(widget)->rows));
}

static void kymo_history_page_unroot(GtkWidget *widget)
{
    kymo_worker_cancel(KYMO_HISTORY_PAGE(widget)->worker);
    GTK_WIDGET_CLASS(kymo_history_page_parent_class)->unroot(widget);
}

static void kymo_history_page_finalize(GObject *object)
{
    KymoHistoryPage *self = KYMO_HISTORY_PAGE(object);
    kymo_worker_free(self->worker);
    g_clear_pointer(&self->history, kymo_history_free);
    g_ptr_array_unref(self->view.rows);
    g_free(self->folder);
    G_OBJECT_CLASS(kymo_history_page_parent_class)->finalize(object);
}

static void kymo_history_page_class_init(KymoHistoryPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = kymo_history_page_finalize;
    widget_class->grab_focus = kymo_history_page_grab_focus;
    widget_class->unroot = kymo_history_page_unroot;
    KYMO_SIGNAL("compare", 3, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING);
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_CANVAS);
    g_type_ensure(KYMO_TYPE_COMPARE_PANE);
    KYMO_TEMPLATE("history-page");
    KYMO_CHILD(KymoHistoryPage, stack);
    KYMO_CHILD(KymoHistoryPage, status);
    KYMO_CHILD(KymoHistoryPage, activity);
    KYMO_CHILD(KymoHistoryPage, content);
    KYMO_CHILD(KymoHistoryPage, chart);
    KYMO_CHILD(KymoHistoryPage, compare_button);
    KYMO_CHILD(KymoHistoryPage, summary);
    KYMO_CHILD(KymoHistoryPage, files);
    KYMO_CHILD(KymoHistoryPage, skipped);
    KYMO_CHILD(KymoHistoryPage, search);
    KYMO_CHILD(KymoHistoryPage, by_change);
    KYMO_CHILD(KymoHistoryPage, rows);
    KYMO_CALLBACK(kymo_history_page_reload);
    KYMO_CALLBACK(list_series);
    KYMO_CALLBACK(focus_rows);
    KYMO_CALLBACK(on_order_toggled);
    KYMO_CALLBACK(clear_search);
    KYMO_CALLBACK(compare);
    KYMO_CALLBACK(draw_chart);
    KYMO_CALLBACK(on_tooltip);
    KYMO_CALLBACK(on_drag_update);
    KYMO_CALLBACK(on_drag_end);
    KYMO_CALLBACK(on_key);
    kymo_bind_search_keys(widget_class);
}

static void kymo_history_page_init(KymoHistoryPage *self)
{
    static const KymoComparePaneOps rows = {draw_rows, describe_row, choose_row, compare};
    gtk_widget_init_template(GTK_WIDGET(self));
    self->worker = kymo_worker_new(NULL, G_OBJECT(self));
    self->view.rows = g_ptr_array_new();
    kymo_compare_pane_set_ops(self->rows, "Histories", &rows, self);
    kymo_export_offer_view(self->chart, kymo_export_draw_canvas);
    kymo_export_offer_table(self, dup_sheet);
}
