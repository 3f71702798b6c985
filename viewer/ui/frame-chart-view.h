/* The frame-time chart, which zooms and pans. Signals: "picked", with the KymoRun that was clicked,
 * and "activated" for a double click. */
#pragma once

#include <adwaita.h>

#include "viewer/draw/frame-chart.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_FRAME_CHART_VIEW (kymo_frame_chart_view_get_type())
G_DECLARE_FINAL_TYPE(KymoFrameChartView, kymo_frame_chart_view, KYMO, FRAME_CHART_VIEW, AdwBin)

/* Call it once, first. frames is borrowed, and may be filled in later. */
void kymo_frame_chart_view_attach(KymoFrameChartView *self, KymoDocument *document,
                                  const KymoFrames *frames);

/* Draws again, with the chosen frame brought into sight. */
void kymo_frame_chart_view_show(KymoFrameChartView *self, gint64 budget_ns, KymoFoundBlock chosen);
