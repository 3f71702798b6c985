#include "sdk/recorder/trigger.h"

#include <string.h>

enum { LEAST_INTERVAL_NS = 1000000000, MAX_SNAPSHOTS = 100 };

gboolean kymo_trigger_is_due(const KymoTrigger *trigger, guint n_blocks, gint64 now_ns,
                             gboolean is_last)
{
    return n_blocks > trigger->n_saved_blocks && trigger->n_snapshots < MAX_SNAPSHOTS &&
           (is_last || trigger->n_snapshots == 0 || now_ns - trigger->last_ns >= LEAST_INTERVAL_NS);
}

char *kymo_trigger_fire(KymoTrigger *trigger, guint n_blocks, gint64 now_ns, const char *output)
{
    static const char extension[] = ".kymo";
    trigger->n_saved_blocks = n_blocks;
    trigger->last_ns = now_ns;
    int stem =
        (int)(strlen(output) - (g_str_has_suffix(output, extension) ? strlen(extension) : 0));
    return g_strdup_printf("%.*s-%u%s", stem, output, ++trigger->n_snapshots, extension);
}

void kymo_trigger_describe(const KymoTrigger *trigger, guint n_blocks, KymoWriter *writer)
{
    g_autofree char *text =
        g_strdup_printf("%u slow blocks, %u snapshots, %u blocks after the last snapshot", n_blocks,
                        trigger->n_snapshots, n_blocks - trigger->n_saved_blocks);
    if (n_blocks > 0)
        kymo_writer_set_environment(writer, 0, "recording", "trigger", text, TRUE);
}
