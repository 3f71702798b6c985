/* What a PerfStubs shim expects of a tool. A handle is never NULL, and never a pointer. */
#pragma once

#include <kymo/kymo.h>

typedef struct {
    unsigned int num_timers, num_threads, num_metrics;
    char **timer_names, **metric_names;
    double *values; /* [(timer * num_threads + thread) * num_metrics + metric] */
} ps_tool_timer_data_t;

typedef struct {
    unsigned int num_counters, num_threads;
    char **counter_names;
    /* Each [counter * num_threads + thread]. */
    double *num_samples, *value_total, *value_min, *value_max, *value_sumsqr;
} ps_tool_counter_data_t;

typedef struct {
    unsigned int num_values;
    char **names, **values;
} ps_tool_metadata_t;

#ifdef __cplusplus
extern "C" {
#endif
KYMO_API void ps_tool_initialize(void);
KYMO_API void ps_tool_finalize(void);
KYMO_API void ps_tool_pause_measurement(void);
KYMO_API void ps_tool_resume_measurement(void);
KYMO_API void ps_tool_register_thread(void);
KYMO_API void ps_tool_dump_data(void);
KYMO_API void ps_tool_start_string(const char *name);
KYMO_API void ps_tool_stop_string(const char *name);
KYMO_API void ps_tool_stop_current(void);
KYMO_API void *ps_tool_timer_create(const char *name);
KYMO_API void ps_tool_timer_start(void *timer);
KYMO_API void ps_tool_timer_stop(void *timer);
KYMO_API void ps_tool_set_parameter(const char *name, int64_t value);
KYMO_API void ps_tool_dynamic_phase_start(const char *prefix, int iteration);
KYMO_API void ps_tool_dynamic_phase_stop(const char *prefix, int iteration);
KYMO_API void *ps_tool_create_counter(const char *name);
KYMO_API void ps_tool_sample_counter(void *counter, double value);
KYMO_API void ps_tool_set_metadata(const char *name, const char *value);
KYMO_API void ps_tool_get_timer_data(ps_tool_timer_data_t *data);
KYMO_API void ps_tool_get_counter_data(ps_tool_counter_data_t *data);
KYMO_API void ps_tool_get_metadata(ps_tool_metadata_t *data);
KYMO_API void ps_tool_free_timer_data(ps_tool_timer_data_t *data);
KYMO_API void ps_tool_free_counter_data(ps_tool_counter_data_t *data);
KYMO_API void ps_tool_free_metadata(ps_tool_metadata_t *data);
#ifdef __cplusplus
}
#endif
