/* The tables with a row or more for each thread. A row takes SQLite two microseconds to hand over,
 * so a finished trace of many threads also has each of them as one blob. */
#pragma once

#include "schema/database.h"
#include "schema/packing.h"

typedef enum {
    KYMO_ROSTER_THREADS,
    KYMO_ROSTER_SERIES,
    KYMO_ROSTER_LAYER_THREADS,
    KYMO_ROSTER_PART_COUNT,
} KymoRosterPart;

/* Where a thread's numbers are. A series has its descriptor and its thread. */
enum {
    KYMO_ROSTER_ID,
    KYMO_ROSTER_PROCESS,
    KYMO_ROSTER_PID,
    KYMO_ROSTER_TID,
    KYMO_ROSTER_START,
    KYMO_ROSTER_END,
    KYMO_ROSTER_DEPTHS,
    KYMO_ROSTER_BLOCKS,
    KYMO_ROSTER_POINTS,
    KYMO_ROSTER_NEXT_ORDINAL,
    KYMO_ROSTER_PAGES, /* the first and the end, of each stream */
    KYMO_ROSTER_CLOSED = KYMO_ROSTER_PAGES + 4,
    KYMO_ROSTER_LAYER,
    KYMO_ROSTER_MOST_NUMBERS,
};

typedef struct {
    gint64 numbers[KYMO_ROSTER_MOST_NUMBERS]; /* not checked in any way */
    const char *name;                         /* of a thread */
    gsize n_rows;                             /* 0 if it is not known beforehand */
    KymoRosterPart part;
    /*< private >*/
    sqlite3_stmt *statement;
    gboolean is_packed;
    KymoUnpacker unpacker;
    gsize n_read;
    GStringChunk *names;
} KymoRoster;

/* Reads the blob if is_packed, else the table. Names are put in names. Clear it even on failure. */
gboolean kymo_roster_open(KymoRoster *roster, sqlite3 *db, KymoRosterPart part, gboolean is_packed,
                          GStringChunk *names, GError **error);
void kymo_roster_clear(KymoRoster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoRoster, kymo_roster_clear)

/* FALSE after the last row, or on failure. */
gboolean kymo_roster_next(KymoRoster *roster, GError **error);

/* The blob of a table. (transfer full) */
GBytes *kymo_roster_pack(sqlite3 *db, KymoRosterPart part, gint64 *n_rows, GError **error);
