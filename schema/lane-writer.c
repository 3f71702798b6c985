#include "schema/lane-writer.h"

#include "schema/pen.h"

/* A picture may need a page of each lane, so with many lanes they are small. */
enum { LEAST_PAGE_INTERVALS = 2048, ALL_PAGES_INTERVALS = 8192, MOST_WAITING_BYTES = 16 << 20 };

/* Past this many in all, each name gets only a pile. */
enum { MOST_LANES = 8192 };

/* Each pile of flows reaches this many bits further than the one before, so that a search for those
 * that cross a range reads few others. */
enum { REACH_STEP_BITS = 2, LEAST_REACH_BITS = 10, N_FLOW_PILES = 32 };

#define ANY_REACH_NS (2 * KYMO_MAX_TIME_NS)

typedef struct {
    KymoLaneInfo info;
    KymoThreadWriter *writer;
    KymoHalf *waiting;
    guint32 n_waiting, room;
    guint32 group;
} Lane;

/* The lanes of one kind and name in one process. Lanes are known by their index + 1. */
typedef struct {
    guint32 process, descriptor;
    GArray *rows;
    guint64 busy[KYMO_MAX_ROWS / 64];
    guint32 pile;
    guint32 frame_descriptor; /* of the one that is open, or 0 */
    gint64 frame_start_ns, last_frame_ns;
} Group;

struct KymoLaneWriter {
    KymoWriter *writer;
    const KymoTraceInfo *info;
    KymoDraft *draft;
    GArray *lanes, *groups;
    KymoIndexMap group_indices;
    guint32 flow_piles[N_FLOW_PILES];
    gsize waiting_bytes;
    guint32 field_keys[KYMO_FIELD_COUNT];
};

KymoLaneWriter *kymo_lane_writer_new(KymoWriter *writer, const KymoTraceInfo *info)
{
    KymoLaneWriter self = {.writer = writer,
                           .info = info,
                           .draft = kymo_draft_new(),
                           .lanes = g_array_new(FALSE, FALSE, sizeof(Lane)),
                           .groups = g_array_new(FALSE, FALSE, sizeof(Group))};
    /* The keys mean nothing, but a value is stored as the change since its key's last. */
    for (guint32 i = 0; i < KYMO_FIELD_COUNT; i++)
        self.field_keys[i] = MIN(i + 1, info->n_descriptors);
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

static inline guint32 find_group(KymoLaneWriter *self, guint32 process, guint32 id)
{
    const KymoDescriptor *descriptor = &self->info->descriptors[id];
    guint64 key = (guint64)process << 33 | (guint64)descriptor->name_id << 1 |
                  (descriptor->kind == KYMO_KIND_FRAME);
    guint32 index = kymo_index_map_find(&self->group_indices, key);
    if (index == KYMO_NO_INDEX) {
        index = kymo_index_map_add(&self->group_indices, key, self->groups->len);
        Group group = {process, id, .rows = g_array_new(FALSE, FALSE, sizeof(guint32))};
        g_array_append_val(self->groups, group);
    }
    return index;
}

static guint32 add_lane(KymoLaneWriter *self, guint32 process, KymoLaneInfo info, guint32 group)
{
    Lane lane = {info, kymo_thread_writer_new(self->writer, process, 0, 0, ""), .group = group};
    lane.info.thread = kymo_thread_writer_get_thread(lane.writer)->id;
    g_array_append_val(self->lanes, lane);
    return self->lanes->len;
}

static inline guint32 get_row(KymoLaneWriter *self, guint32 index, guint32 row)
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
    kymo_pen_integers(pen, self->field_keys, fields, n_fields);
}

static void write_lane(KymoLaneWriter *self, Lane *lane)
{
    if (lane->n_waiting == 0)
        return;
    gboolean is_pile = lane->info.reach_ns > 0;
    guint32 n_fields = kymo_lane_kind(self->info, &lane->info) == KYMO_KIND_FRAME ? 0
                       : is_pile                                                  ? KYMO_FIELD_COUNT
                                 : KYMO_FIELD_LENGTH;
    KymoPen pen = {.thread = lane->writer, .draft = self->draft};
    for (guint i = 0; i < lane->n_waiting; i++) {
        KymoHalf *half = &lane->waiting[i];
        const KymoInterval *interval = &half->interval;
        kymo_pen_begin(&pen, interval->descriptor, is_pile ? interval->end_ns : interval->start_ns);
        if (n_fields > 0)
            write_fields(self, &pen, interval, n_fields);
        KymoArg note;
        for (gsize offset = 0; half->notes != NULL && kymo_half_next_note(half, &offset, &note);)
            kymo_pen_note(&pen, note);
        kymo_pen_end(&pen, interval->end_ns, interval->end_thread == 0);
        self->waiting_bytes -= kymo_half_measure(half);
        g_clear_pointer(&half->notes, g_byte_array_unref);
    }
    kymo_pen_finish(&pen);
    g_clear_pointer(&lane->waiting, g_free);
    lane->n_waiting = lane->room = 0;
}

static inline KymoHalf *add_waiting(Lane *lane)
{
    if (lane->n_waiting == lane->room) {
        lane->room = MAX(2 * lane->room, 1);
        lane->waiting = g_renew(KymoHalf, lane->waiting, lane->room);
    }
    return &lane->waiting[lane->n_waiting++];
}

static inline void write_if_due(KymoLaneWriter *self, Lane *lane, const KymoHalf *added)
{
    self->waiting_bytes += kymo_half_measure(added);
    if (lane->n_waiting >= LEAST_PAGE_INTERVALS &&
        lane->n_waiting * self->lanes->len >= ALL_PAGES_INTERVALS)
        write_lane(self, lane);
    if (self->waiting_bytes > MOST_WAITING_BYTES)
        for (guint32 number = 1; number <= self->lanes->len; number++)
            write_lane(self, lane_at(self, number));
}

/* A silence that is longer than two frames has hidden boundaries, so what lies around it is no
 * frame. A shorter one may be a part of each frame that the program leaves out. */
static gboolean hides_boundaries(const Group *group, gint64 time_ns, KymoSilence silence)
{
    gint64 inside_ns = MIN(silence.to_ns, time_ns) - MAX(silence.from_ns, group->frame_start_ns);
    return group->last_frame_ns > 0 && inside_ns > 2 * group->last_frame_ns;
}

void kymo_lane_writer_mark_frame(KymoLaneWriter *self, guint32 process, guint32 descriptor,
                                 gint64 time_ns, KymoSilence silence)
{
    guint32 index = find_group(self, process, descriptor);
    Group *group = group_at(self, index);
    if (group->frame_descriptor != 0 && !hides_boundaries(group, time_ns, silence)) {
        Lane *lane = lane_at(self, get_row(self, index, 0));
        KymoHalf *ended = add_waiting(lane);
        ended->notes = NULL;
        ended->interval = (KymoInterval){group->frame_descriptor, group->frame_start_ns, time_ns,
                                         .end_thread = lane->info.thread};
        write_if_due(self, lane, ended);
    }
    group->last_frame_ns = group->frame_descriptor != 0 ? time_ns - group->frame_start_ns : 0;
    group->frame_descriptor = descriptor;
    group->frame_start_ns = time_ns;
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
    *add_waiting(lane) = *half;
    write_if_due(self, lane, half);
    g_free(half);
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
