/* Answers control messages on the program's machine: some itself, the rest by asking a recorder. */
#pragma once

#include "viewer/control/link.h"

/* Start it as KYMO_AGENT_NEW. */
typedef struct {
    KymoLink recorder;
    KymoLink passing; /* for making a list of programs */
    int file;         /* that is being sent */
} KymoAgent;

#define KYMO_AGENT_NEW ((KymoAgent){KYMO_LINK_NONE, KYMO_LINK_NONE, -1})

void kymo_agent_clear(KymoAgent *agent);

/* Borrows body. (transfer full) */
GVariant *kymo_agent_answer(KymoAgent *agent, const char *verb, GVariant *body, GError **error);

/* The far end of --via: answers on stdout until stdin ends. */
void kymo_agent_serve(void);
