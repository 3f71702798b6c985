#include "sdk/probe/lifecycle.h"

#include "sdk/perf/counting.h"
#include "sdk/perf/switches.h"
#include "sdk/probe/adapting.h"
#include "sdk/probe/facts.h"
#include "sdk/probe/launch.h"
#include "sdk/probe/system.h"
#include "sdk/probe/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { PATIENCE_MS = 1000 };

int32_t kymo_idle_gate_;
int32_t kymo_paused_;
_Atomic uint32_t kymo_generation;

static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;
static KymoSession session;
static _Atomic bool initialised, recording;
static _Atomic int users;        /* threads between kymo_session_get() and _put() */
static _Atomic uint32_t exiting; /* the tid of the thread that is in exit() */
static bool is_owner;            /* it started the recorder, or the open trace */
static bool listens;             /* it stays with the recorder when a trace is stopped */
static _Atomic int64_t paused_since_ns;

/* Where a program holds several copies of the probe, the loader may bind them all to one copy's
 * variables. This one is bound with those, and tells the other copies to stay out of the way. */
KYMO_API const void *kymo_bound_copy_ = &session;

/* Threads that outlive exit() would finish blocks that the trace can no longer take, and would run
 * on in a half-destroyed program while it is written. They stop here until the process ends. */
static void park_during_exit(void)
{
    uint32_t tid = atomic_load(&exiting);
    if (tid == 0 || tid == (uint32_t)gettid())
        return;
    while (atomic_load(&recording))
        kymo_futex_wait(&exiting, tid, PATIENCE_MS);
    kymo_futex_wait(&exiting, tid, PATIENCE_MS);
    atomic_store(&exiting, 0);
}

const KymoSession *kymo_session_get(void)
{
    park_during_exit();
    if (!atomic_load(&recording))
        return NULL;
    /* Sequentially consistent, with stop_recording(): one of the two sees the other. */
    atomic_fetch_add(&users, 1);
    if (atomic_load(&recording))
        return &session;
    kymo_session_put();
    return NULL;
}

void kymo_session_put(void)
{
    atomic_fetch_sub(&users, 1);
}

/* Keeps this library loaded, for code that the C library will call later. */
static void pin_library(void)
{
    static _Atomic bool pinned;
    Dl_info library;
    if (!atomic_exchange(&pinned, true) && dladdr(&session, &library) &&
        !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror(); /* the main program cannot be opened by name, and needs no pin */
}

static void set_recording(bool on)
{
    if (on)
        atomic_fetch_add(&kymo_generation, 1);
    atomic_store(&recording, on);
    __atomic_store_n(&kymo_idle_gate_, on ? 0 : KYMO_GATE_OFF, __ATOMIC_SEQ_CST);
}

/* After this, no thread takes another chunk. */
static void shut_out_threads(void)
{
    set_recording(false);
    /* Bounded, since a signal handler may have jumped out of the probe. */
    for (int waited_ms = 0; atomic_load(&users) > 0 && waited_ms < PATIENCE_MS; waited_ms++)
        usleep(1000);
}

static void stop_recording(void)
{
    shut_out_threads();
    atomic_fetch_add(&kymo_generation, 1);
    kymo_session_close(&session);
}

static void send_pause(int64_t start_ns, int64_t end_ns)
{
    const KymoSession *current = start_ns != 0 ? kymo_session_get() : NULL;
    if (current == NULL)
        return;
    kymo_fact_send(&(KymoFact){.type = KYMO_FACT_PAUSE, .numbers = {start_ns, end_ns}});
    atomic_store_explicit(&current->spool->has_new_pause, true, memory_order_release);
    kymo_session_put();
}

static int attach(const char *spool_path, bool as_owner)
{
    int result = kymo_session_open(&session, spool_path);
    if (result == 0 && (result = kymo_session_join(&session, false, as_owner)) != 0)
        kymo_session_close(&session);
    if (result != 0)
        return result;
    is_owner = as_owner;
    pin_library();
    kymo_thread_watch_exits();
    kymo_counting_start();
    set_recording(true);
    kymo_facts_send_modules();
    kymo_facts_send_environment();
    kymo_switches_send_wish();
    send_pause(atomic_load(&paused_since_ns), 0);
    return 0;
}

/* setenv() may free the array while another thread is in getenv(); this frees nothing. */
static void export_spool(const char *spool_path)
{
    static char variable[PATH_MAX + 32];
    kymo_format_spool_variable(variable, sizeof variable, spool_path);
    size_t count = 0;
    for (; environ != NULL && environ[count] != NULL; count++) {
        if (strncmp(environ[count], variable, strlen("KYMO_SPOOL=")) == 0) {
            environ[count] = variable;
            return;
        }
    }
    char **grown = kymo_map(NULL, (count + 2) * sizeof *grown, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (grown == NULL)
        return;
    kymo_copy(grown, environ, count * sizeof *grown);
    grown[count] = variable;
    __atomic_store_n(&environ, grown, __ATOMIC_RELEASE);
}

static int start_recorder(const char *path, bool only_listens)
{
    const char *consequence = only_listens ? "; not listening" : "; not recording";
    KymoGreeting greeting;
    Dl_info library = {0};
#ifdef KYMO_SHARED_LIBRARY
    dladdr(&session, &library);
#elif defined KYMO_ORIGIN
    library.dli_fname = KYMO_ORIGIN;
#endif
    char found[PATH_MAX];
    const char *recorder =
        kymo_find_recorder(library.dli_fname, (const char *[]){"kymo", "../recorder"}, found);
    int result =
        kymo_launch(recorder, path, program_invocation_short_name, getpid(),
                    (const char *[]){only_listens ? KYMO_LISTEN_ARGUMENT : NULL, NULL}, &greeting);
    if (result != 0) {
        KYMO_SAY(greeting.text, consequence);
        return result;
    }
    result = attach(greeting.text, true);
    if (result == 0)
        export_spool(greeting.text);
    else
        KYMO_SAY(greeting.text, ": ", strerror(-result), consequence);
    return result;
}

static void start_as_environment_asks(void)
{
    const char *output = secure_getenv("KYMO_OUTPUT");
    const char *spool_path = kymo_inherited_spool();
    bool has_output = output != NULL && *output != '\0';
    const char *listen = secure_getenv("KYMO_LISTEN");
    listens = listen != NULL && *listen != '\0' && strcmp(listen, "0") != 0;
    int result = spool_path ? attach(spool_path, false) : -ENOENT;
    if (result == 0)
        return;
    /* A child that comes too late must not push its parent's trace aside. */
    if (has_output && (spool_path == NULL || strstr(output, "%p")))
        start_recorder(output, false);
    else if (listens)
        start_recorder(NULL, true);
    else if (spool_path != NULL && (has_output || result != -ENOENT))
        KYMO_SAY(program_invocation_short_name, " cannot join its parent's trace: ",
                 result == -ENOENT   ? "it has ended"
                 : result == -EPROTO ? "it is recorded by another version of Kymo"
                                     : strerror(-result));
}

/* A thread that is cancelled in here would leave the lock held. */
typedef struct {
    int saved_errno, cancel_state;
} Control;

static Control take_control(void)
{
    Control taken = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &taken.cancel_state);
    pthread_mutex_lock(&control);
    return taken;
}

static void release_control(const Control *taken)
{
    pthread_mutex_unlock(&control);
    pthread_setcancelstate(taken->cancel_state, NULL);
    errno = taken->saved_errno;
}

#define IN_CONTROL Control taken __attribute__((cleanup(release_control), unused)) = take_control()

static __thread bool fork_was_announced __attribute__((tls_model("initial-exec")));

static void before_fork(void)
{
    const KymoSession *current = kymo_session_get();
    fork_was_announced = current != NULL;
    if (current != NULL) {
        kymo_session_expect(current);
        kymo_session_put();
    }
}

static void in_forked_child(void)
{
    int saved_errno = errno;
    control = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    kymo_facts_reset_lock();
    kymo_thread_forget_chunk();
    atomic_store(&users, 0);
    atomic_store(&exiting, 0);
    is_owner = false;
    if (atomic_load(&recording)) {
        if (kymo_session_join(&session, false, fork_was_announced) == 0)
            set_recording(true);
        else
            stop_recording();
        send_pause(atomic_load(&paused_since_ns), 0);
    }
    errno = saved_errno;
}

void kymo_initialise(void)
{
    if (atomic_load(&initialised) || atomic_exchange(&initialised, true) ||
        kymo_bound_copy_ != &session)
        return;
    IN_CONTROL;
    kymo_remember_stderr();
    pthread_atfork(before_fork, NULL, in_forked_child);
    set_recording(false);
    start_as_environment_asks();
}

__attribute__((constructor(101))) static void initialise_when_loaded(void)
{
#ifdef KYMO_SHARED_LIBRARY
    /* A preloaded adapter defines this, since it brings libkymo into shells and the like too. */
    KYMO_API extern const int kymo_starts_on_use_ __attribute__((weak));
    if (&kymo_starts_on_use_ != NULL)
        return;
#endif
    kymo_initialise();
}

static int leave_trace(KymoRequest request)
{
    int result = kymo_session_request(&session, request);
    if (result != 0)
        kymo_session_tell_failure(&session);
    return result;
}

static void leave_at_exit(int status, void *unused)
{
    /* A child made by vfork() or a raw clone() shares its parent's place. */
    if (!atomic_load(&recording) || session.member->pid != getpid())
        return;
    /* A signal handler that calls exit() may have interrupted a record. */
    bool is_in_probe = kymo_thread_.state & KYMO_BUSY_;
    if (!is_in_probe) {
        kymo_facts_send_modules();
        kymo_thread_send_system_name();
    }
    /* Only now: a thread that stops may hold the loader's lock, which the lines above need. */
    atomic_store(&exiting, gettid());
    session.member->ended_pid = getpid();
    session.member->wait_status = W_EXITCODE(status & 0xff, 0);
    /* The end of PID 1 is the end of every other process, the recorder too. */
    leave_trace(getpid() == 1 ? KYMO_REQUEST_FINISH : KYMO_REQUEST_LEAVE);
    /* A leak checker would fault on each word of the mapping past the spool's end, for minutes. */
    if (is_in_probe)
        set_recording(false);
    else
        stop_recording();
}

/* A handler that is added while destructors run comes after all of them, and gets the status. */
__attribute__((destructor(101))) static void arrange_to_leave(void)
{
    if (atomic_load(&recording) && on_exit(leave_at_exit, NULL) != 0)
        leave_at_exit(0, NULL);
}

/* The recorder has a working folder of its own. */
static int make_absolute(const char *path, char *absolute, size_t size)
{
    char folder[PATH_MAX] = "", joined[PATH_MAX];
    if (path[0] != '/' && getcwd(folder, sizeof folder) == NULL)
        return -errno;
    if ((size_t)snprintf(joined, sizeof joined, "%s%s%s", folder, *folder ? "/" : "", path) >= size)
        return -ENAMETOOLONG;
    kymo_copy_string(absolute, joined, size - 1);
    return 0;
}

/* Asks about a path, which may be NULL, and says on stderr why that failed. */
static int ask(KymoRequest request, const char *path)
{
    KymoMember *member = session.member;
    member->text[0] = '\0';
    int result = path && *path ? make_absolute(path, member->text, sizeof member->text) : 0;
    if (result != 0)
        return result;
    result = kymo_session_request(&session, request);
    if (result != 0 && atomic_load(&member->request) == KYMO_REQUEST_NONE &&
        member->text[0] != '\0')
        KYMO_SAY(member->text);
    return result;
}

static KymoSpoolState spool_state(void)
{
    return atomic_load(&recording) ? atomic_load(&session.spool->state) : KYMO_SPOOL_GONE;
}

static bool has_recorder(void)
{
    return spool_state() != KYMO_SPOOL_GONE && spool_state() < KYMO_SPOOL_FINISHING &&
           !kymo_recorder_died(session.spool);
}

static int start_afresh(const char *path, bool only_listens)
{
    if (atomic_load(&recording))
        stop_recording();
    kymo_remember_stderr();
    return start_recorder(path, only_listens);
}

int kymo_start(const char *path)
{
    kymo_initialise();
    IN_CONTROL;
    if (kymo_is_recording())
        return -EALREADY;
    if (!has_recorder())
        return start_afresh(path, false);
    int result = ask(KYMO_REQUEST_START, path);
    is_owner |= result == 0;
    listens |= result == 0;
    return result;
}

int kymo_listen(void)
{
    kymo_initialise();
    IN_CONTROL;
    listens = true;
    return has_recorder() || kymo_is_recording() ? 0 : start_afresh(NULL, true);
}

void kymo_stop_listening(void)
{
    kymo_initialise();
    IN_CONTROL;
    listens = false;
    if (spool_state() != KYMO_SPOOL_LISTENING)
        return;
    shut_out_threads();
    kymo_session_request(&session, KYMO_REQUEST_LEAVE);
    stop_recording();
}

static int stop(bool ends_others)
{
    kymo_initialise();
    IN_CONTROL;
    if (spool_state() <= KYMO_SPOOL_LISTENING)
        return -ENOENT;
    if (listens && !ends_others && atomic_load(&session.spool->n_members) > 1)
        return -EBUSY;

    kymo_facts_send_modules();
    kymo_thread_send_system_name();
    if (listens && is_owner && has_recorder())
        return ask(KYMO_REQUEST_STOP, NULL);

    shut_out_threads();
    int result = leave_trace(is_owner && ends_others ? KYMO_REQUEST_FINISH : KYMO_REQUEST_LEAVE);
    stop_recording();
    return result;
}

int kymo_stop(void)
{
    return stop(true);
}

int kymo_stop_alone_(void)
{
    return stop(false);
}

int kymo_snapshot(const char *path)
{
    kymo_initialise();
    IN_CONTROL;
    if (path == NULL || *path == '\0')
        return -EINVAL;
    return spool_state() <= KYMO_SPOOL_LISTENING ? -ENOENT : ask(KYMO_REQUEST_SNAPSHOT, path);
}

bool kymo_is_recording(void)
{
    kymo_initialise();
    const KymoSession *current = kymo_session_get();
    if (current == NULL)
        return false;
    uint32_t state = atomic_load(&current->spool->state);
    kymo_session_put();
    return state == KYMO_SPOOL_RECORDING || state == KYMO_SPOOL_FAILED;
}

void kymo_set_enabled(bool on)
{
    int32_t paused = on ? 0 : KYMO_GATE_OFF;
    if (KYMO_LOAD_(kymo_paused_) == paused)
        return;
    int64_t now_ns = kymo_monotonic_ns();
    int64_t start_ns = atomic_exchange(&paused_since_ns, on ? 0 : now_ns);
    __atomic_store_n(&kymo_paused_, paused, __ATOMIC_RELAXED);
    send_pause(on ? start_ns : now_ns, on ? now_ns : 0);
}

int64_t kymo_now(void)
{
    return kymo_monotonic_ns();
}
