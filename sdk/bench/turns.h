/* Two processes that take turns on one CPU, sample by sample, meet the same machine. */
#pragma once

#include "sdk/bench/job.h"

#include <sched.h>

/* False if the thread may not run there, as when the user has confined it to others. */
bool kymo_confine_to_cpu(int cpu, cpu_set_t *before);

/* Waits for the job's first turn. Without a partner there is never a wait. */
void kymo_turns_begin(KymoJob *job);

/* Notes the job's CPU, and moves to its pair's if it is to keep one. */
void kymo_turns_settle(KymoJob *job);

/* Lets the partner have a turn, and waits for the next. */
void kymo_turns_pass(KymoJob *job);

/* Whether the benchmark so far could have run beside a twin without either noticing. */
bool kymo_turns_are_safe(void);
