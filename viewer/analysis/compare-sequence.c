/* A gambler bets, pair by pair, that the change is above some value. If the value is the true one
 * the game is fair, and by Ville's inequality the chance of ever multiplying the money by k is at
 * most 1 / k. A bet pays in proportion to the pair's excess, but no more than at its scale, so an
 * outlier is just one more pair. Nobody knows the noise beforehand, so the money is divided among
 * scales and stakes. */
#include "viewer/analysis/compare-sequence.h"

#include <math.h>

static const double scales[] = {0.002, 0.006, 0.018, 0.054, 0.16};
static const struct {
    double stake, share;
} bets[] = {{0.1, 0.1}, {0.2, 0.15}, {0.4, 0.2}, {0.7, 0.25}, {0.98, 0.3}};

enum { N_SCALES = G_N_ELEMENTS(scales), N_BETS = G_N_ELEMENTS(bets) };

typedef struct {
    const double *values;
    gsize count;
    double sign; /* -1 mirrors them, for the upper bound */
} Pairs;

static double wealth_at_scale(const Pairs *pairs, double change, double scale)
{
    enum { SAFE_FACTORS = 128 }; /* whose product cannot overflow */
    double logs[N_BETS] = {0}, wealth = 0;
    for (gsize start = 0; start < pairs->count; start += SAFE_FACTORS) {
        double products[N_BETS] = {1, 1, 1, 1, 1};
        for (gsize i = start; i < MIN(start + SAFE_FACTORS, pairs->count); i++) {
            double excess = (pairs->sign * pairs->values[i] - change) / scale;
            for (int bet = 0; bet < N_BETS; bet++)
                products[bet] *= 1 + bets[bet].stake * CLAMP(excess, -1, 1);
        }
        for (int bet = 0; bet < N_BETS; bet++)
            logs[bet] += log(products[bet]);
    }
    for (int bet = 0; bet < N_BETS; bet++)
        wealth += bets[bet].share * exp(logs[bet]);
    return wealth;
}

/* Wealth falls as the value rises, so bisection finds the highest that is ruled out. */
static double lower_bound(const Pairs *pairs, double alpha)
{
    double low = INFINITY, high = -INFINITY;
    for (gsize i = 0; i < pairs->count; i++) {
        low = fmin(low, pairs->sign * pairs->values[i] - scales[N_SCALES - 1]);
        high = fmax(high, pairs->sign * pairs->values[i]);
    }
    while (high - low > 1e-5) {
        double middle = (low + high) / 2, wealth = 0;
        for (int i = 0; i < N_SCALES; i++)
            wealth += wealth_at_scale(pairs, middle, scales[i]) / N_SCALES;
        *(wealth >= 2 / alpha ? &low : &high) = middle;
    }
    return low;
}

/* Half the difference between the two orders' means, shrunk by how much of it may be chance. */
static double estimate_order_effect(const double *ratios, const gboolean *new_is_later, gsize count)
{
    double sums[2] = {0}, counts[2] = {0}, squares = 0;
    for (gsize i = 0; i < count; i++) {
        sums[new_is_later[i] != 0] += ratios[i];
        counts[new_is_later[i] != 0]++;
    }
    if (counts[0] < 2 || counts[1] < 2)
        return 0;
    double means[2] = {sums[0] / counts[0], sums[1] / counts[1]};
    for (gsize i = 0; i < count; i++)
        squares += pow(ratios[i] - means[new_is_later[i] != 0], 2);
    double effect = (means[1] - means[0]) / 2;
    double variance = squares / (double)(count - 2) * (1 / counts[0] + 1 / counts[1]) / 4;
    return effect * effect > 3 * variance ? effect - 3 * variance / effect : 0;
}

void kymo_take_out_order(double *log_ratios, const gboolean *new_is_later, gsize count)
{
    enum { REMEMBERED = 24 };
    /* Backwards, so that each looks back on ratios as they were measured. */
    for (gsize i = count; i-- > 0;) {
        gsize first = i - MIN(i, REMEMBERED);
        double effect = estimate_order_effect(log_ratios + first, new_is_later + first, i - first);
        log_ratios[i] -= new_is_later[i] ? effect : -effect;
    }
}

guint kymo_pairs_needed(double alpha)
{
    for (guint count = 1;; count++) {
        double most = 0;
        for (int bet = 0; bet < N_BETS; bet++)
            most += bets[bet].share * pow(1 + bets[bet].stake, count);
        if (most >= 2 / alpha)
            return count;
    }
}

KymoChange kymo_estimate_paired_change(const double *log_ratios, gsize count, double alpha)
{
    double middle = kymo_trimmed_mean((KymoValues){log_ratios, count});
    if (count < kymo_pairs_needed(alpha))
        return (KymoChange){expm1(middle), NAN, NAN};
    double low = lower_bound(&(Pairs){log_ratios, count, 1}, alpha);
    double high = -lower_bound(&(Pairs){log_ratios, count, -1}, alpha);
    return (KymoChange){expm1(middle), expm1(fmin(low, middle)), expm1(fmax(high, middle))};
}
