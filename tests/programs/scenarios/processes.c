/* How processes end and fork. */
#include "tests/programs/scenarios/scenarios.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

static atomic_bool stopping;

/* The count is in a file, so that the test knows it however the program ends. */
static void *count_blocks(void *data)
{
    _Atomic int64_t *finished = data;
    while (!atomic_load(&stopping)) {
        {
            KYMO_BLOCK("background");
        }
        if (atomic_fetch_add(finished, 1) % 256 == 0)
            usleep(100);
    }
    return NULL;
}

static pthread_t start_background(void)
{
    int fd = open("finished", O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0 && ftruncate(fd, sizeof(int64_t)) == 0);
    _Atomic int64_t *finished =
        mmap(NULL, sizeof *finished, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    pthread_t thread = start_thread(count_blocks, (void *)finished);
    while (atomic_load(finished) < 1000)
        usleep(100);
    return thread;
}

static void ending(char **arguments)
{
    const char *how = arguments[0];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    KYMO_BLOCK("open");
    KYMO_TEXT("label");
    KYMO_ARG("answer", 42);
    start_background();
    work(50000);
    KYMO_EVENT("last");
    if (strcmp(how, "exit") == 0)
        exit(3);
    if (strcmp(how, "_exit") == 0)
        _exit(4);
    if (strcmp(how, "exec") == 0)
        execl("/proc/self/exe", "scenarios", "pausing", NULL);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "segfault") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    meet_test();
}

static void exit_at_once(int signal_number)
{
    exit(0); // NOLINT(bugprone-signal-handler): programs do this
}

static void exit_in_handler(char **arguments)
{
    signal(SIGALRM, exit_at_once);
    work(1);
    ualarm(2000, 0);
    for (;;)
        work(1000);
}

/* Works for each argument in turn, and meets the test between them. */
static void stages(char **arguments)
{
    KYMO_BLOCK("open");
    for (char **count = arguments; *count != NULL; count++) {
        if (count > arguments)
            meet_test();
        work(number(*count));
    }
}

static void forks(char **arguments)
{
    enum { CHILDREN = 20 };
    KYMO_BLOCK("parent");
    pthread_t background = start_background();
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() != 0)
            continue;
        work(1000);
        if (i % 2 == 0)
            execl("/proc/self/exe", "scenarios", "work", "500", NULL);
        _exit(0);
    }
    for (int i = 0, status; i < CHILDREN; i++)
        CHECK(wait(&status) > 0 && status == 0);
    CHECK(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD);
    atomic_store(&stopping, true);
    pthread_join(background, NULL);
}

static void *work_for_ever(void *unused)
{
    while (!atomic_load(&stopping)) {
        KYMO_BLOCK("busy");
        KYMO_TEXT("label");
        work(10);
    }
    return NULL;
}

static void restarts(char **arguments)
{
    pthread_t threads[] = {start_thread(work_for_ever, NULL), start_thread(work_for_ever, NULL)};
    for (int i = 0; i < 10; i++) {
        char name[32];
        snprintf(name, sizeof name, "%d.kymo", i);
        CHECK(kymo_start(name) == 0);
        KYMO_BLOCK("round");
        usleep(1000);
        CHECK(kymo_stop() == 0);
    }
    atomic_store(&stopping, true);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static int record_module(struct dl_phdr_info *module, size_t size, void *data)
{
    work(1000);
    return 0;
}

static void *walk_modules(void *unused)
{
    while (!atomic_load(&stopping)) {
        dl_iterate_phdr(record_module, NULL);
        usleep(10);
    }
    return NULL;
}

static void exit_beside_the_loader(char **arguments)
{
    start_thread(walk_modules, NULL);
    usleep(5000);
    KYMO_EVENT("last");
}

static void fork_many(char **arguments)
{
    for (long i = number(arguments[0]); i > 0; i--) {
        if (fork() == 0) {
            work(3);
            _exit(0);
        }
        CHECK(wait(NULL) > 0);
    }
}

static void outlived(char **arguments)
{
    work(10);
    if (fork() == 0) {
        meet_test();
        work(100);
    }
}

static void no_child(char **arguments)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int ends[2];
    char byte;
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && kymo_start("run.kymo") == 0);
    CHECK(close(ends[1]) == 0 && read(ends[0], &byte, 1) == 0);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    work(1);
    CHECK(kymo_stop() == 0 && sigpending(&signals) == 0 && !sigismember(&signals, SIGCHLD));
}

static void quit_at_once(char **arguments)
{
    _exit(4);
}

static void become_daemon(char **arguments)
{
    work(10);
    CHECK(daemon(0, 0) == 0);
    closefrom(0);
    work(100000);
}

const Scenario process_scenarios[] = {
    {"ending", ending},
    {"exit-in-handler", exit_in_handler},
    {"stages", stages},
    {"forks", forks},
    {"fork-many", fork_many},
    {"restarts", restarts},
    {"exit-beside-the-loader", exit_beside_the_loader},
    {"outlived", outlived},
    {"no-child", no_child},
    {"quit-at-once", quit_at_once},
    {"daemon", become_daemon},
    {0},
};
