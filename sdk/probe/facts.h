/* Records about the run rather than of it. */
#pragma once

#include "sdk/probe/thread.h"

typedef struct {
    KymoFactType type;
    KymoFactNumbers numbers;
    const char *strings[KYMO_FACT_FIELDS]; /* NULL is sent as "" */
} KymoFact;

/* Does nothing unless the process is being recorded. */
void kymo_fact_send(const KymoFact *fact);

/* Writes and publishes it, cutting strings to the slot's room. False if one was cut. */
bool kymo_fact_write(const KymoSlot *slot, const KymoFact *fact);

/* The program and the libraries that it has loaded. */
void kymo_facts_send_modules(void);

/* Everything that kymo_environment() has been given. */
void kymo_facts_send_environment(void);

/* For the child of a fork. */
void kymo_facts_reset_lock(void);
