/* Constraints that are pushed down must choose the rows that they choose in a plain table. */
#include "schema/sql/tables.h"
#include "tests/support/support.h"
#include "viewer/analysis/quick-count.h"

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

typedef struct {
    const char *name;
    const char *columns; /* those to constrain */
    const char *digest;
    int rounds;
} Table;

#define POINT_COLUMNS "ts ts ts pid tid thread thread_id process name name descriptor"

static const Table tables[] = {
    {"blocks", "id id id parent_id parent_id depth " POINT_COLUMNS, "id * 7 + ts % 1009", 160},
    {"args", "block_id block_id name key", "block_id * length(key)", 120},
    {"events", POINT_COLUMNS, "ts + descriptor", 200},
    {"markers", POINT_COLUMNS, "ts", 100},
    {"counters", POINT_COLUMNS, "ts + descriptor", 100},
};

/* The first column of the first row. (transfer full) */
static char *ask(sqlite3 *db, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) statement = kymo_db_prepare(db, sql, &error);
    g_assert_no_error(error);
    gboolean has_row = kymo_db_step(statement, &error);
    g_assert_no_error(error);
    return has_row ? kymo_db_dup_text(statement, 0) : NULL;
}

/* A trace of several pages a thread, with a plain copy of the table as plain_NAME. */
static KymoTrace *open_with_copy(const char *table)
{
    const char *path =
        kymo_test_record("trees.kymo", KYMO_WORDS(kymo_test_program("sql-sample"), "20000"));
    g_autoptr(GError) error = NULL;
    KymoTrace *trace = kymo_trace_open(path, &error);
    g_assert_no_error(error);
    sqlite3 *db = kymo_trace_get_database(trace);
    g_assert_true(kymo_sql_add_tables(db, trace, NULL));
    g_autofree char *copy =
        g_strdup_printf("CREATE TEMP TABLE plain_%s AS SELECT * FROM %s", table, table);
    kymo_db_exec(db, copy, &error);
    g_assert_no_error(error);
    return trace;
}

static char *replace(const char *text, const char *placeholder, const char *value)
{
    GString *result = g_string_new(text);
    g_string_replace(result, placeholder, value, 0);
    return g_string_free(result, FALSE);
}

/* '#' stands before each table's name. Returns whether the answer counts any row. */
static gboolean check_against_copy(sqlite3 *db, const char *query)
{
    g_autofree char *on_virtual = replace(query, "#", "");
    g_autofree char *on_plain = replace(query, "#", "plain_");
    g_autofree char *answer = ask(db, on_virtual);
    g_autofree char *expected = ask(db, on_plain);
    if (g_strcmp0(answer, expected) != 0)
        g_error("%s\ngave %s, not %s", on_virtual, answer, expected);
    return answer != NULL && *answer != '0';
}

/* Mostly a value that the column has, often in disguise. */
static char *pick_value(sqlite3 *db, GRand *random, const Table *table, const char *column)
{
    static const char *const strays[] = {
        "NULL",
        "0",
        "-1",
        "5",
        "5.0",
        "CAST(5 AS REAL)",
        "''",
        "'abc'",
        "x'35'",
        "1e999",
        "-1e999",
        "9223372036854775807",
        "-9223372036854775808",
        "9223372036854775808.0",
        "4294967297",
    };
    static const char *const disguises[] = {
        "@",
        "@",
        "@",
        "@",
        "@",
        "@",
        "@ + 0.5",
        "@ - 0.5",
        "@ + 0.0",
        "@ + 1",
        "@ || ''",
        "@ || '.0'",
        "upper(@) COLLATE NOCASE",
        "(@ || ' ') COLLATE RTRIM",
        "CAST(@ AS BLOB)",
        "CAST(@ AS TEXT)",
    };
    if (g_rand_int_range(random, 0, 6) == 0)
        return g_strdup(PICK(random, strays));
    g_autofree char *query = g_strdup_printf(
        "SELECT quote(%s) FROM plain_%s WHERE rowid = 1 + %u %% (SELECT max(rowid) FROM plain_%s)",
        column, table->name, g_rand_int(random), table->name);
    g_autofree char *value = ask(db, query);
    return replace(PICK(random, disguises), "@", value);
}

static void append_constraint(GString *query, sqlite3 *db, GRand *random, const Table *table)
{
    static const char *const shapes[] = {
        "$c = $1",
        "$c = $1",
        "$c = $1",
        "$c < $1",
        "$c <= $1",
        "$c > $1",
        "$c >= $1",
        "$1 < $c",
        "$c IS $1",
        "$c != $1",
        "$c BETWEEN $1 AND $2",
        "$c IN ($1, $2)",
        "$c IN ($1, $1 || '')",
        "$c COLLATE NOCASE = $1",
    };
    g_auto(GStrv) columns = g_strsplit(table->columns, " ", -1);
    const char *column = columns[g_rand_int_range(random, 0, (int)g_strv_length(columns))];
    g_autofree char *first = pick_value(db, random, table, column);
    g_autofree char *second = pick_value(db, random, table, column);
    g_string_append(query, PICK(random, shapes));
    g_string_replace(query, "$c", column, 0);
    g_string_replace(query, "$1", first, 0);
    g_string_replace(query, "$2", second, 0);
}

static void check_backwards(sqlite3 *db, const char *from_where)
{
    g_autofree char *query = g_strdup_printf(
        "SELECT group_concat(id) FROM (SELECT id%s ORDER BY id DESC LIMIT 50)", from_where);
    check_against_copy(db, query);
}

static void test_random_constraints(gconstpointer data)
{
    static const char *const joints[] = {" AND ", " AND ", " OR "};
    const Table *table = data;
    g_autoptr(KymoTrace) trace = open_with_copy(table->name);
    sqlite3 *db = kymo_trace_get_database(trace);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(table->name));

    int with_rows = 0;
    for (int round = 0; round < table->rounds; round++) {
        g_autoptr(GString) query = g_string_new(NULL);
        g_string_printf(query, "SELECT count(*) || ' ' || ifnull(sum(%s), '') FROM #%s WHERE ",
                        table->digest, table->name);
        append_constraint(query, db, random, table);
        for (int more = g_rand_int_range(random, 0, 3); more > 0; more--) {
            g_string_append(query, PICK(random, joints));
            append_constraint(query, db, random, table);
        }
        with_rows += check_against_copy(db, query->str);
        if (table == tables && round % 4 == 0)
            check_backwards(db, strstr(query->str, " FROM "));
    }
    g_assert_cmpint(with_rows, >, table->rounds / 3);
}

static void test_joins_and_order(void)
{
    static const char *const queries[] = {
        "SELECT sum(p.ts % 1009) FROM #blocks c CROSS JOIN #blocks p ON p.id = c.parent_id",
        "SELECT sum(c.ts % 1009) FROM #blocks p CROSS JOIN #blocks c ON p.id = c.parent_id",
        "SELECT count(*) FROM #blocks p LEFT JOIN #blocks c ON p.id = c.parent_id WHERE c.id IS "
        "NULL",
        ("SELECT sum(b.ts % 1009) FROM #blocks a CROSS JOIN #blocks b"
         " ON b.id = a.id * 7919 % 60000 WHERE a.id % 50 = 0"),
        ("SELECT sum(b.ts % 1009) FROM #blocks a CROSS JOIN #blocks b"
         " ON b.id BETWEEN a.id AND a.id * 5000 WHERE a.id BETWEEN 1 AND 5"),
        "SELECT count(*) FROM descriptors d JOIN #blocks b ON b.descriptor = d.id AND d.line > 50",
        "SELECT sum(b.id) FROM threads t JOIN #blocks b ON b.tid = t.tid AND b.ts <= t.end_ts - "
        "999",
        "SELECT group_concat(id) FROM (SELECT id FROM #blocks WHERE depth = 0 ORDER BY id DESC)",
        ("SELECT group_concat(id) FROM (SELECT id FROM #blocks"
         " WHERE thread IN ('worker', 'main', 'Worker') AND depth = 0 ORDER BY id)"),
    };
    g_autoptr(KymoTrace) trace = open_with_copy("blocks");
    sqlite3 *db = kymo_trace_get_database(trace);
    for (gsize i = 0; i < G_N_ELEMENTS(queries); i++)
        g_assert_true(check_against_copy(db, queries[i]));
}

/* Pages that a query has no use for are emptied, so reading one would fail it. */
static void test_other_pages_are_not_read(void)
{
    static const char *const conditions[] = {
        "id = (SELECT id FROM wanted)",
        "id IN (SELECT id FROM wanted)",
        "parent_id = (SELECT parent_id FROM wanted)",
        "ts = (SELECT ts FROM wanted) AND tid = (SELECT tid FROM wanted)",
        "thread = 'Worker' AND ts <= (SELECT ts + 0.5 FROM wanted)",
        "id = (SELECT id FROM blocks WHERE id < (SELECT id FROM wanted) ORDER BY id DESC LIMIT 1)",
    };
    const char *path =
        kymo_test_record("trees.kymo", KYMO_WORDS(kymo_test_program("sql-sample"), "100000"));
    g_autofree char *row = kymo_test_query(path, "SELECT id, parent_id, ts, tid FROM blocks"
                                                 " WHERE thread = 'Worker' AND depth = 2 LIMIT 1");
    kymo_test_edit_trace(path, "UPDATE nodes SET data = x'00' WHERE level = 0 AND (seq > 1 OR"
                               " thread != (SELECT id FROM threads WHERE name = 'Worker'))");
    for (gsize i = 0; i < G_N_ELEMENTS(conditions); i++) {
        g_autofree char *query = g_strdup_printf(
            "WITH wanted(id, parent_id, ts, tid) AS (VALUES (%s)) SELECT count(*) > 0 FROM blocks"
            " WHERE %s",
            row, conditions[i]);
        kymo_assert_query(path, query, "1");
    }
    g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", path, "SELECT count(*) FROM blocks");
    kymo_assert_refused(run, "damaged");
}

static void assert_counts_as_a_scan_does(const char *path)
{
    g_autofree char *scanned = kymo_test_query(path, "SELECT count(id) FROM blocks");
    kymo_assert_query(path, "SELECT count(*) FROM blocks", scanned);
}

static void test_bare_count(void)
{
    static const struct {
        const char *sql, *column;
    } cases[] = {
        {"SELECT count(*) FROM blocks", "count(*)"},
        {" select COUNT( )\nfrom Blocks ;\n", "COUNT( )"},
        {"SELECT count(*) AS n FROM blocks", "n"},
        {"SELECT count(*) FROM blocks WHERE depth = 0", NULL},
        {"SELECT count(*) FROM blocks, threads", NULL},
        {"SELECT count(*) FROM blocks; SELECT 1", NULL},
        {"SELECT count(text) FROM blocks", NULL},
    };
    g_autoptr(KymoTrace) trace = open_with_copy("blocks");
    sqlite3 *db = kymo_trace_get_database(trace);
    g_assert_true(kymo_db_exec(db, "CREATE TEMP TABLE blocks AS SELECT 1", NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(sqlite3_stmt) count = kymo_quick_count_prepare(db, cases[i].sql);
        g_assert_cmpstr(count ? sqlite3_column_name(count, 0) : NULL, ==, cases[i].column);
        g_assert_true(count == NULL ||
                      (kymo_db_step(count, NULL) && sqlite3_column_int(count, 0) == 1));
    }
    const char *path = kymo_trace_get_info(trace)->path;
    assert_counts_as_a_scan_does(path);
    kymo_test_edit_trace(path, "UPDATE threads SET blocks = blocks + 1");
    assert_counts_as_a_scan_does(path);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *path = g_strconcat("/sql-constraints/random/", tables[i].name, NULL);
        g_test_add_data_func(path, &tables[i], test_random_constraints);
    }
    g_test_add_func("/sql-constraints/joins-and-order", test_joins_and_order);
    g_test_add_func("/sql-constraints/other-pages-are-not-read", test_other_pages_are_not_read);
    g_test_add_func("/sql-constraints/bare-count", test_bare_count);
    return g_test_run();
}
