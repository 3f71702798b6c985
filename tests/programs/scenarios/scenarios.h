/* Small traced programs in one executable: scenarios NAME [ARGUMENT...]. */
#pragma once

#include <kymo/kymo.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(char **arguments);
} Scenario;

/* Each ends with an empty one. */
extern const Scenario rule_scenarios[], process_scenarios[], thread_scenarios[], load_scenarios[];

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/* Records that many blocks named "work". */
void work(long count);

long number(const char *text);

/* Prints a line, and waits until the test sends one. */
void meet_test(void);

pthread_t start_thread(void *(*run)(void *), void *data);
void run_threads(int count, void *(*run)(void *), void *data);
