#include "schema/model.h"

GQuark kymo_error_quark(void)
{
    return g_quark_from_static_string("kymo-error");
}

const char *kymo_kind_name(KymoKind kind)
{
    static const char *const names[KYMO_KIND_COUNT] = {
        "block",   "event",  "marker",   "counter",   "arg",       "wait",
        "frame",   "span",   "span end", "span note", "span arg",  "flow out",
        "flow in", "on cpu", "off cpu",  "sampled",   "perf event"};
    return names[kind];
}

void kymo_descriptor_find_name_id(KymoDescriptor *descriptor, GHashTable *const tables[2])
{
    GHashTable *table = tables[descriptor->kind != KYMO_KIND_BLOCK];
    descriptor->name_id = GPOINTER_TO_UINT(g_hash_table_lookup(table, descriptor->name));
    if (descriptor->name_id == 0) {
        descriptor->name_id = descriptor->id;
        g_hash_table_insert(table, (char *)descriptor->name, GUINT_TO_POINTER(descriptor->id));
    }
}

gboolean kymo_report_progress(KymoProgress progress, gpointer data, double fraction,
                              const char *path, GError **error)
{
    if (progress == NULL || progress(fraction, data))
        return TRUE;
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_CANCELLED, "%s: cancelled", path);
    return FALSE;
}
