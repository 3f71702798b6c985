#include "schema/sql/filter.h"

#include <math.h>

void kymo_sql_filter_reset(KymoSqlFilter *filter)
{
    for (int role = 0; role < KYMO_SQL_INTEGER_ROLES; role++)
        filter->ranges[role] = (KymoSqlRange){G_MININT64, G_MAXINT64};
    filter->name_number = 0;
    g_clear_pointer(&filter->thread_name, g_free);
    filter->wants_label = FALSE;
    g_clear_pointer(&filter->label_pattern, g_free);
    filter->admits_nothing = FALSE;
}

static gboolean bounds_below(int comparison)
{
    return comparison == SQLITE_INDEX_CONSTRAINT_EQ || comparison == SQLITE_INDEX_CONSTRAINT_GT ||
           comparison == SQLITE_INDEX_CONSTRAINT_GE;
}

static gboolean bounds_above(int comparison)
{
    return comparison == SQLITE_INDEX_CONSTRAINT_EQ || comparison == SQLITE_INDEX_CONSTRAINT_LT ||
           comparison == SQLITE_INDEX_CONSTRAINT_LE;
}

gboolean kymo_sql_filter_takes(KymoSqlRole role, int comparison)
{
    if (role == KYMO_SQL_BLOCK_ID || role == KYMO_SQL_TS)
        return bounds_below(comparison) || bounds_above(comparison);
    if (role == KYMO_SQL_LABEL &&
        (comparison == SQLITE_INDEX_CONSTRAINT_LIKE || comparison == SQLITE_INDEX_CONSTRAINT_GLOB ||
         comparison == SQLITE_INDEX_CONSTRAINT_ISNOTNULL))
        return TRUE;
    return role != KYMO_SQL_NO_ROLE && comparison == SQLITE_INDEX_CONSTRAINT_EQ;
}

static gint64 saturate(double number)
{
    if (fabs(number) < 0x1p63)
        return (gint64)number;
    return number < 0 ? G_MININT64 : G_MAXINT64;
}

/* The least integer not below value, and the greatest not above it, as SQLite would compare it
 * with an integer column: text may be a number, and otherwise sorts after every number. */
static KymoSqlRange round_inwards(sqlite3_value *value)
{
    /* Converting changes a value, which the statement may go on using. */
    sqlite3_value *copy = NULL;
    if (sqlite3_value_type(value) == SQLITE_TEXT) {
        value = copy = sqlite3_value_dup(value);
        if (copy == NULL)
            return (KymoSqlRange){G_MININT64, G_MAXINT64};
        sqlite3_value_numeric_type(copy);
    }

    KymoSqlRange range = {G_MAXINT64, G_MAXINT64};
    if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        range.low = range.high = sqlite3_value_int64(value);
    } else if (sqlite3_value_type(value) == SQLITE_FLOAT) {
        range.low = saturate(ceil(sqlite3_value_double(value)));
        range.high = saturate(floor(sqlite3_value_double(value)));
    }
    sqlite3_value_free(copy);
    return range;
}

static void add_bound(KymoSqlFilter *filter, KymoSqlRole role, int comparison, sqlite3_value *value)
{
    KymoSqlRange *range = &filter->ranges[role];
    KymoSqlRange bound = round_inwards(value);
    if (bounds_below(comparison))
        range->low = MAX(range->low, bound.low);
    if (bounds_above(comparison))
        range->high = MIN(range->high, bound.high);
    filter->admits_nothing |= range->low > range->high;
}

static void add_name(KymoSqlFilter *filter, KymoSqlCatalog *catalog, KymoSqlRole role,
                     sqlite3_value *value)
{
    /* Whether a name equals a number depends on affinities that only SQLite knows. */
    const char *name =
        sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    if (name == NULL)
        return;
    if (role == KYMO_SQL_THREAD_NAME) {
        g_free(filter->thread_name);
        filter->thread_name = g_strdup(name);
    } else if (role == KYMO_SQL_KEY) {
        filter->admits_nothing |= !kymo_sql_catalog_has_name(catalog, name);
    } else {
        filter->name_number = kymo_sql_catalog_find_name(catalog, name);
        filter->admits_nothing |= filter->name_number == 0;
    }
}

static void add_label(KymoSqlFilter *filter, int comparison, sqlite3_value *value)
{
    filter->wants_label = TRUE;
#ifndef KYMO_SQLITE_EXTENSION        /* a host may have a LIKE of its own */
    enum { LONGEST_PATTERN = 1000 }; /* matching recurses */
    if (comparison == SQLITE_INDEX_CONSTRAINT_LIKE && filter->label_pattern == NULL &&
        sqlite3_value_type(value) == SQLITE_TEXT && sqlite3_value_bytes(value) <= LONGEST_PATTERN)
        filter->label_pattern = g_strdup((const char *)sqlite3_value_text(value));
#endif
}

void kymo_sql_filter_add(KymoSqlFilter *filter, KymoSqlCatalog *catalog, KymoSqlRole role,
                         int comparison, sqlite3_value *value)
{
    if (role == KYMO_SQL_LABEL)
        add_label(filter, comparison, value);
    else if (sqlite3_value_type(value) == SQLITE_NULL)
        filter->admits_nothing = TRUE;
    else if (role < KYMO_SQL_INTEGER_ROLES)
        add_bound(filter, role, comparison, value);
    else
        add_name(filter, catalog, role, value);
}
