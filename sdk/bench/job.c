#include "sdk/bench/job.h"

#include "sdk/probe/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WARM_UP_SHARE = 6, /* one batch in so many */
    FEWEST_COLD_ROUNDS = 3,
    ALL_TURNS = 1 << 30,
};

typedef struct {
    int fd;
    KymoJob *job;
    char path[KYMO_JOB_PATH_SIZE];
} Shared;

KymoJob kymo_job_plan(const KymoJob *calibrated, int64_t sample_ns, int64_t budget_ns)
{
    KymoJob job = {.kind = KYMO_JOB_TIME, .cpu = -1, .timeout_ns = calibrated->timeout_ns};
    memcpy(job.benchmark, calibrated->benchmark, sizeof job.benchmark);
    double iterations = (double)sample_ns / calibrated->iteration_ns;
    job.iterations = iterations > 1 ? (int64_t)iterations : 1;
    double fitting = (double)budget_ns / ((double)job.iterations * calibrated->iteration_ns);
    int batches = fitting < KYMO_JOB_MAX_SAMPLES ? (int)fitting : KYMO_JOB_MAX_SAMPLES;
    job.n_warm_ups = batches > WARM_UP_SHARE ? batches / WARM_UP_SHARE : 1;
    job.n_wanted = batches > 1 ? batches - job.n_warm_ups : 1;
    job.cold = calibrated->cold;
    if (job.cold.iterations > 0 && job.cold.round_ns > 0 &&
        job.cold.round_ns <= budget_ns / FEWEST_COLD_ROUNDS)
        job.n_cold_rounds = (int)(budget_ns / job.cold.round_ns);
    return job;
}

bool kymo_job_name_cold_batch(const KymoJob *job, int index, char name[KYMO_COLD_NAME_SIZE])
{
    snprintf(name, KYMO_COLD_NAME_SIZE, KYMO_COLD_BATCH_PREFIX "%" PRId64,
             job->cold.iterations >> index);
    return index < KYMO_N_COLD_BATCHES && job->cold_ns[index] > 0;
}

KymoJob *kymo_job_map(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    KymoJob *job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return job != MAP_FAILED ? job : NULL;
}

void kymo_job_give_turns(KymoJob *job, uint32_t count)
{
    job->turns += count;
    kymo_futex_wake(&job->turns);
}

/* The job goes by a path, since a script in between may close descriptors. */
static bool share(Shared *shared, KymoJob *job)
{
    job->version = KYMO_JOB_VERSION;
    shared->fd = memfd_create("kymo-job", MFD_CLOEXEC);
    snprintf(shared->path, sizeof shared->path, "/proc/%d/fd/%d", getpid(), shared->fd);
    if (shared->fd >= 0 && write(shared->fd, job, sizeof *job) == sizeof *job)
        shared->job = kymo_job_map(shared->path);
    if (shared->job == NULL)
        snprintf(job->failure, sizeof job->failure, "cannot share memory: %s", strerror(errno));
    return shared->job != NULL;
}

static void start(const Shared *shared, KymoChild *child)
{
    char job_setting[sizeof KYMO_JOB_VARIABLE + KYMO_JOB_PATH_SIZE];
    snprintf(job_setting, sizeof job_setting, KYMO_JOB_VARIABLE "=%s", shared->path);
    /* Only a traced job inherits the way into the trace. */
    const char *settings[] = {"KYMO_SPOOL", "KYMO_OUTPUT", job_setting, NULL};
    child->settings = shared->job->kind == KYMO_JOB_TRACE ? settings + 2 : settings;
    child->signs_of_life = &shared->job->signs_of_life;
    kymo_child_start(child);
    child->settings = NULL;
}

/* A survey that a benchmark program has taken up keeps time limits of its own. */
static bool keeps_its_own_time(const KymoJob *job)
{
    return job->kind == KYMO_JOB_SURVEY && job->pid != 0 && !job->finished &&
           !kymo_children_are_interrupted();
}

static void wait_for_all(const Shared *shared, KymoChild *const *children, int count,
                         int64_t timeout_ns)
{
    while (children[0]->is_running || children[count - 1]->is_running) {
        for (int i = 0; i < count; i++)
            if (!children[count - 1 - i]->is_running && shared[i].job->turns < ALL_TURNS)
                kymo_job_give_turns(shared[i].job, ALL_TURNS);
        if (kymo_children_wait(children, count, timeout_ns) != NULL ||
            keeps_its_own_time(shared[0].job))
            continue;
        for (int i = 0; i < count; i++)
            if (children[i]->is_running)
                kymo_child_kill(children[i], timeout_ns);
    }
}

/* The benchmark could have written anywhere in the shared memory. */
static void take_results(KymoJob *job, const KymoJob *shared, const KymoChild *child)
{
    KymoJobKind kind = job->kind;
    *job = *shared;
    char *failure = job->failure;
    size_t size = sizeof job->failure;
    failure[size - 1] = job->skipped[size - 1] = job->benchmark[KYMO_JOB_NAME_SIZE - 1] = '\0';
    bool has_samples = kind == KYMO_JOB_TIME || kind == KYMO_JOB_COUNT;
    if (failure[0] != '\0' || job->skipped[0] != '\0' || (job->waits_for_turn && child->has_hung))
        job->n_samples = 0;
    else if (child->failure[0] != '\0')
        memcpy(failure, child->failure, size);
    else if (kind == KYMO_JOB_SURVEY)
        return;
    else if (!job->finished)
        snprintf(failure, size, "%s",
                 job->pid != 0 ? "exited with status 0 before its end"
                               : "was not registered in a fresh process");
    else if (job->n_samples < has_samples || job->n_samples > KYMO_JOB_MAX_SAMPLES ||
             (kind == KYMO_JOB_CALIBRATE && !(job->iteration_ns >= 0.01)))
        snprintf(failure, size, "overwrote its own results");
}

void kymo_jobs_run(KymoJob *const *jobs, KymoChild *const *children, int count)
{
    Shared shared[2] = {{.fd = -1}, {.fd = -1}};
    if (share(&shared[0], jobs[0]) && (count == 1 || share(&shared[1], jobs[1]))) {
        for (int i = 0; count == 2 && i < count; i++)
            memcpy(shared[i].job->partner, shared[1 - i].path, KYMO_JOB_PATH_SIZE);
        shared[0].job->turns = 1;
        for (int i = 0; i < count; i++)
            start(&shared[i], children[i]);
        wait_for_all(shared, children, count, jobs[0]->timeout_ns);
        for (int i = 0; i < count; i++)
            take_results(jobs[i], shared[i].job, children[i]);
    }
    for (int i = 0; i < count; i++) {
        children[i]->signs_of_life = NULL;
        if (shared[i].job != NULL)
            munmap(shared[i].job, sizeof(KymoJob));
        if (shared[i].fd >= 0)
            close(shared[i].fd);
    }
}
