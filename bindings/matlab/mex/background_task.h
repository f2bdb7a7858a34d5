/* A slow call of the library, on a thread of its own. The interpreter polls it, so Ctrl-C and
 * errors are raised between MEX calls and never unwind through the library. */
#ifndef STARLING_MEX_BACKGROUND_TASK_H
#define STARLING_MEX_BACKGROUND_TASK_H

#include <starling/starling.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Runs on the task's thread, so it must not use the MEX API. */
typedef int (*TaskFunction)(void *context, starling_error *error);

typedef struct BackgroundTask {
    pthread_t thread;
    TaskFunction function;
    void *context; /* NULL while no task is running */
    atomic_bool must_stop;
    /* The task writes `notice` and sets `has_notice`. The interpreter reads it and clears that. */
    atomic_bool has_notice;
    char notice[512];
    bool has_notified; /* since the latest iteration */
    /* With `each`, from the latest progress; otherwise 0. */
    _Atomic int64_t problems, problems_done, evaluations;
    int status;
    starling_error error;
} BackgroundTask;

int task_start(BackgroundTask *task, TaskFunction function, void *context, starling_error *error);

/* The progress function to give to the library, with the task as its context. It keeps the first
 * notice of each iteration, since a wait repeats its own, and the counts of `each`. It passes on a
 * request to stop. */
int task_progress(const starling_progress *progress, void *context);

/* Waits a tenth of a second at most, and says whether the task has ended. */
bool task_wait(BackgroundTask *task);

/* Tells the task to stop, if one is running, and waits until it has. */
void task_cancel(BackgroundTask *task);

#endif
