/* Spans and flows that have begun and not ended. Past a fixed amount of memory they wait in a
 * table, since a program may leave any number of them open. */
#pragma once

#include "schema/intervals.h"
#include "schema/writer.h"

typedef struct KymoHalf KymoHalf;
struct KymoHalf {
    guint32 name; /* the name_id of a span, or 0 for a flow */
    guint32 process;
    guint32 lane; /* the lane writer's */
    KymoInterval interval;
    GByteArray *notes; /* or NULL */
    /*< private >*/
    gint64 serial;
    KymoHalf *older; /* in its bucket */
};

/* FALSE if the half has too many already. A text is copied. */
gboolean kymo_half_add_note(KymoHalf *half, KymoArg note);

/* Reads the note at *offset, from 0, and moves past it. FALSE after the last. It must have some. */
gboolean kymo_half_next_note(const KymoHalf *half, gsize *offset, KymoArg *note);

/* The memory that it takes. */
static inline gsize kymo_half_measure(const KymoHalf *half)
{
    return sizeof *half + (half->notes ? sizeof *half + half->notes->len : 0);
}

typedef struct KymoOpenHalves KymoOpenHalves;

KymoOpenHalves *kymo_open_halves_new(KymoWriter *writer);
void kymo_open_halves_free(KymoOpenHalves *self);

/* Takes the half, which becomes the newest. */
void kymo_open_halves_put(KymoOpenHalves *self, KymoHalf *half);

/* Takes out the newest of that name and id in the process, or else in any; or returns NULL. */
KymoHalf *kymo_open_halves_take(KymoOpenHalves *self, guint32 name, guint64 id, guint32 process);

/* Takes out the oldest of all, or returns NULL. Nothing may be put in afterwards. */
KymoHalf *kymo_open_halves_take_oldest(KymoOpenHalves *self);
