#include "sdk/adapters/functions/calls.h"

#include "sdk/probe/special.h"
#include "sdk/probe/system.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

/* More than a trace can hold, so the recorder counts the calls that are only a little too deep. */
enum { MAX_CALLS = 1 << 17 };

/* Never unmapped: it goes to the next new thread. The first and the last call stay empty. */
typedef struct Stack {
    struct Stack *next;
    _Atomic bool is_taken;
    KymoCall calls[MAX_CALLS + 2];
} Stack;

static const int32_t off_gate = KYMO_GATE_OFF;
KymoSite kymo_silent_site = {.gate = &off_gate};

static KymoCall no_call = {.stack = UINTPTR_MAX};
__thread KymoCalls kymo_calls = {.top = &no_call, .last = &no_call};

static _Atomic(Stack *) stacks;
static pthread_key_t exit_key;
static bool has_exit_key;

KymoOwnWork kymo_own_work_begin(void)
{
    KymoOwnWork work = {.busy = kymo_calls.busy};
    /* Until signals are blocked, a call that comes is a handler's, and so is a loss. */
    if (work.busy == 0)
        kymo_calls_set_busy((uintptr_t)__builtin_dwarf_cfa());
    work.saved_errno = errno;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &work.signals);
    kymo_calls_set_busy(KYMO_OWN_WORK);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &work.cancel_state);
    return work;
}

void kymo_own_work_end(const KymoOwnWork *work)
{
    pthread_setcancelstate(work->cancel_state, NULL);
    errno = work->saved_errno;
    kymo_calls_set_busy(work->busy);
    pthread_sigmask(SIG_SETMASK, &work->signals, NULL);
}

static void pop_to(const KymoCall *survivor)
{
    while (kymo_calls.top != survivor) {
        kymo_calls.n_too_deep = 0;
        kymo_calls_pop();
    }
}

/* For what is not a hook. It may be in a signal handler that interrupted one. */
static void end_calls_above(const KymoCall *survivor)
{
    if (kymo_calls.busy != 0)
        return;
    kymo_calls_set_busy(kymo_calls.top->stack);
    pop_to(survivor);
    kymo_calls_set_busy(0);
}

void kymo_calls_unwind(uintptr_t stack)
{
    /* A hook that was interrupted will now never finish. */
    if (kymo_calls.busy != 0 && kymo_calls.busy != KYMO_OWN_WORK && kymo_calls.busy <= stack) {
        kymo_set_state_(0);
        kymo_calls_set_busy(0);
    }
    const KymoCall *survivor = kymo_calls.top;
    while (survivor->stack < stack)
        survivor--;
    if (survivor != kymo_calls.top)
        end_calls_above(survivor);
}

void kymo_calls_end_inlined(bool (*is_over)(uintptr_t key))
{
    const KymoCall *call = kymo_calls.top;
    while (call->key != 0 && call->stack == call[-1].stack && (!is_over || is_over(call->key)))
        call--;
    if (call != kymo_calls.top)
        end_calls_above(call);
}

static bool is_on_signal_stack(stack_t *stack)
{
    return sigaltstack(NULL, stack) == 0 && stack->ss_flags & SS_ONSTACK;
}

void kymo_calls_leave_signal_stack(void)
{
    stack_t stack;
    if (!kymo_calls_any_open() || !is_on_signal_stack(&stack))
        return;
    const KymoCall *survivor = kymo_calls.top;
    while (survivor->stack - (uintptr_t)stack.ss_sp < stack.ss_size)
        survivor--;
    end_calls_above(survivor);
}

static void give_back(void *stack)
{
    kymo_calls_unwind(UINTPTR_MAX);
    KYMO_IN_OWN_WORK;
    kymo_calls.top = kymo_calls.last = &no_call;
    atomic_store(&((Stack *)stack)->is_taken, false);
}

/* exit() returns from nothing, but nothing was cut short by it either. */
__attribute__((destructor)) static void end_calls_at_exit(void)
{
    kymo_calls_unwind(UINTPTR_MAX);
}

static void watch_exits(void)
{
    has_exit_key = pthread_key_create(&exit_key, give_back) == 0;
}

static Stack *find_stack(void)
{
    for (Stack *stack = atomic_load(&stacks); stack != NULL; stack = stack->next)
        if (!atomic_load(&stack->is_taken) && !atomic_exchange(&stack->is_taken, true))
            return stack;
    Stack *stack = kymo_map(NULL, sizeof *stack, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (stack == NULL)
        return NULL;
    madvise(stack, sizeof *stack, MADV_NOHUGEPAGE);
    stack->calls[0] = no_call;
    atomic_store(&stack->is_taken, true);
    stack->next = atomic_load(&stacks);
    while (!atomic_compare_exchange_weak(&stacks, &stack->next, stack))
        ;
    return stack;
}

static void take_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KYMO_IN_OWN_WORK;
    pthread_once(&once, watch_exits);
    Stack *stack = find_stack();
    if (stack == NULL)
        return;
    if (has_exit_key)
        pthread_setspecific(exit_key, stack);
    kymo_calls.top = stack->calls;
    kymo_calls.last = stack->calls + MAX_CALLS;
}

/* A call that starts no deeper than an open one shows that this was left in some way that nobody
 * told of: unless it starts on another stack, a signal handler's or one above all the rest. */
static void end_overtaken(uintptr_t stack, uintptr_t caller)
{
    const KymoCall *survivor = kymo_calls.top;
    while (survivor->stack <= stack &&
           !(caller != 0 && survivor->caller == caller && survivor->stack == stack))
        survivor--;
    stack_t signal_stack;
    if (survivor != kymo_calls.top && (survivor->key != 0 || survivor[1].stack == stack) &&
        !is_on_signal_stack(&signal_stack))
        pop_to(survivor);
}

void kymo_calls_enter_slowly(KymoSite *site, uintptr_t key, uintptr_t stack, uintptr_t caller)
{
    if (kymo_calls.busy != 0) {
        if (kymo_calls.busy != KYMO_OWN_WORK && (site == NULL || kymo_gate_(site) >= 0))
            kymo_count_loss_(KYMO_LOSS_SIGNAL, 1);
        return;
    }
    if (kymo_calls.top == &no_call && kymo_calls.n_too_deep == 0)
        take_stack();
    kymo_calls_set_busy(stack);
    end_overtaken(stack, caller);
    if (kymo_calls.top != kymo_calls.last) {
        kymo_calls_push(site, key, stack, caller);
    } else {
        kymo_calls.n_too_deep++;
        kymo_count_loss_(KYMO_LOSS_ADAPTER_FULL, kymo_gate_(site) >= 0);
    }
    kymo_calls_set_busy(0);
}

bool kymo_calls_leave_slowly(uintptr_t key)
{
    if (kymo_calls.busy != 0)
        return true;
    if (kymo_calls.n_too_deep > 0) {
        kymo_calls.n_too_deep--;
        return true;
    }
    const KymoCall *call = kymo_calls.top;
    while (call->key != 0 && call->key != key)
        call--;
    if (call->key == 0)
        return false;
    end_calls_above(call - 1);
    return true;
}

void kymo_calls_visit_recorded(void (*visit)(uintptr_t key))
{
    for (Stack *stack = atomic_load(&stacks); stack != NULL; stack = stack->next) {
        uintptr_t key;
        for (KymoCall *call = stack->calls + 1; (key = KYMO_LOAD_(call->key)) != 0; call++)
            if (KYMO_LOAD_(call->token.gate) != 0 ||
                kymo_special_of(KYMO_LOAD_(call->token.before)))
                visit(key);
    }
}
