/* Hands out the tokens of a JSON file of any size. One thread reads the file and another parses it,
 * ahead of the caller. Numbers stay text, so none loses a digit. A string is cut after 128 KiB or
 * more, and may hold any bytes. */
#pragma once

#include "viewer/formats/input.h"

enum { KYMO_JSON_PIECE_BYTES = 128 << 10 }; /* read at a time */

typedef enum {
    KYMO_JSON_END, /* of the file, or of what could be read; it repeats */
    KYMO_JSON_CLOSE,
    KYMO_JSON_KEY,
    KYMO_JSON_OBJECT,
    KYMO_JSON_ARRAY,
    KYMO_JSON_STRING,
    KYMO_JSON_NUMBER,
    KYMO_JSON_BOOLEAN,
    KYMO_JSON_NULL, /* also a bare NaN */
} KymoJsonType;

typedef struct {
    KymoJsonType type;
    guint32 size;
    char *text; /* as it is written, or a string's content; NULL for brackets and the end */
} KymoJsonToken;

typedef struct {
    /*< private >*/
    KymoJsonToken *next, *end;
} KymoJsonReader;

/* The input is the reader's until that is freed. */
KymoJsonReader *kymo_json_reader_new(KymoInput *input);
void kymo_json_reader_free(KymoJsonReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoJsonReader, kymo_json_reader_free)

void kymo_json_reader_refill(KymoJsonReader *reader);

/* It lasts until the next call, and its text ends with a zero byte. */
static inline const KymoJsonToken *kymo_json_next(KymoJsonReader *reader)
{
    if (G_UNLIKELY(reader->next == reader->end))
        kymo_json_reader_refill(reader);
    KymoJsonToken *token = reader->next++;
    if (token->text != NULL)
        token->text[token->size] = '\0';
    return token;
}

static inline gboolean kymo_json_opens(KymoJsonType type)
{
    return type == KYMO_JSON_OBJECT || type == KYMO_JSON_ARRAY;
}

/* Goes past the end of the object or array that is open. FALSE if the file ends first. */
gboolean kymo_json_leave(KymoJsonReader *reader);

/* Goes past the value that starts with token. */
static inline gboolean kymo_json_skip(KymoJsonReader *reader, const KymoJsonToken *token)
{
    return kymo_json_opens(token->type) ? kymo_json_leave(reader) : token->type != KYMO_JSON_END;
}

/* Reads what is left. FALSE if the file is not JSON or cannot be read; merely ending early is no
 * failure. */
gboolean kymo_json_reader_finish(KymoJsonReader *reader, GError **error);
