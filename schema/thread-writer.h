/* Writes one thread's pages, with their summaries and long blocks. */
#pragma once

#include "schema/draft.h"
#include "schema/writer.h"

typedef struct KymoThreadWriter KymoThreadWriter;

KymoThreadWriter *kymo_thread_writer_new(KymoWriter *writer, guint32 process, int pid, int tid,
                                         const char *name);

/* The same for a layer of the thread whose process, pid, tid and name owner gives. */
KymoThreadWriter *kymo_thread_writer_new_in_layer(KymoWriter *writer, KymoLayer layer,
                                                  const KymoThread *owner);

/* Goes on with a thread that was not closed. NULL if there is none such. */
KymoThreadWriter *kymo_thread_writer_resume(KymoWriter *writer, guint32 thread);

void kymo_thread_writer_free(KymoThreadWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoThreadWriter, kymo_thread_writer_free)

const KymoThread *kymo_thread_writer_get_thread(const KymoThreadWriter *self);
guint32 kymo_thread_writer_count_open(const KymoThreadWriter *self);
void kymo_thread_writer_rename(KymoThreadWriter *self, const char *name);

/* Writes and empties the draft. Its ops must nest, going on from the blocks that are open, and a
 * time before the last one written is moved up to that. */
void kymo_thread_writer_write(KymoThreadWriter *self, KymoDraft *draft);

/* Ends the blocks that are still open at end_ns, as unfinished. The draft must be empty. */
void kymo_thread_writer_close(KymoThreadWriter *self, KymoDraft *draft, gint64 end_ns);
