/* A counter that threads can wait on. A waiter spins briefly, since most waits in a search are
 * microseconds long, and then sleeps, since servers are shared. Start from {0}. */
#ifndef STARLING_BASE_EVENT_COUNT_H
#define STARLING_BASE_EVENT_COUNT_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct EventCount {
    atomic_uint value;
    atomic_int sleepers;
} EventCount;

/* Adds one. What the caller wrote before is visible to a thread that sees the new value. */
void event_count_raise(EventCount *event_count);

/* Waits until the value differs from `seen`, and returns it. */
unsigned event_count_wait(EventCount *event_count, unsigned seen);

/* Waits until the value is `wanted`. Gives up, with false, once it has stood still for `seconds`.
 */
bool event_count_wait_for(EventCount *event_count, unsigned wanted, double seconds);

#endif
