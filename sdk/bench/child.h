/* Runs programs for measuring, with a limit on how long they may hang. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { KYMO_MESSAGE_SIZE = 256, KYMO_DEFAULT_TIMEOUT_SECONDS = 30 };

typedef struct {
    /* From the caller. */
    const char *path; /* looked up in PATH */
    char *const *arguments;
    const char *const *settings; /* "NAME=VALUE", or "NAME" to remove one; ends with NULL */
    int output_fd;               /* for stdout and stderr, or 0 to leave them and stdin alone */
    bool has_own_group;          /* so that what it starts can be killed with it */
    const _Atomic uint32_t *signs_of_life; /* if not NULL, a change gives it its time anew */

    pid_t pid;
    int pidfd;
    bool is_running, has_hung;
    int64_t start_ns, wall_ns, cpu_ns;
    char failure[KYMO_MESSAGE_SIZE]; /* empty if it exited with 0 */
} KymoChild;

/* One that cannot be started has a failure, and is not running. */
void kymo_child_start(KymoChild *child);

/* Waits until one of one or two running children has ended, and returns it. If none of them shows a
 * sign of life for timeout_ns, returns NULL. */
KymoChild *kymo_children_wait(KymoChild *const *children, int count, int64_t timeout_ns);

/* Ends one that kymo_children_wait() gave up on. */
void kymo_child_kill(KymoChild *child, int64_t timeout_ns);

/* Starts it, and waits until it has ended or has been killed. */
void kymo_child_run(KymoChild *child, int64_t timeout_ns);

/* A signal handler, after which every wait gives up at once. */
void kymo_children_interrupt(int signal_number);
bool kymo_children_are_interrupted(void);
