/* For tests of the probe and the recorder, which run the scenarios in tests/programs/scenarios. */
#pragma once

#include "tests/support/support.h"

#include <gio/gio.h>

/* The trace that most cases make, in the case's folder. */
#define TRACE "run.kymo"
#define TO_TRACE "KYMO_OUTPUT=" TRACE

/* kymo_test_init(), with spools kept in each case's own folder. */
void kymo_test_init_recording(int *argc, char ***argv);

/* The scenarios program, or what TEST_SCENARIOS names in its place. */
const char *kymo_test_scenarios(void);

#define SCENARIO(...) KYMO_WORDS(kymo_test_scenarios(), __VA_ARGS__)
#define KYMO_RECORD(...) KYMO_WORDS(kymo_test_program("kymo"), "record", "-o", TRACE, __VA_ARGS__)

/* Runs a command that must exit with 0 and leave stderr empty. */
void kymo_test_run_quietly(const char *const *argv, const char *const *settings);

/* Runs a shell script in which $0 is the scenarios program and $1 is kymo, in new namespaces that
 * unshare's option names. Where those cannot be had, skips the case and returns NULL. */
KymoTestRun *kymo_test_run_unshared(const char *namespaces, const char *script);

/* Skips the case if the tool is not installed. */
gboolean kymo_test_has_tool(const char *name);

/* Starts a command in a process group of its own, and waits until it calls meet_test(). */
GSubprocess *kymo_test_start(const char *const *argv, const char *const *settings);
int kymo_test_pid(GSubprocess *process);

/* Lets it go on, and waits for its next meet_test(). */
void kymo_test_resume(GSubprocess *process);
void kymo_test_meet(GSubprocess *process);

/* Waits for its end, and frees it. */
KymoTestRun *kymo_test_finish(GSubprocess *process);

/* The recorder of the one spool in the case's folder. */
int kymo_test_recorder(void);

/* Waits for that recorder to start another round, and says when it did, on CLOCK_MONOTONIC. */
gint64 kymo_test_await_round(void);

/* Kills a process that is not our child, and waits until it has let go of its files. */
void kymo_test_kill(int pid);

/* The names in the case's folder that match the glob, sorted. (transfer full) */
GStrv kymo_test_list(const char *glob);
guint kymo_test_count_files(const char *glob);
gint64 kymo_test_file_size(const char *name);

#define kymo_test_await(condition)                               \
    for (int tries_ = 0; !(condition); tries_++, g_usleep(5000)) \
        if (tries_ == 10000)                                     \
    g_error("%s: this never came true: %s", G_STRLOC, #condition)

gint64 kymo_test_query_number(const char *trace, const char *sql);

/* Blocks by name, without waits for the recorder: "name,count" on each line. */
#define NOT_A_WAIT " name != 'kymo: waiting for the recorder' "
#define kymo_assert_counts(trace, expected)                                                        \
    kymo_assert_query(trace, "SELECT name, count(*) FROM blocks WHERE" NOT_A_WAIT "GROUP BY name", \
                      expected)
#define kymo_assert_no_losses(trace) kymo_assert_query(trace, "SELECT * FROM losses", "")

void kymo_assert_one_line(const char *text, const char *part);
