/* Small key files that the viewer keeps for its user. Errors start with the path. */
#pragma once

#include <glib.h>

/* Empty if there is no such file. (transfer full) */
GKeyFile *kymo_preferences_load(const char *path, GError **error);

/* Makes the folder if need be. */
gboolean kymo_preferences_save(GKeyFile *file, const char *path, GError **error);
