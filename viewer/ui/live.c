#include "viewer/ui/live.h"

#include "viewer/ui/interrupts.h"
#include "viewer/ui/template.h"
#include "viewer/ui/worker.h"

#define RECORDING_POLL_US 50000
#define IDLE_POLL_US 200000

G_DEFINE_FINAL_TYPE(KymoLive, kymo_live, G_TYPE_OBJECT)

/* What a KymoLive and its thread share. */
struct KymoLiveLink {
    KymoLive *owner; /* for the main thread; NULL once it is gone */
    KymoTarget *target;
    KymoControl *control;
    GCancellable *cancellable;
    GAsyncQueue *requests;
};

typedef struct {
    KymoOrder order;
    gint64 flight_bytes;
    KymoMode mode;
    GArray *keys;
} Request;

typedef struct {
    KymoLiveLink *link;
    KymoProgram *program; /* NULL if it is lost */
    KymoSwitches *switches;
    GSubprocess *process;
    guint n_done;
    GError *failure;
} Report;

static void request_free(gpointer data)
{
    g_autofree Request *request = data;
    g_clear_pointer(&request->keys, g_array_unref);
}

static void link_clear(gpointer data)
{
    KymoLiveLink *link = data;
    kymo_target_free(link->target);
    g_object_unref(link->cancellable);
    g_async_queue_unref(link->requests);
}

static void link_unref(gpointer link)
{
    g_atomic_rc_box_release_full(link, link_clear);
}

static void report_free(gpointer data)
{
    g_autofree Report *report = data;
    link_unref(report->link);
    g_clear_pointer(&report->program, kymo_program_free);
    kymo_free_in_thread(report->switches, (GDestroyNotify)kymo_switches_unref);
    g_clear_object(&report->process);
    g_clear_error(&report->failure);
}

/* Takes switches. */
static void set_switches(KymoLive *self, KymoSwitches *switches)
{
    kymo_free_in_thread(self->switches, (GDestroyNotify)kymo_switches_unref);
    self->switches = switches;
    g_signal_emit_by_name(self, "switches-changed");
}

static gboolean hear(gpointer data)
{
    Report *report = data;
    if (report->link->owner == NULL)
        return G_SOURCE_REMOVE;
    g_autoptr(KymoLive) self = g_object_ref(report->link->owner);
    self->heard_us = g_get_monotonic_time();
    self->n_done = report->n_done;
    self->is_lost = report->program == NULL;
    if (report->process != NULL)
        self->process = g_steal_pointer(&report->process);
    if (report->program != NULL) {
        g_clear_pointer(&self->program, kymo_program_free);
        self->program = g_steal_pointer(&report->program);
    }
    /* An older list would flip back the switches that are on their way. */
    if (report->switches != NULL && self->n_done == self->n_sent)
        set_switches(self, g_steal_pointer(&report->switches));
    g_signal_emit_by_name(self, "changed");
    if (report->failure != NULL)
        g_signal_emit_by_name(self, "failed", report->failure->message);
    return G_SOURCE_REMOVE;
}

static void send_report(KymoLiveLink *link, Report report)
{
    report.link = g_atomic_rc_box_acquire(link);
    g_idle_add_full(G_PRIORITY_DEFAULT, hear, g_memdup2(&report, sizeof report), report_free);
}

typedef struct {
    GArray *live;
    KymoDescriptor *descriptors;
    guint32 *keys;
} Listed;

static void listed_free(gpointer data)
{
    g_autofree Listed *listed = data;
    g_array_unref(listed->live);
    g_free(listed->descriptors);
    g_free(listed->keys);
}

static int compare_keys(gconstpointer a, gconstpointer b)
{
    guint32 left = ((const KymoLiveDescriptor *)a)->key,
            right = ((const KymoLiveDescriptor *)b)->key;
    return (left > right) - (left < right);
}

static KymoSwitches *list_switches(KymoControl *control, GError **error)
{
    GArray *live = kymo_control_list_descriptors(control, error);
    if (live == NULL)
        return NULL;
    g_array_sort(live, compare_keys);
    Listed listed = {live, g_new0(KymoDescriptor, live->len + 1), g_new0(guint32, live->len + 1)};
    g_autofree guint8 *modes = g_new0(guint8, live->len + 1);
    for (guint i = 0; i < live->len; i++) {
        const KymoLiveDescriptor *one = &g_array_index(live, KymoLiveDescriptor, i);
        listed.descriptors[i + 1] = (KymoDescriptor){.id = one->id,
                                                     .kind = one->kind,
                                                     .name = one->name,
                                                     .file = one->file,
                                                     .line = one->line,
                                                     .color = one->color};
        listed.keys[i + 1] = one->key;
        modes[i + 1] = kymo_mode_words(one->mode)->mode;
    }
    g_autoptr(GBytes) owner =
        g_bytes_new_with_free_func(NULL, 0, listed_free, g_memdup2(&listed, sizeof listed));
    return kymo_switches_new(
        &(KymoSwitches){live->len, listed.descriptors, modes, listed.keys, owner});
}

static void carry_out(KymoControl *control, const Request *request, GError **error)
{
    if (request->order == KYMO_ORDER_START)
        kymo_program_free(kymo_control_start(
            control, &(KymoStartOptions){.flight_bytes = request->flight_bytes}, error));
    else if (request->order == KYMO_ORDER_FINISH)
        kymo_program_free(kymo_control_finish(control, error));
    else if (request->order == KYMO_ORDER_PAUSE)
        kymo_control_stop(control, error);
    else
        kymo_control_set_mode(control, (const guint32 *)request->keys->data, request->keys->len,
                              request->mode, error);
}

/* Returns when there is nothing more to hear. */
static void follow_program(KymoLiveLink *link, GSubprocess *process)
{
    guint n_done = 0, flags = 0, trace = 0;
    gboolean lists = TRUE;
    for (GError *refusal = NULL;;) {
        gint64 start_us = g_get_monotonic_time();
        Report report = {.process = g_steal_pointer(&process), .n_done = n_done};
        report.program = kymo_control_refresh(link->control, &report.failure);
        if (report.program == NULL) {
            g_clear_error(&refusal);
            send_report(link, report);
            return;
        }
        const KymoProgram now = *report.program;
        if (now.state != KYMO_PROGRAM_ENDED && (lists || now.flags != flags || now.trace != trace))
            report.switches = list_switches(link->control, NULL);
        flags = now.flags;
        trace = now.trace;
        report.failure = g_steal_pointer(&refusal);
        send_report(link, report);
        if (now.state == KYMO_PROGRAM_ENDED && now.recording == NULL)
            return;

        gint64 due_us = start_us + (now.recording ? RECORDING_POLL_US : IDLE_POLL_US);
        Request *request =
            g_async_queue_timeout_pop(link->requests, MAX(due_us - g_get_monotonic_time(), 0));
        lists = request != NULL;
        if (request == NULL)
            continue;
        if (request->order != KYMO_ORDER_QUIT)
            carry_out(link->control, request, &refusal);
        request_free(request);
        n_done++;
    }
}

static void run_link(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    KymoLiveLink *link = data;
    Report first = {0};
    link->control = kymo_control_new(link->target->via);
    gulong handler = kymo_control_cancel_with(link->control, link->cancellable);
    first.program = link->target->pid != 0
                        ? kymo_control_attach(link->control, link->target->pid, &first.failure)
                        : kymo_control_launch(link->control, link->target, &first.process,
                                              link->cancellable, &first.failure);
    if (first.program != NULL && first.program->pid != 0) {
        kymo_program_free(first.program);
        follow_program(link, first.process);
    } else {
        send_report(link, first);
    }
    /* The copies of another machine's traces last as long as the control. */
    while (!g_cancellable_is_cancelled(link->cancellable))
        request_free(g_async_queue_pop(link->requests));
    g_cancellable_disconnect(link->cancellable, handler);
    kymo_control_free(link->control);
    g_task_return_boolean(task, TRUE);
}

static void on_link_ended(GObject *source, GAsyncResult *result, gpointer data)
{
    g_application_release(g_application_get_default());
}

KymoLive *kymo_live_new(KymoTarget *target)
{
    KymoLive *self = g_object_new(KYMO_TYPE_LIVE, NULL);
    self->target = target;
    self->heard_us = g_get_monotonic_time();
    self->link = g_atomic_rc_box_new(KymoLiveLink);
    *self->link = (KymoLiveLink){self, target, NULL, g_cancellable_new(),
                                 g_async_queue_new_full(request_free)};
    g_application_hold(g_application_get_default());
    if (target->via != NULL) /* its traces are copied here */
        kymo_close_windows_on_interrupt();
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_link_ended, NULL);
    g_task_set_task_data(task, g_atomic_rc_box_acquire(self->link), link_unref);
    g_task_run_in_thread(task, run_link);
    return self;
}

static void send_request(KymoLive *self, Request request)
{
    self->n_sent++;
    g_async_queue_push(self->link->requests, g_memdup2(&request, sizeof request));
}

void kymo_live_order(KymoLive *self, KymoOrder order, gint64 flight_bytes)
{
    send_request(self, (Request){.order = order, .flight_bytes = flight_bytes});
}

void kymo_live_set_mode(KymoLive *self, const guint32 *indexes, gsize count, KymoMode mode)
{
    Request request = {KYMO_ORDER_SWITCH, 0, mode, g_array_new(FALSE, FALSE, sizeof(guint32))};
    KymoSwitches *expected = kymo_switches_new(self->switches);
    for (const guint32 *index = indexes; index < indexes + count; index++) {
        g_array_append_val(request.keys, expected->keys[*index]);
        expected->modes[*index] = mode;
    }
    send_request(self, request);
    set_switches(self, expected);
}

void kymo_live_detach(KymoLive *self)
{
    self->is_lost = TRUE;
    self->link->owner = NULL;
    g_cancellable_cancel(self->link->cancellable);
    send_request(self, (Request){.order = KYMO_ORDER_QUIT});
}

static void kymo_live_finalize(GObject *object)
{
    KymoLive *self = KYMO_LIVE(object);
    link_unref(self->link);
    g_clear_pointer(&self->program, kymo_program_free);
    g_clear_pointer(&self->switches, kymo_switches_unref);
    g_clear_object(&self->process);
    G_OBJECT_CLASS(kymo_live_parent_class)->finalize(object);
}

static void kymo_live_class_init(KymoLiveClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kymo_live_finalize;
    KYMO_SIGNAL("changed", 0);
    KYMO_SIGNAL("switches-changed", 0);
    KYMO_SIGNAL("failed", 1, G_TYPE_STRING);
    KYMO_SIGNAL("saved", 1, G_TYPE_STRING);
}

static void kymo_live_init(KymoLive *self)
{
}
