/* A small JSON document, or part of one, as a tree. The functions that look into a value take NULL,
 * so they can be chained. */
#pragma once

#include "viewer/formats/json-reader.h"

typedef struct {
    KymoJsonType type;
    char *key;        /* in its object, or NULL */
    char *text;       /* of anything but an object or array, else NULL; all text is valid UTF-8 */
    GPtrArray *items; /* the values in an object or array, in order, else NULL */
    gboolean is_cut;  /* the file ended inside it; items has what came before */
} KymoJsonValue;

/* Reads the value that starts with token, and takes the memory it needs from *room_bytes. If that
 * is too little, it nests over 64 deep or has a text over 64 KiB, skips it and returns NULL; also
 * at the file's end. */
KymoJsonValue *kymo_json_read_value(KymoJsonReader *reader, const KymoJsonToken *token,
                                    gssize *room_bytes);

/* Empty, if it is an object or array. */
KymoJsonValue *kymo_json_value_new(const KymoJsonToken *token);
void kymo_json_value_free(KymoJsonValue *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoJsonValue, kymo_json_value_free)

/* A member of an object, or NULL. */
const KymoJsonValue *kymo_json_get(const KymoJsonValue *object, const char *key);

/* The values in an object or array; none in anything else. */
guint kymo_json_count(const KymoJsonValue *value);
const KymoJsonValue *kymo_json_at(const KymoJsonValue *value, guint index);

/* NULL if it is no string. */
const char *kymo_json_as_text(const KymoJsonValue *value);

/* NaN if it is no number. */
double kymo_json_as_real(const KymoJsonValue *value);

gboolean kymo_json_is_true(const KymoJsonValue *value);
