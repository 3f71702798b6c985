/* The records that <kymo/inline.h> does not write itself. */
#include "sdk/probe/facts.h"
#include "sdk/probe/lifecycle.h"
#include "sdk/probe/sites.h"
#include "sdk/probe/special.h"
#include "sdk/probe/system.h"

#include <string.h>

/* Returns the site's gate with the thread marked busy, or below zero if there is nothing to do. */
static inline int32_t approach(KymoSite *site, uint32_t *before)
{
    int32_t gate = site ? kymo_gate_(site) : KYMO_GATE_OFF;
    if (!KYMO_LIKELY_(gate != 0))
        kymo_initialise(); /* a constructor may come before the library's own */
    return gate >= 0 && kymo_thread_become_busy(before) ? gate : KYMO_GATE_OFF;
}

/* Returns the site's tag with the thread marked busy, or 0 if there is nothing to record. */
static inline uint32_t open_site(KymoSite *site, uint32_t *before)
{
    int32_t gate = approach(site, before);
    if (gate < 0)
        return 0;
    if (KYMO_LIKELY_(gate > 0 && !kymo_thread_.is_hiding))
        return gate;
    /* An argument goes with what it is for. */
    bool is_arg = site->kind == KYMO_SITE_ARG || site->kind == KYMO_SITE_SPAN_ARG;
    uint32_t traits = kymo_site_traits(site);
    if (kymo_thread_admits(traits | kymo_traits_with_mode(0, is_arg ? KYMO_MODE_FORCED : 0)))
        return traits & KYMO_TRAIT_TAG;
    kymo_set_state_(*before);
    return 0;
}

bool kymo_is_on_slowly_(KymoSite *site)
{
    uint32_t before, gate = open_site(site, &before);
    if (gate != 0)
        kymo_set_state_(before);
    return gate != 0;
}

/* The quick answer for most blocks inside one that hides them, which may be very many. */
static inline __attribute__((always_inline)) bool is_hidden(const KymoSite *site)
{
    KymoSpooledDescriptor *descriptor = (void *)__atomic_load_n(&site->gate, __ATOMIC_ACQUIRE);
    return kymo_thread_.is_hiding &&
           atomic_load_explicit(&descriptor->gate, memory_order_relaxed) > 0 &&
           !(descriptor->traits & KYMO_MODE_FORCED << KYMO_TAG_BITS_);
}

KymoToken kymo_enter_slowly_(KymoSite *site, uint32_t type, uint32_t before)
{
    kymo_set_state_(before);
    if (!is_hidden(site) && approach(site, &before) >= 0)
        return kymo_block_enter(kymo_site_traits(site), type, before);
    kymo_set_state_(before & KYMO_BUSY_ ? before : KYMO_MUTED_);
    return (KymoToken){0, before};
}

void kymo_instant_slowly_(KymoSite *site)
{
    uint32_t before, gate = open_site(site, &before);
    if (gate != 0) {
        kymo_thread_put_word(gate | KYMO_RECORD_INSTANT_, KYMO_TIMED);
        kymo_set_state_(before);
    }
}

/* Returns whether it was recorded. */
static inline bool put_value(KymoSite *site, bool is_real, uint64_t bits)
{
    uint32_t before, gate = open_site(site, &before);
    if (gate == 0)
        return false;
    bool is_arg = site->kind == KYMO_SITE_ARG;
    KymoSlot slot;
    bool has_room = kymo_thread_reserve(&slot, 2, 2, is_arg ? KYMO_UNTIMED : KYMO_TIMED);
    if (has_room) {
        uint32_t type = (is_arg ? KYMO_RECORD_ARG_INT : KYMO_RECORD_COUNTER_INT) + is_real;
        slot.words[0] = kymo_first_word(slot.ticks, gate | type);
        slot.words[1] = bits;
        kymo_thread_publish(&slot, 2);
    }
    kymo_set_state_(before);
    return has_room;
}

void kymo_value_int_(KymoSite *site, int64_t value)
{
    put_value(site, false, value);
}

void kymo_value_real_(KymoSite *site, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_value(site, true, bits);
}

/* A timed record has a word for its ticks and one for the size. */
static inline void put_text(uint32_t tag, KymoTiming timing, const char *text, size_t size)
{
    size_t head = timing == KYMO_UNTIMED ? 1 : 2;
    size_t kept =
        KYMO_LIKELY_(size <= KYMO_MAX_TEXT) ? size : kymo_fit_text(text, size, KYMO_MAX_TEXT);
    KymoSlot slot;
    if (!kymo_thread_reserve(&slot, head, head + (kept + 7) / 8, timing))
        return;
    if (!KYMO_LIKELY_(kept <= (slot.room - head) * 8))
        kept = kymo_fit_text(text, size, (slot.room - head) * 8);
    slot.words[head - 1] = kept;
    slot.words[0] = kymo_first_word(timing == KYMO_UNTIMED ? kept : slot.ticks, tag);
    kymo_copy(slot.words + head, text, kept);
    kymo_thread_publish(&slot, head + (kept + 7) / 8);
    if (kept < size)
        kymo_count_loss(KYMO_LOSS_TEXT_CUT);
}

void kymo_sized_text_(const char *text, size_t size)
{
    uint32_t before;
    if (text != NULL && kymo_takes_notes_() && KYMO_LOAD_(kymo_idle_gate_) >= 0 &&
        kymo_thread_become_busy(&before)) {
        put_text(KYMO_RECORD_ARG_TEXT, KYMO_UNTIMED, text, size);
        kymo_set_state_(before);
    }
}

void kymo_sized_arg_(KymoSite *site, const char *text, size_t size)
{
    uint32_t before, gate = open_site(site, &before);
    if (gate != 0) {
        if (site->kind == KYMO_SITE_SPAN_ARG)
            put_text(gate | KYMO_RECORD_INSTANT_TEXT, KYMO_TIMED, text, size);
        else
            put_text(gate | KYMO_RECORD_ARG_TEXT, KYMO_UNTIMED, text, size);
        kymo_set_state_(before);
    }
}

void kymo_begin(KymoSite *site)
{
    static const int32_t off = KYMO_GATE_OFF;
    static KymoSite no_site = {.gate = &off};
    kymo_open_(site ? site : &no_site);
}

void kymo_end(void)
{
    kymo_close_();
}

void kymo_text(const char *text)
{
    kymo_sized_text_(text, text ? strlen(text) : 0);
}

/* A span's argument does not depend on the block around it. */
static bool takes_arg(const KymoSite *site)
{
    return kymo_takes_notes_() || (site != NULL && site->kind == KYMO_SITE_SPAN_ARG);
}

void kymo_arg_int(KymoSite *site, int64_t value)
{
    if (takes_arg(site))
        kymo_value_int_(site, value);
}

void kymo_arg_real(KymoSite *site, double value)
{
    if (takes_arg(site))
        kymo_value_real_(site, value);
}

void kymo_arg_text(KymoSite *site, const char *value)
{
    if (takes_arg(site))
        kymo_sized_arg_(site, value, value ? strlen(value) : 0);
}

void kymo_counter_int(KymoSite *site, int64_t value)
{
    kymo_value_int_(site, value);
}

void kymo_counter_real(KymoSite *site, double value)
{
    kymo_value_real_(site, value);
}

void kymo_instant(KymoSite *site, const char *text)
{
    if (text == NULL) {
        if (site != NULL)
            kymo_instant_(site);
        return;
    }
    uint32_t before, gate = open_site(site, &before);
    if (gate != 0) {
        put_text(gate | KYMO_RECORD_INSTANT_TEXT, KYMO_TIMED, text, strlen(text));
        kymo_set_state_(before);
    }
}

void kymo_frame(KymoSite *site)
{
    kymo_instant(site, NULL);
}

/* Halves are paired in order of time. Left alone, the processor may read the counter ahead of the
 * load by which this thread learned of the first half, and so date the second before it. */
static inline bool put_second_half(KymoSite *site, uint64_t id)
{
#if defined __x86_64__
    __builtin_ia32_lfence();
#elif defined __aarch64__
    __asm__ volatile("isb" ::: "memory");
#endif
    return put_value(site, false, id);
}

void kymo_span_begin(KymoSite *site, uint64_t id)
{
    put_value(site, false, id);
}

void kymo_span_end(KymoSite *site, uint64_t id)
{
    put_second_half(site, id);
}

bool kymo_span_note(KymoSite *site, uint64_t id)
{
    return put_second_half(site, id);
}

void kymo_flow_out(KymoSite *site, uint64_t id)
{
    put_value(site, false, id);
}

void kymo_flow_in(KymoSite *site, uint64_t id)
{
    put_second_half(site, id);
}

void kymo_block_at(const char *track, KymoSite *site, int64_t start_ns, int64_t end_ns,
                   const char *text)
{
    uint32_t before, gate = open_site(site, &before);
    if (gate == 0)
        return;
    kymo_set_state_(before);
    kymo_fact_send(&(KymoFact){
        KYMO_FACT_TRACK_BLOCK, {gate >> KYMO_TYPE_BITS_, start_ns, end_ns}, {track, text}});
}
