/* What was switched or paused while a program was recorded: why a stretch may be silent. */
#pragma once

#include "schema/modes.h"
#include "schema/trace.h"

enum { KYMO_NAMED_DESCRIPTORS = 3 };

/* Some descriptors, of which the first few are known. */
typedef struct {
    gint64 count;
    guint32 ids[KYMO_NAMED_DESCRIPTORS];
} KymoSome;

/* One request, however many descriptors it changed. */
typedef struct {
    gint64 time_ns;
    KymoMode mode;
    char *rule;       /* its glob, or NULL if the descriptors were chosen */
    KymoSome changed; /* none for a rule that waits for descriptors to run */
    KymoSome silent;  /* from here to the next change: see KymoChanges */
} KymoFlagChange;

typedef struct {
    int pid; /* 0 for every process */
    gint64 start_ns;
    gint64 end_ns; /* the trace's, if it lasts */
    gint64 row;
    gboolean lasts;
} KymoPause;

typedef struct {
    GArray *flags; /* of KymoFlagChange, by time */
    /* Of the descriptors that are ever changed, those that are off or hide their children before
     * the first change. */
    KymoSome silent;
    GArray *pauses; /* of KymoPause, as they began */
    /*< private >*/
    gint64 flags_seen[2];
} KymoChanges;

/* earlier is NULL, or was read from the same recording; then only what is new is read. */
KymoChanges *kymo_changes_read(KymoTrace *trace, const KymoChanges *earlier, GError **error);
void kymo_changes_free(KymoChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoChanges, kymo_changes_free)

/* "parse, lex, emit and 4 more" (transfer full) */
char *kymo_some_describe(const KymoSome *some, const KymoTraceInfo *info);

/* What it was for: its rule, or else its descriptors' names. (transfer full) */
char *kymo_flag_change_describe(const KymoFlagChange *change, const KymoTraceInfo *info);

/* A mode in words, such as "Off, with children". */
const char *kymo_mode_title(KymoMode mode);
