/* easy_profiler's threads: their names, and the times of their frames. */
#include "sdk/adapters/easy.h"
#include "sdk/adapters/ticks.h"

#include <stdlib.h>
#include <string.h>

KymoAdapterThread *kymo_easy_threads;
KYMO_THREAD_LOCAL KymoEasyThread *kymo_easy_thread;

/* The first that is named "Main", and until then the one that the process began with. */
static KymoEasyThread *_Atomic main_thread;

static void end_thread(KymoAdapterThread *thread)
{
    ((KymoEasyThread *)thread)->n_hiding = 0;
}

KymoEasyThread *kymo_easy_get_thread(void)
{
    if (KYMO_LIKELY_(kymo_easy_thread != NULL))
        return kymo_easy_thread;
    kymo_ticks_start();
    KymoEasyThread *thread = kymo_adapter_thread_new(&kymo_easy_threads, sizeof *thread);
    if (thread != NULL)
        thread->base.on_exit = end_thread;
    if (gettid() == getpid())
        atomic_compare_exchange_strong(&main_thread, &(KymoEasyThread *){NULL}, thread);
    return kymo_easy_thread = thread;
}

const char *kymo_easy_name_thread(const char *name)
{
    static atomic_flag has_named_main = ATOMIC_FLAG_INIT;
    KymoEasyThread *thread = kymo_easy_get_thread();
    if (thread != NULL && thread->name == NULL &&
        kymo_expect(name != NULL, KYMO_LOSS_BAD_ARGUMENT)) {
        thread->name = strdup(name);
        kymo_thread_name(name);
        if (strcmp(name, "Main") == 0 && !atomic_flag_test_and_set(&has_named_main))
            main_thread = thread;
    }
    return thread && thread->name ? thread->name : "";
}

bool kymo_easy_is_main_thread(void)
{
    const KymoEasyThread *thread = kymo_easy_get_thread();
    return thread != NULL && thread == main_thread;
}

static double take_mean(KymoEasyFrames *frames)
{
    KYMO_LOCKED;
    uint64_t count = frames->count - frames->count_told, sum = frames->sum - frames->sum_told;
    if (count == 0)
        return 0;
    frames->count_told += count;
    frames->sum_told += sum;
    return (double)sum / (double)count;
}

uint64_t kymo_easy_frame_ns(bool of_main_thread, KymoEasyFrameFigure figure)
{
    KymoEasyThread *thread = of_main_thread ? main_thread : kymo_easy_thread;
    if (thread == NULL)
        return 0;
    KymoEasyFrames *frames = &thread->frames;
    double ticks = figure == KYMO_EASY_MEAN  ? take_mean(frames)
                   : figure == KYMO_EASY_MAX ? (double)atomic_exchange(&frames->max, 0)
                                             : (double)frames->last;
    return (uint64_t)(ticks * kymo_ticks_take_scale().ns_per_tick);
}

uint64_t kymo_easy_now_ns(void)
{
    return kymo_monotonic_ns();
}
