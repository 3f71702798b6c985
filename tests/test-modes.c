/* Descriptors' modes, from a site's option, a flags file and `kymo ctl`. */
#include "tests/proof/seeds.h"
#include "tests/support/puppet.h"

#define TREE_SQL "SELECT name, depth, text FROM blocks ORDER BY id"

static char *keep_lines(char **lines, const char *prefix)
{
    GString *kept = g_string_new(NULL);
    for (; *lines != NULL; lines++)
        if (g_str_has_prefix(*lines, prefix))
            g_string_append_printf(kept, "%s%s", kept->len ? "\n" : "", *lines + strlen(prefix));
    return g_string_free(kept, FALSE);
}

static void test_random_trees_match_the_rules(gconstpointer data)
{
    const guint number = GPOINTER_TO_UINT(data);
    g_autofree char *seed = g_strdup_printf("%u", number);
    g_autofree char *told =
        kymo_test_output(KYMO_WORDS(kymo_test_program("random-modes"), seed),
                         KYMO_WORDS(TO_TRACE, number % 2 ? "KYMO_CLOCK=monotonic" : NULL));
    g_auto(GStrv) lines = g_strsplit(told, "\n", -1);
    g_autofree char *blocks = keep_lines(lines, "b,"), *events = keep_lines(lines, "e,");
    kymo_assert_query(TRACE, TREE_SQL, blocks);
    kymo_assert_query(TRACE, "SELECT name FROM events", events);
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE unfinished", "0");
    kymo_assert_no_losses(TRACE);
}

static void test_flags_file_has_every_mode(void)
{
    static const struct {
        const char *rules, *blocks, *events_and_args;
    } cases[] = {
        {"disable-with-children inner\n", "outer,0,outer", "0,0"},
        {"Enable-Without-Children inner\r\nenable detail\n",
         "outer,0,outer\ndetail,1,detail\ninner,1,inner", "0,0"},
        {"disable-with-children outer\nforce core\nforce event\n", "core,0,core", "1,1"},
        {"enable-without-children outer\nforce-without-children inner\nforce leaf\n",
         "outer,0,outer\ninner,1,inner\nleaf,2,", "0,0"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        kymo_test_write("flags", cases[i].rules);
        kymo_test_run_quietly(KYMO_RECORD("--flags", "flags", kymo_test_program("puppet"), "tree"),
                              NULL);
        kymo_assert_query(TRACE, TREE_SQL, cases[i].blocks);
        kymo_assert_query(TRACE, "SELECT (SELECT count(*) FROM events), count(*) FROM args",
                          cases[i].events_and_args);
    }
    kymo_assert_query(TRACE, "SELECT name, mode FROM descriptors WHERE mode != 'on'",
                      "outer,on-without-children\ndetail,off\ninner,forced-without-children\n"
                      "leaf,forced");
}

static void test_hiding_ends_after_a_jump_or_a_crossing(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS(TO_TRACE));
    kymo_test_pull(puppet, "j");
    kymo_test_dismiss(puppet);
    kymo_assert_query(TRACE, "SELECT name, depth, unfinished FROM blocks ORDER BY id",
                      "catcher,0,0\nhider,0,0\ncrosser,1,0");
    kymo_assert_query(TRACE, "SELECT name FROM events", "after jump\nafter crossing");
}

static void toggle_at_random(KymoControl *control)
{
    static const char *const globs[] = {"nest a", "nest b", "nest c", "nest d", "nest [ac]", "n*"};
    g_autoptr(GError) error = NULL;
    /* Blocks that are on are what can break, so they come up more often. */
    int mode = g_test_rand_int_range(-3, KYMO_N_MODES);
    kymo_control_add_rule(control, kymo_modes[MAX(mode, 0)].mode,
                          globs[g_test_rand_int_range(0, G_N_ELEMENTS(globs))], NULL, &error);
    if (error == NULL && g_test_rand_int_range(0, 10) == 0 && kymo_control_stop(control, &error))
        kymo_program_free(kymo_control_start(control, NULL, &error));
    g_assert_no_error(error);
    g_usleep(300);
}

static void test_toggling_never_breaks_nesting(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS(TO_TRACE));
    g_autoptr(KymoControl) control = kymo_test_attach(NULL, puppet);
    kymo_test_pull(puppet, "c");
    for (int i = 0; i < 1500; i++)
        toggle_at_random(control);
    kymo_test_ctl(puppet, "enable", "*");
    kymo_test_pull(puppet, "C");
    kymo_test_dismiss(puppet);

    kymo_assert_no_losses(TRACE);
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE unfinished OR text IS NOT name",
                      "0");
    kymo_assert_query(TRACE,
                      "WITH b AS MATERIALIZED (SELECT id, parent_id, name, ts, dur FROM blocks)"
                      " SELECT count(*) FROM b child JOIN b parent ON child.parent_id = parent.id"
                      " WHERE child.name <= parent.name OR child.ts < parent.ts"
                      " OR child.ts + child.dur > parent.ts + parent.dur",
                      "0");
    /* No thread is left hiding, or inside a block. */
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE name = 'last' AND depth = 0", "16");
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE name = 'nest d' AND depth = 4",
                      "32");
    /* The changes did meet open blocks. */
    g_assert_cmpint(kymo_test_query_number(
                        TRACE, "SELECT count(*) FROM blocks WHERE name = 'nest d' AND depth < 3"),
                    >, 0);
    kymo_assert_query(TRACE,
                      "SELECT count(*) > 300, sum(previous != before) FROM (SELECT previous,"
                      " lag(mode) OVER (PARTITION BY descriptor ORDER BY ts) AS before"
                      " FROM flag_changes WHERE descriptor)",
                      "1,0");
}

int main(int argc, char **argv)
{
    kymo_test_init_control(&argc, &argv);
    kymo_test_add_seeds("/modes/random-trees-match-the-rules", 4,
                        test_random_trees_match_the_rules);
    g_test_add_func("/modes/flags-file-has-every-mode", test_flags_file_has_every_mode);
    g_test_add_func("/modes/hiding-ends-after-a-jump-or-a-crossing",
                    test_hiding_ends_after_a_jump_or_a_crossing);
    g_test_add_func("/modes/toggling-never-breaks-nesting", test_toggling_never_breaks_nesting);
    return g_test_run();
}
