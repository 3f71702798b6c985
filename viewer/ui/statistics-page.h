/* The durations of one name's blocks, in the whole trace or the selected range. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_STATISTICS_PAGE (kymo_statistics_page_get_type())
G_DECLARE_FINAL_TYPE(KymoStatisticsPage, kymo_statistics_page, KYMO, STATISTICS_PAGE, AdwBin)

GtkWidget *kymo_statistics_page_new(KymoDocument *document);
