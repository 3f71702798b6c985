#include "viewer/analysis/compare-statistics.h"

#include <math.h>
#include <stdlib.h>

/* tests/bench/verdicts measures how well these allowances hold. */

/* Code may feel a change in the machine this many times as much as the reference does. */
#define DRIFT_SENSITIVITY 1.5
/* Drift that the reference does not show grows with the samples' unrest, between these bounds. */
#define LEAST_UNSEEN_DRIFT 0.003
#define MOST_UNSEEN_DRIFT 0.10
/* Without a reference. */
#define UNKNOWN_DRIFT MOST_UNSEEN_DRIFT

int kymo_order_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double kymo_quantile(const double *sorted, gsize count, double q)
{
    double position = q * (double)(count - 1);
    gsize below = (gsize)position, above = MIN(below + 1, count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

/* With t = sqrt(df) / tan(angle), Student's density is proportional to sin(angle)^(df - 1) from 0
 * to a right angle. This integrates it up to angle by Simpson's rule. */
static double tail_weight(double angle, double degrees_of_freedom)
{
    enum { STEPS = 256 };
    double sum = 0;
    for (int i = 0; i <= STEPS; i++) {
        int weight = i == 0 || i == STEPS ? 1 : 2 + 2 * (i % 2);
        sum += weight * pow(sin(angle * i / STEPS), degrees_of_freedom - 1);
    }
    return sum * angle / STEPS / 3;
}

double kymo_student_critical(double probability, double degrees_of_freedom)
{
    double wanted = probability * tail_weight(G_PI_2, degrees_of_freedom);
    double low = 0, high = G_PI_2;
    for (int step = 0; step < 32; step++) {
        double middle = (low + high) / 2;
        *(tail_weight(middle, degrees_of_freedom) < wanted ? &low : &high) = middle;
    }
    return sqrt(degrees_of_freedom) / tan((low + high) / 2);
}

typedef struct {
    double mean, variance_of_mean, degrees_of_freedom;
} Trimmed;

static Trimmed trim_logarithms(KymoProcessTimes times)
{
    gsize count = times.n_processes, cut = count / 5;
    g_autofree double *logs = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        logs[i] = log(times.process_ns[i]);
    qsort(logs, count, sizeof *logs, kymo_order_doubles);

    /* The variance comes from all the values, with those that were cut moved in to the ends. */
    double lowest = logs[cut], highest = logs[count - 1 - cut];
    double kept = (double)(count - 2 * cut), kept_sum = 0, squares = 0;
    for (gsize i = cut; i < count - cut; i++)
        kept_sum += logs[i];
    double moved_mean = (kept_sum + (double)cut * (lowest + highest)) / (double)count;
    for (gsize i = 0; i < count; i++)
        squares += pow(CLAMP(logs[i], lowest, highest) - moved_mean, 2);
    return (Trimmed){kept_sum / kept, kept > 1 ? squares / (kept * (kept - 1)) : 0, kept - 1};
}

double kymo_typical_time(KymoProcessTimes times)
{
    return exp(trim_logarithms(times).mean);
}

KymoChange kymo_estimate_change(KymoProcessTimes base, KymoProcessTimes new, double alpha)
{
    Trimmed a = trim_logarithms(base), b = trim_logarithms(new);
    double shift = b.mean - a.mean;
    if (MIN(base.n_processes, new.n_processes) < KYMO_MIN_PROCESSES)
        return (KymoChange){expm1(shift), NAN, NAN};

    double variance = a.variance_of_mean + b.variance_of_mean, margin = 0;
    if (variance > 0) {
        double degrees_of_freedom =
            1 / (pow(a.variance_of_mean / variance, 2) / a.degrees_of_freedom +
                 pow(b.variance_of_mean / variance, 2) / b.degrees_of_freedom);
        margin = kymo_student_critical(alpha, degrees_of_freedom) * sqrt(variance);
    }
    return (KymoChange){expm1(shift), expm1(shift - margin), expm1(shift + margin)};
}

double kymo_unrest(const double *sorted, gsize count)
{
    return log(kymo_quantile(sorted, count, 0.5) / kymo_quantile(sorted, count, 0.1));
}

KymoChange kymo_allow_for_drift(KymoChange change, double drift, double unrest)
{
    double unseen =
        isnan(drift) ? UNKNOWN_DRIFT : fmin(LEAST_UNSEEN_DRIFT + unrest, MOST_UNSEEN_DRIFT);
    /* On a machine that slowed, the code's own change is less than was measured. */
    double seen = isnan(drift) ? 0 : DRIFT_SENSITIVITY * log1p(drift);
    return (KymoChange){change.change, expm1(log1p(change.low) - unseen - fmax(seen, 0)),
                        expm1(log1p(change.high) + unseen - fmin(seen, 0))};
}
