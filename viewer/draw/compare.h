/* The pictures of a comparison. Each fills its rectangle from the origin, background included.
 * Descriptions are plain text and (transfer full). */
#pragma once

#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-list.h"
#include "viewer/analysis/compare-tree.h"
#include "viewer/draw/flame.h"

#define KYMO_COMPARE_MARGIN_PX 12
#define KYMO_COMPARE_HEADING_PX 26
#define KYMO_COMPARE_ROW_PX 24
#define KYMO_COMPARE_SAMPLES_PX 170

/* A window on a picture under a fixed heading. */
typedef struct {
    const KymoTheme *theme;
    double width, height;
    double scroll_y;
} KymoCompareView;

/* The height of a list with its heading. */
double kymo_compare_rows_measure(const GPtrArray *rows);

/* The row of a list that is shown at y, or NULL. */
gconstpointer kymo_compare_row_at(const KymoCompareView *view, const GPtrArray *rows, double y);

/* Benchmarks as a forest plot, or names and paths with their figures. */
void kymo_compare_list_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr);
char *kymo_compare_list_describe(const KymoChangeList *list, gconstpointer row);

/* The selected row's two distributions, beside a benchmark's samples in time order or a name's
 * figures. */
void kymo_compare_samples_draw(const KymoCompareView *view, const KymoChangeList *list,
                               cairo_t *cr);

/* selected is one of the causes, or NULL. */
void kymo_compare_causes_draw(const KymoCompareView *view, const KymoExplanation *explanation,
                              const KymoCause *selected, cairo_t *cr);
char *kymo_compare_cause_describe(const KymoCallTree *tree, const KymoCause *cause);

/* The KymoCostChange rows of the selected benchmark or name. (transfer container) */
GPtrArray *kymo_compare_costs_of_selected(const KymoChangeList *list);
void kymo_compare_costs_draw(const KymoCompareView *view, const KymoChangeList *list,
                             const GPtrArray *rows, cairo_t *cr);
char *kymo_compare_cost_describe(const KymoCostChange *row);

/* KymoFactPair rows. */
void kymo_compare_environment_draw(const KymoCompareView *view, const GPtrArray *pairs,
                                   cairo_t *cr);
char *kymo_compare_fact_describe(const KymoFactPair *pair);

/* The differential flame graph that fills the view below its heading. Colours show the change. */
KymoFlame kymo_compare_flame(const KymoCompareView *view, const KymoCallTree *tree, guint32 zoom);
const char *kymo_compare_flame_caption(const KymoExplanation *explanation);
/* The heading has the key to the colours. */
void kymo_compare_flame_draw_heading(cairo_t *cr, const KymoTheme *theme, double width,
                                     const char *caption);
void kymo_compare_flame_draw_captioned(const KymoFlame *flame, cairo_t *cr, const char *caption);
char *kymo_compare_flame_describe(const KymoCallTree *tree, guint32 index);

/* All of them on one page, under the verdicts and warnings. explanation is the selected row's. */
double kymo_compare_measure_all(const KymoChangeList *list, const KymoExplanation *explanation,
                                double width);
void kymo_compare_draw_all(const KymoCompareView *view, const KymoChangeList *list,
                           const KymoExplanation *explanation, cairo_t *cr);
