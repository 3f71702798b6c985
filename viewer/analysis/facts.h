/* What a trace says about its own recording: where it ran, and what went wrong. */
#pragma once

#include "schema/trace.h"

typedef struct {
    int pid; /* 0 for a fact about the whole trace */
    char *section, *key, *value;
} KymoFact;

/* KymoFact rows by section, then in the order they were stored. (transfer full) */
GArray *kymo_facts_read_environment(KymoTrace *trace, GError **error);

/* How much the recording lost, and how much it held the program up. */
typedef struct {
    gint64 n_lost;
    gint64 n_waits, wait_ns;
} KymoOverload;

gboolean kymo_facts_read_overload(KymoTrace *trace, KymoOverload *overload, GError **error);

/* 0 if they cannot be read, which a comparison reports. */
gint64 kymo_facts_count_benchmarks(KymoTrace *trace);

/* TRUE if it is known to have crashed, been killed or exited with a failure. */
gboolean kymo_process_ended_abnormally(const KymoProcess *process);

/* A few short lines, without the file's name, on an unfinished recording, losses, waits and
 * abnormal endings. Empty if all is well, NULL on error. (transfer full) */
GStrv kymo_facts_read_warnings(KymoTrace *trace, GError **error);
