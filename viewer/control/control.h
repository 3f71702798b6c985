/* Controls running programs, on this machine or through a command that reaches another.
 *
 * Every call blocks until it has taken effect, so a window makes them off its main thread. Any
 * thread may call; calls on one KymoControl take turns. */
#pragma once

#include "schema/model.h"
#include "schema/modes.h"
#include "sdk/recorder/wire.h" /* KymoProgramState */

const char *kymo_program_state_name(KymoProgramState state);

/* A program, together with the processes that it started. Paths are on its own machine. */
typedef struct {
    int pid;
    char *name;
    guint n_processes;
    KymoProgramState state;
    guint trace;     /* counts its traces from 1: the open one, or else the last; 0 before any */
    gint64 now_ns;   /* the present, as a time in the open trace */
    char *recording; /* the file that is being written, or NULL */
    char *output;    /* the name that the open trace will take, or NULL */
    char *finished;  /* the last trace, if it is finished and no other is open; or NULL */
    char *failure;   /* why the open or last trace is not whole, or NULL */
    guint flags;     /* differs whenever kymo_control_list_descriptors() would */

    /* Only from kymo_control_refresh(): a file on this machine that holds recording, or else
     * finished; or NULL. It is another file for each trace, and again once that is finished. */
    char *local_path;
} KymoProgram;

void kymo_program_free(KymoProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoProgram, kymo_program_free)

typedef struct {
    guint32 key; /* stays the same while the program runs; for kymo_control_set_mode() */
    guint32 id;  /* in the open trace, or 0 */
    KymoKind kind;
    char *name, *file;
    int line;
    gint32 color; /* 0xRRGGBB or KYMO_NO_COLOR */
    KymoMode mode;
} KymoLiveDescriptor;

/* Zeros keep what the program was started with. */
typedef struct {
    const char *output; /* on the program's machine; may have %p and %t */
    gint64 duration_ns; /* after which the trace is finished */
    gint64 flight_bytes;
    gboolean drop;
} KymoStartOptions;

typedef struct KymoControl KymoControl;

/* via is NULL for this machine, or a command such as "ssh HOST". Nothing runs until first use. */
KymoControl *kymo_control_new(const char *via);

/* Leaves the program as it is, and removes the files that were copied from another machine. */
void kymo_control_free(KymoControl *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoControl, kymo_control_free)

/* Never blocks. Makes the call under way, and all later ones, fail with KYMO_ERROR_CANCELLED. */
void kymo_control_cancel(KymoControl *control);

/* The KymoProgram that this user may control, by pid. (transfer full) */
GPtrArray *kymo_control_list_programs(KymoControl *control, GError **error);

/* Chooses the program for the calls below, by the pid of any of its processes or of the
 * `kymo record` that runs it. G_FILE_ERROR_NOENT if that process is not controllable, which may
 * be so for a moment after it starts. (transfer full) */
KymoProgram *kymo_control_attach(KymoControl *control, int pid, GError **error);

/* It goes on succeeding after the program has ended. (transfer full) */
KymoProgram *kymo_control_get_status(KymoControl *control, GError **error);

/* The same, once local_path has every thread's records but the last 30 ms, and its end_ns is the
 * present. To follow a program, call it about ten times a second and read the file again after
 * each. (transfer full) */
KymoProgram *kymo_control_refresh(KymoControl *control, GError **error);

/* The KymoLiveDescriptor that have run so far, also while only listening. (transfer full) */
GArray *kymo_control_list_descriptors(KymoControl *control, GError **error);

/* A rule, as in a flags file. *n_matched, which may be NULL, counts those that have run so far. */
gboolean kymo_control_add_rule(KymoControl *control, KymoMode mode, const char *glob,
                               guint *n_matched, GError **error);

/* For just these descriptors, at one time. */
gboolean kymo_control_set_mode(KymoControl *control, const guint32 *keys, gsize n_keys,
                               KymoMode mode, GError **error);

/* Opens a trace, or resumes the open one. options may be NULL. (transfer full) */
KymoProgram *kymo_control_start(KymoControl *control, const KymoStartOptions *options,
                                GError **error);

/* Pauses. */
gboolean kymo_control_stop(KymoControl *control, GError **error);

/* Saves what is recorded so far as a finished trace. path is on this machine. */
gboolean kymo_control_snapshot(KymoControl *control, const char *path, GError **error);

/* Completes the trace; the program goes back to listening. (transfer full) */
KymoProgram *kymo_control_finish(KymoControl *control, GError **error);
