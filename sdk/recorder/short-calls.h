/* --min-duration: leaves out the calls of traced functions that are short, and counts them.
 *
 * A call's begin is held back until it is known to be needed: the call has lasted long enough, or
 * something that is kept happens inside it. Doing this here and not in the program means that a
 * crash still shows every call that was open. */
#pragma once

#include "sdk/recorder/nesting.h"

/* Takes begins and ends of calls. Returns the first word that is to be read as usual, having passed
 * on the begins that it needs. *too_deep grows by those that could not be kept. */
const guint64 *kymo_short_calls_take(KymoNesting *nesting, const guint64 *word, const guint64 *end,
                                     guint64 base, gint64 *too_deep);

/* For when all that the feed had is read: passes on the begins that no short end can follow, or
 * all if a snapshot or the trace's end comes first. */
void kymo_short_calls_settle(KymoNesting *nesting, gint64 *too_deep);

/* Adds what was left out to the losses: once a second, or now if is_urgent. */
void kymo_short_calls_note(KymoIntake *intake, KymoFeed *feed, gboolean is_urgent);
