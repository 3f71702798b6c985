/* The pictures of a folder of runs. Each fills its view. Descriptions are (transfer full). */
#pragma once

#include "viewer/analysis/history.h"
#include "viewer/draw/compare.h"

typedef struct {
    const KymoHistory *history;
    GPtrArray *rows;                   /* the KymoHistorySeries that are listed */
    const KymoHistorySeries *selected; /* or NULL */
    guint picked[KYMO_SIDES];          /* the runs to compare */
} KymoHistoryView;

/* The selected series, with a place for each run. */
void kymo_history_chart_draw(const KymoCompareView *view, const KymoHistoryView *history,
                             cairo_t *cr);

/* Its date on the axis, with seconds if any two runs share a minute. */
char *kymo_history_label_run(const KymoHistory *history, guint index);

/* The run nearest to x. */
guint kymo_history_chart_pick(const KymoCompareView *view, const KymoHistoryView *history,
                              double x);
char *kymo_history_describe_run(const KymoHistoryView *history, guint index);

/* Every series in small, with its change between the picked runs. */
void kymo_history_list_draw(const KymoCompareView *view, const KymoHistoryView *history,
                            cairo_t *cr);
char *kymo_history_describe_series(const KymoHistoryView *history, const KymoHistorySeries *series);
