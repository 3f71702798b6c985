#include "viewer/formats/json-filter.h"

#include <string.h>

enum { BLOCK_BYTES = 64, LOWER_CASE = 0x20 };

/* Copies a block that has no escape and no such word. It has no branch, and becomes vector code. */
static gboolean copy_plain_block(KymoJsonFilter *filter, const guint8 *in, char *out)
{
    guint8 n_quotes = 0, n_lines = 0, is_special = 0;
    for (int i = 0; i < BLOCK_BYTES; i++) {
        guint8 first = in[i] | LOWER_CASE, third = in[i + 2] | LOWER_CASE;
        n_quotes += in[i] == '"';
        n_lines += in[i] == '\n';
        is_special |=
            (in[i] == '\\') | ((first == 'n') & (third == 'n')) | ((first == 'i') & (third == 'f'));
    }
    if (is_special)
        return FALSE;
    memcpy(out, in, BLOCK_BYTES);
    filter->in_string ^= n_quotes & 1;
    filter->is_all_string &= n_quotes == 0;
    filter->n_lines += n_lines;
    return TRUE;
}

/* The file may be cut off inside it. */
static gboolean skip_word(const char **in, const char *word)
{
    gsize size = strnlen(*in, strlen(word));
    gboolean is_there = g_ascii_strncasecmp(*in, word, size) == 0;
    *in += is_there ? size : 0;
    return is_there;
}

static gboolean is_surrogate(const char *escape, const char *second_digits)
{
    return g_ascii_strncasecmp(escape, "\\ud", 3) == 0 && escape[1] == 'u' && escape[3] != '\0' &&
           strchr(second_digits, g_ascii_tolower(escape[3])) != NULL;
}

/* A zero would end the text, and the parser swallows what follows half of a surrogate pair. */
static char *filter_escape(const char **in, char *out)
{
    enum { UNICODE_BYTES = sizeof "\\u0000" - 1 };
    const char *escape = *in;
    gsize size = strnlen(escape, escape[1] == 'u' ? UNICODE_BYTES : 2);
    *in += size;
    if (size == UNICODE_BYTES && memcmp(escape, "\\u0000", size) == 0)
        escape = "\\u2400";
    else if (size == UNICODE_BYTES && is_surrogate(escape, "89ab") && !is_surrogate(*in, "cdef"))
        escape = "\\ufffd";
    return mempcpy(out, escape, size);
}

/* Takes one byte, escape or word. */
static char *filter_one(KymoJsonFilter *filter, const char **in, const char *start, char *out)
{
    char byte = **in;
    if (filter->in_string && byte == '\\')
        return filter_escape(in, out);
    if (!filter->in_string && g_ascii_isalpha(byte)) {
        if (skip_word(in, "nan"))
            return g_stpcpy(out - (out > start && out[-1] == '-'), "null");
        if (skip_word(in, "infinity") || skip_word(in, "inf"))
            return g_stpcpy(out, "1e999");
    }
    filter->in_string ^= byte == '"';
    filter->is_all_string &= byte != '"';
    filter->n_lines += byte == '\n';
    *out = *(*in)++;
    return out + 1;
}

gsize kymo_json_filter(KymoJsonFilter *filter, const char **in, const char *end, char *out)
{
    gboolean was_all_string = filter->is_all_string;
    filter->is_all_string = filter->in_string;
    /* A sign stays with its word. */
    end -= end > *in && end[-1] == '-' && *end != '\0';
    char *next = out;
    while (*in < end) {
        if (end - *in >= BLOCK_BYTES && copy_plain_block(filter, (const guint8 *)*in, next)) {
            *in += BLOCK_BYTES;
            next += BLOCK_BYTES;
            continue;
        }
        for (const char *stop = *in + MIN(BLOCK_BYTES, end - *in); *in < stop;)
            next = filter_one(filter, in, out, next);
    }
    /* The parser would hold all of a huge string, and scan it again for each piece. More of it has
     * been passed on by now than a trace keeps of any text. */
    return was_all_string && filter->is_all_string ? 0 : next - out;
}
