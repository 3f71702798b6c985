/* Records what the kernel sees of the program: its context switches, and samples of its stacks. The
 * program need not be linked with Kymo. */
#pragma once

#include "schema/draft.h"
#include "schema/writer.h"
#include "sdk/recorder/clients.h"

typedef struct KymoProfiler KymoProfiler;

/* It borrows all four, and does nothing until it is told to follow a process. */
KymoProfiler *kymo_profiler_new(KymoSpool *spool, KymoClients *clients, KymoWriter *writer,
                                KymoDraft *draft, gint64 origin_ns);
void kymo_profiler_free(KymoProfiler *self);

/* Starts a layer for a process and all that it starts. Returns 0, or a negative errno that it also
 * notes in the spool's plan. */
int kymo_profiler_follow(KymoProfiler *self, KymoLayer layer, int pid);

/* For every process. */
void kymo_profiler_stop_switches(KymoProfiler *self);

/* While paused it keeps track of the threads, and writes nothing of them. */
void kymo_profiler_set_paused(KymoProfiler *self, gboolean is_paused);

/* The same for one process, from a time in the trace. Changes may come in any order, but before
 * the round that follows them. */
void kymo_profiler_add_pause_change(KymoProfiler *self, int pid, gboolean is_paused,
                                    gint64 time_ns);

gboolean kymo_profiler_is_following(const KymoProfiler *self);

/* The row that was made for a process before it joined the trace, or 0. It is then the client's. */
guint32 kymo_profiler_hand_over(KymoProfiler *self, int pid, const char *name);

/* Writes what has waited for most_wait_ns, or everything if that is 0. The clients' processes must
 * have rows by now. Returns whether it wrote a page. */
gboolean kymo_profiler_round(KymoProfiler *self, gint64 most_wait_ns);

/* Writes the rest. */
void kymo_profiler_finish(KymoProfiler *self, gint64 end_ns);
