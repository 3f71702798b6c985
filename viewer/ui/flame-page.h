/* The flame graph and the totals by name, of the whole trace or the selected range. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_FLAME_PAGE (kymo_flame_page_get_type())
G_DECLARE_FINAL_TYPE(KymoFlamePage, kymo_flame_page, KYMO, FLAME_PAGE, AdwBin)

GtkWidget *kymo_flame_page_new(KymoDocument *document);
