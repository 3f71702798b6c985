#include "viewer/cli/ab-rounds.h"

#include "sdk/probe/clocks.h"
#include "viewer/analysis/compare-verdicts.h"
#include "viewer/cli/ab-pairs.h"
#include "viewer/cli/terminal.h"

#include <math.h>
#include <unistd.h>

enum {
    RUNNING_PER_LOOKING = 20, /* so that looking at the verdicts takes little of the time */
    FINISHING_SHARE = 40,     /* of a budget, one part in so many is kept for the end */
};

typedef struct {
    KymoAb *ab;
    GPtrArray *units;
    GHashTable *by_name;
    char *pairing;
    int64_t next_look_ns;
} Rounds;

static int64_t now_ns(void)
{
    return kymo_read_clock(CLOCK_MONOTONIC);
}

static void unit_free(gpointer data)
{
    KymoAbUnit *unit = data;
    kymo_ab_turns_clear(&unit->turns);
    g_free(unit->plans);
    g_free(unit);
}

static KymoAbUnit *add_unit(Rounds *rounds, const char *name)
{
    KymoAbUnit *unit = g_new(KymoAbUnit, 1);
    *unit = (KymoAbUnit){.name = name,
                         .is_present = {name == NULL, name == NULL},
                         .budget_ns = rounds->ab->budget_ns};
    g_ptr_array_add(rounds->units, unit);
    if (name != NULL)
        g_hash_table_insert(rounds->by_name, (gpointer)name, unit);
    return unit;
}

static void list_units(Rounds *rounds)
{
    KymoAbKind kind = rounds->ab->sides[KYMO_BASE].kind;
    if (kind == KYMO_AB_WHOLE || kind == KYMO_AB_METRIC || kind == KYMO_AB_PLAIN)
        add_unit(rounds, NULL);
    for (int side = KYMO_NEW; side >= KYMO_BASE; side--) {
        const GPtrArray *names = rounds->ab->sides[side].names;
        for (guint i = 0; i < names->len; i++) {
            KymoAbUnit *unit = g_hash_table_lookup(rounds->by_name, names->pdata[i]);
            (unit != NULL ? unit : add_unit(rounds, names->pdata[i]))->is_present[side] = TRUE;
        }
    }
}

/* Time that no one unit took is shared by those that are still running. */
static void charge_all(Rounds *rounds, int64_t ns)
{
    gint64 running = 0;
    for (guint i = 0; i < rounds->units->len; i++)
        running += !((KymoAbUnit *)rounds->units->pdata[i])->is_done;
    for (guint i = 0; i < rounds->units->len; i++)
        ((KymoAbUnit *)rounds->units->pdata[i])->spent_ns += ns / MAX(running, 1);
}

static gboolean mark_as_paired(Rounds *rounds, GError **error)
{
    for (int side = 0; side < KYMO_SIDES; side++)
        if (!kymo_statements_run(rounds->ab->sides[side].statements, error,
                                 "UPDATE benchmarks SET pairing = ?",
                                 KYMO_PARAMETERS(KYMO_STRING(rounds->pairing))))
            return FALSE;
    return TRUE;
}

/* Only the confidence sequence of the usual samples may end a run early. */
static gboolean is_open(const KymoBenchmarkChange *benchmark)
{
    for (const KymoBenchmarkRun *run = benchmark->runs; run < benchmark->runs + KYMO_SIDES; run++)
        if (!run->present || run->failure != NULL || run->skipped != NULL)
            return FALSE;
    return benchmark->verdict == KYMO_VERDICT_INCONCLUSIVE || benchmark->is_cold ||
           benchmark->n_pairs < benchmark->n_pairs_needed;
}

static gboolean look(Rounds *rounds, GError **error)
{
    KymoAb *ab = rounds->ab;
    int64_t start_ns = now_ns();
    KymoTrace *traces[] = {ab->sides[KYMO_BASE].trace, ab->sides[KYMO_NEW].trace};
    g_autoptr(GPtrArray) benchmarks =
        mark_as_paired(rounds, error) ? kymo_benchmarks_read(traces, error) : NULL;
    if (benchmarks == NULL)
        return FALSE;
    kymo_benchmarks_judge(benchmarks, ab->effects, TRUE);
    /* Until all have begun, the chance of a miss is shared among too few. */
    gboolean all_have_begun = TRUE, any_is_open = FALSE;
    for (guint i = 0; i < rounds->units->len; i++) {
        const KymoAbUnit *unit = rounds->units->pdata[i];
        all_have_begun &= unit->is_done || unit->n_pairs > 0;
    }
    for (guint i = 0; i < benchmarks->len; i++) {
        const KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        KymoAbUnit *unit = g_hash_table_lookup(rounds->by_name, benchmark->name);
        any_is_open |= is_open(benchmark);
        if (unit != NULL && !is_open(benchmark) && (all_have_begun || benchmark->n_pairs == 0) &&
            (unit->n_pairs > 0 || ab->sides[KYMO_BASE].kind == KYMO_AB_HARNESS))
            unit->is_done = TRUE;
    }
    KymoAbUnit *only = rounds->units->len > 0 ? rounds->units->pdata[0] : NULL;
    if (only != NULL && only->name == NULL && only->n_pairs > 0) {
        only->is_done |= !any_is_open;
        only->budget_ns = ab->budget_ns * MAX(benchmarks->len, 1);
    }
    int64_t took_ns = now_ns() - start_ns;
    charge_all(rounds, took_ns);
    rounds->next_look_ns = now_ns() + RUNNING_PER_LOOKING * took_ns;
    return TRUE;
}

static gboolean fits(int64_t spent_ns, int64_t pair_ns, int64_t budget_ns)
{
    return spent_ns + pair_ns <= budget_ns - budget_ns / FINISHING_SHARE;
}

/* The one that has had the least time, so that a total budget is shared out evenly. */
static KymoAbUnit *choose_unit(Rounds *rounds, guint *n_running)
{
    const KymoAb *ab = rounds->ab;
    KymoAbUnit *chosen = NULL;
    *n_running = 0;
    for (guint i = 0; i < rounds->units->len; i++) {
        KymoAbUnit *unit = rounds->units->pdata[i];
        if (unit->is_done ||
            (unit->n_pairs > 0 && !fits(unit->spent_ns, unit->longest_pair_ns, unit->budget_ns)) ||
            (ab->total_ns > 0 &&
             !fits(now_ns() - ab->start_ns, unit->longest_pair_ns, ab->total_ns)))
            continue;
        ++*n_running;
        chosen = chosen == NULL || unit->spent_ns < chosen->spent_ns ? unit : chosen;
    }
    return kymo_children_are_interrupted() ? NULL : chosen;
}

static void show_progress(const Rounds *rounds, const KymoAbUnit *unit, guint n_running)
{
    if (!isatty(STDERR_FILENO))
        return;
    g_autofree char *name = kymo_printable(unit != NULL && unit->name != NULL ? unit->name : "");
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 40));
    fputs("\033[K", stderr);
    if (unit != NULL)
        fprintf(stderr, "%u of %u undecided; pair %" G_GINT64_FORMAT " %s\r", n_running,
                rounds->units->len, unit->n_pairs + 1, start);
}

static gboolean finish(Rounds *rounds, GError **error)
{
    const char *why = kymo_children_are_interrupted() ? "interrupted" : "--total-time ran out";
    for (guint i = 0; i < rounds->units->len * KYMO_SIDES; i++) {
        const KymoAbUnit *unit = rounds->units->pdata[i / KYMO_SIDES];
        if (!unit->is_done && unit->n_pairs == 0 && unit->is_present[i % KYMO_SIDES] &&
            !kymo_ab_side_add_result(&rounds->ab->sides[i % KYMO_SIDES],
                                     unit->name != NULL ? unit->name : KYMO_AB_WHOLE_NAME, NULL,
                                     why, error))
            return FALSE;
    }
    return mark_as_paired(rounds, error) &&
           kymo_db_exec(rounds->ab->sides[KYMO_BASE].db, "COMMIT", error) &&
           kymo_db_exec(rounds->ab->sides[KYMO_NEW].db, "COMMIT", error);
}

/* The new command crashed or hung on its first run, so whatever the base measures newly fails. */
static gboolean fail_all(KymoAb *ab, GError **error)
{
    KymoAbSide *base = &ab->sides[KYMO_BASE];
    if (base->kind == KYMO_AB_WHOLE)
        g_ptr_array_add(base->names, g_strdup(KYMO_AB_WHOLE_NAME));
    for (const char *const *metric = ab->metrics; metric != NULL && *metric != NULL; metric++)
        g_ptr_array_add(base->names, g_strdup(*metric));
    for (guint i = 0; i < base->names->len; i++)
        if (!kymo_ab_side_add_result(base, base->names->pdata[i], NULL, NULL, error))
            return FALSE;
    return kymo_ab_side_fail_all(&ab->sides[KYMO_NEW], base, error);
}

gboolean kymo_ab_run_rounds(KymoAb *ab, GError **error)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(unit_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *pairing = g_uuid_string_random();
    Rounds rounds = {ab, units, by_name, pairing, 0};
    if (ab->sides[KYMO_NEW].failure != NULL)
        return fail_all(ab, error) && finish(&rounds, error);
    list_units(&rounds);
    charge_all(&rounds, now_ns() - ab->start_ns);
    for (;;) {
        if (now_ns() >= rounds.next_look_ns && !look(&rounds, error))
            return FALSE;
        guint n_running = 0;
        KymoAbUnit *unit = choose_unit(&rounds, &n_running);
        show_progress(&rounds, unit, n_running);
        if (unit == NULL)
            return finish(&rounds, error);
        int64_t start_ns = now_ns();
        if (!kymo_ab_run_pair(ab->sides, unit, ab->metrics, error))
            return FALSE;
        int64_t took_ns = now_ns() - start_ns;
        unit->spent_ns += took_ns;
        unit->longest_pair_ns = MAX(unit->longest_pair_ns, took_ns);
    }
}
