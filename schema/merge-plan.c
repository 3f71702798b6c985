#include "schema/merge-plan.h"

#include "schema/node.h"
#include "schema/trace.h"

/* Keys of a merged trace's meta start with these. */
#define CLOCK_PREFIX "clock "
#define RECORDING_PREFIX "recording "

/* A little over a year. With every time within this, no sum below overflows. */
#define MOST_SHIFT_NS (KYMO_MAX_TIME_NS / 4)

static GHashTable *new_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void add_clock(GHashTable *clocks, const char *digest, gint64 start_ns)
{
    if (!g_hash_table_contains(clocks, digest))
        g_hash_table_insert(clocks, g_strdup(digest), g_memdup2(&start_ns, sizeof start_ns));
}

void kymo_merge_plan_free(KymoMergePlan *plan)
{
    for (guint i = 0; i < plan->n_inputs; i++)
        g_clear_pointer(&plan->inputs[i].clocks, g_hash_table_unref);
    g_free(plan->inputs);
    g_hash_table_unref(plan->clocks);
    g_hash_table_unref(plan->recordings);
    g_hash_table_unref(plan->facts);
    g_free(plan);
}

static gboolean add_recording(KymoMergePlan *plan, const KymoMergeInput *input, const char *name,
                              GError **error)
{
    const char *other = g_hash_table_lookup(plan->recordings, name);
    if (other == NULL)
        return g_hash_table_insert(plan->recordings, g_strdup(name), (gpointer)input->path);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                "%s: has the same recording as %s, so its records would count twice", input->path,
                other);
    return FALSE;
}

/* A merged trace lists its clocks and recordings. Any other is one recording, known by when it
 * started, or else by its file; and if it names no clock, it is on one of its own. */
static gboolean read_origins(KymoMergePlan *plan, KymoMergeInput *input, sqlite3 *db,
                             GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        db,
        "WITH own AS (SELECT (SELECT value FROM meta WHERE key = 'monotonic_clock') AS clock,"
        "    ifnull((SELECT value FROM meta WHERE key = 'monotonic_start_ns'), 0) AS start,"
        "    ifnull((SELECT nullif(value, 0) FROM meta WHERE key = 'wall_start_ns'), ?) AS wall"
        "  WHERE NOT EXISTS (SELECT 1 FROM meta WHERE key GLOB '" RECORDING_PREFIX "*'))"
        " SELECT key, value FROM meta"
        " UNION ALL SELECT printf('" CLOCK_PREFIX "%s', ifnull(clock, wall)), start FROM own"
        " UNION ALL SELECT printf('" RECORDING_PREFIX "%s %s %s', clock, start, wall), 0 FROM own",
        error);
    g_autofree char *file =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, sqlite3_db_filename(db, "main"), -1);
    if (row != NULL)
        sqlite3_bind_text(row, 1, file, -1, SQLITE_TRANSIENT);
    while (row != NULL && kymo_db_step(row, error)) {
        g_autofree char *key = kymo_db_dup_text(row, 0);
        gint64 value = sqlite3_column_int64(row, 1);
        if (key != NULL && g_str_has_prefix(key, CLOCK_PREFIX))
            add_clock(input->clocks, key, CLAMP(value, -G_MAXINT64 / 4, G_MAXINT64 / 4));
        else if (key != NULL && g_str_has_prefix(key, RECORDING_PREFIX) &&
                 !add_recording(plan, input, key, error))
            return FALSE;
    }
    return *error == NULL;
}

static gboolean count_facts(KymoMergePlan *plan, sqlite3 *db, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        db, "SELECT DISTINCT " KYMO_FACT_KEY_SQL " FROM environment WHERE pid IS NULL", error);
    while (row != NULL && kymo_db_step(row, error)) {
        char *key = kymo_db_dup_text(row, 0);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(plan->facts, key));
        g_hash_table_insert(plan->facts, key, GUINT_TO_POINTER(count + 1));
    }
    return *error == NULL;
}

static gboolean read_input(KymoMergePlan *plan, KymoMergeInput *input, GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_trace_open(input->path, error);
    if (trace == NULL)
        return FALSE;
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    if (!info->finished) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: the recording is not finished; wait for its end, or run `kymo recover`",
                    input->path);
        return FALSE;
    }
    if (info->weight_scale > 0) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: it has weights and no times; join folded stacks with cat", input->path);
        return FALSE;
    }
    input->wall_start_ns = MAX(info->wall_start_ns, 0);
    input->start_ns = info->start_ns;
    input->end_ns = info->end_ns;
    input->clocks = new_table(g_free);
    sqlite3 *db = kymo_trace_get_database(trace);
    return read_origins(plan, input, db, error) && count_facts(plan, db, error);
}

static gboolean find_shift_by_clock(const KymoMergePlan *plan, KymoMergeInput *input)
{
    GHashTableIter each;
    gpointer digest, start_ns;
    g_hash_table_iter_init(&each, input->clocks);
    while (g_hash_table_iter_next(&each, &digest, &start_ns)) {
        const gint64 *common_ns = g_hash_table_lookup(plan->clocks, digest);
        if (common_ns != NULL) {
            input->shift_ns = *(gint64 *)start_ns - *common_ns;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean place(KymoMergePlan *plan, KymoMergeInput *input, GError **error)
{
    if (ABS(input->shift_ns) > MOST_SHIFT_NS || input->end_ns > 2 * MOST_SHIFT_NS) {
        const KymoMergeInput *first = plan->inputs;
        gboolean blames_first = first->wall_start_ns == 0;
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: its clock is unset, or more than a year from that of %s",
                    (blames_first ? first : input)->path, (blames_first ? input : first)->path);
        return FALSE;
    }
    GHashTableIter each;
    gpointer digest, start_ns;
    g_hash_table_iter_init(&each, input->clocks);
    while (g_hash_table_iter_next(&each, &digest, &start_ns))
        add_clock(plan->clocks, digest, *(gint64 *)start_ns - input->shift_ns);
    return input->is_placed = TRUE;
}

/* A wall clock is used only when no input that is left shares a monotonic clock with one placed. */
static gboolean place_all(KymoMergePlan *plan, GError **error)
{
    KymoMergeInput *end = plan->inputs + plan->n_inputs;
    plan->wall_start_ns = plan->inputs[0].wall_start_ns;
    for (KymoMergeInput *first = plan->inputs; first < end; first++) {
        if (first->is_placed)
            continue;
        guint n_clocks = g_hash_table_size(plan->clocks);
        first->shift_ns = first->wall_start_ns - plan->wall_start_ns;
        if (!place(plan, first, error))
            return FALSE;
        while (n_clocks < g_hash_table_size(plan->clocks)) {
            n_clocks = g_hash_table_size(plan->clocks);
            for (KymoMergeInput *input = first + 1; input < end; input++)
                if (!input->is_placed && find_shift_by_clock(plan, input) &&
                    !place(plan, input, error))
                    return FALSE;
        }
    }
    return TRUE;
}

static void move_clock(gpointer digest, gpointer start_ns, gpointer by_ns)
{
    *(gint64 *)start_ns += *(gint64 *)by_ns;
}

static void start_with_earliest(KymoMergePlan *plan)
{
    gint64 earliest_ns = 0;
    for (guint i = 0; i < plan->n_inputs; i++)
        earliest_ns = MIN(earliest_ns, plan->inputs[i].shift_ns);
    plan->wall_start_ns += earliest_ns;
    g_hash_table_foreach(plan->clocks, move_clock, &earliest_ns);
    plan->start_ns = G_MAXINT64;
    for (KymoMergeInput *input = plan->inputs; input < plan->inputs + plan->n_inputs; input++) {
        input->shift_ns -= earliest_ns;
        plan->start_ns = MIN(plan->start_ns, input->start_ns + input->shift_ns);
        plan->end_ns = MAX(plan->end_ns, input->end_ns + input->shift_ns);
    }
}

KymoMergePlan *kymo_merge_plan_new(const char *const *paths, GError **error)
{
    guint count = g_strv_length((char **)paths);
    g_return_val_if_fail(count > 0, NULL);
    g_autoptr(KymoMergePlan) plan = g_new(KymoMergePlan, 1);
    *plan = (KymoMergePlan){.inputs = g_new0(KymoMergeInput, count),
                            .n_inputs = count,
                            .clocks = new_table(g_free),
                            .recordings = new_table(NULL),
                            .facts = new_table(NULL)};
    GError *failure = NULL;
    for (guint i = 0; i < count && failure == NULL; i++) {
        plan->inputs[i].path = paths[i];
        read_input(plan, &plan->inputs[i], &failure);
    }
    if (failure != NULL || !place_all(plan, &failure)) {
        g_propagate_error(error, failure);
        return NULL;
    }
    start_with_earliest(plan);
    return g_steal_pointer(&plan);
}

static void write_clock(gpointer key, gpointer start_ns, gpointer writer)
{
    kymo_writer_set_meta(writer, key, KYMO_INT(*(gint64 *)start_ns));
}

static void write_recording(gpointer key, gpointer path, gpointer writer)
{
    kymo_writer_set_meta(writer, key, KYMO_NULL);
}

void kymo_merge_plan_write_meta(const KymoMergePlan *plan, KymoWriter *writer)
{
    kymo_writer_set_meta(writer, "wall_start_ns", KYMO_INT(plan->wall_start_ns));
    if (plan->start_ns > 0)
        kymo_writer_set_meta(writer, "start_ns", KYMO_INT(plan->start_ns));
    g_hash_table_foreach(plan->clocks, write_clock, writer);
    g_hash_table_foreach(plan->recordings, write_recording, writer);
}
