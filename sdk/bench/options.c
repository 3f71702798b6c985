#include "sdk/bench/options.h"

#include "sdk/bench/child.h"

#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <kymo/kymo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PROCESSES = 32,
    DEFAULT_COUNTED_PROCESSES = 2,

    MAX_SECONDS = 86400
};

#define DEFAULT_SECONDS 2.5

void kymo_bench_options_print_help(void)
{
    printf("Usage: %s [OPTION...]\n"
           "Times each benchmark in fresh processes, traces it once, and writes a trace for\n"
           "`kymo compare` and `kymo view`.\n\n"
           "  -o, --output FILE         the trace to write (default: PROGRAM-TIME-PID.kymo)\n"
           "      --filter GLOB         run only benchmarks that match; may be repeated\n"
           "      --list                print the benchmarks' names and run nothing\n"
           "      --meta KEY=VALUE      store a fact about the build, such as commit=1a2b3c\n"
           "      --time SECONDS        time to spend on each benchmark (default: %g)\n"
           "      --total-time SECONDS  time for all of them together\n"
           "      --timeout SECONDS     fail a benchmark that hangs for so long (default: %d)\n"
           "      --callgrind           count instructions under valgrind instead of timing\n"
           "      --counters EVENT,...  count these in each sample; `kymo events` lists them\n"
           "      --processes N         fresh processes for each benchmark (default: %d)\n"
           "  -h, --help                print this help\n\n"
           "Exit status: 0 done, 1 a benchmark failed, 2 an error.\n",
           program_invocation_short_name, DEFAULT_SECONDS, KYMO_DEFAULT_TIMEOUT_SECONDS,
           DEFAULT_PROCESSES);
}

static bool parse_meta(const char *text)
{
    const char *equals = strchr(text, '=');
    if (equals == NULL || equals == text) {
        warnx("--meta takes KEY=VALUE, not \"%s\"", text);
        return false;
    }
    char *key = strndup(text, (size_t)(equals - text));
    if (key == NULL) {
        warn("--meta");
        return false;
    }
    kymo_environment("build", key, equals + 1);
    free(key);
    return true;
}

static bool parse_time(const char *option, const char *text, int64_t *ns)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end != '\0' || !(seconds >= 0.001 && seconds <= MAX_SECONDS)) {
        warnx("%s takes seconds from 0.001 to %d, not \"%s\"", option, MAX_SECONDS, text);
        return false;
    }
    *ns = (int64_t)(seconds * 1e9);
    return true;
}

static bool parse_processes(KymoBenchOptions *options, const char *text)
{
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > KYMO_BENCH_MAX_PROCESSES) {
        warnx("--processes takes a number from 1 to %d, not \"%s\"", KYMO_BENCH_MAX_PROCESSES,
              text);
        return false;
    }
    options->processes = (int)count;
    return true;
}

static bool parse_option(KymoBenchOptions *options, int option, const char *value)
{
    switch (option) {
    case 'o':
        options->output = value;
        return true;
    case 'f':
        if (options->n_filters == KYMO_BENCH_MAX_FILTERS) {
            warnx("--filter may be given at most %d times", KYMO_BENCH_MAX_FILTERS);
            return false;
        }
        options->filters[options->n_filters++] = value;
        return true;
    case 'l':
        options->list = true;
        return true;
    case 'h':
        options->help = true;
        return true;
    case 'm':
        return parse_meta(value);
    case 't':
        return parse_time("--time", value, &options->budget_ns);
    case 'T':
        return parse_time("--total-time", value, &options->total_ns);
    case 'x':
        return parse_time("--timeout", value, &options->timeout_ns);
    case 'c':
        options->callgrind = true;
        return true;
    case 'e':
        return setenv("KYMO_COUNTERS", value, true) == 0; /* for the recorder and the jobs */
    case 'p':
        return parse_processes(options, value);
    default:
        return false; /* getopt has said why */
    }
}

bool kymo_bench_options_parse(KymoBenchOptions *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"filter", required_argument, NULL, 'f'},
        {"list", no_argument, NULL, 'l'},
        {"meta", required_argument, NULL, 'm'},
        {"time", required_argument, NULL, 't'},
        {"processes", required_argument, NULL, 'p'},
        {"total-time", required_argument, NULL, 'T'},
        {"timeout", required_argument, NULL, 'x'},
        {"callgrind", no_argument, NULL, 'c'},
        {"counters", required_argument, NULL, 'e'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    *options = (KymoBenchOptions){.timeout_ns = KYMO_DEFAULT_TIMEOUT_SECONDS * INT64_C(1000000000),
                                  .budget_ns = (int64_t)(DEFAULT_SECONDS * 1e9)};
    /* The program may have used getopt for options of its own. */
    optind = 0;
    opterr = 1;
    for (int option; (option = getopt_long(argc, argv, "o:h", known, NULL)) != -1;)
        if (!parse_option(options, option, optarg))
            return false;
    if (options->processes == 0)
        options->processes = options->callgrind ? DEFAULT_COUNTED_PROCESSES : DEFAULT_PROCESSES;
    if (optind < argc) {
        warnx("unexpected argument \"%s\"; see --help", argv[optind]);
        return false;
    }
    return true;
}

bool kymo_bench_options_select(const KymoBenchOptions *options, const char *name)
{
    for (int i = 0; i < options->n_filters; i++)
        if (fnmatch(options->filters[i], name, 0) == 0)
            return true;
    return options->n_filters == 0;
}
