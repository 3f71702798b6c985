/* The window while it shows a running program, or a recording that grows. */
#include "schema/destination.h"
#include "viewer/analysis/frames.h"
#include "viewer/ui/template.h"
#include "viewer/ui/window-private.h"

static void open_path(KymoWindow *self, const char *path, gboolean keeps_place)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    kymo_window_open(self, &file, 1);
    self->is_reloading = keeps_place && self->n_runs == 1;
}

static void show_program(KymoWindow *self)
{
    const KymoLive *live = kymo_live_bar_get_live(self->live_bar);
    gboolean keeps_trace =
        live == NULL && self->n_runs > 0 && kymo_document_is_kept(self->runs->document);
    if (keeps_trace)
        return;
    adw_bin_set_child(self->history_bin, NULL);
    kymo_window_empty(self);
    g_simple_action_set_enabled(kymo_window_find_action(self, "save-flags"), live != NULL);
    gtk_label_set_text(self->file_name, "Kymo");
    gtk_window_set_title(GTK_WINDOW(self), "Kymo");
    gtk_stack_set_visible_child_name(self->screens, live ? "waiting" : "start");
}

/* A program that is controlled says where its trace went. */
static void on_finished(KymoWindow *self, KymoDocument *document)
{
    g_autofree char *output = kymo_destination_of_recording(document->info->path);
    if (document->live == NULL || document->live->is_lost)
        open_path(self, output ? output : document->info->path, TRUE);
}

static void on_facts_changed(KymoWindow *self, KymoDocument *document)
{
    adw_view_stack_page_set_visible(self->frames_tab, kymo_trace_may_have_frames(document->info));
    kymo_window_renew_warnings(self, document);
}

void kymo_window_follow(KymoWindow *self, const GPtrArray *documents)
{
    KymoDocument *document = documents->len == 1 ? documents->pdata[0] : NULL;
    kymo_live_bar_set_document(self->live_bar, document);
    if (document == NULL)
        return;
    kymo_document_follow(document);
    kymo_listen_to(document, "finished", on_finished, self);
    kymo_listen_to(document, "facts-changed", on_facts_changed, self);
}

void kymo_window_attach(KymoWindow *self, const char *via, int pid)
{
    KymoTarget target = {.via = pid != 0 ? g_strdup(via) : NULL, .pid = pid};
    if (pid != 0)
        kymo_live_bar_open(self->live_bar, g_memdup2(&target, sizeof target));
    else
        kymo_live_bar_choose(self->live_bar, via, FALSE);
}

void kymo_window_set_up_live(KymoWindow *self)
{
    kymo_live_bar_set_up(self->live_bar, self->side, self->waiting);
    kymo_listen_to(self->live_bar, "file-wanted", open_path, self);
    kymo_listen_to(self->live_bar, "program-changed", show_program, self);
}
