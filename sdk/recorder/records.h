/* Reads a feed's records into the trace. */
#pragma once

#include "sdk/recorder/nesting.h"

/* Reads all that is ready, or, if most_pages is not 0, only whole pages and at most that many.
 * Ends the feed if it is complete and all has been read. */
void kymo_read_feed(KymoNesting *nesting, KymoFeed *feed, guint most_pages);
