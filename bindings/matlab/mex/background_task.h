/* A slow call of the library, on a thread of its own. The interpreter polls it, so Ctrl-C and
 * errors are raised between MEX calls and never unwind through the library. */
#ifndef STARLING_MEX_BACKGROUND_TASK_H
#define STARLING_MEX_BACKGROUND_TASK_H

#include <starling/starling.h>

#include <pthread.h>
#include <semaphore.h>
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
    /* For task_evaluate. The task posts `has_asked` with its points, and with none when it ends. */
    sem_t has_asked, has_answer;
    const double *points;
    double *values;
    int64_t count;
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

/* A starling_function's `evaluate`, with the task as its context. It waits for the interpreter. */
int task_evaluate(const double *points, int64_t count, double *values, void *context);

/* Waits a tenth of a second at most, and says whether the task has asked for the values of its
 * `count` points. */
bool task_wait_for_points(BackgroundTask *task);

/* Lets it go on, once those `values` are written. */
void task_answer(BackgroundTask *task);

/* Tells the task to stop, if one is running, and waits until it has. */
void task_cancel(BackgroundTask *task);

#endif
