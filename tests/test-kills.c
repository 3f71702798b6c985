/* Random programs and their recorders, killed at random points, against a naive model. */
#include "sdk/probe/spool.h"
#include "tests/proof/replay.h"
#include "tests/proof/seeds.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <poll.h>
#include <signal.h>

typedef struct {
    guint32 seed;
    GRand *random;
    int n_threads;
    GSubprocess *program;
    int recorder; /* a pidfd */
} Run;

/* NULL if there is none. (transfer full) */
static char *find_spool(void)
{
    g_autoptr(GDir) entries = g_dir_open(kymo_test_path("spools"), 0, NULL);
    const char *name = g_dir_read_name(entries);
    return name ? g_build_filename(kymo_test_path("spools"), name, NULL) : NULL;
}

static int open_recorder(void)
{
    g_autofree char *spool = find_spool();
    g_assert_nonnull(spool);
    int fd = open(spool, O_RDONLY | O_CLOEXEC);
    guint32 word = 0;
    g_assert_cmpint(pread(fd, &word, sizeof word, offsetof(KymoSpool, recorder)), ==, sizeof word);
    close(fd);
    int recorder = (int)syscall(SYS_pidfd_open, word & FUTEX_TID_MASK, 0);
    g_assert_cmpint(recorder, >=, 0);
    return recorder;
}

/* Returns as the program passes a random step. */
static Run start(gconstpointer seed, gboolean drops)
{
    static const KymoScriptProgress zeros[KYMO_SCRIPT_THREADS];
    static const char *const buffers[] = {"128K", "256K", "1M"};
    Run run = {.seed = GPOINTER_TO_UINT(seed),
               .random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed))};
    run.n_threads = g_rand_int_range(run.random, 1, KYMO_SCRIPT_THREADS + 1);
    g_assert_true(g_file_set_contents_full(kymo_test_path("progress"), (const char *)zeros,
                                           sizeof zeros, 0, 0600, NULL));
    g_assert_no_errno(g_mkdir_with_parents(kymo_test_path("spools"), 0700));

    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_subprocess_launcher_set_cwd(launcher, kymo_test_folder());
    g_subprocess_launcher_setenv(launcher, "KYMO_OUTPUT", "run.kymo", TRUE);
    g_subprocess_launcher_setenv(launcher, "KYMO_SPOOL_DIR", kymo_test_path("spools"), TRUE);
    g_subprocess_launcher_setenv(launcher, "KYMO_BUFFER", buffers[run.seed % G_N_ELEMENTS(buffers)],
                                 TRUE);
    g_subprocess_launcher_setenv(launcher, "KYMO_DROP", drops ? "1" : "0", TRUE);
    if (run.seed % 4 == 0)
        g_subprocess_launcher_setenv(launcher, "KYMO_CLOCK", "monotonic", TRUE);
    g_autofree char *words = g_strdup_printf("%u %d %d", run.seed, run.n_threads,
                                             g_rand_int_range(run.random, 1, KYMO_SCRIPT_STEPS));
    g_auto(GStrv) numbers = g_strsplit(words, " ", -1);
    g_autoptr(GError) error = NULL;
    run.program = g_subprocess_launcher_spawn(launcher, &error, kymo_test_program("random-program"),
                                              numbers[0], numbers[1], numbers[2], "progress", NULL);
    g_assert_no_error(error);
    char cue;
    g_assert_cmpint(
        g_input_stream_read(g_subprocess_get_stdout_pipe(run.program), &cue, 1, NULL, NULL), ==, 1);
    run.recorder = open_recorder();
    return run;
}

static void linger(const Run *run)
{
    g_usleep(g_rand_int_range(run->random, 0, 1 << g_rand_int_range(run->random, 1, 15)));
}

static void kill_recorder(const Run *run)
{
    syscall(SYS_pidfd_send_signal, run->recorder, SIGKILL, NULL, 0);
}

static void wait_for_both(const Run *run)
{
    g_assert_true(g_subprocess_wait(run->program, NULL, NULL));
    g_assert_cmpint(poll(&(struct pollfd){run->recorder, POLLIN, 0}, 1, -1), ==, 1);
}

/* The number of a thread's records that are counted as lost; tid 0 for those of no thread. */
static gint64 count_losses(KymoTrace *trace, int tid, gint64 *first_ns)
{
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(kymo_trace_get_database(trace),
                        "SELECT sum(count), min(ts) FROM losses WHERE ifnull(tid, 0) = ?"
                        " AND reason != 'a label or argument came outside any recorded block'",
                        NULL);
    sqlite3_bind_int(row, 1, tid);
    g_assert_true(kymo_db_step(row, NULL));
    gint64 count = sqlite3_column_int64(row, 0);
    *first_ns = count > 0 ? sqlite3_column_int64(row, 1) : G_MAXINT64;
    return count;
}

static void check_trace(Run *run, gboolean may_lose)
{
    g_autofree char *spool = find_spool(), *bytes = NULL;
    g_assert_null(spool);
    g_assert_true(g_file_get_contents(kymo_test_path("progress"), &bytes, NULL, NULL));
    KymoScriptProgress progress[KYMO_SCRIPT_THREADS];
    memcpy(progress, bytes, sizeof progress);
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoTrace) trace = kymo_trace_open(kymo_test_path("run.kymo"), &error);
    g_assert_no_error(error);
    g_assert_true(kymo_trace_get_info(trace)->finished);

    /* A thread that never got a chunk has its losses counted for the whole process. */
    gint64 first_ns, n_shared = count_losses(trace, 0, &first_ns), n_unexplained = 0;
    g_assert_true(may_lose || n_shared == 0);
    for (int i = 0; i < run->n_threads && progress[i].tid != 0; i++) {
        gint64 n_lost = count_losses(trace, progress[i].tid, &first_ns);
        g_assert_true(may_lose || n_lost == 0);
        KymoShortfall shortfall =
            kymo_check_replay(trace, kymo_script_start(run->seed, i), &progress[i],
                              n_shared > 0 ? G_MININT64 : first_ns);
        g_test_message("thread %d: %d steps, %" G_GINT64_FORMAT " records lost", i,
                       progress[i].n_done, n_lost);
        n_unexplained += MAX(shortfall.n_missing - n_lost, 0);
        if (n_lost > 0) /* the step in progress may have been counted */
            g_assert_cmpint(n_lost, <=, shortfall.n_missing + shortfall.n_missing_notes + 1);
    }
    g_assert_cmpint(n_unexplained, <=, n_shared);
    close(run->recorder);
    g_object_unref(run->program);
    g_rand_free(run->random);
}

static void recover_and_check(Run *run, gboolean may_lose)
{
    wait_for_both(run);
    g_free(kymo_test_kymo_output("recover", "run.kymo"));
    /* A recorder that dies just after finishing the trace leaves its spool to the next one. */
    g_autofree char *spools = g_strconcat("KYMO_SPOOL_DIR=", kymo_test_path("spools"), NULL);
    g_free(
        kymo_test_output(KYMO_WORDS(kymo_test_program("random-program"), "0", "0", "0", "progress"),
                         KYMO_WORDS(spools, "KYMO_OUTPUT=next.kymo")));
    g_assert_true(g_file_test(kymo_test_path("next.kymo"), G_FILE_TEST_EXISTS));
    check_trace(run, may_lose);
}

static void kill_program_and_check(gconstpointer seed, gboolean drops)
{
    Run run = start(seed, drops);
    g_subprocess_force_exit(run.program);
    wait_for_both(&run);
    check_trace(&run, drops);
}

static void test_program_killed(gconstpointer seed)
{
    kill_program_and_check(seed, FALSE);
}

static void test_dropping_program_killed(gconstpointer seed)
{
    kill_program_and_check(seed, TRUE);
}

static void test_program_then_recorder_killed(gconstpointer seed)
{
    Run run = start(seed, FALSE);
    g_subprocess_force_exit(run.program);
    g_assert_true(g_subprocess_wait(run.program, NULL, NULL));
    linger(&run);
    kill_recorder(&run);
    recover_and_check(&run, FALSE);
}

static void test_recorder_then_program_killed(gconstpointer seed)
{
    Run run = start(seed, FALSE);
    kill_recorder(&run);
    linger(&run);
    g_subprocess_force_exit(run.program);
    recover_and_check(&run, TRUE);
}

static void test_recorder_killed(gconstpointer seed)
{
    Run run = start(seed, FALSE);
    linger(&run);
    kill_recorder(&run);
    g_assert_true(g_output_stream_close(g_subprocess_get_stdin_pipe(run.program), NULL, NULL));
    g_assert_true(g_subprocess_wait_check(run.program, NULL, NULL));
    recover_and_check(&run, TRUE);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_test_add_seeds("/kills/program-loses-nothing", 12, test_program_killed);
    kymo_test_add_seeds("/kills/dropping-program-counts-its-losses", 6,
                        test_dropping_program_killed);
    kymo_test_add_seeds("/kills/program-then-recorder-loses-nothing", 12,
                        test_program_then_recorder_killed);
    kymo_test_add_seeds("/kills/recorder-then-program-counts-its-losses", 12,
                        test_recorder_then_program_killed);
    kymo_test_add_seeds("/kills/recorder-alone-counts-its-losses", 9, test_recorder_killed);
    return g_test_run();
}
