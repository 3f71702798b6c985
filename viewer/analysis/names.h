/* Totals by name: descriptors that share a name make one row. */
#pragma once

#include "schema/totals.h"

typedef struct {
    const char *name; /* the trace's */
    guint32 name_id;  /* the descriptor that stands for the name */
    gint64 count;
    gint64 total_ns, self_ns; /* recursion is counted once */
    gint64 sum_ns;
    double mean_ns;
    gint64 min_ns, max_ns;
} KymoNameTotal;

/* KymoNameTotal rows, the greatest total first. hidden is NULL, or says by descriptor id which to
 * leave out. (transfer full) */
GArray *kymo_totals_by_name(const KymoTraceInfo *info, const KymoTotals *totals,
                            const guint8 *hidden);

/* Puts the greatest self time first, as suits sampled functions. */
void kymo_names_sort_by_self(GArray *names);

/* "render (4711)", with the thread's id in the system if it has one. (transfer full) */
char *kymo_thread_dup_title(const KymoThread *thread);

/* The thread or lane whose block has this id in SQL, or NULL. */
const KymoThread *kymo_thread_of_block(const KymoTraceInfo *info, gint64 block_id);

/* An imported descriptor has its event's category in place of a file. */
gboolean kymo_descriptor_has_category(const KymoDescriptor *descriptor);

/* "file:line", or "" if the descriptor has no file. (transfer full) */
char *kymo_descriptor_dup_source(const KymoDescriptor *descriptor);

/* Appends the names of the descriptors from first_id on, case folded. An ASCII name is quick to
 * fold when it is needed, and gets NULL. */
void kymo_names_fold(GPtrArray *folded, const KymoTraceInfo *info, guint32 first_id);

/* Sets matching, by id, for the descriptors that are not hidden and whose name holds text in any
 * case. folded starts at id 0. */
void kymo_names_match(const KymoTraceInfo *info, const GPtrArray *folded, const guint8 *hidden,
                      const char *text, guint8 *matching);
