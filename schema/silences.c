#include "schema/silences.h"

#include "schema/node.h"

/* Whom a silence is of: a pid, minus a descriptor's id, or everyone. */
enum { EVERYONE = 0 };

typedef struct {
    int subject;
    KymoSilence silence;
} Entry;

struct KymoSilences {
    GArray *entries; /* by their starts */
    guint n_passed;
    GHashTable *last;    /* by subject, the newest entry that has begun */
    GHashTable *dropped; /* by pid, the end of what a flight recording dropped */
};

static void add_entry(sqlite3_stmt *row, gpointer entries)
{
    Entry entry = {sqlite3_column_int(row, 0),
                   {sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)}};
    g_array_append_val(entries, entry);
}

static void add_dropped(sqlite3_stmt *row, gpointer dropped)
{
    gint64 end_ns = sqlite3_column_int64(row, 1);
    g_hash_table_insert(dropped, GINT_TO_POINTER(sqlite3_column_int(row, 0)),
                        g_memdup2(&end_ns, sizeof end_ns));
}

KymoSilences *kymo_silences_new(KymoWriter *writer)
{
    KymoSilences self = {.entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
                         .last = g_hash_table_new(NULL, NULL),
                         .dropped = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    kymo_writer_select(writer, add_entry, self.entries,
                       "SELECT subject, ts, end_ts FROM ("
                       " SELECT ifnull(pid, 0) AS subject, ts, end_ts, 'off' AS mode"
                       "  FROM main.pauses"
                       " UNION ALL SELECT -descriptor, ts,"
                       "  lead(ts) OVER (PARTITION BY descriptor ORDER BY ts, rowid), mode"
                       "  FROM main.flag_changes WHERE descriptor > 0)"
                       " WHERE mode GLOB 'off*' AND ts >= -?1 AND end_ts BETWEEN ts AND ?1"
                       " ORDER BY ts",
                       KYMO_PARAMETERS(KYMO_INT(KYMO_MAX_TIME_NS)));
    kymo_writer_select(writer, add_dropped, self.dropped,
                       "SELECT pid, max(ts + dur) FROM main.losses WHERE reason = ? GROUP BY pid",
                       KYMO_PARAMETERS(KYMO_STRING(KYMO_DROPPED_REASON)));
    return g_memdup2(&self, sizeof self);
}

void kymo_silences_free(KymoSilences *self)
{
    g_array_unref(self->entries);
    g_hash_table_unref(self->last);
    g_hash_table_unref(self->dropped);
    g_free(self);
}

gint64 kymo_silences_get_kept_start(const KymoSilences *self, int pid)
{
    const gint64 *end_ns = g_hash_table_lookup(self->dropped, GINT_TO_POINTER(pid));
    return end_ns != NULL ? *end_ns : G_MININT64;
}

KymoSilence kymo_silences_find_last(KymoSilences *self, int pid, guint32 descriptor, gint64 time_ns)
{
    for (; self->n_passed < self->entries->len; self->n_passed++) {
        Entry *entry = &g_array_index(self->entries, Entry, self->n_passed);
        if (entry->silence.from_ns > time_ns)
            break;
        g_hash_table_insert(self->last, GINT_TO_POINTER(entry->subject), entry);
    }
    const int subjects[] = {EVERYONE, pid, -(int)descriptor};
    const Entry *last = NULL;
    for (gsize i = 0; self->n_passed > 0 && i < G_N_ELEMENTS(subjects); i++) {
        const Entry *entry = g_hash_table_lookup(self->last, GINT_TO_POINTER(subjects[i]));
        if (entry != NULL && (last == NULL || entry->silence.to_ns > last->silence.to_ns))
            last = entry;
    }
    return last != NULL ? last->silence : (KymoSilence){0};
}
