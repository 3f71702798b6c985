/* CodSpeed's instrument hooks: windows and markers become benchmark samples. */
#include "sdk/adapters/codspeed.h"

#include "sdk/adapters/names.h"
#include "sdk/adapters/ticks.h"

#include <stdlib.h>

enum { MAX_INTERVALS = 1 << 22, BAD_MARKER_TYPE = 2, SERIAL_STEP = 16 };

typedef struct {
    uint64_t start, end;
} Interval;

/* Intervals that wait for a benchmark's name. */
typedef struct {
    Interval *items;
    uint32_t count, room;
    uint64_t n_unkept;
    uint64_t start;
    bool is_open;
    bool is_named; /* the open one was stored already, since its name came early */
} Intervals;

/* The first of these that has any gives the samples. Windows are in ticks, markers in ns. */
enum { BENCHMARK_MARKERS, WINDOWS, SAMPLE_MARKERS, N_SOURCES };

static Intervals sources[N_SOURCES];
static bool has_measured; /* this process, and not only its parent */
static KymoHooks *all_hooks;
static KymoNames benchmarks;
static _Atomic bool is_on_valgrind, leaves_callgrind_alone;

KymoHooks *kymo_hooks_find(InstrumentHooks *handle)
{
    KymoHooks *hooks = all_hooks;
    while (hooks != NULL && hooks->serial != (uintptr_t)handle)
        hooks = hooks->next;
    return hooks;
}

static bool is_usable(InstrumentHooks *handle)
{
    return kymo_expect(kymo_hooks_find(handle) != NULL, KYMO_LOSS_BAD_ARGUMENT);
}

InstrumentHooks *instrument_hooks_init(void)
{
    static uintptr_t last_serial;
    kymo_ticks_start();
    KYMO_LOCKED;
    KymoHooks *hooks = malloc(sizeof *hooks);
    if (hooks == NULL)
        return NULL;
    *hooks = (KymoHooks){.next = all_hooks, .serial = last_serial += SERIAL_STEP};
    all_hooks = hooks;
    is_on_valgrind = kymo_running_on_valgrind_();
    return (InstrumentHooks *)hooks->serial; // NOLINT(performance-no-int-to-ptr)
}

void instrument_hooks_deinit(InstrumentHooks *handle)
{
    KYMO_LOCKED;
    KymoHooks *hooks = kymo_hooks_find(handle), **place = &all_hooks;
    if (hooks == NULL)
        return;
    while (*place != hooks)
        place = &(*place)->next;
    *place = hooks->next;
    kymo_hooks_clear_environment(hooks);
    free(hooks);
}

bool instrument_hooks_is_instrumented(InstrumentHooks *handle)
{
    bool is_watched = kymo_is_recording() || is_on_valgrind;
    KYMO_LOCKED;
    return is_watched && kymo_hooks_find(handle) != NULL;
}

static void forget_ended(void)
{
    for (Intervals *each = sources; each < sources + N_SOURCES; each++)
        each->n_unkept = each->count = 0;
}

/* A forked child leaves its parent's samples to it, but may end an interval that is open. */
static void leave_samples_to_parent(void)
{
    forget_ended();
    has_measured = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, leave_samples_to_parent);
}

static void open_interval(Intervals *intervals, uint64_t time)
{
    has_measured = true;
    kymo_expect(!intervals->is_open, KYMO_LOSS_UNBALANCED);
    intervals->is_open = true;
    intervals->is_named = false;
    intervals->start = time;
}

static void close_interval(Intervals *intervals, uint64_t time)
{
    bool was_open = intervals->is_open;
    intervals->is_open = false;
    has_measured = true;
    if (!kymo_expect(was_open, KYMO_LOSS_UNBALANCED) || intervals->is_named ||
        !kymo_expect(time - intervals->start <= INT64_MAX, KYMO_LOSS_UNBALANCED))
        return;
    if (intervals->count < intervals->room ||
        (intervals->count < MAX_INTERVALS &&
         kymo_make_room(&intervals->items, &intervals->room, intervals->count + 1,
                        sizeof *intervals->items)))
        intervals->items[intervals->count++] = (Interval){intervals->start, time};
    else
        intervals->n_unkept++;
}

static bool open_window(InstrumentHooks *handle)
{
    KYMO_LOCKED;
    if (!is_usable(handle))
        return false;
    open_interval(&sources[WINDOWS], kymo_ticks_now());
    return true;
}

uint8_t instrument_hooks_start_benchmark(InstrumentHooks *handle)
{
    if (open_window(handle) && is_on_valgrind && !leaves_callgrind_alone) {
        kymo_callgrind_zero_stats_();
        callgrind_start_instrumentation();
    }
    return KYMO_HOOKS_OK;
}

uint8_t instrument_hooks_stop_benchmark(InstrumentHooks *handle)
{
    if (handle != NULL && is_on_valgrind && !leaves_callgrind_alone)
        callgrind_stop_instrumentation();
    uint64_t now = kymo_ticks_now();
    KYMO_LOCKED;
    if (is_usable(handle))
        close_interval(&sources[WINDOWS], now);
    return KYMO_HOOKS_OK;
}

uint64_t instrument_hooks_current_timestamp(void)
{
    return kymo_monotonic_ns();
}

uint8_t instrument_hooks_add_marker(InstrumentHooks *handle, uint32_t pid, uint8_t marker_type,
                                    uint64_t timestamp)
{
    KYMO_LOCKED;
    if (!is_usable(handle))
        return KYMO_HOOKS_OK;
    if (!kymo_expect(marker_type <= MARKER_TYPE_BENCHMARK_END, KYMO_LOSS_BAD_ARGUMENT))
        return BAD_MARKER_TYPE;
    Intervals *markers =
        &sources[marker_type >= MARKER_TYPE_BENCHMARK_START ? BENCHMARK_MARKERS : SAMPLE_MARKERS];
    if (marker_type == MARKER_TYPE_SAMPLE_START || marker_type == MARKER_TYPE_BENCHMARK_START)
        open_interval(markers, timestamp);
    else
        close_interval(markers, timestamp);
    return KYMO_HOOKS_OK;
}

static const Intervals *choose_source(void)
{
    int chosen = 0;
    while (chosen < N_SOURCES - 1 && sources[chosen].count == 0)
        chosen++;
    return &sources[chosen];
}

static Interval in_ns(const Intervals *source, uint32_t index, const KymoTickScale *scale)
{
    Interval interval = source->items[index];
    if (source != &sources[WINDOWS])
        return interval;
    return (Interval){kymo_ticks_to_monotonic(scale, interval.start),
                      kymo_ticks_to_monotonic(scale, interval.end)};
}

/* The block shows on the timeline when the benchmark ran. */
static void store_samples(const Intervals *source, int pid, KymoName *benchmark)
{
    KymoTickScale scale = kymo_ticks_take_scale();
    for (uint32_t i = 0; i < source->count; i++) {
        Interval sample = in_ns(source, i, &scale);
        kymo_benchmark_sample(benchmark->key, pid, 1, (int64_t)(sample.end - sample.start));
    }
    kymo_benchmark_result(benchmark->key, NULL, 0);
    kymo_count_loss_(KYMO_LOSS_ADAPTER_FULL, source->n_unkept);
    const Intervals *windows = &sources[WINDOWS];
    if (windows->count > 0)
        kymo_block_at("CodSpeed", &benchmark->site, (int64_t)in_ns(windows, 0, &scale).start,
                      (int64_t)in_ns(windows, windows->count - 1, &scale).end, NULL);
}

static void count_as_unnamed(const Intervals *source)
{
    kymo_count_loss_(KYMO_LOSS_UNNAMED_SAMPLE, source->count + source->n_unkept);
}

/* What has ended by now, or is still open, belongs to this benchmark and not to the next. */
static void name_samples(int pid, KymoName *benchmark)
{
    Intervals *windows = &sources[WINDOWS];
    if (windows->is_open) {
        close_interval(windows, kymo_ticks_now());
        windows->is_open = windows->is_named = true;
    }
    const Intervals *source = choose_source();
    if (benchmark == NULL)
        count_as_unnamed(source);
    else if (source->count > 0)
        store_samples(source, pid, benchmark);
    forget_ended();
    if (!kymo_expect(!sources[BENCHMARK_MARKERS].is_open, KYMO_LOSS_UNBALANCED))
        sources[BENCHMARK_MARKERS].is_open = false;
}

/* It must not wait for the lock: exit() may come from a signal handler that interrupted a hook. */
__attribute__((destructor)) static void count_unnamed_samples(void)
{
    if (!has_measured)
        return;
    if (pthread_mutex_trylock(&kymo_adapter_mutex) != 0) {
        count_as_unnamed(choose_source());
        return;
    }
    name_samples(0, NULL);
    pthread_mutex_unlock(&kymo_adapter_mutex);
}

uint8_t instrument_hooks_set_executed_benchmark(InstrumentHooks *handle, int32_t pid,
                                                const char *uri)
{
    KymoName *benchmark = uri ? kymo_names_get(&benchmarks, uri, KYMO_SITE_BLOCK) : NULL;
    KYMO_LOCKED;
    if (!is_usable(handle))
        return KYMO_HOOKS_OK;
    if (uri != NULL)
        kymo_callgrind_dump_stats_(uri);
    name_samples(pid > 0 ? pid : getpid(), benchmark);
    return uri ? KYMO_HOOKS_OK : KYMO_HOOKS_FAILED;
}

uint8_t instrument_hooks_executed_benchmark(InstrumentHooks *handle, int32_t pid, const char *uri)
{
    return instrument_hooks_set_executed_benchmark(handle, pid, uri);
}

uint8_t instrument_hooks_set_integration(InstrumentHooks *handle, const char *name,
                                         const char *version)
{
    static const char prefix[] = "Metadata: ";
    char *label;
    KYMO_LOCKED;
    if (!is_usable(handle))
        return KYMO_HOOKS_OK;
    if (!kymo_expect(name != NULL && version != NULL, KYMO_LOSS_BAD_ARGUMENT) ||
        asprintf(&label, "%s%s %s", prefix, name, version) < 0)
        return KYMO_HOOKS_FAILED;
    kymo_callgrind_dump_stats_(label);
    kymo_environment("codspeed", "integration", label + sizeof prefix - 1);
    free(label);
    return KYMO_HOOKS_OK;
}

void instrument_hooks_set_feature(instrument_hooks_feature_t feature, bool enabled)
{
    if (feature == FEATURE_DISABLE_CALLGRIND_MARKERS)
        leaves_callgrind_alone = enabled;
}

uint8_t instrument_hooks_callgrind_add_obj_skip(const char *path)
{
    return KYMO_HOOKS_OK;
}
