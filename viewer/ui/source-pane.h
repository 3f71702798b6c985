/* The source around a descriptor's line, or an offer to say where the sources are. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_SOURCE_PANE (kymo_source_pane_get_type())
G_DECLARE_FINAL_TYPE(KymoSourcePane, kymo_source_pane, KYMO, SOURCE_PANE, AdwBin)

/* The document must outlive the widget. NULL, or a descriptor without a file, hides it. */
void kymo_source_pane_show(KymoSourcePane *self, KymoDocument *document,
                           const KymoDescriptor *descriptor);
