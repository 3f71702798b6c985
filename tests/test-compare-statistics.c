#include "viewer/analysis/compare-statistics.h"

#include <math.h>

static double next_normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* With 1, 2 and 4 degrees of freedom, Student's quantiles have closed forms. */
static void test_student_matches_closed_forms(void)
{
    for (int step = 1; step < 20; step++) {
        double p = pow(2, -step), a = p * (2 - p);
        double expected[] = {1 / tan(G_PI_2 * p), (1 - p) * sqrt(2 / a),
                             2 * sqrt(cos(acos(sqrt(a)) / 3) / sqrt(a) - 1)};
        for (int i = 0; i < 3; i++)
            g_assert_cmpfloat_with_epsilon(kymo_student_critical(p, 1 << i) / expected[i], 1, 1e-3);
    }
    /* With many it nears the normal distribution. */
    g_assert_cmpfloat_with_epsilon(erfc(kymo_student_critical(0.01, 1200) / G_SQRT2), 0.01, 2e-4);
}

/* Trims by counting ranks, and gives the mean and its squared error. */
static double naive_trimmed_mean(const double *times, int count, double *squared_error, int *kept)
{
    int rank[40], cut = count / 5;
    double ends[2] = {0}, sum = 0, moved_sum = 0, moved_squares = 0;
    for (int i = 0; i < count; i++) {
        rank[i] = 0;
        for (int j = 0; j < count; j++)
            rank[i] += times[j] < times[i];
        if (rank[i] == cut || rank[i] == count - 1 - cut)
            ends[rank[i] != cut] = log(times[i]);
    }
    for (int i = 0; i < count; i++) {
        gboolean low = rank[i] < cut, high = rank[i] >= count - cut;
        double value = low || high ? ends[high] : log(times[i]);
        sum += low || high ? 0 : value;
        moved_sum += value;
        moved_squares += value * value;
    }
    *kept = count - 2 * cut;
    *squared_error = (moved_squares - moved_sum * moved_sum / count) / (*kept * (*kept - 1));
    return sum / *kept;
}

static void test_interval_matches_naive_reference(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 100; trial++) {
        double times[2][40], means[2], errors[2];
        int counts[2], kept[2];
        for (int side = 0; side < 2; side++) {
            counts[side] = g_rand_int_range(random, KYMO_MIN_PROCESSES, 40);
            for (int i = 0; i < counts[side]; i++)
                times[side][i] = g_rand_double_range(random, 100, 150 + 100 * side);
            means[side] = naive_trimmed_mean(times[side], counts[side], &errors[side], &kept[side]);
        }
        double error = errors[0] + errors[1];
        double freedom =
            error * error /
            (errors[0] * errors[0] / (kept[0] - 1) + errors[1] * errors[1] / (kept[1] - 1));
        double ratio = exp(means[1] - means[0]);
        double factor = exp(kymo_student_critical(0.01, freedom) * sqrt(error));
        KymoChange change = kymo_estimate_change((KymoProcessTimes){times[0], counts[0]},
                                                 (KymoProcessTimes){times[1], counts[1]}, 0.01);
        g_assert_cmpfloat_with_epsilon(change.change, ratio - 1, 1e-9);
        g_assert_cmpfloat_with_epsilon(change.low, ratio / factor - 1, 1e-6);
        g_assert_cmpfloat_with_epsilon(change.high, ratio * factor - 1, 1e-6);
    }
}

/* 16 processes a side with 2% noise; a share of them is disturbed by up to a half. */
static void check_coverage(double disturbed_share)
{
    enum { TRIALS = 1000, PROCESSES = 16 };
    const double truth = 0.2;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int missed = 0, found = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double times[2][PROCESSES];
        for (int i = 0; i < 2 * PROCESSES; i++) {
            double time = 1000 * exp(0.02 * next_normal(random)) * (1 + truth * (i % 2));
            gboolean disturbed = g_rand_double(random) < disturbed_share;
            times[i % 2][i / 2] = time * (disturbed ? g_rand_double_range(random, 1, 1.5) : 1);
        }
        KymoChange change = kymo_estimate_change((KymoProcessTimes){times[0], PROCESSES},
                                                 (KymoProcessTimes){times[1], PROCESSES}, 0.05);
        missed += change.low > truth || change.high < truth;
        found += change.low > 0.01;
    }
    g_assert_cmpint(missed, >=, TRIALS * 0.025);
    g_assert_cmpint(missed, <=, TRIALS * 0.07);
    g_assert_cmpint(found, >=, TRIALS * 0.95);
}

static void test_interval_covers_the_truth(void)
{
    check_coverage(0);
    check_coverage(0.1);
}

static void test_drift_widens_the_side_it_could_explain(void)
{
    KymoChange measured = {0.2, 0.19, 0.21};
    KymoChange slowed = kymo_allow_for_drift(measured, 0.2, 0);
    g_assert_cmpfloat(slowed.low, <, 0);
    g_assert_cmpfloat_with_epsilon(slowed.high, 0.21, 0.01);
    KymoChange quickened = kymo_allow_for_drift(measured, -0.2, 0);
    g_assert_cmpfloat_with_epsilon(quickened.low, 0.19, 0.01);
    g_assert_cmpfloat(quickened.high, >, 1.2 / 0.8 - 1);
    g_assert_cmpfloat(kymo_allow_for_drift(measured, 0, 0.03).low, <, 0.16);
    /* A crowded machine can slow code by 16% and leave the reference as it was. */
    g_assert_cmpfloat(kymo_allow_for_drift((KymoChange){0.164, 0.092, 0.24}, 0, 0.15).low, <, 0.01);
    g_assert_cmpfloat(kymo_allow_for_drift(measured, NAN, 0).low, <, 0.1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/statistics/student-matches-closed-forms", test_student_matches_closed_forms);
    g_test_add_func("/statistics/interval-matches-naive-reference",
                    test_interval_matches_naive_reference);
    g_test_add_func("/statistics/interval-covers-the-truth", test_interval_covers_the_truth);
    g_test_add_func("/statistics/drift-widens-the-side-it-could-explain",
                    test_drift_widens_the_side_it_could_explain);
    return g_test_run();
}
