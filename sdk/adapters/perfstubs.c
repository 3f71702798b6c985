/* The PerfStubs tool: how it is found and started, and the calls that are not timers. */
#include "sdk/adapters/perfstubs.h"

#include "sdk/adapters/ticks.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

KymoNames kymo_perfstubs_counters;
KymoAdapterThread *kymo_perfstubs_threads;

KYMO_THREAD_LOCAL KymoPerfstubsThread *kymo_perfstubs_thread;

static KymoNames parameters;

/* It is preloaded into shells and launchers too, which have nothing to record. */
KYMO_API const int kymo_starts_on_use_ = 1;

/* Loading the tool is the request to record, unless live control decides that. KYMO_OUTPUT has had
 * its turn by now. */
static void start_recording(void)
{
    int saved_errno = errno;
    const char *output = secure_getenv("KYMO_OUTPUT");
    kymo_ticks_start();
    if (!kymo_is_recording() && !kymo_is_between_traces_() && (output == NULL || *output == '\0'))
        kymo_start(NULL);
    errno = saved_errno;
}

KymoPerfstubsThread *kymo_perfstubs_get_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (KYMO_LIKELY_(kymo_perfstubs_thread != NULL))
        return kymo_perfstubs_thread;
    pthread_once(&once, start_recording);
    KymoPerfstubsThread *thread = kymo_adapter_thread_new(&kymo_perfstubs_threads, sizeof *thread);
    if (thread != NULL)
        thread->base.on_exit = kymo_perfstubs_end_thread;
    return kymo_perfstubs_thread = thread;
}

void ps_tool_initialize(void)
{
    kymo_perfstubs_get_thread();
}

void ps_tool_register_thread(void)
{
    kymo_perfstubs_get_thread();
}

/* Other copies of the shim may go on, so the trace is finished only when the process ends. */
void ps_tool_finalize(void)
{
}

void ps_tool_pause_measurement(void)
{
    kymo_set_enabled(false);
}

void ps_tool_resume_measurement(void)
{
    kymo_set_enabled(true);
}

/* Each dump copies the whole trace, and some programs ask for one at every step. */
static bool may_dump(int64_t spent_ns)
{
    enum { SHARE_OF_RUN = 20 };
    const int64_t free_ns = 5000000000;
    static _Atomic int64_t first_ns;
    int64_t now_ns = kymo_now(), none = 0;
    atomic_compare_exchange_strong(&first_ns, &none, now_ns);
    return spent_ns < free_ns + (now_ns - first_ns) / SHARE_OF_RUN;
}

void ps_tool_dump_data(void)
{
    static const char extension[] = ".kymo";
    static _Atomic int64_t spent_ns;
    char output[PATH_MAX], path[PATH_MAX + 16];
    kymo_perfstubs_get_thread();
    if (!kymo_get_output_(output) || !kymo_expect(may_dump(spent_ns), KYMO_LOSS_DUMP_SKIPPED))
        return;
    char *dot = strrchr(output, '.');
    if (dot != NULL && strcmp(dot, extension) == 0)
        *dot = '\0';
    snprintf(path, sizeof path, "%s-dump%s", output, extension);
    int64_t began_ns = kymo_now();
    kymo_snapshot(path);
    spent_ns += kymo_now() - began_ns;
}

void ps_tool_set_parameter(const char *name, int64_t value)
{
    kymo_perfstubs_get_thread();
    KymoName *parameter = kymo_names_get(&parameters, name, KYMO_SITE_ARG);
    if (parameter != NULL)
        kymo_arg_int(&parameter->site, value);
}

void *ps_tool_create_counter(const char *name)
{
    KymoName *counter =
        name ? kymo_names_get(&kymo_perfstubs_counters, name, KYMO_SITE_COUNTER) : NULL;
    return kymo_perfstubs_handle_at(counter ? counter->index : 0, KYMO_COUNTER_HANDLE);
}

static bool make_room_for_counter(KymoPerfstubsThread *thread, uint32_t index)
{
    KYMO_LOCKED;
    return kymo_expect(
        kymo_make_room(&thread->counters, &thread->n_counters, index + 1, sizeof *thread->counters),
        KYMO_LOSS_ADAPTER_FULL);
}

void ps_tool_sample_counter(void *handle, double value)
{
    KymoPerfstubsThread *thread = kymo_perfstubs_get_thread();
    KymoName *counter = kymo_perfstubs_resolve(handle, KYMO_COUNTER_HANDLE);
    if (thread == NULL || kymo_perfstubs_is_paused() ||
        !kymo_expect(counter != NULL, KYMO_LOSS_BAD_ARGUMENT))
        return;
    kymo_counter_real(&counter->site, value);
    if (counter->index >= thread->n_counters && !make_room_for_counter(thread, counter->index))
        return;
    KymoCounterTotals *totals = &thread->counters[counter->index];
    if (totals->samples == 0 || value < totals->min || __builtin_isnan(totals->min))
        KYMO_PUBLISH(totals->min, value);
    if (totals->samples == 0 || value > totals->max || __builtin_isnan(totals->max))
        KYMO_PUBLISH(totals->max, value);
    KYMO_PUBLISH(totals->sum, totals->sum + value);
    KYMO_PUBLISH(totals->squares, totals->squares + value * value);
    KYMO_PUBLISH(totals->samples, totals->samples + 1);
}

/* A shim that wants tools to register defines the first; the others tell its table's layout. */
typedef void (*Slot)(void);
#define OF_THE_SHIM __attribute__((weak, visibility("default")))
OF_THE_SHIM int ps_register_tool(void *table);
OF_THE_SHIM void ps_pause_measurement_(void);
OF_THE_SHIM void ps_start_string_(const char *name);
OF_THE_SHIM void ps_stop_string_(const char *name);

/* It never deregisters: the library stays loaded, and takes calls to the very end. */
__attribute__((constructor)) static void register_with_shim(void)
{
    if (ps_register_tool == NULL)
        return;
    bool has_pause = ps_pause_measurement_ != NULL;
    bool has_stop_string = has_pause || ps_stop_string_ != NULL;
    bool has_start_string = has_stop_string || ps_start_string_ != NULL;
    const Slot all[] = {
        ps_tool_initialize,
        ps_tool_finalize,
        has_pause ? ps_tool_pause_measurement : NULL,
        has_pause ? ps_tool_resume_measurement : NULL,
        ps_tool_register_thread,
        ps_tool_dump_data,
        has_start_string ? (Slot)ps_tool_start_string : NULL,
        has_stop_string ? (Slot)ps_tool_stop_string : NULL,
        has_start_string ? ps_tool_stop_current : NULL,
        (Slot)ps_tool_timer_create,
        (Slot)ps_tool_timer_start,
        (Slot)ps_tool_timer_stop,
        (Slot)ps_tool_set_parameter,
        (Slot)ps_tool_dynamic_phase_start,
        (Slot)ps_tool_dynamic_phase_stop,
        (Slot)ps_tool_create_counter,
        (Slot)ps_tool_sample_counter,
        (Slot)ps_tool_set_metadata,
        (Slot)ps_tool_get_timer_data,
        (Slot)ps_tool_get_counter_data,
        (Slot)ps_tool_get_metadata,
        (Slot)ps_tool_free_timer_data,
        (Slot)ps_tool_free_counter_data,
        (Slot)ps_tool_free_metadata,
    };
    static struct {
        const char *tool_name;
        Slot slots[sizeof all / sizeof *all];
    } table = {.tool_name = "Kymo"};
    for (size_t i = 0, used = 0; i < sizeof all / sizeof *all; i++)
        if (all[i] != NULL)
            table.slots[used++] = all[i];
    ps_register_tool(&table);
}
