/* PerfStubs' timers and dynamic phases, as blocks. */
#include "sdk/adapters/perfstubs.h"
#include "sdk/adapters/ticks.h"

#include <stdlib.h>
#include <string.h>

#define NO_ITERATION INT64_MIN

typedef struct {
    KymoToken token;
    int64_t iteration;
    uint32_t index;  /* its timer's */
    uint32_t outer;  /* the thread's innermost before it */
    bool is_counted; /* it began while measurement was not paused */
    bool is_plain;   /* counted, and recorded without the library's help */
    bool owns_clock; /* no counted call of the same timer is around it */
} Frame;

KymoNames kymo_perfstubs_timers;

/* Stands for a timer that is not valid, so that ps_tool_stop_current() stays in step. */
static const int32_t closed_gate = KYMO_GATE_OFF;
static KymoName no_timer = {.site.gate = &closed_gate};

static char *find_last(char *text, const char *part)
{
    char *last = NULL;
    for (char *found = text; (found = strstr(found, part)) != NULL; found++)
        last = found;
    return last;
}

/* Cuts "function [{file} {line}]" or "function [{file} {line,0}]" into its parts. */
static void split_function_name(char *text, KymoSite *site)
{
    char *line_mark = find_last(text, "} {"), *end;
    if (line_mark == NULL || line_mark[3] < '0' || line_mark[3] > '9')
        return;
    long line = strtol(line_mark + 3, &end, 10);
    if (line > INT_MAX || (strcmp(end, "}]") != 0 && strcmp(end, ",0}]") != 0))
        return;
    *line_mark = '\0';
    char *file_mark = find_last(text, " [{");
    if (file_mark == NULL || file_mark == text)
        return;
    *file_mark = '\0';
    site->name = text;
    site->file = file_mark + 3;
    site->line = (int)line;
}

static KymoName *get_timer(const char *name)
{
    KymoName *timer = name ? kymo_names_find(&kymo_perfstubs_timers, 0, name) : NULL;
    if (timer != NULL || name == NULL)
        return timer;
    KymoSite site = {.kind = KYMO_SITE_BLOCK};
    char *parts = strdup(name);
    if (parts != NULL)
        split_function_name(parts, &site);
    timer = kymo_names_add(&kymo_perfstubs_timers, 0, name, &site);
    free(parts);
    return timer;
}

void *ps_tool_timer_create(const char *name)
{
    const KymoName *timer = get_timer(name);
    return kymo_perfstubs_handle_at(timer ? timer->index : 0, KYMO_TIMER_HANDLE);
}

/* Gives the time since the last change to the timer that was innermost. */
KYMO_HOT void change_innermost(KymoPerfstubsThread *thread, uint32_t from, uint32_t to,
                               uint64_t now)
{
    KymoTimerTotals *totals = &thread->timers[from];
    uint64_t ticks = kymo_ticks_between(thread->innermost_since, now);
    KYMO_PUBLISH(thread->innermost_since, now);
    KYMO_PUBLISH(thread->innermost, to);
    KYMO_PUBLISH(totals->exclusive, totals->exclusive + ticks);
}

KYMO_HOT void push(KymoPerfstubsThread *thread, Frame frame, uint32_t index, uint64_t now)
{
    KymoTimerTotals *totals = &thread->timers[index];
    frame.index = index;
    frame.outer = thread->innermost;
    frame.owns_clock = frame.is_counted && totals->since == 0;
    ((Frame *)thread->base.stack)[thread->base.depth++] = frame;
    totals->n_open++;
    if (!frame.is_counted)
        return;
    change_innermost(thread, frame.outer, index, now);
    KYMO_PUBLISH(totals->calls, totals->calls + 1);
    if (KYMO_LIKELY_(frame.owns_clock))
        KYMO_PUBLISH(totals->since, now);
}

KYMO_HOT void pop(KymoPerfstubsThread *thread, const Frame *frame, uint64_t now)
{
    KymoTimerTotals *totals = &thread->timers[frame->index];
    thread->base.depth--;
    totals->n_open--;
    if (KYMO_LIKELY_(frame->is_counted))
        change_innermost(thread, frame->index, frame->outer, now);
    if (KYMO_LIKELY_(frame->owns_clock)) {
        uint64_t ticks = kymo_ticks_between(totals->since, now);
        KYMO_PUBLISH(totals->since, 0);
        KYMO_PUBLISH(totals->inclusive, totals->inclusive + ticks);
    }
}

KYMO_HOT Frame *top_of(const KymoPerfstubsThread *thread)
{
    return (Frame *)thread->base.stack + thread->base.depth - 1;
}

void kymo_perfstubs_end_thread(KymoAdapterThread *base)
{
    KymoPerfstubsThread *thread = (KymoPerfstubsThread *)base;
    while (base->depth > 0)
        pop(thread, top_of(thread), kymo_ticks_now());
}

static bool make_room_for_timer(KymoPerfstubsThread *thread, uint32_t index)
{
    KYMO_LOCKED;
    return kymo_expect(
        kymo_make_room(&thread->timers, &thread->n_timers, index + 1, sizeof *thread->timers),
        KYMO_LOSS_ADAPTER_FULL);
}

/* Returns whether the timer is now the innermost. */
static __attribute__((noinline)) bool start_with_care(KymoName *timer, int64_t iteration)
{
    KymoPerfstubsThread *thread = kymo_perfstubs_get_thread();
    if (!kymo_expect(timer != NULL, KYMO_LOSS_BAD_ARGUMENT))
        timer = &no_timer;
    if (thread == NULL ||
        (timer->index >= thread->n_timers && !make_room_for_timer(thread, timer->index)) ||
        (thread->base.depth == thread->base.room &&
         !kymo_adapter_thread_grow(&thread->base, sizeof(Frame))))
        return false;
    bool is_counted = !kymo_perfstubs_is_paused() && timer != &no_timer;
    KymoToken token = kymo_enter_(&timer->site, KYMO_RECORD_BEGIN_);
    push(thread, (Frame){token, iteration, .is_counted = is_counted}, timer->index,
         is_counted ? kymo_ticks_of_last(&token) : 0);
    return true;
}

KYMO_HOT void start(KymoName *timer)
{
    KymoPerfstubsThread *thread = kymo_perfstubs_thread;
    if (KYMO_LIKELY_(thread && timer && timer->index < thread->n_timers &&
                     thread->base.depth < thread->base.room)) {
        int32_t gate = kymo_gate_(&timer->site);
        Frame frame = {
            {gate, kymo_thread_.state}, NO_ITERATION, .is_counted = true, .is_plain = true};
        uint64_t now;
        if (KYMO_LIKELY_(gate > 0 && kymo_ticks_put(gate + KYMO_RECORD_BEGIN_, 0, &now))) {
            push(thread, frame, timer->index, now);
            return;
        }
    }
    start_with_care(timer, NO_ITERATION);
}

/* The innermost call of timer, or of any if that is NULL; or NULL. */
static Frame *find_frame(const KymoPerfstubsThread *thread, const KymoName *timer,
                         int64_t iteration)
{
    if (timer && (timer->index >= thread->n_timers || thread->timers[timer->index].n_open == 0))
        return NULL;
    for (uint32_t depth = thread->base.depth; depth-- > 0;) {
        Frame *frame = (Frame *)thread->base.stack + depth;
        if ((timer == NULL || frame->index == timer->index) &&
            (iteration == NO_ITERATION || frame->iteration == iteration))
            return frame;
    }
    return NULL;
}

static __attribute__((noinline)) void stop_with_care(const KymoName *timer, int64_t iteration)
{
    KymoPerfstubsThread *thread = kymo_perfstubs_get_thread();
    if (thread == NULL)
        return;
    if (thread->base.too_deep > 0) {
        thread->base.too_deep--;
        return;
    }
    const Frame *frame = find_frame(thread, timer, iteration);
    if (!kymo_expect(frame != NULL,
                     timer == &no_timer ? KYMO_LOSS_BAD_ARGUMENT : KYMO_LOSS_UNBALANCED))
        return;
    while (top_of(thread) != frame) {
        kymo_cut_short(&top_of(thread)->token, &frame->token);
        pop(thread, top_of(thread), kymo_ticks_now());
    }
    kymo_leave_(&frame->token);
    pop(thread, frame, frame->is_counted ? kymo_ticks_of_last(&frame->token) : 0);
}

/* The calling thread's innermost timer, if it can be stopped without care; or NULL. */
KYMO_HOT const Frame *plain_top(void)
{
    const KymoPerfstubsThread *thread = kymo_perfstubs_thread;
    return KYMO_LIKELY_(thread && thread->base.depth > 0 && thread->base.too_deep == 0 &&
                        top_of(thread)->is_plain)
               ? top_of(thread)
               : NULL;
}

KYMO_HOT bool stop_plain(const Frame *frame)
{
    uint64_t now;
    if (!kymo_ticks_put(frame->token.gate + KYMO_RECORD_END_, frame->token.before, &now))
        return false;
    pop(kymo_perfstubs_thread, frame, now);
    return true;
}

static const KymoName *find_timer(const char *name)
{
    static const KymoName never_started = {.index = KYMO_MAX_NAMES};
    const KymoName *timer = name ? kymo_names_find(&kymo_perfstubs_timers, 0, name) : &no_timer;
    return timer ? timer : &never_started;
}

void ps_tool_timer_start(void *handle)
{
    start(kymo_perfstubs_resolve(handle, KYMO_TIMER_HANDLE));
}

void ps_tool_timer_stop(void *handle)
{
    const Frame *top = plain_top();
    if (KYMO_LIKELY_(top && handle == kymo_perfstubs_handle_at(top->index, KYMO_TIMER_HANDLE) &&
                     stop_plain(top)))
        return;
    const KymoName *timer = kymo_perfstubs_resolve(handle, KYMO_TIMER_HANDLE);
    stop_with_care(timer ? timer : &no_timer, NO_ITERATION);
}

void ps_tool_start_string(const char *name)
{
    start(get_timer(name));
}

void ps_tool_stop_string(const char *name)
{
    const Frame *top = name ? plain_top() : NULL;
    const KymoName *timer = top ? kymo_perfstubs_timers.by_index[top->index] : NULL;
    if (!KYMO_LIKELY_(timer && strcmp(timer->key, name) == 0 && stop_plain(top)))
        stop_with_care(find_timer(name), NO_ITERATION);
}

void ps_tool_stop_current(void)
{
    const Frame *top = plain_top();
    if (!KYMO_LIKELY_(top && stop_plain(top)))
        stop_with_care(NULL, NO_ITERATION);
}

/* A name for each iteration would leave nothing to add up. */
void ps_tool_dynamic_phase_start(const char *prefix, int iteration)
{
    static KymoSite key = {.gate = &kymo_idle_gate_, .name = "iteration", .kind = KYMO_SITE_ARG};
    if (start_with_care(get_timer(prefix), iteration))
        kymo_arg_int(&key, iteration);
}

void ps_tool_dynamic_phase_stop(const char *prefix, int iteration)
{
    stop_with_care(find_timer(prefix), iteration);
}
