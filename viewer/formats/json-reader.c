#include "viewer/formats/json-reader.h"

#include "viewer/formats/json-filter.h"

#include <string.h>
#include <yajl/yajl_parse.h>

enum { PIECE_BYTES = KYMO_JSON_PIECE_BYTES, MOST_BATCHES = 16 };
enum { TEXT_BYTES = 2 * (PIECE_BYTES + KYMO_FILTER_LOOKAHEAD) };

/* A piece of the file. It goes round: read, parsed, used. */
typedef struct {
    char text[TEXT_BYTES];
    gsize size;
    gint64 first_line;
    gboolean is_last;
    GError *failure;
    KymoJsonToken tokens[TEXT_BYTES], *end;
    GStringChunk *copies; /* of texts that had escapes, or began in the piece before */
} Batch;

typedef struct {
    KymoJsonReader public;
    KymoInput *input;
    GPtrArray *batches; /* made by the reading thread, as it needs them */
    Batch *in_use;
    GAsyncQueue *spare, *read, *parsed;
    GThread *reading, *parsing;
    int stops;
    KymoJsonToken last;
} Reader;

typedef struct {
    Batch *batch;
    KymoJsonToken *next;
} Parser;

static void batch_free(gpointer data)
{
    Batch *batch = data;
    g_clear_error(&batch->failure);
    g_string_chunk_free(batch->copies);
    g_free(batch);
}

static Batch *take_spare(Reader *self)
{
    if (self->batches->len == MOST_BATCHES || g_async_queue_length(self->spare) > 0)
        return g_async_queue_pop(self->spare);
    Batch *batch = g_new(Batch, 1);
    batch->failure = NULL;
    batch->copies = g_string_chunk_new(4096);
    g_ptr_array_add(self->batches, batch);
    return batch;
}

static gpointer read_pieces(gpointer data)
{
    Reader *self = data;
    KymoJsonFilter filter = {0};
    g_autofree char *bytes = g_malloc0(PIECE_BYTES + KYMO_FILTER_LOOKAHEAD);
    gsize n_left = 0;
    for (gboolean is_last = FALSE; !is_last;) {
        Batch *batch = take_spare(self);
        gssize got = g_atomic_int_get(&self->stops)
                         ? 0
                         : kymo_input_read(self->input, bytes + n_left, PIECE_BYTES - n_left,
                                           &batch->failure);
        gsize size = n_left + MAX(got, 0);
        bytes[size] = '\0';
        batch->is_last = is_last = size < PIECE_BYTES;
        batch->first_line = filter.n_lines + 1;
        const char *next = bytes, *end = bytes + size - (is_last ? 0 : KYMO_FILTER_LOOKAHEAD);
        batch->size = kymo_json_filter(&filter, &next, end, batch->text);
        n_left = bytes + size - next;
        memmove(bytes, next, n_left);
        g_async_queue_push(self->read, batch);
    }
    return NULL;
}

static inline int add_token(Parser *parser, KymoJsonType type, const void *text, gsize size)
{
    if (text != NULL && G_UNLIKELY((guintptr)text - (guintptr)parser->batch->text >= TEXT_BYTES))
        text = g_string_chunk_insert_len(parser->batch->copies, text, (gssize)size);
    *parser->next++ = (KymoJsonToken){type, size, (char *)text};
    return TRUE;
}

static int on_null(void *parser)
{
    return add_token(parser, KYMO_JSON_NULL, "null", strlen("null"));
}

static int on_boolean(void *parser, int value)
{
    const char *word = value ? "true" : "false";
    return add_token(parser, KYMO_JSON_BOOLEAN, word, strlen(word));
}

static int on_number(void *parser, const char *text, size_t size)
{
    return add_token(parser, KYMO_JSON_NUMBER, text, size);
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
    return add_token(parser, KYMO_JSON_STRING, text, size);
}

static int on_key(void *parser, const unsigned char *text, size_t size)
{
    return add_token(parser, KYMO_JSON_KEY, text, size);
}

static int on_object(void *parser)
{
    return add_token(parser, KYMO_JSON_OBJECT, NULL, 0);
}

static int on_array(void *parser)
{
    return add_token(parser, KYMO_JSON_ARRAY, NULL, 0);
}

static int on_close(void *parser)
{
    return add_token(parser, KYMO_JSON_CLOSE, NULL, 0);
}

static void describe_mistake(const Reader *self, yajl_handle yajl, Batch *batch)
{
    enum { SHOWN_BYTES = 40 };
    gsize at = MIN(yajl_get_bytes_consumed(yajl), batch->size), from = at - MIN(at, SHOWN_BYTES);
    gint64 line = batch->first_line;
    for (gsize i = 0; i + 1 < at; i++) {
        line += batch->text[i] == '\n';
        from = batch->text[i] == '\n' ? MAX(from, i + 1) : from;
    }
    g_autofree char *before = g_utf8_make_valid(batch->text + from, (gssize)(at - from));
    char *message = (char *)yajl_get_error(yajl, FALSE, NULL, 0);
    const char *cause = strstr(g_strchomp(message), ": ");
    kymo_input_fail(self->input, &batch->failure,
                    "not valid JSON in line %" G_GINT64_FORMAT ", at the end of '%s': %s", line,
                    g_strstrip(before), cause ? cause + 2 : message);
    yajl_free_error(yajl, (unsigned char *)message);
}

/* The parser is never told of the end, so a token that may have been cut there is not given out. */
static gpointer parse_pieces(gpointer data)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_close,  on_array,   on_close};
    Reader *self = data;
    Parser parser;
    yajl_handle yajl = yajl_alloc(&callbacks, NULL, &parser);
    yajl_config(yajl, yajl_dont_validate_strings, TRUE);
    for (gboolean is_last = FALSE; !is_last;) {
        Batch *batch = g_async_queue_pop(self->read);
        g_string_chunk_clear(batch->copies);
        parser = (Parser){batch, batch->tokens};
        if (batch->failure == NULL &&
            yajl_parse(yajl, (guint8 *)batch->text, batch->size) != yajl_status_ok)
            describe_mistake(self, yajl, batch);
        batch->end = parser.next;
        batch->is_last = is_last = batch->is_last || batch->failure != NULL;
        g_async_queue_push(self->parsed, batch);
    }
    yajl_free(yajl);
    return NULL;
}

KymoJsonReader *kymo_json_reader_new(KymoInput *input)
{
    Reader *self = g_new(Reader, 1);
    *self = (Reader){.input = input,
                     .batches = g_ptr_array_new_with_free_func(batch_free),
                     .spare = g_async_queue_new(),
                     .read = g_async_queue_new(),
                     .parsed = g_async_queue_new()};
    self->reading = g_thread_new("json-read", read_pieces, self);
    self->parsing = g_thread_new("json-parse", parse_pieces, self);
    return &self->public;
}

void kymo_json_reader_refill(KymoJsonReader *reader)
{
    Reader *self = (Reader *)reader;
    while (reader->next == reader->end) {
        if (self->in_use != NULL && self->in_use->is_last) {
            *reader = (KymoJsonReader){&self->last, &self->last + 1};
            return;
        }
        if (self->in_use != NULL)
            g_async_queue_push(self->spare, self->in_use);
        self->in_use = g_async_queue_pop(self->parsed);
        *reader = (KymoJsonReader){self->in_use->tokens, self->in_use->end};
    }
}

static void drain(Reader *self)
{
    while (self->in_use == NULL || !self->in_use->is_last) {
        self->public.next = self->public.end;
        kymo_json_reader_refill(&self->public);
    }
}

gboolean kymo_json_reader_finish(KymoJsonReader *reader, GError **error)
{
    Reader *self = (Reader *)reader;
    drain(self);
    if (self->in_use->failure != NULL)
        g_propagate_error(error, g_error_copy(self->in_use->failure));
    return self->in_use->failure == NULL;
}

void kymo_json_reader_free(KymoJsonReader *reader)
{
    Reader *self = (Reader *)reader;
    g_atomic_int_set(&self->stops, TRUE);
    drain(self);
    /* After a mistake, the reading thread may be waiting for a batch. */
    g_clear_error(&self->in_use->failure);
    g_async_queue_push(self->spare, self->in_use);
    g_thread_join(self->parsing);
    g_thread_join(self->reading);
    g_ptr_array_unref(self->batches);
    g_async_queue_unref(self->spare);
    g_async_queue_unref(self->read);
    g_async_queue_unref(self->parsed);
    g_free(self);
}

gboolean kymo_json_leave(KymoJsonReader *reader)
{
    for (gint64 depth = 1; depth > 0;) {
        KymoJsonType type = kymo_json_next(reader)->type;
        if (type == KYMO_JSON_END)
            return FALSE;
        depth += kymo_json_opens(type) - (type == KYMO_JSON_CLOSE);
    }
    return TRUE;
}
