/* Two traces by name and by call path. One run of each says nothing about significance. */
#pragma once

#include "schema/totals.h"
#include "viewer/analysis/compare-benchmarks.h"
#include "viewer/analysis/spread.h"

/* A name, or a call path that ends in it. */
typedef struct KymoNameChange {
    char *name;
    KymoKind kind;                       /* a block, a span or a frame */
    const struct KymoNameChange *parent; /* of a path below the top level, else NULL */
    guint depth;
    /* 0 on a side that lacks it. Times are of what lies inside the range. */
    gint64 count[KYMO_SIDES], total_ns[KYMO_SIDES], self_ns[KYMO_SIDES];
    KymoSpread spreads[KYMO_SIDES];   /* empty until the durations are read */
    gint64 weight_scales[KYMO_SIDES]; /* as in KymoTraceInfo; weights have only totals */
} KymoNameChange;

KymoNameChange *kymo_name_change_new(KymoTrace *const traces[KYMO_SIDES], KymoKind kind,
                                     const char *name);

/* Whether such rows hold the weights of folded stacks, and no times. */
gboolean kymo_names_are_weights(const GPtrArray *rows);

/* An empty array that owns KymoNameChange pointers. (transfer full) */
GPtrArray *kymo_name_changes_new(void);

/* Frames, then spans, then blocks; each with the greatest difference in total time first. */
void kymo_name_changes_sort(GPtrArray *rows);

typedef enum {
    KYMO_FIGURE_COUNT,
    KYMO_FIGURE_MEDIAN,
    KYMO_FIGURE_P99,
    KYMO_FIGURE_MAX,
    KYMO_FIGURE_TOTAL,
    KYMO_N_FIGURES,
} KymoFigure;

/* "count", "median" and so on. */
const char *kymo_figure_name(KymoFigure figure);

/* A total or self time as it is, or as a plain weight. */
double kymo_name_amount(const KymoNameChange *row, const gint64 lengths[KYMO_SIDES], KymoSide side);

/* NaN for a time on a side that lacks the name, or that has not been read or means nothing. */
double kymo_name_figure(const KymoNameChange *row, KymoFigure figure, KymoSide side);

/* new / base - 1, or NaN unless both sides have the name and the base's figure is above 0. */
double kymo_name_figure_change(const KymoNameChange *row, KymoFigure figure);

/* The texts below are (transfer full). */

/* "" for NaN. */
char *kymo_name_figure_format(const KymoNameChange *row, KymoFigure figure, KymoSide side);

/* "1.00 ms → 1.20 ms", or one count if both are equal. */
char *kymo_name_figure_format_step(const KymoNameChange *row, KymoFigure figure);

/* The change, or "added" or "removed". */
char *kymo_name_figure_format_change(const KymoNameChange *row, KymoFigure figure);

/* The names from the top level down. */
char *kymo_name_change_dup_path(const KymoNameChange *row, const char *separator);
/* The same for people, with long C++ names shortened. */
char *kymo_name_change_dup_short_path(const KymoNameChange *row);

/* The blocks' names, sorted, from the traces' totals alone. It refuses weights against times.
 * (transfer full) */
GPtrArray *kymo_names_compare(KymoTrace *const traces[KYMO_SIDES],
                              const KymoTotalsQuery scopes[KYMO_SIDES], GError **error);

/* Takes flags by descriptor id, and hides on both sides the names that either hides. */
void kymo_hide_names_alike(const KymoTraceInfo *const infos[KYMO_SIDES],
                           guint8 *const hidden[KYMO_SIDES]);
