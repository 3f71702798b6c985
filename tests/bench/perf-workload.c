/* perf-workload blocks N: prints the nanoseconds of CPU time that an empty block takes.
 * perf-workload switches N: two threads on one CPU hand a byte to and fro; prints a turn's time. */
#include <kymo/kymo.h>

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        ;
    return NULL;
}

static bool switch_often(long count)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t other;
    char byte = 0;
    if (sched_setaffinity(0, sizeof one, &one) != 0 || pipe(there) != 0 || pipe(back) != 0 ||
        pthread_create(&other, NULL, echo, NULL) != 0)
        return false;
    for (long i = 0; i < count; i += 2) {
        KYMO_BLOCK("round trip");
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count <= 0)
        return 2;
    KYMO_BLOCK("outer");
    double start_ns = cpu_ns();
    if (strcmp(argv[1], "switches") == 0) {
        if (!switch_often(count))
            return 1;
    } else {
        for (long i = 0; i < count; i++) {
            KYMO_BLOCK("empty");
        }
    }
    printf("%.1f\n", (cpu_ns() - start_ns) / (double)count);
    return 0;
}
