/* The descriptors, with their switches and rates. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_DESCRIPTORS_PAGE (kymo_descriptors_page_get_type())
G_DECLARE_FINAL_TYPE(KymoDescriptorsPage, kymo_descriptors_page, KYMO, DESCRIPTORS_PAGE, AdwBin)

/* While the document's program can be controlled, the switches are that program's. */
GtkWidget *kymo_descriptors_page_new(KymoDocument *document);

/* A narrow one for a running program, to stand beside the timeline. */
GtkWidget *kymo_descriptors_page_new_brief(KymoLive *live);

/* Where the rates come from; it may be NULL. */
void kymo_descriptors_page_set_document(KymoDescriptorsPage *self, KymoDocument *document);

/* The program's while it can be controlled, and else the document's. Either may be NULL, and so
 * may the result. (transfer full) */
KymoSwitches *kymo_dup_current_switches(KymoLive *live, const KymoDocument *document);
