/* Runs a user's code so that a crash or a hang in it ends that call, and not the process.
 *
 * While anyone holds the signals, a fault on a thread that is inside guard_run jumps out of it.
 * Faults elsewhere go to the handlers that were there before. What the code had taken is lost. */
#ifndef STARLING_BACKEND_GUARD_H
#define STARLING_BACKEND_GUARD_H

#include "base/error.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Sent to a guard's threads once it is late. By default it does nothing. */
enum { GUARD_WAKE = SIGURG, MOST_FRAMES = 24 };

typedef enum Lateness { IN_TIME, LATE, LONG_OVERDUE } Lateness;

/* One for a device, shared by its threads. Start from {0}. */
typedef struct Guard {
    _Atomic Lateness lateness;
    atomic_int fault;          /* the first signal, GUARD_WAKE for a hang, or 0 */
    void *address;             /* that a bad access was to */
    void *frames[MOST_FRAMES]; /* instructions, from that of the fault outwards */
    int frame_count;
} Guard;

/* Calls come in pairs. Thread safe. */
void guard_hold_signals(void);
void guard_release_signals(void);

/* On a thread of a Team. Does nothing if the guard has a fault already. */
void guard_run(Guard *guard, void (*work)(void *context), void *context);

/* For our own code, which is left only when it is long overdue, and whose crashes are not caught.
 */
void guard_run_patiently(Guard *guard, void (*work)(void *context), void *context);

/* Fails if there is a fault. eval/faults.h says more of it. */
int guard_status(const Guard *guard, starling_error *error);

static inline void guard_clear(Guard *guard)
{
    guard->fault = 0;
    guard->frame_count = 0;
}

#endif
