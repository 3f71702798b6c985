/* An open trace. It is never written to. One thread uses it at a time: a worker opens its own.
 * Every error message starts with the file's name. */
#pragma once

#include "schema/database.h"
#include "schema/model.h"

typedef struct KymoTrace KymoTrace;

typedef struct {
    guint32 descriptor, thread;
} KymoSeries;

/* What is read on opening. It never changes, so any thread may read it while the trace is open.
 * Arrays with ids are indexed by id: element 0 is unused, and element n_... is the last. */
typedef struct {
    const char *path;
    gboolean finished;       /* FALSE while it is being recorded, or until it is recovered */
    gboolean has_totals;     /* the tables totals and paths are filled */
    gboolean has_epochs;     /* see epochs.h */
    gint64 start_ns, end_ns; /* start_ns is 0 unless the start was dropped or a track is earlier */
    gint64 wall_start_ns;    /* time 0, since 1970 */
    gint64 weight_scale;     /* 0, unless it has no times: lengths are then weights times this */
    gint64 n_blocks, n_points;
    const KymoDescriptor *descriptors;
    const KymoProcess *processes;
    const KymoThread *threads;
    guint32 n_descriptors, n_processes, n_threads;
    const KymoSeries *series; /* from 0, sorted: which threads have points of which descriptor */
    guint32 n_series;
    /* Frames, spans and flows. lanes[i] is read as thread n_threads + 1 + i; see intervals.h. */
    const KymoLaneInfo *lanes;
    guint32 n_lanes;
    gint64 n_frames, n_spans, n_flows;
    gboolean is_paired; /* if not, there are no lanes, whatever the points hold */
    /* The threads of switches, then those of samples, come after the lanes; see layers.h. */
    guint32 n_in_layer[KYMO_LAYER_COUNT];
    gint64 n_samples;
} KymoTraceInfo;

KymoTrace *kymo_trace_open(const char *path, GError **error);

/* Reads the main database of a connection that stays the caller's. Free the trace first. */
KymoTrace *kymo_trace_new_for_database(sqlite3 *db, GError **error);

/* Another connection to the same file, for another thread. The two share one KymoTraceInfo. */
KymoTrace *kymo_trace_open_twin(const KymoTrace *trace, GError **error);

void kymo_trace_free(KymoTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTrace, kymo_trace_free)

const KymoTraceInfo *kymo_trace_get_info(const KymoTrace *trace);

/* For keeping it beyond its trace. */
const KymoTraceInfo *kymo_trace_info_ref(const KymoTraceInfo *info);
void kymo_trace_info_unref(const KymoTraceInfo *info);

/* Gives a recording that has grown a new KymoTraceInfo, at a cost that follows its threads and new
 * descriptors, not its records. The old one's descriptors and strings last as long as the new one.
 * Only one of a set of twins may do this; the others adopt what it reads. No cursor may be open. */
gboolean kymo_trace_catch_up(KymoTrace *trace, GError **error);
void kymo_trace_adopt(KymoTrace *trace, const KymoTraceInfo *info);

/* For the plain tables: environment, benchmarks, benchmark_samples, losses, meta. */
sqlite3 *kymo_trace_get_database(KymoTrace *trace);
