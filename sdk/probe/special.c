#include "sdk/probe/special.h"

#include "sdk/probe/system.h"

#include <errno.h>
#include <sys/mman.h>

/* What a special block's end must know, above its tag. */
enum {
    WAS_MUTED = 1 << KYMO_TAG_BITS_,
    WAS_HIDING = WAS_MUTED << 1,
    IS_RECORDED = WAS_MUTED << 2,
    IS_WATCHED = WAS_MUTED << 3,
    HIDES = WAS_MUTED << 4,
};

enum { MOST_SPILLS = 1 << 17 };

/* 31 levels of KYMO_BEGIN, or those outside a special one. */
typedef struct {
    uint64_t opened;
    uint32_t special;
} Spill;

static __thread struct {
    Spill *all;
    uint32_t count;
} spills __attribute__((tls_model("initial-exec")));

const KymoBlockWatcher *_Atomic kymo_block_watcher;

static bool can_spill(void)
{
    int saved_errno = errno;
    if (spills.all == NULL)
        spills.all = kymo_map(NULL, MOST_SPILLS * sizeof(Spill),
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    errno = saved_errno;
    return spills.all != NULL && spills.count < MOST_SPILLS;
}

/* Past the last one, the levels count as not recorded. */
static void spill(uint32_t special)
{
    bool is_kept = can_spill();
    uint32_t index = spills.count++;
    if (is_kept)
        spills.all[index] = (Spill){kymo_thread_.opened, special};
    kymo_thread_.opened = KYMO_OPENED_MORE_;
}

void kymo_spill_opened_(void)
{
    spill(0);
}

void kymo_forget_spills(void)
{
    if (spills.all != NULL)
        munmap(spills.all, MOST_SPILLS * sizeof(Spill));
    spills.all = NULL;
}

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
    if (special != 0 && type == KYMO_RECORD_OPEN_ && !can_spill()) {
        kymo_count_loss(KYMO_LOSS_NO_ROOM);
        special = is_on = false;
    }

    is_on = is_on && kymo_thread_put_word(tag | type, KYMO_TIMED);
    KymoToken token = {is_on ? tag : 0, before};
    if (special != 0) {
        special |= tag | (is_on ? IS_RECORDED : 0) | (before ? WAS_MUTED : 0);
        if (special & HIDES)
            kymo_thread_set_hiding(true);
        if (is_on && special & IS_WATCHED)
            watcher->begin(tag);
        token = (KymoToken){special, KYMO_SPECIAL_};
    }
    /* As the only level of a new word it is not recorded, and its end calls for a refill. */
    if (special != 0 && type == KYMO_RECORD_OPEN_) {
        spill(special);
        token = (KymoToken){0, before};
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

void kymo_leave_slowly_(uint32_t tag, size_t after)
{
    if (after == KYMO_SPECIAL_) {
        end_special(tag, KYMO_RECORD_END_);
        after = tag & WAS_MUTED ? KYMO_MUTED_ : 0;
    } else {
        kymo_thread_put_word(tag, KYMO_TIMED_END);
    }
    /* Whatever began to hide inside a scope ends with it, even if longjmp() skipped its own end. */
    if (kymo_thread_.is_hiding && tag != KYMO_RECORD_CLOSE_ && !(tag & WAS_HIDING))
        kymo_thread_set_hiding(false);
    kymo_set_state_(after);
}

void kymo_refill_opened_(void)
{
    uint32_t index = spills.count - 1, state = kymo_thread_.state;
    Spill last = {(uint64_t)(index > 0 ? KYMO_OPENED_MORE_ : KYMO_OPENED_BOTTOM_) << 62, 0};
    if (spills.all != NULL && index < MOST_SPILLS)
        last = spills.all[index];
    /* A signal handler has done this already, or is the caller and interrupted the begin. */
    if (kymo_thread_.opened != KYMO_OPENED_MORE_ || (last.special != 0 && state & KYMO_BUSY_))
        return;
    kymo_set_state_(KYMO_BUSY_);
    kymo_thread_.opened = last.opened;
    spills.count = index;
    end_special(last.special, KYMO_RECORD_CLOSE_);
    if (last.special & HIDES)
        kymo_thread_set_hiding(false);
    kymo_set_state_(state);
}
