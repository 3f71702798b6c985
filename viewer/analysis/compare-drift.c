/* A process's log time is taken to be the code's own, plus a weighted sum of the references'. The
 * weights say how much the code feels the clock, the cache, memory and so on. They start from a
 * vague guess, and are learnt from how times and references move together within each run; never
 * from the difference between the runs, which is the question. What is still unknown of them widens
 * the interval in proportion to how far the references moved. */
#include "viewer/analysis/compare-drift.h"

#include <math.h>

enum { N = KYMO_N_REFERENCES, FITTING_ROUNDS = 4 };

/* Each weight's guess and its doubt, for code that never waits: with little memory, and with much.
 */
static const struct {
    double guesses[N], doubts[N];
} priors[2] = {
    {{0.3, 0.1, 0.1, 0.2, 0.05, 0.1, 0.05, 0, 0, 0.6},
     {0.5, 0.4, 0.4, 0.3, 0.3, 0.4, 0.3, 0.4, 0.3, 0.5}},
    {{0.1, 0.05, 0.05, 0.05, 0.05, 0.5, 0.2, 0, 0, 0.6},
     {0.4, 0.3, 0.3, 0.3, 0.2, 0.4, 0.3, 0.15, 0.15, 0.5}},
};
/* All but the crowd's add up to about 1. */
#define DOUBT_OF_SUM 0.15
/* How much each reference jitters by itself. No code follows that part. */
static const double jitters[N] = {0.01, 0.015, 0.01, 0.025, 0.04, 0.02, 0.025, 0.012, 0.025, 0.05};

/* An allowance for code with much memory: how much of it stays cached depends on other machines
 * that share the processor. */
#define SHARED_CACHE 0.02

/* A logarithm: how much slower code can be on pages as they come than on pages in order. */
#define DISORDER 0.3

/* Memory that is slower than at its best by no more than this logarithm is not being fought over.
 */
#define CALM 0.3

/* Code that only just fits a shared cache can take nine times as long while others fight for it,
 * and the references a third longer. In logarithms, that is this many times as much. */
#define CLIFF 7

/* Normal equations: the precision of the weights, and beside it the right-hand side. */
typedef struct {
    double rows[N][N + 1];
} Equations;

static void add_equation(Equations *equations, const double factors[N], double value, double weight)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= N; j++)
            equations->rows[i][j] += weight * factors[i] * (j < N ? factors[j] : value);
}

/* Gauss and Jordan's way. The matrix is positive definite, so it needs no pivoting. */
static void solve(Equations equations, double solution[N])
{
    for (int pivot = 0; pivot < N; pivot++)
        for (int i = 0; i < N; i++) {
            double factor =
                i != pivot ? equations.rows[i][pivot] / equations.rows[pivot][pivot] : 0;
            for (int j = 0; j <= N; j++)
                equations.rows[i][j] -= factor * equations.rows[pivot][j];
        }
    for (int i = 0; i < N; i++)
        solution[i] = equations.rows[i][N] / equations.rows[i][i];
}

static double dot(const double a[N], const double b[N])
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += a[i] * b[i];
    return sum;
}

/* How much of the code's time a reference can bear on. */
static double exposure(const KymoDriftQuery *query, int reference)
{
    gboolean is_of_fresh_pages =
        reference == KYMO_REFERENCE_PAGES || reference == KYMO_REFERENCE_SCATTER;
    if (reference == KYMO_REFERENCE_CROWD)
        return query->feels_crowd;
    if ((reference == KYMO_REFERENCE_CACHE && query->is_cold) ||
        (is_of_fresh_pages && query->takes_no_pages && !query->holds_much_memory))
        return 0;
    return query->cpu_share;
}

static Equations guess_weights(const KymoDriftQuery *query)
{
    const double *guesses = priors[query->holds_much_memory].guesses;
    const double *doubts = priors[query->holds_much_memory].doubts;
    Equations equations = {0};
    double all_but_crowd[N];
    for (int i = 0; i < N; i++) {
        double only[N] = {0};
        only[i] = 1;
        all_but_crowd[i] = i != KYMO_REFERENCE_CROWD;
        double share = exposure(query, i);
        add_equation(&equations, only, share * guesses[i], pow(doubts[i] * fmax(share, 0.01), -2));
    }
    add_equation(&equations, all_but_crowd, query->cpu_share, pow(DOUBT_OF_SUM, -2));
    return equations;
}

typedef struct {
    const KymoObservation *observations;
    gsize count;
    double *own;            /* each one's time less the references' part */
    KymoObservation centre; /* its time is the middle of own */
    double trust[N];        /* the share of each reference's wandering that is more than jitter */
} Side;

/* Where the references truly were, as far as can be told. Taking their jitter for real would make
 * every weight come out too low, and too certain. */
static void find_references(const Side *side, gsize index, double references[N])
{
    for (int j = 0; j < N; j++) {
        double centre = side->centre.references[j];
        references[j] =
            centre + side->trust[j] * (side->observations[index].references[j] - centre);
    }
}

/* Returns the sum of the distances from the middle. */
static double take_out_references(Side *side, const double weights[N])
{
    for (gsize i = 0; i < side->count; i++) {
        double references[N];
        find_references(side, i, references);
        side->own[i] = side->observations[i].time - dot(weights, references);
    }
    side->centre.time = kymo_trimmed_mean((KymoValues){side->own, side->count});
    double distances = 0;
    for (gsize i = 0; i < side->count; i++)
        distances += fabs(side->own[i] - side->centre.time);
    return distances;
}

/* Processes far from the rest count less, by Huber's rule. */
static void add_observations(Equations *equations, const Side *side, const double weights[N],
                             double scatter)
{
    for (gsize i = 0; i < side->count; i++) {
        double moves[N], residual = side->own[i] - side->centre.time;
        find_references(side, i, moves);
        for (int j = 0; j < N; j++)
            moves[j] -= side->centre.references[j];
        add_equation(equations, moves, residual + dot(weights, moves),
                     1 / (scatter * fmax(scatter, fabs(residual) / 1.5)));
    }
}

static void find_centre_of_references(Side *side)
{
    for (gsize i = 0; i < side->count; i++)
        for (int j = 0; j < N; j++)
            side->centre.references[j] += side->observations[i].references[j] / (double)side->count;
}

/* Within the runs. */
static double variance_of(const Side sides[2], int reference)
{
    double squares = 0;
    for (const Side *side = sides; side < sides + 2; side++)
        for (gsize i = 0; i < side->count; i++)
            squares += pow(side->observations[i].references[reference] -
                               side->centre.references[reference],
                           2);
    return squares / (double)(sides[0].count + sides[1].count);
}

static void find_trust(Side sides[2])
{
    for (int j = 0; j < N; j++) {
        double jitter = jitters[j] * jitters[j];
        sides[0].trust[j] = sides[1].trust[j] = 1 - jitter / fmax(variance_of(sides, j), jitter);
    }
}

/* For drift that no reference feels. It grows with the scatter that they leave unexplained, and
 * more steeply where that is large: code on the edge of a cache falls off it for whole runs. A core
 * that is restless is shared, and may then suit some code better for a whole run too. */
static double allow_for_unseen_drift(const KymoDriftQuery *query, const Side sides[2],
                                     double scatter, double seen_drift)
{
    double for_caches =
        8 * scatter * scatter + (query->holds_much_memory ? SHARED_CACHE * query->cpu_share : 0);
    return 0.003 + fmin(sqrt(variance_of(sides, KYMO_REFERENCE_CORE)), 0.02) + 0.75 * scatter +
           0.05 * fabs(seen_drift) + (query->is_cold ? 0 : for_caches);
}

/* How scattered the kernel's free pages are changes too slowly to be learnt within a run. Some code
 * with much memory follows it more than the references do, and some not at all. So this widens only
 * the side that it could explain. */
static double allow_for_placement(const KymoDriftQuery *query, const double moves[N])
{
    double move = (moves[KYMO_REFERENCE_PAGES] + moves[KYMO_REFERENCE_SCATTER]) / 2;
    return query->holds_scattered_memory ? 1.4 * query->cpu_share * move : 0;
}

/* Returns the scatter that is left, as a standard deviation. */
static double fit(const KymoDriftQuery *query, Side sides[2], Equations *equations)
{
    double weights[N], count = (double)(sides[0].count + sides[1].count);
    /* With few processes, the weights could fit their noise away. */
    double freedom = fmax(count - 2 - N / 2.0, 1) / count;
    *equations = guess_weights(query);
    for (int round = 0;; round++) {
        solve(*equations, weights);
        double distances =
            take_out_references(&sides[0], weights) + take_out_references(&sides[1], weights);
        double scatter = distances / count * sqrt(G_PI_2 / freedom);
        if (round == FITTING_ROUNDS)
            return scatter;
        *equations = guess_weights(query);
        for (int side = 0; side < 2; side++)
            add_observations(equations, &sides[side], weights, fmax(scatter, 0.001));
    }
}

/* Allows that a logarithm of the change, of either sign, is not the code's doing. */
static void allow_for(KymoChange *change, double part)
{
    double *bound = part > 0 ? &change->low : &change->high;
    *bound = expm1(log1p(*bound) - part);
}

static KymoChange estimate_change(const KymoDriftQuery *query, double alpha, double *drift)
{
    g_autofree double *own = g_new(double, query->counts[0] + query->counts[1]);
    Side sides[2];
    for (int side = 0; side < 2; side++) {
        sides[side] = (Side){query->observations[side], query->counts[side],
                             .own = own + side * query->counts[0]};
        find_centre_of_references(&sides[side]);
    }
    find_trust(sides);
    Equations equations;
    double scatter = fit(query, sides, &equations), weights[N], moves[N], spread[N];
    solve(equations, weights);
    for (int i = 0; i < N; i++)
        equations.rows[i][N] = moves[i] =
            sides[1].centre.references[i] - sides[0].centre.references[i];
    solve(equations, spread);

    KymoShift shift = kymo_estimate_shift((KymoValues){sides[0].own, sides[0].count},
                                          (KymoValues){sides[1].own, sides[1].count});
    /* The weights' variance is known rather than estimated, so it adds degrees of freedom. */
    double variance = shift.variance + dot(moves, spread);
    if (variance > 0)
        shift.degrees_of_freedom *= pow(variance / fmax(shift.variance, variance / 100), 2);
    shift.variance = variance;
    *drift = expm1(dot(weights, moves));
    KymoChange change = kymo_shift_to_change(
        shift, alpha, allow_for_unseen_drift(query, sides, scatter, dot(weights, moves)));
    allow_for(&change, allow_for_placement(query, moves));
    /* Taking out a part that the code never felt would make a change of nothing. Cold code does
     * feel memory, whatever the caches hold. */
    if (!query->is_cold)
        allow_for(&change, -dot(weights, moves) / 2);
    const double *ordered = query->ordered_kilobytes;
    if (kymo_is_better_placed(ordered[0], ordered[1]))
        allow_for(&change, DISORDER * query->cpu_share);
    if (kymo_is_better_placed(ordered[1], ordered[0]))
        allow_for(&change, -DISORDER * query->cpu_share);
    return change;
}

static double memory_pressure(const KymoObservation *observation)
{
    return (observation->references[KYMO_REFERENCE_LATENCY] +
            observation->references[KYMO_REFERENCE_BANDWIDTH]) /
           2;
}

static double find_most_calm_pressure(const KymoDriftQuery *query)
{
    double least = INFINITY;
    for (int side = 0; side < 2; side++)
        for (gsize i = 0; i < query->counts[side]; i++)
            least = fmin(least, memory_pressure(&query->observations[side][i]));
    return least + CALM;
}

/* In a run that was seldom calm, the calm spells are too short for a cache to recover. */
double kymo_allow_for_cache_fight(const KymoDriftQuery *query)
{
    double most_calm = find_most_calm_pressure(query), pressures[2] = {0};
    gboolean was_seldom_calm = FALSE;
    for (int side = 0; side < 2; side++) {
        gsize n_calm = 0;
        for (gsize i = 0; i < query->counts[side]; i++) {
            double pressure = memory_pressure(&query->observations[side][i]);
            pressures[side] += pressure / (double)query->counts[side];
            n_calm += pressure <= most_calm;
        }
        was_seldom_calm |= 3 * n_calm < query->counts[side];
    }
    return was_seldom_calm && query->holds_much_memory && !query->is_cold
               ? CLIFF * query->cpu_share * (pressures[1] - pressures[0])
               : 0;
}

/* A fight over memory can double a time, and no weight is known well enough to take that out. So
 * where both runs had calm spells, only those are compared. The benchmark's own times have no say
 * in which they are. */
KymoChange kymo_estimate_change_despite_drift(const KymoDriftQuery *query, double alpha,
                                              double *drift)
{
    double most_calm = find_most_calm_pressure(query);
    g_autofree KymoObservation *kept = g_new(KymoObservation, query->counts[0] + query->counts[1]);
    KymoDriftQuery calm = *query;
    for (int side = 0; side < 2; side++) {
        KymoObservation *own = kept + side * query->counts[0];
        calm.observations[side] = own;
        calm.counts[side] = 0;
        for (gsize i = 0; i < query->counts[side]; i++)
            if (memory_pressure(&query->observations[side][i]) <= most_calm)
                own[calm.counts[side]++] = query->observations[side][i];
    }
    gboolean has_enough = MIN(calm.counts[0], calm.counts[1]) >= KYMO_MIN_VALUES;
    KymoChange change = estimate_change(has_enough ? &calm : query, alpha, drift);
    allow_for(&change, kymo_allow_for_cache_fight(query));
    return change;
}
