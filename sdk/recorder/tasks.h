/* The threads and processes that the kernel reports on, and the layers that are written of them. */
#pragma once

#include "schema/layer-writer.h"

#define KYMO_NOT_SEEN G_MININT64

enum { KYMO_TASK_NAME_BYTES = 16 };

typedef struct {
    int pid;
    guint32 row;        /* 0 until it is needed */
    gboolean is_client; /* the row is a client's, which says when it ends */
    gboolean is_paused; /* by kymo_set_enabled() */
    gboolean is_followed[KYMO_LAYER_COUNT];
    char name[KYMO_TASK_NAME_BYTES];
    gint64 start_ns;
    guint n_threads;
    GArray *mappings;
} KymoTaskGroup;

typedef struct {
    int tid;
    KymoTaskGroup *process;
    char name[KYMO_TASK_NAME_BYTES];
    gboolean has_run;
    guint32 state; /* a descriptor, or 0 if that is unknown */
    /* It was running or ready when tracing began. Its first record tells which. */
    gint64 ready_since_ns;
    guint32 cpu;
    KymoLayerWriter *layers[KYMO_LAYER_COUNT];
} KymoTask;

typedef struct {
    KymoWriter *writer;
    KymoDraft *draft;
    GHashTable *processes, *threads; /* by pid and by tid */
    gboolean is_paused;
    gboolean has_written; /* a page, since this was cleared */
    guint32 process_cursor;
    GArray *on_cpus; /* these three are the descriptors of states, or 0 until they are needed */
    guint32 sleeping, preempted;
} KymoTasks;

/* It borrows writer and draft. */
void kymo_tasks_init(KymoTasks *self, KymoWriter *writer, KymoDraft *draft);
void kymo_tasks_clear(KymoTasks *self);

/* Those that "get" make what is not there yet. */
KymoTaskGroup *kymo_tasks_get_process(KymoTasks *self, int pid, gint64 time_ns);
KymoTask *kymo_tasks_find_thread(const KymoTasks *self, int tid);
KymoTask *kymo_tasks_get_thread(KymoTasks *self, int pid, int tid, gint64 time_ns);
void kymo_tasks_rename(KymoTasks *self, KymoTask *thread, const char *name);
void kymo_tasks_write_layer(KymoTasks *self, KymoTask *thread, KymoLayer layer, gboolean is_last);
KymoLayerWriter *kymo_tasks_get_layer(KymoTasks *self, KymoTask *thread, KymoLayer layer);

/* A state is a descriptor, or 0 for unknown. */
guint32 kymo_tasks_running_on(KymoTasks *self, guint32 number);
guint32 kymo_tasks_off_cpu(KymoTasks *self, gboolean is_preempted);
void kymo_tasks_set_state(KymoTasks *self, KymoTask *thread, guint32 descriptor, gint64 time_ns);
void kymo_tasks_end_all_states(KymoTasks *self, gint64 time_ns);

/* Writes the rest of it and frees it, and its process if it was the last. */
void kymo_tasks_end_thread(KymoTasks *self, KymoTask *thread, gint64 time_ns);

/* Of one process, or of all if that is NULL. Their states are still tracked, but not written. */
void kymo_tasks_set_paused(KymoTasks *self, KymoTaskGroup *process, gboolean is_paused,
                           gint64 time_ns);

static inline gboolean kymo_tasks_is_paused(const KymoTasks *self, const KymoTask *thread)
{
    return self->is_paused || thread->process->is_paused;
}
