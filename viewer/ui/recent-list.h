/* The traces that were opened last. A row opens its trace with the window's action open-uri. */
#pragma once

#include <adwaita.h>

#define KYMO_TYPE_RECENT_LIST (kymo_recent_list_get_type())
G_DECLARE_FINAL_TYPE(KymoRecentList, kymo_recent_list, KYMO, RECENT_LIST, AdwBin)

/* Adds a trace to the desktop's recent files, if the user has them kept. */
void kymo_recent_add(const char *path);
