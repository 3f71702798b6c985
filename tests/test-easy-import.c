#include "tests/support/easy-file.h"
#include "tests/support/recording.h"
#include "viewer/formats/import.h"

#include <string.h>

#define PROF "run.prof"
#define NEWEST 0x02010000

static void save(const GByteArray *file, gsize size)
{
    g_assert_true(
        g_file_set_contents(kymo_test_path(PROF), (const char *)file->data, (gssize)size, NULL));
}

static void test_version(gconstpointer data)
{
    guint32 version = *(const guint32 *)data;
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autoptr(GByteArray) file = kymo_easy_file_new(version, version, 15000, expected);
    save(file, file->len);
    g_free(kymo_test_kymo_output("import", PROF, "-o", TRACE));
    kymo_assert_query(TRACE, "SELECT name, depth, ts, dur FROM blocks ORDER BY id", expected->str);
    kymo_assert_query(TRACE,
                      "SELECT DISTINCT thread, tid, file, line, color, b.name FROM blocks b"
                      " JOIN descriptors d ON d.id = descriptor ORDER BY 6",
                      "Main,7,game.cpp,10,1193046,a\nMain,7,game.cpp,12,1193046,job 1\n"
                      "Main,7,game.cpp,12,1193046,job 2");
    kymo_assert_query(TRACE, "SELECT pid = 42, tid, ts, dur FROM switches",
                      version > 0x01000000 ? "1,8,10,20" : "0,8,10,20");
    kymo_assert_query(
        TRACE,
        "SELECT name, ts, text FROM events UNION ALL SELECT name, ts, value"
        " FROM counters",
        version < 0x02000000
            ? "tick,40,"
            : "tick,40,\nvalue,50,\"[1, 18446744073709551615]\"\nvalue,50,no end\uFFFD\n"
              "value,50,-5\nvalue,50,0.25");
    kymo_assert_query(TRACE, "SELECT name, ts FROM markers",
                      version == NEWEST ? "look here,60" : "");
    kymo_assert_no_losses(TRACE);
}

/* The records that were kept and lost, or -1 for both if the file is refused. */
static void import_and_count(gint64 *n_kept, gint64 *n_lost)
{
    const char *path = kymo_test_path(PROF);
    g_autoptr(GError) error = NULL;
    *n_kept = *n_lost = -1;
    if (!kymo_import(path, kymo_test_path(TRACE), NULL, NULL, &error)) {
        kymo_assert_contains(error->message, PROF);
        return;
    }
    g_autofree char *row = kymo_test_query(
        TRACE,
        "SELECT (SELECT sum(blocks + points) FROM threads) + (SELECT count(*) FROM switches),"
        " (SELECT ifnull(sum(count), 0) FROM losses)");
    *n_kept = g_ascii_strtoll(row, NULL, 10);
    *n_lost = g_ascii_strtoll(strchr(row, ',') + 1, NULL, 10);
}

static void test_cut_files_account_for_every_record(void)
{
    enum { N_BLOCKS = 5, N_RECORDS = N_BLOCKS + 6, STEP = 29 };
    for (guint32 version = 0x02000000; version <= NEWEST; version += 0x10000) {
        g_autoptr(GByteArray) file = kymo_easy_file_new(version, 1, N_BLOCKS, NULL);
        gint64 n_kept = -1, n_lost, n_before = -1;
        for (gsize size = 4 + (file->len - 5) % STEP; size < file->len; size += STEP) {
            save(file, size);
            import_and_count(&n_kept, &n_lost);
            g_assert_cmpint(n_kept, >=, n_before);
            if (n_kept >= 0)
                g_assert_cmpint(n_lost, ==, MAX(N_RECORDS - n_kept, 1));
            n_before = n_kept;
        }
        g_assert_cmpint(n_kept, >=, N_RECORDS - 1);
    }
}

static guint8 *find(const GByteArray *file, const char *text)
{
    return memmem(file->data, file->len, text, strlen(text));
}

static void test_damage_is_counted(void)
{
    enum { FIRST_RECORD = sizeof "Main" + 4 + 4 + 2, RECORD_ID = 16 };
    g_autoptr(GByteArray) file = kymo_easy_file_new(NEWEST, 1, 5, NULL);
    find(file, "Main")[FIRST_RECORD + RECORD_ID + 3] = 0x7f;
    find(file, "no end")[-10] = 13;
    g_byte_array_append(file, (const guint8 *)"more", 4);
    save(file, file->len);
    kymo_assert_query(PROF, "SELECT count(*) FROM blocks", "4");
    kymo_assert_query(PROF, "SELECT reason, count FROM losses ORDER BY 1",
                      "a record is damaged,2\nthe file does not end where its counts say,1");

    file->data[7] = 3;
    save(file, file->len);
    g_autoptr(KymoTestRun) run = kymo_test_kymo("info", PROF);
    kymo_assert_refused(run, PROF ": is from easy_profiler 3.1.0");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(kymo_easy_versions); i++) {
        g_autofree char *path = g_strdup_printf("/easy-import/version/%08x", kymo_easy_versions[i]);
        g_test_add_data_func(path, &kymo_easy_versions[i], test_version);
    }
    g_test_add_func("/easy-import/cut-files-account-for-every-record",
                    test_cut_files_account_for_every_record);
    g_test_add_func("/easy-import/damage-is-counted", test_damage_is_counted);
    return g_test_run();
}
