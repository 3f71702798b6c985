/* Gathers one thread's switches or samples, and writes them as blocks. A time before the last one
 * given is moved up to that. */
#pragma once

#include "schema/thread-writer.h"

typedef struct KymoLayerWriter KymoLayerWriter;

KymoLayerWriter *kymo_layer_writer_new(KymoLayer layer);
void kymo_layer_writer_free(KymoLayerWriter *self);

/* Of switches: from now on the thread is as the descriptor says, or unknown if that is 0. */
void kymo_layer_writer_set_state(KymoLayerWriter *self, guint32 descriptor, gboolean is_on_cpu,
                                 gint64 time_ns);

/* Of samples: the frames are descriptors, innermost first, and at least one. */
void kymo_layer_writer_add_sample(KymoLayerWriter *self, const guint32 *frames, guint n_frames,
                                  gint64 time_ns);

/* The time of the oldest thing that is not written, or G_MAXINT64. */
gint64 kymo_layer_writer_get_oldest(const KymoLayerWriter *self);

/* It must then be written before it takes more. */
gboolean kymo_layer_writer_is_full(const KymoLayerWriter *self);

/* owner gives the process, pid, tid and name. The draft must be empty. */
void kymo_layer_writer_write(KymoLayerWriter *self, KymoWriter *writer, KymoDraft *draft,
                             const KymoThread *owner, gboolean is_last);
