#include "schema/flight.h"

#include "schema/store.h"

/* What is kept even if descriptors and the like have taken all the room. */
enum { LEAST_NODES = 4 };

static gint64 used_bytes(KymoWriter *writer)
{
    gint64 size = 0, pages = 0, free_pages = 0;
    kymo_writer_select_numbers(writer, &size, "PRAGMA main.page_size", NULL, 0);
    kymo_writer_select_numbers(writer, &pages, "PRAGMA main.page_count", NULL, 0);
    kymo_writer_select_numbers(writer, &free_pages, "PRAGMA main.freelist_count", NULL, 0);
    return (pages - free_pages) * size;
}

static void read_node(sqlite3_stmt *row, gpointer node)
{
    KymoPlace place = {sqlite3_column_int(row, KYMO_N_NODE_COLUMNS),
                       sqlite3_column_int(row, KYMO_N_NODE_COLUMNS + 1), 0,
                       sqlite3_column_int64(row, KYMO_N_NODE_COLUMNS + 2)};
    kymo_node_from_row(node, place, row);
}

/* Drops the long blocks that ended in the page. Returns how many more are open after it. */
static gint64 drop_long_blocks(KymoWriter *writer, const KymoNode *page)
{
    KymoParameter thread = KYMO_INT(page->place.thread);
    gint64 survivor = page->open_after, opened = 0, ended = 0;
    while (survivor >= page->first_ordinal &&
           kymo_writer_select_numbers(
               writer, &survivor,
               "SELECT parent FROM main.long_blocks WHERE thread = ? AND ordinal = ?",
               KYMO_PARAMETERS(thread, KYMO_INT(survivor))))
        opened++;
    if (survivor == page->open_before)
        return opened;
    KYMO_WRITE(writer,
               "DELETE FROM main.long_args WHERE thread = ? AND ordinal > ? AND ordinal <= ?",
               thread, KYMO_INT(survivor), KYMO_INT(page->open_before));
    KYMO_WRITE(writer,
               "DELETE FROM main.long_blocks WHERE thread = ? AND ordinal > ? AND ordinal <= ?",
               thread, KYMO_INT(survivor), KYMO_INT(page->open_before));
    ended = sqlite3_changes64(kymo_writer_get_database(writer));
    return opened - ended;
}

static void drop_page(KymoWriter *writer, const KymoNode *page)
{
    KymoPlace place = page->place;
    /* A node goes with its first page. */
    for (guint32 level = 0; level * KYMO_FANOUT_BITS < 40; level++) {
        KYMO_WRITE(
            writer,
            "DELETE FROM main.nodes WHERE thread = ? AND stream = ? AND level = ? AND seq = ?",
            KYMO_INT(place.thread), KYMO_INT(place.stream), KYMO_INT(level), KYMO_INT(place.seq));
        if (place.seq % KYMO_FANOUT != 0)
            break;
        place.seq /= KYMO_FANOUT;
    }
    if (place.stream == KYMO_STREAM_BLOCKS)
        KYMO_WRITE(writer,
                   KYMO_THREAD_SQL(place.thread, "UPDATE",
                                   "SET first_block_page = first_block_page + 1,"
                                   " blocks = blocks + ? WHERE id = ?"),
                   KYMO_INT(drop_long_blocks(writer, page) - page->count), KYMO_INT(place.thread));
    else
        KYMO_WRITE(writer,
                   KYMO_THREAD_SQL(place.thread, "UPDATE",
                                   "SET first_point_page = first_point_page + 1,"
                                   " points = points - ? WHERE id = ?"),
                   KYMO_INT(page->count), KYMO_INT(place.thread));
    kymo_writer_offer_thread(writer, place.thread);
}

gboolean kymo_writer_start_flight(KymoWriter *writer, GError **error)
{
    /* Threads are written one after another, so the order of the rows is not that of time. */
    return kymo_writer_commit(writer, error) &&
           kymo_db_exec(kymo_writer_get_database(writer),
                        "PRAGMA main.auto_vacuum = INCREMENTAL; VACUUM;"
                        "CREATE INDEX main.page_ages ON nodes (level, end_ts)",
                        error);
}

void kymo_writer_end_flight(KymoWriter *writer)
{
    kymo_writer_run(writer, "DROP INDEX IF EXISTS main.page_ages", NULL, 0);
    kymo_writer_select_numbers(writer, NULL, "PRAGMA main.incremental_vacuum", NULL, 0);
}

void kymo_writer_keep_newest(KymoWriter *writer, gint64 most_bytes)
{
    gint64 start_ns = G_MININT64;
    KymoNode page;
    while (used_bytes(writer) > most_bytes &&
           kymo_writer_select(
               writer, read_node, &page,
               "SELECT " KYMO_NODE_COLUMNS ", thread, stream, seq FROM main.nodes"
               " INDEXED BY page_ages"
               " WHERE level = 0 AND EXISTS (SELECT 1 FROM main.nodes INDEXED BY page_ages"
               " WHERE level = 0 LIMIT 1 OFFSET ?)"
               " ORDER BY end_ts, id LIMIT 1",
               KYMO_PARAMETERS(KYMO_INT(LEAST_NODES))) > 0) {
        drop_page(writer, &page);
        start_ns = MAX(start_ns, page.end_ns);
    }
    if (start_ns <= kymo_writer_get_meta(writer, "start_ns", 0))
        return;
    kymo_writer_set_meta(writer, "start_ns", KYMO_INT(start_ns));
    KYMO_WRITE(writer, "DELETE FROM main.losses WHERE ts + dur < ?", KYMO_INT(start_ns));
    KYMO_WRITE(writer, "DELETE FROM main.flag_changes WHERE ts < ?", KYMO_INT(start_ns));
    KYMO_WRITE(writer, "DELETE FROM main.pauses WHERE end_ts < ?", KYMO_INT(start_ns));
}

guint32 kymo_writer_place_process(KymoWriter *writer, guint32 n_kept, guint32 *cursor, int pid,
                                  const char *name, gint64 start_ns)
{
    /* The cursor goes round the rows faster than they are added, so their number is bounded. */
    enum { TRIES = 4 };
    gint64 kept_from_ns = kymo_writer_get_meta(writer, "start_ns", 0), last = 0, id = 0;
    kymo_writer_select_numbers(writer, &last, "SELECT max(id) FROM main.processes", NULL, 0);
    for (int i = 0; i < TRIES && id == 0 && kept_from_ns > 0 && last > n_kept; i++) {
        *cursor = (*cursor + 1) % (last - n_kept);
        kymo_writer_select_numbers(
            writer, &id, "SELECT id FROM main.processes WHERE id = ? AND end_ts < ?",
            KYMO_PARAMETERS(KYMO_INT(n_kept + 1 + *cursor), KYMO_INT(kept_from_ns)));
    }
    if (id == 0)
        return kymo_writer_add_process(writer, pid, name, start_ns);
    KYMO_WRITE(writer, "REPLACE INTO main.processes (id, pid, name, ts) VALUES (?, ?, ?, ?)",
               KYMO_INT(id), KYMO_INT(pid), KYMO_STRING(name), KYMO_INT(start_ns));
    return id;
}
