/* A query's constraints, pushed down. SQLite tests every row again, so a filter may let too much
 * through, but never too little. Only a block id's equality is not tested again. */
#pragma once

#include "schema/sql/catalog.h"

/* What a column means to the filter. */
typedef enum {
    KYMO_SQL_BLOCK_ID,
    KYMO_SQL_PARENT_ID,
    KYMO_SQL_TS,
    KYMO_SQL_PID,
    KYMO_SQL_TID,
    KYMO_SQL_PROCESS,
    KYMO_SQL_THREAD_ID,
    KYMO_SQL_DESCRIPTOR,
    KYMO_SQL_INTEGER_ROLES,
    KYMO_SQL_NAME = KYMO_SQL_INTEGER_ROLES,
    KYMO_SQL_THREAD_NAME,
    KYMO_SQL_LABEL,
    KYMO_SQL_KEY,
    KYMO_SQL_NO_ROLE,
} KymoSqlRole;

typedef struct {
    gint64 low, high; /* both included */
} KymoSqlRange;

typedef struct {
    KymoSqlRange ranges[KYMO_SQL_INTEGER_ROLES];
    guint32 name_number; /* 0 for any */
    char *thread_name;   /* NULL for any */
    gboolean wants_label;
    char *label_pattern; /* for LIKE; NULL for any */
    gboolean admits_nothing;
} KymoSqlFilter;

static inline gboolean kymo_sql_range_is_bounded(const KymoSqlRange *range)
{
    return range->low != G_MININT64 || range->high != G_MAXINT64;
}

static inline gboolean kymo_sql_filter_admits(const KymoSqlFilter *filter, KymoSqlRole role,
                                              gint64 value)
{
    return value >= filter->ranges[role].low && value <= filter->ranges[role].high;
}

static inline gboolean kymo_sql_filter_admits_label(const KymoSqlFilter *filter, const char *label)
{
    return label != NULL &&
           (filter->label_pattern == NULL || sqlite3_strlike(filter->label_pattern, label, 0) == 0);
}

/* Lets everything through again. filter is zeroed or has been used. */
void kymo_sql_filter_reset(KymoSqlFilter *filter);

/* Whether a constraint with one of SQLITE_INDEX_CONSTRAINT_* can be pushed down. */
gboolean kymo_sql_filter_takes(KymoSqlRole role, int comparison);

void kymo_sql_filter_add(KymoSqlFilter *filter, KymoSqlCatalog *catalog, KymoSqlRole role,
                         int comparison, sqlite3_value *value);
