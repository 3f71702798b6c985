#include "sdk/recorder/settings.h"

#include "schema/destination.h"
#include "schema/quantity.h"
#include "sdk/recorder/flags.h"
#include "sdk/recorder/perf-settings.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

enum {
    BUFFER_BYTES_A_CPU = 2 << 20,
    LEAST_DEFAULT_BUFFER = 8 << 20,
    MOST_DEFAULT_BUFFER = 64 << 20
};

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

static gboolean is_set(const char *name)
{
    return setting(name) != NULL && !g_str_equal(setting(name), "0");
}

static gboolean load_size(const char *name, const char *option, gint64 *bytes, GError **error)
{
    g_autofree char *both = g_strdup_printf("%s (%s)", option, name);
    return setting(name) == NULL || kymo_parse_size(both, setting(name), bytes, error);
}

static gboolean load_trigger(KymoSettings *settings, GError **error)
{
    static const char option[] = "--trigger (KYMO_TRIGGER)";
    const char *text = setting("KYMO_TRIGGER");
    if (text == NULL)
        return TRUE;
    const char *sign = strrchr(text, '>');
    if (sign == NULL || sign == text)
        return kymo_refuse_value(option, text, "a block's name and a time, such as 'frame>33ms'",
                                 error);
    settings->trigger_glob = g_strchomp(g_strndup(text, sign - text));
    return kymo_parse_time(option, sign + 1, &settings->trigger_ns, error);
}

static gboolean parse_cpus(const char *text, cpu_set_t *cpus)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    CPU_ZERO(cpus);
    for (char **range = ranges; *range != NULL; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first, last;
        if (ends[0] == NULL ||
            !g_ascii_string_to_unsigned(ends[0], 10, 0, CPU_SETSIZE - 1, &first, NULL) ||
            !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, CPU_SETSIZE - 1, &last,
                                        NULL))
            return FALSE;
        for (guint64 cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, cpus);
    }
    return TRUE;
}

static gboolean apply_scheduling(GError **error)
{
    static const char cpus_option[] = "--recorder-cpus (KYMO_RECORDER_CPUS)";
    static const char nice_option[] = "--recorder-nice (KYMO_RECORDER_NICE)";
    const char *list = setting("KYMO_RECORDER_CPUS"), *nice = setting("KYMO_RECORDER_NICE");
    cpu_set_t cpus;
    gint64 level = 0;
    if (list != NULL && (!parse_cpus(list, &cpus) || sched_setaffinity(0, sizeof cpus, &cpus) != 0))
        return kymo_refuse_value(cpus_option, list, "CPUs that may be used here, such as 0,2-3",
                                 error);
    if (nice != NULL && !g_ascii_string_to_signed(nice, 10, -20, 19, &level, NULL))
        return kymo_refuse_value(nice_option, nice, "a number from -20 to 19", error);
    return nice == NULL || setpriority(PRIO_PROCESS, 0, (int)level) == 0 ||
           kymo_fail_with_errno(error, nice_option, errno);
}

gboolean kymo_settings_load(KymoSettings *settings, GError **error)
{
    gint64 buffer_bytes = (gint64)g_get_num_processors() * BUFFER_BYTES_A_CPU;
    *settings = (KymoSettings){
        .spool_folder = setting("KYMO_SPOOL_DIR") ? setting("KYMO_SPOOL_DIR") : "/dev/shm",
        .buffer_bytes = CLAMP(buffer_bytes, LEAST_DEFAULT_BUFFER, MOST_DEFAULT_BUFFER),
        .never_wait = is_set("KYMO_DROP"),
        .starts_paused = is_set("KYMO_PAUSED"),
        .avoid_counter = g_strcmp0(setting("KYMO_CLOCK"), "monotonic") == 0,
        .rules = g_string_new(NULL)};
    if (setting("KYMO_CLOCK") != NULL && !settings->avoid_counter)
        return kymo_refuse_value("KYMO_CLOCK", setting("KYMO_CLOCK"), "'monotonic'", error);
    if (!load_size("KYMO_BUFFER", "--buffer", &settings->buffer_bytes, error) ||
        !load_size("KYMO_FLIGHT", "--flight", &settings->flight_bytes, error))
        return FALSE;
    if (settings->flight_bytes > 0 && settings->flight_bytes < KYMO_LEAST_FLIGHT_BYTES)
        return kymo_refuse_value("--flight (KYMO_FLIGHT)", setting("KYMO_FLIGHT"), "at least 256K",
                                 error);
    if (setting("KYMO_MIN_DURATION") != NULL &&
        !kymo_parse_time("--min-duration (KYMO_MIN_DURATION)", setting("KYMO_MIN_DURATION"),
                         &settings->min_call_ns, error))
        return FALSE;
    return load_trigger(settings, error) && kymo_perf_settings_load(settings, error) &&
           (setting("KYMO_FLAGS") == NULL ||
            kymo_flags_load(setting("KYMO_FLAGS"), settings->rules, error)) &&
           apply_scheduling(error);
}

void kymo_settings_clear(KymoSettings *settings)
{
    if (settings->rules != NULL)
        g_string_free(settings->rules, TRUE);
    g_free(settings->trigger_glob);
}

char *kymo_expand_output(const char *pattern, const char *program, int pid)
{
    GString *path = g_string_new(*pattern == '\0' ? program : NULL);
    for (const char *next = *pattern == '\0' ? "-%t-%p.kymo" : pattern; *next != '\0'; next++) {
        if (next[0] != '%' || next[1] == '\0' || strchr("pt%", next[1]) == NULL) {
            g_string_append_c(path, *next);
        } else if (*++next == 't') {
            g_autoptr(GDateTime) now = g_date_time_new_now_local();
            g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
            g_string_append(path, time);
        } else if (*next == 'p') {
            g_string_append_printf(path, "%d", pid);
        } else {
            g_string_append_c(path, '%');
        }
    }
    return g_string_free(path, FALSE);
}
