#include <errno.h>
#include <unistd.h>

#include "viewer/cli/command.h"
#include "viewer/formats/import.h"

/* Beside this program when installed, and in the next folder in the build tree. */
static char *find_viewer(void)
{
    static const char *const places[] = {"kymo-viewer", "../ui/kymo-viewer"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;
    for (gsize i = 0; folder != NULL && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return g_find_program_in_path("kymo-viewer");
}

static int run(const KymoArguments *arguments, GError **error)
{
    gboolean is_history =
        arguments->n_operands == 1 && g_file_test(arguments->operands[0], G_FILE_TEST_IS_DIR);
    for (guint i = 0; i < arguments->n_operands && !is_history; i++)
        if (!kymo_check_openable(arguments->operands[i], error))
            return KYMO_EXIT_ERROR;
    g_autofree char *viewer = find_viewer();
    if (viewer == NULL) {
        g_set_error_literal(
            error, KYMO_ERROR, KYMO_ERROR_FAILED,
            "kymo-viewer is not installed; 'kymo render' draws pictures without it");
        return KYMO_EXIT_ERROR;
    }
    /* The viewer itself reports a display that is missing or does not answer. */
    char *first = arguments->n_operands > 0 ? arguments->operands[0] : NULL;
    execl(viewer, viewer, "--", first, first ? arguments->operands[1] : NULL, NULL);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", viewer, g_strerror(errno));
    return KYMO_EXIT_ERROR;
}

const KymoCommand kymo_view_command = {
    .name = "view",
    .operands = "[TRACE [NEW] | FOLDER]",
    .summary = "Open a trace in the viewer, two to compare them, or a folder of runs",
    .max_operands = 2,
    .run = run,
};
