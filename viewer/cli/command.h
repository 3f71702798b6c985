/* A command of kymo. Each has a file of its own, a declaration here and a line in main.c. */
#pragma once

#include "schema/quantity.h"
#include "schema/totals.h"
#include "viewer/cli/output.h"

typedef enum { KYMO_EXIT_DONE, KYMO_EXIT_REGRESSION, KYMO_EXIT_ERROR } KymoExitStatus;

typedef enum {
    KYMO_TAKES_FORMAT = 1 << 0,      /* --format table|json|csv */
    KYMO_TAKES_MARKDOWN = 1 << 1,    /* with KYMO_TAKES_FORMAT: also --format markdown */
    KYMO_TAKES_RANGE = 1 << 2,       /* --from and --to */
    KYMO_TAKES_COMMAND = 1 << 3,     /* options end at the first operand */
    KYMO_TAKES_SIDE_RANGES = 1 << 8, /* with KYMO_TAKES_RANGE: --base-from, --new-to and so on */
} KymoCommandFlags;

typedef struct {
    GStrv operands; /* ends with NULL */
    guint n_operands;
    KymoFormat format;
    gint64 from_ns, to_ns;    /* G_MININT64 and G_MAXINT64 unless given */
    KymoTotalsQuery sides[2]; /* the ranges of the base and the new trace */
    gboolean has_side_ranges;
} KymoArguments;

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *summary;  /* one line */
    const char *details;  /* ends --help, or NULL */
    guint min_operands, max_operands;
    KymoCommandFlags flags;
    const GOptionEntry *options; /* the command's own, or NULL */
    /* Returns the exit status. If it sets error, that is printed and the status is
     * KYMO_EXIT_ERROR. Failed writes to stdout are found and reported afterwards. */
    int (*run)(const KymoArguments *arguments, GError **error);
} KymoCommand;

/* Parses argv, which starts with the command's name, and runs the command or prints its help. */
int kymo_command_run(const KymoCommand *command, char **argv, GError **error);

extern const KymoCommand kymo_record_command;
extern const KymoCommand kymo_ctl_command;
extern const KymoCommand kymo_ab_command;
extern const KymoCommand kymo_compare_command;
extern const KymoCommand kymo_merge_command;
extern const KymoCommand kymo_recover_command;
extern const KymoCommand kymo_events_command;
extern const KymoCommand kymo_import_command;
extern const KymoCommand kymo_export_command;
extern const KymoCommand kymo_info_command;
extern const KymoCommand kymo_render_command;
extern const KymoCommand kymo_report_command;
extern const KymoCommand kymo_sql_command;
extern const KymoCommand kymo_view_command;
