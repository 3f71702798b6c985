/* What the files of KymoControl share. */
#pragma once

#include "viewer/control/agent.h"
#include "viewer/control/control.h"
#include "viewer/control/mirror.h"
#include "viewer/control/via.h"

struct KymoControl {
    GRecMutex turn;
    KymoVia *via; /* or NULL */
    KymoAgent agent;
    int pid; /* that was attached to, or 0 */

    /* Copies from another machine. */
    char *folder;
    guint n_copies;
    KymoMirror *mirror;
    guint mirrored_trace, fetched_trace;
    char *fetched; /* the path of fetched_trace */
};

/* These sink body, which may be NULL. The answer is of that type. (transfer full) */
GVariant *kymo_control_call(KymoControl *control, const char *verb, GVariant *body,
                            const char *type, GError **error);
gboolean kymo_control_order(KymoControl *control, const char *verb, GVariant *body, GError **error);

/* Brings a far program's trace to this machine, and sets its local_path if it has one. */
gboolean kymo_control_copy_trace(KymoControl *control, KymoProgram *program, GError **error);
gboolean kymo_control_copy_snapshot(KymoControl *control, const char *output, GError **error);
void kymo_control_remove_copies(KymoControl *control);
