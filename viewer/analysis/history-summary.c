#include "viewer/analysis/history-summary.h"

#include <math.h>

#include "viewer/analysis/facts.h"
#include "viewer/analysis/names.h"

#define CACHE_TYPE "a{s" KYMO_SUMMARY_TYPE "}"

enum { MAX_BLOCK_NAMES = 500 };

static const char *find_fact(const GArray *facts, const char *section, const char *key)
{
    for (guint i = 0; i < facts->len; i++) {
        const KymoFact *fact = &g_array_index(facts, KymoFact, i);
        if (g_str_equal(fact->key, key) && (section == NULL || g_str_equal(fact->section, section)))
            return fact->value;
    }
    return NULL;
}

static void add_benchmark(GVariantBuilder *results, const KymoBenchmarkChange *benchmark)
{
    const KymoBenchmarkRun *run = &benchmark->runs[KYMO_NEW];
    const double *sorted = (const double *)run->sample_ns->data;
    double typical = run->typical_ns, low = typical, high = typical;
    if (!isnan(typical) && run->sample_ns->len > 0) {
        low = fmin(kymo_quantile(sorted, run->sample_ns->len, 0.25), typical);
        high = fmax(kymo_quantile(sorted, run->sample_ns->len, 0.75), typical);
    }
    g_variant_builder_add(results, KYMO_RESULT_TYPE, benchmark->name,
                          run->counts_instructions != FALSE, typical, low, high,
                          run->failure != NULL);
}

static gboolean add_blocks(GVariantBuilder *results, KymoTrace *trace, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    if (info->weight_scale > 0) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: folded stacks have no times",
                    info->path);
        return FALSE;
    }
    g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &KYMO_TOTALS_QUERY_ALL, error);
    if (totals == NULL)
        return FALSE;
    g_autoptr(GArray) names = kymo_totals_by_name(info, totals, NULL);
    for (guint i = 0; i < MIN(names->len, MAX_BLOCK_NAMES); i++) {
        const KymoNameTotal *total = &g_array_index(names, KymoNameTotal, i);
        double ns = fmax(total->mean_ns, 1);
        g_variant_builder_add(results, KYMO_RESULT_TYPE, total->name, FALSE, ns, ns, ns, FALSE);
    }
    return TRUE;
}

GVariant *kymo_summary_read(KymoTrace *trace, GError **error)
{
    g_autoptr(GArray) facts = kymo_facts_read_environment(trace, error);
    g_autoptr(GPtrArray) benchmarks =
        facts ? kymo_benchmarks_read((KymoTrace *[]){NULL, trace}, error) : NULL;
    g_auto(GVariantBuilder) results = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" KYMO_RESULT_TYPE));
    if (benchmarks == NULL || (benchmarks->len == 0 && !add_blocks(&results, trace, error)))
        return NULL;
    for (guint i = 0; i < benchmarks->len; i++)
        add_benchmark(&results, benchmarks->pdata[i]);
    const char *model = find_fact(facts, "cpu", "model"), *cores = find_fact(facts, "cpu", "cores");
    const char *commit = find_fact(facts, NULL, "commit");
    model = model ? model : find_fact(facts, "cpu", "caches");
    g_autofree char *machine =
        g_strconcat(model ? model : "", model && cores ? ", " : "", cores, " cores", NULL);
    GVariant *summary =
        g_variant_new(KYMO_SUMMARY_TYPE, kymo_trace_get_info(trace)->wall_start_ns, machine,
                      commit ? commit : "", benchmarks->len == 0, &results);
    /* Serialised, it takes a tenth of the memory. */
    g_variant_get_data(summary);
    return g_variant_ref_sink(summary);
}

/* Another version may sum runs up differently. */
static char *find_cache(const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *key = g_strconcat(KYMO_VERSION, CACHE_TYPE, absolute, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(g_get_user_cache_dir(), "kymo", "histories", name, NULL);
}

GHashTable *kymo_summaries_load(const char *folder)
{
    GHashTable *summaries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_variant_unref);
    g_autofree char *path = find_cache(folder);
    char *bytes, *key;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return summaries;
    g_autoptr(GVariant) cache = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(CACHE_TYPE), bytes, size, FALSE, g_free, bytes));
    if (!g_variant_is_normal_form(cache))
        return summaries;
    GVariantIter entries;
    g_variant_iter_init(&entries, cache);
    for (GVariant *summary; g_variant_iter_next(&entries, "{s@*}", &key, &summary);)
        g_hash_table_replace(summaries, key, summary);
    return summaries;
}

void kymo_summaries_store(const char *folder, GHashTable *summaries)
{
    GVariantBuilder entries = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(CACHE_TYPE));
    GHashTableIter each;
    g_hash_table_iter_init(&each, summaries);
    for (gpointer key, summary; g_hash_table_iter_next(&each, &key, &summary);)
        g_variant_builder_add(&entries, "{s@*}", key, summary);
    g_autoptr(GVariant) cache = g_variant_ref_sink(g_variant_builder_end(&entries));
    g_autofree char *path = find_cache(folder), *place = g_path_get_dirname(path);
    if (g_mkdir_with_parents(place, 0700) == 0)
        g_file_set_contents(path, g_variant_get_data(cache), (gssize)g_variant_get_size(cache),
                            NULL);
}
