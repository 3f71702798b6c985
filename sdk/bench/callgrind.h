/* Requests to valgrind's callgrind. Outside it they do nothing and cost a few instructions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the library was built without valgrind's headers. */
bool kymo_callgrind_is_supported(void);
bool kymo_callgrind_is_running(void);

/* Counts from zero, on every thread. Start valgrind with --instr-atstart=no. */
void kymo_callgrind_start(void);

/* Leaves this thread's instructions out, or takes them in again. */
void kymo_callgrind_toggle(void);

/* Writes the counts so far as one part of callgrind's output, and counts from zero again. */
void kymo_callgrind_dump(const char *label);

/* Reads and removes a part, counted from 1, of the output at path. -1 if it has no total. */
int64_t kymo_callgrind_take_total(const char *path, int part);
