/* What a Google Benchmark program writes with --benchmark_out or --benchmark_format=json. */
#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/formats/import-formats.h"
#include "viewer/formats/results.h"

/* Every repetition ran in one process, which a comparison tells by their one pid. */
#define THE_PROCESS 1
#define MOST_ITERATIONS 1e18

static const char *text_of(const KymoJsonValue *row, const char *key)
{
    return kymo_json_as_text(kymo_json_get(row, key));
}

static double real_of(const KymoJsonValue *row, const char *key)
{
    return kymo_results_number(kymo_json_get(row, key));
}

/* NaN for a unit that is not known. */
static double ns_per_unit(const KymoJsonValue *row)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const char *unit = text_of(row, "time_unit");
    for (int i = 0; i < (int)G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(unit != NULL ? unit : "ns", units[i]) == 0)
            return pow(1000, i);
    return NAN;
}

/* Without run_type, a name such as "sort_mean" is an aggregate's only if the file also has "sort"
 * or another aggregate of it. names holds those of all rows. Returns the suffix, or NULL. */
static const char *find_old_aggregate(const char *name, GHashTable *names)
{
    static const char *const suffixes[] = {"",    "_mean", "_median", "_stddev",
                                           "_cv", "_BigO", "_RMS",    NULL};
    const char *suffix = strrchr(name, '_');
    if (suffix == NULL || !g_strv_contains(suffixes, suffix))
        return NULL;
    for (const char *const *other = suffixes; *other != NULL; other++) {
        g_autofree char *sibling = g_strdup_printf("%.*s%s", (int)(suffix - name), name, *other);
        if (!g_str_equal(*other, suffix) && g_hash_table_contains(names, sibling))
            return suffix;
    }
    return NULL;
}

/* The benchmark that a row is of. *aggregate gets the aggregate's name, or NULL for a repetition.
 */
static char *dup_benchmark(const KymoJsonValue *row, GHashTable *names, const char **aggregate)
{
    const char *name = text_of(row, "name"), *type = text_of(row, "run_type");
    const char *run_name = text_of(row, "run_name"), *given = text_of(row, "aggregate_name");
    *aggregate = NULL;
    if (type != NULL && !g_str_equal(type, "aggregate"))
        return g_strdup(name);
    const char *suffix = given == NULL ? find_old_aggregate(name, names) : NULL;
    if (suffix != NULL || type != NULL)
        *aggregate = given ? given : suffix ? suffix + 1 : "mean";
    if (*aggregate != NULL && run_name != NULL)
        return g_strdup(run_name);
    g_autofree char *ending = g_strconcat("_", *aggregate, NULL);
    gboolean has_ending = *aggregate != NULL && g_str_has_suffix(name, ending);
    return g_strndup(name, strlen(name) - (has_ending ? strlen(ending) : 0));
}

static void add_counters(KymoImporter *importer, const char *benchmark, const KymoJsonValue *row)
{
    static const char *const own_keys[] = {"family_index", "per_family_instance_index",
                                           "repetitions",  "repetition_index",
                                           "threads",      "iterations",
                                           "real_time",    "cpu_time",
                                           "name",         "run_name",
                                           "label",        NULL};
    for (guint i = 0; i < kymo_json_count(row); i++) {
        const KymoJsonValue *member = kymo_json_at(row, i);
        gboolean is_rate = g_str_has_suffix(member->key, "per_second") ||
                           g_str_has_suffix(member->key, "/s") ||
                           g_str_has_suffix(member->key, "/sec");
        if (!g_strv_contains(own_keys, member->key))
            kymo_results_add_metric(importer, benchmark, member->key, kymo_results_number(member),
                                    is_rate ? "per second" : NULL, FALSE);
    }
}

static void add_aggregate(KymoImporter *importer, const char *benchmark, const char *aggregate,
                          const KymoJsonValue *row)
{
    double scale = ns_per_unit(row);
    const char *order = text_of(row, "big_o");
    if (g_str_equal(aggregate, "BigO")) {
        g_autofree char *name = g_strdup_printf("BigO %s", order ? order : "");
        kymo_results_add_metric(importer, benchmark, g_strchomp(name),
                                real_of(row, "real_coefficient") * scale, NULL, TRUE);
    } else if (g_str_equal(aggregate, "RMS")) {
        kymo_results_add_metric(importer, benchmark, aggregate, real_of(row, "rms"), "ratio", TRUE);
    } else if (g_strcmp0(text_of(row, "aggregate_unit"), "percentage") == 0 ||
               g_str_equal(aggregate, "cv")) {
        /* It has a time_unit all the same. */
        kymo_results_add_metric(importer, benchmark, aggregate, real_of(row, "real_time"), "ratio",
                                TRUE);
    } else {
        kymo_results_add_metric(importer, benchmark, aggregate, real_of(row, "real_time") * scale,
                                "ns", TRUE);
    }
}

static const char *reason_of(const KymoJsonValue *row, const char *flag, const char *message)
{
    const char *text = text_of(row, message);
    if (!kymo_json_is_true(kymo_json_get(row, flag)))
        return NULL;
    return text != NULL && *text != '\0' ? text : "no reason given";
}

typedef struct {
    GHashTable *names;   /* of all rows */
    GHashTable *sampled; /* the benchmarks that have had a repetition */
} Reading;

static gboolean take_row(KymoImporter *importer, const KymoJsonValue *row, gpointer data)
{
    Reading *reading = data;
    const char *failure = reason_of(row, "error_occurred", "error_message");
    const char *skipped = reason_of(row, "skipped", "skip_message"), *aggregate;
    if (text_of(row, "name") == NULL || !(failure || skipped || kymo_json_get(row, "real_time") ||
                                          kymo_json_get(row, "big_o") || kymo_json_get(row, "rms")))
        return FALSE;
    g_autofree char *benchmark = dup_benchmark(row, reading->names, &aggregate);
    kymo_results_add_benchmark(importer, benchmark, failure, skipped);
    if (failure != NULL || skipped != NULL)
        return TRUE;
    if (isnan(ns_per_unit(row))) {
        kymo_importer_skip(importer, 1, "a time_unit is none of ns, us, ms and s");
        return TRUE;
    }
    if (aggregate != NULL) {
        add_aggregate(importer, benchmark, aggregate, row);
        if (g_str_equal(aggregate, "mean") && !g_hash_table_contains(reading->sampled, benchmark))
            add_counters(importer, benchmark, row);
        return TRUE;
    }
    double scale = ns_per_unit(row), iterations = real_of(row, "iterations");
    kymo_results_add_sample(importer, benchmark, THE_PROCESS,
                            (gint64)fmin(fmax(iterations, 1), MOST_ITERATIONS),
                            real_of(row, "real_time") * scale, real_of(row, "cpu_time") * scale);
    add_counters(importer, benchmark, row);
    g_hash_table_add(reading->sampled, g_steal_pointer(&benchmark));
    return TRUE;
}

/* "L1 Data 48.0 KiB, L2 Unified 1.00 MiB". With no CPU model in the file, these tell machines
 * apart. */
static void add_caches(KymoImporter *importer, const KymoJsonValue *caches)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < kymo_json_count(caches); i++) {
        const KymoJsonValue *cache = kymo_json_at(caches, i),
                            *level = kymo_json_get(cache, "level");
        const char *type = text_of(cache, "type");
        g_autofree char *size = kymo_format_size(fmax(real_of(cache, "size"), 0));
        g_string_append_printf(text, "%sL%s %s %s", i > 0 ? ", " : "",
                               level && level->text ? level->text : "?", type ? type : "?", size);
    }
    if (text->len > 0)
        kymo_writer_set_environment(kymo_importer_get_writer(importer), 0, "cpu", "caches",
                                    text->str, TRUE);
}

/* Early versions wrote 2016/08/02-17:44:46. */
static void take_date(KymoImporter *importer, const char *text)
{
    enum { DAY_LENGTH = 10 };
    if (text == NULL || strlen(text) <= DAY_LENGTH)
        return;
    g_autofree char *standard = g_strdelimit(g_strdup(text), "/", '-');
    standard[DAY_LENGTH] = 'T';
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(standard, zone);
    if (date != NULL)
        kymo_importer_set_epoch(importer,
                                CLAMP(g_date_time_to_unix(date), 0, G_MAXUINT32) * 1000000000);
}

/* What a recording also tells goes where the recorder puts it. */
static void add_context(KymoImporter *importer, const KymoJsonValue *member)
{
    static const char *const places[][3] = {
        {"num_cpus", "cpu", "cores"},
        {"mhz_per_cpu", "cpu", "mhz"},
        {"cpu_scaling_enabled", "cpu", "scaling"},
        {"host_name", "system", "host"},
        {"load_avg", "system", "load"},
        {"date", "system", "date"},
        {"executable", "build", "executable"},
        {"library_build_type", "build", "benchmark library"},
        {"library_version", "build", "benchmark library version"},
    };
    if (g_str_equal(member->key, "caches")) {
        add_caches(importer, member);
        return;
    }
    const char *section = "context", *key = member->key;
    for (gsize i = 0; i < G_N_ELEMENTS(places); i++)
        if (g_str_equal(member->key, places[i][0])) {
            section = places[i][1];
            key = places[i][2];
        }
    const KymoJsonValue *value =
        g_str_equal(member->key, "load_avg") ? kymo_json_at(member, 0) : member;
    if (value != NULL && value->type != KYMO_JSON_NULL)
        kymo_importer_add_facts(importer, section, key, value);
}

static gboolean read_document(KymoImporter *importer, const KymoJsonValue *root, GError **error)
{
    const KymoJsonValue *rows = kymo_json_get(root, "benchmarks"),
                        *context = kymo_json_get(root, "context");
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) sampled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < kymo_json_count(rows); i++)
        if (text_of(kymo_json_at(rows, i), "name") != NULL)
            g_hash_table_add(names, (gpointer)text_of(kymo_json_at(rows, i), "name"));
    for (guint i = 0; i < kymo_json_count(context) && context->type == KYMO_JSON_OBJECT; i++)
        add_context(importer, kymo_json_at(context, i));
    take_date(importer, text_of(context, "date"));
    return kymo_results_read(importer, rows, "Google Benchmark", take_row,
                             &(Reading){names, sampled}, error);
}

const KymoImportFormat kymo_google_benchmark_format = {
    .name = "Google Benchmark JSON",
    .json_key = "benchmarks",
    .read_document = read_document,
};
