/* The threads that run one benchmark together. */
#pragma once

enum { KYMO_MAX_THREADS = 1024 };

/* Runs work on so many threads, of which the caller is number 0, and waits for them all. */
void kymo_team_run(int count, void (*work)(void));

/* Waits until every thread has come here. */
void kymo_team_meet(void);
