/* The calls of a slow cost: those of a command, or the caller's own.
 *
 * They run in `parallel` slots, which the ranks share, and end in any order. The search takes their
 * values in the order in which it asked for them, so no timing reaches its result. While it waits
 * for a long call, the other slots work on the points that it has announced as upcoming.
 *
 * Every rank has the same queue, and makes the same calls of these functions. */
#ifndef STARLING_EVAL_CALLS_QUEUE_H
#define STARLING_EVAL_CALLS_QUEUE_H

#include "model/cost.h"
#include "runtime/cluster.h"

typedef struct CallQueue CallQueue;

/* Who hears of the calls. Either function may be NULL. */
typedef struct CallWatcher {
    /* Called many times a second during a wait. If it sets `*must_stop`, the calls are abandoned.
     */
    int (*poll)(void *context, bool *must_stop, starling_error *error);
    /* Hears of each call that has ended. `numbers` are its point and then its values. */
    void (*record)(void *context, const double *numbers, bool has_failed);
    void *context;
} CallWatcher;

/* Since the queue was opened. */
typedef struct CallCounts {
    int64_t ended;     /* with those that failed */
    int64_t failed;    /* with those that were late */
    int64_t late;      /* ended at their deadline */
    int64_t recalled;  /* not made, since an earlier run had */
    int64_t abandoned; /* taken though they never ended */
    double busy_seconds;
} CallCounts;

/* `calls` has this rank's slots, which it numbers from 0. The queue lasts until `memory` is freed,
 * which cancels any calls. */
int call_queue_open(const Cost *cost, starling_calls calls, Cluster *cluster, Allocations *memory,
                    CallQueue **queue, starling_error *error);

void call_queue_watch(CallQueue *queue, CallWatcher watcher);

/* Takes a call that an earlier run has recorded, which then serves one point that is added. */
int call_queue_recall(CallQueue *queue, const double *numbers, starling_error *error);

/* Asks for a point's values, or only announces it. An upcoming one must be added again. */
int call_queue_add(CallQueue *queue, const double *point, bool is_upcoming, starling_error *error);

/* Waits for the first `count` points that were asked for, and writes their values. Those of a call
 * that failed or was abandoned are NaN. It fails if the first calls have all failed. */
int call_queue_take(CallQueue *queue, int64_t count, double *values, starling_error *error);

/* Takes the calls that have ended by now, cancels the others, and starts no more. */
int call_queue_abandon(CallQueue *queue, starling_error *error);

/* Cancels this rank's calls, once no more will be taken. No other rank takes part. */
void call_queue_cancel(CallQueue *queue);

bool call_queue_is_abandoned(const CallQueue *queue);

/* Whether an upcoming point's call has ended. */
bool call_queue_has_untaken(const CallQueue *queue);

CallCounts call_queue_counts(const CallQueue *queue);

/* Where and why the first few calls failed, a line each. */
const char *call_queue_failures(const CallQueue *queue);

#endif
