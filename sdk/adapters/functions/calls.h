/* Each thread's stack of open calls, which pairs exits with entries whatever the program does.
 *
 * Hooks run in signal handlers and inside the program's malloc(), so nothing here allocates. */
#pragma once

#include "sdk/probe/adapting.h"

#include <signal.h>

typedef struct {
    uintptr_t key;    /* the function's address, or its XRay id; 0 above the top */
    uintptr_t stack;  /* in its frame. An inlined call has its parent's */
    uintptr_t caller; /* its return address, or 0 */
    KymoToken token;
} KymoCall;

typedef struct {
    KymoCall *top, *last;
    uintptr_t busy;       /* the stack pointer of the hook that is running, or KYMO_OWN_WORK */
    uintptr_t n_too_deep; /* open calls above the last */
} KymoCalls;

#define KYMO_OWN_WORK UINTPTR_MAX

#pragma GCC visibility push(hidden)

extern __thread KymoCalls kymo_calls __attribute__((tls_model("initial-exec")));

/* For calls that are followed but not recorded. */
extern KymoSite kymo_silent_site;

/* Rare work of the adapter's own: it cannot be interrupted or cancelled, keeps errno, and the
 * program's functions that it calls are not recorded. */
typedef struct {
    sigset_t signals;
    uintptr_t busy;
    int saved_errno, cancel_state;
} KymoOwnWork;
KymoOwnWork kymo_own_work_begin(void);
void kymo_own_work_end(const KymoOwnWork *work);
#define KYMO_IN_OWN_WORK                                                          \
    const KymoOwnWork work_ __attribute__((cleanup(kymo_own_work_end), unused)) = \
        kymo_own_work_begin()

/* The general cases of the two functions below. The site may be NULL if the thread is busy. An exit
 * with no entry gives false. */
void kymo_calls_enter_slowly(KymoSite *site, uintptr_t key, uintptr_t stack, uintptr_t caller);
bool kymo_calls_leave_slowly(uintptr_t key);

/* Ends the calls whose frames are below that stack pointer. */
void kymo_calls_unwind(uintptr_t stack);

/* Ends the innermost calls while they are inlined and is_over(), which may be NULL, says so. */
void kymo_calls_end_inlined(bool (*is_over)(uintptr_t key));

/* Ends the calls of a signal handler, if it is running on a stack of its own. */
void kymo_calls_leave_signal_stack(void);

/* Tells of every thread's open calls that are being recorded. They may change meanwhile. */
void kymo_calls_visit_recorded(void (*visit)(uintptr_t key));

#pragma GCC visibility pop

static inline bool kymo_calls_any_open(void)
{
    return kymo_calls.top->key != 0;
}

KYMO_INLINE_ void kymo_calls_set_busy(uintptr_t stack)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    kymo_calls.busy = stack;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* The call is on the stack before its begin is written and until its end is: if a signal handler
 * jumps out in between, an end too many does less harm than one too few. */
KYMO_INLINE_ void kymo_calls_push(KymoSite *site, uintptr_t key, uintptr_t stack, uintptr_t caller)
{
    KymoCall *call = kymo_calls.top + 1;
    int32_t gate = KYMO_PEEK_(*KYMO_PEEK_(site->gate));
    *call = (KymoCall){key, stack, caller, {gate > 0 ? gate : 0, 0}};
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    kymo_calls.top = call;
    call->token = kymo_enter_(site, KYMO_RECORD_BEGIN_);
}

KYMO_INLINE_ void kymo_calls_pop(void)
{
    KymoCall *call = kymo_calls.top;
    kymo_leave_(&call->token);
    kymo_calls.top = call - 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    call->key = 0;
}

/* The usual cases. They give false, having done nothing, for any other. */

KYMO_INLINE_ bool kymo_calls_enter(KymoSite *site, uintptr_t key, uintptr_t stack, uintptr_t caller)
{
    /* gcc may not yet have popped the arguments of an earlier call. */
    enum { LATE_POP_BYTES = 16 };
    const KymoCall *top = kymo_calls.top;
    bool is_inlined =
        caller != 0 && caller == top->caller &&
        (stack == top->stack || (stack + LATE_POP_BYTES == top->stack && key != top->key));
    if (!KYMO_LIKELY_(kymo_calls.busy == 0 && top != kymo_calls.last &&
                      (is_inlined || stack < top->stack)))
        return false;
    kymo_calls_set_busy(stack);
    kymo_calls_push(site, key, is_inlined ? top->stack : stack, caller);
    kymo_calls_set_busy(0);
    return true;
}

KYMO_INLINE_ bool kymo_calls_leave(uintptr_t key)
{
    const KymoCall *top = kymo_calls.top;
    if (!KYMO_LIKELY_((kymo_calls.busy | kymo_calls.n_too_deep) == 0 && top->key == key))
        return false;
    kymo_calls_set_busy(top->stack);
    kymo_calls_pop();
    kymo_calls_set_busy(0);
    return true;
}
