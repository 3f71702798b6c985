#include "sdk/perf/counting.h"

#include "sdk/perf/gauge.h"
#include "sdk/probe/lifecycle.h"
#include "sdk/probe/special.h"
#include "sdk/probe/system.h"

#include <string.h>
#include <sys/mman.h>

/* Blocks that are deeper than this are not kept either. */
enum { MOST_OPEN = 100000 };

typedef struct {
    uint32_t tag;
    KymoGaugeReading reading;
} OpenBlock;

typedef struct {
    uint32_t generation; /* 0 while the gauge is closed */
    uint32_t n_open, n_too_deep;
    KymoGauge gauge;
    KymoPerfPlan *plan; /* in the spool, which stays readable */
    OpenBlock open[MOST_OPEN];
} Counting;

static __thread Counting *counting __attribute__((tls_model("initial-exec")));

/* A forked child's descriptors count its parent, so they too are opened anew. */
static bool open_gauge(void)
{
    if (counting == NULL)
        counting =
            kymo_map(NULL, sizeof *counting, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    const KymoSession *session = counting ? kymo_session_get() : NULL;
    if (session == NULL)
        return false;
    kymo_gauge_close(&counting->gauge);
    counting->generation = atomic_load(&kymo_generation);
    counting->n_open = counting->n_too_deep = 0;
    counting->plan = &session->spool->perf;
    kymo_gauge_open(&counting->gauge, counting->plan);
    kymo_plan_tell(counting->plan);
    kymo_session_put();
    return true;
}

static bool has_gauge(void)
{
    return counting != NULL && counting->generation == atomic_load(&kymo_generation);
}

static bool read_gauge(KymoGaugeReading *reading)
{
    return kymo_gauge_read(&counting->gauge,
                           atomic_load(&counting->plan->errors[KYMO_PLANNED_SWITCHES]) != 0,
                           reading);
}

static bool push_reading(uint32_t tag)
{
    if (counting->n_open == MOST_OPEN) {
        counting->n_too_deep++;
        return true;
    }
    OpenBlock *block = &counting->open[counting->n_open++];
    block->tag = tag;
    return read_gauge(&block->reading);
}

static void begin(uint32_t tag)
{
    int saved_errno = errno;
    if (!(has_gauge() && push_reading(tag)) && open_gauge())
        push_reading(tag);
    errno = saved_errno;
}

static void write_counts(uint32_t tag, uint32_t marks, const KymoCounts *counts)
{
    size_t n_words = 2 * (size_t)__builtin_popcount(counts->counted);
    KymoSlot slot;
    if (n_words == 0 || !kymo_thread_reserve(&slot, n_words, n_words, KYMO_UNTIMED))
        return;
    uint64_t *word = slot.words;
    for (uint32_t left = counts->counted; left != 0; left &= left - 1) {
        int index = __builtin_ctz(left);
        *word++ = kymo_first_word(4 * index + marks + (counts->estimated >> index & 1),
                                  tag | KYMO_RECORD_COUNT);
        *word++ = counts->values[index];
    }
    kymo_thread_publish(&slot, n_words);
}

static void end(uint32_t tag, uint32_t type)
{
    if (!has_gauge())
        return;
    if (counting->n_too_deep > 0) {
        counting->n_too_deep--;
        return;
    }
    int saved_errno = errno;
    KymoGaugeReading reading;
    read_gauge(&reading);
    errno = saved_errno;
    uint32_t depth = counting->n_open;
    while (depth > 0 && counting->open[depth - 1].tag != tag)
        depth--;
    if (depth == 0)
        return;
    KymoCounts counts;
    kymo_gauge_subtract(&counting->gauge, &counting->open[depth - 1].reading, &reading, &counts);
    /* Blocks above a scoped one end with it. Those that a KYMO_END crosses stay open. */
    uint32_t n_kept = type & KYMO_COUNT_OF_BEGIN ? counting->n_open - depth : 0;
    memmove(&counting->open[depth - 1], &counting->open[depth], n_kept * sizeof(OpenBlock));
    counting->n_open = depth - 1 + n_kept;
    write_counts(tag, type & KYMO_COUNT_OF_BEGIN, &counts);
}

void kymo_counting_start(void)
{
    static const KymoBlockWatcher watcher = {begin, end};
    atomic_store(&kymo_block_watcher, &watcher);
}

void kymo_counting_forget_thread(void)
{
    if (counting == NULL)
        return;
    kymo_gauge_close(&counting->gauge);
    munmap(counting, sizeof *counting);
    counting = NULL;
}
