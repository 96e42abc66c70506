// queue.h: a line of waiting threads, or of the mutexes that a thread owns. It changes under a lock of the user's.
#pragma once

#include "base/base.h"

typedef struct QueueLink {
    struct QueueLink *next, *previous; // In a ring.
} QueueLink;

// All zero is empty.
typedef struct {
    QueueLink *first;
} Queue;

static inline void queue_append(Queue *queue, QueueLink *link) {
    if (queue->first == NULL) {
        queue->first = link->next = link->previous = link;
        return;
    }
    *link = (QueueLink){.next = queue->first, .previous = queue->first->previous};
    link->previous->next = link->next->previous = link;
}

static inline void queue_remove(Queue *queue, QueueLink *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    if (queue->first == link)
        queue->first = link->next == link ? NULL : link->next;
}

// NULL after the last.
static inline QueueLink *queue_next(const Queue *queue, const QueueLink *link) {
    return link->next == queue->first ? NULL : link->next;
}
