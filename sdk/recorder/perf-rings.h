/* The kernel's records of switches and samples. Each CPU has one ring, which the events of all
 * threads write to; new threads and processes inherit those events. A thread empties the rings
 * as they fill, so that a long round loses nothing. Errors are negative errnos. */
#pragma once

#include "schema/model.h"
#include "sdk/perf/events.h"
#include "sdk/probe/spool.h"

/* What every record says of itself. */
typedef struct {
    gint32 pid, tid;
    gint64 time_ns; /* on CLOCK_MONOTONIC */
    guint32 cpu, unused;
} KymoPerfOrigin;

typedef struct {
    guint32 type;
    guint16 misc;
    KymoPerfOrigin origin;
    /* The rest, without the origin. Of a sample: its call chain, then the top of its stack. */
    const guint64 *words;
    gsize n_words;
} KymoPerfRecord;

typedef struct KymoPerfRings KymoPerfRings;

/* It rings the spool's doorbell when much has piled up. */
int kymo_perf_rings_new(KymoSpool *spool, KymoPerfRings **rings);
void kymo_perf_rings_free(KymoPerfRings *self);

/* Starts a layer's records for a thread, and for whatever it starts. */
int kymo_perf_rings_follow(KymoPerfRings *self, KymoLayer layer, int tid);
/* Stops them for every thread. */
void kymo_perf_rings_drop(KymoPerfRings *self, KymoLayer layer);

/* Hands over the records before until_ns, in order of time. */
void kymo_perf_rings_read(KymoPerfRings *self, gint64 until_ns,
                          void (*take)(const KymoPerfRecord *record, gpointer data), gpointer data);

/* How many records the kernel has lost. A ring itself only says so with its next record. Always 0
 * before Linux 6.0. */
gint64 kymo_perf_rings_count_lost(const KymoPerfRings *self);
