/* A random program, as steps that the program takes and a test replays. Each step is one macro or
 * the end of one scope, so it writes at most one record. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    KYMO_STEP_BLOCK,
    KYMO_STEP_FUNCTION,
    KYMO_STEP_BLOCK_OFF,
    KYMO_STEP_SCOPE_END,
    KYMO_STEP_BEGIN,
    KYMO_STEP_BEGIN_OFF,
    KYMO_STEP_END,
    KYMO_STEP_TEXT,
    KYMO_STEP_ARG_INT,
    KYMO_STEP_ARG_REAL,
    KYMO_STEP_ARG_TEXT,
    KYMO_STEP_ARG_OFF,
    KYMO_STEP_EVENT,
    KYMO_STEP_EVENT_OFF,
    KYMO_STEP_MARKER,
    KYMO_STEP_COUNTER_INT,
    KYMO_STEP_COUNTER_REAL,
    KYMO_STEP_COUNT,
} KymoStep;

enum { KYMO_SCRIPT_THREADS = 4, KYMO_SCRIPT_STEPS = 40000, KYMO_SCRIPT_TEXT_BYTES = 256 };

/* A thread's part of a file that the program and the test both map. */
typedef struct {
    _Alignas(64) _Atomic int32_t tid;
    _Atomic int32_t n_done; /* steps that have returned */
} KymoScriptProgress;

typedef struct {
    uint64_t state;
    int number; /* of the last step, from 1; it is also the step's value */
    int n_scopes, n_begins;
} KymoScript;

static inline KymoScript kymo_script_start(uint32_t seed, int thread)
{
    return (KymoScript){.state = (uint64_t)seed * KYMO_SCRIPT_THREADS + thread};
}

static inline uint32_t kymo_script_below(KymoScript *script, uint32_t limit)
{
    script->state = script->state * 6364136223846793005U + 1442695040888963407U;
    return (script->state >> 33) % limit;
}

static inline KymoStep kymo_script_next(KymoScript *script)
{
    KymoStep step = kymo_script_below(script, KYMO_STEP_COUNT);
    /* The deeper it is, the likelier an end. */
    uint32_t chance = kymo_script_below(script, 64);
    if (chance < (uint32_t)script->n_scopes)
        step = KYMO_STEP_SCOPE_END;
    else if (63 - chance < (uint32_t)script->n_begins)
        step = KYMO_STEP_END;
    if (step == KYMO_STEP_SCOPE_END && script->n_scopes == 0)
        step = KYMO_STEP_BLOCK;
    script->n_scopes += (step < KYMO_STEP_SCOPE_END) - (step == KYMO_STEP_SCOPE_END);
    script->n_begins += (step == KYMO_STEP_BEGIN || step == KYMO_STEP_BEGIN_OFF) -
                        (step == KYMO_STEP_END && script->n_begins > 0);
    script->number++;
    return step;
}

/* The label or argument of the step with this number. */
static inline const char *kymo_script_text(int number, char text[KYMO_SCRIPT_TEXT_BYTES])
{
    snprintf(text, KYMO_SCRIPT_TEXT_BYTES, "%0*d", number % 13 == 0 ? number % 200 : 1, number);
    return text;
}
