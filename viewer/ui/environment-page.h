/* Where and how the trace was recorded. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_ENVIRONMENT_PAGE (kymo_environment_page_get_type())
G_DECLARE_FINAL_TYPE(KymoEnvironmentPage, kymo_environment_page, KYMO, ENVIRONMENT_PAGE, AdwBin)

GtkWidget *kymo_environment_page_new(KymoDocument *document);
