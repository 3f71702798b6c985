/* The searchable list of descriptors and their switches. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_DESCRIPTORS_PAGE (kymo_descriptors_page_get_type())
G_DECLARE_FINAL_TYPE(KymoDescriptorsPage, kymo_descriptors_page, KYMO, DESCRIPTORS_PAGE, AdwBin)

GtkWidget *kymo_descriptors_page_new(KymoDocument *document);
