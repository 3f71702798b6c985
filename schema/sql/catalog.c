#include "schema/sql/catalog.h"

static void number_names(KymoSqlCatalog *catalog)
{
    const KymoTraceInfo *info = catalog->info;
    catalog->name_numbers = g_new0(guint32, (gsize)info->n_descriptors + 1);
    catalog->numbers_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        const char *name = info->descriptors[id].name;
        guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->numbers_by_name, name));
        if (number == 0)
            g_hash_table_insert(catalog->numbers_by_name, (gpointer)name, GUINT_TO_POINTER(id));
        catalog->name_numbers[id] = number ? number : id;
    }
}

static void group_series(KymoSqlCatalog *catalog)
{
    const KymoTraceInfo *info = catalog->info;
    catalog->series = g_ptr_array_new_full(info->n_threads + 1, (GDestroyNotify)g_array_unref);
    for (guint32 thread = 0; thread <= info->n_threads; thread++)
        g_ptr_array_add(catalog->series, g_array_new(FALSE, FALSE, sizeof(guint32)));
    for (guint32 i = 0; i < info->n_series; i++)
        g_array_append_val(g_ptr_array_index(catalog->series, info->series[i].thread),
                           info->series[i].descriptor);
}

KymoSqlCatalog *kymo_sql_catalog_new(KymoTrace *trace)
{
    KymoSqlCatalog *catalog = g_new0(KymoSqlCatalog, 1);
    catalog->trace = trace;
    catalog->info = kymo_trace_info_ref(kymo_trace_get_info(trace));

    group_series(catalog);
    return catalog;
}

void kymo_sql_catalog_free(KymoSqlCatalog *catalog)
{
    g_free(catalog->name_numbers);
    g_clear_pointer(&catalog->numbers_by_name, g_hash_table_unref);
    g_ptr_array_unref(catalog->series);
    kymo_trace_info_unref(catalog->info);
    g_free(catalog);
}

guint32 kymo_sql_catalog_find_name(KymoSqlCatalog *catalog, const char *name)
{
    if (catalog->numbers_by_name == NULL)
        number_names(catalog);
    return GPOINTER_TO_UINT(g_hash_table_lookup(catalog->numbers_by_name, name));
}

gboolean kymo_sql_catalog_has_name(KymoSqlCatalog *catalog, const char *name)
{
    if (catalog->was_searched)
        return kymo_sql_catalog_find_name(catalog, name) != 0;
    /* Most queries ask once, which is not worth an index of all names. */
    catalog->was_searched = TRUE;
    for (guint32 id = 1; id <= catalog->info->n_descriptors; id++)
        if (g_str_equal(catalog->info->descriptors[id].name, name))
            return TRUE;
    return FALSE;
}

guint32 kymo_sql_catalog_find_thread(const KymoSqlCatalog *catalog, gint64 block_id)
{
    guint32 low = 1, high = catalog->info->n_threads;
    while (low < high) {
        guint32 middle = high - (high - low) / 2;
        if (catalog->info->threads[middle].first_block_id <= block_id)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
