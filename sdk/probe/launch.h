/* Starting a recorder. */
#pragma once

#include "sdk/probe/spool.h"

/* KYMO_RECORDER; else the recorder in one of two places relative to the file origin, which may be
 * NULL: where it is installed and where it is built; else the one under the configured prefix. */
const char *kymo_find_recorder(const char *origin, const char *const places[2],
                               char path[static PATH_MAX]);

/* Runs a program that is no child of this process. Both lists end with NULL; the second may be
 * NULL. Returns a pipe from its descriptor 3, or a negative errno. If the program cannot be run,
 * the pipe holds only an int32_t, the errno. */
int kymo_run_helper(const char *const *arguments, const char *const *extra_arguments);

/* Starts a recorder that is no child of this process, and waits for its greeting. output may be
 * NULL. extra_arguments ends with NULL. Returns 0 or a negative errno, as in greeting->error. */
int kymo_launch(const char *recorder, const char *output, const char *program_name, int program_pid,
                const char *const *extra_arguments, KymoGreeting *greeting);

/* "KYMO_SPOOL=...", which makes a child join the trace. It notes the current KYMO_OUTPUT, so that a
 * child that is given another one starts its own trace. */
void kymo_format_spool_variable(char *variable, size_t size, const char *spool_path);

/* The spool that the environment tells this process to join, or NULL. */
const char *kymo_inherited_spool(void);
