#include "sdk/recorder/tasks.h"

#include "schema/flight.h"
#include "sdk/recorder/stacks.h"

enum { KEPT_PROCESSES = 64 };

static void process_free(gpointer data)
{
    KymoTaskGroup *process = data;
    g_array_unref(process->mappings);
    g_free(process);
}

static void thread_free(gpointer data)
{
    KymoTask *thread = data;
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
        g_clear_pointer(&thread->layers[layer], kymo_layer_writer_free);
    g_free(thread);
}

void kymo_tasks_init(KymoTasks *self, KymoWriter *writer, KymoDraft *draft)
{
    *self = (KymoTasks){.writer = writer,
                        .draft = draft,
                        .processes = g_hash_table_new_full(NULL, NULL, NULL, process_free),
                        .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                        .on_cpus = g_array_new(FALSE, TRUE, sizeof(guint32))};
}

void kymo_tasks_clear(KymoTasks *self)
{
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->processes);
    g_array_unref(self->on_cpus);
}

KymoTaskGroup *kymo_tasks_get_process(KymoTasks *self, int pid, gint64 time_ns)
{
    KymoTaskGroup *process = g_hash_table_lookup(self->processes, GINT_TO_POINTER(pid));
    if (process == NULL) {
        process = g_new(KymoTaskGroup, 1);
        *process =
            (KymoTaskGroup){.pid = pid, .start_ns = time_ns, .mappings = kymo_mappings_new()};
        g_hash_table_insert(self->processes, GINT_TO_POINTER(pid), process);
    }
    return process;
}

KymoTask *kymo_tasks_find_thread(const KymoTasks *self, int tid)
{
    return g_hash_table_lookup(self->threads, GINT_TO_POINTER(tid));
}

KymoTask *kymo_tasks_get_thread(KymoTasks *self, int pid, int tid, gint64 time_ns)
{
    KymoTask *thread = kymo_tasks_find_thread(self, tid);
    if (thread == NULL) {
        thread = g_new(KymoTask, 1);
        *thread = (KymoTask){.tid = tid,
                             .process = kymo_tasks_get_process(self, pid, time_ns),
                             .ready_since_ns = KYMO_NOT_SEEN};
        thread->process->n_threads++;
        g_hash_table_insert(self->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

void kymo_tasks_rename(KymoTasks *self, KymoTask *thread, const char *name)
{
    KymoTaskGroup *process = thread->process;
    g_strlcpy(thread->name, name, sizeof thread->name);
    if (thread->tid != process->pid)
        return;
    g_strlcpy(process->name, name, sizeof process->name);
    g_autofree char *valid = g_utf8_make_valid(process->name, -1);
    if (process->row != 0 && !process->is_client)
        KYMO_WRITE(self->writer, "UPDATE main.processes SET name = ? WHERE id = ?",
                   KYMO_STRING(valid), KYMO_INT(process->row));
}

void kymo_tasks_write_layer(KymoTasks *self, KymoTask *thread, KymoLayer layer, gboolean is_last)
{
    KymoTaskGroup *process = thread->process;
    if (process->row == 0 && kymo_layer_writer_get_oldest(thread->layers[layer]) == G_MAXINT64)
        return;
    if (process->row == 0) {
        g_autofree char *name = g_utf8_make_valid(process->name, -1);
        process->row =
            kymo_writer_place_process(self->writer, KEPT_PROCESSES, &self->process_cursor,
                                      process->pid, name, process->start_ns);
    }
    g_autofree char *name = g_utf8_make_valid(thread->name, -1);
    KymoThread owner = {
        .process = process->row, .pid = process->pid, .tid = thread->tid, .name = name};
    kymo_layer_writer_write(thread->layers[layer], self->writer, self->draft, &owner, is_last);
    self->has_written = TRUE;
}

KymoLayerWriter *kymo_tasks_get_layer(KymoTasks *self, KymoTask *thread, KymoLayer layer)
{
    if (thread->layers[layer] == NULL)
        thread->layers[layer] = kymo_layer_writer_new(layer);
    else if (kymo_layer_writer_is_full(thread->layers[layer]))
        kymo_tasks_write_layer(self, thread, layer, FALSE);
    return thread->layers[layer];
}

static guint32 add_state(KymoTasks *self, KymoKind kind, const char *name, gint32 color)
{
    return kymo_writer_add_descriptor(
        self->writer,
        &(KymoDescriptor){.kind = kind, .name = name, .file = "", .color = color, .enabled = TRUE});
}

guint32 kymo_tasks_running_on(KymoTasks *self, guint32 number)
{
    static const gint32 greens[] = {0x2ec27e, 0x8ff0a4, 0x1c9a8c, 0x7fd4c1};
    if (number >= self->on_cpus->len)
        g_array_set_size(self->on_cpus, number + 1);
    guint32 *descriptor = &g_array_index(self->on_cpus, guint32, number);
    if (*descriptor == 0) {
        g_autofree char *name = g_strdup_printf(KYMO_CPU_PREFIX "%u", number);
        *descriptor =
            add_state(self, KYMO_KIND_ON_CPU, name, greens[number % G_N_ELEMENTS(greens)]);
    }
    return *descriptor;
}

guint32 kymo_tasks_off_cpu(KymoTasks *self, gboolean is_preempted)
{
    guint32 *descriptor = is_preempted ? &self->preempted : &self->sleeping;
    if (*descriptor == 0)
        *descriptor = add_state(self, KYMO_KIND_OFF_CPU, is_preempted ? KYMO_PREEMPTED : "sleeping",
                                is_preempted ? 0xff7800 : 0xc0bfbc);
    return *descriptor;
}

void kymo_tasks_set_state(KymoTasks *self, KymoTask *thread, guint32 descriptor, gint64 time_ns)
{
    guint32 shown = kymo_tasks_is_paused(self, thread) ? 0 : descriptor;
    kymo_layer_writer_set_state(kymo_tasks_get_layer(self, thread, KYMO_LAYER_SWITCHES), shown,
                                shown != 0 && shown != self->sleeping && shown != self->preempted,
                                time_ns);
    thread->state = descriptor;
    thread->ready_since_ns = KYMO_NOT_SEEN;
}

static void end_state(KymoTasks *self, KymoTask *thread, gint64 time_ns)
{
    if (thread->ready_since_ns != KYMO_NOT_SEEN)
        kymo_tasks_set_state(self, thread, kymo_tasks_running_on(self, thread->cpu),
                             thread->ready_since_ns);
    if (thread->layers[KYMO_LAYER_SWITCHES] != NULL)
        kymo_tasks_set_state(self, thread, 0, time_ns);
}

void kymo_tasks_end_all_states(KymoTasks *self, gint64 time_ns)
{
    GHashTableIter each;
    gpointer thread;
    for (g_hash_table_iter_init(&each, self->threads);
         g_hash_table_iter_next(&each, NULL, &thread);)
        end_state(self, thread, time_ns);
}

void kymo_tasks_end_thread(KymoTasks *self, KymoTask *thread, gint64 time_ns)
{
    KymoTaskGroup *process = thread->process;
    end_state(self, thread, time_ns);
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
        if (thread->layers[layer] != NULL)
            kymo_tasks_write_layer(self, thread, layer, TRUE);
    g_hash_table_remove(self->threads, GINT_TO_POINTER(thread->tid));
    if (--process->n_threads > 0)
        return;
    if (process->row != 0 && !process->is_client)
        KYMO_WRITE(self->writer, "UPDATE main.processes SET end_ts = ? WHERE id = ?",
                   KYMO_INT(time_ns), KYMO_INT(process->row));
    g_hash_table_remove(self->processes, GINT_TO_POINTER(process->pid));
}

void kymo_tasks_set_paused(KymoTasks *self, KymoTaskGroup *process, gboolean is_paused,
                           gint64 time_ns)
{
    gboolean *flag = process ? &process->is_paused : &self->is_paused;
    if (*flag == is_paused)
        return;
    *flag = is_paused;
    g_autoptr(GList) threads = g_hash_table_get_values(self->threads);
    for (const GList *each = threads; each != NULL; each = each->next) {
        KymoTask *thread = each->data;
        if (process != NULL && thread->process != process)
            continue;
        if (thread->ready_since_ns != KYMO_NOT_SEEN)
            kymo_tasks_set_state(self, thread, kymo_tasks_running_on(self, thread->cpu), time_ns);
        else if (thread->state != 0)
            kymo_tasks_set_state(self, thread, thread->state, time_ns);
    }
}
