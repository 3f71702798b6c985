#include "viewer/analysis/losses.h"

static void reasons_clear(gpointer reasons)
{
    g_string_chunk_free(*(GStringChunk **)reasons);
}

void kymo_losses_free(KymoLosses *losses)
{
    g_array_unref(losses->rows);
    g_atomic_rc_box_release_full(losses->reasons, reasons_clear);
    g_free(losses);
}

static KymoLosses *losses_new(const KymoTraceInfo *info, const KymoLosses *earlier)
{
    KymoLosses *self = g_new(KymoLosses, 1);
    /* Rows go only when a flight recording moves its start, or when halves are paired. */
    if (earlier != NULL && earlier->kept_from_ns == info->start_ns && !info->finished) {
        *self = *earlier;
        g_array_ref(self->rows);
        self->reasons = g_atomic_rc_box_acquire(self->reasons);
        return self;
    }
    *self = (KymoLosses){g_array_new(FALSE, FALSE, sizeof(KymoLoss)),
                         g_atomic_rc_box_new(GStringChunk *), G_MININT64, info->start_ns};
    *self->reasons = g_string_chunk_new(256);
    return self;
}

static void add_row(KymoLosses *self, sqlite3_stmt *row, GArray *added)
{
    gint64 dur_ns = sqlite3_column_int64(row, 3);
    KymoLoss loss = {.pid = sqlite3_column_int(row, 0),
                     .tid = sqlite3_column_int(row, 1),
                     .start_ns = sqlite3_column_int64(row, 2),
                     .count = sqlite3_column_int64(row, 4),
                     .reason = kymo_db_keep_text(row, 5, *self->reasons, "")};
    if (__builtin_add_overflow(loss.start_ns, MAX(dur_ns, 0), &loss.end_ns))
        loss.end_ns = G_MAXINT64;
    self->last_rowid = MAX(self->last_rowid, sqlite3_column_int64(row, 6));
    gboolean was_skipped_by_import = loss.pid == 0 && loss.start_ns == 0 && dur_ns == 0;
    if (!was_skipped_by_import && !g_str_has_prefix(loss.reason, KYMO_SHORT_CALLS_REASON))
        g_array_append_val(added, loss);
}

static GArray *merge(const GArray *old, const GArray *added)
{
    GArray *all = g_array_sized_new(FALSE, FALSE, sizeof(KymoLoss), old->len + added->len);
    g_array_set_size(all, old->len + added->len);
    for (guint i = 0, j = 0; i + j < all->len;) {
        KymoLoss *next = &g_array_index(all, KymoLoss, i + j);
        gboolean takes_old =
            j == added->len || (i < old->len && g_array_index(old, KymoLoss, i).start_ns <=
                                                    g_array_index(added, KymoLoss, j).start_ns);
        *next = takes_old ? g_array_index(old, KymoLoss, i++) : g_array_index(added, KymoLoss, j++);
    }
    return all;
}

KymoLosses *kymo_losses_read(KymoTrace *trace, const KymoLosses *earlier, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(kymo_trace_get_database(trace),
                                                  "SELECT pid, tid, ts, dur, count, reason, rowid "
                                                  "FROM main.losses WHERE rowid > ? ORDER BY ts",
                                                  error);
    if (row == NULL)
        return NULL;
    g_autoptr(KymoLosses) self = losses_new(kymo_trace_get_info(trace), earlier);
    g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(KymoLoss));
    sqlite3_bind_int64(row, 1, self->last_rowid);
    GError *failure = NULL;
    while (kymo_db_step(row, &failure))
        add_row(self, row, added);
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return NULL;
    }
    if (added->len > 0) {
        g_autoptr(GArray) old = self->rows;
        self->rows = merge(old, added);
    }
    return g_steal_pointer(&self);
}
