/* Finds the costs of blocks, from their arguments and their thread's switches. */
#include "viewer/analysis/costs.h"

#include "schema/cursors.h"
#include "schema/layers.h"

enum { ON_CPU, OFF_CPU, PREEMPTED, N_TIMES };
enum { MOST_EVENTS = 64, BLOCKS_BETWEEN_REPORTS = 1 << 16 };

static const KymoCostKind time_kinds[N_TIMES] = {
    {"on_cpu_ns", "On CPU", KYMO_UNIT_DURATION},
    {"off_cpu_ns", "Off CPU", KYMO_UNIT_DURATION},
    {"preempted_ns", "Preempted", KYMO_UNIT_DURATION},
};

typedef struct {
    gint64 ns[N_TIMES];
} Times;

typedef struct {
    double sum;
    gint64 n_blocks, covered_ns; /* of the blocks that had a count */
    gboolean is_estimate;
} Count;

/* Of the outermost blocks of one name. */
typedef struct {
    guint n_open;
    gint64 n_blocks, total_ns;
    Times times;
    Count counts[];
} Sums;

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    gint64 from_ns, to_ns;
    GArray *events;   /* their descriptors */
    guint8 *event_of; /* by descriptor: 1 + its index in events, or 0 */
    Sums **sums;      /* by name_id */
    GError *error;
} Scan;

gboolean kymo_trace_has_costs(const KymoTraceInfo *info)
{
    gboolean has_some = info->n_in_layer[KYMO_LAYER_SWITCHES] > 0;
    for (guint32 id = 1; id <= info->n_descriptors && !has_some; id++)
        has_some = info->descriptors[id].kind == KYMO_KIND_PERF_EVENT;
    return has_some && info->n_blocks > 0;
}

static Scan scan_new(KymoTrace *trace, gint64 from_ns, gint64 to_ns)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    Scan scan = {trace,
                 info,
                 from_ns,
                 to_ns,
                 g_array_new(FALSE, FALSE, sizeof(guint32)),
                 g_new0(guint8, info->n_descriptors + 1),
                 g_new0(Sums *, info->n_descriptors + 1),
                 NULL};
    for (guint32 id = 1; id <= info->n_descriptors && scan.events->len < MOST_EVENTS; id++)
        if (info->descriptors[id].kind == KYMO_KIND_PERF_EVENT)
            scan.event_of[id] = g_array_append_val(scan.events, id)->len;
    return scan;
}

static Sums *get_sums(Scan *scan, const KymoBlock *block)
{
    Sums **sums = &scan->sums[scan->info->descriptors[block->descriptor].name_id];
    if (*sums == NULL)
        *sums = g_malloc0(sizeof(Sums) + scan->events->len * sizeof(Count));
    return *sums;
}

/* A block that the range or a flight recording cuts gives the share of its counts that its time
 * inside suggests. */
static void add_counts(Scan *scan, Sums *sums, const KymoBlock *block, KymoBlockCursor *cursor,
                       gint64 from_ns)
{
    gint64 length_ns = block->end_ns - block->start_ns;
    gint64 inside_ns = MIN(block->end_ns, scan->to_ns) - MAX(block->start_ns, from_ns);
    sums->n_blocks++;
    sums->total_ns += inside_ns;
    for (const KymoArg *arg;
         scan->events->len > 0 && (arg = kymo_block_cursor_next_arg(cursor, &scan->error));) {
        gboolean is_real = arg->value.type == KYMO_VALUE_REAL;
        if (scan->event_of[arg->key] == 0 || !(is_real || arg->value.type == KYMO_VALUE_INT))
            continue;
        Count *count = &sums->counts[scan->event_of[arg->key] - 1];
        double value = is_real ? arg->value.real : (double)arg->value.integer;
        count->sum += inside_ns < length_ns ? value * (double)inside_ns / (double)length_ns : value;
        count->n_blocks++;
        count->covered_ns += inside_ns;
        count->is_estimate |= is_real || inside_ns < length_ns;
    }
}

static void add_state(Times *times, const KymoDescriptor *state, gint64 length_ns)
{
    times->ns[state->kind == KYMO_KIND_ON_CPU ? ON_CPU : OFF_CPU] += length_ns;
    if (state->kind == KYMO_KIND_OFF_CPU && g_str_equal(state->name, KYMO_PREEMPTED))
        times->ns[PREEMPTED] += length_ns;
}

static KymoCost cost_of_count(const Sums *sums, const Count *count)
{
    if (count->n_blocks == 0)
        return (KymoCost){NAN, FALSE};
    if (count->n_blocks >= sums->n_blocks || count->covered_ns == 0)
        return (KymoCost){round(count->sum), count->is_estimate};
    return (KymoCost){round(count->sum * (double)sums->total_ns / (double)count->covered_ns), TRUE};
}

static const KymoDescriptor *event_at(const Scan *scan, guint index)
{
    return &scan->info->descriptors[g_array_index(scan->events, guint32, index)];
}

static gboolean is_off_cpu(const KymoDescriptor *event)
{
    return g_str_equal(event->name, KYMO_OFF_CPU_KEY);
}

/* From the switches, or else from the clocks that stood in for them. */
static void set_times(const Scan *scan, KymoCosts *costs, const char *name, const Sums *sums)
{
    if (sums->times.ns[ON_CPU] + sums->times.ns[OFF_CPU] > 0) {
        for (int i = 0; i < N_TIMES; i++)
            kymo_costs_set(costs, name, &time_kinds[i],
                           (KymoCost){(double)sums->times.ns[i], FALSE});
        return;
    }
    for (guint i = 0; i < scan->events->len; i++) {
        KymoCost off = cost_of_count(sums, &sums->counts[i]);
        if (!is_off_cpu(event_at(scan, i)) || isnan(off.value))
            continue;
        off.value = MIN(off.value, (double)sums->total_ns);
        kymo_costs_set(costs, name, &time_kinds[ON_CPU],
                       (KymoCost){(double)sums->total_ns - off.value, off.is_estimate});
        kymo_costs_set(costs, name, &time_kinds[OFF_CPU], off);
    }
}

/* Frees what the scan holds. */
static KymoCosts *finish_scan(Scan *scan, GError **error)
{
    g_autoptr(KymoCosts) costs = kymo_costs_new();
    const KymoDescriptor *descriptors = scan->info->descriptors;
    for (guint32 id = 1; id <= scan->info->n_descriptors; id++)
        if (scan->sums[id] != NULL)
            set_times(scan, costs, descriptors[id].name, scan->sums[id]);
    for (guint i = 0; i < scan->events->len; i++) {
        const KymoDescriptor *event = event_at(scan, i);
        KymoCostKind kind = {(char *)event->name, (char *)event->name,
                             event->unit ? KYMO_UNIT_DURATION : KYMO_UNIT_COUNT};
        for (guint32 id = 1; id <= scan->info->n_descriptors && !is_off_cpu(event); id++)
            if (scan->sums[id] != NULL)
                kymo_costs_set(costs, descriptors[id].name, &kind,
                               cost_of_count(scan->sums[id], &scan->sums[id]->counts[i]));
    }
    kymo_costs_add_ratios(costs);
    for (guint32 id = 1; id <= scan->info->n_descriptors; id++)
        g_free(scan->sums[id]);
    g_free((gpointer)scan->sums);
    g_free(scan->event_of);
    g_array_unref(scan->events);
    if (scan->error == NULL)
        return g_steal_pointer(&costs);
    g_propagate_error(error, scan->error);
    return NULL;
}

KymoCosts *kymo_costs_of_block(KymoTrace *trace, const KymoBlock *block, GError **error)
{
    Scan scan = scan_new(trace, block->start_ns, block->end_ns);
    if (block->thread > scan.info->n_threads)
        return finish_scan(&scan, error);
    Sums *sums = get_sums(&scan, block);
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_for_ordinals(trace, block->thread, block->ordinal, block->ordinal);
    if (kymo_block_cursor_next(cursor, &scan.error) != NULL)
        add_counts(&scan, sums, block, cursor, block->start_ns);
    const KymoThread *switches =
        kymo_layer_find(scan.info, KYMO_LAYER_SWITCHES, &scan.info->threads[block->thread]);
    g_autoptr(KymoTotals) totals =
        switches && scan.error == NULL
            ? kymo_trace_query_totals(
                  trace, &(KymoTotalsQuery){block->start_ns, block->end_ns, .thread = switches->id},
                  &scan.error)
            : NULL;
    for (gsize i = 0; totals != NULL && i < totals->n_rows; i++)
        add_state(&sums->times, &scan.info->descriptors[totals->rows[i].descriptor],
                  totals->rows[i].total_ns);
    return finish_scan(&scan, error);
}

/* A walk through one thread's blocks and switches together, in order of time. */
typedef struct {
    Scan *scan;
    KymoBlockCursor *states; /* or NULL */
    const KymoBlock *state;  /* the first that has not passed, or NULL */
    Times passed;
    gint64 from_ns; /* that of the range, or of the thread's oldest record */
    GArray *open;   /* OpenBlock, by depth */
} Walk;

typedef struct {
    Sums *sums;
    gint64 end_ns;
} OpenBlock;

/* Adds or subtracts how long the thread had been in each state by a time, which never goes back. */
static void add_times_until(Walk *walk, gint64 time_ns, int sign, Times *target)
{
    const KymoDescriptor *descriptors = walk->scan->info->descriptors;
    while (walk->state != NULL && (walk->state->end_ns <= time_ns || walk->state->depth > 0)) {
        if (walk->state->depth == 0)
            add_state(&walk->passed, &descriptors[walk->state->descriptor],
                      walk->state->end_ns - walk->state->start_ns);
        walk->state =
            walk->scan->error ? NULL : kymo_block_cursor_next(walk->states, &walk->scan->error);
    }
    Times times = walk->passed;
    if (walk->state != NULL && walk->state->start_ns < time_ns)
        add_state(&times, &descriptors[walk->state->descriptor], time_ns - walk->state->start_ns);
    for (int i = 0; i < N_TIMES; i++)
        target->ns[i] += sign * times.ns[i];
}

static void leave_down_to(Walk *walk, guint depth)
{
    for (; walk->open->len > depth; walk->open->len--) {
        const OpenBlock *block = &g_array_index(walk->open, OpenBlock, walk->open->len - 1);
        if (--block->sums->n_open == 0)
            add_times_until(walk, block->end_ns, 1, &block->sums->times);
    }
}

static void enter(Walk *walk, const KymoBlock *block, KymoBlockCursor *cursor)
{
    Scan *scan = walk->scan;
    leave_down_to(walk, block->depth);
    OpenBlock open = {get_sums(scan, block), MIN(block->end_ns, scan->to_ns)};
    g_array_append_val(walk->open, open);
    if (open.sums->n_open++ > 0)
        return;
    add_times_until(walk, MAX(block->start_ns, walk->from_ns), -1, &open.sums->times);
    if (scan->error == NULL)
        add_counts(scan, open.sums, block, cursor, walk->from_ns);
}

/* The block at a depth that began before the range and reaches into it, or NULL. */
static const KymoBlock *find_reaching(Scan *scan, const KymoThread *thread, guint32 depth,
                                      KymoBlockCursor **cursor)
{
    if (scan->from_ns <= thread->start_ns || scan->error != NULL)
        return NULL;
    *cursor = kymo_block_cursor_new_at(scan->trace, thread->id, depth, scan->from_ns, 0);
    const KymoBlock *block = kymo_block_cursor_next(*cursor, &scan->error);
    return block && block->start_ns < scan->from_ns && block->end_ns > scan->from_ns ? block : NULL;
}

static void start_switches(Walk *walk, const KymoThread *switches)
{
    Scan *scan = walk->scan;
    g_autoptr(KymoBlockCursor) cursor = NULL;
    const KymoBlock *first = find_reaching(scan, switches, 0, &cursor);
    walk->states = kymo_block_cursor_new(scan->trace, switches->id,
                                         first ? first->start_ns : scan->from_ns, scan->to_ns);
    walk->state = scan->error ? NULL : kymo_block_cursor_next(walk->states, &scan->error);
}

static void scan_thread(Scan *scan, const KymoThread *thread, const KymoTotalsQuery *query,
                        gint64 *n_read)
{
    const KymoThread *switches = kymo_layer_find(scan->info, KYMO_LAYER_SWITCHES, thread);
    gint64 kept_ns;
    if ((switches == NULL && scan->events->len == 0) ||
        !kymo_trace_find_kept_start(scan->trace, thread->id, &kept_ns, &scan->error) ||
        kept_ns >= scan->to_ns)
        return;
    Walk walk = {.scan = scan,
                 .from_ns = MAX(scan->from_ns, kept_ns),
                 .open = g_array_new(FALSE, FALSE, sizeof(OpenBlock))};
    if (switches != NULL)
        start_switches(&walk, switches);
    for (const KymoBlock *block = &(KymoBlock){0}; block != NULL;) {
        g_autoptr(KymoBlockCursor) cursor = NULL;
        if ((block = find_reaching(scan, thread, walk.open->len, &cursor)) != NULL)
            enter(&walk, block, cursor);
    }
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(scan->trace, thread->id, scan->from_ns, scan->to_ns - 1);
    for (const KymoBlock *block;
         scan->error == NULL && (block = kymo_block_cursor_next(cursor, &scan->error));) {
        enter(&walk, block, cursor);
        if (++*n_read % BLOCKS_BETWEEN_REPORTS == 0 && scan->error == NULL)
            kymo_report_progress(query->progress, query->progress_data,
                                 (double)*n_read / (double)scan->info->n_blocks, scan->info->path,
                                 &scan->error);
    }
    leave_down_to(&walk, 0);
    g_clear_pointer(&walk.states, kymo_block_cursor_free);
    g_array_unref(walk.open);
}

KymoCosts *kymo_costs_of_names(KymoTrace *trace, const KymoTotalsQuery *query, GError **error)
{
    Scan scan = scan_new(trace, query->from_ns, query->to_ns);
    gint64 n_read = 0;
    for (guint32 id = 1;
         id <= scan.info->n_threads && scan.error == NULL && query->layer == KYMO_LAYER_BLOCKS;
         id++)
        if ((query->thread == 0 || query->thread == id) && query->from_ns < query->to_ns)
            scan_thread(&scan, &scan.info->threads[id], query, &n_read);
    return finish_scan(&scan, error);
}
