/* Starts a command under `kymo record`, here or on another machine, and attaches to it. */
#pragma once

#include <gio/gio.h>

#include "viewer/control/control.h"

typedef struct {
    char *via;     /* or NULL */
    int pid;       /* of a program that runs already; 0 to launch one */
    GStrv command; /* this and the rest are for a launch */
    char *folder;  /* or NULL */
    char *flight;  /* a size, or NULL */
    gboolean is_paused;
} KymoTarget;

void kymo_target_free(KymoTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTarget, kymo_target_free)

/* Gives the handler, for g_cancellable_disconnect(). */
gulong kymo_control_cancel_with(KymoControl *control, GCancellable *cancellable);

/* "PROGRAM-TIME.kymo" (transfer full) */
char *kymo_name_trace(const char *program);

/* Blocks until the program can be controlled. One that has already ended by then is given with its
 * finished trace, and a pid of 0. *process is the `kymo record` on this machine, or NULL; it runs
 * on when that is dropped. (transfer full) */
KymoProgram *kymo_control_launch(KymoControl *control, const KymoTarget *target,
                                 GSubprocess **process, GCancellable *cancellable, GError **error);
