/* A command, such as "ssh HOST", that runs `kymo ctl --serve` on another machine. */
#pragma once

#include "viewer/control/link.h"

typedef struct KymoVia KymoVia;

KymoVia *kymo_via_new(const char *command);

/* Ends the command. */
void kymo_via_free(KymoVia *via);

KymoLink *kymo_via_get_link(KymoVia *via);

/* Starts the command on first use. Borrows body. (transfer full) */
GVariant *kymo_via_call(KymoVia *via, const char *verb, GVariant *body, GError **error);
