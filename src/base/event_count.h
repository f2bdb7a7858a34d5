/* An event count: a counter that one thread raises and others wait on. A waiter spins briefly,
 * since most waits in a search are microseconds long, and then sleeps, so as not to hold a core of
 * a shared server. Start from {0}. */
#ifndef STARLING_BASE_EVENT_COUNT_H
#define STARLING_BASE_EVENT_COUNT_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct EventCount {
    atomic_uint value;
    atomic_int sleepers;
} EventCount;

/* Adds one and wakes the waiters. What the caller wrote before is visible to a thread that sees the
 * new value. */
void event_count_raise(EventCount *event_count);

/* Waits until the value differs from `seen`, the last that the caller knows, and returns it. */
unsigned event_count_wait(EventCount *event_count, unsigned seen);

/* Waits until the value is `wanted`, and returns true. Returns false once the value has not changed
 * for `seconds`, which may be infinite. */
bool event_count_wait_for(EventCount *event_count, unsigned wanted, double seconds);

#endif
