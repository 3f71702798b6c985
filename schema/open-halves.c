#include "schema/open-halves.h"

#include <string.h>

enum { MOST_BYTES = 16 << 20, MOST_NOTE_BYTES = 1 << 20 };

/* How far a search goes in memory, before the table's index takes over. */
enum { MOST_STEPS = 1024 };

/* MOST_BYTES bounds the halves in memory, so this many will do. A GHashTable, which tidies up after
 * every few removals, took as long as all the rest of pairing. */
enum { N_BUCKETS = 65521 };

struct KymoOpenHalves {
    KymoWriter *writer;
    KymoHalf **buckets; /* each is a chain, newest first */
    gsize bytes;
    gint64 n_serials, n_stored;
    gboolean has_table;
};

static void half_free(KymoHalf *half)
{
    g_clear_pointer(&half->notes, g_byte_array_unref);
    g_free(half);
}

gboolean kymo_half_add_note(KymoHalf *half, KymoArg note)
{
    if (half->notes == NULL)
        half->notes = g_byte_array_new();
    if (half->notes->len > MOST_NOTE_BYTES)
        return FALSE;
    g_byte_array_append(half->notes, (guint8 *)&note, sizeof note);
    if (note.value.type == KYMO_VALUE_TEXT)
        g_byte_array_append(half->notes, (guint8 *)note.value.text, strlen(note.value.text) + 1);
    return TRUE;
}

gboolean kymo_half_next_note(const KymoHalf *half, gsize *offset, KymoArg *note)
{
    if (*offset >= half->notes->len)
        return FALSE;
    memcpy(note, half->notes->data + *offset, sizeof *note);
    *offset += sizeof *note;
    if (note->value.type == KYMO_VALUE_TEXT) {
        note->value.text = (const char *)half->notes->data + *offset;
        *offset += strlen(note->value.text) + 1;
    }
    return TRUE;
}

/* A prime spreads pointers, and leaves ids that count up in neighbouring buckets. */
static KymoHalf **bucket_of(const KymoOpenHalves *self, guint32 name, guint64 id)
{
    return &self->buckets[(id + (guint64)name * 0x9e3779b9U) % N_BUCKETS];
}

KymoOpenHalves *kymo_open_halves_new(KymoWriter *writer)
{
    KymoOpenHalves self = {.writer = writer, .buckets = g_new0(KymoHalf *, N_BUCKETS)};
    return g_memdup2(&self, sizeof self);
}

static void store_chain(KymoOpenHalves *self, KymoHalf *newest)
{
    for (KymoHalf *half = newest, *older; half != NULL; half = older) {
        older = half->older;
        KYMO_WRITE(self->writer, "INSERT INTO main.open_halves VALUES (?, ?, ?, ?, ?, ?)",
                   KYMO_INT(half->serial), KYMO_INT(half->name),
                   KYMO_INT((gint64)half->interval.id), KYMO_INT(half->process),
                   KYMO_BLOB(half, sizeof *half),
                   half->notes ? KYMO_BLOB(half->notes->data, half->notes->len) : KYMO_NULL);
        self->n_stored++;
        half_free(half);
    }
}

static void store_all(KymoOpenHalves *self)
{
    static const char *const steps[] = {
        "CREATE TABLE main.open_halves (seq INTEGER PRIMARY KEY, name, id, process, half, notes)",
        "CREATE INDEX main.halves_of_process ON open_halves (id, name, process)",
        "CREATE INDEX main.halves_of_any ON open_halves (id, name)",
    };
    if (self->bytes == 0)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(steps) && !self->has_table; i++)
        kymo_writer_run(self->writer, steps[i], NULL, 0);
    self->has_table = TRUE;
    for (gsize i = 0; i < N_BUCKETS; i++)
        store_chain(self, g_steal_pointer(&self->buckets[i]));
    self->bytes = 0;
}

void kymo_open_halves_free(KymoOpenHalves *self)
{
    store_all(self);
    if (self->has_table)
        kymo_writer_run(self->writer, "DROP TABLE main.open_halves", NULL, 0);
    g_free((gpointer)self->buckets);
    g_free(self);
}

void kymo_open_halves_put(KymoOpenHalves *self, KymoHalf *half)
{
    half->serial = ++self->n_serials;
    KymoHalf **bucket = bucket_of(self, half->name, half->interval.id);
    half->older = *bucket;
    *bucket = half;
    self->bytes += kymo_half_measure(half);
    if (self->bytes > MOST_BYTES)
        store_all(self);
}

static void read_half(sqlite3_stmt *row, gpointer result)
{
    KymoHalf *half = *(KymoHalf **)result =
        g_memdup2(sqlite3_column_blob(row, 0), sizeof(KymoHalf));
    const guint8 *notes = sqlite3_column_blob(row, 1);
    half->notes =
        notes ? g_byte_array_append(g_byte_array_new(), notes, sqlite3_column_bytes(row, 1)) : NULL;
}

static KymoHalf *take_stored(KymoOpenHalves *self, const char *sql, const KymoParameter *parameters,
                             gsize n_parameters)
{
    KymoHalf *half = NULL;
    if (self->n_stored > 0)
        kymo_writer_select(self->writer, read_half, (gpointer)&half, sql, parameters, n_parameters);
    if (half != NULL) {
        KYMO_WRITE(self->writer, "DELETE FROM main.open_halves WHERE seq = ?",
                   KYMO_INT(half->serial));
        self->n_stored--;
    }
    return half;
}

static KymoHalf *unlink_half(KymoOpenHalves *self, KymoHalf **link)
{
    KymoHalf *half = *link;
    *link = half->older;
    self->bytes -= kymo_half_measure(half);
    return half;
}

KymoHalf *kymo_open_halves_take(KymoOpenHalves *self, guint32 name, guint64 id, guint32 process)
{
    KymoHalf **newest = NULL;
    int n_steps = 0;
    for (KymoHalf **link = bucket_of(self, name, id); *link != NULL; link = &(*link)->older) {
        if ((*link)->interval.id == id && (*link)->name == name) {
            if ((*link)->process == process)
                return unlink_half(self, link);
            newest = newest ? newest : link;
        }
        if (++n_steps == MOST_STEPS) {
            store_all(self);
            newest = NULL;
            break;
        }
    }
    KymoHalf *own = take_stored(
        self,
        "SELECT half, notes FROM main.open_halves WHERE id = ? AND name = ? AND process = ?"
        " ORDER BY seq DESC LIMIT 1",
        KYMO_PARAMETERS(KYMO_INT((gint64)id), KYMO_INT(name), KYMO_INT(process)));
    if (own != NULL || newest != NULL)
        return own ? own : unlink_half(self, newest);
    return take_stored(self,
                       "SELECT half, notes FROM main.open_halves WHERE id = ? AND name = ?"
                       " ORDER BY seq DESC LIMIT 1",
                       KYMO_PARAMETERS(KYMO_INT((gint64)id), KYMO_INT(name)));
}

KymoHalf *kymo_open_halves_take_oldest(KymoOpenHalves *self)
{
    store_all(self);
    return take_stored(self, "SELECT half, notes FROM main.open_halves ORDER BY seq LIMIT 1", NULL,
                       0);
}
