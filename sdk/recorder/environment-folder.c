/* The working folder's commit, which need not be the one the program was built from. */
#include "sdk/recorder/environment.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECTION "working folder"
#define ENOUGH_BYTES 4096
/* Looking must neither lock the repository nor start a daemon in it. */
#define GIT "git", "--no-optional-locks", "-c", "core.fsmonitor=false"

/* One run of git. Its output alone is trusted, as the recorder may reap its children elsewhere. */
typedef struct {
    GPid pid;
    int fd; /* -1 once it is answered */
    GString *answer;
} Question;

/* The commit is asked apart because a large tree's status can take longer than the recording. */
struct KymoFolderInquiry {
    Question commit, status;
};

static gboolean is_in_repository(void)
{
    g_autofree char *folder = g_get_current_dir();
    for (char *end = strchr(folder, '\0'); end != NULL; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat(folder, "/.git", NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

static Question ask(const char *const *argv)
{
    /* An adapter that is preloaded into the program must not trace git. */
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    Question question = {.answer = g_string_new(NULL)};
    /* Leaving descriptors to close on exec lets GLib use posix_spawn() and not fork(). */
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                                      G_SPAWN_CLOEXEC_PIPES,
                                  NULL, NULL, &question.pid, NULL, &question.fd, NULL, NULL))
        question.fd = -1;
    return question;
}

static void hang_up(Question *question)
{
    if (question->fd < 0)
        return;
    close(question->fd);
    question->fd = -1;
    if (waitpid(question->pid, NULL, WNOHANG) == 0) {
        kill(question->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(question->pid, NULL, 0));
    }
}

/* TRUE if this call completed the answer. */
static gboolean hear_answer(Question *question, gint64 deadline_us)
{
    while (question->fd >= 0) {
        gint64 left_us = MAX(deadline_us - g_get_monotonic_time(), 0);
        struct pollfd readable = {.fd = question->fd, .events = POLLIN};
        if (poll(&readable, 1, (int)((left_us + 999) / 1000)) <= 0)
            return FALSE;
        char bytes[ENOUGH_BYTES];
        ssize_t size = read(question->fd, bytes, sizeof bytes);
        g_string_append_len(question->answer, bytes, MAX(size, 0));
        if (size <= 0 || question->answer->len >= ENOUGH_BYTES) {
            hang_up(question);
            return TRUE;
        }
    }
    return FALSE;
}

KymoFolderInquiry *kymo_folder_inquiry_start(void)
{
    static const char *const commit[] = {GIT, "rev-parse", "--verify", "--quiet", "HEAD", NULL};
    static const char *const status[] = {
        GIT, "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no",
        NULL};
    if (!is_in_repository())
        return NULL;
    KymoFolderInquiry *inquiry = g_new(KymoFolderInquiry, 1);
    inquiry->commit = ask(commit);
    inquiry->status = ask(status);
    return inquiry;
}

/* Headers start with '#', and any line after them is a changed file. */
static gboolean lists_changes(const char *status)
{
    for (const char *end = strchr(status, '\n'); end != NULL; end = strchr(end + 1, '\n')) {
        if (end[1] != '#' && end[1] != '\0')
            return TRUE;
    }
    return FALSE;
}

gboolean kymo_folder_inquiry_collect(KymoFolderInquiry *inquiry, int timeout_ms, KymoFactSink sink,
                                     gpointer data)
{
    gint64 deadline_us = g_get_monotonic_time() + (gint64)timeout_ms * 1000;
    Question *commit = &inquiry->commit, *status = &inquiry->status;
    if (hear_answer(commit, deadline_us) && commit->answer->len > 0)
        sink(SECTION, "commit", g_strchomp(commit->answer->str), data);
    if (hear_answer(status, deadline_us) && status->answer->len > 0)
        sink(SECTION, "dirty", lists_changes(status->answer->str) ? "yes" : "no", data);
    return commit->fd < 0 && status->fd < 0;
}

static void forget(Question *question)
{
    hang_up(question);
    g_string_free(question->answer, TRUE);
}

void kymo_folder_inquiry_free(KymoFolderInquiry *inquiry)
{
    if (inquiry == NULL)
        return;
    forget(&inquiry->commit);
    forget(&inquiry->status);
    g_free(inquiry);
}
