/* One event of a Chrome trace, read from its JSON object. */
#pragma once

#include "viewer/formats/importer.h"

/* What Kymo's export adds, so that importing it gives the same blocks. */
#define KYMO_CHROME_LABEL "kymo.label"           /* an argument */
#define KYMO_CHROME_UNFINISHED "kymo.unfinished" /* an argument */

typedef enum {
    KYMO_CHROME_NAME,
    KYMO_CHROME_CATEGORY,
    KYMO_CHROME_PID,
    KYMO_CHROME_TID,
    KYMO_CHROME_ID,
    KYMO_CHROME_SCOPE,
    KYMO_CHROME_BIND_ID,
    KYMO_CHROME_N_TEXTS,
} KymoChromeText;

typedef struct {
    const char *texts[KYMO_CHROME_N_TEXTS]; /* NULL for those it does not have */
    char phase;                             /* 0 unless it is one letter */
    char instant_scope;
    gboolean has_time, has_duration, is_id_local, binds_to_enclosing, flows_in, flows_out;
    gboolean unfinished, keeps_id;
    gint64 time_ns, duration_ns;
    guint32 level;
    KymoImportNote *notes; /* there is room for one more */
    guint n_notes;
} KymoChromeEvent;

typedef struct KymoChromeParser KymoChromeParser;

KymoChromeParser *kymo_chrome_parser_new(KymoImporter *importer, KymoJsonReader *reader);
void kymo_chrome_parser_free(KymoChromeParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoChromeParser, kymo_chrome_parser_free)

/* Reads the object that has just been opened. It lasts until the next; NULL if the file ends. */
KymoChromeEvent *kymo_chrome_parse_event(KymoChromeParser *parser);
