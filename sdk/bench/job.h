/* A job is one benchmark's run in one fresh process. The runner starts its own program again, and
 * the two share the job's memory, so what was written there outlasts a crash. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KYMO_JOB_MAX_SAMPLES = 16, KYMO_JOB_FAILURE_SIZE = 256 };

typedef enum { KYMO_JOB_TIME, KYMO_JOB_TRACE } KymoJobKind;

typedef struct {
    /* From the runner. */
    KymoJobKind kind;
    int benchmark; /* its index */
    int64_t budget_ns;

    /* From the fresh process. */
    int pid;
    bool finished;
    char failure[KYMO_JOB_FAILURE_SIZE]; /* empty if it went well */
    int64_t iterations;                  /* of each sample, or of the traced pass */
    int n_samples;
    int64_t sample_ns[KYMO_JOB_MAX_SAMPLES];
    int64_t reference_ns[KYMO_JOB_MAX_SAMPLES]; /* the reference workload, after each sample */
} KymoJob;

/* Runs the job and waits for it. Whatever goes wrong ends up in its failure. */
void kymo_job_run(KymoJob *job);

/* The job that this process was started for, or NULL. */
KymoJob *kymo_job_claim(void);
