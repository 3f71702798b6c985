/* What test suites share. A helper that cannot do its job fails the test. */
#pragma once

#include "tests/support/paths.h" /* KYMO_TEST_SOURCE_ROOT and KYMO_TEST_BUILD_ROOT */

#include <glib.h>

/* g_test_init(), away from the user's home folder and KYMO_ and GIT_ variables. */
void kymo_test_init(int *argc, char ***argv);

/* The current case's own folder, empty at first and removed after it. */
const char *kymo_test_folder(void);

/* A path in that folder. The string lasts for good. */
const char *kymo_test_path(const char *name);

/* These write a file in that folder, with any folders that it needs, and give its path. */
const char *kymo_test_write(const char *name, const char *text);
const char *kymo_test_write_bytes(const char *name, const void *bytes, gsize size);
/* JSON whose quotes are written as apostrophes. */
const char *kymo_test_write_json(const char *name, const char *text);

/* What a file in that folder holds. (transfer full) */
char *kymo_test_read(const char *name);

/* A program from built_programs or traced_programs in tests/meson.build. */
const char *kymo_test_program(const char *name);

/* A list of strings that ends with NULL. */
#define KYMO_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    int status; /* the exit status, or 128 + the signal */
    char *out, *err;
} KymoTestRun;

void kymo_test_run_free(KymoTestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTestRun, kymo_test_run_free)

/* This process's, with settings: NULL or a list of "NAME=value". (transfer full) */
GStrv kymo_test_dup_environment(const char *const *settings);

/* Runs a command in the case's folder, to its end, with such settings. */
KymoTestRun *kymo_test_run(const char *const *argv, const char *const *settings);

/* The same for a command that must exit with 0; gives its stdout. (transfer full) */
char *kymo_test_output(const char *const *argv, const char *const *settings);

#define kymo_test_kymo(...) kymo_test_run(KYMO_WORDS(kymo_test_program("kymo"), __VA_ARGS__), NULL)
#define kymo_test_kymo_output(...) \
    kymo_test_output(KYMO_WORDS(kymo_test_program("kymo"), __VA_ARGS__), NULL)

/* What a shell script prints, in which $0 is kymo. It must exit with 0. (transfer full) */
char *kymo_test_script(const char *script);

/* Records a command that must exit with 0 into the case's folder; gives the trace's path. */
const char *kymo_test_record(const char *trace_name, const char *const *argv);

/* The same for tests/programs/scene.c, on the clock that gives its blocks their lengths. */
const char *kymo_test_record_scene(const char *trace_name);

/* What 'kymo sql' answers, as CSV without the heading and the last line's end: "a,1\nb,2".
 * (transfer full) */
char *kymo_test_query(const char *trace, const char *sql);

/* Changes a trace's stored tables, to make a damaged or unusual one. */
void kymo_test_edit_trace(const char *trace, const char *sql);

/* Frees text. */
#define kymo_assert_text(text, expected)      \
    G_STMT_START                              \
    {                                         \
        g_autofree char *text_ = (text);      \
        g_assert_cmpstr(text_, ==, expected); \
    }                                         \
    G_STMT_END

#define kymo_assert_query(trace, sql, expected) \
    kymo_assert_text(kymo_test_query(trace, sql), expected)

#define kymo_assert_contains(text, part) kymo_test_check_contains(text, part, G_STRLOC)
void kymo_test_check_contains(const char *text, const char *part, const char *place);

/* The run exited with 2 and one line on stderr, which holds part. */
#define kymo_assert_refused(run, part) kymo_test_check_refused(run, part, G_STRLOC)
void kymo_test_check_refused(const KymoTestRun *run, const char *part, const char *place);
