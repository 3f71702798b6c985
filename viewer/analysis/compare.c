#include "viewer/analysis/compare.h"

#include <math.h>

#include "viewer/analysis/facts.h"

/* Less drift than this is not worth a sentence. */
#define NOTABLE_DRIFT 0.02

static GStrv read_warnings(KymoTrace *const traces[KYMO_SIDES], GError **error)
{
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();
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
    self->least_effect = least_effect;
    for (int side = 0; side < KYMO_SIDES; side++)
        self->paths[side] = g_utf8_make_valid(kymo_trace_get_info(traces[side])->path, -1);
    self->warnings = read_warnings(traces, error);
    if (self->warnings != NULL)
        self->environment = kymo_environments_compare(traces, &self->drift, error);
    if (self->environment == NULL)
        return NULL;
    self->benchmarks = kymo_benchmarks_read(traces, error);
    if (self->benchmarks == NULL)
        return NULL;

    kymo_benchmarks_judge(self->benchmarks, least_effect, self->drift);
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

gboolean kymo_comparison_regressed(const KymoComparison *comparison)
{
    for (guint i = 0; i < comparison->benchmarks->len; i++)
        if (kymo_benchmark_regressed(comparison->benchmarks->pdata[i]))
            return TRUE;
    return FALSE;
}

static guint count_verdicts(const KymoComparison *comparison, KymoVerdict verdict)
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
        guint count = count_verdicts(comparison, verdict);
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
    GPtrArray *sentences = g_ptr_array_new();
    if (comparison->names->len > 0)
        g_ptr_array_add(sentences, g_strdup("Figures by name come from one run each, so any "
                                            "difference may be noise."));
    if (fabs(comparison->drift) >= NOTABLE_DRIFT)
        g_ptr_array_add(
            sentences,
            format_number("The machine itself took ", "%.0f", fabs(comparison->drift) * 100,
                          comparison->drift > 0
                              ? "% more time in the new run; the intervals allow for it."
                              : "% less time in the new run; the intervals allow for it."));
    if (count_verdicts(comparison, KYMO_VERDICT_INCONCLUSIVE) > 0)
        g_ptr_array_add(sentences,
                        format_number("Inconclusive: a change of ", "%g",
                                      comparison->least_effect * 100,
                                      "% is neither shown nor ruled out. Try more --processes and "
                                      "--time, or a quieter machine."));
    g_ptr_array_add(sentences, NULL);
    return (GStrv)g_ptr_array_free(sentences, FALSE);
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
    g_autofree char *low = kymo_format_change(change.low);
    g_autofree char *high = kymo_format_change(change.high);
    return g_strdup_printf("%s to %s", low, high);
}
