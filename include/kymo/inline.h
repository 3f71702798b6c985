/* The fast path behind <kymo/kymo.h>. Nothing here is for direct use, but it is compiled into
 * programs, so a change to it needs a new soname. */
#ifndef KYMO_INLINE_H
#define KYMO_INLINE_H

#define KYMO_API __attribute__((visibility("default")))
#define KYMO_UNTRACED_ __attribute__((no_instrument_function))
#define KYMO_INLINE_ static inline __attribute__((always_inline, unused)) KYMO_UNTRACED_
#define KYMO_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define KYMO_LOAD_(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

/* For a place that is read once after a fence. gcc will not fold an atomic load into the next
 * instruction, so only ThreadSanitizer, which needs to be told, gets one. */
#if defined __SANITIZE_THREAD__ || defined __clang__
#define KYMO_PEEK_ KYMO_LOAD_
#else
#define KYMO_PEEK_(place) (place)
#endif

/* Neither way is rare. A block that is off should not jump; one that is on hides the jump behind
 * its clock read. */
#if defined __clang__ ? __clang_major__ >= 11 : __GNUC__ >= 9
#define KYMO_IS_OFF_(condition) __builtin_expect_with_probability(condition, 1, 0.6)
#else
#define KYMO_IS_OFF_(condition) (condition)
#endif

#ifdef __cplusplus
#define KYMO_DEFAULT_(value) = value
extern "C" {
#else
#define KYMO_DEFAULT_(value)
#endif

typedef struct KymoSiteOptions {
    char first_ KYMO_DEFAULT_(0);       /* so that the initialiser is never empty */
    bool is_call_ KYMO_DEFAULT_(false); /* of a traced function: --min-duration applies */
    uint32_t color KYMO_DEFAULT_(0);
    bool off KYMO_DEFAULT_(false);
    const char *unit KYMO_DEFAULT_(nullptr);
    KymoMode mode KYMO_DEFAULT_(KYMO_MODE_ON);
} KymoSiteOptions;

struct KymoSite {
    /* Below zero: off. Zero: ask the library. Else the descriptor's id, shifted into place. */
    const int32_t *gate;
    const char *name;
    const char *file;
    int line;
    KymoSiteKind kind;
    KymoSiteOptions options;
};

/* The start of a chunk of the spool, which is an array of 64-bit words. */
typedef struct {
    uint32_t length; /* words written, this header included */
    uint32_t limit;  /* from here on the library takes over */
    uint64_t base;   /* the tick that times in this chunk count from */
} KymoChunkHead;

/* A record's first word: 40 bits of ticks since the base, 20 of descriptor, 4 of type. */
enum { KYMO_TYPE_BITS_ = 4, KYMO_TAG_BITS_ = 24, KYMO_TICK_BITS_ = 40 };
enum { KYMO_RECORD_BEGIN_, KYMO_RECORD_END_, KYMO_RECORD_OPEN_, KYMO_RECORD_CLOSE_ };
#define KYMO_RECORD_INSTANT_ 4U

/* A thread's state is these two marks and, if the innermost block is a KYMO_BEGIN, a serial number
 * for that. So an end can tell whether it crosses another block. */
#define KYMO_MUTED_ 1U /* the innermost block is not recorded, so neither are its labels */
#define KYMO_BUSY_ 2U  /* a record is being written: a signal handler must keep out */
#define KYMO_SERIAL_STEP_ 8U

/* A KYMO_BEGIN that awaits its end: the thread's state before it, and inside it. */
typedef struct {
    uint32_t before, inside;
} KymoOpened;

enum { KYMO_INLINE_OPENED_ = 16 };

typedef struct {
    KymoChunkHead *way; /* where inline code writes: chunk, or while hiding one with no room */
    KymoChunkHead *chunk;
    uint32_t state;
    uint32_t is_hiding; /* a block that hides its children is open */
    uint32_t serial;    /* of the last KYMO_BEGIN */
    uint32_t n_crossed; /* while there are any, state may be that of a KYMO_BEGIN that has ended */
    size_t n_opened;
    KymoOpened opened[KYMO_INLINE_OPENED_]; /* the outermost; the library has the rest */
} KymoThreadHead;

/* What a block's end needs to know of its begin. */
typedef struct {
    uint32_t gate;   /* 0 if the begin was not recorded, or the library must end the block */
    uint64_t before; /* the thread's state; the library's own is marked busy, and has more above */
} KymoToken;

KYMO_API extern __thread KymoThreadHead kymo_thread_ __attribute__((tls_model("initial-exec")));
KYMO_API extern int32_t kymo_idle_gate_; /* the gate of every site that is not registered */
KYMO_API extern int32_t kymo_paused_;    /* below zero while paused */

KYMO_API KymoToken kymo_enter_slowly_(KymoSite *site, uint32_t type, uint32_t before)
    __attribute__((cold));
KYMO_API void kymo_leave_slowly_(uint32_t tag, uint64_t after) __attribute__((cold));
KYMO_API bool kymo_is_on_slowly_(KymoSite *site) __attribute__((cold));
KYMO_API void kymo_open_slowly_(uint64_t before) __attribute__((cold));
KYMO_API void kymo_close_slowly_(void) __attribute__((cold));
KYMO_API void kymo_settle_state_(void) __attribute__((cold));
KYMO_API void kymo_sized_text_(const char *text, size_t size);
KYMO_API void kymo_sized_arg_(KymoSite *site, const char *text, size_t size);
KYMO_API void kymo_value_int_(KymoSite *site, int64_t value);
KYMO_API void kymo_value_real_(KymoSite *site, double value);
KYMO_API void kymo_instant_slowly_(KymoSite *site) __attribute__((cold));

KYMO_INLINE_ uint64_t kymo_counter_ticks_(void)
{
#if defined __x86_64__
    return __builtin_ia32_rdtsc();
#elif defined __aarch64__
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0; /* never reached: without a counter, every chunk's limit is 0 */
#endif
}

KYMO_INLINE_ int32_t kymo_gate_(const KymoSite *site)
{
    const int32_t *gate = KYMO_LOAD_(site->gate);
    return KYMO_LOAD_(*gate) | KYMO_LOAD_(kymo_paused_);
}

/* The fences order the state against a signal handler on this thread; they emit nothing. */
KYMO_INLINE_ void kymo_set_state_(uint32_t state)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    kymo_thread_.state = state;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Writes a one-word record and sets the state. On failure the thread is left busy. */
KYMO_INLINE_ bool kymo_put_(uint32_t tag, uint32_t after)
{
    kymo_set_state_(KYMO_BUSY_);
    KymoChunkHead *chunk = kymo_thread_.way;
    uint32_t length = KYMO_PEEK_(chunk->length);
    if (!KYMO_LIKELY_(length < KYMO_PEEK_(chunk->limit)))
        return false;
    uint64_t word = kymo_counter_ticks_() - KYMO_PEEK_(chunk->base);
    if (!KYMO_LIKELY_(word >> KYMO_TICK_BITS_ == 0))
        return false;
    __atomic_store_n(&chunk->base - 1 + length, (word << KYMO_TAG_BITS_) + tag, __ATOMIC_RELAXED);
    /* Release: the recorder's acquire load of length must also see the word. */
    __atomic_store_n(&chunk->length, length + 1, __ATOMIC_RELEASE);
    kymo_set_state_(after);
    return true;
}

/* A block that is off stores only constants, so that one never waits for the one before. The state
 * has no variable of its own, which gcc would warn of in a function that calls setjmp(). */
KYMO_INLINE_ KymoToken kymo_enter_(KymoSite *site, uint32_t type)
{
    int32_t gate = kymo_gate_(site);
    KymoToken token = {0, kymo_thread_.state};
    if (KYMO_IS_OFF_(gate < 0)) {
        if (KYMO_LIKELY_(!(token.before & KYMO_BUSY_)))
            kymo_thread_.state = KYMO_MUTED_;
        return token;
    }
    token.gate = (uint32_t)gate;
    if (KYMO_LIKELY_(gate != 0 && !(token.before & KYMO_BUSY_) && kymo_put_(token.gate + type, 0)))
        return token;
    return kymo_enter_slowly_(site, type, (uint32_t)token.before);
}

/* False if it is the library's turn, as when a KYMO_BEGIN inside it is still open. */
KYMO_INLINE_ bool kymo_leave_unrecorded_(uint64_t before)
{
    if (!KYMO_LIKELY_(kymo_thread_.state == KYMO_MUTED_))
        return false;
    if (KYMO_LIKELY_(before == 0))
        kymo_thread_.state = 0;
    else if (KYMO_LIKELY_(before == KYMO_MUTED_))
        return true;
    else if (KYMO_LIKELY_(!(before & KYMO_BUSY_)))
        kymo_thread_.state = (uint32_t)before;
    else
        return false;
    return true;
}

KYMO_INLINE_ void kymo_leave_(const KymoToken *token)
{
    if (KYMO_IS_OFF_(token->gate == 0)) {
        if (!kymo_leave_unrecorded_(token->before))
            kymo_leave_slowly_(KYMO_RECORD_END_, token->before);
    } else if (!kymo_put_(token->gate + KYMO_RECORD_END_, (uint32_t)token->before)) {
        kymo_leave_slowly_(token->gate + KYMO_RECORD_END_, token->before);
    }
}

/* Its place is taken before it is filled, and given up last, so a signal handler uses the next. */
KYMO_INLINE_ void kymo_open_(KymoSite *site)
{
    KymoToken token = kymo_enter_(site, KYMO_RECORD_OPEN_);
    size_t level = kymo_thread_.n_opened;
    if (!KYMO_LIKELY_(level < KYMO_INLINE_OPENED_ && !(token.before & KYMO_BUSY_))) {
        kymo_open_slowly_(token.before);
        return;
    }
    uint32_t inside = (kymo_thread_.serial += KYMO_SERIAL_STEP_) + (token.gate ? 0 : KYMO_MUTED_);
    kymo_thread_.n_opened = level + 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    kymo_thread_.opened[level].before = (uint32_t)token.before;
    kymo_thread_.opened[level].inside = inside;
    kymo_set_state_(inside);
}

KYMO_INLINE_ void kymo_close_(void)
{
    size_t level = kymo_thread_.n_opened - 1;
    uint32_t state = kymo_thread_.state;
    if (!KYMO_LIKELY_(level < KYMO_INLINE_OPENED_ && kymo_thread_.opened[level].inside == state)) {
        kymo_close_slowly_();
        return;
    }
    uint32_t after = kymo_thread_.opened[level].before;
    if (state & KYMO_MUTED_)
        kymo_set_state_(after);
    else if (!kymo_put_(KYMO_RECORD_CLOSE_, after))
        kymo_leave_slowly_(KYMO_RECORD_CLOSE_, after);
    kymo_thread_.n_opened = level;
}

KYMO_INLINE_ void kymo_instant_(KymoSite *site)
{
    int32_t gate = kymo_gate_(site);
    if (gate < 0)
        return;
    uint32_t state = kymo_thread_.state;
    if (KYMO_LIKELY_(gate != 0 && !(state & KYMO_BUSY_) &&
                     kymo_put_((uint32_t)gate | KYMO_RECORD_INSTANT_, state)))
        return;
    kymo_set_state_(state);
    kymo_instant_slowly_(site);
}

KYMO_INLINE_ bool kymo_is_on_(KymoSite *site)
{
    int32_t gate = kymo_gate_(site);
    return gate > 0 || (gate == 0 && kymo_is_on_slowly_(site));
}

KYMO_INLINE_ bool kymo_takes_notes_(void)
{
    if (!KYMO_LIKELY_(kymo_thread_.n_crossed == 0))
        kymo_settle_state_();
    return !(kymo_thread_.state & KYMO_MUTED_);
}

KYMO_INLINE_ void kymo_value_unsigned_(KymoSite *site, uint64_t value)
{
    if (value >> 63)
        kymo_value_real_(site, (double)value);
    else
        kymo_value_int_(site, (int64_t)value);
}

KYMO_INLINE_ void kymo_value_wide_(KymoSite *site, long double value)
{
    kymo_value_real_(site, (double)value);
}

#ifdef __cplusplus
}
#include "values.hpp"
#else
#define KYMO_NUMBER_CASES_                                                                    \
    float : kymo_value_real_,                                                                 \
            double : kymo_value_real_,                                                        \
                     long double : kymo_value_wide_,                                          \
                                   unsigned long : kymo_value_unsigned_,                      \
                                                   unsigned long long : kymo_value_unsigned_, \
                                                                        default : kymo_value_int_
#define KYMO_COUNTER_CALL_(site, value) _Generic((value), KYMO_NUMBER_CASES_)(site, value)
#define KYMO_ARG_CALL_(site, value) \
    _Generic((value), char *: kymo_arg_text, const char *: kymo_arg_text, KYMO_NUMBER_CASES_)(site, value)
#define KYMO_TEXT_CALL_ kymo_text
#endif

/* In C++ a name known only at run time would silently keep its first value: refuse it. */
#if defined __cplusplus && defined __clang__
#define KYMO_CONSTANT_ __attribute__((require_constant_initialization))
#elif defined __cplusplus && __GNUC__ >= 10
#define KYMO_CONSTANT_ __constinit
#else
#define KYMO_CONSTANT_
#endif

/* gcc's C runs a cleanup even when a goto skipped the begin, but refuses to jump past this. */
#if defined __cplusplus || defined __clang__
#define KYMO_NO_JUMP_PAST_(n)
#else
#define KYMO_NO_JUMP_PAST_(n) \
    typedef char(*kymo_do_not_jump_past_a_block_##n)[1 + 0 * kymo_paused_] __attribute__((unused));
#endif

#define KYMO_SITE_(variable, kind, name, ...)                 \
    __extension__ static KYMO_CONSTANT_ KymoSite variable = { \
        &kymo_idle_gate_, name, __FILE__, __LINE__, kind, {.first_ = 0, __VA_ARGS__}}

#define KYMO_SCOPE_(n, ...) KYMO_NUMBERED_SCOPE_(n, __VA_ARGS__)
#define KYMO_NUMBERED_SCOPE_(n, name, ...)                                         \
    KYMO_SITE_(kymo_site_##n, KYMO_SITE_BLOCK, name, __VA_ARGS__);                 \
    KYMO_NO_JUMP_PAST_(n)                                                          \
    const KymoToken kymo_token_##n __attribute__((cleanup(kymo_leave_), unused)) = \
        kymo_enter_(&kymo_site_##n, KYMO_RECORD_BEGIN_)

#define KYMO_AT_SITE_(kind, call, name, ...)             \
    do {                                                 \
        KYMO_SITE_(kymo_site_, kind, name, __VA_ARGS__); \
        call(&kymo_site_);                               \
    } while (0)

#define KYMO_WITH_VALUE_(kind, call, name, value, ...)                                  \
    do {                                                                                \
        KYMO_SITE_(kymo_site_, kind, name, __VA_ARGS__);                                \
        if ((kind != KYMO_SITE_ARG || kymo_takes_notes_()) && kymo_is_on_(&kymo_site_)) \
            call(&kymo_site_, value);                                                   \
    } while (0)

#define KYMO_WITH_ID_(kind, call, name, id, ...) \
    KYMO_WITH_VALUE_(kind, call, name, (uint64_t)(id), __VA_ARGS__)

#define KYMO_SPAN_NOTE_(name, id, key, value, ...)                    \
    do {                                                              \
        KYMO_SITE_(kymo_span_, KYMO_SITE_SPAN_NOTE, name, );          \
        KYMO_SITE_(kymo_site_, KYMO_SITE_SPAN_ARG, key, __VA_ARGS__); \
        if (kymo_is_on_(&kymo_span_) && kymo_is_on_(&kymo_site_) &&   \
            kymo_span_note(&kymo_span_, (uint64_t)(id)))              \
            KYMO_ARG_CALL_(&kymo_site_, value);                       \
    } while (0)

#endif
