#include <gtksourceview/gtksource.h>
#include <locale.h>

#include "viewer/analysis/memory.h"
#include "viewer/control/naming.h"
#include "viewer/ui/compare-job.h"
#include "viewer/ui/window.h"

#define EXIT_ERROR 2

static const struct {
    const char *action, *keys; /* alternatives are set apart by spaces */
} shortcuts[] = {
    {"win.open", "<Control>o"},
    {"win.compare", "<Control><Shift>o"},
    {"win.reload", "<Control>r F5"},
    {"win.save-flags", "<Control>s"},
    {"win.save-view", "<Control>e"},
    {"win.save-table", "<Control><Shift>e"},
    {"win.copy-table", "<Control><Shift>c"},
    {"live.attach", "<Control><Shift>a"},
    {"live.launch", "<Control><Shift>l"},
    {"live.record", "F9"},
    {"live.finish", "<Shift>F9"},
    {"live.save", "<Control><Shift>s"},
    {"window.close", "<Control>w"},
    {"win.page::timeline", "<Alt>1"},
    {"win.page::frames", "<Alt>f"},
    {"win.page::flame", "<Alt>2"},
    {"win.page::statistics", "<Alt>3"},
    {"win.page::sql", "<Alt>4"},
    {"win.page::descriptors", "<Alt>5"},
    {"win.page::environment", "<Alt>6"},
    {"win.page::compare", "<Alt>7"},
    {"win.history", "<Alt>8"},
    {"win.swap", "<Alt>x"},
    {"win.run(0)", "<Alt>b"},
    {"win.run(1)", "<Alt>n"},
};

typedef struct {
    GPtrArray *files;
    const char *via;
    int pid;
} Operands;

static void on_activate(GtkApplication *application, const Operands *operands)
{
    const GPtrArray *files = operands->files;
    g_autoptr(GAction) scheme = G_ACTION(
        g_property_action_new("color-scheme", adw_style_manager_get_default(), "color-scheme"));
    g_action_map_add_action(G_ACTION_MAP(application), scheme);
    for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        g_auto(GStrv) keys = g_strsplit(shortcuts[i].keys, " ", -1);
        gtk_application_set_accels_for_action(application, shortcuts[i].action,
                                              (const char **)keys);
    }
    /* It adds icons to the theme, which later would have every icon loaded again. */
    gtk_source_init();
    gtk_window_set_default_icon_name("org.kymo.Viewer");
    KymoWindow *window = g_object_new(KYMO_TYPE_WINDOW, "application", application, NULL);
    if (files->len > 0)
        kymo_window_open(window, (GFile **)files->pdata, files->len);
    gtk_window_present(GTK_WINDOW(window));
    if (operands->pid != 0 || operands->via != NULL)
        kymo_window_attach(window, operands->via, operands->pid);
}

static int fail(const char *message)
{
    g_printerr("kymo-viewer: %s\n", message);
    return EXIT_ERROR;
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    kymo_tune_allocation();
    gboolean prints_version = FALSE;
    g_auto(GStrv) paths = NULL;
    g_autofree char *via = NULL;
    static KymoLeastEffectOptions least_effects;
    const GOptionEntry options[] = {
        {"via", 0, 0, G_OPTION_ARG_STRING, &via, KYMO_VIA_HELP, "COMMAND"},
        KYMO_LEAST_EFFECT_OPTIONS(least_effects),
        {"version", 0, 0, G_OPTION_ARG_NONE, &prints_version, "Print the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, NULL,
         "[TRACE [NEW] | FOLDER | PID]"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context,
        "Explore a Kymo trace, compare two, follow a folder of runs, or watch a running program.");
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return fail(error->message);
    if (prints_version) {
        g_print("kymo-viewer " KYMO_VERSION "\n");
        return 0;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);
    int pid = 0;
    if (!kymo_operands_find_pid(paths, via, &pid, &error))
        return fail(error->message);
    for (char **path = paths; pid == 0 && path != NULL && *path != NULL; path++)
        g_ptr_array_add(files, g_file_new_for_path(*path));
    if (files->len > 2)
        return fail("give one trace, or two to compare them");
    if (!kymo_compare_jobs_set_least_effects(&least_effects, &error))
        return fail(error->message);
    if (!gtk_init_check())
        return fail("cannot open a display; 'kymo render' draws pictures without one");

    Operands operands = {files, via, pid};
    g_set_application_name("Kymo");
    g_autoptr(AdwApplication) application =
        adw_application_new("org.kymo.Viewer", G_APPLICATION_NON_UNIQUE);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), &operands);
    return g_application_run(G_APPLICATION(application), 0, NULL);
}
