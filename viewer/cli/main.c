#include "schema/model.h"
#include "viewer/analysis/memory.h"
#include "viewer/cli/command.h"
#include "viewer/cli/terminal.h"

#include <locale.h>

/* In the order of --help. */
static const KymoCommand *const commands[] = {
    &kymo_record_command, &kymo_ctl_command,     &kymo_info_command,
    &kymo_report_command, &kymo_sql_command,     &kymo_render_command,
    &kymo_view_command,   &kymo_compare_command, &kymo_ab_command,
    &kymo_merge_command,  &kymo_recover_command, &kymo_import_command,
    &kymo_export_command, &kymo_events_command,  NULL,
};

static void print_help(void)
{
    puts("Usage:\n  kymo COMMAND [OPTION...] [ARGUMENT...]\n\n"
         "Record, explore and compare traces of instrumented programs.\n\nCommands:");
    for (const KymoCommand *const *command = commands; *command != NULL; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
    puts("\n'kymo COMMAND --help' describes a command; 'kymo --version' prints the version.\n"
         "Exit status: 0 done, 1 a regression was found, 2 an error.");
}

static int dispatch(char **words, GError **error)
{
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    if (words[0] == NULL) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "no command given; 'kymo --help' lists them");
        return KYMO_EXIT_ERROR;
    }
    if (g_str_equal(words[0], "--version")) {
        puts("kymo " KYMO_VERSION);
        return KYMO_EXIT_DONE;
    }

    char *help_of_command[] = {words[1], "--help", NULL};
    if (g_strv_contains(help_words, words[0])) {
        if (words[1] == NULL) {
            print_help();
            return KYMO_EXIT_DONE;
        }
        words = help_of_command;
    }
    for (const KymoCommand *const *command = commands; *command != NULL; command++) {
        if (g_str_equal(words[0], (*command)->name))
            return kymo_command_run(*command, words, error);
    }
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                "'%s' is not a command; 'kymo --help' lists them", words[0]);
    return KYMO_EXIT_ERROR;
}

int main(int argc, char **argv)
{
    kymo_tune_allocation();
    /* Text is UTF-8 and numbers are C's, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    g_autoptr(GError) error = NULL;
    int status = dispatch(argv + 1, &error);
    if (kymo_stdout_flush(error ? NULL : &error) && error == NULL)
        return status;
    kymo_print_line(stderr, "kymo: %s", error->message);
    return KYMO_EXIT_ERROR;
}
