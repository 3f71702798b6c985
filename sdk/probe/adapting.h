/* What libkymo exports for the libraries in sdk/adapters alone. */
#pragma once

#include "sdk/probe/spool.h"

/* Does nothing unless the process is being recorded. */
KYMO_API void kymo_count_loss_(KymoLoss loss, uint64_t count);

/* The name that the current trace will have. False if there is no trace. */
KYMO_API bool kymo_get_output_(char path[PATH_MAX]);

/* Whether it waits for `kymo ctl` or the viewer to open a trace. */
KYMO_API bool kymo_is_between_traces_(void);

/* As kymo_stop(), but the trace goes on for the other processes in it. A program that listens
 * cannot leave them, so if it has had any it goes on too, with -EBUSY. */
KYMO_API int kymo_stop_alone_(void);

/* How often `kymo ctl start` or the viewer has started this program. */
KYMO_API uint32_t kymo_count_starts_(void);

/* As --min-duration, for this trace and a listening program's later ones. Returns what it was. */
KYMO_API int64_t kymo_set_min_duration_(int64_t min_call_ns);

/* Sleeps until flags may have changed since *seen, which it updates, or for that long. */
KYMO_API void kymo_await_flag_change_(uint32_t *seen, long timeout_ms);
