/* The recorder's control socket. Each caller has a thread of its own, so one that stalls holds up
 * nothing else. Only the recorder's own user and root are let in. */
#pragma once

#include "sdk/probe/spool.h"
#include "sdk/recorder/wire.h"

typedef struct KymoDoor KymoDoor;

typedef struct {
    char *verb;
    GVariant *body;
    GVariant *answer;
    GError *failure;
    GAsyncQueue *answered;
} KymoCall;

/* Rings the spool's doorbell for each call. NULL if there can be no socket. */
KymoDoor *kymo_door_open(KymoSpool *spool, int pid, GError **error);

/* The next call, which must be answered; or NULL. */
KymoCall *kymo_door_take_call(KymoDoor *door);

/* Sinks answer. Either may be NULL. */
void kymo_call_answer(KymoCall *call, GVariant *answer, const GError *failure);

/* Leaves every caller with the program's last status, which it sinks. */
void kymo_door_close(KymoDoor *door, GVariant *status);
