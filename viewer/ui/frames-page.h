/* The frame-time chart, and how the chosen frame differs from a typical one. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_FRAMES_PAGE (kymo_frames_page_get_type())
G_DECLARE_FINAL_TYPE(KymoFramesPage, kymo_frames_page, KYMO, FRAMES_PAGE, AdwBin)

GtkWidget *kymo_frames_page_new(KymoDocument *document);
