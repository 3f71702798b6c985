#include "schema/store.h"

#define MAX_ORDINAL (G_GINT64_CONSTANT(1) << 48)

gboolean kymo_node_from_row(KymoNode *node, KymoPlace place, sqlite3_stmt *row)
{
    gint64 values[KYMO_N_NODE_COLUMNS];
    for (int i = 0; i < KYMO_N_NODE_COLUMNS; i++)
        values[i] = sqlite3_column_int64(row, i);
    *node = (KymoNode){place,     values[0], values[1], values[2],
                       values[3], values[4], values[5], values[6]};
    return kymo_is_within(node->start_ns, -KYMO_MAX_TIME_NS, node->end_ns) &&
           node->end_ns <= KYMO_MAX_TIME_NS && kymo_is_within(node->count, 0, MAX_ORDINAL) &&
           kymo_is_within(node->first_ordinal, 0, MAX_ORDINAL) && node->grain_ns >= 0;
}
