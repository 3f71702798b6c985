/* easy_profiler's switches: capture, dumps, listening and context switches. */
#include "sdk/adapters/easy.h"

#include <errno.h>
#include <fcntl.h>
#include <kymo/perf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* It stays on in a program that has no means to turn it on, for `kymo record`. */
_Atomic bool kymo_easy_is_capturing = true;

static _Atomic bool is_decided, is_listening, has_low_priority = true;
static _Atomic uint32_t starts_seen;

/* Not the adapter's lock: a dump is long, and must not hold up other threads. */
static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;
static char own_trace[PATH_MAX]; /* the one that capture had to start */
static pid_t own_trace_pid;
static uint64_t n_dumped;

static void reset_control(void)
{
    control = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_control);
}

bool kymo_easy_expect_control(void)
{
    if (!atomic_exchange(&is_decided, true))
        kymo_easy_is_capturing = false;
    return true;
}

static void set_capturing(bool on)
{
    starts_seen = kymo_count_starts_();
    is_decided = true;
    kymo_easy_is_capturing = on;
}

bool kymo_easy_was_started(void)
{
    if (!is_listening || kymo_count_starts_() == starts_seen)
        return false;
    set_capturing(true);
    return true;
}

/* It goes in the working folder, where it stays if the program never gets to a dump. */
static void ensure_trace(void)
{
    if (kymo_is_recording())
        return;
    char elsewhere[PATH_MAX];
    const char *folder = secure_getenv("TMPDIR");
    snprintf(elsewhere, sizeof elsewhere, "%s/easy_profiler-%%t-%%p.kymo",
             folder && *folder ? folder : "/var/tmp");
    if (kymo_start(access(".", W_OK) == 0 ? NULL : elsewhere) == 0 && kymo_get_output_(own_trace))
        own_trace_pid = getpid();
    /* While the program listens, a wish reaches only one trace. */
    if (is_listening && kymo_get_switches())
        kymo_set_switches(true);
}

void kymo_easy_set_capture(bool on)
{
    int saved_errno = errno;
    if (on) {
        pthread_mutex_lock(&control);
        ensure_trace();
        pthread_mutex_unlock(&control);
    }
    set_capturing(on);
    errno = saved_errno;
}

bool kymo_easy_get_capture(void)
{
    return (kymo_easy_is_capturing || kymo_easy_was_started()) && kymo_is_recording();
}

static uint64_t count_records(void)
{
    KYMO_LOCKED;
    uint64_t count = 0;
    for (const KymoAdapterThread *thread = kymo_easy_threads; thread; thread = thread->next)
        count += ((const KymoEasyThread *)thread)->n_records;
    return count;
}

/* Someone else's trace, such as that of `kymo record`, goes on. So does this one for a child that
 * is still in it, and then the file is not there yet. */
static void discard_own_trace(void)
{
    char current[PATH_MAX];
    if (own_trace_pid == getpid() && kymo_get_output_(current) && strcmp(current, own_trace) == 0 &&
        kymo_stop_alone_() == 0)
        unlink(own_trace);
    own_trace_pid = 0;
}

/* A snapshot replaces only a trace, but easy_profiler itself has usually been here before. */
static void move_other_file_aside(const char *path)
{
    static const char sqlite_mark[] = "SQLite format 3";
    char real[PATH_MAX], aside[PATH_MAX + 16], start[sizeof sqlite_mark] = "";
    struct stat status;
    if (realpath(path, real) == NULL || stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int fd = open(real, O_RDWR | O_CLOEXEC); /* one that is read-only stays */
    if (fd < 0)
        return;
    bool is_other =
        read(fd, start, sizeof start) > 0 && memcmp(start, sqlite_mark, sizeof start) != 0;
    close(fd);
    snprintf(aside, sizeof aside, "%s.before-kymo", real);
    if (is_other)
        rename(real, aside);
}

/* A snapshot, so that nothing is lost if the path cannot be written. */
uint32_t kymo_easy_dump(const char *path)
{
    set_capturing(false);
    if (!kymo_expect(path != NULL && *path != '\0', KYMO_LOSS_BAD_ARGUMENT))
        return 0;
    pthread_mutex_lock(&control);
    ensure_trace();
    if (kymo_is_recording())
        move_other_file_aside(path);
    uint64_t count = 0;
    if (kymo_snapshot(path) == 0) {
        count = count_records() - n_dumped;
        n_dumped += count;
        discard_own_trace();
    }
    set_capturing(false); /* the trace that it may have started is no request to capture */
    pthread_mutex_unlock(&control);
    return count < UINT32_MAX ? count : UINT32_MAX;
}

void kymo_easy_set_listening(bool on)
{
    pthread_mutex_lock(&control);
    if (on && !is_listening && kymo_listen() == 0) {
        /* Capture is now for whoever else records. While nobody does, sites can still be listed. */
        if (own_trace_pid != getpid())
            set_capturing(true);
        is_listening = true;
    } else if (!on && is_listening) {
        is_listening = false;
        kymo_stop_listening();
    }
    pthread_mutex_unlock(&control);
}

bool kymo_easy_get_listening(void)
{
    return is_listening;
}

void kymo_easy_set_switches(bool on)
{
    kymo_set_switches(on);
}

bool kymo_easy_get_switches(void)
{
    return kymo_get_switches();
}

void kymo_easy_set_low_priority(bool on)
{
    has_low_priority = on;
}

bool kymo_easy_get_low_priority(void)
{
    return has_low_priority;
}

static char log_path[PATH_MAX] = "/tmp/cs_profiling_info.log";

void kymo_easy_set_log(const char *path)
{
    KYMO_LOCKED;
    if (path != NULL && path != log_path)
        snprintf(log_path, sizeof log_path, "%s", path);
}

const char *kymo_easy_get_log(void)
{
    return log_path;
}
