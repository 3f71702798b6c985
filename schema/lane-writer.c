#include "schema/lane-writer.h"

#include "schema/pen.h"

/* Pages are small, since a picture may need one of each of many lanes. */
enum { PAGE_INTERVALS = 2048, MOST_WAITING_BYTES = 16 << 20 };

/* Past this many in all, each name gets only a pile. */
enum { MOST_LANES = 8192 };

/* Each pile of flows reaches this many bits further than the one before, so that a search for those
 * that cross a range reads few others. */
enum { REACH_STEP_BITS = 2, LEAST_REACH_BITS = 10, N_FLOW_PILES = 32 };

#define ANY_REACH_NS (2 * KYMO_MAX_TIME_NS)

typedef struct {
    KymoLaneInfo info;
    KymoThreadWriter *writer;
    GPtrArray *waiting; /* of KymoHalf */
    guint32 group;
} Lane;

/* The lanes of one kind and name in one process. Lanes are known by their index + 1. */
typedef struct {
    guint32 process, descriptor;
    GArray *rows;
    guint64 busy[KYMO_MAX_ROWS / 64];
    guint32 pile;
    KymoInterval frame; /* the one that is open, if its descriptor is not 0 */
} Group;

struct KymoLaneWriter {
    KymoWriter *writer;
    const KymoTraceInfo *info;
    KymoDraft *draft;
    GArray *lanes, *groups;
    KymoIndexMap group_indices;
    guint32 flow_piles[N_FLOW_PILES];
    gsize waiting_bytes;
};

KymoLaneWriter *kymo_lane_writer_new(KymoWriter *writer, const KymoTraceInfo *info)
{
    KymoLaneWriter self = {.writer = writer,
                           .info = info,
                           .draft = kymo_draft_new(),
                           .lanes = g_array_new(FALSE, FALSE, sizeof(Lane)),
                           .groups = g_array_new(FALSE, FALSE, sizeof(Group))};
    kymo_writer_recount_threads(writer);
    return g_memdup2(&self, sizeof self);
}

static Lane *lane_at(const KymoLaneWriter *self, guint32 number)
{
    return &g_array_index(self->lanes, Lane, number - 1);
}

static Group *group_at(const KymoLaneWriter *self, guint32 index)
{
    return &g_array_index(self->groups, Group, index);
}

static guint32 find_group(KymoLaneWriter *self, guint32 process, guint32 id)
{
    const KymoDescriptor *descriptor = &self->info->descriptors[id];
    guint64 key = (guint64)process << 33 | (guint64)descriptor->name_id << 1 |
                  (descriptor->kind == KYMO_KIND_FRAME);
    guint32 index = kymo_index_map_add(&self->group_indices, key, self->groups->len);
    if (index == self->groups->len) {
        Group group = {process, id, .rows = g_array_new(FALSE, FALSE, sizeof(guint32))};
        g_array_append_val(self->groups, group);
    }
    return index;
}

static guint32 add_lane(KymoLaneWriter *self, guint32 process, KymoLaneInfo info, guint32 group)
{
    Lane lane = {info, kymo_thread_writer_new(self->writer, process, 0, 0, ""),
                 g_ptr_array_new_with_free_func((GDestroyNotify)kymo_half_free), group};
    lane.info.thread = kymo_thread_writer_get_thread(lane.writer)->id;
    g_array_append_val(self->lanes, lane);
    return self->lanes->len;
}

static guint32 get_row(KymoLaneWriter *self, guint32 index, guint32 row)
{
    Group *group = group_at(self, index);
    if (row == group->rows->len) {
        guint32 lane = add_lane(self, group->process,
                                (KymoLaneInfo){.descriptor = group->descriptor, .row = row}, index);
        g_array_append_val(group->rows, lane);
    }
    return g_array_index(group->rows, guint32, row);
}

static void write_fields(const KymoLaneWriter *self, KymoPen *pen, const KymoInterval *interval,
                         guint32 n_fields)
{
    const gint64 fields[KYMO_FIELD_COUNT] = {
        [KYMO_FIELD_ID] = (gint64)interval->id,
        [KYMO_FIELD_BEGIN_THREAD] = interval->begin_thread,
        [KYMO_FIELD_END_THREAD] = interval->end_thread,
        [KYMO_FIELD_LENGTH] = interval->end_ns - interval->start_ns,
    };
    /* The keys mean nothing, but a value is stored as the change since its key's last. */
    for (guint32 i = 0; i < n_fields; i++)
        kymo_pen_note(pen, (KymoArg){MIN(i + 1, self->info->n_descriptors),
                                     {KYMO_VALUE_INT, .integer = fields[i]}});
}

static void write_lane(KymoLaneWriter *self, Lane *lane)
{
    if (lane->waiting->len == 0)
        return;
    gboolean is_pile = lane->info.reach_ns > 0;
    KymoPen pen = {.thread = lane->writer, .draft = self->draft};
    for (guint i = 0; i < lane->waiting->len; i++) {
        const KymoHalf *half = lane->waiting->pdata[i];
        const KymoInterval *interval = &half->interval;
        kymo_pen_begin(&pen, interval->descriptor, is_pile ? interval->end_ns : interval->start_ns);
        if (kymo_lane_kind(self->info, &lane->info) != KYMO_KIND_FRAME)
            write_fields(self, &pen, interval, is_pile ? KYMO_FIELD_COUNT : KYMO_FIELD_LENGTH);
        KymoArg note;
        for (gsize offset = 0; kymo_half_next_note(half, &offset, &note);)
            kymo_pen_note(&pen, note);
        kymo_pen_end(&pen, interval->end_ns, interval->end_thread == 0);
        self->waiting_bytes -= kymo_half_measure(half);
    }
    kymo_pen_finish(&pen);
    g_ptr_array_set_size(lane->waiting, 0);
}

static void append(KymoLaneWriter *self, Lane *lane, KymoHalf *half)
{
    g_ptr_array_add(lane->waiting, half);
    self->waiting_bytes += kymo_half_measure(half);
    if (lane->waiting->len == PAGE_INTERVALS)
        write_lane(self, lane);
    if (self->waiting_bytes > MOST_WAITING_BYTES)
        for (guint32 number = 1; number <= self->lanes->len; number++)
            write_lane(self, lane_at(self, number));
}

void kymo_lane_writer_mark_frame(KymoLaneWriter *self, guint32 process, guint32 descriptor,
                                 gint64 time_ns)
{
    guint32 index = find_group(self, process, descriptor);
    KymoHalf ended = {.interval = group_at(self, index)->frame};
    group_at(self, index)->frame = (KymoInterval){.descriptor = descriptor, .start_ns = time_ns};
    if (ended.interval.descriptor == 0)
        return;
    Lane *lane = lane_at(self, get_row(self, index, 0));
    ended.interval.end_ns = time_ns;
    ended.interval.end_thread = lane->info.thread;
    append(self, lane, g_memdup2(&ended, sizeof ended));
}

void kymo_lane_writer_reserve(KymoLaneWriter *self, KymoHalf *span)
{
    guint32 index = find_group(self, span->process, span->interval.descriptor), row = 0;
    Group *group = group_at(self, index);
    while (row < KYMO_MAX_ROWS && group->busy[row / 64] == G_MAXUINT64)
        row += 64;
    if (row < KYMO_MAX_ROWS)
        row += __builtin_ctzll(~group->busy[row / 64]);
    if (row < group->rows->len || (row < KYMO_MAX_ROWS && self->lanes->len < MOST_LANES)) {
        group->busy[row / 64] |= (guint64)1 << row % 64;
        span->lane = get_row(self, index, row);
        return;
    }
    if (group->pile == 0)
        group->pile = add_lane(self, group->process,
                               (KymoLaneInfo){0, group->descriptor, row, ANY_REACH_NS}, index);
    span->lane = group->pile;
}

/* The first is for flows that never arrived. */
static guint32 find_flow_pile(KymoLaneWriter *self, const KymoHalf *flow)
{
    const KymoInterval *interval = &flow->interval;
    guint32 row = 0;
    gint64 reach_ns = ANY_REACH_NS;
    if (interval->end_thread != 0)
        for (row = 1, reach_ns = 1 << LEAST_REACH_BITS;
             reach_ns < interval->end_ns - interval->start_ns; row++)
            reach_ns <<= REACH_STEP_BITS;
    if (self->flow_piles[row] == 0)
        self->flow_piles[row] = add_lane(self, flow->process,
                                         (KymoLaneInfo){0, interval->descriptor, row, reach_ns}, 0);
    return self->flow_piles[row];
}

void kymo_lane_writer_add(KymoLaneWriter *self, KymoHalf *half)
{
    Lane *lane = lane_at(self, half->lane ? half->lane : find_flow_pile(self, half));
    if (lane->info.reach_ns == 0)
        group_at(self, lane->group)->busy[lane->info.row / 64] &=
            ~((guint64)1 << lane->info.row % 64);
    append(self, lane, half);
}

void kymo_lane_writer_finish(KymoLaneWriter *self)
{
    for (guint32 number = 1; number <= self->lanes->len; number++) {
        Lane *lane = lane_at(self, number);
        write_lane(self, lane);
        kymo_thread_writer_close(lane->writer, self->draft, 0);
        KYMO_WRITE(self->writer,
                   "INSERT INTO main.lanes SELECT id, process, ?, ?, ?, ts, end_ts, blocks,"
                   " end_block_page FROM main.threads WHERE id = ?",
                   KYMO_INT(lane->info.descriptor), KYMO_INT(lane->info.row),
                   KYMO_INT(lane->info.reach_ns), KYMO_INT(lane->info.thread));
        kymo_thread_writer_free(lane->writer);
        g_ptr_array_unref(lane->waiting);
    }
    KYMO_WRITE(self->writer, "DELETE FROM main.threads WHERE id > ?",
               KYMO_INT(self->info->n_threads));
    for (guint i = 0; i < self->groups->len; i++)
        g_array_unref(group_at(self, i)->rows);
    g_array_unref(self->groups);
    g_array_unref(self->lanes);
    kymo_index_map_clear(&self->group_indices);
    kymo_draft_free(self->draft);
    g_free(self);
}
