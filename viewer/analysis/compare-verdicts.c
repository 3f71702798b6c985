#include "viewer/analysis/compare-verdicts.h"

#include "viewer/analysis/compare-cold.h"
#include "viewer/analysis/compare-metrics.h"
#include "viewer/analysis/compare-sequence.h"

#include <math.h>

/* The chance that any interval of a comparison misses, shared out among its benchmarks. */
#define ALPHA 0.01

/* Allowances, as logarithms, for what the values themselves cannot show. */
#define UNKNOWN_DRIFT 0.10 /* where no references were timed */
#define ONE_PROCESS 0.05   /* besides: its memory layout, which all its samples share */
#define COUNTING 0.001     /* two counts of the same instructions agree as well as this */

/* The harness takes some itself. These cost a process under a hundredth of its time. */
#define FEW_FRESH_KILOBYTES 256

static const KymoBenchmarkProcess *processes_of(const KymoBenchmarkRun *run)
{
    return (const KymoBenchmarkProcess *)run->processes->data;
}

static GArray *new_logarithms(const GArray *values)
{
    GArray *logarithms = g_array_sized_new(FALSE, FALSE, sizeof(double), values->len);
    for (guint i = 0; i < values->len; i++)
        g_array_append_vals(logarithms, &(double){log(g_array_index(values, double, i))}, 1);
    return logarithms;
}

static KymoValues values_of(const GArray *array)
{
    return (KymoValues){(const double *)array->data, array->len};
}

/* From the lowest count of one side to the highest of the other. */
static KymoChange compare_counts(const KymoBenchmarkRun *base, const KymoBenchmarkRun *new)
{
    KymoValues a = values_of(base->sample_ns), b = values_of(new->sample_ns);
    return (KymoChange){new->typical_ns / base->typical_ns - 1,
                        b.values[0] / a.values[a.count - 1] * exp(-COUNTING) - 1,
                        b.values[b.count - 1] / a.values[0] * exp(COUNTING) - 1};
}

/* Both runs have their pairs in rising order. */
static KymoChange compare_pairs(KymoBenchmarkChange *benchmark, double alpha)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) orders = g_array_new(FALSE, FALSE, sizeof(gboolean));
    for (guint i = 0, j = 0; i < base->processes->len && j < new->processes->len;) {
        gint64 left = processes_of(base)[i].pair, right = processes_of(new)[j].pair;
        double ratio = log(g_array_index(new->process_ns, double, j) /
                           g_array_index(base->process_ns, double, i));
        gboolean new_is_later = processes_of(new)[j].pid > processes_of(base)[i].pid;
        if (left == right && left >= 0) {
            g_array_append_val(ratios, ratio);
            g_array_append_val(orders, new_is_later);
        }
        i += left <= right;
        j += right <= left;
    }
    kymo_take_out_order((double *)ratios->data, (gboolean *)orders->data, ratios->len);
    benchmark->n_pairs = ratios->len;
    benchmark->n_pairs_needed = kymo_pairs_needed(alpha);
    return ratios->len > 0 ? kymo_estimate_paired_change((double *)ratios->data, ratios->len, alpha)
                           : (KymoChange){NAN, NAN, NAN};
}

/* Those of its processes that have every reference. */
static GArray *observe(const KymoBenchmarkRun *run)
{
    GArray *observations = g_array_new(FALSE, FALSE, sizeof(KymoObservation));
    for (guint i = 0; i < run->processes->len; i++) {
        KymoObservation observation = {.time = log(g_array_index(run->process_ns, double, i))};
        gboolean is_whole = TRUE;
        for (int j = 0; j < KYMO_N_REFERENCES; j++) {
            observation.references[j] = log(processes_of(run)[i].reference_ns[j]);
            is_whole = is_whole && isfinite(observation.references[j]);
        }
        if (is_whole)
            g_array_append_val(observations, observation);
    }
    return observations;
}

static double cpu_share_of(const KymoBenchmarkRun *run)
{
    return run->threads > 1 ? 1 : fmin(run->cpu_ns / run->typical_ns, 1);
}

static double ordered_kilobytes_of(const KymoBenchmarkRun *run)
{
    return fmax(run->kilobytes - run->least_scattered_kilobytes, 0);
}

static gboolean takes_no_pages(const KymoBenchmarkRun *run)
{
    return run->fresh_kilobytes <= FEW_FRESH_KILOBYTES;
}

static KymoChange compare_apart(KymoBenchmarkChange *benchmark, double alpha,
                                gboolean is_one_machine)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    g_autoptr(GArray) before = observe(base), after = observe(new);
    /* From one machine to another, the change is given as it was measured. */
    if (is_one_machine && MIN(before->len, after->len) >= KYMO_MIN_VALUES) {
        KymoDriftQuery query = {{(KymoObservation *)before->data, (KymoObservation *)after->data},
                                {before->len, after->len},
                                (cpu_share_of(base) + cpu_share_of(new)) / 2,
                                !benchmark->leaves_out_stolen_time,
                                fmax(base->kilobytes, new->kilobytes) > KYMO_LITTLE_KILOBYTES,
                                fmax(base->scattered_kilobytes, new->scattered_kilobytes) >
                                    KYMO_LITTLE_KILOBYTES,
                                {ordered_kilobytes_of(base), ordered_kilobytes_of(new)},
                                takes_no_pages(base) && takes_no_pages(new),
                                benchmark->is_cold};
        if (kymo_allow_for_cache_fight(&query) != 0)
            benchmark->note = g_strdup("others fought for the cache, so a wider margin");
        return kymo_estimate_change_despite_drift(&query, alpha, &benchmark->drift);
    }

    gboolean has_processes[KYMO_SIDES] = {base->process_ns->len >= KYMO_MIN_VALUES,
                                          new->process_ns->len >= KYMO_MIN_VALUES};
    g_autoptr(GArray) a = new_logarithms(has_processes[0] ? base->process_ns : base->sample_ns);
    g_autoptr(GArray) b = new_logarithms(has_processes[1] ? new->process_ns : new->sample_ns);
    gboolean is_pooled = !has_processes[KYMO_BASE] || !has_processes[KYMO_NEW];
    KymoChange change = kymo_shift_to_change(kymo_estimate_shift(values_of(a), values_of(b)), alpha,
                                             UNKNOWN_DRIFT + (is_pooled ? ONE_PROCESS : 0));
    if (isnan(change.low))
        benchmark->note = g_strdup_printf("needs %d samples a side, has %u and %u", KYMO_MIN_VALUES,
                                          a->len, b->len);
    else if (is_pooled)
        benchmark->note = g_strdup(MIN(base->process_ns->len, new->process_ns->len) == 1
                                       ? "one process, so a wider margin"
                                       : "few processes, so a wider margin");
    return change;
}

static KymoChange estimate(KymoBenchmarkChange *benchmark, double alpha, gboolean is_one_machine)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    if (base->counts_instructions)
        return compare_counts(base, new);
    if (base->pairing == NULL || g_strcmp0(base->pairing, new->pairing) != 0)
        return compare_apart(benchmark, alpha, is_one_machine);
    KymoChange change = compare_pairs(benchmark, alpha);
    if (!isnan(change.low))
        return change;
    /* No earlier look can have stopped so short a run, so it may be judged like any two. */
    change = compare_apart(benchmark, alpha, is_one_machine);
    g_free(benchmark->note);
    benchmark->note = g_strdup_printf("time for only %u of %u pairs; raise --time",
                                      benchmark->n_pairs, benchmark->n_pairs_needed);
    return change;
}

static gboolean is_comparable(const KymoBenchmarkChange *benchmark)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    return !isnan(base->typical_ns) && !isnan(new->typical_ns) &&
           MIN(base->samples->len, new->samples->len) > 0 &&
           base->counts_instructions == new->counts_instructions;
}

static KymoVerdict judge_change(KymoChange change, double least_effect)
{
    if (change.low > least_effect)
        return KYMO_VERDICT_SLOWER;
    if (change.high < -least_effect)
        return KYMO_VERDICT_FASTER;
    if (change.low >= -least_effect && change.high <= least_effect)
        return KYMO_VERDICT_SAME;
    return KYMO_VERDICT_INCONCLUSIVE;
}

static gboolean shows_a_change(KymoChange change, double least_effect)
{
    KymoVerdict verdict = judge_change(change, least_effect);
    return verdict == KYMO_VERDICT_SLOWER || verdict == KYMO_VERDICT_FASTER;
}

static double width_of(KymoChange change)
{
    return log1p(change.high) - log1p(change.low);
}

/* Cold rounds cannot see that code has begun to miss a cache, so they never show that it is the
 * same. And they only settle what the usual samples leave open for being unsteady. */
static gboolean settles(KymoChange cold, KymoChange usual, double least_effect)
{
    return judge_change(usual, least_effect) == KYMO_VERDICT_INCONCLUSIVE &&
           shows_a_change(cold, least_effect) && width_of(cold) < width_of(usual) &&
           cold.low < usual.high && usual.low < cold.high;
}

static void find_change(KymoBenchmarkChange *benchmark, double alpha, gboolean is_one_machine)
{
    g_autoptr(KymoColdView) view = is_one_machine ? kymo_cold_view_new(benchmark) : NULL;
    benchmark->change = estimate(benchmark, view != NULL ? alpha / 2 : alpha, is_one_machine);
    if (view == NULL)
        return;
    KymoChange cold = estimate(view, alpha / 2, is_one_machine);
    if (!settles(cold, benchmark->change, benchmark->least_effect))
        return;
    benchmark->drift =
        (1 + benchmark->drift) * (1 + benchmark->change.change) / (1 + cold.change) - 1;
    benchmark->change = cold;
    benchmark->is_cold = TRUE;
    g_free(benchmark->note);
    benchmark->note = g_strdup("with cold caches");
}

static char *say_where(const char *what, const char *in_base, const char *in_new)
{
    const char *where = in_new == NULL ? "base" : in_base != NULL ? "both" : "new";
    return g_strdup_printf("%sin %s: %s", what, where, in_new != NULL ? in_new : in_base);
}

static KymoVerdict judge(KymoBenchmarkChange *benchmark, double alpha, gboolean is_one_machine)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    if (!new->present)
        return KYMO_VERDICT_REMOVED;
    if (new->failure != NULL || base->failure != NULL) {
        benchmark->note = say_where("", base->failure, new->failure);
        return KYMO_VERDICT_FAILED;
    }
    if (!base->present)
        return KYMO_VERDICT_ADDED;
    if (new->skipped != NULL || base->skipped != NULL)
        benchmark->note = say_where("skipped ", base->skipped, new->skipped);
    else if (kymo_benchmark_compare_summaries(benchmark))
        return KYMO_VERDICT_INCONCLUSIVE;
    else if (isnan(base->typical_ns) || isnan(new->typical_ns))
        benchmark->note = say_where("no samples ", isnan(base->typical_ns) ? "run it again" : NULL,
                                    isnan(new->typical_ns) ? "run it again" : NULL);
    else if (!is_comparable(benchmark))
        benchmark->note = g_strdup("one run has times and the other instructions");
    else
        find_change(benchmark, alpha, is_one_machine);
    return is_one_machine ? judge_change(benchmark->change, benchmark->least_effect)
                          : KYMO_VERDICT_INCONCLUSIVE;
}

void kymo_benchmarks_judge(GPtrArray *benchmarks, const KymoLeastEffects *effects,
                           gboolean is_one_machine)
{
    guint n_comparable = 0;
    for (guint i = 0; i < benchmarks->len; i++)
        n_comparable += is_comparable(benchmarks->pdata[i]);
    for (guint i = 0; i < benchmarks->len; i++) {
        KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        g_clear_pointer(&benchmark->note, g_free);
        benchmark->change = (KymoChange){NAN, NAN, NAN};
        benchmark->drift = NAN;
        benchmark->is_cold = FALSE;
        benchmark->least_effect = kymo_least_effects_find(effects, benchmark->name);
        benchmark->verdict = judge(benchmark, ALPHA / MAX(n_comparable, 1), is_one_machine);
    }
}

gboolean kymo_benchmark_regressed(const KymoBenchmarkChange *benchmark)
{
    return benchmark->verdict == KYMO_VERDICT_SLOWER ||
           (benchmark->verdict == KYMO_VERDICT_FAILED &&
            benchmark->runs[KYMO_BASE].failure == NULL);
}

gboolean kymo_benchmark_has_drifted(const KymoBenchmarkChange *benchmark)
{
    return fabs(benchmark->drift) >= 0.01;
}
