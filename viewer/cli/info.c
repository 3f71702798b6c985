#include "viewer/analysis/facts.h"
#include "viewer/analysis/units.h"
#include "viewer/cli/command.h"
#include "viewer/cli/info-changes.h"
#include "viewer/cli/open.h"
#include "viewer/cli/table.h"
#include "viewer/cli/terminal.h"
#include "viewer/cli/warnings.h"
#include "viewer/formats/json-writer.h"

#include <glib/gstdio.h>

/* People get the start of a long list; JSON has all of it. */
#define MAX_LISTED 20

typedef struct {
    const KymoTraceInfo *info;
    gint64 file_bytes, n_benchmarks;
    char *started; /* ISO 8601, or NULL if unknown */
    KymoOverload overload;
    GStrv warnings;
    GArray *environment;
    KymoChanges *changes;
} Summary;

static void clear_summary(Summary *summary)
{
    g_free(summary->started);
    g_strfreev(summary->warnings);
    g_clear_pointer(&summary->changes, kymo_changes_free);
    g_clear_pointer(&summary->environment, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summary, clear_summary)

static gboolean read_summary(KymoTrace *trace, Summary *summary, GError **error)
{
    const KymoTraceInfo *info = summary->info = kymo_trace_get_info(trace);
    GStatBuf file;
    summary->file_bytes = g_stat(info->path, &file) == 0 ? file.st_size : 0;
    summary->n_benchmarks = kymo_facts_count_benchmarks(trace);
    if (info->wall_start_ns > 0) {
        g_autoptr(GDateTime) start =
            g_date_time_new_from_unix_utc(info->wall_start_ns / 1000000000);
        summary->started = g_date_time_format_iso8601(start);
    }
    summary->warnings = kymo_facts_read_warnings(trace, error);
    summary->environment = summary->warnings ? kymo_facts_read_environment(trace, error) : NULL;
    summary->changes = summary->environment ? kymo_changes_read(trace, NULL, error) : NULL;
    return summary->changes && kymo_facts_read_overload(trace, &summary->overload, error);
}

typedef void (*FigureSink)(gpointer target, const char *key, gint64 value);

static void list_figures(const Summary *summary, FigureSink add, gpointer target)
{
    const KymoTraceInfo *info = summary->info;
    add(target, "lost", summary->overload.n_lost);
    add(target, "waits", summary->overload.n_waits);
    add(target, "wait_ns", summary->overload.wait_ns);
    add(target, "bytes", summary->file_bytes);
    add(target, "start_ns", info->start_ns);
    add(target, "duration_ns", info->end_ns - info->start_ns);
    if (info->weight_scale > 0)
        add(target, "weight_scale", info->weight_scale);
    add(target, "blocks", info->n_blocks);
    add(target, "points", info->n_points);
    add(target, "samples", info->n_samples);
    add(target, "frames", info->n_frames);
    add(target, "spans", info->n_spans);
    add(target, "flows", info->n_flows);
    add(target, "benchmarks", summary->n_benchmarks);
    add(target, "descriptors", info->n_descriptors);
}

static void add_json_figure(gpointer json, const char *key, gint64 value)
{
    kymo_json_integer(json, key, value);
}

static void add_json_process(KymoJson *json, const KymoProcess *process)
{
    kymo_json_begin_object(json, NULL);
    kymo_json_integer(json, "pid", process->pid);
    kymo_json_text(json, "name", process->name);
    kymo_json_text(json, "ending", process->ending);
    kymo_json_boolean(json, "abnormal", kymo_process_ended_abnormally(process));
    kymo_json_end_object(json);
}

static void add_json_thread(KymoJson *json, const KymoThread *thread)
{
    kymo_json_begin_object(json, NULL);
    kymo_json_integer(json, "pid", thread->pid);
    kymo_json_integer(json, "tid", thread->tid);
    kymo_json_text(json, "name", thread->name);
    kymo_json_integer(json, "blocks", thread->n_blocks);
    kymo_json_integer(json, "points", thread->n_points);
    kymo_json_end_object(json);
}

static void add_json_fact(KymoJson *json, const KymoFact *fact)
{
    kymo_json_begin_object(json, NULL);
    kymo_json_id(json, "pid", fact->pid);
    kymo_json_text(json, "section", fact->section);
    kymo_json_text(json, "key", fact->key);
    kymo_json_text(json, "value", fact->value);
    kymo_json_end_object(json);
}

static void print_json(const Summary *summary)
{
    const KymoTraceInfo *info = summary->info;
    g_autoptr(GString) text = g_string_new(NULL);
    KymoJson *json = &(KymoJson){.out = text, .wrap_depth = 2};
    kymo_json_begin_object(json, NULL);
    kymo_json_begin_array(json, "warnings");
    for (char **line = summary->warnings; *line != NULL; line++)
        kymo_json_text(json, NULL, *line);
    kymo_json_end_array(json);

    kymo_json_text(json, "path", info->path);
    kymo_json_text(json, "started", summary->started);
    kymo_json_boolean(json, "finished", info->finished);
    list_figures(summary, add_json_figure, json);

    kymo_json_begin_array(json, "processes");
    for (guint32 id = 1; id <= info->n_processes; id++)
        add_json_process(json, &info->processes[id]);
    kymo_json_end_array(json);
    kymo_json_begin_array(json, "threads");
    for (guint32 id = 1; id <= info->n_threads; id++)
        add_json_thread(json, &info->threads[id]);
    kymo_json_end_array(json);
    kymo_changes_add_json(json, summary->changes, info);
    kymo_json_begin_array(json, "environment");
    for (guint i = 0; i < summary->environment->len; i++)
        add_json_fact(json, &g_array_index(summary->environment, KymoFact, i));
    kymo_json_end_array(json);
    kymo_json_end_object(json);
    kymo_stdout_drain(text);
}

static void begin_csv_row(KymoOutput *output, int pid, const char *section, const char *key)
{
    if (pid != 0)
        kymo_output_integer(output, pid);
    else
        kymo_output_null(output);
    kymo_output_text(output, section);
    kymo_output_text(output, key);
}

static void add_csv_figure(gpointer output, const char *key, gint64 value)
{
    begin_csv_row(output, 0, "trace", key);
    kymo_output_integer(output, value);
}

static void add_csv_text(KymoOutput *output, int pid, const char *section, const char *key,
                         const char *value)
{
    begin_csv_row(output, pid, section, key);
    kymo_output_text(output, value);
}

static void print_csv(const Summary *summary)
{
    static const KymoColumn columns[] = {
        {.key = "pid"}, {.key = "section"}, {.key = "key"}, {.key = "value"}};
    const KymoTraceInfo *info = summary->info;
    g_autoptr(KymoOutput) output = kymo_output_new(KYMO_FORMAT_CSV, columns, G_N_ELEMENTS(columns));
    add_csv_text(output, 0, "trace", "path", info->path);
    add_csv_text(output, 0, "trace", "started", summary->started);
    add_csv_figure(output, "finished", info->finished);
    list_figures(summary, add_csv_figure, output);
    add_csv_figure(output, "processes", info->n_processes);
    add_csv_figure(output, "threads", info->n_threads);
    add_csv_figure(output, "flag_changes", summary->changes->flags->len);
    add_csv_figure(output, "pauses", summary->changes->pauses->len);
    for (guint32 id = 1; id <= info->n_processes; id++) {
        const KymoProcess *process = &info->processes[id];
        add_csv_text(output, process->pid, "process", "name", process->name);
        add_csv_text(output, process->pid, "process", "ending", process->ending);
    }
    for (guint i = 0; i < summary->environment->len; i++) {
        const KymoFact *fact = &g_array_index(summary->environment, KymoFact, i);
        add_csv_text(output, fact->pid, fact->section, fact->key, fact->value);
    }
    kymo_output_finish(output);
}

/* Frees value. */
static void take_pair(KymoTable *table, const char *label, char *value)
{
    kymo_table_add(table, label, FALSE);
    kymo_table_add(table, value ? value : "unknown", FALSE);
    g_free(value);
}

static void print_overview(const Summary *summary)
{
    const KymoTraceInfo *info = summary->info;
    g_autoptr(KymoTable) table = kymo_table_new(2);
    take_pair(table, "Trace", g_strdup(info->path));
    take_pair(table, "Size", kymo_format_size((double)summary->file_bytes));
    take_pair(table, "Started", g_strdup(summary->started));
    take_pair(table, info->weight_scale ? "Weight" : "Duration",
              kymo_format_amount((double)(info->end_ns - info->start_ns), info->weight_scale));
    take_pair(table, "Blocks", kymo_format_count(info->n_blocks));
    g_autofree char *points = kymo_format_count(info->n_points);
    take_pair(table, "Points",
              g_strconcat(points, " (events, counter values and other instants)", NULL));
    if (info->n_samples > 0)
        take_pair(table, "Samples", kymo_format_count(info->n_samples));
    if (info->n_lanes > 0) {
        take_pair(table, "Frames", kymo_format_count(info->n_frames));
        take_pair(table, "Spans", kymo_format_count(info->n_spans));
        take_pair(table, "Flows", kymo_format_count(info->n_flows));
    }
    if (summary->n_benchmarks > 0)
        take_pair(table, "Benchmarks", kymo_format_count(summary->n_benchmarks));
    take_pair(table, "Descriptors", kymo_format_count(info->n_descriptors));
    take_pair(table, "Lost", kymo_format_count(summary->overload.n_lost));
    kymo_table_flush(table);
}

static void print_processes(const KymoTraceInfo *info)
{
    static const KymoColumn columns[] = {{.key = "Process"}, {.key = "Pid"}, {.key = "Ending"}};
    g_autoptr(KymoOutput) output =
        kymo_output_new(KYMO_FORMAT_TABLE, columns, G_N_ELEMENTS(columns));
    for (guint32 id = 1; id <= MIN(info->n_processes, MAX_LISTED); id++) {
        const KymoProcess *process = &info->processes[id];
        kymo_output_text(output, process->name);
        kymo_output_integer(output, process->pid);
        kymo_output_text(output, process->ending ? process->ending : "unknown");
    }
    kymo_output_finish_cut(output, info->n_processes, MAX_LISTED);
}

static void print_threads(const KymoTraceInfo *info)
{
    static const KymoColumn columns[] = {{.key = "Thread"},
                                         {.key = "Pid"},
                                         {.key = "Tid"},
                                         {.key = "Blocks", .show = KYMO_SHOW_COUNT},
                                         {.key = "Points", .show = KYMO_SHOW_COUNT}};
    g_autoptr(KymoOutput) output =
        kymo_output_new(KYMO_FORMAT_TABLE, columns, G_N_ELEMENTS(columns));
    for (guint32 id = 1; id <= MIN(info->n_threads, MAX_LISTED); id++) {
        const KymoThread *thread = &info->threads[id];
        kymo_output_text(output, thread->name);
        kymo_output_integer(output, thread->pid);
        kymo_output_integer(output, thread->tid);
        kymo_output_integer(output, thread->n_blocks);
        kymo_output_integer(output, thread->n_points);
    }
    kymo_output_finish_cut(output, info->n_threads, MAX_LISTED);
}

/* What several processes have in common is said once, and a section's name only at its top. */
static void print_environment(const GArray *facts)
{
    g_autoptr(KymoTable) table = kymo_table_new(3);
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *section = NULL;
    for (guint i = 0; i < facts->len; i++) {
        const KymoFact *fact = &g_array_index(facts, KymoFact, i);
        if (!g_hash_table_add(said, g_strjoin("\n", fact->section, fact->key, fact->value, NULL)))
            continue;
        kymo_table_add(table, g_strcmp0(section, fact->section) ? fact->section : "", FALSE);
        take_pair(table, fact->key, g_strdup(fact->value));
        section = fact->section;
    }
    kymo_table_flush(table);
}

static void print_for_people(const Summary *summary)
{
    print_overview(summary);
    putchar('\n');
    print_processes(summary->info);
    putchar('\n');
    print_threads(summary->info);
    kymo_changes_print(summary->changes, summary->info, MAX_LISTED);
    putchar('\n');
    print_environment(summary->environment);
}

static int run(const KymoArguments *arguments, GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_open_operand(arguments->operands[0], error);
    g_auto(Summary) summary = {0};
    if (trace == NULL || !read_summary(trace, &summary, error) ||
        !kymo_print_warnings(trace, arguments->format, error))
        return KYMO_EXIT_ERROR;

    if (arguments->format == KYMO_FORMAT_JSON)
        print_json(&summary);
    else if (arguments->format == KYMO_FORMAT_CSV)
        print_csv(&summary);
    else
        print_for_people(&summary);
    return KYMO_EXIT_DONE;
}

const KymoCommand kymo_info_command = {
    .name = "info",
    .operands = "TRACE",
    .summary = "Show what a trace holds, what it lost and where it was recorded",
    .min_operands = 1,
    .max_operands = 1,
    .flags = KYMO_TAKES_FORMAT,
    .run = run,
};
