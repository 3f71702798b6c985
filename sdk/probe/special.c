#include "sdk/probe/special.h"

#include "sdk/probe/opened.h"

/* What a special block's end must know, above its tag. */
enum {
    WAS_HIDING = 1 << KYMO_TAG_BITS_,
    IS_RECORDED = WAS_HIDING << 1,
    IS_WATCHED = WAS_HIDING << 2,
    HIDES = WAS_HIDING << 3,
};

const KymoBlockWatcher *_Atomic kymo_block_watcher;

KymoToken kymo_block_enter(uint32_t traits, uint32_t type, uint32_t before)
{
    const KymoBlockWatcher *watcher = atomic_load(&kymo_block_watcher);
    uint32_t tag = traits & KYMO_TRAIT_TAG, special = 0;
    bool is_on = kymo_thread_admits(traits);
    if (kymo_thread_.is_hiding)
        special = is_on ? WAS_HIDING : 0;
    else if (kymo_traits_mode(traits) & KYMO_MODE_WITHOUT_CHILDREN)
        special = HIDES;
    if (is_on && traits & KYMO_TRAIT_WATCHED && watcher != NULL)
        special |= IS_WATCHED;
    if (special != 0 && type == KYMO_RECORD_OPEN_ && !kymo_opened_make_room()) {
        kymo_count_loss(KYMO_LOSS_NO_ROOM);
        special = is_on = false;
    }

    is_on = is_on && kymo_thread_put_word(tag | type, KYMO_TIMED);
    KymoToken token = {is_on ? tag : 0, before};
    if (special != 0) {
        special |= tag | (is_on ? IS_RECORDED : 0);
        if (special & HIDES)
            kymo_thread_set_hiding(true);
        if (is_on && special & IS_WATCHED)
            watcher->begin(tag);
        token = (KymoToken){0, (uint64_t)special << 32 | before | KYMO_BUSY_};
    }
    kymo_set_state_(is_on ? 0 : KYMO_MUTED_);
    return token;
}

static void end_special(uint32_t special, uint32_t type)
{
    uint32_t tag = special & KYMO_TRAIT_TAG;
    if (!(special & IS_RECORDED))
        return;
    if (special & IS_WATCHED)
        atomic_load(&kymo_block_watcher)->end(tag, type);
    kymo_thread_put_word((type == KYMO_RECORD_END_ ? tag : 0) | type, KYMO_TIMED_END);
}

void kymo_block_close_special(uint32_t special)
{
    end_special(special, KYMO_RECORD_CLOSE_);
    if (special & HIDES)
        kymo_thread_set_hiding(false);
}

void kymo_leave_slowly_(uint32_t tag, uint64_t after)
{
    uint32_t special = kymo_special_of(after), state = kymo_state_of(after);
    bool is_recorded = special ? special & IS_RECORDED : tag != KYMO_RECORD_END_;
    if (!is_recorded)
        state = kymo_opened_outlast_scope(state);
    kymo_set_state_(KYMO_BUSY_);
    if (special != 0)
        end_special(special, KYMO_RECORD_END_);
    else if (is_recorded)
        kymo_thread_put_word(tag, KYMO_TIMED_END);
    /* Whatever began to hide inside a scope ends with it, even if longjmp() skipped its own end. */
    if (kymo_thread_.is_hiding && (special ? !(special & WAS_HIDING) : tag & KYMO_TRAIT_TAG))
        kymo_thread_set_hiding(false);
    kymo_set_state_(state);
}
