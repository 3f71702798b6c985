/* A strip that shows how busy the whole trace is, and where on it a timeline is looking. */
#pragma once

#include "viewer/analysis/overview.h"
#include "viewer/draw/timeline.h"

typedef struct {
    const KymoOverview *overview;
    const KymoTimelineView *view;
    const KymoTheme *theme;
    int width, height;
} KymoOverviewPicture;

void kymo_overview_draw(const KymoOverviewPicture *picture, cairo_t *cr);

/* Where the visible range is drawn, which is always wide enough to see. */
void kymo_overview_find_range(const KymoOverviewPicture *picture, double *left, double *right);

gint64 kymo_overview_time(const KymoOverviewPicture *picture, double x);
