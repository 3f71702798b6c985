#include "viewer/formats/csv.h"

static gboolean looks_like_formula(const char *text)
{
    if (*text == '\0' || strchr("=+-@\t\r", *text) == NULL)
        return FALSE;
    char *after_number = NULL;
    g_ascii_strtod(text, &after_number);
    return *after_number != '\0';
}

void kymo_csv_append_text(GString *out, const char *text)
{
    gboolean quoted = *text == '\0' || strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        g_string_append_c(out, '"');
    if (looks_like_formula(text))
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}
