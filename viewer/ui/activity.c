#include "viewer/ui/activity.h"

#include "viewer/ui/template.h"

#define TICK_MS 100

struct _KymoActivity {
    GtkBox parent_instance;
    GtkWidget *bar, *notice, *button;
    KymoWorker *worker;
    guint timer;
};

G_DEFINE_FINAL_TYPE(KymoActivity, kymo_activity, GTK_TYPE_BOX)

static void show_state(KymoActivity *self, gboolean is_running)
{
    gtk_widget_set_visible(self->bar, is_running);
    gtk_widget_set_visible(self->notice, !is_running);
    gtk_button_set_label(GTK_BUTTON(self->button), is_running ? "_Cancel" : "Run Aga_in");
    gtk_widget_set_visible(GTK_WIDGET(self), TRUE);
}

static gboolean on_tick(gpointer data)
{
    KymoActivity *self = data;
    double fraction;
    if (!kymo_worker_is_busy(self->worker, &fraction)) {
        gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
        self->timer = 0;
        return G_SOURCE_REMOVE;
    }
    show_state(self, TRUE);
    if (fraction > 0)
        gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->bar), fraction);
    else
        gtk_progress_bar_pulse(GTK_PROGRESS_BAR(self->bar));
    return G_SOURCE_CONTINUE;
}

void kymo_activity_run(KymoActivity *self, KymoWorker *worker, const KymoJobOps *ops, gpointer job,
                       gpointer listener)
{
    self->worker = worker;
    kymo_worker_cancel(worker);
    kymo_worker_submit(worker, ops, job, listener);
    if (self->timer == 0)
        gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    g_clear_handle_id(&self->timer, g_source_remove);
    self->timer = g_timeout_add(TICK_MS, on_tick, self);
}

gboolean kymo_activity_cancel(KymoActivity *self)
{
    if (self->timer == 0 || !kymo_worker_is_busy(self->worker, &(double){0}))
        return FALSE;
    g_clear_handle_id(&self->timer, g_source_remove);
    kymo_worker_cancel(self->worker);
    show_state(self, FALSE);
    return TRUE;
}

/* A style class on the page would have GTK style every cell of its tables again. */
void kymo_fade_results(GtkWidget *widget, gboolean is_stale)
{
    if (GTK_IS_COLUMN_VIEW(widget) || gtk_widget_has_css_class(widget, "plot")) {
        gtk_widget_set_opacity(widget, is_stale ? 0.5 : 1);
        return;
    }
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL;
         child = gtk_widget_get_next_sibling(child))
        kymo_fade_results(child, is_stale);
}

static void on_clicked(KymoActivity *self)
{
    if (gtk_widget_get_visible(self->bar)) {
        kymo_activity_cancel(self);
        return;
    }
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    g_signal_emit_by_name(self, "retry");
}

static void kymo_activity_dispose(GObject *object)
{
    g_clear_handle_id(&KYMO_ACTIVITY(object)->timer, g_source_remove);
    G_OBJECT_CLASS(kymo_activity_parent_class)->dispose(object);
}

static void kymo_activity_class_init(KymoActivityClass *class)
{
    G_OBJECT_CLASS(class)->dispose = kymo_activity_dispose;
    KYMO_SIGNAL("retry", 0);
}

static void kymo_activity_init(KymoActivity *self)
{
    self->bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, NULL);
    self->notice = gtk_label_new("Cancelled");
    self->button = gtk_button_new_with_mnemonic("_Cancel");
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->bar), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Progress", -1);
    gtk_widget_add_css_class(self->notice, "warning");
    gtk_box_append(GTK_BOX(self), self->bar);
    gtk_box_append(GTK_BOX(self), self->notice);
    gtk_box_append(GTK_BOX(self), self->button);
    g_object_set(self, "spacing", 8, "visible", FALSE, NULL);
    kymo_listen_to(self->button, "clicked", on_clicked, self);
}
