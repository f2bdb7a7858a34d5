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

/* GUARD_WAKE is sent to a guard's threads once it is late. By default that signal does nothing. */
enum { GUARD_WAKE = SIGURG, MOST_FRAMES = 24 };

/* How the work stands to its deadline. The thread that waits for the work sets it. */
typedef enum Lateness { IN_TIME, LATE, LONG_OVERDUE } Lateness;

/* One for a device, shared by its threads. Start from {0}. */
typedef struct Guard {
    _Atomic Lateness lateness;
    atomic_int fault;          /* the first signal, GUARD_WAKE for a hang, or 0 */
    void *address;             /* that a bad access was to */
    void *frames[MOST_FRAMES]; /* instructions, from that of the fault outwards */
    int frame_count;
} Guard;

/* Installs the signal handlers, when a device opens. Calls are counted, and thread safe. */
void guard_hold_signals(void);

/* Undoes one such call. The last puts the earlier handlers back. */
void guard_release_signals(void);

/* Calls `work(context)`, and leaves it if it crashes or is LATE. Call it on a thread of a Team,
 * which has a stack for signals. Does nothing if the guard has a fault already. */
void guard_run(Guard *guard, void (*work)(void *context), void *context);

/* The same for Starling's own code, which may be stuck in a GPU's driver. It is left only when it
 * is LONG_OVERDUE, and its crashes are not caught. */
void guard_run_patiently(Guard *guard, void (*work)(void *context), void *context);

/* Fails if the guard has a fault. The runtime replaces the message with a full account. */
int guard_status(const Guard *guard, starling_error *error);

/* Forgets a fault, so that the guard runs work again. */
static inline void guard_clear(Guard *guard)
{
    guard->fault = 0;
    guard->frame_count = 0;
}

#endif
