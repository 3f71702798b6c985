/* Writes a trace. Everything goes into one transaction until the next commit. After a failure,
 * writes do nothing and the commit reports it.
 *
 * Several threads may write pages and run statements at once, each for its own KymoThreadWriter.
 * The other functions must not run beside anything else. */
#pragma once

#include "schema/database.h"
#include "schema/model.h"

typedef struct KymoWriter KymoWriter;

/* path must be an empty file. */
KymoWriter *kymo_writer_create(const char *path, GError **error);

/* Goes on with a trace that was not finished. */
KymoWriter *kymo_writer_resume(const char *path, GError **error);

/* Drops what was not committed. */
void kymo_writer_free(KymoWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoWriter, kymo_writer_free)

gboolean kymo_writer_commit(KymoWriter *writer, GError **error);

/* Runs a statement; sql must be a literal. */
#define KYMO_WRITE(writer, sql, ...) kymo_writer_run(writer, sql, KYMO_PARAMETERS(__VA_ARGS__))
void kymo_writer_run(KymoWriter *writer, const char *sql, const KymoParameter *parameters,
                     gsize n_parameters);

/* Calls use, which must not call the writer, for each row. Returns how many there were. */
typedef void (*KymoRowUser)(sqlite3_stmt *row, gpointer data);
gsize kymo_writer_select(KymoWriter *writer, KymoRowUser use, gpointer data, const char *sql,
                         const KymoParameter *parameters, gsize n_parameters);

/* Fills values from the first row, and leaves them alone if there is none. */
gboolean kymo_writer_select_numbers(KymoWriter *writer, gint64 *values, const char *sql,
                                    const KymoParameter *parameters, gsize n_parameters);

/* Makes the next commit fail, saying that the trace is damaged. */
void kymo_writer_set_damaged(KymoWriter *writer, const char *what);

sqlite3 *kymo_writer_get_database(KymoWriter *writer);

void kymo_writer_set_meta(KymoWriter *writer, const char *key, KymoParameter value);
gint64 kymo_writer_get_meta(KymoWriter *writer, const char *key, gint64 if_absent);

/* pid is 0 for a fact about the whole trace. One that is not given leaves an earlier one alone. */
void kymo_writer_set_environment(KymoWriter *writer, int pid, const char *section, const char *key,
                                 const char *value, gboolean is_given);

/* tid is 0 if the loss is not one thread's. */
void kymo_writer_add_loss(KymoWriter *writer, int pid, int tid, gint64 start_ns, gint64 end_ns,
                          gint64 count, const char *reason);

/* The same string for equal descriptors. (transfer full) */
char *kymo_descriptor_dup_identity(const KymoDescriptor *descriptor);

/* Returns its id, which is that of an equal one if there is one. id and name_id are ignored. */
guint32 kymo_writer_add_descriptor(KymoWriter *writer, const KymoDescriptor *descriptor);

/* By id, until the next one is added. count may be NULL. */
const KymoDescriptor *kymo_writer_get_descriptors(const KymoWriter *writer, guint32 *count);

guint32 kymo_writer_add_process(KymoWriter *writer, int pid, const char *name, gint64 start_ns);

/* Adds the row, and returns its id. */
guint32 kymo_writer_add_thread(KymoWriter *writer, const KymoThread *thread);

/* If the thread is closed and has no pages left, lets a later one take its row. */
void kymo_writer_offer_thread(KymoWriter *writer, guint32 thread);

/* After rows of threads have been removed, makes the next one follow the last. */
void kymo_writer_recount_threads(KymoWriter *writer);
