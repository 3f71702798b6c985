/* How much slower one run of a benchmark is than another, from one time for each process. Samples
 * within a process share its memory layout and its moment, so they are never counted singly. */
#pragma once

#include <glib.h>

/* With fewer on either side there is no interval. */
#define KYMO_MIN_PROCESSES 4

/* Ratios less one: 0.05 is 5% slower. low and high are NaN when there is no interval. */
typedef struct {
    double change, low, high;
} KymoChange;

typedef struct {
    const double *process_ns; /* above 0 */
    gsize n_processes;        /* at least 1 */
} KymoProcessTimes;

/* q is from 0 to 1, and sorted holds at least one value. */
double kymo_quantile(const double *sorted, gsize count, double q);
int kymo_order_doubles(const void *a, const void *b);

/* The t that |T| exceeds with this probability, for Student's T. */
double kymo_student_critical(double probability, double degrees_of_freedom);

/* The geometric mean of the middle three fifths. */
double kymo_typical_time(KymoProcessTimes times);

/* Yuen's interval on the logarithms, which misses with probability alpha if the processes are
 * independent and the machine stays as it is. */
KymoChange kymo_estimate_change(KymoProcessTimes base, KymoProcessTimes new, double alpha);

/* How far the median of a run's sorted samples lies above the fast ones: 0 on a quiet machine. */
double kymo_unrest(const double *sorted, gsize count);

/* Widens the interval for runs made at different times. drift is the change of the reference
 * workload between them, or NaN if it is unknown; unrest is the greater of the runs'. */
KymoChange kymo_allow_for_drift(KymoChange change, double drift, double unrest);
