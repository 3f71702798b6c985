/* What a PerfStubs program can ask back: totals, and the metadata that it gave. Without memory, an
 * answer is empty. */
#include "sdk/adapters/perfstubs.h"
#include "sdk/adapters/ticks.h"

#include <stdlib.h>
#include <string.h>

enum { CALLS, INCLUSIVE, EXCLUSIVE, N_METRICS };

static KymoNames metadata_names;
static char **metadata_values; /* by a name's index */
static uint32_t metadata_room;

void ps_tool_set_metadata(const char *name, const char *value)
{
    kymo_perfstubs_get_thread();
    if (!kymo_expect(value != NULL, KYMO_LOSS_BAD_ARGUMENT))
        return;
    const KymoName *known = kymo_names_get(&metadata_names, name, KYMO_SITE_ARG);
    if (known == NULL)
        return;
    KYMO_LOCKED;
    kymo_environment("perfstubs", name, value);
    if (kymo_make_room(&metadata_values, &metadata_room, known->index + 1, sizeof(char *))) {
        free(metadata_values[known->index]);
        metadata_values[known->index] = strdup(value);
    }
}

static void free_strings(char **strings, unsigned count)
{
    for (unsigned i = 0; strings != NULL && i < count; i++)
        free(strings[i]);
    free(strings);
}

/* Copies what string_at gives for 1 to count. NULL without memory. */
static char **copy_strings(const char *(*string_at)(const void *, uint32_t), const void *source,
                           unsigned count)
{
    char **copies = calloc(count + 1, sizeof *copies);
    for (unsigned i = 0; copies != NULL && i < count; i++) {
        copies[i] = strdup(string_at(source, i + 1));
        if (copies[i] == NULL) {
            free_strings(copies, i);
            return NULL;
        }
    }
    return copies;
}

static const char *key_at(const void *names, uint32_t index)
{
    const KymoName *name = ((const KymoNames *)names)->by_index[index];
    return name->key;
}

static const char *metric_at(const void *unused, uint32_t index)
{
    return (const char *[]){"Calls", "Inclusive Time", "Exclusive Time"}[index - 1];
}

static const char *metadata_at(const void *unused, uint32_t index)
{
    return index < metadata_room && metadata_values[index] ? metadata_values[index] : "";
}

static unsigned count_threads(void)
{
    unsigned count = 0;
    for (const KymoAdapterThread *thread = kymo_perfstubs_threads; thread; thread = thread->next)
        count++;
    return count;
}

static double *new_values(size_t count)
{
    return calloc(count + 1, sizeof(double));
}

/* A timer that is running counts up to now. */
static void read_timer(const KymoPerfstubsThread *thread, uint32_t index,
                       const KymoTickScale *scale, uint64_t now, double *values)
{
    const KymoTimerTotals *totals = &thread->timers[index];
    uint64_t inclusive = totals->inclusive, exclusive = totals->exclusive;
    uint64_t since = totals->since;
    if (since != 0)
        inclusive += kymo_ticks_between(since, now);
    if (thread->innermost == index)
        exclusive += kymo_ticks_between(thread->innermost_since, now);
    values[CALLS] = (double)totals->calls;
    values[INCLUSIVE] = (double)inclusive * scale->ns_per_tick / 1e9;
    values[EXCLUSIVE] = (double)exclusive * scale->ns_per_tick / 1e9;
}

void ps_tool_get_timer_data(ps_tool_timer_data_t *data)
{
    if (data == NULL)
        return;
    KYMO_LOCKED;
    KymoTickScale scale = kymo_ticks_take_scale();
    uint64_t now = kymo_ticks_now();
    unsigned n_timers = kymo_perfstubs_timers.count, n_threads = count_threads();
    *data = (ps_tool_timer_data_t){n_timers,
                                   n_threads,
                                   N_METRICS,
                                   copy_strings(key_at, &kymo_perfstubs_timers, n_timers),
                                   copy_strings(metric_at, NULL, N_METRICS),
                                   new_values((size_t)n_timers * n_threads * N_METRICS)};
    if (!data->timer_names || !data->metric_names || !data->values) {
        ps_tool_free_timer_data(data);
        return;
    }
    size_t column = n_threads;
    for (const KymoAdapterThread *each = kymo_perfstubs_threads; column-- > 0; each = each->next) {
        const KymoPerfstubsThread *thread = (const KymoPerfstubsThread *)each;
        for (size_t row = 0; row < n_timers && row + 1 < thread->n_timers; row++)
            read_timer(thread, row + 1, &scale, now,
                       &data->values[(row * n_threads + column) * N_METRICS]);
    }
}

void ps_tool_free_timer_data(ps_tool_timer_data_t *data)
{
    if (data == NULL)
        return;
    free_strings(data->timer_names, data->num_timers);
    free_strings(data->metric_names, data->num_metrics);
    free(data->values);
    *data = (ps_tool_timer_data_t){0};
}

void ps_tool_get_counter_data(ps_tool_counter_data_t *data)
{
    if (data == NULL)
        return;
    KYMO_LOCKED;
    unsigned n_counters = kymo_perfstubs_counters.count, n_threads = count_threads();
    size_t cells = (size_t)n_counters * n_threads;
    *data = (ps_tool_counter_data_t){n_counters,
                                     n_threads,
                                     copy_strings(key_at, &kymo_perfstubs_counters, n_counters),
                                     new_values(cells),
                                     new_values(cells),
                                     new_values(cells),
                                     new_values(cells),
                                     new_values(cells)};
    if (!data->counter_names || !data->num_samples || !data->value_total || !data->value_min ||
        !data->value_max || !data->value_sumsqr) {
        ps_tool_free_counter_data(data);
        return;
    }
    size_t column = n_threads;
    for (const KymoAdapterThread *each = kymo_perfstubs_threads; column-- > 0; each = each->next) {
        const KymoPerfstubsThread *thread = (const KymoPerfstubsThread *)each;
        for (size_t row = 0; row < n_counters && row + 1 < thread->n_counters; row++) {
            const KymoCounterTotals *totals = &thread->counters[row + 1];
            size_t cell = row * n_threads + column;
            data->num_samples[cell] = totals->samples;
            data->value_total[cell] = totals->sum;
            data->value_min[cell] = totals->min;
            data->value_max[cell] = totals->max;
            data->value_sumsqr[cell] = totals->squares;
        }
    }
}

void ps_tool_free_counter_data(ps_tool_counter_data_t *data)
{
    if (data == NULL)
        return;
    free_strings(data->counter_names, data->num_counters);
    free(data->num_samples);
    free(data->value_total);
    free(data->value_min);
    free(data->value_max);
    free(data->value_sumsqr);
    *data = (ps_tool_counter_data_t){0};
}

void ps_tool_get_metadata(ps_tool_metadata_t *data)
{
    if (data == NULL)
        return;
    KYMO_LOCKED;
    unsigned count = metadata_names.count;
    *data = (ps_tool_metadata_t){count, copy_strings(key_at, &metadata_names, count),
                                 copy_strings(metadata_at, NULL, count)};
    if (!data->names || !data->values)
        ps_tool_free_metadata(data);
}

void ps_tool_free_metadata(ps_tool_metadata_t *data)
{
    if (data == NULL)
        return;
    free_strings(data->names, data->num_values);
    free_strings(data->values, data->num_values);
    *data = (ps_tool_metadata_t){0};
}
