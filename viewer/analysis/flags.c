#include "viewer/analysis/flags.h"

/* A name's state has a bit for each mode that its descriptors have. */
enum { WRITTEN = 1 << 8 };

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

static void append_rule(GString *text, KymoMode mode, const char *literal)
{
    g_string_append_printf(text, "%s ", kymo_mode_words(mode)->verb);
    append_literal(text, literal);
    g_string_append_c(text, '\n');
}

char *kymo_flags_format(const KymoSwitches *switches)
{
    g_autoptr(GHashTable) states = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 id = 1; id <= switches->count; id++) {
        char *name = (char *)switches->descriptors[id].name;
        int state = GPOINTER_TO_INT(g_hash_table_lookup(states, name));
        g_hash_table_insert(states, name, GINT_TO_POINTER(state | 1 << switches->modes[id]));
    }

    GString *text = g_string_new("# Use with kymo record --flags FILE, or KYMO_FLAGS=FILE.\n"
                                 "# The last matching rule wins.\n");
    g_autoptr(GString) by_place = g_string_new(NULL);
    for (guint32 id = 1; id <= switches->count; id++) {
        const KymoDescriptor *descriptor = &switches->descriptors[id];
        int state = GPOINTER_TO_INT(g_hash_table_lookup(states, descriptor->name));
        if (!kymo_kind_is_of_site(descriptor->kind) || state == WRITTEN)
            continue;
        if (state != 1 << switches->modes[id] || descriptor->name[0] == '\0') {
            g_autofree char *place = g_strdup_printf("%s:%d", descriptor->file, descriptor->line);
            append_rule(by_place, switches->modes[id], place);
        } else {
            append_rule(text, switches->modes[id], descriptor->name);
            g_hash_table_insert(states, (char *)descriptor->name, GINT_TO_POINTER(WRITTEN));
        }
    }
    return g_string_free(g_string_append(text, by_place->str), FALSE);
}
