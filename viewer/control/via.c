#include "viewer/control/via.h"

#include "schema/destination.h"
#include "schema/model.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 500, CHECK_MS = 2, LAST_WORDS_BYTES = 1024 };

struct KymoVia {
    char *command;
    KymoLink link;
    GPid pid;
    int errors;      /* what it has written to stderr */
    GError *failure; /* once it is broken */
};

KymoVia *kymo_via_new(const char *command)
{
    KymoVia *via = g_new(KymoVia, 1);
    *via = (KymoVia){g_strdup(command), KYMO_LINK_NONE, .errors = -1};
    return via;
}

static gboolean ends_soon(GPid pid)
{
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += CHECK_MS) {
        if (waitpid(pid, NULL, WNOHANG) != 0)
            return TRUE;
        g_usleep(CHECK_MS * G_TIME_SPAN_MILLISECOND);
    }
    return FALSE;
}

static void end_command(KymoVia *via)
{
    kymo_link_reset(&via->link, -1);
    if (via->pid != 0 && !ends_soon(via->pid) &&
        (kill(via->pid, SIGTERM) == 0 && !ends_soon(via->pid)) && kill(via->pid, SIGKILL) == 0)
        waitpid(via->pid, NULL, 0);
    via->pid = 0;
}

void kymo_via_free(KymoVia *via)
{
    end_command(via);
    if (via->errors >= 0)
        close(via->errors);
    g_clear_error(&via->failure);
    g_free(via->command);
    g_free(via);
}

KymoLink *kymo_via_get_link(KymoVia *via)
{
    return &via->link;
}

static gboolean start_command(KymoVia *via, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(via->command, NULL, &words, error))
        return FALSE;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add_many(builder, "kymo", "ctl", "--serve", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    /* A socket, unlike a pipe, can be written without SIGPIPE and shut by another thread. */
    int ends[2];
    via->errors = memfd_create("via", MFD_CLOEXEC);
    if (via->errors < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return kymo_fail_with_errno(error, words[0], errno);
    kymo_link_reset(&via->link, ends[0]);
    gboolean has_started =
        g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                               NULL, NULL, &via->pid, ends[1], ends[1], via->errors, error);
    close(ends[1]);
    return has_started;
}

/* The last line that the command wrote to stderr, which may be empty. (transfer full) */
static char *dup_last_words(const KymoVia *via)
{
    char text[LAST_WORDS_BYTES + 1] = "";
    off_t size = lseek(via->errors, 0, SEEK_END);
    if (pread(via->errors, text, LAST_WORDS_BYTES, MAX(size - LAST_WORDS_BYTES, 0)) < 0)
        return g_strdup("");
    const char *line_end = strrchr(g_strchomp(text), '\n');
    return g_utf8_make_valid(line_end ? line_end + 1 : text, -1);
}

/* Takes cause. */
static void give_up(KymoVia *via, GError *cause)
{
    end_command(via);
    g_autofree char *words = dup_last_words(via);
    gboolean has_words = *words != '\0' && g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_PIPE);
    via->failure =
        g_error_new(KYMO_ERROR, cause->domain == KYMO_ERROR ? cause->code : KYMO_ERROR_FAILED,
                    "--via '%s': %s", via->command, has_words ? words : cause->message);
    g_error_free(cause);
}

GVariant *kymo_via_call(KymoVia *via, const char *verb, GVariant *body, GError **error)
{
    GError *cause = NULL;
    GVariant *answer = NULL;
    if (via->failure == NULL && (via->pid != 0 || start_command(via, &cause)))
        answer = kymo_link_call(&via->link, verb, body, -1, &cause);
    if (cause != NULL && (via->pid == 0 || via->link.fd < 0))
        give_up(via, g_steal_pointer(&cause));
    if (answer == NULL)
        g_propagate_error(error, cause ? cause : g_error_copy(via->failure));
    return answer;
}
