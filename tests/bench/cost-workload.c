/* Work for tests/bench/cost:  cost-workload SHAPE THREADS COUNT
 * Prints wall and thread-CPU nanoseconds for each of COUNT steps. -DBARE builds it without macros,
 * -DFLOOR with two clock reads for each block, and -DBLOCKS_ONLY for a peer's KYMO_BLOCK. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined BARE
#define BLOCKS_ONLY
#define KYMO_BLOCK(name) (void)0
#elif defined FLOOR
#define BLOCKS_ONLY
#include <kymo/kymo.h>
static inline void read_again(const uint64_t *began)
{
    __asm__ volatile("" ::"r"(*began), "r"(kymo_counter_ticks_()));
}
#undef KYMO_BLOCK
#define KYMO_BLOCK(name) uint64_t began __attribute__((cleanup(read_again))) = kymo_counter_ticks_()
#else
#include <kymo/kymo.h>
#endif

/* Each is called once for a block. The barrier stands for a body that the compiler cannot see. */
#define STEP __attribute__((noinline)) static
#define BODY() __asm__ volatile("" ::: "memory")

enum { MAX_THREADS = 32, TEXT_BYTES = 1 << 16, MAX_NESTING = 6 };

typedef struct {
    _Alignas(128) long left;
    const char *next;
    uint64_t checksum;
    double wall_ns, cpu_ns;
} Worker;

STEP void empty(Worker *worker)
{
    KYMO_BLOCK("empty");
    BODY();
}

/* A calculator over generated text: real branches, recursion and uneven lengths. */
static char text[TEXT_BYTES + 4096];

static uint64_t parse_sum(Worker *worker);

STEP uint64_t parse_number(Worker *worker)
{
    KYMO_BLOCK("number");
    char *end;
    uint64_t value = strtoull(worker->next, &end, 10);
    worker->next = end;
    worker->left--;
    return value;
}

STEP uint64_t parse_group(Worker *worker)
{
    KYMO_BLOCK("group");
    worker->next++;
    uint64_t value = parse_sum(worker);
    worker->next++;
    worker->left--;
    return value;
}

STEP uint64_t parse_product(Worker *worker)
{
    KYMO_BLOCK("product");
    uint64_t value = 1;
    do
        value *= *worker->next == '(' ? parse_group(worker) : parse_number(worker);
    while (*worker->next == '*' && worker->next++);
    worker->left--;
    return value;
}

STEP uint64_t parse_sum(Worker *worker)
{
    KYMO_BLOCK("sum");
    uint64_t value = 0;
    do
        value += parse_product(worker);
    while (*worker->next == '+' && worker->next++);
    worker->left--;
    return value;
}

static void parser(Worker *worker)
{
    worker->next = worker->next && worker->next[1] ? worker->next + 1 : text;
    worker->checksum += parse_sum(worker);
    worker->left++;
}

static void generate_text(void)
{
    unsigned seed = 1;
    char *end = text;
    for (int depth = 0; end < text + TEXT_BYTES || end[-1] != '\n';) {
        for (; depth < MAX_NESTING && rand_r(&seed) % 5 == 0; depth++)
            *end++ = '(';
        end += sprintf(end, "%d", rand_r(&seed) >> rand_r(&seed) % 28);
        for (; depth > 0 && rand_r(&seed) % 3 == 0; depth--)
            *end++ = ')';
        *end++ = "+*+*\n"[rand_r(&seed) % (depth == 0 ? 5 : 4)];
    }
}

STEP void killed(Worker *worker)
{
    if (worker->left > 1) {
        empty(worker);
        return;
    }
    KYMO_BLOCK("open");
    raise(SIGKILL);
}

#ifndef BLOCKS_ONLY
STEP void off(Worker *worker)
{
    KYMO_BLOCK("off", .off = true);
    BODY();
}

STEP void begin_end(Worker *worker)
{
    KYMO_BEGIN("begin_end");
    BODY();
    KYMO_END();
}

STEP void functions(Worker *worker)
{
    static __thread KymoSite *site;
    if (site == NULL)
        site = kymo_site_new(KYMO_SITE_BLOCK, "functions", __FILE__, __LINE__, 0, false, NULL);
    kymo_begin(site);
    kymo_end();
}

STEP void label(Worker *worker)
{
    static const char *const paths[] = {"src/parser/expression.c", "include/tokens.h", "README"};
    KYMO_BLOCK("label");
    KYMO_TEXT(paths[worker->left % 3]);
}

STEP void arg(Worker *worker)
{
    KYMO_BLOCK("arg");
    KYMO_ARG("left", worker->left);
}

STEP void event(Worker *worker)
{
    KYMO_EVENT("event");
}

STEP void marker(Worker *worker)
{
    KYMO_MARKER("marker");
}

STEP void counter(Worker *worker)
{
    KYMO_COUNTER("counter", worker->left % 1000);
}

STEP void frame(Worker *worker)
{
    KYMO_FRAME("frame");
}

STEP void span(Worker *worker)
{
    KYMO_SPAN_BEGIN("span", worker->left);
    KYMO_SPAN_END("span", worker->left);
}

STEP void flow(Worker *worker)
{
    KYMO_FLOW_OUT(worker->left);
    KYMO_FLOW_IN(worker->left);
}

STEP void hidden(Worker *worker)
{
    KYMO_BLOCK("hider", .mode = KYMO_MODE_WITHOUT_CHILDREN);
    for (int i = 0; i < 1000 && worker->left > 1; i++, worker->left--)
        empty(worker);
}

STEP void hiding(Worker *worker)
{
    KYMO_BLOCK("hiding", .mode = KYMO_MODE_WITHOUT_CHILDREN);
}

/* Out of step with any round of the recorder's or a watcher's. */
STEP void rare(Worker *worker)
{
    empty(worker);
    nanosleep(&(struct timespec){0, 311000000}, NULL);
}
#endif

/* A loop for each, so that no call goes through a pointer. */
#define LOOP(step)                               \
    static void step##_loop(Worker *worker)      \
    {                                            \
        for (; worker->left > 0; worker->left--) \
            step(worker);                        \
    }
#define ENTRY(step) {#step, step##_loop},

#ifdef BLOCKS_ONLY
#define SHAPES(X) X(empty) X(parser) X(killed)
#else
#define MODES(X) X(off) X(hidden) X(hiding)
#define POINTS(X) X(event) X(marker) X(counter) X(frame) X(span) X(flow)
#define VARIANTS(X) X(rare) X(begin_end) X(functions) X(label) X(arg)
#define SHAPES(X) X(empty) X(parser) X(killed) MODES(X) VARIANTS(X) POINTS(X)
#endif

SHAPES(LOOP)

static const struct {
    const char *name;
    void (*loop)(Worker *worker);
} shapes[] = {SHAPES(ENTRY)};

static void (*chosen)(Worker *worker);

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *work(void *data)
{
    Worker *worker = data;
    worker->wall_ns = -read_clock(CLOCK_MONOTONIC);
    worker->cpu_ns = -read_clock(CLOCK_THREAD_CPUTIME_ID);
    chosen(worker);
    worker->cpu_ns += read_clock(CLOCK_THREAD_CPUTIME_ID);
    worker->wall_ns += read_clock(CLOCK_MONOTONIC);
    return NULL;
}

int main(int argc, char **argv)
{
    static Worker workers[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    for (size_t i = 0; argc == 4 && i < sizeof shapes / sizeof *shapes; i++)
        chosen = strcmp(argv[1], shapes[i].name) == 0 ? shapes[i].loop : chosen;
    long n_threads = chosen ? strtol(argv[2], NULL, 10) : 0;
    if (n_threads < 1 || n_threads > MAX_THREADS)
        return 2;
    long count = strtol(argv[3], NULL, 10);
    if (chosen == parser_loop)
        generate_text();

    double wall_ns = 0, cpu_ns = 0;
    for (long i = 0; i < n_threads; i++) {
        workers[i].left = count / n_threads;
        pthread_create(&threads[i], NULL, work, &workers[i]);
    }
    for (long i = 0; i < n_threads; i++) {
        pthread_join(threads[i], NULL);
        wall_ns += workers[i].wall_ns;
        cpu_ns += workers[i].cpu_ns;
    }
    printf("%.3f %.3f\n", wall_ns / (double)count, cpu_ns / (double)count);
    return 0;
}
