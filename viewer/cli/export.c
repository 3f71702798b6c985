#include "viewer/formats/export.h"

#include "viewer/analysis/facts.h"
#include "viewer/cli/command.h"
#include "viewer/cli/open.h"
#include "viewer/cli/terminal.h"
#include "viewer/cli/warnings.h"

#include <fnmatch.h>
#include <signal.h>
#include <unistd.h>

static char *output_option, *format_option, **thread_options;
static gint64 from_ns = G_MININT64, to_ns = G_MAXINT64;
static gboolean takes_samples;
static volatile sig_atomic_t caught_signal;

static gboolean parse_from(const char *option, const char *text, gpointer data, GError **error)
{
    return kymo_parse_time(option, text, &from_ns, error);
}

static gboolean parse_to(const char *option, const char *text, gpointer data, GError **error)
{
    if (!kymo_is_export_format(text))
        return kymo_parse_time(option, text, &to_ns, NULL) ||
               kymo_refuse_value(option, text, KYMO_EXPORT_FORMATS " or a time", error);
    g_free(format_option);
    format_option = g_strdup(text);
    return TRUE;
}

static gboolean choose_threads(const KymoTraceInfo *info, guint8 *chosen, GError **error)
{
    for (char **glob = thread_options; *glob != NULL; glob++) {
        gboolean is_found = FALSE;
        for (guint32 id = 1; id <= kymo_last_thread(info); id++) {
            const KymoThread *thread = &info->threads[id];
            g_autofree char *tid = g_strdup_printf("%d", thread->tid);
            gboolean is_lane = id > info->n_threads && id <= info->n_threads + info->n_lanes;
            if (!is_lane && (g_str_equal(*glob, tid) || g_str_equal(*glob, thread->name) ||
                             fnmatch(*glob, thread->name, 0) == 0))
                is_found = chosen[id] = TRUE;
        }
        if (!is_found) {
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                        "%s: no thread has the name or tid '%s'", info->path, *glob);
            return FALSE;
        }
    }
    return TRUE;
}

static const char *find_mistake(void)
{
    if (format_option == NULL)
        return "export needs a format: --to " KYMO_EXPORT_FORMATS;
    if (output_option == NULL)
        return "export needs a name for its file: -o FILE";
    if (from_ns >= to_ns)
        return "--from must be before --to";
    if (takes_samples && !g_str_equal(format_option, "folded"))
        return "--samples goes with --to folded";
    return NULL;
}

static void say_what_is_left_out(KymoTrace *trace)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    gboolean is_whole = g_str_equal(format_option, "sqlite");
    gboolean has_layers = kymo_last_thread(info) > info->n_threads + info->n_lanes;
    if (has_layers && !is_whole && !takes_samples && !g_str_equal(format_option, "kymo"))
        kymo_print_line(stderr, "kymo: warning: %s: switches and samples are left out of %s",
                        info->path, format_option);
    if (!is_whole && kymo_facts_count_benchmarks(trace) > 0)
        kymo_print_line(stderr, "kymo: warning: %s: benchmark results are left out of %s",
                        info->path, format_option);
}

static void catch_signal(int number)
{
    caught_signal = number;
}

static gboolean report(double fraction, gpointer meter)
{
    return kymo_meter_show(fraction, meter) && !caught_signal;
}

/* A signal cancels it, so that no part of a file is left, and then takes its course. */
static gboolean export_until_signal(KymoExtract *extract, GError **error)
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (gsize i = 0; i < G_N_ELEMENTS(signals) && !g_str_equal(output_option, "-"); i++)
        if (signal(signals[i], catch_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    KymoMeter meter = {.path = output_option, .is_export = TRUE};
    extract->progress = report;
    extract->progress_data = &meter;
    gboolean done = kymo_export(extract, format_option, output_option, error);
    kymo_meter_clear(&meter);
    if (caught_signal) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    return done;
}

static int run(const KymoArguments *arguments, GError **error)
{
    if (find_mistake() != NULL) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED, find_mistake());
        return KYMO_EXIT_ERROR;
    }
    g_autoptr(KymoTrace) trace = kymo_open_operand(arguments->operands[0], error);
    if (trace == NULL)
        return KYMO_EXIT_ERROR;
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autofree guint8 *chosen = thread_options ? g_new0(guint8, kymo_last_thread(info) + 1) : NULL;
    if (chosen != NULL && !choose_threads(info, chosen, error))
        return KYMO_EXIT_ERROR;
    KymoExtract extract = {trace, from_ns, to_ns, chosen,
                           .layer = takes_samples ? KYMO_LAYER_SAMPLES : KYMO_LAYER_BLOCKS};
    if (!export_until_signal(&extract, error) ||
        !kymo_print_warnings(trace, KYMO_FORMAT_JSON, error))
        return KYMO_EXIT_ERROR;
    say_what_is_left_out(trace);
    return KYMO_EXIT_DONE;
}

static const GOptionEntry options[] = {
    {"to", 0, 0, G_OPTION_ARG_CALLBACK, parse_to,
     "The format; given again with a time, end before that", KYMO_EXPORT_FORMATS},
    {"from", 0, 0, G_OPTION_ARG_CALLBACK, parse_from,
     "Start at this time in the trace: nanoseconds, or with us, ms or s", "NS"},
    {"thread", 0, 0, G_OPTION_ARG_STRING_ARRAY, (gpointer)&thread_options,
     "Only threads with this name or tid; may be repeated", "GLOB"},
    {"samples", 0, 0, G_OPTION_ARG_NONE, &takes_samples,
     "Fold the sampled call stacks in place of the blocks", NULL},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output_option,
     "The new file; gzipped if it ends in .gz; - for stdout", "FILE"},
    G_OPTION_ENTRY_NULL,
};

const KymoCommand kymo_export_command = {
    .name = "export",
    .operands = "TRACE --to FORMAT -o FILE",
    .summary = "Write a trace, or a part of it, for other tools",
    .details = "For a range: kymo export run.kymo --to kymo --from 2s --to 3s -o part.kymo",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
