/* Moves records from a spool into a trace, a round at a time. Each round is one transaction. */
#pragma once

#include "sdk/recorder/intake.h"

typedef struct KymoDrain KymoDrain;

/* Borrows all three. If clock is NULL, it goes on from where the writer's last commit left off. */
KymoDrain *kymo_drain_new(KymoSpoolFile *spool, KymoClients *clients, KymoWriter *writer,
                          const KymoClock *clock);

/* What was not committed stays in the spool for another drain. */
void kymo_drain_free(KymoDrain *drain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoDrain, kymo_drain_free)

/* For setting the reasons for losses and the trigger. */
KymoIntake *kymo_drain_get_intake(KymoDrain *drain);

/* For starting and finishing it. */
KymoProfiler *kymo_drain_get_profiler(KymoDrain *drain);

typedef struct {
    gboolean takes_all;     /* else what can wait for a fuller page does */
    gint64 most_wait_ns;    /* that a record may spend in the spool */
    gint64 flight_bytes;    /* or 0 */
    guint settled_triggers; /* nothing is dropped while a later one waits for its snapshot */
    gboolean may_be_short;  /* another will follow at once if it is behind */
} KymoRound;

/* Call kymo_clients_observe() first. *is_behind says that another round should follow at once. */
gboolean kymo_drain_round(KymoDrain *drain, const KymoRound *round, gboolean *is_behind,
                          GError **error);

/* A drain for the time between traces. It has no rounds, and only skims. */
KymoDrain *kymo_drain_new_standby(KymoSpoolFile *spool, KymoClients *clients);
void kymo_drain_skim(KymoDrain *drain);

/* Moves the threads to a drain that has none, and frees the old one. */
void kymo_drain_take_over(KymoDrain *drain, KymoDrain *old);
