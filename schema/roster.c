#include "schema/roster.h"

#include <string.h>

#define THREAD_NUMBERS                                                         \
    "id, process, pid, tid, ts, end_ts, depths, blocks, points, next_ordinal," \
    " first_block_page, end_block_page, first_point_page, end_point_page, closed"

static const struct {
    int n_numbers;
    gboolean has_name;
    const char *sql;
} parts[KYMO_ROSTER_PART_COUNT] = {
    {KYMO_ROSTER_LAYER, TRUE, "SELECT " THREAD_NUMBERS ", name FROM main.threads ORDER BY id"},
    {2, FALSE, "SELECT descriptor, thread FROM main.series ORDER BY 1, 2"},
    {KYMO_ROSTER_MOST_NUMBERS, TRUE,
     "SELECT " THREAD_NUMBERS
     ", layer, name FROM main.layer_threads ORDER BY layer, pid, tid, ts, id"},
};

static gboolean undecodable(const KymoRoster *roster, GError **error)
{
    return kymo_db_damaged(sqlite3_db_handle(roster->statement), "its roster cannot be decoded",
                           error);
}

static gboolean unpack_part(KymoRoster *roster, GError **error)
{
    sqlite3_bind_int(roster->statement, 1, roster->part);
    if (sqlite3_step(roster->statement) != SQLITE_ROW)
        return undecodable(roster, error);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    const void *blob = sqlite3_column_blob(roster->statement, 0);
    kymo_unpacker_init(&roster->unpacker, zstd, blob, sqlite3_column_bytes(roster->statement, 0));
    ZSTD_freeDCtx(zstd);
    roster->n_rows = sqlite3_column_int64(roster->statement, 1);
    sqlite3_reset(roster->statement);
    gsize size = roster->unpacker.end - roster->unpacker.next;
    return (!roster->unpacker.failed && roster->n_rows <= size / parts[roster->part].n_numbers) ||
           undecodable(roster, error);
}

gboolean kymo_roster_open(KymoRoster *roster, sqlite3 *db, KymoRosterPart part, gboolean is_packed,
                          GStringChunk *names, GError **error)
{
    *roster = (KymoRoster){.part = part, .is_packed = is_packed, .names = names};
    const char *sql =
        is_packed ? "SELECT data, count FROM main.roster WHERE part = ?" : parts[part].sql;
    if (sqlite3_prepare_v2(db, sql, -1, &roster->statement, NULL) != SQLITE_OK)
        return kymo_db_damaged(db, sqlite3_errmsg(db), error);
    return !is_packed || unpack_part(roster, error);
}

void kymo_roster_clear(KymoRoster *roster)
{
    sqlite3_finalize(roster->statement);
    kymo_unpacker_clear(&roster->unpacker);
}

static gboolean step(KymoRoster *roster, GError **error)
{
    const int n_numbers = parts[roster->part].n_numbers;
    if (!kymo_db_step(roster->statement, error))
        return FALSE;
    for (int i = 0; i < n_numbers; i++)
        roster->numbers[i] = sqlite3_column_int64(roster->statement, i);
    if (parts[roster->part].has_name)
        roster->name = kymo_db_keep_text(roster->statement, n_numbers, roster->names, "");
    return TRUE;
}

gboolean kymo_roster_next(KymoRoster *roster, GError **error)
{
    if (!roster->is_packed)
        return step(roster, error);
    if (roster->n_read == roster->n_rows)
        return FALSE;
    roster->n_read++;
    KymoUnpacker unpacker = roster->unpacker; /* a copy stays in registers */
    for (int i = 0, count = parts[roster->part].n_numbers; i < count; i++)
        roster->numbers[i] =
            (gint64)((guint64)roster->numbers[i] + kymo_unzigzag(kymo_unpack_number(&unpacker)));
    roster->unpacker = unpacker;
    if (parts[roster->part].has_name)
        roster->name = g_string_chunk_insert(roster->names, kymo_unpack_string(&roster->unpacker));
    return !roster->unpacker.failed || undecodable(roster, error);
}

GBytes *kymo_roster_pack(sqlite3 *db, KymoRosterPart part, gint64 *n_rows, GError **error)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_auto(KymoRoster) roster;
    if (!kymo_roster_open(&roster, db, part, FALSE, names, error))
        return NULL;
    g_auto(KymoPacker) packer = {0};
    guint64 before[KYMO_ROSTER_MOST_NUMBERS] = {0};
    GError *failure = NULL;
    for (*n_rows = 0; step(&roster, &failure); ++*n_rows) {
        for (int i = 0; i < parts[part].n_numbers; i++)
            kymo_pack_signed(&packer, (gint64)(roster.numbers[i] - before[i]));
        memcpy(before, roster.numbers, sizeof before);
        if (parts[part].has_name)
            kymo_pack_string(&packer, roster.name);
    }
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return NULL;
    }
    kymo_pack_number(&packer, 0); /* no blob is empty */
    return kymo_pack_finish(&packer);
}
