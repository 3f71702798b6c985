/* The timeline, its input and its details pane. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_TIMELINE_PAGE (kymo_timeline_page_get_type())
G_DECLARE_FINAL_TYPE(KymoTimelinePage, kymo_timeline_page, KYMO, TIMELINE_PAGE, AdwBin)

GtkWidget *kymo_timeline_page_new(KymoDocument *document);

/* Takes the zoom and the arrangement of tracks from the page of an earlier reading of the file. */
void kymo_timeline_page_copy_place(KymoTimelinePage *self, KymoTimelinePage *old);
