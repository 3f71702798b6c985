#include "sdk/recorder/resume.h"

#include <string.h>

static KymoParameter key_of(KymoResumeKind kind, guint32 id)
{
    return KYMO_INT((gint64)kind << 32 | id);
}

/* An update of the same size rewrites only what has changed, which spares a deep stack. */
void kymo_resume_save(const KymoIntake *intake, KymoResumeKind kind, guint32 id, const void *state,
                      gsize size)
{
    KYMO_WRITE(intake->writer,
               "INSERT INTO resume VALUES (?1, ?2) ON CONFLICT DO UPDATE SET state = ?2",
               key_of(kind, id), KYMO_BLOB(state, (gint64)size));
}

void kymo_resume_forget(const KymoIntake *intake, KymoResumeKind kind, guint32 id)
{
    KYMO_WRITE(intake->writer, "DELETE FROM resume WHERE id = ?", key_of(kind, id));
}

static void copy_state(sqlite3_stmt *row, gpointer state)
{
    const void *blob = sqlite3_column_blob(row, 0);
    *(GBytes **)state = g_bytes_new(blob, sqlite3_column_bytes(row, 0));
}

GBytes *kymo_resume_dup(const KymoIntake *intake, KymoResumeKind kind, guint32 id)
{
    GBytes *state = NULL;
    if (intake->is_resumed)
        kymo_writer_select(intake->writer, copy_state, (gpointer)&state,
                           "SELECT state FROM resume WHERE id = ?",
                           KYMO_PARAMETERS(key_of(kind, id)));
    return state;
}

gboolean kymo_resume_load(const KymoIntake *intake, KymoResumeKind kind, guint32 id, void *state,
                          gsize size)
{
    g_autoptr(GBytes) saved = kymo_resume_dup(intake, kind, id);
    if (saved == NULL || g_bytes_get_size(saved) != size)
        return FALSE;
    memcpy(state, g_bytes_get_data(saved, NULL), size);
    return TRUE;
}
