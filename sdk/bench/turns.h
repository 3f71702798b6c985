/* Two processes that take turns on one CPU, sample by sample, meet the same machine. */
#pragma once

#include "sdk/bench/job.h"

/* Waits for the job's first turn. Without a partner, these three return at once. */
void kymo_turns_begin(KymoJob *job);

/* Moves to the pair's CPU. */
void kymo_turns_settle(KymoJob *job);

/* Lets the partner have a turn, and waits for the next. */
void kymo_turns_pass(KymoJob *job);

/* Whether the benchmark so far could have run beside a twin without either noticing. */
bool kymo_turns_are_safe(void);
