/* Runs a job in a fresh process of this same program. */
#pragma once

#include "sdk/bench/job.h"

/* Whatever goes wrong ends up in the job's failure. A count runs under valgrind. */
void kymo_relaunch(KymoJob *job);

/* False, with a line on stderr, if instructions cannot be counted here. */
bool kymo_relaunch_check_callgrind(void);
