#include "viewer/analysis/compare-names.h"

#include <math.h>
#include <string.h>

#include "viewer/analysis/names.h"

static void name_change_free(gpointer data)
{
    g_free(((KymoNameChange *)data)->name);
    g_free(data);
}

static double difference_ns(const KymoNameChange *row)
{
    return (double)row->total_ns[KYMO_NEW] - (double)row->total_ns[KYMO_BASE];
}

static int order_greatest_difference_first(gconstpointer a, gconstpointer b)
{
    const KymoNameChange *left = *(KymoNameChange *const *)a, *right = *(KymoNameChange *const *)b;
    int order = kymo_order_doubles(&(double){fabs(difference_ns(right))},
                                   &(double){fabs(difference_ns(left))});
    return order != 0 ? order : strcmp(left->name, right->name);
}

GPtrArray *kymo_names_compare(KymoTrace *const traces[KYMO_SIDES],
                              const KymoTotalsQuery scopes[KYMO_SIDES], GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(name_change_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_autoptr(KymoTotals) totals = kymo_trace_query_totals(traces[side], &scopes[side], error);
        if (totals == NULL)
            return NULL;
        g_autoptr(GArray) names =
            kymo_totals_by_name(kymo_trace_get_info(traces[side]), totals, scopes[side].hidden);
        for (guint i = 0; i < names->len; i++) {
            const KymoNameTotal *total = &g_array_index(names, KymoNameTotal, i);
            KymoNameChange *row = g_hash_table_lookup(by_name, total->name);
            if (row == NULL) {
                row = g_new(KymoNameChange, 1);
                *row = (KymoNameChange){.name = g_strdup(total->name), .change = NAN};
                g_ptr_array_add(rows, row);
                g_hash_table_insert(by_name, row->name, row);
            }
            row->count[side] = total->count;
            row->total_ns[side] = total->total_ns;
            row->self_ns[side] = total->self_ns;
            row->mean_ns[side] = total->mean_ns;
            if (side == KYMO_NEW && row->total_ns[KYMO_BASE] > 0)
                row->change = difference_ns(row) / (double)row->total_ns[KYMO_BASE];
        }
    }
    g_ptr_array_sort(rows, order_greatest_difference_first);
    return g_steal_pointer(&rows);
}

/* Lines and ids move between builds, so only names match. Both sides hide a name alike, or its
 * paths would seem to have changed. */
void kymo_hide_names_alike(const KymoTraceInfo *const infos[KYMO_SIDES],
                           guint8 *const hidden[KYMO_SIDES])
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = 0; side < KYMO_SIDES; side++)
        for (guint32 id = 1; id <= infos[side]->n_descriptors; id++)
            if (hidden[side][id] && infos[side]->descriptors[id].kind == KYMO_KIND_BLOCK)
                g_hash_table_add(names, (gpointer)infos[side]->descriptors[id].name);
    for (int side = 0; side < KYMO_SIDES; side++)
        for (guint32 id = 1; id <= infos[side]->n_descriptors; id++)
            hidden[side][id] |= g_hash_table_contains(names, infos[side]->descriptors[id].name);
}
