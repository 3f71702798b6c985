/* A descriptor's colour beside its name. */
#pragma once

#include <adwaita.h>

#include "schema/model.h"

/* Makes a GtkDrawingArea a small square in a descriptor's colour, or blank for NULL. */
void kymo_swatch_init(GtkWidget *area);
void kymo_swatch_set_descriptor(GtkWidget *area, const KymoDescriptor *descriptor);
