/* A console for SQL, whose rows lead to the timeline. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_SQL_PAGE (kymo_sql_page_get_type())
G_DECLARE_FINAL_TYPE(KymoSqlPage, kymo_sql_page, KYMO, SQL_PAGE, AdwBin)

GtkWidget *kymo_sql_page_new(KymoDocument *document);
