/* KYMO_BLOCK as a mark in a Sysprof capture. Each thread writes its own file in the working folder.
 */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <sysprof-capture.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int64_t began;
} Mark;

static pthread_key_t writer_key;

__attribute__((constructor)) static void prepare_writers(void)
{
    sysprof_clock_init();
    pthread_key_create(&writer_key, (void (*)(void *))sysprof_capture_writer_unref);
}

static inline void end_mark(const Mark *mark)
{
    static __thread SysprofCaptureWriter *writer;
    if (writer == NULL) {
        char name[32];
        snprintf(name, sizeof name, "%d.syscap", gettid());
        pthread_setspecific(writer_key, writer = sysprof_capture_writer_new(name, 0));
    }
    sysprof_capture_writer_add_mark(writer, mark->began, -1, 0,
                                    SYSPROF_CAPTURE_CURRENT_TIME - mark->began, "bench", mark->name,
                                    "");
}

#define KYMO_BLOCK(name) \
    const Mark mark __attribute__((cleanup(end_mark))) = {name, SYSPROF_CAPTURE_CURRENT_TIME}
