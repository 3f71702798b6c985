/* Writes blocks whose times are known in nanoseconds, turning pages as they fill. */
#pragma once

#include "schema/index-map.h"
#include "schema/thread-writer.h"

/* Set the first two, with an empty draft, and zero the rest. Times must not go back. */
typedef struct {
    KymoThreadWriter *thread;
    KymoDraft *draft;
    /* May be set to a second empty draft. The two then take turns, and a full one is written by
     * another thread, so leave the writer alone until the pen is finished. */
    KymoDraft *spare;
    GThread *writing;
    KymoIndexMap codes;
    gint64 written_ns;
    guint32 newest; /* the block that began last, counted as in KymoBlockPage */
} KymoPen;

void kymo_pen_begin(KymoPen *pen, guint32 descriptor, gint64 time_ns);

/* A label or argument of the block that has just begun. A text is copied. */
void kymo_pen_note(KymoPen *pen, KymoArg note);

/* The same for a few integers. */
void kymo_pen_integers(KymoPen *pen, const guint32 *keys, const gint64 *values, guint32 count);

void kymo_pen_end(KymoPen *pen, gint64 time_ns, gboolean unfinished);

/* Points have their own order of time. A text is copied. */
void kymo_pen_point(KymoPen *pen, KymoPoint point);

/* Writes the last page, and frees what the pen holds. */
void kymo_pen_finish(KymoPen *pen);
