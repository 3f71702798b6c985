#include "viewer/analysis/changes.h"

#include "schema/node.h"
#include "viewer/analysis/units.h"

const char *kymo_mode_title(KymoMode mode)
{
    static const char *const titles[] = {
        [KYMO_MODE_ON] = "On",
        [KYMO_MODE_OFF] = "Off",
        [KYMO_MODE_FORCED] = "Forced on",
        [KYMO_MODE_WITHOUT_CHILDREN] = "On, without children",
        [KYMO_MODE_OFF_WITH_CHILDREN] = "Off, with children",
        [KYMO_MODE_FORCED_WITHOUT_CHILDREN] = "Forced on, without children",
    };
    return titles[kymo_mode_words(mode)->mode];
}

static gint64 time_at(sqlite3_stmt *row, int column)
{
    return CLAMP(sqlite3_column_int64(row, column), -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS);
}

static KymoMode mode_at(sqlite3_stmt *row, int column)
{
    const KymoModeWords *words = kymo_mode_of_name((const char *)sqlite3_column_text(row, column));
    return words ? words->mode : KYMO_MODE_ON;
}

static guint32 descriptor_at(sqlite3_stmt *row, int column, const KymoTraceInfo *info)
{
    gint64 id = sqlite3_column_int64(row, column);
    return kymo_is_within(id, 1, info->n_descriptors) ? id : 0;
}

static void add_to_some(KymoSome *some, guint32 id)
{
    if (some->count < KYMO_NAMED_DESCRIPTORS)
        some->ids[some->count] = id;
    some->count++;
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return ((guintptr)a > (guintptr)b) - ((guintptr)a < (guintptr)b);
}

static void note_mode(GTree *silent, guint32 id, KymoMode mode)
{
    if (id != 0 && (mode & (KYMO_MODE_OFF | KYMO_MODE_WITHOUT_CHILDREN)))
        g_tree_insert(silent, GUINT_TO_POINTER(id), NULL);
    else
        g_tree_remove(silent, GUINT_TO_POINTER(id));
}

static KymoSome sample(GTree *silent)
{
    KymoSome some = {0};
    for (GTreeNode *node = g_tree_node_first(silent);
         node != NULL && some.count < KYMO_NAMED_DESCRIPTORS; node = g_tree_node_next(node))
        add_to_some(&some, GPOINTER_TO_UINT(g_tree_node_key(node)));
    some.count = g_tree_nnodes(silent);
    return some;
}

static void clear_flag_change(gpointer change)
{
    g_free(((KymoFlagChange *)change)->rule);
}

static KymoFlagChange *find_request(GArray *flags, sqlite3_stmt *row)
{
    KymoFlagChange change = {
        .time_ns = time_at(row, 0), .mode = mode_at(row, 2), .rule = kymo_db_dup_text(row, 4)};
    const KymoFlagChange *last =
        flags->len > 0 ? &g_array_index(flags, KymoFlagChange, flags->len - 1) : NULL;
    if (last != NULL && last->time_ns == change.time_ns && last->mode == change.mode &&
        g_strcmp0(last->rule, change.rule) == 0)
        g_free(change.rule);
    else
        g_array_append_val(flags, change);
    return &g_array_index(flags, KymoFlagChange, flags->len - 1);
}

static void read_all_flags(KymoChanges *self, KymoTrace *trace, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        kymo_trace_get_database(trace),
        "SELECT ts, descriptor, mode, previous, rule FROM main.flag_changes ORDER BY ts, rowid",
        error);
    g_autoptr(GTree) silent = g_tree_new(compare_ids);
    g_autofree guint8 *is_seen = g_new0(guint8, info->n_descriptors + 1);
    while (row != NULL && kymo_db_step(row, error)) {
        guint32 id = descriptor_at(row, 1, info);
        if (!is_seen[id])
            note_mode(silent, id, mode_at(row, 3));
        is_seen[id] = TRUE;
    }
    self->silent = sample(silent);
    while (*error == NULL && kymo_db_step(row, error)) {
        KymoFlagChange *change = find_request(self->flags, row);
        guint32 id = descriptor_at(row, 1, info);
        if (id != 0)
            add_to_some(&change->changed, id);
        note_mode(silent, id, change->mode);
        change->silent = sample(silent);
    }
}

static void read_flags(KymoChanges *self, KymoTrace *trace, const KymoChanges *earlier,
                       GError **error)
{
    g_autoptr(sqlite3_stmt) last =
        kymo_db_prepare(kymo_trace_get_database(trace),
                        "SELECT rowid, ts FROM main.flag_changes ORDER BY rowid DESC", error);
    gboolean has_any = last != NULL && kymo_db_step(last, error);
    for (int i = 0; has_any && i < 2; i++)
        self->flags_seen[i] = sqlite3_column_int64(last, i);
    if (earlier != NULL &&
        memcmp(earlier->flags_seen, self->flags_seen, sizeof self->flags_seen) == 0) {
        self->flags = g_array_ref(earlier->flags);
        self->silent = earlier->silent;
        return;
    }
    self->flags = g_array_new(FALSE, FALSE, sizeof(KymoFlagChange));
    g_array_set_clear_func(self->flags, clear_flag_change);
    if (has_any)
        read_all_flags(self, trace, error);
}

/* Copies the pauses that cannot change any more, and gives the row to read on from. */
static gint64 keep_settled_pauses(GArray *pauses, const GArray *earlier, gint64 start_ns)
{
    gint64 last_row = 0;
    for (guint i = 0; i < earlier->len && !g_array_index(earlier, KymoPause, i).lasts; i++) {
        const KymoPause *pause = &g_array_index(earlier, KymoPause, i);
        /* Once a flight recording has dropped them all, its rows count from 1 again. */
        if (pause->end_ns < start_ns)
            continue;
        g_array_append_val(pauses, *pause);
        last_row = pause->row;
    }
    return last_row;
}

static void read_pauses(KymoChanges *self, KymoTrace *trace, const KymoChanges *earlier,
                        GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        kymo_trace_get_database(trace),
        "SELECT pid, ts, end_ts, rowid FROM main.pauses WHERE rowid > ? ORDER BY rowid", error);
    if (row == NULL)
        return;
    sqlite3_bind_int64(
        row, 1, earlier ? keep_settled_pauses(self->pauses, earlier->pauses, info->start_ns) : 0);
    while (kymo_db_step(row, error)) {
        KymoPause pause = {sqlite3_column_int(row, 0), time_at(row, 1), time_at(row, 2),
                           sqlite3_column_int64(row, 3),
                           sqlite3_column_type(row, 2) == SQLITE_NULL};
        pause.end_ns = MAX(pause.lasts ? info->end_ns : pause.end_ns, pause.start_ns);
        g_array_append_val(self->pauses, pause);
    }
}

KymoChanges *kymo_changes_read(KymoTrace *trace, const KymoChanges *earlier, GError **error)
{
    g_autoptr(KymoChanges) self = g_new0(KymoChanges, 1);
    GError *failure = NULL;
    self->pauses = g_array_new(FALSE, FALSE, sizeof(KymoPause));
    read_flags(self, trace, earlier, &failure);
    if (failure == NULL)
        read_pauses(self, trace, earlier, &failure);
    if (failure == NULL)
        return g_steal_pointer(&self);
    g_propagate_error(error, failure);
    return NULL;
}

void kymo_changes_free(KymoChanges *changes)
{
    g_array_unref(changes->flags);
    g_array_unref(changes->pauses);
    g_free(changes);
}

char *kymo_some_describe(const KymoSome *some, const KymoTraceInfo *info)
{
    GString *text = g_string_new(NULL);
    for (gint64 i = 0; i < MIN(some->count, KYMO_NAMED_DESCRIPTORS); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               info->descriptors[some->ids[i]].name);
    if (some->count > KYMO_NAMED_DESCRIPTORS) {
        g_autofree char *more = kymo_format_count(some->count - KYMO_NAMED_DESCRIPTORS);
        g_string_append_printf(text, " and %s more", more);
    }
    return g_string_free(text, FALSE);
}

char *kymo_flag_change_describe(const KymoFlagChange *change, const KymoTraceInfo *info)
{
    return change->rule ? g_strdup(change->rule) : kymo_some_describe(&change->changed, info);
}
