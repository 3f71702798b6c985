/* Scenarios for test-functions.c, which builds this with each kind of instrumentation and without
 * Kymo. The first argument chooses one. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define UNTRACED __attribute__((no_instrument_function, xray_never_instrument))
#else
#define UNTRACED __attribute__((no_instrument_function))
#endif
#define APART __attribute__((noinline))

static volatile long sink;
static const char *operand;
static sigjmp_buf landing;

APART static void leaf(void)
{
    sink++;
}

APART static void branch(void)
{
    leaf();
    leaf();
    sink++;
}

APART static void ends_in_tail_call(void)
{
    sink++;
    leaf();
}

UNTRACED static void nest(void)
{
    errno = EDOM;
    branch();
    ends_in_tail_call();
    branch();
    if (errno != EDOM)
        abort();
}

/* Whatever is called after a jump has a larger frame than what the jump left. */
APART static void roomy(void)
{
    volatile char room[512];
    room[sink & 1] = 1;
    sink += room[sink & 1];
}

static inline void inlined_jumper(void)
{
    if (operand == NULL)
        siglongjmp(landing, 1);
}

/* A random tree of calls with jumps out of it, which prints the depth of each call. */
static unsigned long long seed;
static int budget = 3000;

UNTRACED static unsigned roll(unsigned sides)
{
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (seed >> 33) % sides;
}

APART static void wander(int depth, jmp_buf *const *outer, int n_outer) // NOLINT(misc-no-recursion)
{
    enum { MOST_DEPTH = 12 };
    jmp_buf here, *landings[MOST_DEPTH + 2];
    printf("%d\n", depth);
    for (int i = 0; i < n_outer; i++)
        landings[i] = outer[i];
    landings[n_outer] = &here;
    if (setjmp(here) != 0)
        sink++;
    while (depth < MOST_DEPTH && budget > 0 && (depth == 1 || roll(3) > 0)) {
        budget--;
        wander(depth + 1, landings, n_outer + 1);
        if (n_outer > 0 && roll(6) == 0)
            longjmp(*landings[roll(n_outer)], 1);
    }
}

UNTRACED static void jump_at_random(void)
{
    seed = strtoull(operand, NULL, 10);
    wander(1, NULL, 0);
    sink++;
}

APART static void jumper(void)
{
    inlined_jumper();
    sink++;
}

APART static void on_signal(int number)
{
    leaf();
    if (number == SIGUSR2)
        siglongjmp(landing, 1);
    sink++;
}

APART static void raiser(int number)
{
    raise(number);
    sink++;
}

/* The handlers' stack is above the frames that they interrupt. */
UNTRACED static void jump(void)
{
    char room[1 << 16];
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    if (sigsetjmp(landing, 1) == 0)
        jumper();
    usleep(200000);
    roomy();
    raiser(SIGUSR1);
    if (sigsetjmp(landing, 1) == 0)
        raiser(SIGUSR2);
    roomy();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static volatile sig_atomic_t n_ticks;

APART static void on_tick(int number)
{
    if (++n_ticks % 2 == 0 && operand != NULL)
        siglongjmp(landing, 1);
}

/* Signals land anywhere, hooks included. With an operand, every other one jumps out. */
UNTRACED static void interrupt(void)
{
    static volatile long n_calls;
    static const struct itimerval often = {{0, 100}, {0, 100}}, never;
    signal(SIGALRM, on_tick);
    if (sigsetjmp(landing, 1) == 0)
        setitimer(ITIMER_REAL, &often, NULL);
    for (; n_ticks < 300; n_calls++)
        leaf();
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &never, NULL);
    roomy();
    printf("%ld\n", n_calls + n_ticks);
}

APART static void descend(long levels) // NOLINT(misc-no-recursion)
{
    if (levels > 1)
        descend(levels - 1);
    sink++;
}

UNTRACED static void *descend_far(void *unused)
{
    descend(150000);
    branch();
    return NULL;
}

APART static void *quit_thread(void *unused)
{
    leaf();
    pthread_exit(NULL);
}

APART static void *run_thread(void *unused)
{
    branch();
    sink++;
    return NULL;
}

UNTRACED static void run_in_thread(void *(*function)(void *))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    pthread_create(&thread, &attributes, function, NULL);
    pthread_join(thread, NULL);
}

UNTRACED static void recurse(void)
{
    run_in_thread(descend_far);
}

UNTRACED static void end_threads(void)
{
    run_in_thread(quit_thread);
    run_in_thread(run_thread);
    quit_thread(NULL);
}

APART static void quit(void)
{
    exit(0);
}

UNTRACED static void multiply(void)
{
    if (fork() == 0) {
        branch();
        execl(operand, operand, "quit", NULL);
        abort();
    }
    wait(NULL);
    if (system("exit 0") != 0)
        abort();
}

/* Each takes the other's addresses. The names that they are opened by stop meaning anything. */
UNTRACED static void load_plugins(void)
{
    for (int i = 0; i < 4; i++) {
        void *plugin = dlopen(i % 2 ? "./second.so" : "./first.so", RTLD_NOW);
        char *folder = getcwd(NULL, 0);
        if (chdir("/") != 0)
            abort();
        ((void (*)(void))dlsym(plugin, "enter_plugin"))();
        if (chdir(folder) != 0)
            abort();
        free(folder);
        dlclose(plugin);
    }
}

UNTRACED static void load_catcher(void)
{
    ((int (*)(void))dlsym(dlopen(operand, RTLD_NOW), "catch_all"))();
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Hooks that are called by hand, wrongly; and calls once main() is over. */
UNTRACED static void misuse(void)
{
    __cyg_profile_func_exit((void *)leaf, NULL);
    __cyg_profile_func_enter(NULL, NULL);
    __cyg_profile_func_exit(NULL, NULL);
    __cyg_profile_func_enter((void *)16, NULL);
    __cyg_profile_func_exit((void *)16, NULL);
    __cyg_profile_func_enter((void *)roomy, NULL);
    atexit(branch);
}

APART static void slow(void)
{
    branch();
    usleep(300000);
    branch();
    sink++;
}

APART static void crash(void)
{
    raise(SIGKILL);
    sink++;
}

UNTRACED static void mix_lengths(void)
{
    for (int i = 0; i < 100000; i++)
        leaf();
    slow();
    crash();
}

UNTRACED static void run_long(void)
{
    for (int i = 0; i < 1000000; i++)
        branch();
    roomy();
}

/* An XRay sled that is not patched starts with a short jump. */
UNTRACED static int is_patched(void (*function)(void))
{
    return *(volatile unsigned char *)function != 0xeb;
}

UNTRACED static void meet_test(void)
{
    char byte;
    if (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1)
        abort();
}

UNTRACED static void await_sled(void (*function)(void), int is_wanted)
{
    while (operand != NULL && is_patched(function) != is_wanted)
        usleep(1000);
}

APART static void switched_off_inside(void)
{
    meet_test();
    await_sled(leaf, 0);
    branch();
    sink++;
}

/* The test switches branch() off at the start, and the two others off at the first meeting, and
 * everything on at the second. With an operand, this waits for XRay's sleds to follow. */
UNTRACED static void toggle(void)
{
    branch();
    await_sled(branch, 0);
    switched_off_inside();
    await_sled(switched_off_inside, 0);
    meet_test();
    await_sled(branch, 1);
    await_sled(leaf, 1);
    branch();
}

#ifdef __x86_64__
typedef double Wide __attribute__((vector_size(32)));

APART __attribute__((target("avx"))) static Wide add_wide(Wide a, Wide b)
{
    return a + b;
}

UNTRACED __attribute__((target("avx"))) static void add_many(void)
{
    Wide sum = {0}, step = {1, 2, 3, (double)sink + 4};
    for (int i = 0; i < 20000; i++)
        sum = add_wide(sum, step);
    printf("%.0f %.0f\n", sum[2], sum[3]);
}
#endif

UNTRACED static void *call_leaf(void *unused)
{
    leaf();
    return NULL;
}

static _Atomic int wants_latecomer;
static pthread_t latecomer;

/* Kymo calls it while the process joins the trace. */
UNTRACED char *secure_getenv(const char *name)
{
    if (wants_latecomer && strcmp(name, "KYMO_OUTPUT") == 0) {
        wants_latecomer = 0;
        pthread_create(&latecomer, NULL, call_leaf, NULL);
        usleep(100000);
    }
    return getenv(name);
}

UNTRACED __attribute__((constructor)) static void call_while_joining(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "join") != 0)
        return;
    wants_latecomer = 1;
    leaf();
    if (!wants_latecomer)
        pthread_join(latecomer, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"nest", nest},
        {"jump", jump},
        {"random", jump_at_random},
        {"interrupt", interrupt},
        {"recurse", recurse},
        {"threads", end_threads},
        {"quit", quit},
        {"multiply", multiply},
        {"plugins", load_plugins},
        {"catcher", load_catcher},
        {"lengths", mix_lengths},
        {"long", run_long},
        {"toggle", toggle},
        {"misuse", misuse},
#ifdef __x86_64__
        {"vectors", add_many},
#endif
    };
    operand = argv[2 - (argc < 2)];
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return 0;
}
