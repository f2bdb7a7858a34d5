#undef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: for pthread_timedjoin_np */

#include "background_task.h"

#include "failure.h"

#include <string.h>
#include <time.h>

enum { SECOND = 1000000000, LONGEST_WAIT = SECOND / 10 };

static void *run(void *context)
{
    BackgroundTask *task = context;
    task->status = task->function(task->context, &task->error);
    task->count = 0;
    sem_post(&task->has_asked);
    return NULL;
}

int task_start(BackgroundTask *task, TaskFunction function, void *context, starling_error *error)
{
    *task = (BackgroundTask){.function = function, .context = context};
    sem_init(&task->has_asked, 0, 0);
    sem_init(&task->has_answer, 0, 0);
    const int code = pthread_create(&task->thread, NULL, run, task);
    if (!code)
        return 0;
    task->context = NULL;
    return FAIL(error, STARLING_NO_RESOURCE, "cannot start a thread: %s", strerror(code));
}

int task_progress(const starling_progress *progress, void *context)
{
    BackgroundTask *task = context;
    if (!progress->notice) {
        task->has_notified = false;
        if (progress->problems) {
            task->problems = progress->problems;
            task->evaluations = progress->evaluations;
            task->problems_done = progress->iteration; /* last, as the interpreter waits for it */
        }
    } else if (!progress->is_loading && !task->has_notified && !task->has_notice) {
        snprintf(task->notice, sizeof task->notice, "%s", progress->notice);
        task->has_notice = task->has_notified = true;
    }
    return task->must_stop;
}

static struct timespec end_of_wait(void)
{
    struct timespec until;
    timespec_get(&until, TIME_UTC);
    until.tv_sec += (until.tv_nsec + LONGEST_WAIT) / SECOND;
    until.tv_nsec = (until.tv_nsec + LONGEST_WAIT) % SECOND;
    return until;
}

int task_evaluate(const double *points, int64_t count, double *values, void *context)
{
    BackgroundTask *task = context;
    task->points = points;
    task->values = values;
    task->count = count;
    sem_post(&task->has_asked);
    while (!task->must_stop && sem_wait(&task->has_answer))
        ;
    return task->must_stop;
}

bool task_wait_for_points(BackgroundTask *task)
{
    const struct timespec until = end_of_wait();
    return !sem_timedwait(&task->has_asked, &until);
}

void task_answer(BackgroundTask *task)
{
    sem_post(&task->has_answer);
}

bool task_wait(BackgroundTask *task)
{
    const struct timespec until = end_of_wait();
    if (pthread_timedjoin_np(task->thread, NULL, &until))
        return false;
    task->context = NULL;
    return true;
}

void task_cancel(BackgroundTask *task)
{
    task->must_stop = true;
    if (task->context) {
        task_answer(task);
        pthread_join(task->thread, NULL);
    }
    task->context = NULL;
    task->must_stop = false;
}
