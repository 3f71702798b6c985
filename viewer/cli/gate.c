#include "viewer/cli/gate.h"

#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-durations.h"
#include "viewer/cli/compare-output.h"
#include "viewer/draw/compare-parts.h"
#include "viewer/formats/import-formats.h"

#include <math.h>

static gboolean add_verdicts(KymoGate *gate, const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(*list != '\0' ? list : ",", ",", -1);
    for (char **name = names; *name != NULL; name++) {
        KymoVerdict verdict = 0;
        while (verdict < KYMO_VERDICT_COUNT &&
               !g_str_equal(g_strstrip(*name), kymo_verdict_name(verdict)))
            verdict++;
        if (verdict == KYMO_VERDICT_COUNT)
            return kymo_refuse_value("--fail-on", *name,
                                     "slower, faster, same, inconclusive, added, removed or failed",
                                     error);
        gate->failing_verdicts |= 1U << verdict;
    }
    return TRUE;
}

gboolean kymo_gate_init(KymoGate *gate, const KymoGateOptions *options, GError **error)
{
    *gate =
        (KymoGate){.effects = kymo_least_effects_new_for_options(&options->least_effects, error)};
    if (gate->effects == NULL)
        return FALSE;
    for (char **list = options->fail_on; list != NULL && *list != NULL; list++)
        if (!add_verdicts(gate, *list, error))
            return FALSE;
    return TRUE;
}

void kymo_gate_clear(KymoGate *gate)
{
    g_clear_pointer(&gate->effects, kymo_least_effects_free);
}

/* A crash that failed a benchmark is accounted for. */
static gboolean ended_early(KymoTrace *trace, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(kymo_trace_get_database(trace),
                        "SELECT 1 FROM losses WHERE reason = ? UNION ALL"
                        " SELECT 1 FROM processes WHERE ending GLOB 'signal *'"
                        " AND NOT EXISTS (SELECT 1 FROM benchmarks WHERE failure NOT NULL)",
                        error);
    if (row != NULL)
        sqlite3_bind_text(row, 1, KYMO_CUT_OFF, -1, SQLITE_STATIC);
    return row != NULL && kymo_db_step(row, error);
}

/* What a run never got to must not pass for no regression. */
static gboolean check_complete(const KymoComparison *comparison, KymoTrace *new_trace,
                               GError **error)
{
    gboolean is_cut = ended_early(new_trace, error);
    for (guint i = 0; i < comparison->benchmarks->len && *error == NULL; i++) {
        const KymoBenchmarkChange *benchmark = comparison->benchmarks->pdata[i];
        const KymoBenchmarkRun *new = &benchmark->runs[KYMO_NEW];
        if (!isnan(benchmark->runs[KYMO_BASE].typical_ns) &&
            (new->present ? isnan(new->typical_ns) && new->failure == NULL &&new->skipped == NULL
                          : is_cut))
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                        "the new run is incomplete: %s has no samples, and was not skipped",
                        benchmark->name);
    }
    return *error == NULL;
}

static int decide(const KymoGate *gate, const KymoComparison *comparison, KymoTrace *new_trace,
                  GError **error)
{
    if (kymo_comparison_regressed(comparison))
        return KYMO_EXIT_REGRESSION;
    const char *obstacle = kymo_comparison_find_obstacle(comparison);
    if (gate->failing_verdicts != 0 && comparison->benchmarks->len == 0)
        obstacle = "--fail-on needs benchmarks, and neither trace has any";
    if (obstacle != NULL) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "nothing could be compared: %s",
                    obstacle);
        return KYMO_EXIT_ERROR;
    }
    for (KymoVerdict verdict = 0; verdict < KYMO_VERDICT_COUNT; verdict++)
        if (gate->failing_verdicts >> verdict & 1 && kymo_comparison_count(comparison, verdict) > 0)
            return KYMO_EXIT_REGRESSION;
    return check_complete(comparison, new_trace, error) ? KYMO_EXIT_DONE : KYMO_EXIT_ERROR;
}

static void name_sides_for_paths(GStrv warnings, KymoTrace *const traces[KYMO_SIDES])
{
    for (; *warnings != NULL; warnings++) {
        GString *text = g_string_new(*warnings);
        for (int side = 0; side < KYMO_SIDES; side++)
            g_string_replace(text, kymo_trace_get_info(traces[side])->path, kymo_side_title(side),
                             0);
        g_free(*warnings);
        *warnings = g_string_free(text, FALSE);
    }
}

int kymo_gate_compare(const KymoGate *gate, KymoTrace *const traces[KYMO_SIDES],
                      const KymoArguments *arguments, GError **error)
{
    g_autoptr(KymoComparison) comparison =
        kymo_comparison_new_within(traces, arguments->sides, KYMO_DEFAULT_LEAST_EFFECT, error);
    if (comparison == NULL ||
        !kymo_comparison_check_ranges(comparison, traces, arguments->sides, error) ||
        !kymo_comparison_read_durations(comparison, traces, arguments->sides, error) ||
        !kymo_comparison_read_costs(comparison, traces, arguments->sides, error))
        return KYMO_EXIT_ERROR;
    kymo_comparison_judge(comparison, gate->effects);
    if (gate->hides_paths)
        name_sides_for_paths(comparison->warnings, traces);
    kymo_comparison_print(comparison, arguments->format);
    return decide(gate, comparison, traces[KYMO_NEW], error);
}
