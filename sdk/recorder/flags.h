/* Flags files: lines of "enable GLOB", "disable GLOB" and the other modes' verbs. */
#pragma once

#include <glib.h>

/* Appends the file's rules as the spool holds them. */
gboolean kymo_flags_load(const char *path, GString *rules, GError **error);

/* effect is as in sdk/probe/rules.h. */
void kymo_rules_append(GString *rules, char effect, const char *glob);
