/* Goes through the tree of nodes of one stream. */
#include "schema/store.h"

typedef struct {
    KymoStore *store;
    gint64 first_page, end_page;
    KymoVisitor visit;
    gpointer data;
    GError *error;
} Walk;

static KymoVisit walk_from(Walk *walk, KymoPlace place)
{
    gint64 first = kymo_place_first_page(place), end = kymo_place_end_page(place);
    if (first >= walk->end_page || end <= walk->first_page)
        return KYMO_GO_ON;
    /* A recording may have grown since it was opened. */
    gboolean may_exist = first >= walk->first_page &&
                         (end <= walk->end_page || kymo_store_get_info(walk->store)->finished);
    KymoNode node;
    KymoVisit answer = KYMO_DESCEND;
    if (may_exist && kymo_store_find_node(walk->store, place, &node, &walk->error))
        answer = walk->visit(&node, walk->data, &walk->error);
    if (walk->error != NULL)
        return KYMO_STOP;
    if (answer != KYMO_DESCEND)
        return answer;
    for (int child = 0; child < KYMO_FANOUT && place.level > 0; child++)
        if (walk_from(walk, kymo_place_child(place, child)) == KYMO_STOP)
            return KYMO_STOP;
    return KYMO_GO_ON;
}

gboolean kymo_store_walk(KymoStore *store, guint32 thread, KymoStream stream, KymoVisitor visit,
                         gpointer data, GError **error)
{
    const KymoThread *bounds = &kymo_store_get_info(store)->threads[thread];
    Walk walk = {store,
                 kymo_store_find_first_page(store, thread, stream),
                 bounds->end_page[stream],
                 visit,
                 data,
                 NULL};
    if (walk.first_page < walk.end_page)
        walk_from(&walk, (KymoPlace){thread, stream, kymo_root_level(bounds, stream), 0});
    if (walk.error == NULL)
        return TRUE;
    g_propagate_error(error, walk.error);
    return FALSE;
}
