/* Compares runs made at different times, between which the machine itself may have changed. */
#pragma once

#include "sdk/bench/references.h"
#include "viewer/analysis/compare-statistics.h"

/* Logarithms, of one process and of the references that were timed with it. */
typedef struct {
    double time;
    double references[KYMO_N_REFERENCES];
} KymoObservation;

typedef struct {
    const KymoObservation *observations[2]; /* of the base and the new run */
    gsize counts[2];
    double cpu_share;     /* how much of its time the code runs rather than waits, from 0 to 1 */
    gboolean feels_crowd; /* its times include those in which other programs had the CPU */
    gboolean holds_much_memory;
    gboolean holds_scattered_memory; /* much that could not be put in order */
    double ordered_kilobytes[2];
    gboolean takes_no_pages; /* from the kernel, while it is measured */
    gboolean is_cold;        /* the times are of cold rounds, which no cache bears on */
} KymoDriftQuery;

/* The logarithm of a change that others' use of a shared cache could explain; mostly 0. */
double kymo_allow_for_cache_fight(const KymoDriftQuery *query);

/* The code's own change. drift gets the machine's part, which is left out of it. */
KymoChange kymo_estimate_change_despite_drift(const KymoDriftQuery *query, double alpha,
                                              double *drift);
