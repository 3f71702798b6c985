/* Answers kymo_set_switches(). */
#pragma once

#include "sdk/recorder/profiler.h"
#include "sdk/recorder/switchboard.h"

/* profiler is NULL while no trace is open: the wishes then wait for kymo_follow_wishes(). */
void kymo_answer_switch_requests(KymoClients *clients, KymoProfiler *profiler,
                                 KymoSwitchboard *board);

/* For a trace that has just been opened. */
void kymo_follow_wishes(KymoClients *clients, KymoProfiler *profiler, KymoSwitchboard *board);
