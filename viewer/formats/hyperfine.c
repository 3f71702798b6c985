/* What hyperfine writes with --export-json. It says nothing of the machine. */
#include <math.h>

#include "viewer/formats/import-formats.h"
#include "viewer/formats/results.h"

#define SECOND_NS 1e9

typedef struct {
    GHashTable *commands; /* how often each occurs */
    GHashTable *names;    /* the same of the names given so far */
    int n_runs;           /* each was a process of its own, and gets its number for a pid */
} Reading;

static guint count_up(GHashTable *counts, const char *key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, g_strdup(key), GUINT_TO_POINTER(count));
    return count;
}

static const char *command_of(const KymoJsonValue *row)
{
    return kymo_json_as_text(kymo_json_get(row, "command"));
}

/* Equal commands are told apart by their parameters, or else by their order. */
static char *dup_name(Reading *reading, const KymoJsonValue *row)
{
    const KymoJsonValue *parameters = kymo_json_get(row, "parameters");
    GString *name = g_string_new(command_of(row));
    gboolean is_shared = GPOINTER_TO_UINT(g_hash_table_lookup(reading->commands, name->str)) > 1;
    for (guint i = 0; is_shared && i < kymo_json_count(parameters); i++) {
        const KymoJsonValue *parameter = kymo_json_at(parameters, i);
        g_string_append_printf(name, "%s%s=%s%s", i == 0 ? " (" : ", ",
                               parameter->key ? parameter->key : "",
                               parameter->text ? parameter->text : "",
                               i + 1 == kymo_json_count(parameters) ? ")" : "");
    }
    guint count = count_up(reading->names, name->str);
    if (count > 1)
        g_string_append_printf(name, " #%u", count);
    return g_string_free(name, FALSE);
}

/* A code is null if a signal ended the run. Old versions give none, and stop at a failure. */
static gboolean has_failed(const KymoJsonValue *codes, guint run)
{
    return run < kymo_json_count(codes) && kymo_results_number(kymo_json_at(codes, run)) != 0;
}

static char *describe_failures(const KymoJsonValue *codes)
{
    const KymoJsonValue *first = NULL;
    guint count = 0;
    for (guint run = 0; run < kymo_json_count(codes); run++)
        if (has_failed(codes, run) && count++ == 0)
            first = kymo_json_at(codes, run);
    if (first == NULL)
        return NULL;
    gboolean has_code = !isnan(kymo_results_number(first));
    return g_strdup_printf("%u of %u runs failed, the first %s%s", count, kymo_json_count(codes),
                           has_code ? "with exit status " : "by a signal",
                           has_code ? first->text : "");
}

static void add_metrics(KymoImporter *importer, const char *name, const KymoJsonValue *row)
{
    static const char *const times[] = {"mean", "median", "stddev", "min", "max", "user", "system"};
    for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
        gboolean is_cpu = g_str_equal(times[i], "user") || g_str_equal(times[i], "system");
        kymo_results_add_metric(importer, name, times[i],
                                kymo_results_number(kymo_json_get(row, times[i])) * SECOND_NS, "ns",
                                !is_cpu);
    }
    const KymoJsonValue *memory = kymo_json_get(row, "memory_usage_byte");
    for (guint run = 0; run < kymo_json_count(memory); run++)
        kymo_results_add_metric(importer, name, "memory",
                                kymo_results_number(kymo_json_at(memory, run)), "bytes", FALSE);
}

static gboolean take_row(KymoImporter *importer, const KymoJsonValue *row, gpointer data)
{
    Reading *reading = data;
    const KymoJsonValue *times = kymo_json_get(row, "times"),
                        *codes = kymo_json_get(row, "exit_codes");
    if (command_of(row) == NULL || (times == NULL && kymo_json_get(row, "mean") == NULL))
        return FALSE;
    g_autofree char *name = dup_name(reading, row), *failure = describe_failures(codes);
    kymo_results_add_benchmark(importer, name, failure, NULL);
    for (guint run = 0; run < kymo_json_count(times); run++)
        if (!has_failed(codes, run))
            kymo_results_add_sample(importer, name, ++reading->n_runs, 1,
                                    kymo_results_number(kymo_json_at(times, run)) * SECOND_NS, NAN);
    if (failure == NULL)
        add_metrics(importer, name, row);
    return TRUE;
}

static gboolean read_document(KymoImporter *importer, const KymoJsonValue *root, GError **error)
{
    const KymoJsonValue *rows = kymo_json_get(root, "results");
    g_autoptr(GHashTable) commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < kymo_json_count(rows); i++)
        if (command_of(kymo_json_at(rows, i)) != NULL)
            count_up(commands, command_of(kymo_json_at(rows, i)));
    return kymo_results_read(importer, rows, "hyperfine", take_row, &(Reading){commands, names, 0},
                             error);
}

const KymoImportFormat kymo_hyperfine_format = {
    .name = "hyperfine JSON",
    .json_key = "results",
    .read_document = read_document,
};
