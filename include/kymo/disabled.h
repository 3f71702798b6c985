/* <kymo/kymo.h> under -DKYMO_DISABLE, in standard C and C++. Arguments are never evaluated, but
 * they are mentioned, so that a variable kept only for tracing does not count as unused. */
#ifndef KYMO_DISABLED_H
#define KYMO_DISABLED_H

#define KYMO_MENTION_(value) ((void)(0 ? ((void)(value), 0) : 0))
#define KYMO_TWO_(a, b) KYMO_MENTION_(((void)(a), (void)(b)))
#define KYMO_THREE_(a, b, c) KYMO_TWO_(KYMO_TWO_(a, b), c)
#define KYMO_FIRST_(first, ...) KYMO_MENTION_(first)
#define KYMO_FIRST_TWO_(first, second, ...) KYMO_TWO_(first, second)
#define KYMO_EXPAND_(call) call
#define KYMO_NAME_(...) KYMO_EXPAND_(KYMO_FIRST_(__VA_ARGS__, 0))
#define KYMO_NAME_AND_VALUE_(...) KYMO_EXPAND_(KYMO_FIRST_TWO_(__VA_ARGS__, 0))

#define KYMO_BLOCK(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_FUNCTION(...) ((void)0)
#define KYMO_BEGIN(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_END() ((void)0)
#define KYMO_TEXT(text) KYMO_MENTION_(text)
#define KYMO_ARG(...) KYMO_NAME_AND_VALUE_(__VA_ARGS__)
#define KYMO_EVENT(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_MARKER(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_COUNTER(...) KYMO_NAME_AND_VALUE_(__VA_ARGS__)
#define KYMO_FRAME(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_SPAN_BEGIN(...) KYMO_NAME_AND_VALUE_(__VA_ARGS__)
#define KYMO_SPAN_END(...) KYMO_NAME_AND_VALUE_(__VA_ARGS__)
#define KYMO_SPAN_ARG(name, id, ...) (KYMO_TWO_(name, id), KYMO_NAME_AND_VALUE_(__VA_ARGS__))
#define KYMO_SPAN_TEXT(name, id, text) KYMO_THREE_(name, id, text)
#define KYMO_FLOW_OUT(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_FLOW_IN(...) KYMO_NAME_(__VA_ARGS__)
#define KYMO_THREAD(name) KYMO_MENTION_(name)

/* Results come from functions, since a constant that is ignored draws a warning. */
static inline int kymo_zero_(void)
{
    return 0;
}

static inline KymoSite *kymo_no_site_(void)
{
    return NULL;
}

#define kymo_start(path) (KYMO_MENTION_(path), kymo_zero_())
#define kymo_listen() kymo_zero_()
#define kymo_stop_listening() ((void)0)
#define kymo_stop() kymo_zero_()
#define kymo_snapshot(path) (KYMO_MENTION_(path), kymo_zero_())
#define kymo_is_recording() kymo_zero_()
#define kymo_set_enabled(on) KYMO_MENTION_(on)
#define kymo_environment(section, key, value) KYMO_THREE_(section, key, value)
#define kymo_thread_name(name) KYMO_MENTION_(name)
#define kymo_site_new(kind, name, file, line, color, off, unit)                       \
    (KYMO_THREE_(KYMO_THREE_(kind, name, file), KYMO_THREE_(line, color, off), unit), \
     kymo_no_site_())
#define kymo_site_free(site) KYMO_MENTION_(site)
#define kymo_site_set_mode(site, mode) KYMO_TWO_(site, mode)
#define kymo_begin(site) KYMO_MENTION_(site)
#define kymo_end() ((void)0)
#define kymo_text(text) KYMO_MENTION_(text)
#define kymo_arg_int(site, value) KYMO_TWO_(site, value)
#define kymo_arg_real(site, value) KYMO_TWO_(site, value)
#define kymo_arg_text(site, value) KYMO_TWO_(site, value)
#define kymo_counter_int(site, value) KYMO_TWO_(site, value)
#define kymo_counter_real(site, value) KYMO_TWO_(site, value)
#define kymo_instant(site, text) KYMO_TWO_(site, text)
#define kymo_frame(site) KYMO_MENTION_(site)
#define kymo_span_begin(site, id) KYMO_TWO_(site, id)
#define kymo_span_end(site, id) KYMO_TWO_(site, id)
#define kymo_flow_out(site, id) KYMO_TWO_(site, id)
#define kymo_flow_in(site, id) KYMO_TWO_(site, id)
#define kymo_span_note(site, id) (KYMO_TWO_(site, id), kymo_zero_())
#define kymo_now() kymo_zero_()
#define kymo_block_at(track, site, start_ns, end_ns, text) \
    KYMO_THREE_(track, site, KYMO_THREE_(start_ns, end_ns, text))
#define kymo_benchmark_sample(benchmark, pid, iterations, dur_ns) \
    KYMO_THREE_(benchmark, pid, KYMO_TWO_(iterations, dur_ns))
#define kymo_benchmark_result(benchmark, failure, traced_iterations) \
    KYMO_THREE_(benchmark, failure, traced_iterations)

#endif
