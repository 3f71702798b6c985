#include "viewer/ui/description.h"

#include "schema/intervals.h"
#include "viewer/analysis/exact.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/units.h"

#define MAX_ARGUMENTS 200

static KymoDescription *description_new(const char *title, const KymoDescriptor *descriptor)
{
    KymoDescription description = {g_strdup(title), descriptor,
                                   g_ptr_array_new_with_free_func(g_free), G_MAXUINT};
    return g_memdup2(&description, sizeof description);
}

void kymo_description_free(KymoDescription *description)
{
    g_free(description->title);
    g_ptr_array_unref(description->facts);
    g_free(description);
}

/* Takes value, and adds nothing for NULL. */
static void add(KymoDescription *description, const char *heading, char *value)
{
    if (value == NULL)
        return;
    g_ptr_array_add(description->facts, g_strdup(heading));
    g_ptr_array_add(description->facts, value);
}

static void add_source(KymoDescription *description)
{
    if (*description->descriptor->file != '\0')
        add(description,
            kymo_descriptor_has_category(description->descriptor) ? "Category" : "Source",
            kymo_descriptor_dup_source(description->descriptor));
}

static char *format_length(gint64 start_ns, gint64 end_ns)
{
    return kymo_format_duration((double)end_ns - (double)start_ns);
}

static void add_block(KymoDescription *description, const KymoBlock *block)
{
    add(description, "Label", g_strdup(block->text));
    add(description, block->unfinished ? "Unfinished after" : "Duration",
        format_length(block->start_ns, block->end_ns));
    if (description->descriptor->kind == KYMO_KIND_WAIT)
        add(description, "Cause", g_strdup("The recorder fell behind, so the thread waited"));
    if (description->descriptor->kind == KYMO_KIND_SAMPLED)
        add(description, "Samples",
            kymo_format_count((block->end_ns - block->start_ns) / KYMO_SAMPLE_PERIOD_NS));
    add(description, "Start", kymo_format_instant(block->start_ns));
}

static KymoDescription *describe_run(const KymoDescriptor *descriptor, const KymoHit *hit)
{
    const KymoRun *run = hit->run;
    KymoDescription *description = description_new(descriptor->name, descriptor);
    if (hit->kind == KYMO_HIT_BLOCKS && run->count == 1) {
        add_block(description, &(KymoBlock){.start_ns = run->start_ns,
                                            .end_ns = run->end_ns,
                                            .unfinished = run->unfinished,
                                            .text = run->text});
    } else if (hit->kind == KYMO_HIT_BLOCKS) {
        add(description, "Duration", kymo_format_duration((double)run->longest_ns));
        add(description, "Longest of", kymo_format_count(run->count));
        add(description, "Within", format_length(run->start_ns, run->end_ns));
    } else {
        if (hit->kind == KYMO_HIT_COUNTER)
            add(description, "Value", kymo_format_reading(run->last, descriptor->unit));
        if (hit->kind == KYMO_HIT_COUNTER && run->min < run->max) {
            add(description, "Least", kymo_format_reading(run->min, descriptor->unit));
            add(description, "Greatest", kymo_format_reading(run->max, descriptor->unit));
        }
        add(description, "Label", g_strdup(run->text));
        add(description, "Count", run->count > 1 ? kymo_format_count(run->count) : NULL);
        add(description, "Time", kymo_format_instant(run->end_ns));
    }
    add_source(description);
    return description;
}

static KymoDescription *describe_track(const KymoTrack *track)
{
    KymoDescription *description = description_new(track->name, NULL);
    if (track->process != NULL)
        add(description, "Process",
            g_strdup_printf("%s (%d)", track->process->name, track->process->pid));
    if (track->kind == KYMO_TRACK_PROCESS && track->process != NULL)
        add(description, "Ending", g_strdup(track->process->ending));
    if (track->lanes != NULL) {
        add(description, track->kind == KYMO_TRACK_FRAMES ? "Frames" : "Spans",
            kymo_format_count(track->thread->n_blocks));
    } else if (track->thread != NULL) {
        add(description, "Thread",
            track->thread->tid ? g_strdup_printf("%d", track->thread->tid) : NULL);
        add(description, "Blocks",
            track->kind == KYMO_TRACK_THREAD ? kymo_format_count(track->thread->n_blocks) : NULL);
        add(description, "Samples",
            track->kind == KYMO_TRACK_SAMPLES ? kymo_format_count(track->thread->n_points) : NULL);
        add(description, "Depths",
            track->kind != KYMO_TRACK_SWITCHES ? kymo_format_count(track->thread->depths) : NULL);
    }
    return description;
}

static KymoDescription *describe_pause(const KymoPause *pause)
{
    KymoDescription *description = description_new("Paused", NULL);
    add(description, "Process", pause->pid ? g_strdup_printf("%d", pause->pid) : NULL);
    add(description, "Duration", format_length(pause->start_ns, pause->end_ns));
    add(description, "Start", kymo_format_instant(pause->start_ns));
    return description;
}

static KymoDescription *describe_flags(const KymoTimeline *timeline, const KymoFlagChange *change)
{
    const KymoSome *silent = change ? &change->silent : &timeline->changes->silent;
    if (change == NULL && silent->count == 0)
        return NULL;
    KymoDescription *description =
        description_new(change ? kymo_mode_title(change->mode) : "Before the first switch", NULL);
    if (change != NULL) {
        add(description, "Rule", g_strdup(change->rule));
        add(description, "Switched",
            change->changed.count > 0 ? kymo_some_describe(&change->changed, timeline->info)
                                      : g_strdup("Only descriptors that run later"));
        add(description, "Time", kymo_format_instant(change->time_ns));
    }
    if (silent->count > 0)
        add(description, "Off, or without children", kymo_some_describe(silent, timeline->info));
    return description;
}

KymoDescription *kymo_describe_hit(const KymoTimeline *timeline, const KymoHit *hit)
{
    if (hit->kind == KYMO_HIT_CHANGES)
        return hit->pause ? describe_pause(hit->pause) : describe_flags(timeline, hit->change);
    if (hit->kind == KYMO_HIT_TRACK_NAME)
        return describe_track(&timeline->tracks[hit->track]);
    if (hit->run == NULL)
        return NULL;
    if (hit->kind != KYMO_HIT_GAP)
        return describe_run(&timeline->info->descriptors[hit->run->descriptor], hit);
    KymoDescription *description = description_new("Not recorded", NULL);
    add(description, "Lost", kymo_format_count(hit->run->count));
    add(description, "Cause", g_strdup(hit->run->text));
    add(description, "Duration", format_length(hit->run->start_ns, hit->run->end_ns));
    return description;
}

KymoDescription *kymo_describe_range(KymoRange range)
{
    KymoDescription *description = description_new("Selected range", NULL);
    add(description, "Length", kymo_format_instant(range.to_ns - range.from_ns));
    add(description, "Start", kymo_format_instant(range.from_ns));
    add(description, "End", kymo_format_instant(range.to_ns));
    return description;
}

static gboolean add_interval(KymoDescription *description, const KymoTraceInfo *info,
                             KymoBlock block, KymoBlockCursor *cursor, GError **error)
{
    KymoInterval interval;
    if (!kymo_interval_read(&interval, info, &block, cursor, error))
        return FALSE;
    block.start_ns = interval.start_ns;
    add_block(description, &block);
    if (description->descriptor->kind == KYMO_KIND_FRAME) {
        add(description, "Frame", kymo_format_count(block.ordinal));
        return TRUE;
    }
    /* A large id is likely a pointer. */
    add(description, "Id",
        interval.id >> 32 ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", interval.id)
                          : g_strdup_printf("%" G_GUINT64_FORMAT, interval.id));
    add(description, "Began on", g_strdup(info->threads[interval.begin_thread].name));
    add(description, "Ended on", g_strdup(info->threads[interval.end_thread].name));
    return TRUE;
}

KymoDescription *kymo_describe_block(const KymoTraceInfo *info, const KymoBlock *block,
                                     const KymoCosts *costs, KymoBlockCursor *cursor,
                                     GError **error)
{
    const KymoDescriptor *descriptor = &info->descriptors[block->descriptor];
    g_autoptr(KymoDescription) description = description_new(descriptor->name, descriptor);
    if (kymo_lane_of(info, block->thread) == NULL) {
        add_block(description, block);
        if (info->threads[block->thread].layer != KYMO_LAYER_SWITCHES)
            add(description, "Self time", kymo_format_duration((double)block->self_ns));
        add(description, "Thread", g_strdup(info->threads[block->thread].name));
    } else if (!add_interval(description, info, *block, cursor, error)) {
        return NULL;
    }
    add_source(description);

    description->first_argument = description->facts->len;
    for (guint i = 0; i < costs->kinds->len; i++) {
        const KymoCostKind *kind = kymo_costs_kind(costs, i);
        add(description, kind->title,
            kymo_cost_format(kind, kymo_costs_get(costs, descriptor->name, kind->key)));
    }
    GError *failure = NULL;
    gint64 count = 0;
    for (const KymoArg *arg; (arg = kymo_block_cursor_next_arg(cursor, &failure)) != NULL;) {
        const KymoDescriptor *key = &info->descriptors[arg->key];
        if (key->kind != KYMO_KIND_PERF_EVENT && ++count <= MAX_ARGUMENTS)
            add(description, key->name, kymo_format_value(&arg->value, key->unit));
    }
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return NULL;
    }
    if (count > MAX_ARGUMENTS)
        add(description, "Not shown", kymo_format_count(count - MAX_ARGUMENTS));
    return g_steal_pointer(&description);
}

char *kymo_description_to_markup(const KymoDescription *description)
{
    g_autofree char *title = g_markup_printf_escaped("<b>%s</b>", description->title);
    GString *markup = g_string_new(title);
    for (guint i = 0; i < description->facts->len; i += 2) {
        g_autofree char *line = g_markup_printf_escaped("\n<span alpha='65%%'>%s</span>  %s",
                                                        (char *)description->facts->pdata[i],
                                                        (char *)description->facts->pdata[i + 1]);
        g_string_append(markup, line);
    }
    return g_string_free(markup, FALSE);
}
