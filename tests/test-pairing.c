/* Random halves on several threads and processes, against a naive model. Each trace is written by
 * one writer and finished by another, as 'kymo recover' does. */
#include "schema/finish.h"
#include "schema/intervals.h"
#include "schema/sql/tables.h"
#include "schema/thread-writer.h"
#include "tests/support/support.h"
#include "viewer/analysis/links.h"

enum { N_THREADS = 5, THREADS_A_PROCESS = 2, N_NAMES = 2 };

typedef struct {
    guint32 seed;
    int n_steps;
    int n_ids;
    int percent_begins;
    int longest_step_ns;
} Recipe;

typedef struct {
    int name; /* N_NAMES for a flow */
    gint64 id, start_ns, end_ns;
    int begin_thread, end_thread; /* tids; 0 until it ends */
    gint64 n_args, sum_of_args;
} Pair;

typedef struct {
    KymoWriter *writer;
    KymoThreadWriter *threads[N_THREADS + 1];
    KymoDraft *drafts[N_THREADS + 1];
    GArray *pairs;
    GHashTable *open; /* by id: the indices of its open pairs, newest first */
    gint64 now_ns, n_strays;
} Model;

static void put_point(Model *model, int tid, KymoKind kind, int name, gint64 value)
{
    static const char *const names[] = {"a", "b", "flow"};
    KymoDescriptor descriptor = {.kind = kind, .name = names[name], .file = "", .enabled = TRUE};
    KymoDraft *draft = model->drafts[tid];
    draft->points[draft->n_points++] =
        (KymoPoint){model->now_ns,
                    kymo_writer_add_descriptor(model->writer, &descriptor),
                    {KYMO_VALUE_INT, .integer = value}};
    if (draft->n_points == 300 * (guint32)tid)
        kymo_thread_writer_write(model->threads[tid], draft);
}

static Pair *pair_at(const Model *model, const GList *link)
{
    return &g_array_index(model->pairs, Pair, GPOINTER_TO_UINT(link->data));
}

static GList *find_partner(const Model *model, const GQueue *open, int name, int tid)
{
    for (int pass = 0; pass < 2; pass++)
        for (GList *link = open->head; link != NULL; link = link->next)
            if (pair_at(model, link)->name == name &&
                (pass == 1 ||
                 pair_at(model, link)->begin_thread / THREADS_A_PROCESS == tid / THREADS_A_PROCESS))
                return link;
    return NULL;
}

static void take_step(Model *model, const Recipe *recipe, GRand *random)
{
    int tid = g_rand_int_range(random, 1, N_THREADS + 1);
    int name = g_rand_int_range(random, 0, N_NAMES + 1);
    guint key = g_rand_int_range(random, 0, recipe->n_ids);
    gint64 id = (gint64)(key * G_GUINT64_CONSTANT(0xd1342543de82ef95));
    model->now_ns += g_rand_int_range(random, 1, recipe->longest_step_ns);
    GQueue *open = g_hash_table_lookup(model->open, GUINT_TO_POINTER(key));
    if (open == NULL)
        g_hash_table_insert(model->open, GUINT_TO_POINTER(key), open = g_queue_new());

    if (g_rand_int_range(random, 0, 100) < recipe->percent_begins) {
        put_point(model, tid, name < N_NAMES ? KYMO_KIND_SPAN : KYMO_KIND_FLOW_OUT, name, id);
        g_queue_push_head(open, GUINT_TO_POINTER(model->pairs->len));
        g_array_append_vals(model->pairs, &(Pair){name, id, model->now_ns, .begin_thread = tid}, 1);
        return;
    }
    GList *link = find_partner(model, open, name, tid);
    Pair unpaired = {0}, *pair = link ? pair_at(model, link) : &unpaired;
    model->n_strays += link == NULL;
    if (link != NULL)
        g_queue_unlink(open, link);
    if (name < N_NAMES && g_rand_int_range(random, 0, 4) == 0) {
        put_point(model, tid, KYMO_KIND_SPAN_NOTE, name, id);
        put_point(model, tid, KYMO_KIND_SPAN_ARG, name, model->now_ns);
        pair->n_args++;
        pair->sum_of_args += model->now_ns;
        if (link != NULL)
            g_queue_push_head_link(open, link);
    } else {
        put_point(model, tid, name < N_NAMES ? KYMO_KIND_SPAN_END : KYMO_KIND_FLOW_IN, name, id);
        pair->end_ns = model->now_ns;
        pair->end_thread = tid;
        g_list_free(link);
    }
}

static void write_trace(Model *model, const Recipe *recipe, const char *path)
{
    g_assert_true(g_file_set_contents(path, "", 0, NULL));
    model->writer = kymo_writer_create(path, NULL);
    for (int pid = 1; pid <= N_THREADS / THREADS_A_PROCESS + 1; pid++)
        kymo_writer_add_process(model->writer, pid, "p", 0);
    for (int tid = 1; tid <= N_THREADS; tid++) {
        int pid = tid / THREADS_A_PROCESS + 1;
        model->threads[tid] = kymo_thread_writer_new(model->writer, pid, pid, tid, "t");
        model->drafts[tid] = kymo_draft_new();
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(recipe->seed);
    for (int i = 0; i < recipe->n_steps; i++)
        take_step(model, recipe, random);
    for (int tid = 1; tid <= N_THREADS; tid++) {
        kymo_thread_writer_write(model->threads[tid], model->drafts[tid]);
        kymo_thread_writer_free(model->threads[tid]);
        kymo_draft_free(model->drafts[tid]);
    }
    g_assert_true(kymo_writer_commit(model->writer, NULL));
    kymo_writer_free(model->writer);

    g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", path, "SELECT * FROM spans");
    g_assert_cmpint(run->status, ==, 2);
    kymo_assert_contains(run->err, "paired once the recording is finished or recovered");

    g_autoptr(GError) error = NULL;
    KymoWriter *writer = kymo_writer_resume(path, NULL);
    kymo_writer_finish(writer, 0, &error);
    g_assert_no_error(error);
    g_assert_true(kymo_writer_seal(writer, path, NULL));
}

static void check_range(const Model *model, sqlite3 *db, gint64 from_ns, gint64 to_ns)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        db,
        "SELECT name = 'b', id, ts, ts + dur, tid, end_tid, unfinished, n, total FROM spans"
        "  LEFT JOIN (SELECT span_id, count(*) n, sum(value) total FROM span_args GROUP BY 1)"
        "  USING (span_id) WHERE ts BETWEEN ?1 AND ?2"
        " UNION ALL SELECT 2, id, ts, ts + dur, tid, end_tid, unfinished, 0, 0 FROM flows"
        "  WHERE ts BETWEEN ?1 AND ?2 ORDER BY 3",
        &error);
    g_assert_no_error(error);
    sqlite3_bind_int64(row, 1, from_ns);
    sqlite3_bind_int64(row, 2, to_ns);
    for (guint i = 0; i < model->pairs->len; i++) {
        const Pair *pair = &g_array_index(model->pairs, Pair, i);
        if (pair->start_ns < from_ns || pair->start_ns > to_ns)
            continue;
        g_assert_true(kymo_db_step(row, NULL));
        const gint64 expected[] = {pair->name,
                                   pair->id,
                                   pair->start_ns,
                                   pair->end_thread ? pair->end_ns : model->now_ns,
                                   pair->begin_thread,
                                   pair->end_thread,
                                   pair->end_thread == 0,
                                   pair->n_args,
                                   pair->sum_of_args};
        for (int column = 0; column < (int)G_N_ELEMENTS(expected); column++)
            g_assert_cmpint(sqlite3_column_int64(row, column), ==, expected[column]);
    }
    g_assert_false(kymo_db_step(row, &error));
    g_assert_no_error(error);
}

/* Times do not repeat, so their sum tells the flows apart. */
static void check_flows_in_sight(const Model *model, KymoTrace *trace, gint64 from_ns, gint64 to_ns)
{
    const guint8 wanted[N_THREADS + 1] = {[2] = TRUE, [3] = TRUE};
    gint64 count = 0, sum_ns = 0;
    for (guint i = 0; i < model->pairs->len; i++) {
        const Pair *pair = &g_array_index(model->pairs, Pair, i);
        if (pair->name == N_NAMES && pair->end_thread != 0 &&
            ((wanted[pair->begin_thread] && pair->start_ns >= from_ns && pair->start_ns <= to_ns) ||
             (wanted[pair->end_thread] && pair->end_ns >= from_ns && pair->end_ns <= to_ns))) {
            count++;
            sum_ns += pair->start_ns;
        }
    }
    gboolean is_crowded;
    g_autoptr(GArray) flows = kymo_flows_in_sight(trace, from_ns, to_ns, wanted, &is_crowded, NULL);
    g_assert_cmpint(is_crowded, ==, count > KYMO_MOST_ARROWS);
    g_assert_cmpint(flows->len, ==, is_crowded ? 0 : count);
    for (guint i = 0; i < flows->len; i++)
        sum_ns -= g_array_index(flows, KymoInterval, i).start_ns;
    g_assert_true(is_crowded || sum_ns == 0);
}

static void test_matches_the_model(gconstpointer data)
{
    const Recipe *recipe = data;
    const char *path = kymo_test_path("run.kymo");
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    g_autoptr(GHashTable) open =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    Model model = {.pairs = pairs, .open = open};
    write_trace(&model, recipe, path);

    g_autoptr(sqlite3) db = kymo_db_open(path, SQLITE_OPEN_READONLY, NULL);
    g_assert_true(kymo_sql_add_tables(db, NULL, NULL));
    check_range(&model, db, G_MININT64, G_MAXINT64);
    check_range(&model, db, model.now_ns / 3, model.now_ns / 2);
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, NULL);
    for (gint64 width_ns = model.now_ns; width_ns > 0; width_ns /= 3)
        check_flows_in_sight(&model, trace, model.now_ns / 2, model.now_ns / 2 + width_ns);
    g_autofree char *strays = g_strdup_printf("%" G_GINT64_FORMAT, model.n_strays);
    kymo_assert_query(path, "SELECT ifnull(sum(count), 0) FROM losses", strays);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        Recipe recipe;
    } cases[] = {
        {"/pairing/few", {1, 12, 2, 50, 100}},
        {"/pairing/ids-reused", {2, 40000, 3, 44, 1000}},
        {"/pairing/mostly-strays", {3, 5000, 40, 15, 50}},
        {"/pairing/seconds-apart", {4, 1500, 4, 40, 2000000000}},
        {"/pairing/more-than-the-lanes", {5, 20000, 200, 60, 5000}},
        {"/pairing/more-than-memory-holds", {6, 330000, 9000, 88, 100}},
    };
    kymo_test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i].recipe, test_matches_the_model);
    return g_test_run();
}
