#include "sdk/recorder/commands.h"

#include "schema/modes.h"
#include "schema/quantity.h"

/* However many watch, they cause at most one round in this time. */
#define LEAST_REFRESH_GAP_NS 20000000

static KymoProgramState state_of(const KymoService *service)
{
    if (atomic_load(&service->spool->shared->state) == KYMO_SPOOL_FINISHED)
        return KYMO_PROGRAM_ENDED;
    if (service->recording == NULL)
        return KYMO_PROGRAM_LISTENING;
    return service->is_paused ? KYMO_PROGRAM_PAUSED : KYMO_PROGRAM_RECORDING;
}

GVariant *kymo_describe_service(const KymoService *service)
{
    GVariantBuilder pids;
    g_variant_builder_init(&pids, G_VARIANT_TYPE("ai"));
    int pid = service->launch.pid;
    const KymoClient *first = NULL;
    guint n_processes = 0;
    const GPtrArray *clients = kymo_clients_get_all(service->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (client->state != KYMO_CLIENT_LIVE || !client->is_watched)
            continue;
        g_variant_builder_add(&pids, "i", client->pid);
        if (client->is_supervisor && client->member->ended_pid == 0)
            g_variant_builder_add(&pids, "i", pid);
        n_processes += !client->is_supervisor;
        if (!client->is_supervisor && (first == NULL || client->id < first->id))
            first = client;
    }
    g_autofree char *name =
        first ? KYMO_DUP_FIELD(first->member->name) : g_strdup(service->launch.program);
    KymoSpool *shared = service->spool->shared;
    const KymoRecording *recording = service->recording;
    const GError *failure = recording ? kymo_recording_get_failure(recording) : service->failure;
    return g_variant_new(KYMO_STATUS_FORMAT, first ? first->pid : pid, name,
                         g_variant_builder_end(&pids), n_processes, state_of(service),
                         service->n_traces, recording ? kymo_recording_get_now(recording) : 0,
                         recording ? kymo_recording_get_path(recording) : "",
                         recording ? kymo_recording_get_output(recording) : "",
                         service->finished ? service->finished : "",
                         failure ? failure->message : "",
                         atomic_load(&shared->flag_changes) + atomic_load(&shared->n_descriptors));
}

static GVariant *status(KymoService *service, KymoCall *call, GError **error)
{
    return kymo_describe_service(service);
}

static GVariant *refresh(KymoService *service, KymoCall *call, GError **error)
{
    gint64 now_ns = kymo_monotonic_ns();
    if (service->recording != NULL && now_ns - service->refreshed_ns >= LEAST_REFRESH_GAP_NS) {
        service->refreshed_ns = now_ns;
        kymo_recording_refresh(service->recording);
    }
    return kymo_describe_service(service);
}

static GVariant *list(KymoService *service, KymoCall *call, GError **error)
{
    return kymo_switchboard_list(
        service->switchboard,
        service->recording ? kymo_recording_update_catalogue(service->recording) : NULL);
}

static GVariant *conclude(KymoService *service, const KymoChange *change)
{
    if (service->recording != NULL)
        kymo_recording_note_change(service->recording, change);
    return g_variant_new_uint32(change->n_matched);
}

static GVariant *add_rule(KymoService *service, KymoCall *call, GError **error)
{
    g_auto(KymoChange) change = {0};
    guint32 mode;
    g_variant_get(call->body, "(u^&ay)", &mode, &change.rule);
    change.mode = kymo_mode_words(mode)->mode;
    if (*change.rule == '\0' || !g_utf8_validate(change.rule, -1, NULL))
        kymo_refuse_value("a rule", change.rule, "a glob in UTF-8", error);
    else if (kymo_switchboard_add_rule(service->switchboard, &change, error))
        return conclude(service, &change);
    return NULL;
}

static GVariant *set_mode(KymoService *service, KymoCall *call, GError **error)
{
    g_autoptr(GVariant) chosen = NULL;
    guint32 mode;
    gsize n_keys;
    g_variant_get(call->body, "(u@au)", &mode, &chosen);
    const guint32 *keys = g_variant_get_fixed_array(chosen, &n_keys, sizeof *keys);
    g_auto(KymoChange) change = {.mode = kymo_mode_words(mode)->mode};
    kymo_switchboard_set_mode(service->switchboard, &change, keys, n_keys);
    return conclude(service, &change);
}

static GVariant *start(KymoService *service, KymoCall *call, GError **error)
{
    KymoStart asked;
    g_variant_get(call->body, "(^&ayxxb)", &asked.pattern, &asked.duration_ns, &asked.flight_bytes,
                  &asked.drops);
    if (asked.flight_bytes != 0 && asked.flight_bytes < KYMO_LEAST_FLIGHT_BYTES)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "--flight takes at least 256K");
    else if (kymo_service_start(service, &asked, error))
        atomic_fetch_add(&service->spool->shared->n_starts, 1);
    return *error ? NULL : kymo_describe_service(service);
}

static GVariant *stop(KymoService *service, KymoCall *call, GError **error)
{
    kymo_service_set_paused(service, TRUE);
    return kymo_describe_service(service);
}

static GVariant *finish(KymoService *service, KymoCall *call, GError **error)
{
    return kymo_service_finish(service, error) ? kymo_describe_service(service) : NULL;
}

static GVariant *snapshot(KymoService *service, KymoCall *call, GError **error)
{
    kymo_recording_snapshot(service->recording, g_variant_get_bytestring(call->body), call);
    return NULL;
}

static GVariant *pages(KymoService *service, KymoCall *call, GError **error)
{
    guint32 trace, since, first;
    g_variant_get(call->body, KYMO_PAGES_REQUEST_TYPE, &trace, &since, &first);
    if (service->recording != NULL && trace == service->n_traces)
        return kymo_recording_read_pages(service->recording, since, first, error);
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "that trace is no longer open");
    return NULL;
}

static const struct {
    const char *verb, *type;
    gboolean needs_trace;
    /* Without an answer or an error, it has kept the call to answer later. */
    GVariant *(*run)(KymoService *service, KymoCall *call, GError **error);
} commands[] = {
    {"status", "()", FALSE, status},    {"refresh", "()", FALSE, refresh},
    {"list", "()", FALSE, list},        {"rule", "(uay)", FALSE, add_rule},
    {"mode", "(uau)", FALSE, set_mode}, {"start", "(ayxxb)", FALSE, start},
    {"stop", "()", TRUE, stop},         {"finish", "()", TRUE, finish},
    {"snapshot", "ay", TRUE, snapshot}, {"pages", KYMO_PAGES_REQUEST_TYPE, FALSE, pages},
};

void kymo_run_command(KymoService *service, KymoCall *call)
{
    g_autoptr(GError) error = NULL;
    GVariant *answer = NULL;
    gsize i = 0;
    while (i < G_N_ELEMENTS(commands) && !g_str_equal(call->verb, commands[i].verb))
        i++;
    if (i == G_N_ELEMENTS(commands))
        kymo_refuse_value("the recorder", call->verb, "a control message", &error);
    else if (commands[i].needs_trace && service->recording == NULL)
        g_set_error_literal(&error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "it is only listening: no trace is open until 'start'");
    else if (kymo_wire_check(call->body, commands[i].type, &error))
        answer = commands[i].run(service, call, &error);
    if (answer != NULL || error != NULL)
        kymo_call_answer(call, answer, error);
}
