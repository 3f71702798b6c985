#include "sdk/recorder/intake.h"

#include "sdk/recorder/benchmarks.h"
#include "sdk/recorder/environment.h"

#include <fnmatch.h>
#include <string.h>

gboolean kymo_fact_parse(KymoParsedFact *fact, KymoFactType type, const void *body, gsize size)
{
    if (size < sizeof fact->numbers)
        return FALSE;
    fact->type = type;
    memcpy(fact->numbers, body, sizeof fact->numbers);
    size -= sizeof fact->numbers;
    char *next = fact->copy = g_malloc0(size + KYMO_FACT_FIELDS);
    memcpy(fact->copy, (const char *)body + sizeof fact->numbers, size);
    for (int i = 0; i < KYMO_FACT_FIELDS; i++) {
        fact->strings[i] = next;
        next += strlen(next) + 1;
    }
    return TRUE;
}

void kymo_fact_clear(KymoParsedFact *fact)
{
    g_free(fact->copy);
}

void kymo_store_found_fact(const char *section, const char *key, const char *value, gpointer data)
{
    const KymoFactTarget *target = data;
    kymo_writer_set_environment(target->writer, target->pid, section, key, value, FALSE);
}

static void add_module(KymoIntake *intake, const KymoClient *client, const char *path,
                       gboolean is_program)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    if (g_hash_table_add(intake->modules, g_strdup(path)))
        kymo_environment_of_module(path, is_program, kymo_store_found_fact,
                                   &(KymoFactTarget){intake->writer, client->pid});
}

static gboolean add_track_block(KymoIntake *intake, const KymoClient *client,
                                const KymoParsedFact *fact, const char *track)
{
    gint64 origin_ns = intake->clocks[0].origin_ns, start_ns = fact->numbers[1],
           end_ns = fact->numbers[2];
    KymoBlock block = {.descriptor = intake->catalogue.ids[fact->numbers[0] & KYMO_MAX_DESCRIPTORS],
                       .text = *fact->strings[1] ? fact->strings[1] : NULL};
    if (block.descriptor == 0)
        return FALSE;
    if (start_ns > end_ns || start_ns < origin_ns - KYMO_MAX_TIME_NS / 4 ||
        end_ns > origin_ns + KYMO_MAX_TIME_NS / 4) {
        gint64 now_ns = kymo_clock_now(&intake->clocks[0]);
        kymo_writer_add_loss(
            intake->writer, client->pid, 0, now_ns, now_ns, 1,
            "a block on a named track ends before it starts, or is over a year away");
        return TRUE;
    }
    block.start_ns = start_ns - origin_ns;
    block.end_ns = end_ns - origin_ns;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    kymo_tracks_add(intake->tracks, client->process, client->pid, track, &block);
    return TRUE;
}

/* Its start and its end may come in either order, from two threads. */
static void add_pause(KymoIntake *intake, const KymoClient *client, gint64 start_ns, gint64 end_ns)
{
    const KymoClock *clock = intake->clocks;
    if (end_ns == 0 || end_ns > clock->origin_ns)
        KYMO_WRITE(intake->writer,
                   "INSERT INTO pauses VALUES (?, ?, ?)"
                   " ON CONFLICT DO UPDATE SET end_ts = ifnull(excluded.end_ts, end_ts)",
                   KYMO_INT(client->pid), KYMO_INT(kymo_clock_since_origin(clock, start_ns)),
                   end_ns ? KYMO_INT(kymo_clock_since_origin(clock, end_ns)) : KYMO_NULL);
    if (intake->profiler == NULL || !client->is_watched)
        return;
    /* A forked child tells of a pause that began in its parent. */
    gint64 change_ns = MAX(end_ns ? end_ns : start_ns, client->member->start_ns);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    kymo_profiler_add_pause_change(intake->profiler, client->pid, end_ns == 0,
                                   kymo_clock_since_origin(clock, change_ns));
}

gboolean kymo_intake_add_fact(KymoIntake *intake, const KymoClient *client,
                              const KymoParsedFact *fact)
{
    const int64_t *numbers = fact->numbers;
    g_autofree char *name = g_utf8_make_valid(fact->strings[0], -1);
    switch (fact->type) {
    case KYMO_FACT_ENVIRONMENT:
        kymo_writer_set_environment(intake->writer, client->pid, name, fact->strings[1],
                                    fact->strings[2], TRUE);
        return TRUE;
    case KYMO_FACT_MODULE:
        add_module(intake, client, fact->strings[0], numbers[0] != 0);
        return TRUE;
    case KYMO_FACT_SAMPLE:
    case KYMO_FACT_SAMPLE_COUNT:
    case KYMO_FACT_REFERENCE:
    case KYMO_FACT_TRAITS:
    case KYMO_FACT_RESULT:
        kymo_intake_add_benchmark_fact(intake, fact, name);
        return TRUE;
    case KYMO_FACT_PAUSE:
        add_pause(intake, client, fact->numbers[0], fact->numbers[1]);
        return TRUE;
    case KYMO_FACT_TRACK_BLOCK:
        return add_track_block(intake, client, fact, name);
    default:
        return FALSE;
    }
}

void kymo_intake_check_trigger(KymoIntake *intake, const KymoPageOutcome *page)
{
    const KymoDescriptor *descriptors = kymo_writer_get_descriptors(intake->writer, NULL);
    for (guint i = 0; i < page->longest->len; i++) {
        const KymoTotal *row = &g_array_index(page->longest, KymoTotal, i);
        if (row->max_ns > intake->trigger_ns &&
            fnmatch(intake->trigger_glob, descriptors[row->descriptor].name, 0) == 0) {
            g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
            intake->triggers++;
        }
    }
}
