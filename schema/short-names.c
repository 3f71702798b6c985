#include "schema/short-names.h"

#include <string.h>

#define ELLIPSIS "…"

/* What looks like brackets and is not: the signs of an operator, and a scope without a name. */
static gsize measure_literal(const char *name, const char *at)
{
    static const char word[] = "operator", nameless[] = "(anonymous namespace)";
    if (g_str_has_prefix(at, nameless))
        return strlen(nameless);
    if (!g_str_has_prefix(at, word) || (at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_')))
        return 0;
    const char *sign = at + strlen(word);
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "<< ", "< ", ">>",
                                        "<<", "<=",  ">=",  "->",  "<",   ">",  " "};
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(sign, signs[i]))
            return strlen(word) + strlen(signs[i]);
    return 0;
}

/* The end of the character, literal or whole bracket at `at`; NULL if that is never closed. Inside
 * parentheses, and after them, an angle may be a comparison. */
static const char *skip(const char *name, const char *at)
{
    guint n_rounds = 0, n_angles = 0;
    do {
        gsize literal = measure_literal(name, at);
        if (*at == '\0')
            return NULL;
        if (literal == 0 && (*at == '(' || *at == '{'))
            n_rounds++;
        else if ((*at == ')' || *at == '}') && n_rounds > 0)
            n_rounds--;
        else if (*at == '<' && n_rounds == 0 && (n_angles == 0 || at[-1] != ')'))
            n_angles++;
        else if (*at == '>' && n_rounds == 0 && n_angles > 0)
            n_angles--;
        at += MAX(literal, 1);
    } while (n_rounds > 0 || n_angles > 0);
    return at;
}

/* Replaces what is in each outermost bracket that opens with that character, if it is longer. */
static char *empty_brackets(const char *name, char opening)
{
    GString *result = g_string_new(NULL);
    for (const char *at = name, *end; *at != '\0'; at = end) {
        gsize literal = measure_literal(name, at);
        /* Templates among the parameters are emptied too, and parameters inside a lambda's name. */
        gboolean enters = literal == 0 && *at != opening;
        if ((end = enters ? at + 1 : skip(name, at)) == NULL) {
            g_string_assign(result, name);
            break;
        }
        if (literal == 0 && end - at > (gssize)strlen("<" ELLIPSIS ">"))
            g_string_append_printf(result, "%c" ELLIPSIS "%c", *at, end[-1]);
        else
            g_string_append_len(result, at, end - at);
    }
    return g_string_free(result, FALSE);
}

/* What follows the result's type; without one, what follows the outermost scope. */
static const char *drop_start(const char *name)
{
    const char *after_type = NULL, *after_scope = NULL;
    gboolean may_be_type = TRUE;
    for (const char *at = name; at != NULL && *at != '\0'; at = skip(name, at)) {
        if (g_str_has_prefix(at, "operator") && measure_literal(name, at) > 0)
            break;
        /* decltype has a space before its bracket, and parameters have none. */
        may_be_type &= *at != '(' || at == name || at[-1] == ' ' || measure_literal(name, at) > 0;
        if (may_be_type && *at == ' ' && (at[1] != '(' || measure_literal(name, at + 1) > 0))
            after_type = at + 1;
        if (after_scope == NULL && g_str_has_prefix(at, "::"))
            after_scope = at + 2;
    }
    return after_type ? after_type : after_scope ? after_scope : name;
}

char *kymo_name_shorten_once(const char *name)
{
    const char *last = strrchr(name, ')');
    if (last == NULL || (strstr(name, "::") == NULL && strstr(name, ">(") == NULL) ||
        (last[1] != '\0' && !g_str_has_prefix(last, ") const") && !g_str_has_prefix(last, ") &") &&
         !g_str_has_prefix(last, ") [clone")))
        return NULL;
    for (const char *opening = "<("; *opening != '\0'; opening++) {
        g_autofree char *emptied = empty_brackets(name, *opening);
        if (strlen(emptied) < strlen(name))
            return g_steal_pointer(&emptied);
    }
    const char *rest = drop_start(name);
    return rest != name && *rest != '\0' ? g_strdup(rest) : NULL;
}

char *kymo_name_shorten(const char *name, gsize most_bytes)
{
    char *form = g_strdup(name);
    for (char *next; strlen(form) > most_bytes && (next = kymo_name_shorten_once(form));
         form = next)
        g_free(form);
    return form;
}
