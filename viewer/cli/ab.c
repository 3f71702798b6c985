#include "schema/destination.h"
#include "sdk/probe/clocks.h"
#include "viewer/cli/ab-metric.h"
#include "viewer/cli/ab-rounds.h"
#include "viewer/cli/gate.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>

enum { DEFAULT_SECONDS = 10, MAX_SECONDS = 86400, SURVEYS_PER_TOTAL = 4 };

static char *output, *time_text, *total_text, *timeout_text;
static GStrv metrics;
static gboolean is_whole;
static KymoGateOptions gate_options;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Keep the runs as DIR/base.kymo and DIR/new.kymo", "DIR"},
    {"metric", 0, 0, G_OPTION_ARG_STRING_ARRAY, &metrics,
     "Record each run and compare a figure such as request:p99; may be repeated", "NAME:STATISTIC"},
    {"whole", 0, 0, G_OPTION_ARG_NONE, &is_whole,
     "Time the commands whole, even if they run benchmark programs", NULL},
    {"time", 0, 0, G_OPTION_ARG_STRING, &time_text,
     "The most to spend on each benchmark (default: 10)", "SECONDS"},
    {"total-time", 0, 0, G_OPTION_ARG_STRING, &total_text, "The most to spend on all of them",
     "SECONDS"},
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout_text,
     "Fail what hangs for so long (default: 30, or --time if that is more)", "SECONDS"},
    KYMO_GATE_OPTION_ENTRIES(gate_options),
    G_OPTION_ENTRY_NULL,
};

/* Leaves ns alone if the option was not given. */
static gboolean parse_seconds(const char *option, const char *text, int64_t *ns, GError **error)
{
    if (text == NULL)
        return TRUE;
    char *end = NULL;
    double seconds = g_ascii_strtod(text, &end);
    if ((*end != '\0' && !g_str_equal(end, "s")) || !(seconds >= 0.001 && seconds <= MAX_SECONDS))
        return kymo_refuse_value(option, text, "seconds from 0.001 to 86400", error);
    *ns = (int64_t)(seconds * 1e9);
    return TRUE;
}

static gboolean read_options(KymoAb *ab, int64_t *timeout_ns, GError **error)
{
    for (char **metric = metrics; metric != NULL && *metric != NULL; metric++)
        if (!kymo_metric_check(*metric, error))
            return FALSE;
    if (metrics != NULL && is_whole) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "give --metric or --whole, not both");
        return FALSE;
    }
    ab->metrics = (const char *const *)metrics;
    ab->budget_ns = DEFAULT_SECONDS * INT64_C(1000000000);
    if (!parse_seconds("--time", time_text, &ab->budget_ns, error) ||
        !parse_seconds("--total-time", total_text, &ab->total_ns, error))
        return FALSE;
    *timeout_ns = MAX(ab->budget_ns, KYMO_DEFAULT_TIMEOUT_SECONDS * INT64_C(1000000000));
    return parse_seconds("--timeout", timeout_text, timeout_ns, error) &&
           (output == NULL || g_mkdir_with_parents(output, 0777) == 0 ||
            kymo_fail_with_errno(error, output, errno));
}

static gboolean check_kinds(const KymoAbSide sides[KYMO_SIDES], GError **error)
{
    static const char *const kinds[] = {
        [KYMO_AB_WHOLE] = "no benchmarks",        [KYMO_AB_HARNESS] = "Kymo's benchmarks",
        [KYMO_AB_PLAIN] = "a harness of its own", [KYMO_AB_GOOGLE] = "Google Benchmark",
        [KYMO_AB_COUNTED] = "callgrind",
    };
    const KymoAbSide *base = &sides[KYMO_BASE], *new = &sides[KYMO_NEW];
    if (base->failure != NULL)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "the base command: %s", base->failure);
    else if (base->kind != new->kind &&new->failure == NULL)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "the base command runs %s, and the new one %s; --whole times them anyway",
                    kinds[base->kind], kinds[new->kind]);
    return *error == NULL;
}

static gboolean survey(KymoAb *ab, const char *folder, GError **error)
{
    for (KymoAbSide *side = ab->sides; side < ab->sides + KYMO_SIDES; side++) {
        g_autofree char *path = g_strdup_printf("%s/%s.kymo", folder, side->label);
        side->kind = metrics != NULL ? KYMO_AB_METRIC : KYMO_AB_WHOLE;
        if (!kymo_ab_side_survey(side, path, metrics == NULL && !is_whole,
                                 ab->total_ns / SURVEYS_PER_TOTAL, error))
            return FALSE;
    }
    return check_kinds(ab->sides, error);
}

/* A misspelt name fails on both sides, which alone would pass for no regression. */
static gboolean check_metrics_were_found(const KymoAbSide sides[KYMO_SIDES], GError **error)
{
    KymoTrace *traces[] = {sides[KYMO_BASE].trace, sides[KYMO_NEW].trace};
    g_autoptr(GPtrArray) benchmarks = kymo_benchmarks_read(traces, error);
    for (guint i = 0; benchmarks != NULL && i < benchmarks->len && *error == NULL; i++) {
        const KymoBenchmarkChange *metric = benchmarks->pdata[i];
        if (metric->runs[KYMO_BASE].samples->len + metric->runs[KYMO_NEW].samples->len == 0)
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                        "--metric %s: neither command recorded a block, span or frame of that name",
                        metric->name);
    }
    return *error == NULL;
}

static void remove_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_remove(file);
    }
    g_rmdir(path);
}

static int run(const KymoArguments *arguments, GError **error)
{
    g_auto(KymoGate) gate = {0};
    KymoAb ab = {.start_ns = kymo_read_clock(CLOCK_MONOTONIC)};
    int64_t timeout_ns = 0;
    if (!kymo_gate_init(&gate, &gate_options, error) || !read_options(&ab, &timeout_ns, error))
        return KYMO_EXIT_ERROR;
    g_autofree char *scratch = g_dir_make_tmp("kymo-ab-XXXXXX", error);
    if (scratch == NULL)
        return KYMO_EXIT_ERROR;
    ab.effects = gate.effects;
    gate.hides_paths = output == NULL;
    for (int side = 0; side < KYMO_SIDES; side++)
        ab.sides[side] = (KymoAbSide){.label = side == KYMO_BASE ? "base" : "new",
                                      .command = arguments->operands[side],
                                      .scratch = scratch,
                                      .timeout_ns = timeout_ns,
                                      .origin_ns = ab.start_ns};
    /* The commands have process groups of their own, which a terminal's signals do not reach. */
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction before,
            action = {.sa_handler = kymo_children_interrupt, .sa_flags = SA_RESTART};
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
    signal(SIGCHLD, SIG_DFL);

    int status = KYMO_EXIT_ERROR;
    if (survey(&ab, output != NULL ? output : scratch, error) && kymo_ab_run_rounds(&ab, error))
        status = kymo_gate_compare(
            &gate, (KymoTrace *[]){ab.sides[KYMO_BASE].trace, ab.sides[KYMO_NEW].trace}, arguments,
            error);
    if (status == KYMO_EXIT_DONE && metrics != NULL && !check_metrics_were_found(ab.sides, error))
        status = KYMO_EXIT_ERROR;
    if (kymo_children_are_interrupted()) {
        g_clear_error(error);
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED, "interrupted");
    }
    for (int side = 0; side < KYMO_SIDES; side++)
        kymo_ab_side_clear(&ab.sides[side]);
    remove_folder(scratch);
    return status;
}

const KymoCommand kymo_ab_command = {
    .name = "ab",
    .operands = "'BASE COMMAND' 'NEW COMMAND'",
    .summary = "Run two commands in turns until it is clear which is faster",
    .details =
        "Pairs run in random order until each benchmark's 99% interval decides, or its time is\n"
        "spent. Programs of Kymo's harness or of Google Benchmark are compared benchmark by\n"
        "benchmark; any other commands are timed whole, or by --metric. A STATISTIC is p99 or\n"
        "another percentile, median, mean, min, max or total.\n\n" KYMO_GATE_HELP,
    .min_operands = 2,
    .max_operands = 2,
    .flags = KYMO_TAKES_FORMAT | KYMO_TAKES_MARKDOWN,
    .options = options,
    .run = run,
};
