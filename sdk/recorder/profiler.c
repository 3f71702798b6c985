#include "sdk/recorder/profiler.h"

#include "schema/flight.h"
#include "schema/layer-writer.h"
#include "sdk/recorder/perf-rings.h"
#include "sdk/recorder/stacks.h"

#include <signal.h>

/* A record may reach its ring a little after a later one has reached another CPU's. */
#define SETTLING_NS 2000000
#define NOT_SEEN G_MININT64

enum { KEPT_PROCESSES = 64, NAME_BYTES = 16 };

typedef struct {
    int pid;
    guint32 row;        /* 0 until it is needed */
    gboolean is_client; /* the row is a client's, which says when it ends */
    gboolean is_followed[KYMO_LAYER_COUNT];
    char name[NAME_BYTES];
    gint64 start_ns;
    guint n_threads;
    GArray *mappings;
} Process;

typedef struct {
    int tid;
    Process *process;
    char name[NAME_BYTES];
    gboolean has_run;
    guint32 state; /* a descriptor, or 0 if that is unknown */
    /* It was running or ready when tracing began. Its first record tells which. */
    gint64 ready_since_ns;
    guint32 cpu;
    KymoLayerWriter *layers[KYMO_LAYER_COUNT];
} Thread;

struct KymoProfiler {
    KymoSpool *spool;
    KymoClients *clients;
    KymoWriter *writer;
    gint64 origin_ns;
    KymoPerfRings *rings; /* NULL until something is followed */
    KymoStacks *stacks;
    KymoDraft *draft;
    gboolean is_paused;
    gboolean has_written; /* in this round */
    GHashTable *processes, *threads;
    guint32 process_cursor;
    gint64 last_round_ns;
    gint64 n_lost;
    GArray *cpus; /* of Cpu */
    guint32 sleeping, preempted;
};

typedef struct {
    guint32 descriptor;
    gint64 last_record_ns;
} Cpu;

static void process_free(gpointer data)
{
    Process *process = data;
    g_array_unref(process->mappings);
    g_free(process);
}

static void thread_free(gpointer data)
{
    Thread *thread = data;
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
        g_clear_pointer(&thread->layers[layer], kymo_layer_writer_free);
    g_free(thread);
}

KymoProfiler *kymo_profiler_new(KymoSpool *spool, KymoClients *clients, KymoWriter *writer,
                                KymoDraft *draft, gint64 origin_ns)
{
    KymoProfiler *self = g_new(KymoProfiler, 1);
    *self = (KymoProfiler){.spool = spool,
                           .clients = clients,
                           .writer = writer,
                           .draft = draft,
                           .origin_ns = origin_ns,
                           .stacks = kymo_stacks_new(writer),
                           .processes = g_hash_table_new_full(NULL, NULL, NULL, process_free),
                           .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                           .cpus = g_array_new(FALSE, TRUE, sizeof(Cpu))};
    return self;
}

void kymo_profiler_free(KymoProfiler *self)
{
    g_clear_pointer(&self->rings, kymo_perf_rings_free);
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->processes);
    kymo_stacks_free(self->stacks);
    g_array_unref(self->cpus);
    g_free(self);
}

static gint64 now(const KymoProfiler *self)
{
    return kymo_monotonic_ns() - self->origin_ns;
}

static Process *get_process(KymoProfiler *self, int pid, gint64 time_ns)
{
    Process *process = g_hash_table_lookup(self->processes, GINT_TO_POINTER(pid));
    if (process == NULL) {
        process = g_new(Process, 1);
        *process = (Process){.pid = pid, .start_ns = time_ns, .mappings = kymo_mappings_new()};
        g_hash_table_insert(self->processes, GINT_TO_POINTER(pid), process);
    }
    return process;
}

static Thread *find_thread(const KymoProfiler *self, int tid)
{
    return g_hash_table_lookup(self->threads, GINT_TO_POINTER(tid));
}

static Thread *get_thread(KymoProfiler *self, int pid, int tid, gint64 time_ns)
{
    Thread *thread = find_thread(self, tid);
    if (thread == NULL) {
        thread = g_new(Thread, 1);
        *thread = (Thread){
            .tid = tid, .process = get_process(self, pid, time_ns), .ready_since_ns = NOT_SEEN};
        thread->process->n_threads++;
        g_hash_table_insert(self->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

static void rename_thread(KymoProfiler *self, Thread *thread, const char *name)
{
    Process *process = thread->process;
    g_strlcpy(thread->name, name, sizeof thread->name);
    if (thread->tid != process->pid)
        return;
    g_strlcpy(process->name, name, sizeof process->name);
    g_autofree char *valid = g_utf8_make_valid(process->name, -1);
    if (process->row != 0 && !process->is_client)
        KYMO_WRITE(self->writer, "UPDATE main.processes SET name = ? WHERE id = ?",
                   KYMO_STRING(valid), KYMO_INT(process->row));
}

static void write_layer(KymoProfiler *self, Thread *thread, KymoLayer layer, gboolean is_last)
{
    Process *process = thread->process;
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

static KymoLayerWriter *get_layer(KymoProfiler *self, Thread *thread, KymoLayer layer)
{
    if (thread->layers[layer] == NULL)
        thread->layers[layer] = kymo_layer_writer_new(layer);
    else if (kymo_layer_writer_is_full(thread->layers[layer]))
        write_layer(self, thread, layer, FALSE);
    return thread->layers[layer];
}

static Cpu *get_cpu(KymoProfiler *self, guint32 number)
{
    if (number >= self->cpus->len)
        g_array_set_size(self->cpus, number + 1);
    return &g_array_index(self->cpus, Cpu, number);
}

static guint32 add_state(KymoProfiler *self, KymoKind kind, const char *name, gint32 color)
{
    return kymo_writer_add_descriptor(
        self->writer,
        &(KymoDescriptor){.kind = kind, .name = name, .file = "", .color = color, .enabled = TRUE});
}

static guint32 running_on(KymoProfiler *self, guint32 number)
{
    static const gint32 greens[] = {0x2ec27e, 0x8ff0a4, 0x1c9a8c, 0x7fd4c1};
    Cpu *cpu = get_cpu(self, number);
    if (cpu->descriptor == 0) {
        g_autofree char *name = g_strdup_printf(KYMO_CPU_PREFIX "%u", number);
        cpu->descriptor =
            add_state(self, KYMO_KIND_ON_CPU, name, greens[number % G_N_ELEMENTS(greens)]);
    }
    return cpu->descriptor;
}

static guint32 off_cpu(KymoProfiler *self, gboolean is_preempted)
{
    guint32 *descriptor = is_preempted ? &self->preempted : &self->sleeping;
    if (*descriptor == 0)
        *descriptor = add_state(self, KYMO_KIND_OFF_CPU, is_preempted ? KYMO_PREEMPTED : "sleeping",
                                is_preempted ? 0xff7800 : 0xc0bfbc);
    return *descriptor;
}

static void set_state(KymoProfiler *self, Thread *thread, guint32 descriptor, gint64 time_ns)
{
    guint32 shown = self->is_paused ? 0 : descriptor;
    kymo_layer_writer_set_state(get_layer(self, thread, KYMO_LAYER_SWITCHES), shown,
                                shown != 0 && shown != self->sleeping && shown != self->preempted,
                                time_ns);
    thread->state = descriptor;
    thread->ready_since_ns = NOT_SEEN;
}

static void end_state(KymoProfiler *self, Thread *thread, gint64 time_ns)
{
    if (thread->ready_since_ns != NOT_SEEN)
        set_state(self, thread, running_on(self, thread->cpu), thread->ready_since_ns);
    if (thread->layers[KYMO_LAYER_SWITCHES] != NULL)
        set_state(self, thread, 0, time_ns);
}

static void end_all_states(KymoProfiler *self, gint64 time_ns)
{
    GHashTableIter each;
    gpointer thread;
    for (g_hash_table_iter_init(&each, self->threads);
         g_hash_table_iter_next(&each, NULL, &thread);)
        end_state(self, thread, time_ns);
}

static void end_thread(KymoProfiler *self, Thread *thread, gint64 time_ns)
{
    Process *process = thread->process;
    end_state(self, thread, time_ns);
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
        if (thread->layers[layer] != NULL)
            write_layer(self, thread, layer, TRUE);
    g_hash_table_remove(self->threads, GINT_TO_POINTER(thread->tid));
    if (--process->n_threads > 0)
        return;
    if (process->row != 0 && !process->is_client)
        KYMO_WRITE(self->writer, "UPDATE main.processes SET end_ts = ? WHERE id = ?",
                   KYMO_INT(time_ns), KYMO_INT(process->row));
    g_hash_table_remove(self->processes, GINT_TO_POINTER(process->pid));
}

static void take_switch(KymoProfiler *self, Thread *thread, const KymoPerfRecord *record,
                        gint64 time_ns)
{
    gboolean is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    guint32 running = running_on(self, record->origin.cpu);
    if (thread->ready_since_ns != NOT_SEEN)
        set_state(self, thread, is_out ? running : off_cpu(self, TRUE), thread->ready_since_ns);
    set_state(self, thread,
              is_out ? off_cpu(self, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) : running,
              time_ns);
}

static void take_sample(KymoProfiler *self, Thread *thread, const KymoPerfRecord *record,
                        gint64 time_ns)
{
    /* The chain's length and addresses; the size of the stack's top, that, and how much is real. */
    const guint64 *words = record->words, *top = words + 1 + words[0];
    KymoRawStack raw = {words + 1, words[0], top + 1, top[0] > 0 ? top[1 + top[0] / 8] / 8 : 0,
                        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER};
    for (; raw.n_chain > 0 && raw.chain[0] >= (guint64)PERF_CONTEXT_MAX; raw.n_chain--)
        raw.chain++;
    const GArray *frames = kymo_stacks_name(self->stacks, thread->process->mappings, &raw);
    kymo_layer_writer_add_sample(get_layer(self, thread, KYMO_LAYER_SAMPLES),
                                 (const guint32 *)frames->data, frames->len, time_ns);
}

typedef struct {
    gint32 pid, parent_pid, tid, parent_tid;
} TaskRecord;

/* Each layer's event tells of a birth, so it may be heard twice. */
static void take_birth(KymoProfiler *self, const TaskRecord *task, gint64 time_ns)
{
    Thread *thread = find_thread(self, task->tid);
    if (thread != NULL && thread->has_run)
        end_thread(self, thread, time_ns); /* the one that had its id ended unseen */
    const Process *old = g_hash_table_lookup(self->processes, GINT_TO_POINTER(task->tid));
    if (old != NULL && old->n_threads == 0 && old->start_ns < time_ns)
        g_hash_table_remove(self->processes, GINT_TO_POINTER(task->tid)); /* and so did a process */
    thread = get_thread(self, task->pid, task->tid, time_ns);
    const Thread *parent = find_thread(self, task->parent_tid);
    if (parent == NULL)
        return;
    rename_thread(self, thread, parent->name);
    if (parent->process == thread->process)
        return;
    g_array_unref(thread->process->mappings);
    thread->process->mappings = g_array_copy(parent->process->mappings);
    memcpy(thread->process->is_followed, parent->process->is_followed,
           sizeof parent->process->is_followed);
}

static void add_loss(KymoProfiler *self, gint64 count, gint64 start_ns, gint64 end_ns)
{
    self->n_lost += count;
    kymo_writer_add_loss(self->writer, 0, 0, start_ns, end_ns, count,
                         "the kernel's buffer for context switches and samples was full");
    /* Any thread's switch may be among them: its state is unknown until its next. */
    end_all_states(self, start_ns);
}

static void take_record(const KymoPerfRecord *record, gpointer data)
{
    KymoProfiler *self = data;
    const KymoPerfOrigin *origin = &record->origin;
    const guint64 *words = record->words;
    gint64 time_ns = origin->time_ns - self->origin_ns;
    Thread *thread = NULL;
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SAMPLE:
        thread = get_thread(self, origin->pid, origin->tid, time_ns);
        thread->has_run = TRUE;
        if (record->type == PERF_RECORD_SWITCH)
            take_switch(self, thread, record, time_ns);
        else if (!self->is_paused)
            take_sample(self, thread, record, time_ns);
        break;
    case PERF_RECORD_MMAP:
        kymo_stacks_add_mapping(self->stacks, get_process(self, origin->pid, time_ns)->mappings,
                                words[1], words[2], words[3], (const char *)(words + 4));
        break;
    case PERF_RECORD_COMM: /* one thread may name another */
        thread = get_thread(self, ((const gint32 *)words)[0], ((const gint32 *)words)[1], time_ns);
        rename_thread(self, thread, (const char *)(words + 1));
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            g_array_set_size(thread->process->mappings, 0);
        break;
    case PERF_RECORD_FORK:
        take_birth(self, (const TaskRecord *)words, time_ns);
        break;
    case PERF_RECORD_EXIT:
        if ((thread = find_thread(self, ((const TaskRecord *)words)->tid)) != NULL)
            end_thread(self, thread, time_ns);
        break;
    case PERF_RECORD_LOST:
        add_loss(self, (gint64)words[1], get_cpu(self, origin->cpu)->last_record_ns, time_ns);
        break;
    case PERF_RECORD_THROTTLE:
        kymo_writer_add_loss(
            self->writer, origin->pid, origin->tid, time_ns, time_ns, 1,
            "the kernel throttled sampling; see kernel.perf_event_max_sample_rate");
        break;
    default:
        break;
    }
    get_cpu(self, origin->cpu)->last_record_ns = time_ns;
}

static void take_clients_rows(KymoProfiler *self)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (client->process == 0 || client->is_written || !client->is_watched)
            continue;
        Process *process = get_process(self, client->pid, now(self));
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
        kymo_perf_rings_read(self->rings, time_ns + self->origin_ns, take_record, self);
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
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/stat", pid, tid), *text = NULL;
    char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);
    if (name_end == NULL || g_strv_length(fields) <= CPU_FIELD)
        return;
    *name_end = '\0';
    Thread *thread = get_thread(self, pid, tid, time_ns);
    rename_thread(self, thread, strchr(text, '(') + 1);
    thread->cpu = g_ascii_strtoull(fields[CPU_FIELD], NULL, 10);
    if (layer == KYMO_LAYER_SWITCHES && *fields[0] == 'R')
        thread->ready_since_ns = time_ns;
    else if (layer == KYMO_LAYER_SWITCHES)
        set_state(self, thread, off_cpu(self, FALSE), time_ns);
}

static int follow(KymoProfiler *self, KymoLayer layer, int pid)
{
    int result = self->rings ? 0 : kymo_perf_rings_new(self->spool, &self->rings);
    if (result != 0)
        return result;
    /* It may have inherited the events just now. */
    Process *process = get_process(self, pid, catch_up(self));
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
    Process *process = g_hash_table_lookup(self->processes, GINT_TO_POINTER(pid));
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
    end_all_states(self, time_ns);
    g_autoptr(GList) threads = g_hash_table_get_values(self->threads);
    for (const GList *each = threads; each != NULL; each = each->next) {
        Thread *thread = each->data;
        thread->process->is_followed[KYMO_LAYER_SWITCHES] = FALSE;
        if (syscall(SYS_tgkill, thread->process->pid, thread->tid, 0) != 0 && errno == ESRCH)
            end_thread(self, thread, time_ns); /* it ended while nothing was followed */
    }
}

void kymo_profiler_set_paused(KymoProfiler *self, gboolean is_paused)
{
    gint64 time_ns = catch_up(self);
    self->is_paused = is_paused;
    g_autoptr(GList) threads = g_hash_table_get_values(self->threads);
    for (const GList *each = threads; each != NULL; each = each->next) {
        Thread *thread = each->data;
        if (thread->state != 0)
            set_state(self, thread, thread->state, time_ns);
        else if (thread->ready_since_ns != NOT_SEEN)
            set_state(self, thread, running_on(self, thread->cpu), time_ns);
    }
}

gboolean kymo_profiler_round(KymoProfiler *self, gint64 most_wait_ns)
{
    self->has_written = FALSE;

    if (self->rings == NULL)
        return FALSE;
    take_clients_rows(self);
    /* A process that ended before the last round has been seen by now, if it ever joined. */
    gint64 round_ns = kymo_monotonic_ns();
    gint64 until_ns =
        most_wait_ns > 0 ? MIN(self->last_round_ns, round_ns - SETTLING_NS) : round_ns;
    self->last_round_ns = round_ns;
    kymo_perf_rings_read(self->rings, until_ns, take_record, self);

    gint64 due_ns = round_ns - self->origin_ns - most_wait_ns;
    GHashTableIter each;
    gpointer value;
    for (g_hash_table_iter_init(&each, self->threads);
         g_hash_table_iter_next(&each, NULL, &value);) {
        Thread *thread = value;
        for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
            if (thread->layers[layer] &&
                kymo_layer_writer_get_oldest(thread->layers[layer]) <= due_ns)
                write_layer(self, thread, layer, FALSE);
    }
    if (self->has_written)
        kymo_stacks_note_gaps(self->stacks);
    return self->has_written;
}

void kymo_profiler_finish(KymoProfiler *self, gint64 end_ns)
{
    if (self->rings == NULL)
        return;
    gint64 unsaid = kymo_perf_rings_count_lost(self->rings);
    kymo_perf_rings_read(self->rings, end_ns + self->origin_ns, take_record, self);
    unsaid -= self->n_lost;
    gint64 quiet_since_ns = end_ns;
    for (guint i = 0; i < self->cpus->len; i++)
        quiet_since_ns = MIN(quiet_since_ns, get_cpu(self, i)->last_record_ns);
    if (unsaid > 0)
        add_loss(self, unsaid, quiet_since_ns, end_ns);
    g_autoptr(GList) threads = g_hash_table_get_values(self->threads);
    for (const GList *each = threads; each != NULL; each = each->next)
        end_thread(self, each->data, end_ns);
    kymo_stacks_note_gaps(self->stacks);
}
