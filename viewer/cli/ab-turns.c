#include "viewer/cli/ab-turns.h"

#include "viewer/analysis/compare-statistics.h"

#include <math.h>

/* These go both ways in turn; after them, one in so many goes the worse way. */
enum { TRIAL_PAIRS = 10 };

/* A logarithm. Larger changes show anyway, and the sides should make much the same iterations. */
#define MOST_EVENED_OUT 0.05

void kymo_ab_turns_init(KymoAbTurns *turns, gboolean are_possible, gboolean are_on_trial)
{
    *turns = (KymoAbTurns){
        are_possible,
        are_possible && are_on_trial,
        {g_array_new(FALSE, FALSE, sizeof(double)), g_array_new(FALSE, FALSE, sizeof(double))},
        g_array_new(FALSE, FALSE, sizeof(double)),
        FALSE};
}

void kymo_ab_turns_clear(KymoAbTurns *turns)
{
    g_clear_pointer(&turns->log_ratios[FALSE], g_array_unref);
    g_clear_pointer(&turns->log_ratios[TRUE], g_array_unref);
    g_clear_pointer(&turns->cold_log_ratios, g_array_unref);
}

static double spread_of(GArray *values)
{
    g_array_sort(values, kymo_order_doubles);
    const double *sorted = (const double *)values->data;
    return kymo_quantile(sorted, values->len, 0.8) - kymo_quantile(sorted, values->len, 0.2);
}

/* Turns cancel the machine's moods. But a process that follows another gets the same pages, and
 * where many scattered ones lie can matter more. The choice rests on past pairs alone, so it biases
 * none. */
static gboolean chooses_turns(KymoAbTurns *turns)
{
    guint n_pairs = turns->log_ratios[FALSE]->len + turns->log_ratios[TRUE]->len;
    if (!turns->are_on_trial)
        return turns->are_possible;
    if (n_pairs < TRIAL_PAIRS)
        return n_pairs % 2 == 0;
    gboolean are_steadier =
        spread_of(turns->log_ratios[TRUE]) <= spread_of(turns->log_ratios[FALSE]);
    return are_steadier != (n_pairs % TRIAL_PAIRS == 0);
}

/* Of two that share a cache, the one with the longer turns keeps more of it, and that hides part of
 * its slowness. So once cold rounds show a difference, turns are made more nearly equal in time.
 * Going by the usual samples instead would feed on itself. */
static void even_out(GArray *cold_ratios, KymoJob *base, KymoJob *new)
{
    guint count = cold_ratios->len;
    if (count < TRIAL_PAIRS)
        return;
    double change = kymo_trimmed_mean((KymoValues){(const double *)cold_ratios->data, count});
    /* That is about two and a half standard errors. */
    if (fabs(change) < 1.5 * spread_of(cold_ratios) / sqrt(count))
        return;
    KymoJob *faster = change > 0 ? base : new;
    faster->iterations =
        llround((double)faster->iterations * exp(fmin(fabs(change), MOST_EVENED_OUT)));
}

gboolean kymo_ab_turns_plan(KymoAbTurns *turns, KymoJob *base, KymoJob *new)
{
    /* A disturbed calibration may have set them apart, which would favour one in every pair. */
    if (turns->have_been_close)
        base->iterations = new->iterations = MIN(base->iterations, new->iterations);
    gboolean are_taken = chooses_turns(turns);
    if (are_taken)
        even_out(turns->cold_log_ratios, base, new);
    return are_taken;
}

static double time_of(const KymoJob *job)
{
    double sum_ns = 1;
    for (int i = 0; i < job->n_samples; i++)
        sum_ns += (double)kymo_sample_get_own_ns(&job->samples[i]);
    return sum_ns / (double)job->iterations;
}

static double cold_time_of(const KymoJob *job)
{
    double sum_ns = 0;
    for (int i = 0; i < KYMO_N_COLD_BATCHES; i++)
        sum_ns += (double)job->cold_ns[i];
    return sum_ns;
}

void kymo_ab_turns_learn(KymoAbTurns *turns, gboolean were_taken, const KymoJob *base,
                         const KymoJob *new)
{
    double ratio = log(time_of(new) / time_of(base));
    double cold_ratio = log(cold_time_of(new) / cold_time_of(base));
    g_array_append_val(turns->log_ratios[were_taken], ratio);
    turns->have_been_close |= fabs(ratio) < log(KYMO_AB_FAR_APART);
    if (isfinite(cold_ratio))
        g_array_append_val(turns->cold_log_ratios, cold_ratio);
}
