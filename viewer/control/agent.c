#include "viewer/control/agent.h"

#include "schema/destination.h"
#include "schema/model.h"
#include "viewer/control/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20 };

static void close_file(KymoAgent *agent)
{
    if (agent->file >= 0)
        close(g_steal_fd(&agent->file));
}

void kymo_agent_clear(KymoAgent *agent)
{
    kymo_link_reset(&agent->recorder, -1);
    kymo_link_reset(&agent->passing, -1);
    close_file(agent);
}

static GVariant *ask_recorder(KymoAgent *agent, const char *verb, GVariant *body, GError **error)
{
    g_autoptr(GError) failure = NULL;
    GVariant *answer = kymo_link_call(&agent->recorder, verb, body, -1, &failure);
    if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_PIPE))
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "its recorder has died; 'kymo recover' finishes an open trace");
    else if (failure != NULL)
        g_propagate_error(error, g_steal_pointer(&failure));
    return answer;
}

static GVariant *list_programs(KymoAgent *agent, GVariant *body, GError **error)
{
    return kymo_find_programs(&agent->passing, error);
}

static GVariant *attach(KymoAgent *agent, GVariant *body, GError **error)
{
    return kymo_find_program(&agent->recorder, g_variant_get_int32(body), error);
}

static GVariant *open_file(KymoAgent *agent, GVariant *body, GError **error)
{
    const char *path = g_variant_get_bytestring(body);
    close_file(agent);
    agent->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    return agent->file >= 0 || kymo_fail_with_errno(error, path, errno) ? g_variant_new("()")
                                                                        : NULL;
}

/* Takes a snapshot and opens it, and leaves no file behind. */
static GVariant *open_snapshot(KymoAgent *agent, GVariant *body, GError **error)
{
    g_autoptr(GVariant) saved = ask_recorder(agent, "snapshot", body, error);
    if (saved == NULL)
        return NULL;
    GVariant *opened = open_file(agent, body, error);
    unlink(g_variant_get_bytestring(body));
    return opened;
}

/* The next piece of the open file, which is empty at its end. */
static GVariant *read_piece(KymoAgent *agent, GVariant *body, GError **error)
{
    g_autofree char *piece = g_malloc(PIECE_BYTES);
    ssize_t size = read(agent->file, piece, PIECE_BYTES);
    if (size < 0) {
        kymo_fail_with_errno(error, "the trace", errno);
        return NULL;
    }
    if (size == 0)
        close_file(agent);
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, piece, size, 1);
}

GVariant *kymo_agent_answer(KymoAgent *agent, const char *verb, GVariant *body, GError **error)
{
    static const struct {
        const char *verb, *type;
        GVariant *(*run)(KymoAgent *agent, GVariant *body, GError **error);
    } own[] = {{"programs", "()", list_programs},
               {"attach", "i", attach},
               {"open", "ay", open_file},
               {"open snapshot", "ay", open_snapshot},
               {"read", "()", read_piece}};
    for (gsize i = 0; i < G_N_ELEMENTS(own); i++) {
        if (!g_str_equal(verb, own[i].verb))
            continue;
        GVariant *answer =
            kymo_wire_check(body, own[i].type, error) ? own[i].run(agent, body, error) : NULL;
        return answer ? g_variant_take_ref(answer) : NULL;
    }
    return ask_recorder(agent, verb, body, error);
}

void kymo_agent_serve(void)
{
    KymoAgent agent = KYMO_AGENT_NEW;
    for (gboolean goes_on = TRUE; goes_on;) {
        g_autoptr(GError) error = NULL;
        g_autofree char *verb = NULL;
        g_autoptr(GVariant) body = kymo_wire_receive(STDIN_FILENO, -1, &verb, &error);
        if (body == NULL && error->domain != KYMO_ERROR)
            break;
        g_autoptr(GVariant) answer = body ? kymo_agent_answer(&agent, verb, body, &error) : NULL;
        goes_on = kymo_wire_answer(STDOUT_FILENO, answer, error) && body != NULL;
    }
    kymo_agent_clear(&agent);
}
