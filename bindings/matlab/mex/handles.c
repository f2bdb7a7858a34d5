#include "handles.h"

#include "failure.h"

#include <stdlib.h>

static Handle *handles;

int handle_add(double *number, starling_error *error)
{
    static double last_number;
    Handle *handle = malloc(sizeof *handle);
    if (!handle)
        return NO_MEMORY(error);
    *handle = (Handle){.next = handles, .number = *number = ++last_number};
    handles = handle;
    return starling_job_parse("{}", NULL, &handle->job, error);
}

static Handle **link_to(double number)
{
    Handle **link = &handles;
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    return link;
}

Handle *handle_find(double number)
{
    return *link_to(number);
}

static Handle *first_problem(const Handle *pool)
{
    Handle *handle = handles;
    while (handle && handle->owner != pool)
        handle = handle->next;
    return handle;
}

void handle_free(double number)
{
    Handle **link = link_to(number), *handle = *link;
    if (!handle)
        return;
    *link = handle->next;
    task_cancel(handle->owner ? &handle->owner->task : &handle->task);
    for (const Handle *problem; (problem = first_problem(handle));)
        handle_free(problem->number);
    starling_result_free(handle->result);
    starling_asker_close(handle->asker);
    starling_problem_free(handle->problem);
    starling_pool_close(handle->pool);
    starling_job_free(handle->job);
    for (Copy *copy; (copy = handle->copies); free(copy))
        handle->copies = copy->next;
    free(handle->numbers);
    free(handle);
}

void handles_free_all(void)
{
    while (handles)
        handle_free(handles->number);
}

int handles_count(void)
{
    int count = 0;
    for (const Handle *handle = handles; handle; handle = handle->next)
        count++;
    return count;
}
