/* For tests of live control, which pull the strings of tests/programs/puppet.c. */
#pragma once

#include "tests/support/recording.h"
#include "viewer/control/control.h"

#define PUPPET KYMO_WORDS(kymo_test_program("puppet"))
#define LISTENING KYMO_WORDS("KYMO_LISTEN=1")

/* kymo_test_init_recording(), in a network of its own where that can be had. Its programs are then
 * the only ones that can be listed, and its loopback is its own. */
void kymo_test_init_control(int *argc, char ***argv);

/* Returns when the puppet has obeyed each byte. */
void kymo_test_pull(GSubprocess *puppet, const char *orders);

/* Ends it, which must go well and quietly. */
void kymo_test_dismiss(GSubprocess *puppet);

/* The pid in digits. The string lasts for good. */
const char *kymo_test_pid_text(GSubprocess *process);

/* Runs `kymo ctl PID ...`, which must exit with 0. */
#define kymo_test_ctl(puppet, ...) \
    g_free(kymo_test_kymo_output("ctl", kymo_test_pid_text(puppet), __VA_ARGS__))

KymoControl *kymo_test_attach(const char *via, GSubprocess *puppet);

/* Refreshes until the local file has that many blocks. (transfer full) */
KymoProgram *kymo_test_await_blocks(KymoControl *control, gint64 count);
