/* The KYMO_BEGINs that await their ends, where <kymo/inline.h> cannot cope: deep ones, special
 * ones, and those that cross a scoped block. It keeps the thread's state true to its innermost
 * block, so that a label is taken exactly if that block is recorded. */
#pragma once

#include "sdk/probe/thread.h"

/* Whether a special KYMO_BEGIN can be remembered. */
bool kymo_opened_make_room(void);

/* For the end of a scoped block that is not recorded, and so cuts nothing short. Takes the state
 * before it, and returns the state after it. */
uint32_t kymo_opened_outlast_scope(uint32_t before);

/* For a thread that ends. */
void kymo_opened_forget(void);
