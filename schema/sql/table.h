/* What a virtual table's file provides, and the columns that tables share. */
#pragma once

#include "schema/sql/scan.h"

typedef struct {
    const char *declaration;
    KymoSqlRole role;
    void (*get)(const KymoSqlScan *scan, sqlite3_context *result);
} KymoSqlColumn;

typedef struct {
    const char *name;
    KymoStream stream;
    const KymoSqlColumn *const *columns; /* ends with NULL */
    const char *primary_key;             /* SQLite joins the branches of an OR by it */
    gboolean (*next)(KymoSqlScan *scan, GError **error);
    KymoKind kind; /* of its rows' descriptors */
} KymoSqlTable;

extern const KymoSqlTable kymo_sql_args, kymo_sql_blocks, kymo_sql_counters, kymo_sql_events,
    kymo_sql_markers, kymo_sql_frames, kymo_sql_spans, kymo_sql_span_args, kymo_sql_flows,
    kymo_sql_switches, kymo_sql_on_cpu, kymo_sql_samples;

extern const KymoSqlColumn kymo_sql_arg_key, kymo_sql_arg_value, kymo_sql_dur;
extern const KymoSqlColumn kymo_sql_descriptor, kymo_sql_name, kymo_sql_pid, kymo_sql_process,
    kymo_sql_seq, kymo_sql_thread, kymo_sql_thread_id, kymo_sql_tid, kymo_sql_ts;

void kymo_sql_get_name(const KymoSqlScan *scan, sqlite3_context *result);
void kymo_sql_get_block_id(const KymoSqlScan *scan, sqlite3_context *result);
/* The next argument of the blocks that next_block gives. */
gboolean kymo_sql_next_arg(KymoSqlScan *scan, gboolean (*next_block)(KymoSqlScan *, GError **),
                           GError **error);
void kymo_sql_give_value(const KymoValue *value, sqlite3_context *result);

/* A plan's idxNum. */
enum {
    KYMO_SQL_ANY_PLAN,
    KYMO_SQL_ONE_BLOCK, /* of blocks, with no constraint but id = */
    KYMO_SQL_BACKWARDS, /* through blocks */
};

/* Chooses the constraints to push down, as xBestIndex does. */
int kymo_sql_plan(const KymoSqlTable *table, const KymoTraceInfo *info, sqlite3_index_info *plan);

/* Sets the scan's filter from a plan's idxStr and the values of its constraints. */
void kymo_sql_follow_plan(KymoSqlScan *scan, const char *steps, sqlite3_value **values);
