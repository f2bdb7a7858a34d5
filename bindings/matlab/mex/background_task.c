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
    return NULL;
}

int task_start(BackgroundTask *task, TaskFunction function, void *context, starling_error *error)
{
    *task = (BackgroundTask){.function = function, .context = context};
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

bool task_wait(BackgroundTask *task)
{
    struct timespec until;
    timespec_get(&until, TIME_UTC);
    until.tv_sec += (until.tv_nsec + LONGEST_WAIT) / SECOND;
    until.tv_nsec = (until.tv_nsec + LONGEST_WAIT) % SECOND;
    if (pthread_timedjoin_np(task->thread, NULL, &until))
        return false;
    task->context = NULL;
    return true;
}

void task_cancel(BackgroundTask *task)
{
    task->must_stop = true;
    if (task->context)
        pthread_join(task->thread, NULL);
    task->context = NULL;
    task->must_stop = false;
}
