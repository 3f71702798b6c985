/* Means and intervals that a few disturbed values cannot sway. */
#pragma once

#include <glib.h>

/* With fewer on either side there is no interval. */
#define KYMO_MIN_VALUES 4

/* Ratios less one: 0.05 is 5% slower. low and high are NaN when there is no interval. */
typedef struct {
    double change, low, high;
} KymoChange;

typedef struct {
    const double *values;
    gsize count; /* at least 1 */
} KymoValues;

typedef struct {
    double shift, variance, degrees_of_freedom; /* the last is NaN if there were too few values */
} KymoShift;

/* q is from 0 to 1, and sorted holds at least one value. */
double kymo_quantile(const double *sorted, gsize count, double q);
int kymo_order_doubles(const void *a, const void *b);

/* The t that |T| exceeds with this probability, for Student's T. */
double kymo_student_critical(double probability, double degrees_of_freedom);

/* Of the middle three fifths. */
double kymo_trimmed_mean(KymoValues values);

/* The difference of the trimmed means, with Yuen's variance. */
KymoShift kymo_estimate_shift(KymoValues base, KymoValues new);

/* A shift of logarithms as a change, with the interval that misses with probability alpha, and
 * then wider by allowance on either side. */
KymoChange kymo_shift_to_change(KymoShift shift, double alpha, double allowance);
