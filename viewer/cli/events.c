#include "sdk/perf/events.h"
#include "viewer/cli/command.h"
#include "viewer/cli/terminal.h"

#include <unistd.h>

typedef struct {
    const char *name, *kind;
    const char *source; /* NULL if it cannot be counted */
    const char *scope;
    const char *reason; /* why perf events do not count it, or NULL */
} Verdict;

static Verdict try_event(const char *name)
{
    KymoEvent event;
    struct perf_event_attr attr = {.disabled = 1};
    Verdict verdict = {.name = name};
    int result = kymo_event_parse(name, &event);
    if (result == 0) {
        verdict.kind = event.type == PERF_TYPE_SOFTWARE   ? "software"
                       : event.type == PERF_TYPE_HARDWARE ? "hardware"
                       : event.type == PERF_TYPE_HW_CACHE ? "cache"
                                                          : "raw";
        result = kymo_event_open(event, &attr, 0, -1, -1);
    }
    if (result >= 0) {
        close(result);
        verdict.source = "perf events";
        verdict.scope = kymo_event_is_time(event) || !attr.exclude_hv ? "user and kernel"
                        : attr.exclude_kernel                         ? "user"
                                                                      : "kernel";
        return verdict;
    }
    verdict.reason = kymo_perf_explain(result);
    if (verdict.kind != NULL && kymo_event_has_stand_in(event)) {
        verdict.source = kymo_event_is_time(event) ? "the thread's CPU clock" : "getrusage";
        verdict.scope = "user and kernel";
    }
    return verdict;
}

static void print_for_programs(const GArray *verdicts, KymoFormat format)
{
    static const KymoColumn columns[] = {{.key = "name"},   {.key = "kind"},  {.key = "available"},
                                         {.key = "source"}, {.key = "scope"}, {.key = "reason"}};
    g_autoptr(KymoOutput) output = kymo_output_new(format, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < verdicts->len; i++) {
        const Verdict *verdict = &g_array_index(verdicts, Verdict, i);
        kymo_output_text(output, verdict->name);
        kymo_output_text(output, verdict->kind);
        kymo_output_integer(output, verdict->source != NULL);
        kymo_output_text(output, verdict->source);
        kymo_output_text(output, verdict->scope);
        kymo_output_text(output, verdict->reason);
    }
    kymo_output_finish(output);
}

static void print_working(const GArray *verdicts)
{
    static const KymoColumn columns[] = {
        {.key = "Event"}, {.key = "Kind"}, {.key = "Counts"}, {.key = "From"}};
    g_autoptr(KymoOutput) output =
        kymo_output_new(KYMO_FORMAT_TABLE, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < verdicts->len; i++) {
        const Verdict *verdict = &g_array_index(verdicts, Verdict, i);
        if (verdict->source == NULL)
            continue;
        kymo_output_text(output, verdict->name);
        kymo_output_text(output, verdict->kind);
        kymo_output_text(output, verdict->scope);
        kymo_output_text(output, verdict->source);
    }
    kymo_output_finish(output);
}

/* Each reason once, with the names that it holds for. */
static void print_missing(const GArray *verdicts)
{
    enum { LINE_WIDTH = 96 };
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < verdicts->len; i++) {
        const Verdict *first = &g_array_index(verdicts, Verdict, i);
        if (first->source != NULL || !g_hash_table_add(told, (char *)first->reason))
            continue;
        kymo_print_line(stdout, "%s", "");
        kymo_print_line(stdout, "Not available: %s", first->reason);
        g_autoptr(GString) line = g_string_new(" ");
        for (const Verdict *each = first; each < first + (verdicts->len - i); each++) {
            if (each->source != NULL || !g_str_equal(each->reason, first->reason))
                continue;
            if (line->len > 1 && line->len + strlen(each->name) >= LINE_WIDTH) {
                kymo_print_line(stdout, "%s", line->str);
                g_string_truncate(line, 1);
            }
            g_string_append_printf(line, " %s", each->name);
        }
        kymo_print_line(stdout, "%s", line->str);
    }
}

static int run(const KymoArguments *arguments, GError **error)
{
    g_autoptr(GArray) verdicts = g_array_new(FALSE, FALSE, sizeof(Verdict));
    for (gsize i = 0;; i++) {
        const char *name = arguments->n_operands ? arguments->operands[i] : kymo_perf_event_name(i);
        if (name == NULL)
            break;
        Verdict verdict = try_event(name);
        g_array_append_val(verdicts, verdict);
    }
    if (arguments->format != KYMO_FORMAT_TABLE) {
        print_for_programs(verdicts, arguments->format);
    } else {
        print_working(verdicts);
        print_missing(verdicts);
    }
    return KYMO_EXIT_DONE;
}

const KymoCommand kymo_events_command = {
    .name = "events",
    .operands = "[EVENT...]",
    .summary = "List the performance counters that work here, and why the rest do not",
    .details =
        "An EVENT is a name or a raw code such as r01c2, and may end in :u for user space or\n"
        ":k for the kernel. `kymo record --counters` takes those that work.",
    .max_operands = G_MAXUINT,
    .flags = KYMO_TAKES_FORMAT,
    .run = run,
};
