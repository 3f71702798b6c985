#include "sdk/recorder/trigger.h"

#include <string.h>

enum { LEAST_INTERVAL_NS = 1000000000, MAX_SNAPSHOTS = 100 };

guint kymo_trigger_count_settled(const KymoTrigger *trigger)
{
    return trigger->n_snapshots < MAX_SNAPSHOTS ? trigger->n_saved : G_MAXUINT;
}

gboolean kymo_trigger_is_due(const KymoTrigger *trigger, guint n_seen, gint64 now_ns,
                             gboolean is_last)
{
    return n_seen > kymo_trigger_count_settled(trigger) &&
           (is_last || trigger->n_snapshots == 0 || now_ns - trigger->last_ns >= LEAST_INTERVAL_NS);
}

char *kymo_trigger_fire(KymoTrigger *trigger, guint n_seen, gint64 now_ns, const char *output)
{
    static const char extension[] = ".kymo";
    trigger->n_saved = n_seen;
    trigger->last_ns = now_ns;
    int stem =
        (int)(strlen(output) - (g_str_has_suffix(output, extension) ? strlen(extension) : 0));
    return g_strdup_printf("%.*s-%u%s", stem, output, ++trigger->n_snapshots, extension);
}

void kymo_trigger_describe(const KymoTrigger *trigger, guint n_seen, KymoWriter *writer)
{
    g_autofree char *text = g_strdup_printf(
        "%u snapshots%s", trigger->n_snapshots,
        n_seen > trigger->n_saved ? "; slow blocks after the last were not saved" : "");
    if (n_seen > 0)
        kymo_writer_set_environment(writer, 0, "recording", "trigger", text, TRUE);
}
