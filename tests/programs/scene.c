/* A trace for pictures: one of everything, with blocks in pure colours.
 * 'scene threads', 'deep' and 'needles' make large ones instead. */
#include <kymo/kymo.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* So long that no stall of a busy machine changes the picture. */
enum { HALF_SECONDS = 200 };

static time_t skipped_seconds;

/* Takes the place of the C library's. Under KYMO_CLOCK=monotonic the probe reads it too. */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && clock_id == CLOCK_MONOTONIC)
        tp->tv_sec += skipped_seconds;
    return result;
}

static void *run_thread(void *data)
{
    KYMO_BLOCK("work");
    return NULL;
}

static void make_threads(void)
{
    for (int i = 0; i < 2000; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_thread, NULL) == 0)
            pthread_join(thread, NULL);
    }
}

static void make_depths(void)
{
    for (int i = 0; i < 5000; i++)
        KYMO_BEGIN("level", .color = 0x804000);
    usleep(20000);
    for (int i = 0; i < 5000; i++)
        KYMO_END();
}

/* One long block and one spike among many small ones, and a block that never ends. */
static void make_needles(void)
{
    KYMO_BEGIN("endless", .color = 0x0000ff);
    for (int i = 0; i < 300000; i++) {
        KYMO_COUNTER("level", i == 123456 ? 1000 : 1, .color = 0xff00ff);
        if (i == 200000) {
            KYMO_BLOCK("long", .color = 0xff0000);
            usleep(20000);
        }
        KYMO_BLOCK("short", .color = 0x00ff00);
    }
}

static void make_scene(void)
{
    KYMO_THREAD("main");
    KYMO_BLOCK("outer <b>&", .color = 0x0000ff);
    KYMO_COUNTER("depth", 1, .color = 0xff00ff);
    {
        KYMO_BLOCK("first*", .color = 0xff0000);
        KYMO_ARG("bytes", 42);
        skipped_seconds += HALF_SECONDS;
    }
    KYMO_MARKER("halfway");
    KYMO_EVENT("tick");
    KYMO_COUNTER("depth", NAN);
    KYMO_COUNTER("depth", INFINITY);
    KYMO_COUNTER("depth", 2);
    {
        KYMO_BLOCK("second", .color = 0x00ff00);
        skipped_seconds += HALF_SECONDS;
    }
    KYMO_BLOCK("dormant", .off = true);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "threads") == 0)
        make_threads();
    else if (strcmp(mode, "deep") == 0)
        make_depths();

    else if (strcmp(mode, "needles") == 0)
        make_needles();
    else
        make_scene();
    return 0;
}
