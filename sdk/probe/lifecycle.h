/* When this process records: start and stop, fork and exit. */
#pragma once

#include "sdk/probe/session.h"

/* Starts or joins a trace if the environment asks for it, the first time it is called. */
void kymo_initialise(void);

/* The current session, which stays mapped until kymo_session_put(); or NULL. */
const KymoSession *kymo_session_get(void);
void kymo_session_put(void);

/* Counts sessions, from 1: a thread whose chunk is of an earlier one starts afresh. */
extern _Atomic uint32_t kymo_generation;
