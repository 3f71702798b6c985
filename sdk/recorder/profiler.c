#include "sdk/recorder/profiler.h"

#include "sdk/recorder/kernel-files.h"
#include "sdk/recorder/perf-rings.h"
#include "sdk/recorder/stacks.h"
#include "sdk/recorder/tasks.h"

#include <signal.h>

/* A record may reach its ring a little after a later one has reached another CPU's. */
#define SETTLING_NS 2000000

struct KymoProfiler {
    KymoSpool *spool;
    KymoClients *clients;
    KymoWriter *writer;
    gint64 origin_ns;
    KymoPerfRings *rings; /* NULL until something is followed */
    KymoStacks *stacks;
    KymoTasks tasks;
    GArray *pause_changes; /* those that the records have not reached */
    guint n_changes_made;
    gint64 last_round_ns;
    gint64 n_lost;
    GArray *last_records_ns; /* by CPU */
};

typedef struct {
    gint64 time_ns;
    int pid;
    gboolean is_paused;
} PauseChange;

KymoProfiler *kymo_profiler_new(KymoSpool *spool, KymoClients *clients, KymoWriter *writer,
                                KymoDraft *draft, gint64 origin_ns)
{
    KymoProfiler *self = g_new(KymoProfiler, 1);
    *self = (KymoProfiler){.spool = spool,
                           .clients = clients,
                           .writer = writer,

                           .origin_ns = origin_ns,
                           .stacks = kymo_stacks_new(writer),
                           .pause_changes = g_array_new(FALSE, FALSE, sizeof(PauseChange)),
                           .last_records_ns = g_array_new(FALSE, TRUE, sizeof(gint64))};
    kymo_tasks_init(&self->tasks, writer, draft);
    return self;
}

void kymo_profiler_free(KymoProfiler *self)
{
    g_clear_pointer(&self->rings, kymo_perf_rings_free);
    kymo_tasks_clear(&self->tasks);
    g_array_unref(self->pause_changes);
    kymo_stacks_free(self->stacks);
    g_array_unref(self->last_records_ns);
    g_free(self);
}

static gint64 now(const KymoProfiler *self)
{
    return kymo_monotonic_ns() - self->origin_ns;
}

static gint64 *last_record_on(KymoProfiler *self, guint32 cpu)
{
    if (cpu >= self->last_records_ns->len)
        g_array_set_size(self->last_records_ns, cpu + 1);
    return &g_array_index(self->last_records_ns, gint64, cpu);
}

static void take_switch(KymoProfiler *self, KymoTask *thread, const KymoPerfRecord *record,
                        gint64 time_ns)
{
    gboolean is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    guint32 running = kymo_tasks_running_on(&self->tasks, record->origin.cpu);
    if (thread->ready_since_ns != KYMO_NOT_SEEN)
        kymo_tasks_set_state(&self->tasks, thread,
                             is_out ? running : kymo_tasks_off_cpu(&self->tasks, TRUE),
                             thread->ready_since_ns);
    kymo_tasks_set_state(
        &self->tasks, thread,
        is_out
            ? kymo_tasks_off_cpu(&self->tasks, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
            : running,
        time_ns);
}

static void take_sample(KymoProfiler *self, KymoTask *thread, const KymoPerfRecord *record,
                        gint64 time_ns)
{
    /* The chain's length and addresses; the size of the stack's top, that, and how much is real. */
    const guint64 *words = record->words, *top = words + 1 + words[0];
    KymoRawStack raw = {words + 1, words[0], top + 1, top[0] > 0 ? top[1 + top[0] / 8] / 8 : 0,
                        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER};
    for (; raw.n_chain > 0 && raw.chain[0] >= (guint64)PERF_CONTEXT_MAX; raw.n_chain--)
        raw.chain++;
    const GArray *frames = kymo_stacks_name(self->stacks, thread->process->mappings, &raw);
    kymo_layer_writer_add_sample(kymo_tasks_get_layer(&self->tasks, thread, KYMO_LAYER_SAMPLES),
                                 (const guint32 *)frames->data, frames->len, time_ns);
}

typedef struct {
    gint32 pid, parent_pid, tid, parent_tid;
} KinRecord;

/* Each layer's event tells of a birth, so it may be heard twice. */
static void take_birth(KymoProfiler *self, const KinRecord *task, gint64 time_ns)
{
    KymoTask *thread = kymo_tasks_find_thread(&self->tasks, task->tid);
    if (thread != NULL && thread->has_run)
        kymo_tasks_end_thread(&self->tasks, thread,
                              time_ns); /* the one that had its id ended unseen */
    const KymoTaskGroup *old =
        g_hash_table_lookup(self->tasks.processes, GINT_TO_POINTER(task->tid));
    if (old != NULL && old->n_threads == 0 && old->start_ns < time_ns)
        g_hash_table_remove(self->tasks.processes,
                            GINT_TO_POINTER(task->tid)); /* and so did a process */
    thread = kymo_tasks_get_thread(&self->tasks, task->pid, task->tid, time_ns);
    const KymoTask *parent = kymo_tasks_find_thread(&self->tasks, task->parent_tid);
    if (parent == NULL)
        return;
    kymo_tasks_rename(&self->tasks, thread, parent->name);
    if (parent->process == thread->process)
        return;
    g_array_unref(thread->process->mappings);
    thread->process->mappings = g_array_copy(parent->process->mappings);
    thread->process->is_paused = parent->process->is_paused;
    memcpy(thread->process->is_followed, parent->process->is_followed,
           sizeof parent->process->is_followed);
}

static void add_loss(KymoProfiler *self, gint64 count, gint64 start_ns, gint64 end_ns)
{
    self->n_lost += count;
    kymo_writer_add_loss(self->writer, 0, 0, start_ns, end_ns, count,
                         "the kernel's buffer for context switches and samples was full");
    /* Any thread's switch may be among them: its state is unknown until its next. */
    kymo_tasks_end_all_states(&self->tasks, start_ns);
}

static void make_pause_changes(KymoProfiler *self, gint64 until_ns)
{
    for (; self->n_changes_made < self->pause_changes->len; self->n_changes_made++) {
        const PauseChange *change =
            &g_array_index(self->pause_changes, PauseChange, self->n_changes_made);
        if (change->time_ns > until_ns)
            break;
        kymo_tasks_set_paused(&self->tasks,
                              kymo_tasks_get_process(&self->tasks, change->pid, change->time_ns),
                              change->is_paused, change->time_ns);
    }
}

static void take_record(const KymoPerfRecord *record, gpointer data)
{
    KymoProfiler *self = data;
    const KymoPerfOrigin *origin = &record->origin;
    const guint64 *words = record->words;
    gint64 time_ns = origin->time_ns - self->origin_ns;
    KymoTask *thread = NULL;
    make_pause_changes(self, time_ns);
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SAMPLE:
        thread = kymo_tasks_get_thread(&self->tasks, origin->pid, origin->tid, time_ns);
        thread->has_run = TRUE;
        if (record->type == PERF_RECORD_SWITCH)
            take_switch(self, thread, record, time_ns);
        else if (!kymo_tasks_is_paused(&self->tasks, thread))
            take_sample(self, thread, record, time_ns);
        break;
    case PERF_RECORD_MMAP:
        kymo_stacks_add_mapping(
            self->stacks, kymo_tasks_get_process(&self->tasks, origin->pid, time_ns)->mappings,
            words[1], words[2], words[3], (const char *)(words + 4));
        break;
    case PERF_RECORD_COMM: /* one thread may name another */
        thread = kymo_tasks_get_thread(&self->tasks, ((const gint32 *)words)[0],
                                       ((const gint32 *)words)[1], time_ns);
        kymo_tasks_rename(&self->tasks, thread, (const char *)(words + 1));
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
            g_array_set_size(thread->process->mappings, 0);
            kymo_tasks_set_paused(&self->tasks, thread->process, FALSE, time_ns);
        }
        break;
    case PERF_RECORD_FORK:
        take_birth(self, (const KinRecord *)words, time_ns);
        break;
    case PERF_RECORD_EXIT:
        if ((thread = kymo_tasks_find_thread(&self->tasks, ((const KinRecord *)words)->tid)) !=
            NULL)
            kymo_tasks_end_thread(&self->tasks, thread, time_ns);
        break;
    case PERF_RECORD_LOST:
        add_loss(self, (gint64)words[1], *last_record_on(self, origin->cpu), time_ns);
        break;
    case PERF_RECORD_THROTTLE:
        kymo_writer_add_loss(
            self->writer, origin->pid, origin->tid, time_ns, time_ns, 1,
            "the kernel throttled sampling; see kernel.perf_event_max_sample_rate");
        break;
    default:
        break;
    }
    *last_record_on(self, origin->cpu) = time_ns;
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    gint64 first = ((const PauseChange *)a)->time_ns, second = ((const PauseChange *)b)->time_ns;
    return (first > second) - (first < second);
}

static void read_until(KymoProfiler *self, gint64 monotonic_ns)
{
    g_array_sort(self->pause_changes, compare_changes);
    if (self->rings != NULL)
        kymo_perf_rings_read(self->rings, monotonic_ns, take_record, self);
    make_pause_changes(self, monotonic_ns - self->origin_ns);
    g_array_remove_range(self->pause_changes, 0, self->n_changes_made);
    self->n_changes_made = 0;
}

static void take_clients_rows(KymoProfiler *self)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (client->process == 0 || client->is_written || !client->is_watched)
            continue;
        KymoTaskGroup *process = kymo_tasks_get_process(&self->tasks, client->pid, now(self));
        process->row = client->process;
        process->is_client = TRUE;
    }
}

/* Takes every record so far, and returns the time. */
static gint64 catch_up(KymoProfiler *self)
{
    gint64 time_ns = now(self);
    if (self->rings != NULL) {
        take_clients_rows(self);
        read_until(self, time_ns + self->origin_ns);
    }
    return time_ns;
}

static int list_thread(int tid, void *tids)
{
    g_array_append_val(tids, tid);
    return 0;
}

/* The records only tell of changes, so the thread's name and state are looked up. */
static void meet_thread(KymoProfiler *self, KymoLayer layer, int pid, int tid)
{
    enum { CPU_FIELD = 36 };
    gint64 time_ns = now(self);
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/stat", pid, tid), *name = NULL;
    g_auto(GStrv) fields = kymo_kernel_file_stat(path, &name);
    if (fields == NULL || g_strv_length(fields) <= CPU_FIELD)
        return;
    KymoTask *thread = kymo_tasks_get_thread(&self->tasks, pid, tid, time_ns);
    kymo_tasks_rename(&self->tasks, thread, name);
    thread->cpu = g_ascii_strtoull(fields[CPU_FIELD], NULL, 10);
    if (layer == KYMO_LAYER_SWITCHES && *fields[0] == 'R')
        thread->ready_since_ns = time_ns;
    else if (layer == KYMO_LAYER_SWITCHES)
        kymo_tasks_set_state(&self->tasks, thread, kymo_tasks_off_cpu(&self->tasks, FALSE),
                             time_ns);
}

static int follow(KymoProfiler *self, KymoLayer layer, int pid)
{
    int result = self->rings ? 0 : kymo_perf_rings_new(self->spool, &self->rings);
    if (result != 0)
        return result;
    /* It may have inherited the events just now. */
    KymoTaskGroup *process = kymo_tasks_get_process(&self->tasks, pid, catch_up(self));
    if (process->is_followed[layer])
        return 0;
    /* All are listed before any is followed, or a new thread could be followed twice. */
    g_autoptr(GArray) tids = g_array_new(FALSE, FALSE, sizeof(int));
    result = kymo_for_each_thread(pid, list_thread, tids);
    for (guint i = 0; i < tids->len && result == 0; i++) {
        result = kymo_perf_rings_follow(self->rings, layer, g_array_index(tids, int, i));
        if (result == 0)
            meet_thread(self, layer, pid, g_array_index(tids, int, i));
        else if (result == -ESRCH)
            result = 0;
    }
    if (layer == KYMO_LAYER_SAMPLES)
        kymo_stacks_read_mappings(self->stacks, process->mappings, pid);
    process->is_followed[layer] = result == 0;
    return result;
}

int kymo_profiler_follow(KymoProfiler *self, KymoLayer layer, int pid)
{
    KymoPerfPlan *plan = &self->spool->perf;
    int result = follow(self, layer, pid);
    if (result == 0)
        atomic_store(&plan->has_layers, TRUE);
    else
        kymo_plan_fail(plan,
                       layer == KYMO_LAYER_SAMPLES ? KYMO_PLANNED_SAMPLES : KYMO_PLANNED_SWITCHES,
                       result);
    return result;
}

guint32 kymo_profiler_hand_over(KymoProfiler *self, int pid, const char *name)
{
    KymoTaskGroup *process = g_hash_table_lookup(self->tasks.processes, GINT_TO_POINTER(pid));
    if (process == NULL || process->row == 0 || process->is_client)
        return 0;
    process->is_client = TRUE;
    KYMO_WRITE(self->writer, "UPDATE main.processes SET name = ? WHERE id = ?", KYMO_STRING(name),
               KYMO_INT(process->row));
    return process->row;
}

void kymo_profiler_stop_switches(KymoProfiler *self)
{
    if (self->rings == NULL)
        return;
    gint64 time_ns = now(self);
    kymo_perf_rings_drop(self->rings, KYMO_LAYER_SWITCHES);
    catch_up(self);
    kymo_tasks_end_all_states(&self->tasks, time_ns);
    g_autoptr(GList) threads = g_hash_table_get_values(self->tasks.threads);
    for (const GList *each = threads; each != NULL; each = each->next) {
        KymoTask *thread = each->data;
        thread->process->is_followed[KYMO_LAYER_SWITCHES] = FALSE;
        if (syscall(SYS_tgkill, thread->process->pid, thread->tid, 0) != 0 && errno == ESRCH)
            kymo_tasks_end_thread(&self->tasks, thread,
                                  time_ns); /* it ended while nothing was followed */
    }
}

void kymo_profiler_set_paused(KymoProfiler *self, gboolean is_paused)
{
    gint64 time_ns = catch_up(self);
    kymo_tasks_set_paused(&self->tasks, NULL, is_paused, time_ns);
}

void kymo_profiler_add_pause_change(KymoProfiler *self, int pid, gboolean is_paused, gint64 time_ns)
{
    g_array_append_vals(self->pause_changes, &(PauseChange){time_ns, pid, is_paused}, 1);
}

gboolean kymo_profiler_is_following(const KymoProfiler *self)
{
    return self->rings != NULL;
}

gboolean kymo_profiler_round(KymoProfiler *self, gint64 most_wait_ns)
{
    self->tasks.has_written = FALSE;

    if (self->rings == NULL) {
        read_until(self, G_MAXINT64);
        return FALSE;
    }
    take_clients_rows(self);
    /* A process that ended before the last round has been seen by now, if it ever joined. */
    gint64 round_ns = kymo_monotonic_ns();
    gint64 until_ns =
        most_wait_ns > 0 ? MIN(self->last_round_ns, round_ns - SETTLING_NS) : round_ns;
    self->last_round_ns = round_ns;
    read_until(self, until_ns);

    gint64 due_ns = round_ns - self->origin_ns - most_wait_ns;
    GHashTableIter each;
    gpointer value;
    for (g_hash_table_iter_init(&each, self->tasks.threads);
         g_hash_table_iter_next(&each, NULL, &value);) {
        KymoTask *thread = value;
        for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
            if (thread->layers[layer] &&
                kymo_layer_writer_get_oldest(thread->layers[layer]) <= due_ns)
                kymo_tasks_write_layer(&self->tasks, thread, layer, FALSE);
    }
    if (self->tasks.has_written)
        kymo_stacks_note_gaps(self->stacks);
    return self->tasks.has_written;
}

void kymo_profiler_finish(KymoProfiler *self, gint64 end_ns)
{
    if (self->rings == NULL)
        return;
    gint64 unsaid = kymo_perf_rings_count_lost(self->rings);
    read_until(self, end_ns + self->origin_ns);
    unsaid -= self->n_lost;
    gint64 quiet_since_ns = end_ns;
    for (guint i = 0; i < self->last_records_ns->len; i++)
        quiet_since_ns = MIN(quiet_since_ns, *last_record_on(self, i));
    if (unsaid > 0)
        add_loss(self, unsaid, quiet_since_ns, end_ns);
    g_autoptr(GList) threads = g_hash_table_get_values(self->tasks.threads);
    for (const GList *each = threads; each != NULL; each = each->next)
        kymo_tasks_end_thread(&self->tasks, each->data, end_ns);
    kymo_stacks_note_gaps(self->stacks);
}
