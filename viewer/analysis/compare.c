#include "viewer/analysis/compare.h"

#include <math.h>

#include "viewer/analysis/facts.h"

/* A fact that only one trace has is no sign of another machine. */
static const KymoFactPair *find_difference(const KymoComparison *self, const char *section,
                                           const char *key)
{
    for (guint i = 0; i < self->environment->len; i++) {
        const KymoFactPair *pair = self->environment->pdata[i];
        if (g_str_equal(pair->section, section) && g_str_equal(pair->key, key))
            return pair->differs && pair->values[KYMO_BASE] && pair->values[KYMO_NEW] ? pair : NULL;
    }
    return NULL;
}

static void check_machines(KymoComparison *self, GStrvBuilder *warnings)
{
    /* Google Benchmark names no model. Its clock rate varies even on one machine. */
    const struct {
        const char *what;
        const KymoFactPair *pair;
    } signs[] = {
        {"CPU model", find_difference(self, "cpu", "model")},
        {"number of cores", find_difference(self, "cpu", "cores")},
        {"CPU caches", find_difference(self, "cpu", "caches")},
        {"host and its MHz",
         find_difference(self, "system", "host") ? find_difference(self, "cpu", "mhz") : NULL},
    };
    self->is_one_machine = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(signs) && self->is_one_machine; i++) {
        if (signs[i].pair == NULL)
            continue;
        g_autofree char *warning = g_strdup_printf(
            "the runs differ in their %s (%s against %s), so nothing is called a regression",
            signs[i].what, signs[i].pair->values[KYMO_BASE], signs[i].pair->values[KYMO_NEW]);
        g_strv_builder_add(warnings, warning);
        self->is_one_machine = FALSE;
    }
}

static GStrv read_warnings(KymoComparison *self, KymoTrace *const traces[KYMO_SIDES],
                           GError **error)
{
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();
    check_machines(self, warnings);
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_auto(GStrv) lines = kymo_facts_read_warnings(traces[side], error);
        if (lines == NULL)
            return NULL;
        for (char **line = lines; *line != NULL; line++) {
            g_autofree char *warning =
                g_strdup_printf("%s: %s", kymo_trace_get_info(traces[side])->path, *line);
            g_strv_builder_add(warnings, warning);
        }
    }
    return g_strv_builder_end(warnings);
}

static gboolean has_benchmarks(const KymoComparison *comparison, KymoSide side)
{
    for (guint i = 0; i < comparison->benchmarks->len; i++)
        if (((KymoBenchmarkChange *)comparison->benchmarks->pdata[i])->runs[side].present)
            return TRUE;
    return FALSE;
}

KymoComparison *kymo_comparison_new(KymoTrace *const traces[KYMO_SIDES], double least_effect,
                                    GError **error)
{
    return kymo_comparison_new_within(traces, KYMO_WHOLE_TRACES, least_effect, error);
}

KymoComparison *kymo_comparison_new_within(KymoTrace *const traces[KYMO_SIDES],
                                           const KymoTotalsQuery scopes[KYMO_SIDES],
                                           double least_effect, GError **error)
{
    g_autoptr(KymoComparison) self = g_new0(KymoComparison, 1);

    for (int side = 0; side < KYMO_SIDES; side++)
        self->paths[side] = g_utf8_make_valid(kymo_trace_get_info(traces[side])->path, -1);
    self->environment = kymo_environments_compare(traces, error);
    if (self->environment == NULL)
        return NULL;
    self->warnings = read_warnings(self, traces, error);
    if (self->warnings == NULL)
        return NULL;
    self->benchmarks = kymo_benchmarks_read(traces, error);
    if (self->benchmarks == NULL)
        return NULL;

    g_autoptr(KymoLeastEffects) effects = kymo_least_effects_new(least_effect);
    kymo_comparison_judge(self, effects);
    for (guint i = 0; i < self->environment->len; i++)
        self->n_differences += ((KymoFactPair *)self->environment->pdata[i])->differs;
    /* Traced passes last a fixed time, so their totals by name would mislead. */
    self->is_by_name = !has_benchmarks(self, KYMO_BASE) || !has_benchmarks(self, KYMO_NEW);
    self->call_paths = kymo_name_changes_new();
    self->costs = g_ptr_array_new();
    self->names =
        self->is_by_name ? kymo_names_compare(traces, scopes, error) : kymo_name_changes_new();
    return self->names != NULL ? g_steal_pointer(&self) : NULL;
}

void kymo_comparison_free(KymoComparison *comparison)
{
    g_free(comparison->paths[KYMO_BASE]);
    g_free(comparison->paths[KYMO_NEW]);
    g_strfreev(comparison->warnings);
    g_clear_pointer(&comparison->benchmarks, g_ptr_array_unref);
    g_clear_pointer(&comparison->names, g_ptr_array_unref);
    g_clear_pointer(&comparison->call_paths, g_ptr_array_unref);
    g_clear_pointer(&comparison->costs, g_ptr_array_unref);
    g_clear_pointer(&comparison->environment, g_ptr_array_unref);
    g_free(comparison);
}

void kymo_comparison_judge(KymoComparison *comparison, const KymoLeastEffects *effects)
{
    kymo_benchmarks_judge(comparison->benchmarks, effects, comparison->is_one_machine);
    comparison->least_effect = kymo_least_effects_find(effects, NULL);
    double sum = 0, count = 0;
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        double drift = ((KymoBenchmarkChange *)comparison->benchmarks->pdata[i])->drift;
        sum += isnan(drift) ? 0 : log1p(drift);
        count += !isnan(drift);
    }
    comparison->drift = count > 0 ? expm1(sum / count) : NAN;
}

const char *kymo_comparison_find_obstacle(const KymoComparison *comparison)
{
    if (!comparison->is_one_machine)
        return "the runs come from different machines";
    if (comparison->benchmarks->len == 0)
        return comparison->names->len > 0 ? NULL : "neither trace has benchmarks or blocks";
    if (comparison->is_by_name)
        return "only one of the traces has benchmarks";
    for (guint i = 0; i < comparison->benchmarks->len; i++)
        if (!isnan(((KymoBenchmarkChange *)comparison->benchmarks->pdata[i])->change.low))
            return NULL;
    return "no benchmark has enough samples in both runs";
}

gboolean kymo_comparison_regressed(const KymoComparison *comparison)
{
    for (guint i = 0; i < comparison->benchmarks->len && comparison->is_one_machine; i++)
        if (kymo_benchmark_regressed(comparison->benchmarks->pdata[i]))
            return TRUE;
    return FALSE;
}

guint kymo_comparison_count(const KymoComparison *comparison, KymoVerdict verdict)
{
    guint count = 0;
    for (guint i = 0; i < comparison->benchmarks->len; i++)
        count += ((KymoBenchmarkChange *)comparison->benchmarks->pdata[i])->verdict == verdict;
    return count;
}

char *kymo_comparison_summarise(const KymoComparison *comparison)
{
    if (comparison->benchmarks->len == 0)
        return g_strdup("No benchmarks");
    GString *summary = g_string_new(NULL);
    for (KymoVerdict verdict = 0; verdict < KYMO_VERDICT_COUNT; verdict++) {
        guint count = kymo_comparison_count(comparison, verdict);
        if (count > 0)
            g_string_append_printf(summary, "%s%u %s", summary->len > 0 ? ", " : "", count,
                                   kymo_verdict_name(verdict));
    }
    return g_string_free(summary, FALSE);
}

/* printf() would follow the locale's decimal comma. */
static char *format_number(const char *prefix, const char *format, double value, const char *suffix)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(prefix, g_ascii_formatd(digits, sizeof digits, format, value), suffix, NULL);
}

GStrv kymo_comparison_explain(const KymoComparison *comparison)
{
    gboolean has_drifted = FALSE, wants_time = FALSE, wants_pairs = FALSE, wants_samples = FALSE;
    gboolean has_cold = FALSE;
    for (guint i = 0; i < comparison->benchmarks->len && comparison->is_one_machine; i++) {
        const KymoBenchmarkChange *benchmark = comparison->benchmarks->pdata[i];
        has_cold |= benchmark->is_cold;
        has_drifted |= kymo_benchmark_has_drifted(benchmark);
        if (benchmark->verdict == KYMO_VERDICT_INCONCLUSIVE && !isnan(benchmark->change.change))
            *(benchmark->n_pairs > 0         ? &wants_time
              : isnan(benchmark->change.low) ? &wants_samples
                                             : &wants_pairs) = TRUE;
    }
    g_autoptr(GStrvBuilder) sentences = g_strv_builder_new();
    if (comparison->names->len > 0)
        g_strv_builder_add(
            sentences, "Figures by name come from one run each, so any difference may be noise.");
    if (has_drifted)
        g_strv_builder_add(sentences,
                           "The machine's own speed differed between the runs. The times are as "
                           "measured; the changes leave the machine's part out.");
    if (has_cold)
        g_strv_builder_add(
            sentences,
            "Cold: the times were too unsteady, so the change was measured with emptied caches.");
    if (wants_samples)
        g_strv_builder_add(
            sentences,
            "Inconclusive for want of samples: run again with more processes or repetitions.");
    if (wants_pairs)
        g_strv_builder_add(sentences,
                           "Inconclusive: the least effect is neither shown nor ruled out. kymo "
                           "ab, which interleaves the two programs, sees far smaller changes.");
    if (wants_time)
        g_strv_builder_add(sentences, "Inconclusive: the time ran out before the least effect was "
                                      "shown or ruled out. Raise --time or the least effect.");
    return g_strv_builder_end(sentences);
}

char *kymo_format_change(double change)
{
    if (isnan(change))
        return g_strdup("");
    if (change >= 9)
        return format_number("×", change < 99 ? "%.1f" : "%.0f", change + 1, "");
    return format_number("", change < 0.9995 ? "%+.1f" : "%+.0f", change * 100, "%");
}

char *kymo_format_interval(KymoChange change)
{
    if (isnan(change.low))
        return g_strdup("");
    if (change.high + 1 > 1e4 * (change.low + 1))
        return g_strdup("too wide to tell");
    g_autofree char *low = kymo_format_change(change.low);
    g_autofree char *high = kymo_format_change(change.high);
    return g_strdup_printf("%s to %s", low, high);
}
