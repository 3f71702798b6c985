/* A job is one benchmark's run in one fresh process, for the program's own runner or for `kymo ab`.
 * Both sides share the job's memory, so what was written there outlasts a crash. */
#pragma once

#include "sdk/bench/child.h"
#include "sdk/bench/references.h"
#include "sdk/bench/sample.h"

#define KYMO_JOB_VARIABLE "KYMO_BENCHMARK_JOB"
/* Raise the first term when a field changes its meaning or place. */
#define KYMO_JOB_VERSION (0x3000000 + (uint32_t)sizeof(KymoJob))

enum { KYMO_JOB_MAX_SAMPLES = 64, KYMO_JOB_NAME_SIZE = 1024, KYMO_JOB_PATH_SIZE = 48 };

typedef enum {
    KYMO_JOB_CALIBRATE, /* finds how long an iteration takes */
    KYMO_JOB_TIME,
    KYMO_JOB_TRACE,
    KYMO_JOB_COUNT,  /* under callgrind */
    KYMO_JOB_SURVEY, /* for a whole program: trace every benchmark, and time none */
} KymoJobKind;

/* See cold.h. */
typedef struct {
    int64_t iterations; /* of a round's last batch; 0 if there are to be no rounds */
    int64_t round_ns;   /* of CPU time */
} KymoColdPlan;

typedef struct {
    /* These two keep their place in every version. */
    uint32_t version;
    char failure[KYMO_MESSAGE_SIZE]; /* empty if it went well */

    /* From whoever runs the job. */
    KymoJobKind kind;
    char benchmark[KYMO_JOB_NAME_SIZE];
    char counts_path[KYMO_JOB_NAME_SIZE]; /* callgrind's output */
    char partner[KYMO_JOB_PATH_SIZE];     /* a job to take turns with, or empty */
    int64_t budget_ns, timeout_ns;
    int64_t iterations; /* of each sample; a traced pass says here how many it made */
    int64_t lead_in;    /* further iterations of the first warm-up */
    int n_warm_ups, n_wanted, n_cold_rounds;
    KymoColdPlan cold; /* a job that calibrates fills it in */
    bool keeps_cpu;    /* its partner's, or cpu, or if that is -1 the one that it is on */
    bool leaves_pages; /* where they are, rather than put them in order */

    _Atomic uint32_t turns; /* how many it has been given; a futex */
    _Atomic uint32_t signs_of_life;

    /* From the fresh process. */
    int pid, cpu;
    bool finished, waits_for_turn;
    bool keeps_to_itself; /* no second thread, open file or wait */
    long kilobytes, scattered_kilobytes, fresh_kilobytes;
    char skipped[KYMO_MESSAGE_SIZE];
    int threads;
    int64_t bytes, items; /* of one iteration on every thread */
    double iteration_ns;  /* with what is not measured */
    int n_samples;
    KymoSample samples[KYMO_JOB_MAX_SAMPLES];
    int n_cold_rounds_made;
    int64_t reference_ns[KYMO_N_ALL_REFERENCES]; /* summed over the samples, or the cold rounds */
    int64_t cold_ns[KYMO_N_COLD_BATCHES];        /* means, from the last batch backwards; or 0 */
} KymoJob;

/* Makes a job that has calibrated into one that times for about budget_ns, in samples of about
 * sample_ns. Cold rounds take up to as long again. */
KymoJob kymo_job_plan(const KymoJob *calibrated, int64_t sample_ns, int64_t budget_ns);

/* Runs one job, or two that take turns with the first going first, and waits for them. Each runs
 * as its child says, but for the settings. Whatever goes wrong ends up in a job's failure; the
 * partner of one that hangs ends with neither a failure nor samples. */
void kymo_jobs_run(KymoJob *const *jobs, KymoChild *const *children, int count);

enum { KYMO_COLD_NAME_SIZE = 32 };

/* The name under which cold_ns[index] is stored. False once there are no more. */
bool kymo_job_name_cold_batch(const KymoJob *job, int index, char name[KYMO_COLD_NAME_SIZE]);

/* Gives a job more turns, and wakes it. */
void kymo_job_give_turns(KymoJob *job, uint32_t count);

/* Maps the job at that path, or returns NULL with errno set. */
KymoJob *kymo_job_map(const char *path);
