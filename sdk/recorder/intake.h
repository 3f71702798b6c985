/* What all of a recording's threads are written with. While workers run, only the parts behind
 * the lock and the writer change. */
#pragma once

#include "sdk/recorder/catalogue.h"
#include "sdk/recorder/clients.h"
#include "sdk/recorder/clock.h"
#include "sdk/recorder/perf-settings.h"
#include "sdk/recorder/tracks.h"

typedef struct {
    KymoWriter *writer;
    gboolean is_resumed;    /* this is a recovery */
    KymoProfiler *profiler; /* NULL in one, and between traces */
    guint32 process_cursor;
    KymoCatalogue catalogue;
    KymoCountKeys count_keys;
    KymoClock clocks[2]; /* by whether the process has a counter */
    const char *no_room; /* why records that found no room were lost */
    const char *discard; /* if not NULL, why records are counted as lost instead of written */
    const char *trigger_glob;
    gint64 trigger_ns;
    gint64 min_call_ns;
    gboolean keeps_open_calls; /* a snapshot or the trace's end follows this round */
    gsize page_words;          /* a page ends with the chunk that brings it to this many */

    GMutex lock;
    KymoTracks *tracks;
    GHashTable *modules; /* the paths that have been looked at */
    guint triggers;      /* how often the trigger was set off */
} KymoIntake;

/* The body of a fact record. */
typedef struct {
    KymoFactType type;
    KymoFactNumbers numbers;
    char *strings[KYMO_FACT_FIELDS]; /* the bytes as they were sent */
    char *copy;
} KymoParsedFact;

gboolean kymo_fact_parse(KymoParsedFact *fact, KymoFactType type, const void *body, gsize size);
void kymo_fact_clear(KymoParsedFact *fact);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoParsedFact, kymo_fact_clear)

/* Stores any fact but a thread's name. FALSE if it makes no sense. */
gboolean kymo_intake_add_fact(KymoIntake *intake, const KymoClient *client,
                              const KymoParsedFact *fact);

/* Looks in a page that has just been written for blocks that set off the trigger. */
void kymo_intake_check_trigger(KymoIntake *intake, const KymoPageOutcome *page);

/* A KymoFactSink for facts that were found and not given, with this as its data. */
typedef struct {
    KymoWriter *writer;
    int pid;
} KymoFactTarget;
void kymo_store_found_fact(const char *section, const char *key, const char *value, gpointer data);
