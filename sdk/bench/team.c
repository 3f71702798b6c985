#include "sdk/bench/team.h"

#include <kymo/bench.h>
#include <pthread.h>

static struct {
    int size;
    void (*work)(void);
    pthread_barrier_t barrier;
    struct {
        pthread_t thread;
        int number;
    } members[KYMO_MAX_THREADS];
} team = {.size = 1};

static _Thread_local int own_number;

static void *join_in(void *number)
{
    own_number = *(int *)number;
    team.work();
    return NULL;
}

void kymo_team_run(int count, void (*work)(void))
{
    team.size = count;
    team.work = work;
    pthread_barrier_init(&team.barrier, NULL, (unsigned)count);
    for (int i = 1; i < count; i++) {
        team.members[i].number = i;
        if (pthread_create(&team.members[i].thread, NULL, join_in, &team.members[i].number) != 0)
            kymo_benchmark_fail("cannot start its threads");
    }
    work();
    for (int i = 1; i < count; i++)
        pthread_join(team.members[i].thread, NULL);
}

void kymo_team_meet(void)
{
    if (team.size > 1)
        pthread_barrier_wait(&team.barrier);
}

int kymo_benchmark_thread(void)
{
    return own_number;
}

int kymo_benchmark_threads(void)
{
    return team.size;
}

bool kymo_benchmark_begin_once(void)
{
    kymo_team_meet();
    if (own_number != 0)
        kymo_team_meet();
    return own_number == 0;
}

void kymo_benchmark_end_once(void)
{
    kymo_team_meet();
}
