#include "viewer/analysis/spread.h"

#include <stdlib.h>
#include <string.h>

#include "viewer/analysis/duration-scan.h"

enum { MAX_EXACT = 512, OUTLINE_POINTS = 200, SPARE_CELLS = 64 };

static void cover_cell(KymoSpread *spread, guint cell)
{
    guint first = MAX(cell, SPARE_CELLS) - SPARE_CELLS, end = cell + SPARE_CELLS;
    if (spread->slots != NULL) {
        first = MIN(first, spread->first_cell);
        end = MAX(end, spread->first_cell + spread->n_cells);
    }
    gint64 *counts = g_new0(gint64, end - first);
    if (spread->slots != NULL)
        memcpy(counts + (spread->first_cell - first), spread->slots,
               spread->n_cells * sizeof *counts);
    g_free(spread->slots);
    spread->slots = counts;
    spread->first_cell = first;
    spread->n_cells = end - first;
}

static inline void count_in_cell(KymoSpread *spread, guint cell, gint64 count)
{
    if (spread->slots == NULL || cell - spread->first_cell >= spread->n_cells)
        cover_cell(spread, cell);
    spread->slots[cell - spread->first_cell] += count;
}

static void turn_to_cells(KymoSpread *spread)
{
    g_autofree gint64 *exact = g_steal_pointer(&spread->slots);
    for (gint64 i = 0; i < spread->count; i++)
        count_in_cell(spread, kymo_cell_of(exact[i]), 1);
}

static inline void widen(KymoSpread *spread, gint64 count, gint64 min_ns, gint64 max_ns)
{
    spread->min_ns = spread->count == 0 ? min_ns : MIN(spread->min_ns, min_ns);
    spread->max_ns = MAX(spread->max_ns, max_ns);
    spread->count += count;
}

void kymo_spread_add(KymoSpread *spread, gint64 dur_ns)
{
    gint64 index = spread->count;
    if (index == MAX_EXACT)
        turn_to_cells(spread);
    if (index < MAX_EXACT && (index & (index - 1)) == 0)
        spread->slots = g_renew(gint64, spread->slots, MAX(2 * index, 1));
    if (index < MAX_EXACT)
        spread->slots[index] = dur_ns;
    else
        count_in_cell(spread, kymo_cell_of(dur_ns), 1);
    widen(spread, 1, dur_ns, dur_ns);
}

void kymo_spread_merge(KymoSpread *spread, const KymoSpread *more)
{
    if (more->n_cells == 0) {
        for (gint64 i = 0; i < more->count; i++)
            kymo_spread_add(spread, more->slots[i]);
        return;
    }
    if (spread->n_cells == 0)
        turn_to_cells(spread);
    for (guint i = 0; i < more->n_cells; i++)
        if (more->slots[i] > 0)
            count_in_cell(spread, more->first_cell + i, more->slots[i]);
    widen(spread, more->count, more->min_ns, more->max_ns);
}

static int order_durations(const void *a, const void *b)
{
    gint64 left = *(const gint64 *)a, right = *(const gint64 *)b;
    return (left > right) - (left < right);
}

/* A place among the cells, which only moves on. */
typedef struct {
    guint slot;
    gint64 below;
} Place;

/* Ranks count from 1. */
static double find_rank(const KymoSpread *spread, Place *place, gint64 rank)
{
    if (spread->n_cells == 0)
        return (double)spread->slots[rank - 1];
    while (place->below + spread->slots[place->slot] < rank)
        place->below += spread->slots[place->slot++];
    guint cell = spread->first_cell + place->slot;
    gint64 low_ns = MAX(kymo_cell_start_ns(cell), spread->min_ns);
    gint64 high_ns = MIN(kymo_cell_start_ns(cell + 1) - 1, spread->max_ns);
    return ((double)low_ns + (double)high_ns) / 2;
}

void kymo_spread_finish(KymoSpread *spread)
{
    gint64 count = spread->count, n_points = MIN(count, OUTLINE_POINTS);
    if (count == 0)
        return;
    if (spread->n_cells == 0)
        qsort(spread->slots, count, sizeof *spread->slots, order_durations);
    Place place = {0};
    spread->median_ns = find_rank(spread, &place, (count + 1) / 2);
    spread->p99_ns = find_rank(spread, &place, (count * 99 + 99) / 100);
    spread->outline_ns = g_array_sized_new(FALSE, FALSE, sizeof(double), n_points);
    place = (Place){0};
    for (gint64 i = 0; i < n_points; i++) {
        /* A block too short for the clock is drawn as one nanosecond, which has a logarithm. */
        double ns = find_rank(spread, &place, 1 + count * (2 * i + 1) / (2 * n_points));
        g_array_append_vals(spread->outline_ns, &(double){MAX(ns, 1)}, 1);
    }
    g_clear_pointer(&spread->slots, g_free);
}

void kymo_spread_clear(KymoSpread *spread)
{
    g_clear_pointer(&spread->slots, g_free);
    g_clear_pointer(&spread->outline_ns, g_array_unref);
}
