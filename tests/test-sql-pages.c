/* SQL decodes only those parts of a page that a query comes to need. Whichever they are, it must
 * give what plain tables give that were filled from whole pages. */
#include "schema/cursors.h"
#include "schema/flight.h"
#include "schema/sql/tables.h"
#include "tests/proof/seeds.h"
#include "tests/proof/story.h"
#include "tests/support/support.h"

static KymoParameter parameter_of(const KymoValue *value)
{
    if (value->type == KYMO_VALUE_TEXT)
        return KYMO_STRING(value->text);
    return value->type == KYMO_VALUE_INT ? KYMO_INT(value->integer) : KYMO_REAL(value->real);
}

static void copy_thread(KymoTrace *trace, const KymoThread *thread, KymoStatements *statements)
{
    const KymoDescriptor *descriptors = kymo_trace_get_info(trace)->descriptors;
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, thread->id, G_MININT64, G_MAXINT64);
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, &error));) {
        KymoParameter id = KYMO_INT(thread->first_block_id + block->ordinal);
        KymoParameter name = KYMO_STRING(descriptors[block->descriptor].name);
        g_assert_true(kymo_statements_run(
            statements, NULL, "INSERT INTO plain_blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            KYMO_PARAMETERS(
                id, block->depth ? KYMO_INT(thread->first_block_id + block->parent) : KYMO_NULL,
                name, KYMO_STRING(block->text), KYMO_INT(block->start_ns),
                KYMO_INT(block->end_ns - block->start_ns), KYMO_INT(block->self_ns),
                KYMO_INT(block->unfinished))));
        for (const KymoArg *arg; (arg = kymo_block_cursor_next_arg(cursor, &error));)
            g_assert_true(kymo_statements_run(
                statements, NULL, "INSERT INTO plain_args VALUES (?, ?, ?, ?)",
                KYMO_PARAMETERS(id, name, KYMO_STRING(descriptors[arg->key].name),
                                parameter_of(&arg->value))));
    }
    g_assert_no_error(error);
}

/* '#' stands before each table's name. The rows come sorted, as one text. (transfer full) */
static char *ask(sqlite3 *db, const char *query, const char *prefix)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql,
                    "WITH r(a, b) AS MATERIALIZED (%s) SELECT group_concat(x, ' ')"
                    " FROM (SELECT quote(a) || ':' || quote(b) AS x FROM r ORDER BY 1)",
                    query);
    g_string_replace(sql, "#", prefix, 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(db, sql->str, &error);
    g_assert_no_error(error);
    kymo_db_step(row, &error);
    g_assert_no_error(error);
    return kymo_db_dup_text(row, 0);
}

static const char *const queries[] = {
    "SELECT id, parent_id FROM #blocks",
    "SELECT name, text FROM #blocks",
    "SELECT ts, dur FROM #blocks",
    "SELECT id, self_dur FROM #blocks WHERE id % 5 = 0",
    "SELECT id, unfinished FROM #blocks",
    "SELECT dur, parent_id || ifnull(text, '') FROM #blocks WHERE id % 3 = 0",
    "SELECT id, self_dur FROM #blocks WHERE text IS NOT NULL",
    "SELECT id, text FROM #blocks WHERE text IS NULL",
    "SELECT id, text FROM #blocks WHERE text LIKE '_%' AND text GLOB '*'",
    "SELECT id, text FROM #blocks WHERE text LIKE (SELECT upper(max(text)) FROM #blocks)",
    "SELECT id, dur FROM #blocks WHERE text = (SELECT max(text) FROM #blocks)",
    "SELECT id, dur FROM #blocks WHERE name = (SELECT max(name) FROM #blocks)",
    "SELECT id, dur FROM #blocks WHERE ts >= (SELECT min(ts) / 2 + max(ts) / 2 FROM #blocks)",
    "SELECT block_id || name, key || quote(value) FROM #args",
    "SELECT block_id, value FROM #args WHERE key = (SELECT max(key) FROM #args)",
    "SELECT block_id, value FROM #args WHERE name = (SELECT max(name) FROM #args)",
    "SELECT a.value, b.dur FROM #args a CROSS JOIN #blocks b ON b.id = a.block_id",
    "SELECT a.value, b.id FROM #blocks b CROSS JOIN #args a ON b.id = a.block_id",
    "SELECT c.id, p.self_dur || p.name FROM #blocks c CROSS JOIN #blocks p ON p.id = c.parent_id",
    "SELECT p.id, c.dur FROM #blocks p CROSS JOIN #blocks c ON p.id = c.parent_id AND p.id % 9 = 0",
    "SELECT c.id, p.text FROM #blocks c LEFT JOIN #blocks p ON p.id = c.id - 1 AND p.text LIKE '%'",
    "SELECT p.id, c.id FROM #blocks p CROSS JOIN #blocks c ON p.id = c.parent_id",
    "SELECT a.value, b.text FROM #args a CROSS JOIN #blocks b ON b.id = a.block_id",
    "SELECT a.id, b.id || b.text FROM #blocks a CROSS JOIN #blocks b ON b.id = a.id * 31 % 997",
    "SELECT id, dur FROM #blocks WHERE id IN (SELECT block_id FROM #args)",
    "SELECT max(id), 0 FROM #blocks",
    ("SELECT group_concat(id || name || ifnull(text, '') || self_dur), sum(parent_id)"
     " FROM (SELECT * FROM #blocks ORDER BY id DESC LIMIT 1e9)"),
    ("SELECT a.id, (SELECT group_concat(id) FROM (SELECT id FROM #blocks WHERE id < a.id"
     " AND id >= a.id - 300 AND name = a.name ORDER BY id DESC LIMIT 9))"
     " FROM #blocks a WHERE a.id % 37 = 0"),
};

static void compare_with_plain_tables(const char *path)
{
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, NULL);
    g_assert_nonnull(trace);
    sqlite3 *db = kymo_trace_get_database(trace);
    g_assert_true(
        kymo_db_exec(db,
                     "CREATE TEMP TABLE plain_blocks (id INTEGER PRIMARY KEY, parent_id INTEGER,"
                     " name, text, ts, dur, self_dur, unfinished);"
                     "CREATE TEMP TABLE plain_args (block_id INTEGER, name, key, value)",
                     NULL));
    g_autoptr(KymoStatements) statements = kymo_statements_new(db);
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (guint32 id = 1; id <= info->n_threads; id++)
        copy_thread(trace, &info->threads[id], statements);

    for (gsize i = 0; i < G_N_ELEMENTS(queries); i++) {
        /* Opened anew, so that no query finds pages that another has completed. */
        g_autoptr(KymoTrace) fresh = kymo_trace_open(path, NULL);
        sqlite3 *fresh_db = kymo_trace_get_database(fresh);
        g_assert_true(kymo_sql_add_tables(fresh_db, fresh, NULL));
        g_autofree char *answer = ask(fresh_db, queries[i], "");
        g_autofree char *expected = ask(db, queries[i], "plain_");
        if (g_strcmp0(answer, expected) != 0)
            g_error("%s\ngave %s\nnot %s", queries[i], answer, expected);
        g_assert_true(i > 0 || answer != NULL);
    }
}

/* Every other seed is a flight recording, whose oldest page inherits blocks that begin in none. */
static void test_story(gconstpointer data)
{
    guint seed = GPOINTER_TO_UINT(data);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *path = kymo_test_path("story.kymo");
    KymoWriter *writer = kymo_story_create_writer(path);
    g_autoptr(KymoStory) story = kymo_story_new(seed, kymo_story_random_shape(random, 100), writer);
    story->is_flight = seed % 2 == 0;
    g_assert_true(!story->is_flight || kymo_writer_start_flight(writer, NULL));
    for (gint64 dropped = 0; dropped == 0;) {
        kymo_story_write_random(story, 100);
        if (!story->is_flight)
            break;
        kymo_writer_keep_newest(writer, 120 << 10);
        g_assert_true(kymo_writer_commit(writer, NULL));
        kymo_writer_select_numbers(writer, &dropped, "SELECT sum(first_block_page) FROM threads",
                                   NULL, 0);
    }
    kymo_story_write_random(story, 10);
    g_assert_true(kymo_writer_commit(writer, NULL));
    compare_with_plain_tables(path);
    kymo_story_finish(story, writer, path);
    compare_with_plain_tables(path);
}

static const KymoStoryShape one_thread = {100, 1, 1, 1, .max_depth = 100, .page_records = 100};

/* A block's children are found by the times at which they end, which many blocks may share. */
static void test_large_families_at_few_instants(void)
{
    const char *path = kymo_test_path("families.kymo");
    KymoWriter *writer = kymo_story_create_writer(path);
    g_autoptr(KymoStory) story = kymo_story_new(1, one_thread, writer);
    KymoStoryThread *thread = story->threads;
    for (int op = 1; op <= 4000; op++) {
        thread->now_ns += g_rand_int_range(story->random, 0, 20) == 0;
        if (g_rand_int_range(story->random, 0, 16) >= (int)thread->open->len)
            kymo_story_begin(story, thread, KYMO_LINE_BLOCK);
        else
            kymo_story_end(story, thread, FALSE);
        if (op % 1000 == 0)
            kymo_story_turn_page(story, thread);
    }
    kymo_story_finish(story, writer, path);
    compare_with_plain_tables(path);
}

static void test_missing_long_block_is_an_error(void)
{
    static const char *const columns[] = {"dur", "self_dur", "unfinished", "parent_id"};
    const char *path =
        kymo_test_record("trees.kymo", KYMO_WORDS(kymo_test_program("sql-sample"), "40000"));
    kymo_test_edit_trace(path, "DELETE FROM long_blocks WHERE depth = 0");
    for (gsize i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_autofree char *query = g_strdup_printf("SELECT sum(%s) FROM blocks", columns[i]);
        g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", path, query);
        kymo_assert_refused(run, "trees.kymo: the trace is damaged");
    }
}

static void test_missing_page_is_an_error(void)
{
    const char *path =
        kymo_test_record("trees.kymo", KYMO_WORDS(kymo_test_program("sql-sample"), "40000"));
    kymo_test_edit_trace(path, "DELETE FROM nodes WHERE level = 0 AND seq = 0");
    g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", path, "SELECT sum(ts) FROM blocks");
    kymo_assert_refused(run, "a page is missing");
}

/* One page of 3,000 blocks. Each has a label, and the square of its number from 0. */
static const char *write_labelled_page(void)
{
    const char *path = kymo_test_path("labels.kymo");
    KymoWriter *writer = kymo_story_create_writer(path);
    g_autoptr(KymoStory) story = kymo_story_new(1, one_thread, writer);
    KymoDraft *draft = story->draft;
    for (gint64 i = 0; i < 3000; i++) {
        kymo_story_begin(story, story->threads, KYMO_LINE_BLOCK);
        KymoArg label = {KYMO_LABEL, {KYMO_VALUE_TEXT, .text = i % 2 ? "odd" : "even"}};
        KymoArg square = {story->id_of_line[KYMO_LINE_ARG], {KYMO_VALUE_INT, .integer = i * i}};
        draft->notes[draft->n_notes++] = (KymoNote){i + 1, label};
        draft->notes[draft->n_notes++] = (KymoNote){i + 1, square};
        story->threads->now_ns += i % 1000;
        kymo_story_end(story, story->threads, FALSE);
    }
    kymo_story_turn_page(story, story->threads);
    kymo_story_finish(story, writer, path);
    return path;
}

static void test_unread_frames_are_not_checked(void)
{
    static const char *const sound[] = {
        "SELECT count(*) FROM blocks",
        "SELECT sum(dur), sum(id * self_dur) FROM blocks",
        "SELECT sum(a.value * b.dur) FROM args a JOIN blocks b ON b.id = a.block_id",
    };
    const char *path = write_labelled_page();
    kymo_assert_query(path,
                      "SELECT count(*), sum(value) FROM args CROSS JOIN blocks ON id = block_id"
                      " WHERE (text = 'odd') = value % 2",
                      "3000,8995500500");
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < G_N_ELEMENTS(sound); i++)
        g_ptr_array_add(answers, kymo_test_query(path, sound[i]));

    /* The last frame's checksum. In a page this large, that frame has nothing but labels. */
    kymo_test_edit_trace(path, "UPDATE nodes SET data = CAST(substr(data, 1, length(data) - 4)"
                               " || 'xxxx' AS BLOB) WHERE level = 0");
    for (gsize i = 0; i < G_N_ELEMENTS(sound); i++)
        kymo_assert_query(path, sound[i], answers->pdata[i]);
    g_autoptr(KymoTestRun) labels = kymo_test_kymo("sql", path, "SELECT max(text) FROM blocks");
    kymo_assert_refused(labels, "labels.kymo: the trace is damaged");

    kymo_test_edit_trace(path, "UPDATE nodes SET data = substr(data, 1, length(data) - 1)"
                               " WHERE level = 0");
    for (gsize i = 0; i < G_N_ELEMENTS(sound); i++) {
        g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", path, sound[i]);
        kymo_assert_refused(run, "labels.kymo: the trace is damaged");
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_test_add_seeds("/sql-pages/story", 6, test_story);
    g_test_add_func("/sql-pages/missing-long-block-is-an-error",
                    test_missing_long_block_is_an_error);
    g_test_add_func("/sql-pages/missing-page-is-an-error", test_missing_page_is_an_error);
    g_test_add_func("/sql-pages/unread-frames-are-not-checked", test_unread_frames_are_not_checked);
    g_test_add_func("/sql-pages/large-families-at-few-instants",
                    test_large_families_at_few_instants);
    return g_test_run();
}
