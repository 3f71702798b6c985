/* Appends JSON to a string that the caller may empty at any time, so output of any size streams.
 * A key is NULL in an array and at the top. Text may hold any bytes: the JSON is always valid. */
#pragma once

#include <glib.h>

/* Start with (KymoJson){.out = string}. */
typedef struct {
    GString *out;
    int depth;
    int wrap_depth;    /* the members of containers up to this deep get a line each */
    gboolean is_tight; /* no spaces between members */
    gboolean has_member;
} KymoJson;

void kymo_json_begin_object(KymoJson *json, const char *key);
void kymo_json_end_object(KymoJson *json);
void kymo_json_begin_array(KymoJson *json, const char *key);
void kymo_json_end_array(KymoJson *json);

void kymo_json_null(KymoJson *json, const char *key);
void kymo_json_boolean(KymoJson *json, const char *key, gboolean value);
void kymo_json_integer(KymoJson *json, const char *key, gint64 value);
void kymo_json_id(KymoJson *json, const char *key, gint64 id); /* null for 0 */

/* value / 1000, exactly. */
void kymo_json_thousandths(KymoJson *json, const char *key, gint64 value);

/* NaN is null; infinity is 1e999, which parsers round to it. */
void kymo_json_real(KymoJson *json, const char *key, double value);

/* NULL is null. */
void kymo_json_text(KymoJson *json, const char *key, const char *text);
