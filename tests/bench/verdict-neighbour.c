/* A neighbour that comes and goes: for 0.1 to 3 seconds it keeps one CPU or all of them busy, with
 * arithmetic or with memory, and then it rests for such a time. It ends when its input does. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

enum { MEMORY_WORDS = 1 << 23 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Every thread draws the same numbers, so they come and go together. */
static uint32_t draw(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static double draw_seconds(uint64_t *state)
{
    return 0.1 * (1 << draw(state) % 4) * (1 + draw(state) % 275 / 100.0);
}

static uint64_t seed;
static double start;

__attribute__((noreturn)) static void *visit(void *is_first)
{
    volatile uint64_t *memory = calloc(MEMORY_WORDS, sizeof *memory);
    if (memory == NULL)
        abort();
    uint64_t state = seed, value = 1;
    /* It has been coming and going for a while, so it may be here or not. */
    for (double until = start - 10;;) {
        until += draw_seconds(&state);
        uint32_t choice = draw(&state);
        size_t words = choice & 1 ? MEMORY_WORDS : 8;
        for (size_t at = 0; (choice & 2 || is_first != NULL) && now() < until;)
            for (int i = 0; i < 10000; i++, at = (at + 8) & (words - 1))
                memory[at] += draw(&value);
        until += draw_seconds(&state);
        while (now() < until)
            usleep(10000);
    }
}

int main(int argc, char **argv)
{
    seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    start = now();
    pthread_t thread;
    for (int i = 0; i < get_nprocs(); i++)
        if (pthread_create(&thread, NULL, visit, i == 0 ? &seed : NULL) != 0)
            return 1;
    while (getchar() != EOF) {
    }
    return 0;
}
