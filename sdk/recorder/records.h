/* Reads a feed's records into the trace. */
#pragma once

#include "sdk/recorder/nesting.h"

/* Reads all that is ready, or, if most_pages is not 0, only whole pages and at most that many.
 * Ends the feed if it is complete and all has been read. */
void kymo_read_feed(KymoNesting *nesting, KymoFeed *feed, guint most_pages);

/* While no trace is open: passes over the ready records, and keeps only names and lasting facts. */
void kymo_skim_feed(KymoIntake *intake, KymoFeed *feed);

/* For a trace that ends before the thread does: counts what it has dropped since its last record.
 */
void kymo_note_open_gap(const KymoIntake *intake, const KymoFeed *feed);
