/* A bounded queue of pointers between threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { QUEUE_CAPACITY = 16 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_item;
    void *items[QUEUE_CAPACITY];
    size_t first, length;
    bool closed;
} Queue;

#define QUEUE_INITIALIZER                                                        \
    {                                                                            \
        .lock = PTHREAD_MUTEX_INITIALIZER, .has_room = PTHREAD_COND_INITIALIZER, \
        .has_item = PTHREAD_COND_INITIALIZER                                     \
    }

/* Waits for room. Returns the new length. */
size_t queue_push(Queue *queue, void *item);

/* Waits for an item. NULL once the queue is closed and empty. */
void *queue_pop(Queue *queue);

void queue_close(Queue *queue);
