/* The asking end of a control connection: to a recorder, or to `kymo` behind a --via command. */
#pragma once

#include "sdk/recorder/wire.h"

/* Start it as KYMO_LINK_NONE. */
typedef struct {
    int fd;
    GVariant *farewell; /* the last status of a program that has ended */
    GMutex lock;        /* keeps kymo_link_cancel() from a descriptor that is being closed */
    gboolean is_cancelled;
} KymoLink;

#define KYMO_LINK_NONE ((KymoLink){.fd = -1})

/* Takes fd, or -1, in place of the one it has. */
void kymo_link_reset(KymoLink *link, int fd);

/* Any thread may call it. */
void kymo_link_cancel(KymoLink *link);

/* Sinks body, which may be NULL. The link is closed if it breaks. (transfer full) */
GVariant *kymo_link_call(KymoLink *link, const char *verb, GVariant *body, int timeout_ms,
                         GError **error);
