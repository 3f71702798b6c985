#include "viewer/analysis/compare-drift.h"
#include "viewer/analysis/compare-sequence.h"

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

/* The expected values are those of SciPy 1.10.1: t.isf(p / 2, df), trim_mean(a, 0.2) and
 * ttest_ind(b, a, equal_var=False, trim=0.2). */
static void test_matches_scipy(void)
{
    static const double quantiles[][3] = {{0.05, 3, 3.18244631},   {0.01, 7.5, 3.42142269},
                                          {0.01, 38, 2.7115576},   {0.0001, 2.2, 70.0058338},
                                          {1e-05, 19, 5.94935335}, {0.002, 300, 3.11761955}};
    for (gsize i = 0; i < G_N_ELEMENTS(quantiles); i++)
        g_assert_cmpfloat_with_epsilon(
            kymo_student_critical(quantiles[i][0], quantiles[i][1]) / quantiles[i][2], 1, 1e-5);

    static const double a[] = {12.1, 11.4, 13.0, 11.9, 12.4, 19.7, 11.1, 12.8, 12.2, 11.6, 12.0};
    static const double b[] = {13.2, 14.9, 12.7, 13.8, 15.6, 13.1, 9.4, 14.2};
    g_assert_cmpfloat_with_epsilon(kymo_trimmed_mean((KymoValues){a, 11}), 12.142857142857, 1e-9);
    KymoShift shift = kymo_estimate_shift((KymoValues){a, 11}, (KymoValues){b, 8});
    g_assert_cmpfloat_with_epsilon(shift.shift / sqrt(shift.variance), 3.03257902966699, 1e-9);
    /* At the test's p-value, the interval just touches no change. */
    g_assert_cmpfloat_with_epsilon(kymo_shift_to_change(shift, 0.01682087853078232, 0).low, 0,
                                   1e-5);
}

static KymoChange estimate_change(const double *base, gsize n_base, const double *new, gsize n_new,
                                  double alpha)
{
    double logs[2][40];
    for (gsize i = 0; i < n_base + n_new; i++)
        *(i < n_base ? &logs[0][i] : &logs[1][i - n_base]) =
            log(i < n_base ? base[i] : new[i - n_base]);
    return kymo_shift_to_change(
        kymo_estimate_shift((KymoValues){logs[0], n_base}, (KymoValues){logs[1], n_new}), alpha, 0);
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
            counts[side] = g_rand_int_range(random, KYMO_MIN_VALUES, 40);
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
        KymoChange change = estimate_change(times[0], counts[0], times[1], counts[1], 0.01);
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
        KymoChange change = estimate_change(times[0], PROCESSES, times[1], PROCESSES, 0.05);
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

/* Every reference wanders within each run and jumps between them. The code follows one. */
static void test_drift_is_told_from_change(void)
{
    enum { TRIALS = 300, PROCESSES = 30 };
    const double truth = 0.2;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int missed = 0, found = 0, missed_without_references = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        KymoObservation runs[2][PROCESSES];
        double times[2][PROCESSES], drift = 0;
        int followed = trial % KYMO_REFERENCE_CROWD;
        for (int side = 0; side < 2; side++) {
            for (int j = 0; j < KYMO_N_REFERENCES; j++) {
                double level = 0.07 * next_normal(random), mood = 0;
                for (int i = 0; i < PROCESSES; i++) {
                    mood = 0.7 * mood + 0.04 * next_normal(random);
                    runs[side][i].references[j] = level + mood;
                }
            }
            for (int i = 0; i < PROCESSES; i++) {
                runs[side][i].time = runs[side][i].references[followed] + side * log1p(truth) +
                                     0.01 * next_normal(random);
                times[side][i] = exp(runs[side][i].time);
            }
        }
        KymoDriftQuery query = {{runs[0], runs[1]}, {PROCESSES, PROCESSES}, .cpu_share = 1};
        KymoChange change = kymo_estimate_change_despite_drift(&query, 0.01, &drift);
        missed += change.low > truth || change.high < truth;
        found += change.low > 0.01;
        change = estimate_change(times[0], PROCESSES, times[1], PROCESSES, 0.01);
        missed_without_references += change.low > truth || change.high < truth;
    }
    g_assert_cmpint(missed, <=, TRIALS / 100);
    g_assert_cmpint(found, >=, TRIALS * 0.9);
    g_assert_cmpint(missed_without_references, >, TRIALS / 3);
}

/* Normal noise; noise with wild outliers; and a second run that is always slower than the first. */
static double next_pair_noise(GRand *random, int kind)
{
    double noise = 0.02 * next_normal(random);
    if (kind == 1)
        return g_rand_int_range(random, 0, 10) == 0 ? 30 * noise : noise;
    return kind == 2 ? (g_rand_boolean(random) ? 0.02 : -0.02) + noise / 20 : noise;
}

/* Whoever looks again and again, and stops at the first miss, sees one in at most alpha of runs. A
 * fixed interval would miss far more often. */
static void test_sequence_stays_valid_under_repeated_looks(void)
{
    enum { TRIALS = 150, PAIRS = 100 };
    const double truth = 0.03, alpha = 0.1, zeros[PAIRS] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int missed = 0, found = 0, missed_by_fixed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double ratios[PAIRS];
        gboolean misses = FALSE, fixed_misses = FALSE, finds = FALSE;
        for (gsize n = 1; n <= PAIRS; n++) {
            ratios[n - 1] = log1p(truth) + next_pair_noise(random, trial % 3);
            if (n > 20 && n % 5 != 0)
                continue;
            KymoChange change = kymo_estimate_paired_change(ratios, n, alpha);
            g_assert_cmpint(isnan(change.low) != 0, ==, n < kymo_pairs_needed(alpha));
            misses |= change.low > truth || change.high < truth;
            finds |= change.low > 0.01;
            KymoShift shift = kymo_estimate_shift((KymoValues){zeros, n}, (KymoValues){ratios, n});
            fixed_misses |=
                n >= 6 && fabs(shift.shift - log1p(truth)) > 1.96 * sqrt(shift.variance);
        }
        missed += misses;
        missed_by_fixed += fixed_misses;
        found += finds;
    }
    g_assert_cmpint(missed, <=, TRIALS * alpha);
    g_assert_cmpint(missed_by_fixed, >, TRIALS * 2 * alpha);
    g_assert_cmpint(found, >=, TRIALS * 0.95);
}

/* The later process of a pair is 8% slower, which hides a change of 3% unless it is taken out. */
static void test_order_is_taken_out_of_pairs(void)
{
    enum { TRIALS = 100, PAIRS = 100 };
    const double truth = 0.03;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int missed = 0, found = 0, found_as_measured = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double ratios[PAIRS];
        gboolean is_later[PAIRS];
        for (int i = 0; i < PAIRS; i++) {
            is_later[i] = g_rand_boolean(random);
            ratios[i] = log1p(truth) + (is_later[i] ? 0.08 : -0.08) + 0.02 * next_normal(random);
        }
        found_as_measured += kymo_estimate_paired_change(ratios, PAIRS, 0.01).low > 0.01;
        kymo_take_out_order(ratios, is_later, PAIRS);
        KymoChange change = kymo_estimate_paired_change(ratios, PAIRS, 0.01);
        missed += change.low > truth || change.high < truth;
        found += change.low > 0.01;
    }
    g_assert_cmpint(missed, <=, TRIALS / 100);
    g_assert_cmpint(found, >=, TRIALS * 0.9);
    g_assert_cmpint(found_as_measured, <, TRIALS / 2);
}

/* Fresh pages got a tenth faster between the runs, and code that streams through it a sixth. Within
 * each run the references only jitter, so nothing tells that the code follows them. */
static void test_slow_drift_of_memory_is_no_change(void)
{
    enum { PROCESSES = 30 };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    KymoObservation runs[2][PROCESSES];
    for (int side = 0; side < 2; side++) {
        for (KymoObservation *seen = runs[side]; seen < runs[side] + PROCESSES; seen++) {
            seen->time = -0.16 * side + 0.02 * next_normal(random);
            for (int j = 0; j < KYMO_N_REFERENCES; j++) {
                gboolean is_memory = j == KYMO_REFERENCE_PAGES || j == KYMO_REFERENCE_SCATTER;
                seen->references[j] = is_memory ? -0.1 * side + 0.06 * next_normal(random) : 0;
            }
        }
    }
    double drift;
    KymoDriftQuery query = {
        {runs[0], runs[1]}, {PROCESSES, PROCESSES}, .cpu_share = 1, .holds_much_memory = TRUE};
    KymoChange in_order = kymo_estimate_change_despite_drift(&query, 0.01, &drift);
    query.holds_scattered_memory = TRUE;
    KymoChange scattered = kymo_estimate_change_despite_drift(&query, 0.01, &drift);
    g_assert_cmpfloat(in_order.high, <, -0.01);
    g_assert_cmpfloat(scattered.high, >, -0.01);
    g_assert_cmpfloat(scattered.low, ==, in_order.low);
}

/* A neighbour fights for memory through most of one run and the end of the other. The references
 * feel that more, and less evenly, than the code does. */
static void test_calm_spells_are_compared(void)
{
    enum { PROCESSES = 24 };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    KymoObservation runs[2][PROCESSES] = {0};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < PROCESSES; i++) {
            gboolean is_fought = i >= (side == 0 ? 6 : 20);
            runs[side][i].time = side * log(1.2) + 0.6 * is_fought + 0.01 * next_normal(random);
            for (int j = KYMO_REFERENCE_CACHE; j <= KYMO_REFERENCE_BANDWIDTH; j++)
                runs[side][i].references[j] = is_fought ? g_rand_double_range(random, 0.3, 1.5) : 0;
        }
    }
    double drift;
    KymoDriftQuery query = {{runs[0], runs[1]}, {PROCESSES, PROCESSES}, .cpu_share = 1};
    KymoChange change = kymo_estimate_change_despite_drift(&query, 0.01, &drift);
    g_assert_true(change.low > 0.15 && change.low < 0.2 && change.high > 0.2 && change.high < 0.25);
}

/* Within each run the references move and the code does not, so nothing tells that it feels them.
 */
static KymoChange estimate_across_a_fight(double factor, double pressure,
                                          gboolean holds_much_memory)
{
    enum { PROCESSES = 30 };
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    KymoObservation runs[2][PROCESSES] = {0};
    for (int side = 0; side < 2; side++) {
        for (KymoObservation *seen = runs[side]; seen < runs[side] + PROCESSES; seen++) {
            seen->time = side * log(factor) + 0.01 * next_normal(random);
            for (int j = KYMO_REFERENCE_CACHE; j <= KYMO_REFERENCE_BANDWIDTH; j++)
                seen->references[j] = side * pressure + 0.05 * next_normal(random);
        }
    }
    double drift;
    KymoDriftQuery query = {{runs[0], runs[1]},
                            {PROCESSES, PROCESSES},
                            .cpu_share = 1,
                            .holds_much_memory = holds_much_memory};
    return kymo_estimate_change_despite_drift(&query, 0.01, &drift);
}

static void test_falling_out_of_a_shared_cache_is_no_change(void)
{
    g_assert_cmpfloat(estimate_across_a_fight(9, 0.6, TRUE).low, <, 0);
    g_assert_cmpfloat(estimate_across_a_fight(1.0 / 9, -0.6, TRUE).high, >, 0);
    g_assert_cmpfloat(estimate_across_a_fight(9, -0.6, TRUE).low, >, 4);
    g_assert_cmpfloat(estimate_across_a_fight(9, 0.6, FALSE).low, >, 4);
    g_assert_cmpfloat(estimate_across_a_fight(1.2, 0, TRUE).low, >, 0.1);
}

/* The processor's clock fell by a tenth between the runs, and within them references only jitter.
 */
static void test_change_shows_through_a_change_of_clock(void)
{
    enum { PROCESSES = 30 };
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    KymoObservation runs[2][PROCESSES] = {0};
    for (int side = 0; side < 2; side++) {
        for (KymoObservation *seen = runs[side]; seen < runs[side] + PROCESSES; seen++) {
            seen->time = side * (0.1 + log(1.2)) + 0.002 * next_normal(random);
            for (int j = 0; j < KYMO_N_QUICK_REFERENCES; j++)
                seen->references[j] = side * 0.1 + 0.008 * next_normal(random);
            for (int j = KYMO_REFERENCE_CACHE; j <= KYMO_REFERENCE_BANDWIDTH; j++)
                seen->references[j] = 0.05 * next_normal(random);
        }
    }
    double drift;
    KymoDriftQuery query = {
        {runs[0], runs[1]}, {PROCESSES, PROCESSES}, .cpu_share = 1, .takes_no_pages = TRUE};
    KymoChange change = kymo_estimate_change_despite_drift(&query, 0.01, &drift);
    g_assert_cmpfloat_with_epsilon(change.change, 0.2, 0.01);
    g_assert_cmpfloat(change.low, >, 0.12);
}

static void test_sequence_takes_many_equal_pairs(void)
{
    enum { PAIRS = 5000 };
    static const double ratios[PAIRS];
    KymoChange change = kymo_estimate_paired_change(ratios, PAIRS, 0.01);
    g_assert_cmpfloat(change.change, ==, 0);
    g_assert_true(change.low < 0 && change.low > -1e-4 && change.high > 0 && change.high < 1e-4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/statistics/student-matches-closed-forms", test_student_matches_closed_forms);
    g_test_add_func("/statistics/interval-matches-naive-reference",
                    test_interval_matches_naive_reference);
    g_test_add_func("/statistics/interval-covers-the-truth", test_interval_covers_the_truth);
    g_test_add_func("/statistics/matches-scipy", test_matches_scipy);
    g_test_add_func("/statistics/drift-is-told-from-change", test_drift_is_told_from_change);
    g_test_add_func("/statistics/sequence-stays-valid-under-repeated-looks",
                    test_sequence_stays_valid_under_repeated_looks);
    g_test_add_func("/statistics/order-is-taken-out-of-pairs", test_order_is_taken_out_of_pairs);
    g_test_add_func("/statistics/calm-spells-are-compared", test_calm_spells_are_compared);
    g_test_add_func("/statistics/falling-out-of-a-shared-cache-is-no-change",
                    test_falling_out_of_a_shared_cache_is_no_change);
    g_test_add_func("/statistics/slow-drift-of-memory-is-no-change",
                    test_slow_drift_of_memory_is_no_change);
    g_test_add_func("/statistics/sequence-takes-many-equal-pairs",
                    test_sequence_takes_many_equal_pairs);
    g_test_add_func("/statistics/change-shows-through-a-change-of-clock",
                    test_change_shows_through_a_change_of_clock);
    return g_test_run();
}
