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

/* A process that follows another gets the same pages, which is worth more to one that uses many:
 * where they lie moves its time further than the machine's mood does. */
enum { MOST_KILOBYTES = 4096 };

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

static bool uses_little_memory(void)
{
    static const char label[] = "RssAnon:";
    char text[4096] = "";
    FILE *file = fopen("/proc/self/status", "re");
    if (file == NULL)
        return false;
    const char *field = fread(text, 1, sizeof text - 1, file) > 0 ? strstr(text, label) : NULL;
    fclose(file);
    return field != NULL && strtol(field + strlen(label), NULL, 10) < MOST_KILOBYTES;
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
    bool is_first = partner == NULL || partner->pid == 0 || partner->cpu < 0;
    job->cpu = is_first ? sched_getcpu() : partner->cpu;
    if (partner != NULL)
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
           uses_little_memory() && count_open_files() == files_at_start;
}
