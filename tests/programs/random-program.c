/* Takes the steps of tests/proof/script.h on several threads.
 *
 *   random-program SEED THREADS CUE PROGRESS-FILE
 *
 * It prints a line when its first thread reaches step CUE. Once all the steps are done, and stdin
 * has ended, it exits with its blocks still open. */
#include "tests/proof/script.h"

#include <kymo/kymo.h>

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    KymoScript script;
    KymoScriptProgress *progress;
    long cue;
} Runner;

static sem_t finished;

static void note_done(Runner *runner)
{
    runner->progress->n_done = runner->script.number;
    if (runner->script.number == runner->cue) {
        puts("cue");
        fflush(stdout);
    }
    if (runner->script.number == KYMO_SCRIPT_STEPS) {
        sem_post(&finished);
        for (;;)
            pause();
    }
}

static void run_scope(Runner *runner);

static void function(Runner *runner)
{
    KYMO_FUNCTION();
    run_scope(runner);
}

static void take(Runner *runner, KymoStep step)
{
    int number = runner->script.number;
    char text[KYMO_SCRIPT_TEXT_BYTES];
    switch (step) {
    case KYMO_STEP_BLOCK: {
        KYMO_BLOCK("block");
        run_scope(runner);
        break;
    }
    case KYMO_STEP_FUNCTION:
        function(runner);
        break;
    case KYMO_STEP_BLOCK_OFF: {
        KYMO_BLOCK("block off", .off = true);
        run_scope(runner);
        break;
    }
    case KYMO_STEP_BEGIN:
        KYMO_BEGIN("begin");
        break;
    case KYMO_STEP_BEGIN_OFF:
        KYMO_BEGIN("begin off", .off = true);
        break;
    case KYMO_STEP_END:
        KYMO_END();
        break;
    case KYMO_STEP_TEXT:
        KYMO_TEXT(kymo_script_text(number, text));
        break;
    case KYMO_STEP_ARG_INT:
        KYMO_ARG("int", number);
        break;
    case KYMO_STEP_ARG_REAL:
        KYMO_ARG("real", number + 0.5);
        break;
    case KYMO_STEP_ARG_TEXT:
        KYMO_ARG("text", kymo_script_text(number, text));
        break;
    case KYMO_STEP_ARG_OFF:
        KYMO_ARG("arg off", number, .off = true);
        break;
    case KYMO_STEP_EVENT:
        KYMO_EVENT("event");
        break;
    case KYMO_STEP_EVENT_OFF:
        KYMO_EVENT("event off", .off = true);
        break;
    case KYMO_STEP_MARKER:
        KYMO_MARKER("marker");
        break;
    case KYMO_STEP_COUNTER_INT:
        KYMO_COUNTER("int", number);
        break;
    case KYMO_STEP_COUNTER_REAL:
        KYMO_COUNTER("real", number + 0.5);
        break;
    default:
        abort();
    }
}

static void run_scope(Runner *runner)
{
    note_done(runner);
    for (KymoStep step; (step = kymo_script_next(&runner->script)) != KYMO_STEP_SCOPE_END;) {
        take(runner, step);
        note_done(runner);
    }
}

static void *run_thread(void *runner)
{
    ((Runner *)runner)->progress->tid = gettid();
    KYMO_THREAD("script");
    run_scope(runner);
    return NULL;
}

int main(int argc, char **argv)
{
    static Runner runners[KYMO_SCRIPT_THREADS];
    if (argc != 5)
        return 2;
    long n_threads = strtol(argv[2], NULL, 10);
    KymoScriptProgress *progress =
        mmap(NULL, KYMO_SCRIPT_THREADS * sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED,
             open(argv[4], O_RDWR), 0);
    if (progress == MAP_FAILED || n_threads > KYMO_SCRIPT_THREADS)
        return 2;
    sem_init(&finished, 0, 0);
    for (int i = 0; i < n_threads; i++) {
        runners[i] = (Runner){kymo_script_start(strtoul(argv[1], NULL, 10), i), &progress[i],
                              i == 0 ? strtol(argv[3], NULL, 10) : -1};
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_thread, &runners[i]) != 0)
            return 2;
    }
    for (int i = 0; i < n_threads; i++)
        sem_wait(&finished);
    return getchar() != EOF;
}
