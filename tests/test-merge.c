/* kymo merge, on random stories, on real programs and on a real MPI job. */
#include "schema/flight.h"
#include "tests/proof/expected.h"
#include "tests/proof/seeds.h"
#include "tests/support/support.h"

#define WALL_NS G_GINT64_CONSTANT(1700000000000000000)

typedef struct {
    const char *clock;
    gint64 monotonic_ns, wall_ns; /* at its start; the wall clock counts from WALL_NS */
    int pid;
    gboolean is_flight;
} Origin;

static KymoStory *write_story(const char *name, guint32 seed, Origin origin)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    KymoWriter *writer = kymo_story_create_writer(kymo_test_path(name));
    kymo_writer_set_meta(writer, "monotonic_clock", KYMO_STRING(origin.clock));
    kymo_writer_set_meta(writer, "monotonic_start_ns", KYMO_INT(origin.monotonic_ns));
    kymo_writer_set_meta(writer, "wall_start_ns", KYMO_INT(WALL_NS + origin.wall_ns));
    KymoStory *story = kymo_story_new(seed, kymo_story_random_shape(random, origin.pid), writer);
    kymo_story_write_random(story, origin.is_flight ? 400 : g_rand_int_range(random, 20, 150));
    story->is_flight = origin.is_flight;
    if (origin.is_flight) {
        g_assert_true(kymo_writer_start_flight(writer, NULL));
        kymo_writer_keep_newest(writer, 110 << 10);
        g_assert_cmpint(kymo_writer_get_meta(writer, "start_ns", 0), >, 0);
    }
    kymo_story_finish(story, writer, kymo_test_path(name));
    return story;
}

static void write_plain(const char *name, Origin origin)
{
    kymo_story_free(write_story(name, 1, origin));
}

static void assert_merges(const char *saying, const char *const *argv)
{
    g_autofree char *out = kymo_test_output(argv, NULL);
    kymo_assert_contains(out, saying);
}

#define merge_saying(saying, ...) \
    assert_merges(saying, KYMO_WORDS(kymo_test_program("kymo"), "merge", "-o", __VA_ARGS__))

static void test_agrees_with_a_scan(gconstpointer data)
{
    /* The wall clock of each machine was set between its two traces, which must not matter. */
    guint32 seed = 4 * GPOINTER_TO_UINT(data);
    g_autoptr(KymoStory) a = write_story("a", seed, (Origin){"one", 5000, 0, 100, FALSE});
    g_autoptr(KymoStory) b = write_story("b", seed + 1, (Origin){"two", 70, 900, 200, FALSE});
    g_autoptr(KymoStory) c = write_story("c", seed + 2, (Origin){"one", 4700, 55555, 300, TRUE});
    g_autoptr(KymoStory) d = write_story("d", seed + 3, (Origin){"two", 95, -77777, 400, FALSE});
    a->shift_ns = 300;
    merge_saying("Time axis: the monotonic clock", "ac", "a", "c");
    kymo_check_trace(kymo_test_path("ac"), (KymoStory *[]){a, c, NULL}, 20);

    b->shift_ns = a->shift_ns + 900;
    d->shift_ns = b->shift_ns + 25;
    merge_saying("Time axis: wall clocks across 2 machines", "all", "a", "b", "c", "d");
    kymo_check_trace(kymo_test_path("all"), (KymoStory *[]){a, b, c, d, NULL}, 30);

    /* c and d share no clock, but each shares one with the trace that comes after them. */
    merge_saying("wall clocks", "ab", "a", "b");
    merge_saying("Merged 4 processes", "again", "c", "d", "ab");
    kymo_check_trace(kymo_test_path("again"), (KymoStory *[]){a, b, c, d, NULL}, 30);
    kymo_assert_query("again", "SELECT pid, value FROM environment WHERE key = 'time axis'",
                      ",\"wall clocks across 2 machines or boots, monotonic within each\"");
}

static void test_equal_pids_lose_nothing(void)
{
    const char *const hosts[] = {"x", "y"};
    for (int i = 0; i < 2; i++) {
        write_plain(hosts[i], (Origin){hosts[i], 0, (gint64)i * 1000, 100, FALSE});
        g_autofree char *sql = g_strdup_printf(
            "INSERT INTO environment VALUES (NULL, 'os', 'kernel', 'same'),"
            " (NULL, 'os', 'cpu', 'cpu %d'), (100, 'os', 'cpu', 'own %d'),"
            " (NULL, 'os', 'cores', '%d');"
            "INSERT INTO losses VALUES (100, 100, 5, %d, 'why', 2), (NULL, NULL, 0, 9, 'all', 0);"
            "INSERT INTO benchmark_metrics VALUES ('sort', 'hits', 0.25, 'ratio', 0);"
            "INSERT INTO benchmark_samples (benchmark, pid, iterations, dur)"
            " VALUES ('sort', 100, 1, %d), ('sort', 7, 1, 50);"
            "INSERT INTO benchmarks (name, failure, traced_iterations) VALUES ('sort', "
            "nullif('%s', 'x'), 3)",
            i, i, i + 1, i + 1, i + 10, hosts[i]);
        kymo_test_edit_trace(hosts[i], sql);
    }
    merge_saying("numbered from 5000001: 2", "both", "x", "y");
    kymo_assert_query("both",
                      "SELECT pid, key, value FROM environment WHERE section = 'os' ORDER BY 1, 2",
                      ",kernel,same\n100,cores,1\n100,cpu,own 0\n100,cpu (x),cpu 0\n"
                      "5000001,cores,2\n5000001,cpu,own 1\n5000001,cpu (y),cpu 1");
    kymo_assert_query("both", "SELECT pid, value FROM environment WHERE key = 'recorded as pid'",
                      "5000001,100");
    kymo_assert_query("both", "SELECT pid, tid, ts, count FROM losses ORDER BY ts",
                      ",,0,9\n100,100,5,1\n,,1000,9\n5000001,5000001,1005,2");
    kymo_assert_query("both", "SELECT pid, dur FROM benchmark_samples ORDER BY 1",
                      "7,50\n100,10\n5000001,11\n5000002,50");
    kymo_assert_query("both", "SELECT name, failure, traced_iterations FROM benchmarks",
                      "sort,y,6");
    kymo_assert_query("both", "SELECT value FROM benchmark_metrics", "0.25\n0.25");
    kymo_assert_query(
        "both", "SELECT count(DISTINCT pid), sum(pid = 100) * 2 = count(*) FROM blocks", "2,1");
}

static void test_dropped_part_of_a_flight_is_shown(void)
{
    write_plain("flight", (Origin){"one", 0, 0, 100, TRUE});
    write_plain("early", (Origin){"one", 7, 7, 200, FALSE});
    write_plain("earlier", (Origin){"one", 2, 2, 300, FALSE});
    static const char losses[] =
        "SELECT pid, min(ts), max(ts + dur), sum(count) FROM losses GROUP BY 1";
    static const char dropped[] =
        "SELECT 100, %d, value, sum(next_ordinal - blocks) FROM threads, meta"
        " WHERE key = 'start_ns'";
    merge_saying("Merged", "alone", "flight");
    kymo_assert_query("alone", losses, "");
    for (int i = 0; i < 2; i++) {
        merge_saying("Merged", i ? "three" : "two", i ? "two" : "flight", i ? "earlier" : "early");
        g_autofree char *sql = g_strdup_printf(dropped, i ? 2 : 7);
        g_autofree char *expected = kymo_test_query("flight", sql);
        kymo_assert_query(i ? "three" : "two", losses, expected);
    }
}

static char *dup_folder_digest(void)
{
    return kymo_test_output(KYMO_WORDS("sh", "-c", "sha256sum * | sort"), NULL);
}

static void assert_refused(const char *output, const char *first, const char *second,
                           const char *saying)
{
    g_autofree char *before = dup_folder_digest();
    g_autoptr(KymoTestRun) run = kymo_test_kymo("merge", "-o", output, first, second);
    kymo_assert_refused(run, saying);
    g_autofree char *after = dup_folder_digest();
    g_assert_cmpstr(after, ==, before);
}

static void test_refusals_change_nothing(void)
{
    write_plain("a", (Origin){"one", 0, 0, 100, FALSE});
    write_plain("b", (Origin){"one", 9, 9, 200, FALSE});
    write_plain("ancient", (Origin){"two", 0, -WALL_NS / 2, 300, FALSE});
    merge_saying("Merged", "ab", "a", "b");
    g_free(kymo_test_output(
        KYMO_WORDS("sh", "-c",
                   "for name in copy ab.old unfinished damaged gapped; do cp b $name; done;"
                   "head -c 9000 b > short; echo notes > notes; ln -s a link"),
        NULL));
    kymo_test_edit_trace("unfinished", "DELETE FROM meta WHERE key = 'finished'");
    kymo_test_edit_trace("damaged", "UPDATE nodes SET data = x'00'");
    kymo_test_edit_trace("gapped", "DELETE FROM nodes WHERE stream = 1 AND level = 0 AND seq = 1");

    assert_refused("out", "a", "a", "a: has the same recording as a");
    assert_refused("out", "b", "copy", "copy: has the same recording as b");
    assert_refused("out", "ab", "b", "b: has the same recording as ab");
    assert_refused("out", "a", "unfinished", "unfinished: the recording is not finished");
    assert_refused("out", "a", "ancient", "ancient: its clock is unset, or more than a year");
    kymo_test_write("early", "[{\"ph\":\"X\",\"name\":\"a\",\"pid\":1,\"ts\":1,\"dur\":1}]");
    kymo_test_write("late", "[{\"ph\":\"X\",\"name\":\"a\",\"pid\":2,\"ts\":5,\"dur\":1}]");
    merge_saying("the files have no dates, so each starts at 0", "undated", "early", "late");
    assert_refused("out", "early", "a", "early: its clock is unset");
    assert_refused("out", "a", "missing", "missing: No such file");
    assert_refused("out", "a", "notes", "notes: not a Kymo trace");
    assert_refused("out", "a", "short", "short: the file is truncated");
    assert_refused("ab", "a", "damaged", "damaged: the trace is damaged");
    assert_refused("ab", "a", "gapped", "gapped: the trace is damaged");
    assert_refused("a", "a", "b", "a: the output would replace this input");
    assert_refused("link", "b", "a", "a: the output would replace this input");
    assert_refused("ab", "a", "ab.old", "ab.old: the output would replace this input");
    assert_refused("notes", "a", "b", "notes: will not replace");
    g_autoptr(KymoTestRun) run = kymo_test_kymo("merge", "a", "b");
    kymo_assert_refused(run, "-o FILE");
}

static void test_earlier_output_is_kept(void)
{
    write_plain("a", (Origin){"one", 0, 0, 100, FALSE});
    write_plain("b", (Origin){"one", 9, 9, 200, FALSE});
    merge_saying("Merged 1 process into", "out", "a");
    merge_saying("Merged 2 processes into", "out", "a", "b");
    kymo_assert_query("out.old", "SELECT pid FROM processes", "100");
    kymo_assert_query("out", "SELECT pid FROM processes", "100\n200");
}

static void test_mpi_job(void)
{
    if (!HAS_MPI) {
        g_test_skip("Open MPI's mpicc and mpirun are not installed");
        return;
    }
    /* hwloc would look for graphics cards on the X servers of other suites, and die with them. */
    g_autofree char *temporary = g_strconcat("TMPDIR=", kymo_test_folder(), NULL);
    g_free(kymo_test_output(
        KYMO_WORDS("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n",
                   "4", "--mca", "plm", "isolated", "--mca", "pml", "ob1", "--mca", "btl",
                   "self,vader", "--mca", "osc", "sm", "--mca", "oob_tcp_if_include", "lo", "--mca",
                   "mpi_yield_when_idle", "1", "-x", "KYMO_OUTPUT=rank-%p.kymo",
                   kymo_test_program("mpi-ranks")),
        KYMO_WORDS(temporary, "ASAN_OPTIONS=detect_leaks=0", "HWLOC_COMPONENTS=-gl")));
    assert_merges(
        "Merged 4 processes into job.kymo\nTime axis: the monotonic clock",
        KYMO_WORDS("sh", "-c", "\"$0\" merge -o job.kymo rank-*.kymo", kymo_test_program("kymo")));
    kymo_assert_query("job.kymo",
                      "SELECT group_concat(substr(thread, 6), '')"
                      " FROM (SELECT thread FROM blocks WHERE name = 'turn' ORDER BY ts)",
                      "012301230123");
    kymo_assert_query("job.kymo", "SELECT thread, count(*) FROM blocks GROUP BY 1",
                      "rank 0,18\nrank 1,18\nrank 2,18\nrank 3,18");
    g_free(kymo_test_kymo_output("render", "job.kymo", "--view", "timeline", "-o", "job.png"));
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_test_add_seeds("/merge/agrees-with-a-scan", 5, test_agrees_with_a_scan);
    g_test_add_func("/merge/equal-pids-lose-nothing", test_equal_pids_lose_nothing);
    g_test_add_func("/merge/dropped-part-of-a-flight-is-shown",
                    test_dropped_part_of_a_flight_is_shown);
    g_test_add_func("/merge/refusals-change-nothing", test_refusals_change_nothing);
    g_test_add_func("/merge/earlier-output-is-kept", test_earlier_output_is_kept);
    g_test_add_func("/merge/mpi-ranks-share-one-axis", test_mpi_job);
    return g_test_run();
}
