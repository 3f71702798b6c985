#include <errno.h>
#include <unistd.h>

#include "viewer/analysis/least-effects.h"
#include "viewer/cli/command.h"
#include "viewer/control/control.h"
#include "viewer/control/naming.h"
#include "viewer/formats/import.h"

static char *via;
static KymoLeastEffectOptions least_effects;

/* Another machine is asked only by the viewer, so that ssh logs in once. */
static gboolean check_pid(int pid, GError **error)
{
    g_autoptr(KymoControl) control = kymo_control_new(NULL);
    g_autoptr(KymoProgram) program = via ? NULL : kymo_control_attach(control, pid, error);
    return via != NULL || program != NULL;
}

static GStrv make_command_line(const char *viewer, const KymoArguments *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, viewer);
    if (via != NULL)
        g_strv_builder_add_many(words, "--via", via, NULL);
    if (least_effects.path != NULL)
        g_strv_builder_add_many(words, "--least-effects", least_effects.path, NULL);
    for (char **rule = least_effects.rules; rule != NULL && *rule != NULL; rule++)
        g_strv_builder_add_many(words, "--least-effect", *rule, NULL);
    g_strv_builder_add(words, "--");
    for (guint i = 0; i < arguments->n_operands; i++)
        g_strv_builder_add(words, arguments->operands[i]);
    return g_strv_builder_end(words);
}

static int run(const KymoArguments *arguments, GError **error)
{
    int pid;
    if (!kymo_operands_find_pid(arguments->operands, via, &pid, error) ||
        (pid != 0 && !check_pid(pid, error)))
        return KYMO_EXIT_ERROR;
    gboolean is_history =
        arguments->n_operands == 1 && g_file_test(arguments->operands[0], G_FILE_TEST_IS_DIR);
    for (guint i = 0; i < arguments->n_operands && !is_history && pid == 0; i++)
        if (!kymo_check_openable(arguments->operands[i], error))
            return KYMO_EXIT_ERROR;
    g_autofree char *viewer = kymo_find_sibling("kymo-viewer", "ui");
    if (viewer == NULL) {
        g_set_error_literal(
            error, KYMO_ERROR, KYMO_ERROR_FAILED,
            "kymo-viewer is not installed; 'kymo render' draws pictures without it");
        return KYMO_EXIT_ERROR;
    }
    /* The viewer itself reports a display that is missing or does not answer. */
    g_auto(GStrv) words = make_command_line(viewer, arguments);
    execv(viewer, words);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", viewer, g_strerror(errno));
    return KYMO_EXIT_ERROR;
}

const KymoCommand kymo_view_command = {
    .name = "view",
    .operands = "[TRACE [NEW] | FOLDER | PID]",
    .summary = "View a trace, two to compare them, a folder of runs or a running program",
    .max_operands = 2,
    .options =
        (const GOptionEntry[]){{"via", 0, 0, G_OPTION_ARG_STRING, &via, KYMO_VIA_HELP, "COMMAND"},
                               KYMO_LEAST_EFFECT_OPTIONS(least_effects),
                               {0}},
    .run = run,
};
