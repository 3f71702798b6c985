/* The pictures of a comparison. Each fills its rectangle from the origin, background included. */
#pragma once

#include "viewer/analysis/compare-tree.h"
#include "viewer/draw/flame.h"

#define KYMO_COMPARE_MARGIN_PX 12
#define KYMO_COMPARE_HEADING_PX 26
#define KYMO_COMPARE_BENCHMARK_PX 68

/* A window on rows under a fixed heading. */
typedef struct {
    const KymoComparison *comparison;
    const KymoTheme *theme;
    double width, height;
    double scroll_y;
    const KymoBenchmarkChange *selected; /* or NULL */
} KymoCompareView;

/* A row for each benchmark, then one for each name. */
void kymo_compare_rows_draw(const KymoCompareView *view, cairo_t *cr);
double kymo_compare_rows_measure(const KymoComparison *comparison);
/* The benchmark at a height, or NULL. */
const KymoBenchmarkChange *kymo_compare_rows_pick(const KymoCompareView *view, double y);
/* Plain text about the row at a height, or NULL. (transfer full) */
char *kymo_compare_rows_describe(const KymoCompareView *view, double y);

/* Both environments, differences first. */
void kymo_compare_environment_draw(const KymoCompareView *view, cairo_t *cr);
double kymo_compare_environment_measure(const KymoComparison *comparison);
char *kymo_compare_environment_describe(const KymoCompareView *view, double y);

/* The differential flame graph that fills the view below its heading. Widths are the new run's, and
 * colours show the change. */
KymoFlame kymo_compare_flame(const KymoCompareView *view, const KymoCallTree *tree, guint32 zoom);
/* Draws the heading, with the key to the colours, and the graph below it. */
void kymo_compare_flame_draw(const KymoFlame *flame, cairo_t *cr, gboolean per_iteration);
void kymo_compare_flame_draw_captioned(const KymoFlame *flame, cairo_t *cr, const char *caption);
char *kymo_compare_flame_describe(const KymoCallNode *node);

/* All of them on one page, under the verdicts and warnings. */
void kymo_compare_draw_all(const KymoCompareView *view, const KymoCallTree *tree, guint32 zoom,
                           gboolean per_iteration, cairo_t *cr);
gboolean kymo_compare_draw_page(KymoTrace *const traces[KYMO_SIDES], const KymoTheme *theme,
                                cairo_t *cr, double width, double height, GError **error);
