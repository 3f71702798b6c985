/* Changes the modes of a running program's descriptors, and pauses them all. */
#pragma once

#include "sdk/recorder/catalogue.h"
#include "sdk/recorder/clock.h"

typedef struct KymoSwitchboard KymoSwitchboard;

typedef struct {
    guint32 key; /* the descriptor's id in the spool */
    KymoMode previous;
} KymoFlip;

/* What one request did. Each descriptor changed at some time between the two. */
typedef struct {
    KymoMode mode;
    const char *rule; /* or NULL */
    GArray *flips;
    guint n_matched;
    gint64 before_ns, after_ns; /* on CLOCK_MONOTONIC */
} KymoChange;

void kymo_change_clear(KymoChange *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoChange, kymo_change_clear)

/* Adds its rows to a trace whose catalogue is up to date. */
void kymo_change_store(const KymoChange *change, const KymoCatalogue *catalogue,
                       const KymoClock *clock, KymoWriter *writer);

/* rules are those that the spool was made with. */
KymoSwitchboard *kymo_switchboard_new(KymoSpoolFile *spool, const GString *rules);
void kymo_switchboard_free(KymoSwitchboard *board);

void kymo_switchboard_set_paused(KymoSwitchboard *board, gboolean is_paused);

/* Unless the rules choose some, gives all blocks KYMO_TRAIT_WATCHED from now on. */
void kymo_switchboard_watch_blocks(KymoSwitchboard *board);

/* Both fill in the rest of change. The first takes its mode and rule, the second its mode. */
gboolean kymo_switchboard_add_rule(KymoSwitchboard *board, KymoChange *change, GError **error);
void kymo_switchboard_set_mode(KymoSwitchboard *board, KymoChange *change, const guint32 *keys,
                               gsize n_keys);

/* An array of KYMO_DESCRIPTOR_TYPE. catalogue, which gives their ids in the trace, may be NULL. */
GVariant *kymo_switchboard_list(KymoSwitchboard *board, const KymoCatalogue *catalogue);
