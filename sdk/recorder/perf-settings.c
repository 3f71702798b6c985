#include "sdk/recorder/perf-settings.h"

#include "schema/quantity.h"
#include "sdk/perf/gauge.h"
#include "sdk/probe/rules.h"
#include "sdk/recorder/flags.h"

static gboolean is_set(const char *name)
{
    const char *value = g_getenv(name);
    return value != NULL && *value != '\0' && !g_str_equal(value, "0");
}

static gboolean load_events(KymoPerfPlan *plan, GError **error)
{
    const char *bad = NULL;
    int result = kymo_plan_parse(plan, g_getenv("KYMO_COUNTERS"), &bad);
    g_autofree char *name = result != 0 ? g_strndup(bad, strcspn(bad, ",")) : NULL;
    return result == 0 ||
           kymo_refuse_value("--counters (KYMO_COUNTERS)", name,
                             result == -E2BIG ? "at most 16 events"
                                              : "an event that `kymo events` lists, or a raw code",
                             error);
}

/* It names a thread that cannot exist: a real event would wait while the kernel turns them on. */
static gboolean are_events_allowed(void)
{
    return kymo_event_open(KYMO_DUMMY_EVENT, &(struct perf_event_attr){0}, INT_MAX, -1, -1) ==
           -ESRCH;
}

gboolean kymo_perf_settings_load(KymoSettings *settings, GError **error)
{
    settings->traces_switches = is_set("KYMO_SWITCHES");
    settings->samples = is_set("KYMO_SAMPLE");
    gboolean counts = is_set("KYMO_COUNTERS");
    if (counts && !load_events(&settings->perf, error))
        return FALSE;
    if (counts || (settings->traces_switches && !are_events_allowed())) {
        g_auto(GStrv) globs =
            g_strsplit(is_set("KYMO_COUNTERS_FOR") ? g_getenv("KYMO_COUNTERS_FOR") : "*", "\n", 0);
        for (char **glob = globs; *glob != NULL; glob++)
            kymo_rules_append(settings->rules, KYMO_RULE_WATCH, *glob);
    }
    return TRUE;
}

void kymo_perf_settings_apply(const KymoSettings *settings, KymoPerfPlan *plan,
                              KymoProfiler *profiler, int pid)
{
    memcpy(plan->events, settings->perf.events, sizeof plan->events);
    /* A try here lets one line say all that is missing, before the program's own output. */
    KymoGauge gauge;
    kymo_gauge_open(&gauge, plan);
    kymo_gauge_close(&gauge);
    if (settings->traces_switches)
        kymo_profiler_follow(profiler, KYMO_LAYER_SWITCHES, pid);
    if (settings->samples)
        kymo_profiler_follow(profiler, KYMO_LAYER_SAMPLES, pid);
}

static guint32 add_key(KymoWriter *writer, const char *name, gboolean is_time)
{
    return kymo_writer_add_descriptor(writer, &(KymoDescriptor){.kind = KYMO_KIND_PERF_EVENT,
                                                                .name = name,
                                                                .file = "",
                                                                .unit = is_time ? "ns" : NULL,
                                                                .color = KYMO_NO_COLOR,
                                                                .enabled = TRUE});
}

void kymo_count_keys_update(KymoCountKeys *keys, const KymoPerfPlan *plan, KymoWriter *writer)
{
    char name[KYMO_EVENT_NAME_BYTES], line[KYMO_NOTICE_BYTES];
    KymoEvent event;
    for (int i = 0; kymo_plan_get_event(plan, i, name) && keys->keys[i] == 0 &&
                    kymo_event_parse(name, &event) == 0;
         i++)
        keys->keys[i] = add_key(writer, name, kymo_event_is_time(event));

    guint32 failures = 0;
    for (int item = 0; item < KYMO_PLANNED_ITEMS; item++)
        failures |= (guint32)(atomic_load(&plan->errors[item]) != 0) << item;
    if (failures == keys->failures || !kymo_plan_describe(plan, failures, line))
        return;
    keys->failures = failures;
    kymo_writer_set_environment(writer, 0, KYMO_WARNINGS_SECTION, "perf events", line, TRUE);
    if (failures >> KYMO_PLANNED_SWITCHES & 1)
        keys->keys[KYMO_OFF_CPU_COUNT] = add_key(writer, KYMO_OFF_CPU_KEY, TRUE);
}
