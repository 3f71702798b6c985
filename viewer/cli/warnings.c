#include "viewer/cli/warnings.h"

#include "viewer/analysis/facts.h"
#include "viewer/cli/terminal.h"

gboolean kymo_print_warnings(KymoTrace *trace, KymoFormat format, GError **error)
{
    g_auto(GStrv) lines = kymo_facts_read_warnings(trace, error);
    if (lines == NULL)
        return FALSE;
    gboolean for_people = format == KYMO_FORMAT_TABLE;
    for (char **line = lines; *line != NULL; line++)
        kymo_print_line(for_people ? stdout : stderr, "%s: %s: %s",
                        for_people ? "Warning" : "kymo: warning", kymo_trace_get_info(trace)->path,
                        *line);
    if (for_people && lines[0] != NULL)
        putchar('\n');
    return TRUE;
}
