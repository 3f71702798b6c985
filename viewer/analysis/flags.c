#include "viewer/analysis/flags.h"

enum { SOME_ON = 1, SOME_OFF = 2, WRITTEN = 4 };

static void append_literal(GString *text, const char *literal)
{
    for (const char *c = literal; *c != '\0'; c++) {
        gboolean is_outer_space = g_ascii_isspace(*c) && (c == literal || c[1] == '\0');
        if (*c == '\n' || *c == '\r')
            g_string_append_c(text, '?');
        else if (strchr("*?[\\", *c) != NULL || is_outer_space)
            g_string_append_c(g_string_append_c(text, '\\'), *c);
        else
            g_string_append_c(text, *c);
    }
}

static void append_rule(GString *text, gboolean off, const char *literal)
{
    g_string_append(text, off ? "disable " : "enable ");
    append_literal(text, literal);
    g_string_append_c(text, '\n');
}

char *kymo_flags_format(const KymoTraceInfo *info, const guint8 *off)
{
    g_autoptr(GHashTable) states = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        char *name = (char *)info->descriptors[id].name;
        int state = GPOINTER_TO_INT(g_hash_table_lookup(states, name));
        g_hash_table_insert(states, name, GINT_TO_POINTER(state | (off[id] ? SOME_OFF : SOME_ON)));
    }

    GString *text = g_string_new("# Use with kymo record --flags FILE, or KYMO_FLAGS=FILE.\n"
                                 "# The last matching rule wins.\n");
    g_autoptr(GString) by_place = g_string_new(NULL);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        const KymoDescriptor *descriptor = &info->descriptors[id];
        int state = GPOINTER_TO_INT(g_hash_table_lookup(states, descriptor->name));
        if (descriptor->kind == KYMO_KIND_WAIT || state == WRITTEN)
            continue;
        if (state == (SOME_ON | SOME_OFF) || descriptor->name[0] == '\0') {
            g_autofree char *place = g_strdup_printf("%s:%d", descriptor->file, descriptor->line);
            append_rule(by_place, off[id], place);
        } else {
            append_rule(text, off[id], descriptor->name);
            g_hash_table_insert(states, (char *)descriptor->name, GINT_TO_POINTER(WRITTEN));
        }
    }
    return g_string_free(g_string_append(text, by_place->str), FALSE);
}
