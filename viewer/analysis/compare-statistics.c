#include "viewer/analysis/compare-statistics.h"

#include <math.h>
#include <stdlib.h>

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
    /* Beyond this the density is too narrow for the steps, and t hardly changes. */
    degrees_of_freedom = fmin(degrees_of_freedom, 1200);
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

static Trimmed trim(KymoValues values)
{
    gsize count = values.count, cut = count / 5;
    g_autofree double *sorted = g_memdup2(values.values, count * sizeof(double));
    qsort(sorted, count, sizeof *sorted, kymo_order_doubles);

    /* The variance comes from all the values, with those that were cut moved in to the ends. */
    double lowest = sorted[cut], highest = sorted[count - 1 - cut];
    double kept = (double)(count - 2 * cut), kept_sum = 0, squares = 0;
    for (gsize i = cut; i < count - cut; i++)
        kept_sum += sorted[i];
    double moved_mean = (kept_sum + (double)cut * (lowest + highest)) / (double)count;
    for (gsize i = 0; i < count; i++)
        squares += pow(CLAMP(sorted[i], lowest, highest) - moved_mean, 2);
    return (Trimmed){kept_sum / kept, kept > 1 ? squares / (kept * (kept - 1)) : 0, kept - 1};
}

double kymo_trimmed_mean(KymoValues values)
{
    return trim(values).mean;
}

KymoShift kymo_estimate_shift(KymoValues base, KymoValues new)
{
    Trimmed a = trim(base), b = trim(new);
    KymoShift shift = {b.mean - a.mean, a.variance_of_mean + b.variance_of_mean, NAN};
    if (MIN(base.count, new.count) < KYMO_MIN_VALUES)
        return shift;
    shift.degrees_of_freedom =
        shift.variance > 0
            ? 1 / (pow(a.variance_of_mean / shift.variance, 2) / a.degrees_of_freedom +
                   pow(b.variance_of_mean / shift.variance, 2) / b.degrees_of_freedom)
            : a.degrees_of_freedom + b.degrees_of_freedom;
    return shift;
}

KymoChange kymo_shift_to_change(KymoShift shift, double alpha, double allowance)
{
    double margin =
        isnan(shift.degrees_of_freedom)
            ? NAN
            : kymo_student_critical(alpha, shift.degrees_of_freedom) * sqrt(shift.variance) +
                  allowance;
    return (KymoChange){expm1(shift.shift), expm1(shift.shift - margin),
                        expm1(shift.shift + margin)};
}
