#include "viewer/ui/histogram-pane.h"

#include "viewer/analysis/sheets.h"
#include "viewer/analysis/units.h"
#include "viewer/draw/histogram.h"
#include "viewer/draw/labels.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/export.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"

#define MAX_LISTED 1000

struct _KymoHistogramPane {
    AdwBin parent_instance;
    GtkWidget *canvas;
    GtkLabel *caption;
    KymoDataTable *table;

    KymoDocument *document;
    KymoActivity *activity;
    GBytes *wanted;
    KymoDurations *durations;
    KymoHistogram histogram;
};

G_DEFINE_FINAL_TYPE(KymoHistogramPane, kymo_histogram_pane, ADW_TYPE_BIN)

typedef struct {
    GBytes *wanted;
    KymoRange scope;
    KymoBar bar; /* empty to read the histogram */
    KymoDurations *durations;
    GArray *blocks;
} Job;

static gboolean run_job(gpointer data, KymoTrace *trace, GCancellable *cancellable, GError **error)
{
    Job *job = data;
    KymoDurationQuery query = {g_bytes_get_data(job->wanted, NULL),
                               job->scope.from_ns,
                               job->scope.to_ns,
                               kymo_job_report,
                               cancellable,
                               0};
    if (job->bar.count > 0)
        job->blocks = kymo_durations_list(trace, &query, job->bar, MAX_LISTED, error);
    else
        job->durations = kymo_durations_query(trace, &query, error);
    return job->blocks != NULL || job->durations != NULL;
}

static void free_job(gpointer data)
{
    g_autofree Job *job = data;
    g_bytes_unref(job->wanted);
    g_clear_pointer(&job->durations, kymo_durations_free);
    g_clear_pointer(&job->blocks, g_array_unref);
}

static void list_blocks(KymoHistogramPane *self, const GArray *blocks, const char *caption)
{
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(KymoFoundBlock));
    g_autoptr(KymoSheet) sheet = kymo_blocks_sheet(self->document->info, blocks ? blocks : none);
    kymo_data_table_set_sheet(self->table, sheet);
    gtk_label_set_text(self->caption, caption);
    gtk_widget_queue_draw(self->canvas);
}

static void list_slowest(KymoHistogramPane *self)
{
    const GArray *slowest = self->durations->slowest;
    g_autofree char *count = kymo_durations_format_count(self->durations, slowest->len);
    g_autofree char *caption =
        g_strconcat(slowest->len < self->durations->count ? "The slowest " : "", count,
                    slowest->len > 1 ? "; pick a bar to list its own" : "", NULL);
    list_blocks(self, slowest, caption);
}

static void finish_job(gpointer data, gpointer listener)
{
    Job *job = data;
    KymoHistogramPane *self = listener;
    if (job->blocks != NULL) {
        g_autofree char *bar = kymo_bar_describe(self->durations, &job->bar);
        g_autofree char *listed = kymo_format_count(job->blocks->len);
        g_autofree char *cut = g_strdup_printf("The first %s of %s", listed, bar);
        list_blocks(self, job->blocks, job->blocks->len < job->bar.count ? cut : bar);
        return;
    }
    self->histogram.durations = self->durations = g_steal_pointer(&job->durations);
    g_autofree char *figures = kymo_durations_describe(self->durations);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->canvas),
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, figures, -1);
    list_slowest(self);
}

static void query(KymoHistogramPane *self, KymoBar bar)
{
    static const KymoJobOps ops = {run_job, finish_job, free_job};
    Job job = {g_bytes_ref(self->wanted), kymo_scope_of(self->document), bar, NULL, NULL};
    kymo_activity_run(self->activity, self->document->workers[KYMO_WORKER_DURATIONS], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static const KymoBar *bar_at(const KymoHistogramPane *self, int index)
{
    return &g_array_index(self->durations->bars, KymoBar, index);
}

static void pick_bar(KymoHistogramPane *self, int index)
{
    self->histogram.picked = index;
    if (index == KYMO_NO_BAR) {
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_DURATIONS]);
        list_slowest(self);
        return;
    }
    list_blocks(self, NULL, "");
    query(self, *bar_at(self, index));
}

static void retry(KymoHistogramPane *self)
{
    if (self->durations != NULL)
        pick_bar(self, self->histogram.picked);
    else if (self->wanted != NULL)
        query(self, (KymoBar){0});
}

void kymo_histogram_pane_clear(KymoHistogramPane *self)
{
    kymo_worker_cancel(self->document->workers[KYMO_WORKER_DURATIONS]);
    g_clear_pointer(&self->durations, kymo_durations_free);
    g_clear_pointer(&self->wanted, g_bytes_unref);
    self->histogram = (KymoHistogram){.picked = KYMO_NO_BAR};
    gtk_accessible_reset_property(GTK_ACCESSIBLE(self->canvas),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION);
    list_blocks(self, NULL, "");
}

void kymo_histogram_pane_show(KymoHistogramPane *self, const KymoDescriptor *title, guint8 *wanted)
{
    kymo_histogram_pane_clear(self);
    self->wanted = g_bytes_new_take(wanted, self->document->info->n_descriptors + 1);
    self->histogram.descriptor = title;
    query(self, (KymoBar){0});
}

static const KymoHistogram *current_histogram(KymoHistogramPane *self)
{
    const KymoBlock *block = self->document->block;
    const guint8 *wanted = self->wanted ? g_bytes_get_data(self->wanted, NULL) : NULL;
    KymoHistogram *histogram = &self->histogram;
    histogram->theme = kymo_current_theme();
    histogram->width = gtk_widget_get_width(self->canvas);
    histogram->height = gtk_widget_get_height(self->canvas);
    histogram->marked_ns =
        block && wanted && wanted[block->descriptor] ? block->end_ns - block->start_ns : -1;
    return histogram;
}

static void on_draw(KymoHistogramPane *self, cairo_t *cr)
{
    const KymoHistogram *histogram = current_histogram(self);
    if (self->durations != NULL)
        kymo_histogram_draw(histogram, cr);
    else
        kymo_fill_rectangle(cr, histogram->theme->background, 0, 0, histogram->width,
                            histogram->height);
    kymo_set_color(cr, histogram->theme->dim_text, 1);
    if (self->wanted == NULL)
        kymo_label_draw_centered(cr, KYMO_FONT_NORMAL, "No durations to show",
                                 histogram->width / 2.0, histogram->height / 2.0);
}

static int find_bar(KymoHistogramPane *self, double x)
{
    return self->durations ? kymo_histogram_pick(current_histogram(self), x) : KYMO_NO_BAR;
}

static void on_click(KymoHistogramPane *self, int n_presses, double x, double y)
{
    int bar = find_bar(self, x);
    gtk_widget_grab_focus(self->canvas);
    if (self->durations != NULL)
        pick_bar(self, bar != self->histogram.picked ? bar : KYMO_NO_BAR);
}

static gboolean on_tooltip(KymoHistogramPane *self, int x, int y, gboolean by_key,
                           GtkTooltip *tooltip)
{
    int bar = find_bar(self, x);
    g_autofree char *text =
        bar != KYMO_NO_BAR ? kymo_bar_describe(self->durations, bar_at(self, bar)) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

/* Picks the next bar that has blocks; from none, the first in that direction. */
static void step(KymoHistogramPane *self, int from, int direction)
{
    int n_bars = (int)self->durations->bars->len;
    int index = from == KYMO_NO_BAR && direction < 0 ? n_bars - 1 : from + direction;
    while (index >= 0 && index < n_bars && bar_at(self, index)->count == 0)
        index += direction;
    if (index >= 0 && index < n_bars)
        pick_bar(self, index);
}

static gboolean on_key(KymoHistogramPane *self, guint key)
{
    if (self->durations == NULL)
        return FALSE;
    if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        step(self, self->histogram.picked, key == GDK_KEY_Left ? -1 : 1);
    else if (key == GDK_KEY_Home || key == GDK_KEY_End)
        step(self, KYMO_NO_BAR, key == GDK_KEY_End ? -1 : 1);
    else if (key == GDK_KEY_Escape)
        pick_bar(self, KYMO_NO_BAR);
    else if (key == GDK_KEY_Return || key == GDK_KEY_Down)
        gtk_widget_grab_focus(GTK_WIDGET(self->table));
    else
        return FALSE;
    return TRUE;
}

static void on_block_activated(KymoHistogramPane *self, guint row)
{
    gint64 id = kymo_sheet_row(kymo_data_table_get_sheet(self->table), row)->id;
    const KymoThread *thread = kymo_thread_of_block(self->document->info, id);
    if (thread != NULL)
        kymo_document_reveal_block(self->document, thread->id, id - thread->first_block_id);
}

void kymo_histogram_pane_attach(KymoHistogramPane *self, KymoDocument *document,
                                KymoActivity *activity)
{
    self->document = document;
    self->activity = activity;
    kymo_listen_to(activity, "retry", retry, self);
    kymo_listen_to(document, "block-changed", gtk_widget_queue_draw, self->canvas);
}

static gboolean kymo_histogram_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_HISTOGRAM_PANE(widget)->canvas);
}

static void kymo_histogram_pane_dispose(GObject *object)
{
    KymoHistogramPane *self = KYMO_HISTOGRAM_PANE(object);
    g_clear_pointer(&self->durations, kymo_durations_free);
    g_clear_pointer(&self->wanted, g_bytes_unref);
    G_OBJECT_CLASS(kymo_histogram_pane_parent_class)->dispose(object);
}

static void kymo_histogram_pane_class_init(KymoHistogramPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_histogram_pane_dispose;
    widget_class->grab_focus = kymo_histogram_pane_grab_focus;
    g_type_ensure(KYMO_TYPE_CANVAS);
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    KYMO_TEMPLATE("histogram-pane");
    KYMO_CHILD(KymoHistogramPane, canvas);
    KYMO_CHILD(KymoHistogramPane, caption);
    KYMO_CHILD(KymoHistogramPane, table);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(on_click);
    KYMO_CALLBACK(on_key);
    KYMO_CALLBACK(on_tooltip);
    KYMO_CALLBACK(on_block_activated);
}

static void kymo_histogram_pane_init(KymoHistogramPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_export_offer_view(self->canvas, kymo_export_draw_canvas);
}
