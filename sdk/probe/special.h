/* Blocks that the library begins and ends itself: those that hide their children, those that are
 * forced among hidden ones, and those that are watched. Their gates stay zero, which sends a begin
 * here; the token that it returns sends the end. The thread must be marked busy. */
#pragma once

#include "sdk/probe/thread.h"

/* Hears of recorded blocks whose descriptors have KYMO_TRAIT_WATCHED: just after the begin is
 * written and just before the end is, so an argument written then is that block's. The thread is
 * marked busy. As with any block, an end may be skipped by longjmp(), cross a KYMO_END or come in
 * a later process or trace. tag is the descriptor's id, shifted into place. */
typedef struct {
    void (*begin)(uint32_t tag);
    void (*end)(uint32_t tag, uint32_t type); /* of the record that ends it */
} KymoBlockWatcher;

extern const KymoBlockWatcher *_Atomic kymo_block_watcher;

/* Begins a block with the traits that kymo_site_traits() gave, special or not, and sets the state.
 */
KymoToken kymo_block_enter(uint32_t traits, uint32_t type, uint32_t before);

/* The upper half of a special block's token: what its end must know. 0 for any other block. */
static inline uint32_t kymo_special_of(uint64_t before)
{
    return before >> 32;
}

/* The thread's state before a block. */
static inline uint32_t kymo_state_of(uint64_t before)
{
    return kymo_special_of(before) ? (uint32_t)before & ~KYMO_BUSY_ : before;
}

/* Ends a special KYMO_BEGIN. */
void kymo_block_close_special(uint32_t special);
