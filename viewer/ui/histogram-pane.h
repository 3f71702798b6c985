/* A histogram of durations, above a list of the picked bar's blocks or else of the slowest. */
#pragma once

#include "viewer/ui/activity.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_HISTOGRAM_PANE (kymo_histogram_pane_get_type())
G_DECLARE_FINAL_TYPE(KymoHistogramPane, kymo_histogram_pane, KYMO, HISTOGRAM_PANE, AdwBin)

/* Both must outlive the pane, whose queries run on the document's worker for durations. */
void kymo_histogram_pane_attach(KymoHistogramPane *self, KymoDocument *document,
                                KymoActivity *activity);

/* Reads the document's range. Takes wanted, a flag for each descriptor id. */
void kymo_histogram_pane_show(KymoHistogramPane *self, const KymoDescriptor *title, guint8 *wanted);

/* Drops what is shown or on its way. */
void kymo_histogram_pane_clear(KymoHistogramPane *self);
