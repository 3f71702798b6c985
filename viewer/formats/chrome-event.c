#include "viewer/formats/chrome-event.h"

#include "schema/draft.h"
#include "viewer/formats/decimal.h"
#include "viewer/formats/json-writer.h"

#include <string.h>

enum { MICROSECOND_DIGITS = 3, MOST_NOTES = 4096, MOST_KEY_BYTES = 1024, MOST_NESTING = 32 };

/* One byte more than a trace keeps, so that the importer sees that a text is too long. */
enum { MOST_TEXT_BYTES = KYMO_MAX_TEXT_BYTES + 1 };

/* Arguments stop at the first, and there is room after that for one of them and every other text.
 */
enum { NOTE_BYTES = 1 << 20, STORE_BYTES = NOTE_BYTES + 2 * (MOST_TEXT_BYTES + 1) };

struct KymoChromeParser {
    KymoImporter *importer;
    KymoJsonReader *reader;
    KymoChromeEvent event;
    KymoImportNote notes[MOST_NOTES + 1];
    char texts[KYMO_CHROME_N_TEXTS][MOST_TEXT_BYTES + 1];
    char store[STORE_BYTES], *stored; /* the notes' keys and texts */
    char key[MOST_KEY_BYTES + 1];
    GString *array;
    gint64 remainders; /* that rounding took from the time and the duration */
};

KymoChromeParser *kymo_chrome_parser_new(KymoImporter *importer, KymoJsonReader *reader)
{
    KymoChromeParser *parser = g_new(KymoChromeParser, 1);
    parser->importer = importer;
    parser->reader = reader;
    parser->array = g_string_new(NULL);
    return parser;
}

void kymo_chrome_parser_free(KymoChromeParser *parser)
{
    g_string_free(parser->array, TRUE);
    g_free(parser);
}

/* Returns what follows the copy. */
static inline char *copy_text(char *to, const char *text, gsize size)
{
    char *end = mempcpy(to, text, MIN(size, MOST_TEXT_BYTES));
    *end = '\0';
    return end + 1;
}

/* The array or object that has just been opened, as JSON again. */
static void write_nested(KymoChromeParser *parser, KymoJsonType type)
{
    GString *out = g_string_truncate(parser->array, 0);
    g_autoptr(GString) closers = g_string_new(NULL);
    KymoJsonType before = KYMO_JSON_KEY;
    for (const KymoJsonToken *token = &(KymoJsonToken){.type = type}; token->type != KYMO_JSON_END;
         token = kymo_json_next(parser->reader)) {
        if (token->type != KYMO_JSON_CLOSE && before != KYMO_JSON_KEY && !kymo_json_opens(before))
            g_string_append_c(out, ',');
        before = token->type;
        if (kymo_json_opens(token->type)) {
            g_string_append_c(out, token->type == KYMO_JSON_ARRAY ? '[' : '{');
            g_string_append_c(closers, token->type == KYMO_JSON_ARRAY ? ']' : '}');
        } else if (token->type == KYMO_JSON_CLOSE) {
            g_string_append_c(out, closers->str[--closers->len]);
        } else if (token->type == KYMO_JSON_STRING || token->type == KYMO_JSON_KEY) {
            kymo_json_text(&(KymoJson){.out = out}, NULL, token->text);
            g_string_truncate(out, out->len - (out->str[out->len - 1] == '\n'));
            g_string_append(out, token->type == KYMO_JSON_KEY ? ":" : "");
        } else {
            g_string_append(out, token->text);
        }
        for (; out->len > MOST_TEXT_BYTES && closers->len > 0; closers->len--)
            kymo_json_leave(parser->reader);
        if (closers->len == 0)
            break;
    }
}

/* Such as a hash or an address, whose last digits a double would lose. It is kept as text. */
static gboolean is_wide_integer(const KymoJsonToken *number)
{
    gint64 value;
    return number->size >= strlen("9223372036854775808") && strpbrk(number->text, ".eE") == NULL &&
           !kymo_parse_decimal(number->text, 0, &value);
}

static void read_note(KymoChromeParser *parser, gsize key_size, const KymoJsonToken *token)
{
    KymoChromeEvent *event = &parser->event;
    if (event->n_notes == MOST_NOTES || parser->stored > parser->store + NOTE_BYTES) {
        kymo_importer_skip(parser->importer, 1, "an argument came after 4,096 others, or 1 MiB");
        kymo_json_skip(parser->reader, token);
        return;
    }
    KymoImportNote note = {parser->stored, {.type = KYMO_VALUE_NONE}};
    parser->stored = copy_text(parser->stored, parser->key, key_size);
    if (token->type == KYMO_JSON_NUMBER && !is_wide_integer(token)) {
        kymo_parse_number(token->text, &note.value);
    } else if (kymo_json_opens(token->type)) {
        write_nested(parser, token->type);
        note.value = (KymoValue){KYMO_VALUE_TEXT, .text = parser->stored};
        parser->stored = copy_text(parser->stored, parser->array->str, parser->array->len);
    } else if (token->type != KYMO_JSON_NULL && token->type != KYMO_JSON_END) {
        note.value = (KymoValue){KYMO_VALUE_TEXT, .text = parser->stored};
        parser->stored = copy_text(parser->stored, token->text, token->size);
    }
    if (G_UNLIKELY(*note.key == 'k') && note.value.type == KYMO_VALUE_TEXT) {
        if (g_str_equal(note.key, KYMO_CHROME_UNFINISHED)) {
            event->unfinished = g_str_equal(note.value.text, "true");
            return;
        }
        note.key = g_str_equal(note.key, KYMO_CHROME_LABEL) ? NULL : note.key;
    }
    event->notes[event->n_notes++] = note;
}

/* The members of inner objects get keys such as "outer.inner". */
static void read_arguments(KymoChromeParser *parser)
{
    gsize prefixes[MOST_NESTING] = {0};
    for (int depth = 0; depth >= 0;) {
        const KymoJsonToken *token = kymo_json_next(parser->reader);
        if (token->type != KYMO_JSON_KEY) {
            depth--;
            continue;
        }
        gsize size = MIN(prefixes[depth] + token->size, MOST_KEY_BYTES);
        memcpy(parser->key + prefixes[depth], token->text, size - prefixes[depth]);
        token = kymo_json_next(parser->reader);
        if (token->type == KYMO_JSON_OBJECT && depth + 1 < MOST_NESTING && size < MOST_KEY_BYTES) {
            parser->key[size] = '.';
            prefixes[++depth] = size + 1;
        } else {
            read_note(parser, size, token);
        }
    }
}

static inline void keep_text(KymoChromeParser *parser, KymoChromeText which,
                             const KymoJsonToken *token)
{
    if (token->type != KYMO_JSON_STRING && token->type != KYMO_JSON_NUMBER)
        return;
    if (token->size > MOST_TEXT_BYTES)
        kymo_importer_skip(parser->importer, 1, KYMO_LONG_TEXT);
    copy_text(parser->texts[which], token->text, token->size);
    parser->event.texts[which] = parser->texts[which];
}

static void read_scoped_id(KymoChromeParser *parser)
{
    const KymoJsonToken *token;
    while ((token = kymo_json_next(parser->reader))->type == KYMO_JSON_KEY) {
        parser->event.is_id_local = g_str_equal(token->text, "local");
        token = kymo_json_next(parser->reader);
        keep_text(parser, KYMO_CHROME_ID, token);
        kymo_json_skip(parser->reader, token);
    }
}

/* The first ones are those of KymoChromeText. */
typedef enum {
    FIELD_PHASE = KYMO_CHROME_N_TEXTS,
    FIELD_TIME,
    FIELD_DURATION,
    FIELD_ARGUMENTS,
    FIELD_SCOPED_ID,
    FIELD_INSTANT_SCOPE,
    FIELD_BINDING,
    FIELD_FLOW_IN,
    FIELD_FLOW_OUT,
    FIELD_DEPTH,
    FIELD_KEEPS_ID,
    FIELD_UNKNOWN,
} Field;

static inline int find_field(const KymoJsonToken *key)
{
/* With sizes that the compiler knows, each is a comparison of integers. */
#define TRY(word, field)                                                                 \
    if (key->size == sizeof(word) - 1 && memcmp(key->text, word, sizeof(word) - 1) == 0) \
    return field
    TRY("ph", FIELD_PHASE);
    TRY("ts", FIELD_TIME);
    TRY("pid", KYMO_CHROME_PID);
    TRY("tid", KYMO_CHROME_TID);
    TRY("dur", FIELD_DURATION);
    TRY("cat", KYMO_CHROME_CATEGORY);
    TRY("name", KYMO_CHROME_NAME);
    TRY("args", FIELD_ARGUMENTS);
    TRY("id", KYMO_CHROME_ID);
    TRY("id2", FIELD_SCOPED_ID);
    TRY("s", FIELD_INSTANT_SCOPE);
    TRY("bp", FIELD_BINDING);
    TRY("scope", KYMO_CHROME_SCOPE);
    TRY("bind_id", KYMO_CHROME_BIND_ID);
    TRY("flow_in", FIELD_FLOW_IN);
    TRY("flow_out", FIELD_FLOW_OUT);
    TRY("kymo_depth", FIELD_DEPTH);
    TRY("kymo_keeps_id", FIELD_KEEPS_ID);
#undef TRY
    return FIELD_UNKNOWN;
}

static void read_scalar(KymoChromeParser *parser, int field, const KymoJsonToken *token)
{
    KymoChromeEvent *event = &parser->event;
    gint64 depth;
    switch (field) {
    case FIELD_PHASE:
        event->phase = (char)(token->size == 1 ? *token->text : '\0');
        break;
    case FIELD_TIME:
        event->has_time = kymo_parse_decimal(token->text, MICROSECOND_DIGITS, &event->time_ns);
        parser->remainders += kymo_decimal_remainder(token->text, MICROSECOND_DIGITS);
        break;
    case FIELD_DURATION:
        event->has_duration =
            kymo_parse_decimal(token->text, MICROSECOND_DIGITS, &event->duration_ns);
        parser->remainders += kymo_decimal_remainder(token->text, MICROSECOND_DIGITS);
        break;
    case FIELD_INSTANT_SCOPE:
        event->instant_scope = *token->text;
        break;
    case FIELD_BINDING:
        event->binds_to_enclosing = *token->text == 'e';
        break;
    case FIELD_FLOW_IN:
        event->flows_in = *token->text == 't';
        break;
    case FIELD_FLOW_OUT:
        event->flows_out = *token->text == 't';
        break;
    case FIELD_KEEPS_ID:
        event->keeps_id = *token->text == 't';
        break;
    case FIELD_DEPTH:
        if (kymo_parse_decimal(token->text, 0, &depth))
            event->level = CLAMP(depth, 0, KYMO_MAX_DEPTH) + 1;
        break;
    default:
        if (field < KYMO_CHROME_N_TEXTS)
            keep_text(parser, field, token);
        break;
    }
}

/* If its length were rounded instead, a slice could stick out of its parent by a nanosecond. */
static void round_the_end(KymoChromeParser *parser)
{
    gint64 *duration_ns = &parser->event.duration_ns;
    if (parser->remainders >= KYMO_REMAINDER_SCALE / 2 && *duration_ns >= 0 &&
        *duration_ns < G_MAXINT64)
        ++*duration_ns;
    else if (parser->remainders < -KYMO_REMAINDER_SCALE / 2 && *duration_ns > 0)
        --*duration_ns;
}

KymoChromeEvent *kymo_chrome_parse_event(KymoChromeParser *parser)
{
    parser->event = (KymoChromeEvent){.notes = parser->notes};
    parser->stored = parser->store;
    parser->remainders = 0;
    const KymoJsonToken *token;
    while ((token = kymo_json_next(parser->reader))->type == KYMO_JSON_KEY) {
        int field = find_field(token);
        token = kymo_json_next(parser->reader);
        if (token->text != NULL)
            read_scalar(parser, field, token);
        else if (token->type == KYMO_JSON_OBJECT && field == FIELD_ARGUMENTS)
            read_arguments(parser);
        else if (token->type == KYMO_JSON_OBJECT && field == FIELD_SCOPED_ID)
            read_scoped_id(parser);
        else
            kymo_json_skip(parser->reader, token);
    }
    round_the_end(parser);
    return token->type == KYMO_JSON_CLOSE ? &parser->event : NULL;
}
