#include "viewer/cli/ab-side.h"

#include "schema/arrival.h"
#include "schema/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

enum { SHOWN_OUTPUT_BYTES = 200 };

#define RUN(side, error, sql, ...) \
    kymo_statements_run((side)->statements, error, sql, KYMO_PARAMETERS(__VA_ARGS__))

/* A shell would add its start-up to every timing, so one runs only if the command needs it. */
static void add_command(GStrvBuilder *words, const char *command, gboolean takes_more)
{
    g_auto(GStrv) simple = NULL;
    g_autofree char *program = NULL;
    if (strpbrk(command, "|&;<>()$`*?[]#~{}!\n") == NULL &&
        g_shell_parse_argv(command, NULL, &simple, NULL) && strchr(simple[0], '=') == NULL)
        program = g_find_program_in_path(simple[0]);
    if (program != NULL && !g_str_has_suffix(program, ".sh")) {
        g_strv_builder_addv(words, (const char **)simple);
        return;
    }
    g_autofree char *script = g_strconcat(command, takes_more ? " \"$@\"" : "", NULL);
    g_strv_builder_add_many(words, "/bin/sh", "-c", script, "sh", NULL);
}

KymoChild kymo_ab_side_prepare(const KymoAbSide *side, const char *trace, const char *const *more)
{
    static const char *const unrecorded[] = {"KYMO_SPOOL", "KYMO_OUTPUT", NULL};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (trace != NULL) {
        /* To `kymo record`, a percent sign starts a pattern. */
        g_autoptr(GString) output = g_string_new(trace);
        g_string_replace(output, "%", "%%", 0);
        g_strv_builder_add_many(builder, "/proc/self/exe", "record", "-o", output->str, "--", NULL);
    }
    add_command(builder, side->command, more != NULL);
    if (more != NULL)
        g_strv_builder_addv(builder, (const char **)more);
    char **words = g_strv_builder_end(builder);
    return (KymoChild){.path = words[0],
                       .arguments = words,
                       .settings = unrecorded,
                       .output_fd = side->null_fd,
                       .has_own_group = true};
}

/* The last thing that the command said, as ": TEXT". */
static char *quote_output(int fd)
{
    char tail[4 * SHOWN_OUTPUT_BYTES] = "";
    off_t size = lseek(fd, 0, SEEK_END);
    if (pread(fd, tail, sizeof tail - 1, MAX(size - (off_t)sizeof tail + 1, 0)) < 0)
        return g_strdup("");
    g_auto(GStrv) lines = g_strsplit(tail, "\n", -1);
    for (guint i = g_strv_length(lines); i > 0; i--)
        if (*lines[i - 1] != '\0' &&
            strstr(lines[i - 1], " is empty: the command ran nothing") == NULL)
            return g_strdup_printf(": %.*s", SHOWN_OUTPUT_BYTES, lines[i - 1]);
    return g_strdup("");
}

static gboolean read_names(KymoAbSide *side, const char *sql, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(side->db, sql, error);
    while (row != NULL && kymo_db_step(row, error))
        g_ptr_array_add(side->names, kymo_db_dup_text(row, 0));
    return *error == NULL;
}

static gboolean read_listed_names(KymoAbSide *side, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (**line != '\0' && !g_str_has_prefix(*line, "kymo: "))
            g_ptr_array_add(side->names, g_strdup(*line));
    return TRUE;
}

static gboolean find_kind(KymoAbSide *side, gboolean is_harness, const char *listing,
                          const char *google_output, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        side->db, "SELECT count(*), count(instructions) FROM benchmark_samples", error);
    if (row == NULL || !kymo_db_step(row, error))
        return FALSE;
    if (sqlite3_column_int64(row, 1) > 0) {
        side->kind = KYMO_AB_COUNTED;
    } else if (is_harness) {
        side->kind = KYMO_AB_HARNESS;
        return read_names(side, "SELECT name FROM benchmarks ORDER BY rowid", error);
    } else if (g_remove(google_output) == 0 || strstr(side->command, "--benchmark_") != NULL) {
        side->kind = KYMO_AB_GOOGLE;
        return read_listed_names(side, listing, error);
    } else if (sqlite3_column_int64(row, 0) > 0) {
        side->kind = KYMO_AB_PLAIN;
    }
    return TRUE;
}

static gboolean open_trace(KymoAbSide *side, const char *path, GError **error)
{
    if (kymo_await_trace(path, error))
        side->db = kymo_db_open(path, SQLITE_OPEN_READWRITE, error);
    if (side->db == NULL)
        return FALSE;
    side->statements = kymo_statements_new(side->db);
    side->trace = kymo_trace_new_for_database(side->db, error);
    return side->trace != NULL && kymo_db_exec(side->db, "BEGIN", error);
}

/* A program of Google Benchmark reads its options from the environment too. Told to list its
 * benchmarks, it gives itself away by creating its output. */
static void run_survey(KymoJob *job, KymoChild *child, const char *google_output)
{
    g_setenv("BENCHMARK_LIST_TESTS", "true", TRUE);
    g_setenv("BENCHMARK_OUT", google_output, TRUE);
    kymo_jobs_run(&job, &child, 1);
    g_unsetenv("BENCHMARK_LIST_TESTS");
    g_unsetenv("BENCHMARK_OUT");
}

gboolean kymo_ab_side_survey(KymoAbSide *side, const char *path, gboolean finds_kind,
                             int64_t budget_ns, GError **error)
{
    g_autofree char *listing = g_build_filename(side->scratch, "output", NULL);
    g_autofree char *google_output = g_build_filename(side->scratch, "listed.json", NULL);
    side->names = g_ptr_array_new_with_free_func(g_free);
    side->null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    int output_fd = open(listing, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output_fd < 0 || side->null_fd < 0)
        return kymo_fail_with_errno(error, listing, errno);
    KymoJob job = {.kind = KYMO_JOB_SURVEY, .budget_ns = budget_ns, .timeout_ns = side->timeout_ns};
    KymoChild child = kymo_ab_side_prepare(side, path, NULL);
    child.output_fd = output_fd;
    if (finds_kind)
        run_survey(&job, &child, google_output);
    else
        kymo_child_run(&child, side->timeout_ns);
    g_strfreev((char **)child.arguments);

    g_autofree char *said = quote_output(output_fd);
    close(output_fd);
    const char *failure = finds_kind ? job.failure : child.failure;
    if (*failure != '\0')
        side->failure = g_strconcat(failure, said, NULL);
    /* A command that could not even start, or that refused its options, is no result. */
    if (kymo_children_are_interrupted() || g_str_has_suffix(failure, "status 126") ||
        g_str_has_suffix(failure, "status 127") ||
        (g_str_has_suffix(failure, "status 2") && job.pid != 0) ||
        (*failure != '\0' &&
         !(kymo_await_trace(path, NULL) && g_file_test(path, G_FILE_TEST_EXISTS)))) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "the %s command: %s", side->label,
                    side->failure);
        return FALSE;
    }
    return open_trace(side, path, error) &&
           (!finds_kind || find_kind(side, job.pid != 0, listing, google_output, error)) &&
           (side->kind == KYMO_AB_COUNTED ||
            kymo_db_exec(side->db,
                         "DELETE FROM benchmark_samples; DELETE FROM benchmark_references",
                         error)) &&
           (finds_kind || kymo_db_exec(side->db, "DELETE FROM benchmarks", error));
}

void kymo_ab_side_clear(KymoAbSide *side)
{
    g_clear_pointer(&side->trace, kymo_trace_free);
    g_clear_pointer(&side->statements, kymo_statements_free);
    g_clear_pointer(&side->db, sqlite3_close_v2);
    g_clear_pointer(&side->names, g_ptr_array_unref);
    g_free(side->failure);
    if (side->null_fd > 0)
        close(side->null_fd);
}

gboolean kymo_ab_side_add_sample(KymoAbSide *side, const char *name, int pid, gint64 pair,
                                 const KymoSample *sample, GError **error)
{
    return RUN(side, error,
               "INSERT INTO benchmark_samples (benchmark, pid, pair, iterations, dur, ts, cpu_dur,"
               " stolen_dur) VALUES (?, ?, ?, ?, ?, ?, nullif(?, -1), nullif(?, -1))",
               KYMO_STRING(name), KYMO_INT(pid), KYMO_INT(pair), KYMO_INT(sample->iterations),
               KYMO_INT(sample->wall_ns), KYMO_INT(sample->start_ns - side->origin_ns),
               KYMO_INT(sample->cpu_ns), KYMO_INT(sample->stolen_ns));
}

gboolean kymo_ab_side_add_job(KymoAbSide *side, const char *name, gint64 pair, const KymoJob *job,
                              GError **error)
{
    for (int i = 0; i < job->n_samples; i++)
        if (!kymo_ab_side_add_sample(side, name, job->pid, pair, &job->samples[i], error))
            return FALSE;
    char batch[KYMO_COLD_NAME_SIZE];
    for (int i = 0; kymo_job_name_cold_batch(job, i, batch); i++)
        if (!RUN(side, error, "INSERT INTO benchmark_references VALUES (?, ?, ?, ?)",
                 KYMO_STRING(name), KYMO_INT(job->pid), KYMO_STRING(batch),
                 KYMO_INT(job->cold_ns[i])))
            return FALSE;
    return TRUE;
}

gboolean kymo_ab_side_add_result(KymoAbSide *side, const char *name, const char *failure,
                                 const char *skipped, GError **error)
{
    return RUN(side, error,
               "INSERT INTO benchmarks (name, traced_iterations, failure, skipped)"
               " VALUES (?, 0, nullif(?, ''), nullif(?, '')) ON CONFLICT DO UPDATE SET"
               " failure = ifnull(failure, excluded.failure),"
               " skipped = ifnull(skipped, excluded.skipped)",
               KYMO_STRING(name), KYMO_STRING(failure), KYMO_STRING(skipped));
}

gboolean kymo_ab_side_fail_all(KymoAbSide *side, const KymoAbSide *other, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(other->db, "SELECT name FROM benchmarks", error);
    while (row != NULL && kymo_db_step(row, error))
        if (!kymo_ab_side_add_result(side, (const char *)sqlite3_column_text(row, 0), side->failure,
                                     NULL, error))
            return FALSE;
    return *error == NULL;
}

static gboolean copy_run(KymoAbSide *side, const char *name, const KymoBenchmarkRun *run,
                         const KymoChild *child, gint64 pair, GError **error)
{
    for (guint i = 0; i < run->samples->len; i++) {
        const KymoBenchmarkSample *from = &g_array_index(run->samples, KymoBenchmarkSample, i);
        double count = (double)from->iterations;
        KymoSample sample = {.iterations = from->iterations,
                             .start_ns = child->start_ns,
                             .wall_ns = (int64_t)(from->wall_ns * count + 0.5),
                             .cpu_ns = from->cpu_ns >= 0 ? (int64_t)(from->cpu_ns * count) : -1,
                             .stolen_ns =
                                 from->stolen_ns >= 0 ? (int64_t)(from->stolen_ns * count) : -1};
        if (!kymo_ab_side_add_sample(side, name, child->pid, pair, &sample, error))
            return FALSE;
    }
    /* Google Benchmark's ReportAggregatesOnly() overrules the options. The summary then stands for
     * the process, as enough iterations to keep fractions of a nanosecond. */
    if (run->samples->len == 0 && run->typical_ns > 0 && run->typical_ns < 1e15) {
        KymoSample summary = {.iterations = 1000,
                              .start_ns = child->start_ns,
                              .wall_ns = (int64_t)(run->typical_ns * 1000 + 0.5),
                              .cpu_ns = -1,
                              .stolen_ns = -1};
        if (!kymo_ab_side_add_sample(side, name, child->pid, pair, &summary, error))
            return FALSE;
    }
    return kymo_ab_side_add_result(side, name, run->failure, run->skipped, error) &&
           RUN(side, error,
               "UPDATE benchmarks SET threads = ?, bytes = nullif(?, 0), items = nullif(?, 0)"
               " WHERE name = ?",
               KYMO_INT(run->threads), KYMO_INT((gint64)(run->bytes + 0.5)),
               KYMO_INT((gint64)(run->items + 0.5)), KYMO_STRING(name));
}

gboolean kymo_ab_side_copy(KymoAbSide *side, const char *path, const KymoChild *child, gint64 pair,
                           GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_trace_open_latest(path, error);
    g_autoptr(GPtrArray) benchmarks =
        trace ? kymo_benchmarks_read((KymoTrace *[]){NULL, trace}, error) : NULL;
    for (guint i = 0; benchmarks != NULL && i < benchmarks->len; i++) {
        const KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        if (!copy_run(side, benchmark->name, &benchmark->runs[KYMO_NEW], child, pair, error))
            return FALSE;
    }
    return benchmarks != NULL;
}
