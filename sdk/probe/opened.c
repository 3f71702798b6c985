#include "sdk/probe/opened.h"

#include "sdk/probe/special.h"
#include "sdk/probe/system.h"

#include <errno.h>
#include <sys/mman.h>

/* Levels are a ring, so a program that forgets its ends stays in bounded memory. */
enum { MOST_LEVELS = 1 << 18, MOST_CROSSED = 1024 };

/* In KymoOpened.inside, which then equals no state and so sends the end here. */
#define IS_SPECIAL 4U

typedef struct {
    /* KYMO_BEGINs that ended inside a later scoped block, oldest first. The end of that block will
     * bring back the state inside one, which must then give way to the state before it. One that a
     * scope had cut short looks the same and is never asked for, so the oldest may be dropped. */
    KymoOpened crossed[MOST_CROSSED];
    struct {
        KymoOpened opened;
        uint32_t special;
    } levels[MOST_LEVELS];
} Overflow;

static __thread Overflow *overflow __attribute__((tls_model("initial-exec")));

/* Without a trace no block is recorded, so there is nothing to remember. */
bool kymo_opened_make_room(void)
{
    if (overflow != NULL || KYMO_LOAD_(kymo_idle_gate_) < 0)
        return overflow != NULL;
    int saved_errno = errno;
    overflow = kymo_map(NULL, sizeof *overflow, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    kymo_thread_await_exit();
    errno = saved_errno;
    return overflow != NULL;
}

void kymo_opened_forget(void)
{
    Overflow *old = overflow;
    overflow = NULL;
    kymo_thread_.n_crossed = 0;
    if (old != NULL)
        munmap(old, sizeof *old);
}

/* NULL if it was not remembered. */
static KymoOpened *opened_at(size_t level)
{
    if (level < KYMO_INLINE_OPENED_)
        return &kymo_thread_.opened[level];
    KymoOpened *opened = overflow ? &overflow->levels[level % MOST_LEVELS].opened : NULL;
    return opened != NULL && opened->inside != 0 ? opened : NULL;
}

static uint32_t state_inside(const KymoOpened *opened)
{
    return opened->inside & ~IS_SPECIAL;
}

/* The level of the open KYMO_BEGIN that a state stands for, among those below end; or else end. */
static size_t find_level(uint32_t state, size_t end)
{
    for (size_t level = end; state >= KYMO_SERIAL_STEP_ && level-- > 0;) {
        const KymoOpened *opened = opened_at(level);
        if (opened == NULL || state_inside(opened) < state || end - level > MOST_LEVELS)
            break;
        if (state_inside(opened) == state)
            return level;
    }
    return end;
}

static void remove_crossed(uint32_t first, uint32_t count)
{
    kymo_thread_.n_crossed -= count;
    for (uint32_t i = first; i < kymo_thread_.n_crossed; i++)
        overflow->crossed[i] = overflow->crossed[i + count];
}

/* What a state has become by now. A state is kept in one place, so each is asked for only once. */
static uint32_t settle(uint32_t state)
{
    size_t end = kymo_thread_.n_opened;
    while (state >= KYMO_SERIAL_STEP_ && find_level(state, end) == end) {
        uint32_t count = kymo_thread_.n_crossed;
        while (count > 0 && overflow->crossed[count - 1].inside != state)
            count--;
        if (count == 0)
            return state & KYMO_MUTED_;
        state = overflow->crossed[count - 1].before;
        remove_crossed(count - 1, 1);
    }
    return state;
}

void kymo_settle_state_(void)
{
    uint32_t state = kymo_thread_.state;
    if (state & KYMO_BUSY_)
        return;
    kymo_set_state_(KYMO_BUSY_);
    kymo_set_state_(settle(state));
}

static void note_crossed(KymoOpened ended)
{
    uint32_t count = kymo_thread_.n_crossed;
    /* Many may end in one scope, and it knows only the first. */
    if (count > 0 && overflow->crossed[count - 1].before == ended.inside) {
        ended.inside = overflow->crossed[count - 1].inside;
        remove_crossed(count - 1, 1);
    }
    ended.before = settle(ended.before);
    if (ended.before == (ended.inside & KYMO_MUTED_) || !kymo_opened_make_room())
        return;
    if (kymo_thread_.n_crossed == MOST_CROSSED)
        remove_crossed(0, MOST_CROSSED / 2);
    overflow->crossed[kymo_thread_.n_crossed++] = ended;
}

uint32_t kymo_opened_outlast_scope(uint32_t before)
{
    uint32_t state = kymo_thread_.state;
    if ((state | before) & KYMO_BUSY_)
        return before;
    kymo_set_state_(KYMO_BUSY_);
    state = settle(state);
    KymoOpened *outermost = NULL;
    for (size_t end = kymo_thread_.n_opened, level = find_level(state, end); level < end;) {
        outermost = opened_at(end = level);
        outermost->before = settle(outermost->before);
        level = find_level(outermost->before, end);
    }
    if (outermost == NULL)
        return before;
    outermost->before = before;
    return state;
}

void kymo_open_slowly_(uint64_t before)
{
    size_t level = kymo_thread_.n_opened++;
    uint32_t state = kymo_thread_.state, special = kymo_special_of(before);
    kymo_set_state_(KYMO_BUSY_);
    KymoOpened opened = {kymo_state_of(before),
                         (kymo_thread_.serial += KYMO_SERIAL_STEP_) | (special ? IS_SPECIAL : 0) |
                             (state & KYMO_BUSY_ ? KYMO_BUSY_ | KYMO_MUTED_ : state)};
    if (level < KYMO_INLINE_OPENED_) {
        kymo_thread_.opened[level] = opened;
    } else if (kymo_opened_make_room()) {
        overflow->levels[level % MOST_LEVELS].opened = opened;
    } else {
        if (state == 0)
            kymo_count_loss(KYMO_LOSS_NO_ROOM); /* its end */
        opened.inside = state;
    }
    if (special != 0)
        overflow->levels[level % MOST_LEVELS].special = special;
    kymo_set_state_(state_inside(&opened));
}

static void write_close(const KymoOpened *opened, size_t level)
{
    if (opened->inside & IS_SPECIAL && overflow != NULL)
        kymo_block_close_special(overflow->levels[level % MOST_LEVELS].special);
    else if (!(opened->inside & KYMO_MUTED_))
        kymo_thread_put_word(KYMO_RECORD_CLOSE_, KYMO_TIMED_END);
}

void kymo_close_slowly_(void)
{
    if (kymo_thread_.n_opened == 0)
        return;
    size_t level = kymo_thread_.n_opened - 1;
    uint32_t state = kymo_thread_.state;
    bool is_interrupting = state & KYMO_BUSY_;
    kymo_set_state_(KYMO_BUSY_);
    KymoOpened *opened = opened_at(level);
    if (opened != NULL) {
        if (!is_interrupting) {
            write_close(opened, level);
            state = settle(state);
        }
        if (state == state_inside(opened))
            state = opened->before;
        else if (!is_interrupting)
            note_crossed((KymoOpened){opened->before, state_inside(opened)});
        opened->inside = 0;
    }
    kymo_thread_.n_opened = level;
    kymo_set_state_(state);
}
