/* The processes that a recorded command leaves running. `kymo record` is their subreaper. */
#pragma once

#include <glib.h>

/* Returns whether any is still running. */
gboolean kymo_orphans_reap(void);

/* Waits for them, since one may yet start a program that records. The wait is bounded, since one
 * may be a server that never will. Returns whether any is still running. */
gboolean kymo_orphans_let_join(void);

/* Says, once, what `kymo record` is waiting for. */
void kymo_orphans_tell_of_wait(void);

/* Says so if any has outlasted the trace. */
void kymo_orphans_warn(const char *trace);
