/* A comparison for people: the same sections as aligned tables or as Markdown. */
#include <math.h>
#include <string.h>

#include "schema/short-names.h"
#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-metrics.h"
#include "viewer/analysis/units.h"
#include "viewer/cli/compare-output.h"
#include "viewer/cli/table.h"
#include "viewer/cli/terminal.h"

/* A pull request's comment has a size limit. */
#define MAX_MARKDOWN_NAMES 50
#define MAX_MARKDOWN_QUIET_BENCHMARKS 200 /* those with news are always there */
#define MAX_TABLE_PATHS 200

typedef struct {
    KymoTable *table;       /* NULL for Markdown */
    const char *alignments; /* 'l' or 'r' for each column */
    gsize column;
} Section;

/* Users' text must not become markup, a link, a mention or a formula. */
static void print_markdown_text(const char *text)
{
    g_autofree char *printable = kymo_printable(text);
    for (const char *c = printable; *c != '\0'; c++) {
        if (strchr("\\`*_[]<>|&~#$!", *c) != NULL)
            putchar('\\');
        putchar(*c);
        if (*c == '@' || g_str_has_prefix(c, "://"))
            fputs("&#8203;", stdout);
    }
}

static void add_cell(Section *section, const char *text)
{
    gboolean to_right = section->alignments[section->column++] == 'r';
    gboolean is_last = section->alignments[section->column] == '\0';
    if (is_last)
        section->column = 0;
    if (section->table != NULL) {
        kymo_table_add(section->table, text, to_right);
        return;
    }
    fputs("| ", stdout);
    print_markdown_text(text);
    fputs(is_last ? " |\n" : " ", stdout);
}

static void take_cell(Section *section, char *text)
{
    add_cell(section, text);
    g_free(text);
}

static Section begin_section(KymoFormat format, const char *alignments, const char *const *headings)
{
    gboolean markdown = format == KYMO_FORMAT_MARKDOWN;
    Section section = {markdown ? NULL : kymo_table_new(strlen(alignments)), alignments, 0};
    for (gsize i = 0; alignments[i] != '\0'; i++)
        add_cell(&section, headings[i]);
    for (gsize i = 0; markdown && alignments[i] != '\0'; i++)
        printf("| ---%s %s", alignments[i] == 'r' ? ":" : "", alignments[i + 1] ? "" : "|\n");
    return section;
}

static void end_section(Section *section)
{
    if (section->table != NULL) {
        kymo_table_flush(section->table);
        kymo_table_free(section->table);
    }
    putchar('\n');
}

static void print_sentence(KymoFormat format, const char *lead, const char *text)
{
    if (format != KYMO_FORMAT_MARKDOWN) {
        kymo_print_line(stdout, "%s%s", lead, text);
        return;
    }
    fputs(lead, stdout);
    print_markdown_text(text);
    fputs("\n\n", stdout);
}

static void print_benchmarks(const KymoComparison *comparison, KymoFormat format)
{
    gboolean shows_drift = FALSE;
    for (guint i = 0; i < comparison->benchmarks->len; i++)
        shows_drift |= kymo_benchmark_has_drifted(comparison->benchmarks->pdata[i]);
    Section section = shows_drift
                          ? begin_section(format, "lrrrrrl",
                                          (const char *[]){"benchmark", "base", "new", "machine",
                                                           "change", "interval", "verdict"})
                          : begin_section(format, "lrrrrl",
                                          (const char *[]){"benchmark", "base", "new", "change",
                                                           "interval", "verdict"});
    guint most_quiet = format == KYMO_FORMAT_MARKDOWN ? MAX_MARKDOWN_QUIET_BENCHMARKS : G_MAXUINT;
    guint n_quiet = 0;
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const KymoBenchmarkChange *benchmark = comparison->benchmarks->pdata[i];
        if ((benchmark->verdict == KYMO_VERDICT_SAME ||
             benchmark->verdict == KYMO_VERDICT_INCONCLUSIVE) &&
            ++n_quiet > most_quiet)
            continue;

        take_cell(&section, kymo_name_shorten(benchmark->name, KYMO_LONGEST_LISTED_NAME));
        for (const KymoBenchmarkRun *run = benchmark->runs; run < benchmark->runs + KYMO_SIDES;
             run++)
            take_cell(&section, kymo_benchmark_format_value(run, run->typical_ns));
        if (shows_drift)
            take_cell(&section, kymo_format_change(benchmark->drift));
        take_cell(&section, kymo_format_change(benchmark->change.change));
        take_cell(&section, kymo_format_interval(benchmark->change));
        const char *verdict = kymo_verdict_name(benchmark->verdict);
        take_cell(&section, benchmark->note ? g_strdup_printf("%s (%s)", verdict, benchmark->note)
                                            : g_strdup(verdict));
    }
    end_section(&section);
    if (n_quiet > most_quiet)
        printf("%u more that are the same or inconclusive are left out; --format json has them "
               "all.\n\n",
               n_quiet - most_quiet);
}

static char *dup_title(const KymoNameChange *row, gboolean is_path, KymoFormat format)
{
    if (is_path && format == KYMO_FORMAT_MARKDOWN)
        return kymo_name_change_dup_short_path(row);
    g_autofree char *name = kymo_name_shorten(row->name, KYMO_LONGEST_LISTED_NAME);
    if (row->kind != KYMO_KIND_BLOCK)
        return g_strdup_printf("%s (%s)", name, kymo_kind_name(row->kind));
    return g_strdup_printf("%*s%s", 2 * (int)row->depth, "", name);
}

static void print_names(const GPtrArray *rows, gboolean are_paths, KymoFormat format)
{
    const char *title = are_paths ? "call path" : "name";
    gboolean are_weights = kymo_names_are_weights(rows);
    Section section =
        are_weights
            ? begin_section(format, "lrr", (const char *[]){title, "total weight", "change"})
            : begin_section(format, "lrrrrrrr",
                            (const char *[]){title, "count", "median", "change", "p99", "max",
                                             "total", "change"});
    guint shown = MIN(rows->len, format == KYMO_FORMAT_MARKDOWN ? MAX_MARKDOWN_NAMES
                                 : are_paths                    ? MAX_TABLE_PATHS
                                                                : G_MAXUINT);
    for (guint i = 0; i < shown; i++) {
        take_cell(&section, dup_title(rows->pdata[i], are_paths, format));
        for (KymoFigure figure = are_weights ? KYMO_FIGURE_TOTAL : 0; figure < KYMO_N_FIGURES;
             figure++) {
            take_cell(&section, kymo_name_figure_format_step(rows->pdata[i], figure));
            if (figure == KYMO_FIGURE_MEDIAN || figure == KYMO_FIGURE_TOTAL)
                take_cell(&section, kymo_name_figure_format_change(rows->pdata[i], figure));
        }
    }
    end_section(&section);
    if (shown < rows->len)
        printf("%u more %s are left out; --format json has them all.\n\n", rows->len - shown,
               are_paths ? "call paths" : "names");
}

/* Paths say no more than names unless blocks nest. */
static gboolean has_nesting(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        if (((KymoNameChange *)paths->pdata[i])->depth > 0)
            return TRUE;
    return FALSE;
}

static void print_costs(const KymoComparison *comparison, KymoFormat format)
{
    Section section =
        begin_section(format, "llrrr",
                      (const char *[]){comparison->is_by_name ? "name" : "benchmark",
                                       comparison->is_by_name ? "in all" : "an iteration", "base",
                                       "new", "change"});
    guint shown = MIN(comparison->costs->len,
                      format == KYMO_FORMAT_MARKDOWN ? MAX_MARKDOWN_NAMES : G_MAXUINT);
    for (guint i = 0; i < shown; i++) {
        const KymoCostChange *row = comparison->costs->pdata[i];
        take_cell(&section, kymo_name_shorten(row->name, KYMO_LONGEST_LISTED_NAME));
        add_cell(&section, row->kind.title);
        for (int side = 0; side < KYMO_SIDES; side++) {
            g_autofree char *text = kymo_cost_format(&row->kind, row->sides[side]);
            add_cell(&section, text ? text : "");
        }
        take_cell(&section, kymo_format_change(kymo_cost_change(row)));
    }
    end_section(&section);
    if (shown < comparison->costs->len)
        printf("%u more counts are left out; --format json has them all.\n\n",
               comparison->costs->len - shown);
}

static void print_metrics(const GPtrArray *metrics, KymoFormat format)
{
    Section section =
        begin_section(format, "llrrrl",
                      (const char *[]){"benchmark", "metric", "base", "new", "change", "better"});
    guint shown =
        MIN(metrics->len, format == KYMO_FORMAT_MARKDOWN ? MAX_MARKDOWN_NAMES : G_MAXUINT);
    for (guint i = 0; i < shown; i++) {
        const KymoMetric *metric = metrics->pdata[i];
        const char *better = kymo_metric_better(metric);
        take_cell(&section, kymo_name_shorten(metric->benchmark, KYMO_LONGEST_LISTED_NAME));
        add_cell(&section, metric->name);
        for (int side = 0; side < KYMO_SIDES; side++)
            take_cell(&section, kymo_metric_format(metric, side));
        take_cell(&section, kymo_format_change(kymo_metric_change(metric)));
        add_cell(&section, better != NULL ? better : "");
    }
    end_section(&section);
    if (shown < metrics->len)
        printf("%u more metrics are left out; --format json has them all.\n\n",
               metrics->len - shown);
}

static void print_environment(const KymoComparison *comparison, KymoFormat format)
{
    Section section = begin_section(format, "lll", (const char *[]){"environment", "base", "new"});
    for (guint i = 0; i < comparison->n_differences; i++) {
        const KymoFactPair *pair = comparison->environment->pdata[i];
        take_cell(&section, g_strdup_printf("%s: %s", pair->section, pair->key));
        for (int side = 0; side < KYMO_SIDES; side++)
            add_cell(&section, pair->values[side] ? pair->values[side] : "(none)");
    }
    end_section(&section);
}

void kymo_comparison_print_text(const KymoComparison *comparison, KymoFormat format)
{
    gboolean markdown = format == KYMO_FORMAT_MARKDOWN;
    for (char **warning = comparison->warnings; *warning != NULL; warning++)
        print_sentence(format, markdown ? "**Warning:** " : "Warning: ", *warning);
    if (comparison->warnings[0] != NULL && !markdown)
        putchar('\n');
    if (comparison->benchmarks->len > 0)
        print_benchmarks(comparison, format);
    g_autoptr(GPtrArray) metrics = kymo_metrics_list_counters(comparison->benchmarks);
    if (metrics->len > 0)
        print_metrics(metrics, format);
    if (comparison->names->len > 0)
        print_names(comparison->names, FALSE, format);
    if (has_nesting(comparison->call_paths))
        print_names(comparison->call_paths, TRUE, format);
    if (comparison->costs->len > 0)
        print_costs(comparison, format);
    if (comparison->n_differences > 0)
        print_environment(comparison, format);

    g_autofree char *summary = kymo_comparison_summarise(comparison);
    printf(markdown ? "**%s.**\n\n" : "%s.\n", summary);
    g_auto(GStrv) sentences = kymo_comparison_explain(comparison);
    for (char **sentence = sentences; *sentence != NULL; sentence++)
        print_sentence(format, "", *sentence);
}
