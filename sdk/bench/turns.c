#include "sdk/bench/turns.h"

#include "sdk/probe/spool.h"

#include <dirent.h>
#include <kymo/bench.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

static KymoJob *partner;
static uint32_t turns_taken;
static int files_at_start;

static int count_open_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder != NULL && readdir(folder) != NULL)
        count++;
    if (folder != NULL)
        closedir(folder);
    return count;
}

static void await_turn(KymoJob *job)
{
    job->waits_for_turn = true;
    while (job->turns == turns_taken)
        kymo_futex_wait(&job->turns, turns_taken, 60000);
    turns_taken++;
    job->waits_for_turn = false;
}

void kymo_turns_begin(KymoJob *job)
{
    files_at_start = count_open_files();
    if (job->partner[0] == '\0')
        return;
    partner = kymo_job_map(job->partner);
    if (partner == NULL)
        kymo_benchmark_fail("cannot reach the process that it takes turns with");
    await_turn(job);
}

bool kymo_confine_to_cpu(int cpu, cpu_set_t *before)
{
    if (sched_getaffinity(0, sizeof *before, before) != 0 || !CPU_ISSET(cpu, before))
        return false;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0;
}

void kymo_turns_settle(KymoJob *job)
{
    if (partner != NULL)
        job->cpu = partner->cpu;
    if (!job->keeps_cpu || job->cpu < 0)
        job->cpu = sched_getcpu();
    if (job->keeps_cpu)
        kymo_confine_to_cpu(job->cpu, &(cpu_set_t){0});
}

void kymo_turns_pass(KymoJob *job)
{
    if (partner == NULL)
        return;
    kymo_job_give_turns(partner, 1);
    await_turn(job);
}

bool kymo_turns_are_safe(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    siginfo_t child;
    bool has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
    return __libc_single_threaded && !has_children && children.ru_minflt == 0 &&
           count_open_files() == files_at_start;
}
