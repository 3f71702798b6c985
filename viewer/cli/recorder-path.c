#include "viewer/cli/recorder-path.h"

#include "sdk/probe/launch.h"

#include <glib.h>

const char *kymo_cli_find_recorder(void)
{
    static char path[PATH_MAX];
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    return kymo_find_recorder(
        self, (const char *[]){KYMO_RECORDER_FROM_BINDIR, "../../sdk/recorder"}, path);
}
