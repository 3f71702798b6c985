#include "viewer/cli/terminal.h"

#include "schema/model.h"

#include <errno.h>

/* The first failed write's errno, since stdio keeps only the fact that one failed. */
static int stdout_errno;

static gboolean changes_direction(gunichar character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *kymo_printable(const char *text)
{
    const char *plain_end = text;
    while (g_ascii_isprint(*plain_end))
        plain_end++;
    if (*plain_end == '\0')
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t')
            g_string_append(out, character == '\n' ? "\\n" : "\\t");
        else if (g_unichar_iscntrl(character))
            g_string_append_printf(out, "\\x%02x", character);
        else if (changes_direction(character))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    return g_string_free(out, FALSE);
}

gsize kymo_printable_width(const char *text)
{
    gsize width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void kymo_print_line(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = kymo_printable(text);
    fprintf(stream, "%s\n", line);
}

void kymo_stdout_drain(GString *text)
{
    if (fwrite(text->str, 1, text->len, stdout) != text->len && stdout_errno == 0)
        stdout_errno = errno;
    g_string_truncate(text, 0);
}

gboolean kymo_stdout_flush(GError **error)
{
    if (fflush(stdout) != 0 && stdout_errno == 0)
        stdout_errno = errno;
    if (!ferror(stdout))
        return TRUE;
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "cannot write to standard output: %s",
                g_strerror(stdout_errno ? stdout_errno : EIO));
    return FALSE;
}
