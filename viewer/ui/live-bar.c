#include "viewer/ui/live-bar.h"

#include <signal.h>

#include "viewer/analysis/units.h"
#include "viewer/ui/descriptors-page.h"
#include "viewer/ui/file-chooser.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/program-chooser.h"
#include "viewer/ui/template.h"

#define TICK_MS 500
#define SILENCE_US (2 * G_USEC_PER_SEC)

struct _KymoLiveBar {
    GtkBox parent_instance;
    GtkWidget *light, *record_button, *save_button, *switches_button;
    GtkLabel *name, *status;
    AdwFlap *flap;
    AdwBin *side;
    AdwStatusPage *waiting;
    GSimpleActionGroup *actions;

    KymoLive *live; /* or NULL */
    KymoDocument *document;
    char *wanted_path; /* the last that the window was asked to show */
    guint wanted_trace;
    guint told_trace; /* the last whose failure was shown */
    gint64 flight_bytes;
    gboolean has_room;
    gboolean has_started; /* the open trace is this window's doing */
    gboolean closes;      /* the window, once the trace is finished */
    guint timer;
};

G_DEFINE_FINAL_TYPE(KymoLiveBar, kymo_live_bar, GTK_TYPE_BOX)

static GtkWindow *window_of(KymoLiveBar *self)
{
    return GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self)));
}

static void enable(KymoLiveBar *self, const char *name, gboolean is_enabled)
{
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), name)), is_enabled);
}

static gboolean has_open_trace(const KymoLiveBar *self)
{
    return kymo_live_controls(self->live) && self->live->program->recording != NULL;
}

static const char *describe_state(const KymoLive *live)
{
    static const char *const words[] = {[KYMO_PROGRAM_LISTENING] = "Not recording",
                                        [KYMO_PROGRAM_RECORDING] = "Recording",
                                        [KYMO_PROGRAM_PAUSED] = "Paused",
                                        [KYMO_PROGRAM_ENDED] = "Ended",
                                        [KYMO_PROGRAM_UNREACHABLE] = "Not connected"};
    if (live->is_lost)
        return "Not connected";
    if (live->program == NULL)
        return live->target->pid != 0 ? "Connecting…" : "Launching…";
    if (kymo_live_controls(live) && g_get_monotonic_time() - live->heard_us > SILENCE_US)
        return "Waiting for an answer…";
    return live->n_saving > 0 ? "Saving…" : words[live->program->state];
}

static void show_status(KymoLiveBar *self)
{
    const KymoProgram *program = self->live->program;
    g_autoptr(GString) text = g_string_new(describe_state(self->live));
    if (has_open_trace(self) && self->document != NULL && !self->document->info->finished) {
        gint64 seconds = self->document->info->end_ns / 1000000000;
        g_autofree char *blocks =
            kymo_format_quantity(self->document->info->n_blocks, "block", "blocks");
        g_string_append_printf(text, " · %d:%02d · %s", (int)(seconds / 60), (int)(seconds % 60),
                               blocks);
    }
    const char *path = !program ? NULL : program->output ? program->output : program->finished;
    g_autofree char *file = path ? g_filename_display_name(path) : NULL;
    if (file != NULL)
        g_string_append_printf(text, " · %s %s", program->output ? "to" : "saved as", file);
    gtk_label_set_text(self->status, text->str);
}

static void show_name(KymoLiveBar *self)
{
    const KymoProgram *program = self->live->program;
    const KymoTarget *target = self->live->target;
    g_autoptr(GString) name = g_string_new(program           ? program->name
                                           : target->command ? target->command[0]
                                                             : "Process");
    int pid = program ? program->pid : target->pid;
    if (pid != 0)
        g_string_append_printf(name, " (%d)", pid);
    if (target->via != NULL)
        g_string_append_printf(name, " via %s", target->via);
    g_autofree char *valid = g_utf8_make_valid(name->str, -1);
    if (!g_str_equal(valid, gtk_label_get_text(self->name)))
        gtk_label_set_text(self->name, valid);
}

static void update(KymoLiveBar *self)
{
    const KymoLive *live = self->live;
    gboolean controls = kymo_live_controls(live), is_open = has_open_trace(self);
    gboolean records = controls && live->program->state == KYMO_PROGRAM_RECORDING;
    gboolean is_finished = self->document != NULL && self->document->info->finished;
    enable(self, "record", controls);
    enable(self, "finish", is_open);
    enable(self, "save", is_open || is_finished);
    enable(self, "flight", controls);
    enable(self, "end", controls && live->process != NULL);
    enable(self, "detach", live != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self), live != NULL);
    gtk_widget_set_sensitive(self->switches_button, controls && self->has_room);
    gboolean reveals = controls && self->has_room &&
                       gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->switches_button));
    /* Its animation divides by its width, which is 0 until it has been laid out. */
    if (!reveals || adw_swipeable_get_distance(ADW_SWIPEABLE(self->flap)) > 0)
        adw_flap_set_reveal_flap(self->flap, reveals);
    gtk_widget_set_visible(GTK_WIDGET(self->side), controls && self->has_room);
    if (live == NULL)
        return;
    gtk_button_set_label(GTK_BUTTON(self->record_button), records   ? "Pause"
                                                          : is_open ? "Resume"
                                                                    : "Start");
    gtk_button_set_label(GTK_BUTTON(self->save_button),
                         !is_open && is_finished ? "Save a Copy…" : "Snapshot…");
    const char *color = records ? "error" : is_open ? "warning" : "dim-label";
    if (!gtk_widget_has_css_class(self->light, color))
        gtk_widget_set_css_classes(self->light, (const char *[]){color, NULL});
    adw_status_page_set_title(self->waiting, describe_state(live));
    gtk_widget_set_visible(adw_status_page_get_child(self->waiting), controls && !is_open);
    show_name(self);
}

static gboolean tick(gpointer data)
{
    update(data);
    show_status(data);
    return G_SOURCE_CONTINUE;
}

static void on_failed(KymoLiveBar *self, const char *message)
{
    self->closes = FALSE;
    kymo_tell_failure(self, message);
}

static void on_report(KymoLiveBar *self)
{
    const KymoProgram *program = self->live->program;
    if (self->document != NULL)
        kymo_document_catch_up(self->document);
    if (!has_open_trace(self) && self->live->n_done == self->live->n_sent)
        self->has_started = FALSE;
    update(self);
    if (!g_str_has_prefix(gtk_label_get_text(self->status), describe_state(self->live)))
        show_status(self);
    if (program != NULL && program->failure != NULL && self->told_trace != program->trace) {
        self->told_trace = program->trace;
        on_failed(self, program->failure);
    }
    if (self->closes && !has_open_trace(self)) {
        gtk_window_destroy(window_of(self));
        return;
    }
    if (program == NULL || program->local_path == NULL ||
        (program->trace == self->wanted_trace &&
         g_strcmp0(program->local_path, self->wanted_path) == 0))
        return;
    gboolean is_same_trace = program->trace == self->wanted_trace && self->document != NULL;
    g_free(self->wanted_path);
    self->wanted_path = g_strdup(program->local_path);
    self->wanted_trace = program->trace;
    g_signal_emit_by_name(self, "file-wanted", self->wanted_path, is_same_trace);
}

static void let_go(KymoLiveBar *self)
{
    if (self->live == NULL)
        return;
    g_signal_handlers_disconnect_by_data(self->live, self);
    kymo_live_detach(self->live);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_object(&self->live);
    g_clear_object(&self->document);
    g_clear_pointer(&self->wanted_path, g_free);
    self->has_started = self->closes = FALSE;
    self->told_trace = 0;
}

static void hide(KymoLiveBar *self)
{
    let_go(self);
    adw_bin_set_child(self->side, NULL);
    update(self);
}

void kymo_live_bar_open(KymoLiveBar *self, KymoTarget *target)
{
    let_go(self);
    self->live = kymo_live_new(target);
    self->has_room = TRUE;
    self->has_started = target->pid == 0;
    self->timer = g_timeout_add(TICK_MS, tick, self);
    kymo_listen_to(self->live, "changed", on_report, self);
    kymo_listen_to(self->live, "failed", on_failed, self);
    kymo_listen_to(self->live, "saved", kymo_tell_saved, self);
    adw_bin_set_child(self->side, kymo_descriptors_page_new_brief(self->live));
    g_signal_emit_by_name(self, "program-changed");
    tick(self);
}

void kymo_live_bar_choose(KymoLiveBar *self, const char *via, gboolean launches)
{
    GtkWindow *chooser = kymo_program_chooser_new(
        window_of(self), via || !self->live ? via : self->live->target->via, launches);
    kymo_listen_to(chooser, "chosen", kymo_live_bar_open, self);
    gtk_window_present(chooser);
}

void kymo_live_bar_set_document(KymoLiveBar *self, KymoDocument *document)
{
    if (document == NULL || g_strcmp0(document->info->path, self->wanted_path) != 0) {
        hide(self);
        return;
    }
    g_set_object(&self->document, document);
    g_set_object(&document->live, self->live);
    kymo_descriptors_page_set_document(KYMO_DESCRIPTORS_PAGE(adw_bin_get_child(self->side)),
                                       document);
    tick(self);
}

void kymo_live_bar_make_room(KymoLiveBar *self, gboolean has_room_for_switches)
{
    self->has_room = has_room_for_switches;
    update(self);
}

KymoLive *kymo_live_bar_get_live(KymoLiveBar *self)
{
    return self->live;
}

static void act_attach(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    kymo_live_bar_choose(self, NULL, FALSE);
}

static void act_launch(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    kymo_live_bar_choose(self, NULL, TRUE);
}

static void act_record(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    KymoLiveBar *self = data;
    gboolean is_open = has_open_trace(self);
    self->has_started |= !is_open;
    kymo_live_order(self->live,
                    self->live->program->state == KYMO_PROGRAM_RECORDING ? KYMO_ORDER_PAUSE
                                                                         : KYMO_ORDER_START,
                    is_open ? 0 : self->flight_bytes);
}

static void change_flight(GSimpleAction *action, GVariant *megabytes, gpointer self)
{
    KYMO_LIVE_BAR(self)->flight_bytes = (gint64)g_variant_get_int32(megabytes) << 20;
    g_simple_action_set_state(action, megabytes);
}

static void act_finish(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    kymo_live_order(KYMO_LIVE_BAR(self)->live, KYMO_ORDER_FINISH, 0);
}

static void act_end(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    g_subprocess_send_signal(KYMO_LIVE_BAR(self)->live->process, SIGTERM);
}

static void act_detach(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    hide(self);
    g_signal_emit_by_name(self, "program-changed");
}

static void save_to(gpointer data, const char *path)
{
    KymoLiveBar *self = data;
    if (self->live != NULL)
        kymo_live_save(self->live, path);
}

static void act_save(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    KymoLiveBar *self = data;
    g_autofree char *name = kymo_name_trace(self->live->program->name);
    kymo_choose_file(self,
                     (KymoFileRequest){has_open_trace(self) ? "Save a Snapshot" : "Save a Copy",
                                       GTK_FILE_CHOOSER_ACTION_SAVE, ".", name, save_to});
}

static void on_close_answered(KymoLiveBar *self, const char *response)
{
    if (g_str_equal(response, "cancel"))
        return;
    self->closes = g_str_equal(response, "finish") && has_open_trace(self);
    if (self->closes)
        kymo_live_order(self->live, KYMO_ORDER_FINISH, 0);
    else
        gtk_window_destroy(window_of(self));
}

/* A trace that nobody remembers starting would grow until the disk is full. */
static gboolean on_close_request(KymoLiveBar *self)
{
    if (!self->has_started || !has_open_trace(self))
        return GDK_EVENT_PROPAGATE;
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        window_of(self), "Finish the Trace?",
        "The program goes on running, and is recorded until its trace is finished."));
    adw_message_dialog_add_responses(dialog, "cancel", "_Cancel", "keep", "_Keep Recording",
                                     "finish", "_Finish the Trace", NULL);
    adw_message_dialog_set_response_appearance(dialog, "finish", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "finish");
    adw_message_dialog_set_close_response(dialog, "cancel");
    gtk_window_set_title(GTK_WINDOW(dialog), "Finish the Trace?");
    kymo_listen_to(dialog, "response", on_close_answered, self);
    gtk_window_present(GTK_WINDOW(dialog));
    return GDK_EVENT_STOP;
}

/* In a narrow window the switches would cover the tracks, so they wait to be asked for. */
static void on_folded(KymoLiveBar *self)
{
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->switches_button),
                                 !adw_flap_get_folded(self->flap));
}

void kymo_live_bar_set_up(KymoLiveBar *self, AdwFlap *flap, AdwStatusPage *waiting)
{
    static const GActionEntry entries[] = {
        {.name = "attach", .activate = act_attach},
        {.name = "launch", .activate = act_launch},
        {.name = "record", .activate = act_record},
        {.name = "save", .activate = act_save},
        {.name = "finish", .activate = act_finish},
        {.name = "end", .activate = act_end},
        {.name = "detach", .activate = act_detach},
        {.name = "flight", .parameter_type = "i", .state = "0", .change_state = change_flight},
    };
    /* So stiff that it opens at once: each frame of a slide would lay the timeline out again. */
    g_autoptr(AdwSpringParams) spring = adw_spring_params_new(1, 1, 1e6);
    adw_flap_set_reveal_params(flap, spring);
    self->flap = flap;
    self->side = ADW_BIN(adw_flap_get_flap(flap));
    self->waiting = waiting;
    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries),
                                    self);
    gtk_widget_insert_action_group(GTK_WIDGET(window_of(self)), "live",
                                   G_ACTION_GROUP(self->actions));
    kymo_listen_to(window_of(self), "close-request", on_close_request, self);
    kymo_listen_to(flap, "notify::folded", on_folded, self);
    kymo_listen_to(self->switches_button, "toggled", update, self);
    update(self);
}

static void kymo_live_bar_dispose(GObject *object)
{
    KymoLiveBar *self = KYMO_LIVE_BAR(object);
    let_go(self);
    g_clear_object(&self->actions);
    G_OBJECT_CLASS(kymo_live_bar_parent_class)->dispose(object);
}

static void kymo_live_bar_class_init(KymoLiveBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_live_bar_dispose;
    KYMO_TEMPLATE("live-bar");
    KYMO_CHILD(KymoLiveBar, light);
    KYMO_CHILD(KymoLiveBar, name);
    KYMO_CHILD(KymoLiveBar, status);
    KYMO_CHILD(KymoLiveBar, record_button);
    KYMO_CHILD(KymoLiveBar, save_button);
    KYMO_CHILD(KymoLiveBar, switches_button);
    KYMO_SIGNAL("file-wanted", 2, G_TYPE_STRING, G_TYPE_BOOLEAN);
    KYMO_SIGNAL("program-changed", 0);
}

static void kymo_live_bar_init(KymoLiveBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
