#include "schema/destination.h"
#include "viewer/cli/command.h"
#include "viewer/cli/recorder-path.h"

#include <errno.h>
#include <unistd.h>

static int run(const KymoArguments *arguments, GError **error)
{
    const char *recorder = kymo_cli_find_recorder();
    execl(recorder, recorder, "recover", arguments->operands[0], NULL);
    kymo_fail_with_errno(error, recorder, errno);
    return KYMO_EXIT_ERROR;
}

const KymoCommand kymo_recover_command = {
    .name = "recover",
    .operands = "FILE",
    .summary = "Finish a trace whose recorder died",
    .details = "FILE is the name that the trace was to have, or its FILE.recording-XXXXXX. It is\n"
               "finished from what is on disk and what is still in the spool.",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
