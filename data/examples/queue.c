#include "queue.h"

#include <kymo/kymo.h>

#define WAITING_COLOR 0xb8b8c0

size_t queue_push(Queue *queue, void *item)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->length == QUEUE_CAPACITY) {
        KYMO_BLOCK("wait for room", .color = WAITING_COLOR);
        pthread_cond_wait(&queue->has_room, &queue->lock);
    }
    queue->items[(queue->first + queue->length) % QUEUE_CAPACITY] = item;
    size_t length = ++queue->length;
    pthread_cond_signal(&queue->has_item);
    pthread_mutex_unlock(&queue->lock);
    return length;
}

void *queue_pop(Queue *queue)
{
    void *item = NULL;
    pthread_mutex_lock(&queue->lock);
    while (queue->length == 0 && !queue->closed) {
        KYMO_BLOCK("wait for work", .color = WAITING_COLOR);
        pthread_cond_wait(&queue->has_item, &queue->lock);
    }
    if (queue->length > 0) {
        item = queue->items[queue->first];
        queue->first = (queue->first + 1) % QUEUE_CAPACITY;
        queue->length--;
        pthread_cond_signal(&queue->has_room);
    }
    pthread_mutex_unlock(&queue->lock);
    return item;
}

void queue_close(Queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_cond_broadcast(&queue->has_item);
    pthread_mutex_unlock(&queue->lock);
}
