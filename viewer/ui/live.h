/* The window's hold on a running program. A thread of its own speaks to it, so nothing here waits.
 * Signals: "changed" with each report, "switches-changed", "failed" with a message, and "saved"
 * with a snapshot's path. */
#pragma once

#include "viewer/analysis/switches.h"
#include "viewer/ui/launcher.h"

#define KYMO_TYPE_LIVE (kymo_live_get_type())
G_DECLARE_FINAL_TYPE(KymoLive, kymo_live, KYMO, LIVE, GObject)

typedef struct KymoLiveLink KymoLiveLink;

/* Only the functions below change the fields. */
struct _KymoLive {
    GObject parent_instance;
    const KymoTarget *target;
    KymoProgram *program;   /* NULL until the first report */
    KymoSwitches *switches; /* the same; with the modes that are on their way */
    GSubprocess *process;   /* if it was launched on this machine */
    gint64 heard_us;        /* when the last report came */
    gboolean is_lost;       /* there will be no more reports, after a failure */
    guint n_sent, n_done;   /* requests */
    guint n_saving;
    KymoLiveLink *link;
};

/* Takes target. */
KymoLive *kymo_live_new(KymoTarget *target);

/* Call it before dropping the object. It leaves the program as it is. */
void kymo_live_detach(KymoLive *self);

static inline gboolean kymo_live_controls(const KymoLive *self)
{
    return self != NULL && self->program != NULL && !self->is_lost &&
           self->program->state != KYMO_PROGRAM_ENDED;
}

typedef enum {
    KYMO_ORDER_START,
    KYMO_ORDER_PAUSE,
    KYMO_ORDER_FINISH,
    KYMO_ORDER_SWITCH,
    KYMO_ORDER_QUIT
} KymoOrder;

/* One of the first three. flight_bytes is for a start, or 0. */
void kymo_live_order(KymoLive *self, KymoOrder order, gint64 flight_bytes);

/* indexes are into its switches, which keep their places as more are added. */
void kymo_live_set_mode(KymoLive *self, const guint32 *indexes, gsize count, KymoMode mode);

/* Saves a snapshot of the open trace, or else a copy of the last. */
void kymo_live_save(KymoLive *self, const char *path);
