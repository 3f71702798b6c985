#include "tests/support/support.h"

#include <zstd.h>

/* Files around the chunk size, in a folder and a subfolder. Gives them joined in order of name. */
static GString *make_input(void)
{
    static const struct {
        const char *name;
        int size;
    } files[] = {{"in/a", 0}, {"in/b", 131072}, {"in/c/d", 3000001}, {"in/e", 17}};
    g_assert_cmpint(g_mkdir_with_parents(kymo_test_path("in/c"), 0700), ==, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    GString *all = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        gsize start = all->len;
        for (int j = 0; j < files[i].size; j++)
            g_string_append_c(all, (char)g_rand_int_range(random, 0, 8));
        g_assert_true(g_file_set_contents(kymo_test_path(files[i].name), all->str + start,
                                          files[i].size, NULL));
    }
    return all;
}

static void test_output_decompresses_to_its_input(void)
{
    g_autoptr(GString) input = make_input();
    const char *trace =
        kymo_test_record("run.kymo", KYMO_WORDS("sh", "-c", "exec \"$0\" -l 2 -j 4 in > out.zst",
                                                kymo_test_program("compress")));
    g_autofree char *frames = NULL, *restored = g_malloc(input->len + 1);
    gsize size = 0;
    g_assert_true(g_file_get_contents(kymo_test_path("out.zst"), &frames, &size, NULL));
    g_assert_cmpuint(size, <, input->len / 2);
    size = ZSTD_decompress(restored, input->len + 1, frames, size);
    g_assert_false(ZSTD_isError(size));
    g_assert_cmpmem(restored, size, input->str, input->len);

    kymo_assert_query(trace, "SELECT text FROM blocks WHERE name = 'read_file' ORDER BY ts",
                      "in/a\nin/b\nin/c/d\nin/e");
    kymo_assert_query(trace, "SELECT sum(value) FROM args WHERE name = 'read'", "3131090");
    kymo_assert_query(trace, "SELECT count(DISTINCT thread) FROM blocks", "6");
}

static void test_benchmarks_take_their_level(void)
{
    g_autoptr(GString) input = make_input();
    const char *trace = kymo_test_path("run.kymo");
    g_free(kymo_test_output(KYMO_WORDS(kymo_test_program("compress-bench"), "--time", "0.05",
                                       "--processes", "1", "-o", trace),
                            KYMO_WORDS("COMPRESS_LEVEL=2", "COMPRESS_PATH=in")));
    kymo_assert_query(trace, "SELECT count(*), count(failure) FROM benchmarks", "4,0");
    kymo_assert_query(trace, "SELECT DISTINCT value FROM args WHERE key = 'level'", "2");
}

static void test_game_loads_tiles_and_has_a_slow_frame(void)
{
    const char *trace =
        kymo_test_record("run.kymo", KYMO_WORDS(kymo_test_program("game"), "20", "last.pgm"));
    g_assert_true(g_file_test(kymo_test_path("last.pgm"), G_FILE_TEST_EXISTS));
    kymo_assert_query(trace, "SELECT count(*), (SELECT count(*) FROM losses) FROM frames", "20,0");
    kymo_assert_query(trace, "SELECT text FROM spans ORDER BY ts LIMIT 1", "\"hills 0,0\"");
    kymo_assert_query(trace,
                      "SELECT number FROM frames f, counters c WHERE c.name = 'startled birds'"
                      " AND value > 1000 AND c.ts BETWEEN f.ts AND f.ts + f.dur",
                      "12");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/example/output-decompresses-to-its-input",
                    test_output_decompresses_to_its_input);
    g_test_add_func("/example/benchmarks-take-their-level", test_benchmarks_take_their_level);
    g_test_add_func("/example/game-loads-tiles-and-has-a-slow-frame",
                    test_game_loads_tiles_and_has_a_slow_frame);
    return g_test_run();
}
