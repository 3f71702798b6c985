/* Fuzzes the reader. An input is a list of edits to a small trace: the 16-bit number of a cell,
 * then a piece for its value. A blob's value is compressed here, so no checksum hides the decoder.
 * With KYMO_FUZZ_SEEDS set to a folder, true values are first written there as seeds. */
#include "schema/packing.h"
#include "tests/fuzz/fuzz.h"
#include "tests/proof/story.h"

#include <glib/gstdio.h>

typedef struct {
    char *update;
    gboolean is_packed, is_blob;
} Cell;

static sqlite3 *db;
static GArray *cells;
static KymoPacker packer;

static void load_story(void)
{
    g_autofree char *folder = g_dir_make_tmp("kymo-fuzz-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "story.kymo", NULL);
    KymoWriter *writer = kymo_story_create_writer(path);
    g_autoptr(KymoStory) story =
        kymo_story_new(1, (KymoStoryShape){1, 1, 4, 3, 5, 12, 0, TRUE}, writer);
    kymo_story_write_random(story, 19);
    KYMO_WRITE(writer, "UPDATE processes SET descriptor_map = ?",
               KYMO_BLOB(((guint32[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), 44));
    kymo_story_finish(story, writer, path);
    g_autoptr(sqlite3) file = kymo_db_open(path, SQLITE_OPEN_READONLY, NULL);
    sqlite3_int64 size;
    unsigned char *image = sqlite3_serialize(file, "main", &size, 0);
    g_assert_cmpint(sqlite3_open(":memory:", &db), ==, SQLITE_OK);
    sqlite3_deserialize(db, "main", image, size, size,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    g_remove(path);
    g_remove(folder);
}

static void write_seed(const char *folder, const Cell *cell, sqlite3_stmt *row, int column)
{
    guint16 number = cells->len;
    g_autoptr(GByteArray) seed = g_byte_array_append(g_byte_array_new(), (guint8 *)&number, 2);
    gint64 integer = sqlite3_column_int64(row, column);
    KymoPiece value = {(guint8 *)&integer, sizeof integer};
    if (cell->is_blob)
        value = (KymoPiece){sqlite3_column_blob(row, column), sqlite3_column_bytes(row, column)};
    g_auto(KymoUnpacker) unpacker = {0};
    if (cell->is_packed) {
        ZSTD_DCtx *zstd = ZSTD_createDCtx();
        kymo_unpacker_init(&unpacker, zstd, value.bytes, value.size);
        value = (KymoPiece){unpacker.next, unpacker.end - unpacker.next};
        ZSTD_freeDCtx(zstd);
    }
    kymo_piece_append(seed, value.bytes, value.size);
    g_autofree char *path = g_strdup_printf("%s/cell-%u", folder, number);
    g_assert_true(g_file_set_contents_full(path, (char *)seed->data, seed->len, 0, 0666, NULL));
}

/* key is an expression that tells the table's rows apart. */
static void add_cells(const char *table, const char *key)
{
    g_autofree char *select = g_strdup_printf("SELECT quote(%s), * FROM %s", key, table);
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(db, select, NULL);
    while (kymo_db_step(row, NULL)) {
        for (int column = 1; column < sqlite3_column_count(row); column++) {
            Cell cell = {.update = g_strdup_printf("UPDATE %s SET %s = ? WHERE %s = %s", table,
                                                   sqlite3_column_name(row, column), key,
                                                   sqlite3_column_text(row, 0)),
                         .is_blob = sqlite3_column_type(row, column) == SQLITE_BLOB};
            cell.is_packed = cell.is_blob && !g_str_equal(table, "processes");
            if (g_getenv("KYMO_FUZZ_SEEDS") != NULL && (cell.is_blob || cells->len % 7 == 0))
                write_seed(g_getenv("KYMO_FUZZ_SEEDS"), &cell, row, column);
            g_array_append_val(cells, cell);
        }
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    load_story();
    cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    add_cells("nodes", "id");
    add_cells("long_blocks", "ordinal");
    add_cells("long_args", "ordinal || ' ' || seq");
    add_cells("threads", "id");
    add_cells("processes", "id");
    add_cells("meta", "key");
    add_cells("totals", "descriptor");
    add_cells("paths", "min(id, 2)");
    add_cells("roster", "part");
    add_cells("epochs", "ts");
    return 0;
}

static void edit(const Cell *cell, KymoPiece value)
{
    g_autoptr(sqlite3_stmt) update = kymo_db_prepare(db, cell->update, NULL);
    g_autoptr(GBytes) blob = NULL;
    if (cell->is_packed && value.size > 0) {
        kymo_packer_grow(&packer, value.size);
        memcpy(packer.pending, value.bytes, packer.n_pending = value.size);
        blob = kymo_pack_finish(&packer);
        value.bytes = g_bytes_get_data(blob, &value.size);
    }
    if (cell->is_blob || value.size > sizeof(gint64)) {
        sqlite3_bind_blob64(update, 1, value.bytes, value.size, SQLITE_STATIC);
    } else if (value.size > 0) {
        gint64 integer = 0;
        kymo_piece_read(&value, &integer, sizeof integer);
        sqlite3_bind_int64(update, 1, integer);
    }
    sqlite3_step(update);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_EDITS = 6 };
    KymoPiece input = {data, size};
    g_assert_true(kymo_db_exec(db, "BEGIN", NULL));
    for (int i = 0; i < MOST_EDITS && input.size > 0; i++) {
        guint16 number = 0;
        kymo_piece_read(&input, &number, sizeof number);
        edit(&g_array_index(cells, Cell, number % cells->len), kymo_piece_next(&input));
    }
    g_autoptr(GError) error = NULL;
    KymoTrace *trace = kymo_trace_new_for_database(db, &error);
    g_assert_true((trace != NULL && kymo_fuzz_read_everything(trace, &error)) || error != NULL);
    kymo_trace_free(trace);
    g_assert_true(kymo_db_exec(db, "ROLLBACK", NULL));
    return 0;
}
