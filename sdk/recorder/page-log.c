#include "sdk/recorder/page-log.h"

#include "schema/checkpoints.h"
#include "sdk/recorder/wire.h"

/* From SQLite's file format. Numbers in the WAL are big-endian. */
enum { WAL_HEADER_BYTES = 32, WAL_PAGE_SIZE_AT = 8, WAL_SALT_AT = 16, FRAME_HEADER_BYTES = 24 };

/* The recorder drains nothing while it reads these. */
enum { MOST_BYTES_AT_ONCE = 4 << 20 };

typedef struct {
    guint32 commit; /* the last that changed it */
    guint32 frame;  /* where it is in the WAL, from 1 */
} Page;

struct KymoPageLog {
    sqlite3 *db;
    KymoCheckpoints *checkpoints; /* of the writer's hook, whose place this takes */
    GArray *pages;
    guint32 commit, n_pages, page_bytes, n_frames;
    guint32 restart; /* the first commit in the WAL; frames of earlier ones are gone */
    guint64 salt;
    gboolean has_failed;
};

static void read_file(KymoPageLog *log, int which, void *data, gsize size, gint64 offset)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(log->db, "main", which, (void *)&file);
    int code = file && file->pMethods ? file->pMethods->xRead(file, data, (int)size, offset)
                                      : SQLITE_IOERR;
    /* A free page may never have been written. */
    log->has_failed |= code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ;
}

static gint64 frame_offset(const KymoPageLog *log, guint32 frame)
{
    return WAL_HEADER_BYTES + (gint64)(frame - 1) * (FRAME_HEADER_BYTES + log->page_bytes);
}

static int note_commit(void *data, sqlite3 *db, const char *name, int n_frames)
{
    KymoPageLog *log = data;
    guint32 header[WAL_HEADER_BYTES / 4] = {0};
    read_file(log, SQLITE_FCNTL_JOURNAL_POINTER, header, sizeof header, 0);
    log->page_bytes = GUINT32_FROM_BE(header[WAL_PAGE_SIZE_AT / 4]);
    if (++log->commit == 1 || memcmp(&log->salt, header + WAL_SALT_AT / 4, sizeof log->salt) != 0) {
        memcpy(&log->salt, header + WAL_SALT_AT / 4, sizeof log->salt);
        log->restart = log->commit;
        log->n_frames = 0;
    }
    while (log->n_frames < (guint32)n_frames && !log->has_failed) {
        guint32 numbers[2] = {0}; /* the page's, and after a commit how many there are */
        read_file(log, SQLITE_FCNTL_JOURNAL_POINTER, numbers, sizeof numbers,
                  frame_offset(log, ++log->n_frames));
        guint32 page = GUINT32_FROM_BE(numbers[0]);
        log->n_pages = GUINT32_FROM_BE(numbers[1]);
        g_array_set_size(log->pages, MAX(log->pages->len, MAX(page, log->n_pages) + 1));
        g_array_index(log->pages, Page, page) = (Page){log->commit, log->n_frames};
    }
    return kymo_checkpoint_if_due(log->checkpoints, db, name, n_frames);
}

KymoPageLog *kymo_page_log_new(sqlite3 *db)
{
    KymoPageLog *log = g_new0(KymoPageLog, 1);
    log->db = db;
    log->pages = g_array_new(FALSE, TRUE, sizeof(Page));
    log->checkpoints = sqlite3_wal_hook(db, note_commit, log);
    return log;
}

void kymo_page_log_free(KymoPageLog *log)
{
    sqlite3_wal_hook(log->db, kymo_checkpoint_if_due, log->checkpoints);
    g_array_unref(log->pages);
    g_free(log);
}

static void append_page(KymoPageLog *log, guint32 number, GByteArray *bytes)
{
    const Page *page = &g_array_index(log->pages, Page, number);
    g_byte_array_set_size(bytes, bytes->len + log->page_bytes);
    guint8 *place = bytes->data + bytes->len - log->page_bytes;
    if (page->commit >= log->restart)
        read_file(log, SQLITE_FCNTL_JOURNAL_POINTER, place, log->page_bytes,
                  frame_offset(log, page->frame) + FRAME_HEADER_BYTES);
    else
        read_file(log, SQLITE_FCNTL_FILE_POINTER, place, log->page_bytes,
                  (gint64)(number - 1) * log->page_bytes);
}

GVariant *kymo_page_log_read(KymoPageLog *log, guint32 since, guint32 first, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    GByteArray *bytes = g_byte_array_new();
    guint32 number = MAX(first, 1);
    for (; number <= log->n_pages && bytes->len < MOST_BYTES_AT_ONCE; number++) {
        if (since == 0 || g_array_index(log->pages, Page, number).commit > since) {
            g_array_append_val(numbers, number);
            append_page(log, number, bytes);
        }
    }
    g_autoptr(GBytes) all = g_byte_array_free_to_bytes(bytes);
    if (log->has_failed || log->commit == 0) {
        kymo_db_damaged(log->db, "its pages cannot be read", error);
        return NULL;
    }
    return g_variant_new("(uuuu@au@ay)", log->commit, number > log->n_pages ? 0 : number,
                         log->page_bytes, log->n_pages,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, numbers->data,
                                                   numbers->len, sizeof(guint32)),
                         g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, all, TRUE));
}
