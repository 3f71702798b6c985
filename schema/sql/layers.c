/* The tables of context switches and of samples. */
#include "schema/sql/table.h"

static gboolean next_state(KymoSqlScan *scan, GError **error)
{
    kymo_sql_scan_enter_layer(scan, KYMO_LAYER_SWITCHES);
    while (kymo_sql_scan_next_block(scan, error))
        if (kymo_sql_scan_get_descriptor(scan)->kind == scan->kind &&
            kymo_sql_scan_get_block(scan)->depth == 0)
            return TRUE;
    return FALSE;
}

static gboolean next_sample(KymoSqlScan *scan, GError **error)
{
    kymo_sql_scan_enter_layer(scan, KYMO_LAYER_SAMPLES);
    return kymo_sql_scan_next_point(scan, error);
}

static void get_cpu(const KymoSqlScan *scan, sqlite3_context *result)
{
    const char *name = kymo_sql_scan_get_descriptor(scan)->name;
    if (g_str_has_prefix(name, KYMO_CPU_PREFIX))
        sqlite3_result_int64(result, g_ascii_strtoll(name + strlen(KYMO_CPU_PREFIX), NULL, 10));
}

static void get_row(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->thread->layer_row);
}

static const KymoSqlColumn state_id = {"id INTEGER HIDDEN", KYMO_SQL_NO_ROLE,
                                       kymo_sql_get_block_id};

static const KymoSqlColumn *const switch_columns[] = {
    &kymo_sql_pid,
    &kymo_sql_tid,
    &kymo_sql_ts,
    &kymo_sql_dur,
    &(const KymoSqlColumn){"reason TEXT", KYMO_SQL_NAME, kymo_sql_get_name},
    &kymo_sql_thread,
    &state_id,
    NULL,
};

static const KymoSqlColumn *const turn_columns[] = {
    &kymo_sql_pid,
    &kymo_sql_tid,
    &kymo_sql_ts,
    &kymo_sql_dur,
    &(const KymoSqlColumn){"cpu INTEGER", KYMO_SQL_NO_ROLE, get_cpu},
    &kymo_sql_thread,
    &state_id,
    NULL,
};

static const KymoSqlColumn *const sample_columns[] = {
    &kymo_sql_pid,
    &kymo_sql_tid,
    &kymo_sql_ts,
    &(const KymoSqlColumn){"function TEXT", KYMO_SQL_NAME, kymo_sql_get_name},
    &kymo_sql_thread,
    &kymo_sql_descriptor,
    &(const KymoSqlColumn){"layer_thread INTEGER HIDDEN", KYMO_SQL_NO_ROLE, get_row},
    &kymo_sql_seq,
    NULL,
};

const KymoSqlTable kymo_sql_switches = {"switches", KYMO_STREAM_BLOCKS, switch_columns,
                                        "id",       next_state,         KYMO_KIND_OFF_CPU};
const KymoSqlTable kymo_sql_on_cpu = {"on_cpu", KYMO_STREAM_BLOCKS, turn_columns,
                                      "id",     next_state,         KYMO_KIND_ON_CPU};
const KymoSqlTable kymo_sql_samples = {"samples",      KYMO_STREAM_POINTS,
                                       sample_columns, "layer_thread, ts, seq",
                                       next_sample,    KYMO_KIND_SAMPLED};
