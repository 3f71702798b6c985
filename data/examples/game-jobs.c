#include "game-jobs.h"

#include "queue.h"

#include <kymo/kymo.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    JobPart run;
    void *data;
    int part;
} Job;

static Queue waiting = QUEUE_INITIALIZER, done = QUEUE_INITIALIZER;
static pthread_t workers[JOB_WORKERS];

static void *work(void *name)
{
    KYMO_THREAD(name);
    for (Job *job; (job = queue_pop(&waiting)) != NULL;) {
        KYMO_BLOCK("job");
        KYMO_FLOW_IN(job);
        job->run(job->data, job->part);
        KYMO_FLOW_OUT(job);
        queue_push(&done, job);
    }
    return NULL;
}

void jobs_start(void)
{
    static char names[JOB_WORKERS][32];
    for (int i = 0; i < JOB_WORKERS; i++) {
        snprintf(names[i], sizeof names[i], "worker %d", i + 1);
        if (pthread_create(&workers[i], NULL, work, names[i]) != 0)
            abort();
    }
}

void jobs_run(JobPart run, void *data)
{
    Job jobs[JOB_PARTS];
    for (int part = 0; part < JOB_PARTS; part++) {
        jobs[part] = (Job){run, data, part};
        KYMO_FLOW_OUT(&jobs[part]);
        queue_push(&waiting, &jobs[part]);
    }
    for (int part = 0; part < JOB_PARTS; part++) {
        Job *job = queue_pop(&done);
        KYMO_FLOW_IN(job);
    }
}

void jobs_stop(void)
{
    queue_close(&waiting);
    for (int i = 0; i < JOB_WORKERS; i++)
        pthread_join(workers[i], NULL);
}
