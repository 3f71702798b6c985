#include "sdk/recorder/function-names.h"

#include "schema/short-names.h"
#include "sdk/probe/function-names.h"
#include "sdk/probe/spool.h"
#include "sdk/recorder/symbols.h"

#include <stdio.h>
#include <string.h>

static guint32 add_string(GString *strings, const char *text, gsize limit)
{
    guint32 offset = strings->len;
    /* One byte over the limit, so that the probe sees whether it is cutting a character. */
    g_string_append_len(strings, text, (gssize)strnlen(text, limit + 1));
    g_string_append_c(strings, '\0');
    return offset;
}

static guint32 add_file(GString *strings, GHashTable *offsets, const char *file)
{
    gpointer offset;
    if (!g_hash_table_lookup_extended(offsets, file, NULL, &offset)) {
        offset = GUINT_TO_POINTER(add_string(strings, file, KYMO_MAX_FILE));
        g_hash_table_insert(offsets, (gpointer)file, offset);
    }
    return GPOINTER_TO_UINT(offset);
}

gboolean kymo_write_function_names(const char *path, gboolean with_places, int fd)
{
    g_autoptr(KymoSymbols) symbols = kymo_symbols_new();
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(KymoFunctionName));
    g_autoptr(GString) strings = g_string_new(NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    KymoModule *module = kymo_symbols_get_module(symbols, path);
    KymoFunction *function;
    for (guint cursor = 0;
         strings->len < G_MAXINT32 && (function = kymo_module_next_function(module, &cursor));) {
        if (with_places)
            kymo_module_locate_function(module, function);
        KymoFunctionName name = {.address = function->address, .line = function->line};
        g_autofree char *fitting = kymo_name_shorten(function->name, KYMO_MAX_NAME);
        name.name = add_string(strings, fitting, KYMO_MAX_NAME);
        name.file = add_file(strings, files, function->file ? function->file : path);
        g_array_append_val(names, name);
    }

    FILE *out = fdopen(fd, "w");
    if (out == NULL)
        return FALSE;
    fwrite(&(KymoFunctionNames){names->len, strings->len}, sizeof(KymoFunctionNames), 1, out);
    if (names->len > 0)
        fwrite(names->data, sizeof(KymoFunctionName), names->len, out);
    fwrite(strings->str, 1, strings->len, out);
    return fclose(out) == 0;
}
