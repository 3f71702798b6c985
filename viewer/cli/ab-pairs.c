#include "viewer/cli/ab-pairs.h"

#include "schema/arrival.h"
#include "schema/sql/tables.h"

#include "viewer/cli/ab-metric.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

enum {
    CALIBRATING_NS = 10000000,
    MOST_KILOBYTES = 512 << 10, /* for two to be alive at once */
    TURN_NS = 500000,
    LONE_SAMPLE_NS = 3000000,
    PROCESS_NS = 15000000, /* with a budget of up to 10 s */
};

#define GOOGLE_SECONDS "0.02"

static gboolean give_up(KymoAbSide *side, KymoAbUnit *unit, const char *name, const char *failure,
                        const char *skipped, GError **error)
{
    unit->is_done = TRUE;
    return kymo_children_are_interrupted() ||
           kymo_ab_side_add_result(side, name, failure, skipped, error);
}

static KymoChild run_command(const KymoAbSide *side, const char *trace, const char *const *more,
                             const char *const *settings)
{
    KymoChild child = kymo_ab_side_prepare(side, trace, more);
    child.settings = settings != NULL ? settings : child.settings;
    kymo_child_run(&child, side->timeout_ns);
    g_strfreev((char **)child.arguments);
    return child;
}

static gboolean run_whole(KymoAbSide *side, KymoAbUnit *unit, GError **error)
{
    KymoChild child = run_command(side, NULL, NULL, NULL);
    if (child.failure[0] != '\0')
        return give_up(side, unit, KYMO_AB_WHOLE_NAME, child.failure, NULL, error);
    KymoSample sample = {.iterations = 1,
                         .start_ns = child.start_ns,
                         .wall_ns = child.wall_ns,
                         .cpu_ns = child.cpu_ns,
                         .stolen_ns = -1};
    return kymo_ab_side_add_result(side, KYMO_AB_WHOLE_NAME, NULL, NULL, error) &&
           kymo_ab_side_add_sample(side, KYMO_AB_WHOLE_NAME, child.pid, unit->n_pairs, &sample,
                                   error);
}

static gboolean take_metrics(KymoAbSide *side, KymoAbUnit *unit, const char *const *metrics,
                             const char *path, const KymoChild *child, GError **error)
{
    gboolean has_failed = child->failure[0] != '\0';
    g_autoptr(sqlite3) db = !has_failed && kymo_await_trace(path, error)
                                ? kymo_db_open(path, SQLITE_OPEN_READONLY, error)
                                : NULL;
    g_autoptr(KymoTrace) trace = db != NULL ? kymo_trace_new_for_database(db, error) : NULL;
    if (trace != NULL)
        kymo_sql_add_tables(db, trace, error);

    for (; *error == NULL && *metrics != NULL; metrics++) {
        KymoSample sample = {
            .iterations = 1, .start_ns = child->start_ns, .cpu_ns = -1, .stolen_ns = -1};
        if (has_failed)
            give_up(side, unit, *metrics, child->failure, NULL, error);
        else if (kymo_metric_measure(*metrics, db, &sample.wall_ns, error) &&
                 kymo_ab_side_add_result(side, *metrics,
                                         sample.wall_ns < 0 ? "nothing of that name was recorded"
                                                            : NULL,
                                         NULL, error) &&
                 sample.wall_ns >= 0)
            kymo_ab_side_add_sample(side, *metrics, child->pid, unit->n_pairs, &sample, error);
    }
    return *error == NULL;
}

static gboolean run_recorded(KymoAbSide *side, KymoAbUnit *unit, const char *const *metrics,
                             GError **error)
{
    g_autofree char *path = g_build_filename(side->scratch, "run.kymo", NULL);
    g_remove(path);
    KymoChild child = run_command(side, path, NULL, NULL);
    if (side->kind == KYMO_AB_METRIC)
        return take_metrics(side, unit, metrics, path, &child, error);
    if (child.failure[0] != '\0')
        return give_up(side, unit, KYMO_AB_WHOLE_NAME, child.failure, NULL, error);
    return kymo_ab_side_copy(side, path, &child, unit->n_pairs, error);
}

/* In POSIX's and ECMAScript's expressions alike, which Google Benchmark may use either of. */
static char *match_exactly(const char *name)
{
    GString *pattern = g_string_new("^");
    for (; *name != '\0'; name++)
        g_string_append_printf(pattern, strchr("\\^$.|?*+()[{", *name) != NULL ? "\\%c" : "%c",
                               *name);
    return g_string_free(g_string_append_c(pattern, '$'), FALSE);
}

static gboolean run_google(KymoAbSide *side, KymoAbUnit *unit, gboolean *is_silent, GError **error)
{
    g_autofree char *json = g_build_filename(side->scratch, "run.json", NULL);
    g_autofree char *path = g_build_filename(side->scratch, "run.kymo", NULL);
    g_autofree char *filter = match_exactly(unit->name);
    const char *options[][2] = {{"filter", filter},
                                {"out", json},
                                {"out_format", "json"},
                                {"repetitions", "1"},
                                {"report_aggregates_only", "false"},
                                {"min_time", GOOGLE_SECONDS}};
    /* Variables get through any script, but only later words overrule the command's own. */
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_autoptr(GPtrArray) settings = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    gsize n_options =
        G_N_ELEMENTS(options) - (strstr(side->command, "--benchmark_min_time") != NULL);
    for (gsize i = 0; i < n_options; i++) {
        g_autofree char *capitals = g_ascii_strup(options[i][0], -1);
        g_ptr_array_add(words, g_strdup_printf("--benchmark_%s=%s", options[i][0], options[i][1]));
        g_ptr_array_add(settings, g_strdup_printf("BENCHMARK_%s=%s", capitals, options[i][1]));
    }
    g_remove(json);
    g_remove(path);
    KymoChild child = run_command(
        side, NULL, strstr(side->command, "--benchmark_") ? (const char **)words->pdata : NULL,
        (const char **)settings->pdata);
    if (child.failure[0] != '\0')
        return give_up(side, unit, unit->name, child.failure, NULL, error);
    GStatBuf file;
    if (g_stat(json, &file) != 0 || file.st_size == 0) {
        unit->is_done = *is_silent = TRUE;
        return TRUE;
    }
    KymoChild import = {.path = "/proc/self/exe",
                        .arguments = (char *[]){"kymo", "import", json, "-o", path, NULL},
                        .settings = (const char *[]){NULL},
                        .output_fd = side->null_fd};
    kymo_child_run(&import, side->timeout_ns);
    if (import.failure[0] != '\0')
        return give_up(side, unit, unit->name, "wrote results that cannot be imported", NULL,
                       error);
    sqlite3_int64 n_rows = sqlite3_total_changes64(side->db);
    gboolean is_copied = kymo_ab_side_copy(side, path, &child, unit->n_pairs, error);
    *is_silent = sqlite3_total_changes64(side->db) == n_rows;
    unit->is_done |= *is_silent;
    return is_copied;
}

/* Runs a job on each side, and says whether both went well. */
static gboolean run_jobs(KymoAbSide sides[KYMO_SIDES], KymoAbUnit *unit, KymoJob jobs[KYMO_SIDES],
                         gboolean takes_turns, GError **error)
{
    int first = g_random_boolean();
    KymoChild children[KYMO_SIDES];
    for (int side = 0; side < KYMO_SIDES; side++)
        children[side] = kymo_ab_side_prepare(&sides[side], NULL, NULL);
    KymoJob *job_order[] = {&jobs[first], &jobs[!first]};
    KymoChild *child_order[] = {&children[first], &children[!first]};
    kymo_jobs_run(job_order, child_order, takes_turns ? 2 : 1);
    if (!takes_turns) {
        job_order[1]->cpu = job_order[0]->cpu;
        kymo_jobs_run(job_order + 1, child_order + 1, 1);
    }
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_strfreev((char **)children[side].arguments);
        const KymoJob *job = &jobs[side];
        if (*error == NULL && (job->failure[0] != '\0' || job->skipped[0] != '\0'))
            give_up(&sides[side], unit, unit->name, job->failure, job->skipped, error);
    }
    return !unit->is_done && !kymo_children_are_interrupted();
}

/* Otherwise the harness itself would make one side the faster. */
static gboolean must_leave_pages(const KymoJob plans[KYMO_SIDES])
{
    double base = (double)(plans[KYMO_BASE].kilobytes - plans[KYMO_BASE].scattered_kilobytes);
    double new = (double)(plans[KYMO_NEW].kilobytes - plans[KYMO_NEW].scattered_kilobytes);
    return kymo_is_better_placed(base, new) || kymo_is_better_placed(new, base);
}

static gboolean calibrate(KymoAbSide sides[KYMO_SIDES], KymoAbUnit *unit, GError **error)
{
    KymoJob *plans = unit->plans = g_new0(KymoJob, KYMO_SIDES);
    for (int side = 0; side < KYMO_SIDES; side++) {
        plans[side] = (KymoJob){.kind = KYMO_JOB_CALIBRATE,
                                .budget_ns = CALIBRATING_NS,
                                .timeout_ns = sides[side].timeout_ns};
        g_strlcpy(plans[side].benchmark, unit->name, sizeof plans[side].benchmark);
    }
    if (!run_jobs(sides, unit, plans, FALSE, error))
        return FALSE;
    gboolean keeps_cpu = plans[KYMO_BASE].keeps_to_itself && plans[KYMO_NEW].keeps_to_itself;
    long kilobytes = MAX(plans[KYMO_BASE].kilobytes, plans[KYMO_NEW].kilobytes);
    gboolean leaves_pages = must_leave_pages(plans);
    long scattered = leaves_pages ? kilobytes
                                  : MAX(plans[KYMO_BASE].scattered_kilobytes,
                                        plans[KYMO_NEW].scattered_kilobytes);
    kymo_ab_turns_init(&unit->turns,
                       keeps_cpu && kilobytes<MOST_KILOBYTES, scattered> KYMO_LITTLE_KILOBYTES);
    /* Both plan the very same iterations, unless one of them would have next to nothing to do. */
    double slowest_ns = MAX(plans[KYMO_BASE].iteration_ns, plans[KYMO_NEW].iteration_ns);
    /* A larger budget makes processes longer too, so that they meet rarer costs. */
    int64_t process_ns = (int64_t)(PROCESS_NS * fmax(sqrt((double)unit->budget_ns / 1e10), 1));
    int64_t sample_ns =
        MAX(unit->turns.are_possible ? TURN_NS : LONE_SAMPLE_NS, process_ns / KYMO_JOB_MAX_SAMPLES);
    KymoColdPlan cold = {MIN(plans[KYMO_BASE].cold.iterations, plans[KYMO_NEW].cold.iterations),
                         MAX(plans[KYMO_BASE].cold.round_ns, plans[KYMO_NEW].cold.round_ns)};
    for (int side = 0; side < KYMO_SIDES; side++) {
        double own_ns = plans[side].iteration_ns;
        plans[side].cold = cold;
        plans[side].iteration_ns = slowest_ns;
        plans[side] = kymo_job_plan(&plans[side], sample_ns, process_ns);
        plans[side].keeps_cpu = keeps_cpu;
        plans[side].leaves_pages = leaves_pages;
        if (own_ns * KYMO_AB_FAR_APART < slowest_ns)
            plans[side].iterations = MAX((int64_t)((double)sample_ns / own_ns), 1);
    }
    return TRUE;
}

static gboolean run_harness(KymoAbSide sides[KYMO_SIDES], KymoAbUnit *unit, GError **error)
{
    if (!unit->is_present[KYMO_BASE] || !unit->is_present[KYMO_NEW] ||
        (unit->plans == NULL && !calibrate(sides, unit, error)))
        return *error == NULL;
    g_autofree KymoJob *jobs = g_memdup2(unit->plans, KYMO_SIDES * sizeof *jobs);
    gboolean takes_turns = kymo_ab_turns_plan(&unit->turns, &jobs[KYMO_BASE], &jobs[KYMO_NEW]);
    if (!run_jobs(sides, unit, jobs, takes_turns, error))
        return *error == NULL;
    kymo_ab_turns_learn(&unit->turns, takes_turns, &jobs[KYMO_BASE], &jobs[KYMO_NEW]);
    for (int side = 0; side < KYMO_SIDES; side++)
        if (!kymo_ab_side_add_job(&sides[side], unit->name, unit->n_pairs, &jobs[side], error))
            return FALSE;
    return TRUE;
}

static gboolean run_side(KymoAbSide *side, KymoAbUnit *unit, const char *const *metrics,
                         gboolean *is_silent, GError **error)
{
    switch (side->kind) {
    case KYMO_AB_WHOLE:
        return run_whole(side, unit, error);
    case KYMO_AB_GOOGLE:
        return run_google(side, unit, is_silent, error);
    default:
        return run_recorded(side, unit, metrics, error);
    }
}

gboolean kymo_ab_run_pair(KymoAbSide sides[KYMO_SIDES], KymoAbUnit *unit,
                          const char *const *metrics, GError **error)
{
    int first = g_random_boolean();
    gboolean is_silent[KYMO_SIDES] = {0};
    if (sides[KYMO_BASE].kind == KYMO_AB_HARNESS)
        run_harness(sides, unit, error);
    else
        for (int i = 0; i < KYMO_SIDES && *error == NULL; i++)
            if (unit->is_present[first ^ i])
                run_side(&sides[first ^ i], unit, metrics, &is_silent[first ^ i], error);
    /* A listed line with no result may be something else that a program printed, but not if the
     * base has one for it. */
    if (*error == NULL && is_silent[KYMO_NEW] && unit->is_present[KYMO_BASE] &&
        !is_silent[KYMO_BASE])
        give_up(&sides[KYMO_NEW], unit, unit->name, "exited without a result", NULL, error);
    unit->is_done |= !unit->is_present[KYMO_BASE] || !unit->is_present[KYMO_NEW];
    unit->n_pairs++;
    return *error == NULL;
}
