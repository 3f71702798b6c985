/* Kymo's tracing macros and the functions under them, for C11 and C++17. docs/sdk.md is the manual.
 * Everything here may be called from any thread. */
#ifndef KYMO_KYMO_H
#define KYMO_KYMO_H

#include "mode.h"

#include <stddef.h>
#include <stdint.h>
#ifndef __cplusplus
#include <stdbool.h>
#endif

typedef enum {
    KYMO_SITE_BLOCK,
    KYMO_SITE_EVENT,
    KYMO_SITE_MARKER,
    KYMO_SITE_COUNTER,
    KYMO_SITE_ARG,
    KYMO_SITE_FRAME,
    KYMO_SITE_SPAN_BEGIN,
    KYMO_SITE_SPAN_END,
    KYMO_SITE_SPAN_NOTE, /* names the span that an argument is for */
    KYMO_SITE_SPAN_ARG,  /* the argument's key, or "" for the span's label */
    KYMO_SITE_FLOW_OUT,
    KYMO_SITE_FLOW_IN
} KymoSiteKind;

/* A place that records, with its own enable flag: a descriptor. Each macro holds one. */
typedef struct KymoSite KymoSite;

#ifdef KYMO_DISABLE
#include "disabled.h"
#elif defined __cplusplus && __cplusplus < 201703L
#error "<kymo/kymo.h> needs C++17: compile with -std=c++17 or later"
#else
#include "inline.h"

/* Names are string literals. The options after them are .color = 0xRRGGBB, .off = true,
 * .unit = "bytes" and .mode = KYMO_MODE_FORCED, in that order. A value or label that would not be
 * recorded is not evaluated. */

/* A block to the end of the scope. */
#define KYMO_BLOCK(...) KYMO_SCOPE_(__COUNTER__, __VA_ARGS__, )
#define KYMO_FUNCTION(...) KYMO_SCOPE_(__COUNTER__, __func__, __VA_ARGS__)

/* A block that does not follow a scope. KYMO_END closes the innermost KYMO_BEGIN. */
#define KYMO_BEGIN(...) KYMO_AT_SITE_(KYMO_SITE_BLOCK, kymo_open_, __VA_ARGS__, )
#define KYMO_END() kymo_close_()

/* The innermost block's label, which is copied, and an integer, floating or string argument. */
#define KYMO_TEXT(text) (kymo_takes_notes_() ? KYMO_TEXT_CALL_(text) : (void)0)
#define KYMO_ARG(...) KYMO_WITH_VALUE_(KYMO_SITE_ARG, KYMO_ARG_CALL_, __VA_ARGS__, )

/* An instant on this thread, and one drawn across all threads. */
#define KYMO_EVENT(...) KYMO_AT_SITE_(KYMO_SITE_EVENT, kymo_instant_, __VA_ARGS__, )
#define KYMO_MARKER(...) KYMO_AT_SITE_(KYMO_SITE_MARKER, kymo_instant_, __VA_ARGS__, )

/* An integer or floating value over time. */
#define KYMO_COUNTER(...) KYMO_WITH_VALUE_(KYMO_SITE_COUNTER, KYMO_COUNTER_CALL_, __VA_ARGS__, )

/* Ends one frame of that name and begins the next. */
#define KYMO_FRAME(...) KYMO_AT_SITE_(KYMO_SITE_FRAME, kymo_instant_, __VA_ARGS__, )

/* KYMO_SPAN_BEGIN(name, id): spans may overlap, and end on any thread. An id is an integer or a
 * pointer. An end closes the newest open span of its name and id. */
#define KYMO_SPAN_BEGIN(...) KYMO_WITH_ID_(KYMO_SITE_SPAN_BEGIN, kymo_span_begin, __VA_ARGS__, )
#define KYMO_SPAN_END(...) KYMO_WITH_ID_(KYMO_SITE_SPAN_END, kymo_span_end, __VA_ARGS__, )

/* KYMO_SPAN_ARG(name, id, key, value): an open span's argument, and its label, from any thread. */
#define KYMO_SPAN_ARG(...) KYMO_SPAN_NOTE_(__VA_ARGS__, )
#define KYMO_SPAN_TEXT(name, id, text) KYMO_SPAN_NOTE_(name, id, "", text, )

/* KYMO_FLOW_OUT(id): an arrow from this block to the one that says KYMO_FLOW_IN(id). */
#define KYMO_FLOW_OUT(...) KYMO_WITH_ID_(KYMO_SITE_FLOW_OUT, kymo_flow_out, "flow", __VA_ARGS__, )
#define KYMO_FLOW_IN(...) KYMO_WITH_ID_(KYMO_SITE_FLOW_IN, kymo_flow_in, "flow", __VA_ARGS__, )

#define KYMO_THREAD(name) kymo_thread_name(name)

#ifdef __cplusplus
extern "C" {
#endif

/* Starts recording to path, or to PROGRAM-TIME-PID.kymo if it is NULL. Returns 0 or a negative
 * errno, which is -EALREADY if the program is being recorded. */
KYMO_API int kymo_start(const char *path);

/* Returns 0 once the file is complete, or a negative errno. A process that joined another's trace
 * only leaves it. */
KYMO_API int kymo_stop(void);

/* Saves what is recorded so far as a finished trace. Returns 0 or a negative errno. */
KYMO_API int kymo_snapshot(const char *path);

KYMO_API bool kymo_is_recording(void);

/* Lets `kymo ctl` and the viewer control this program and its children, and records nothing until
 * they or kymo_start() ask. Returns 0 or a negative errno. */
KYMO_API int kymo_listen(void);

/* Undoes that for this process. If a trace is open, it goes on until kymo_stop() or the exit. */
KYMO_API void kymo_stop_listening(void);

/* Pauses and resumes this process's recording. Blocks that are open still get their ends. */
KYMO_API void kymo_set_enabled(bool on);

/* Stores a fact about this run, in the current trace and in those that this process starts later.
 */
KYMO_API void kymo_environment(const char *section, const char *key, const char *value);

KYMO_API void kymo_thread_name(const char *name);

/* A descriptor for a name known only at run time. The strings are copied; file and unit may be
 * NULL, and a color of 0 lets the viewer choose. Returns NULL without memory, which the calls below
 * take as a descriptor that is off. */
KYMO_API KymoSite *kymo_site_new(KymoSiteKind kind, const char *name, const char *file, int line,
                                 uint32_t color, bool off, const char *unit);
KYMO_API void kymo_site_free(KymoSite *site);

/* The option .mode. Call it before the descriptor's first use. */
KYMO_API void kymo_site_set_mode(KymoSite *site, KymoMode mode);

/* KYMO_BEGIN, KYMO_END and KYMO_TEXT. */
KYMO_API void kymo_begin(KymoSite *site);
KYMO_API void kymo_end(void);
KYMO_API void kymo_text(const char *text);

KYMO_API void kymo_arg_int(KymoSite *site, int64_t value);
KYMO_API void kymo_arg_real(KymoSite *site, double value);
KYMO_API void kymo_arg_text(KymoSite *site, const char *value);
KYMO_API void kymo_counter_int(KymoSite *site, int64_t value);
KYMO_API void kymo_counter_real(KymoSite *site, double value);

/* An event or a marker, as the descriptor's kind says. text may be NULL. */
KYMO_API void kymo_instant(KymoSite *site, const char *text);

/* Each takes a descriptor of the kind that it is named after. */
KYMO_API void kymo_frame(KymoSite *site);
KYMO_API void kymo_span_begin(KymoSite *site, uint64_t id);
KYMO_API void kymo_span_end(KymoSite *site, uint64_t id);
KYMO_API void kymo_flow_out(KymoSite *site, uint64_t id);
KYMO_API void kymo_flow_in(KymoSite *site, uint64_t id);

/* Names an open span. If it returns true, give that span one argument: call kymo_arg_int(),
 * kymo_arg_real() or kymo_arg_text() with a descriptor of kind KYMO_SITE_SPAN_ARG. */
KYMO_API bool kymo_span_note(KymoSite *site, uint64_t id);

/* Nanoseconds on CLOCK_MONOTONIC: the clock of kymo_block_at(). */
KYMO_API int64_t kymo_now(void);

/* A finished block on a named track, such as a GPU queue, in any order. text may be NULL. */
KYMO_API void kymo_block_at(const char *track, KymoSite *site, int64_t start_ns, int64_t end_ns,
                            const char *text);

/* One timing of a benchmark, taken in process pid; dur_ns covers all the iterations. */
KYMO_API void kymo_benchmark_sample(const char *benchmark, int pid, int64_t iterations,
                                    int64_t dur_ns);

/* How a benchmark went: why it failed, or NULL, and how many iterations its traced pass made. */
KYMO_API void kymo_benchmark_result(const char *benchmark, const char *failure,
                                    int64_t traced_iterations);

#ifdef __cplusplus
}

/* For std::string and std::string_view, which need not end with a NUL. */
extern "C++" template <typename String>
KYMO_UNTRACED_ inline auto kymo_thread_name(const String &name) -> decltype(void(name.data()))
{
    char copy[256] = {};
    for (size_t i = 0; i < name.size() && i < sizeof copy - 1; i++)
        copy[i] = name.data()[i];
    kymo_thread_name(copy);
}
#endif

#endif /* KYMO_DISABLE */
#endif
