/* Runs the parts of a task on worker threads. A flow leads to each job, and another back. */
#pragma once

enum { JOB_WORKERS = 3, JOB_PARTS = 6 };

typedef void (*JobPart)(void *data, int part);

void jobs_start(void);

/* Calls run for each of JOB_PARTS parts, and returns when all are done. */
void jobs_run(JobPart run, void *data);

void jobs_stop(void);
