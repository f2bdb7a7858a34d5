/* [status, value] = starling_mex(command, ...)
 *
 * The C interface for the functions of this folder, which are the only callers. With a status other
 * than 0 the value is the message. It never calls the interpreter. Points are columns. */
#include "failure.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

typedef struct Call {
    const mxArray **arguments; /* those after the command */
    int count;
    Handle *pool, *handle; /* the open pool, and any other handle, that the arguments name */
    mxArray *value;        /* the second output */
    starling_error *error;
} Call;

static double number_at(const Call *call, int place)
{
    return mxGetScalar(call->arguments[place]);
}

static int do_new(Call *call)
{
    call->value = mxCreateDoubleScalar(0);
    return handle_add(mxGetData(call->value), call->error);
}

static int do_free(Call *call)
{
    handle_free(number_at(call, 0));
    return 0;
}

static int do_count(Call *call)
{
    call->value = mxCreateDoubleScalar(handles_count());
    return 0;
}

/* ---- Ask and tell ---- */

/* Takes a new handle, the settings and the limits. */
static int do_asker(Call *call)
{
    Handle *own = call->handle;
    TRY(job_apply(own->job, call->arguments[1], call->error));
    TRY(job_limit(own->job, call->arguments[2], call->error));
    TRY(starling_asker_open(own->job, &own->asker, call->error));
    own->dimension = starling_asker_progress(own->asker)->dimension;
    return 0;
}

static int do_ask(Call *call)
{
    Handle *own = call->handle;
    const double *points = NULL;
    TRY(starling_ask(own->asker, &points, &own->count, call->error));
    call->value = matrix_of(points, own->dimension, own->count);
    return 0;
}

/* Takes the costs, and gives the search's progress. */
static int do_tell(Call *call)
{
    const Handle *own = call->handle;
    if ((int64_t)mxGetNumberOfElements(call->arguments[1]) != own->count)
        return BAD_INPUT(call->error, "there must be a cost for each point");
    TRY(starling_tell(own->asker, mxGetData(call->arguments[1]), NULL, call->error));
    call->value = progress_struct(starling_asker_progress(own->asker));
    return 0;
}

/* Gives the particles' best points and their costs. */
static int do_bests(Call *call)
{
    const Handle *own = call->handle;
    int64_t count = 0;
    TRY(starling_asker_bests(own->asker, NULL, NULL, &count, call->error));
    /* The interpreter frees these when the call returns. */
    double *points = mxCalloc((size_t)count, (size_t)own->dimension * sizeof(double));
    double *costs = mxCalloc((size_t)count, sizeof(double));
    TRY(starling_asker_bests(own->asker, points, costs, &count, call->error));
    call->value = pair_of(matrix_of(points, own->dimension, count), matrix_of(costs, count, 1));
    return 0;
}

static int do_result(Call *call)
{
    Handle *own = call->handle;
    starling_result_free(own->result);
    TRY(starling_asker_result(own->asker, &own->result, call->error));
    call->value = result_struct(own->result);
    return 0;
}

/* ---- A function or a command that the library calls ---- */

static int run_function(void *context, starling_error *error)
{
    Handle *own = context;
    if (!own->values)
        return starling_run(own->job, task_progress, &own->task, &own->result, error);
    const starling_function function = {own->residuals, task_evaluate, &own->task};
    return starling_run_function(own->job, &function, NULL, task_progress, &own->task, &own->result,
                                 error);
}

/* Takes a new handle, the settings, the limits, and the numbers of variables, of residuals and of
 * values. */
static int do_function(Call *call)
{
    Handle *own = call->handle;
    TRY(job_apply(own->job, call->arguments[1], call->error));
    TRY(job_limit(own->job, call->arguments[2], call->error));
    own->dimension = (int64_t)number_at(call, 3);
    own->residuals = (int)number_at(call, 4);
    own->values = (int)number_at(call, 5);
    return task_start(&own->task, run_function, own, call->error);
}

/* Takes that handle, and the values of the points that it gave last. Waits briefly, and gives the
 * next points, or the result, or neither. */
static int do_serve(Call *call)
{
    Handle *own = handle_find(number_at(call, 0));
    if (!own || own->task.function != run_function || !own->task.context)
        return BAD_INPUT(call->error, "the search was deleted");
    BackgroundTask *task = &own->task;
    const size_t given = mxGetNumberOfElements(call->arguments[1]);
    if ((int64_t)given != own->count * own->values)
        return BAD_INPUT(call->error, "there must be values for each point");
    if (given) {
        memcpy(task->values, mxGetData(call->arguments[1]), given * sizeof(double));
        task_answer(task);
    }
    const bool has_asked = task_wait_for_points(task);
    own->count = has_asked ? task->count : 0;
    const bool has_ended = has_asked && !own->count;
    while (has_ended && !task_wait(task))
        ;
    if (has_ended && task->status)
        return FAIL(call->error, task->status, "%s", task->error.message);
    call->value = pair_of(matrix_of(own->count ? task->points : NULL, own->dimension, own->count),
                          has_ended ? result_struct(own->result) : matrix_of(NULL, 0, 0));
    return 0;
}

/* ---- Pools ---- */

/* Takes a new handle, the settings to apply before and after lending, and then for each array to
 * lend its key, its type, its least rank and the array twice, as job_lend needs them. */
static int do_pool(Call *call)
{
    Handle *own = call->handle;
    TRY(job_apply(own->job, call->arguments[1], call->error));
    for (const mxArray **at = call->arguments + 3; at + 4 < call->arguments + call->count; at += 5)
        TRY(job_lend(own, at[0], at[1], (int)mxGetScalar(at[2]), at[3], at[4], call->error));
    TRY(job_apply(own->job, call->arguments[2], call->error));
    TRY(starling_pool_open(own->job, &own->pool, call->error));
    starling_pool_watch(own->pool, task_progress, &own->task);
    return 0;
}

static int do_release(Call *call)
{
    starling_pool_release(call->pool->pool);
    return 0;
}

/* ---- Problems. `compile`, `search` and `evaluate` each start a task to `wait` for. ---- */

static int read_real_bytes(const starling_worker *worker, void *context, starling_error *error)
{
    (void)error;
    *(int *)context = worker->real_bytes;
    return 0;
}

static int compile(void *context, starling_error *error)
{
    Handle *own = context;
    const Handle *pool = own->owner;
    TRY(starling_problem_create(pool->pool, pool->job, &own->problem, error));
    own->dimension = starling_problem_dimension(own->problem);
    /* Any device knows the precision, but one that is full or busy may have been left out. */
    int status = 0;
    for (int i = 0; i < starling_pool_device_count(pool->pool) && !own->real_bytes; i++)
        status = starling_pool_call(pool->pool, i, read_real_bytes, &own->real_bytes, error);
    return status;
}

/* Takes a new handle, the pool and the settings. The task gives the precision. */
static int do_compile(Call *call)
{
    Handle *own = call->handle, *pool = call->pool;
    TRY(job_apply(pool->job, call->arguments[2], call->error));
    own->owner = pool;
    return task_start(&pool->task, compile, own, call->error);
}

static int search(void *context, starling_error *error)
{
    Handle *own = context, *pool = own->owner;
    starling_result_free(own->result);
    return starling_search(own->problem, pool->job, task_progress, &pool->task, &own->result,
                           error);
}

/* Takes the problem, the settings and the limits. The task gives the result. */
static int do_search(Call *call)
{
    Handle *pool = call->handle->owner;
    TRY(job_apply(pool->job, call->arguments[1], call->error));
    TRY(job_limit(pool->job, call->arguments[2], call->error));
    return task_start(&pool->task, search, call->handle, call->error);
}

static double *costs_of(const Handle *own)
{
    return own->numbers + own->count * own->dimension;
}

static int evaluate(void *context, starling_error *error)
{
    const Handle *own = context;
    return starling_evaluate(own->problem, own->numbers, own->count, costs_of(own), error);
}

/* Takes the problem and the points. The task gives their costs. */
static int do_evaluate(Call *call)
{
    Handle *own = call->handle;
    const mxArray *points = call->arguments[1];
    if ((int64_t)mxGetM(points) != own->dimension || mxIsEmpty(points))
        return BAD_INPUT(call->error, "the points must have %lld coordinates",
                         (long long)own->dimension);
    own->count = (int64_t)mxGetN(points);
    free(own->numbers);
    if (!(own->numbers = calloc((size_t)own->count, (own->dimension + 1) * sizeof(double))))
        return NO_MEMORY(call->error);
    memcpy(own->numbers, mxGetData(points), mxGetNumberOfElements(points) * sizeof(double));
    return task_start(&own->owner->task, evaluate, own, call->error);
}

static mxArray *value_of_task(const Handle *own, TaskFunction function)
{
    return function == search     ? result_struct(own->result)
           : function == evaluate ? matrix_of(costs_of(own), own->count, 1)
                                  : mxCreateString(own->real_bytes == 4 ? "float32" : "float64");
}

/* Waits briefly for a problem's task. Gives a notice to print, if there is one, and the task's
 * value, which is empty until the task has ended. */
static int do_wait(Call *call)
{
    const Handle *own = handle_find(number_at(call, 0));
    BackgroundTask *task = own && own->owner ? &own->owner->task : NULL;
    if (!task || task->context != own)
        return BAD_INPUT(call->error, own ? "the work was cancelled" : "the pool was deleted");
    const bool has_ended = task_wait(task), has_notice = task->has_notice;
    if (has_ended && task->status)
        return FAIL(call->error, task->status, "%s", task->error.message);
    call->value = pair_of(mxCreateString(has_notice ? task->notice : ""),
                          has_ended ? value_of_task(own, task->function) : matrix_of(NULL, 0, 0));
    if (has_notice)
        task->has_notice = false;
    return 0;
}

/* Takes a problem with `each`, and gives how far its latest search has come. */
static int do_progress(Call *call)
{
    const Handle *own = handle_find(number_at(call, 0));
    if (!own || !own->owner)
        return BAD_INPUT(call->error, "the pool was deleted");
    call->value = each_progress_struct(&own->owner->task);
    return 0;
}

/* Tells a problem's search to stop, if it still runs. `wait` then gives its result so far. */
static int do_stop(Call *call)
{
    const Handle *own = handle_find(number_at(call, 0));
    if (own && own->owner && own->owner->task.context == own)
        own->owner->task.must_stop = true;
    return 0;
}

/* ---- The entry point ---- */

/* A letter for each argument: n is a number, m a real matrix, c a cell array and s a struct. A
 * capital is the number of a handle: N a new one, A an asker, P an idle pool, Q a problem on one.
 */
static const struct {
    const char *name, *arguments;
    int (*run)(Call *call);
} COMMANDS[] = {{"new", "", do_new},
                {"free", "n", do_free},
                {"count", "", do_count},
                {"asker", "Ncs", do_asker},
                {"ask", "A", do_ask},
                {"tell", "Am", do_tell},
                {"bests", "A", do_bests},
                {"result", "A", do_result},
                {"function", "Ncsnnn", do_function},
                {"serve", "nm", do_serve},
                {"pool", "Ncc", do_pool},
                {"release", "P", do_release},
                {"compile", "NPc", do_compile},
                {"search", "Qcs", do_search},
                {"evaluate", "Qm", do_evaluate},
                {"wait", "n", do_wait},
                {"progress", "n", do_progress},
                {"stop", "n", do_stop}};

static bool has_type(const mxArray *value, char letter)
{
    if (letter == 'c' || letter == 's')
        return letter == 'c' ? mxIsCell(value) : mxIsStruct(value) && !mxIsEmpty(value);
    return mxIsDouble(value) && !mxIsComplex(value) && !mxIsSparse(value) &&
           (letter == 'm' || (mxGetNumberOfElements(value) == 1 && mxIsFinite(mxGetScalar(value))));
}

static int find_handle(Call *call, int place, char letter)
{
    Handle *own = handle_find(number_at(call, place));
    *(letter == 'P' ? &call->pool : &call->handle) = own;
    /* A problem is still being written while its pool's task compiles it. */
    if (own && (own->owner ? own->owner : own)->task.context)
        return BAD_INPUT(call->error, "the pool is busy with another call");
    if (!own || letter != (own->asker ? 'A' : own->pool ? 'P' : own->problem ? 'Q' : 'N'))
        return BAD_INPUT(call->error, "the %s was deleted", letter == 'A' ? "search" : "pool");
    return 0;
}

static int dispatch(const char *name, Call *call)
{
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        const char *letters = COMMANDS[i].arguments;
        if (strcmp(name, COMMANDS[i].name) != 0)
            continue;
        for (int place = 0; letters[place]; place++) {
            if (place >= call->count || !has_type(call->arguments[place], letters[place]))
                return BAD_INPUT(call->error, "starling_mex: argument %d of %s is wrong", place + 1,
                                 name);
            if (strchr("NAPQ", letters[place]))
                TRY(find_handle(call, place, letters[place]));
        }
        return COMMANDS[i].run(call);
    }
    return BAD_INPUT(call->error, "starling_mex has no command \"%s\"; see starling_particleswarm",
                     name);
}

/* The file stays loaded: pools outlive `clear mex`, and OpenMP's threads cannot be unloaded. */
void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[])
{
    if (!mexIsLocked()) {
        mexLock();
        mexAtExit(handles_free_all);
    }
    char name[16] = "";
    if (nrhs && mxIsChar(prhs[0]))
        mxGetString(prhs[0], name, sizeof name);
    starling_error error;
    Call call = {nrhs ? prhs + 1 : NULL, nrhs - 1, .error = &error};
    const int status = dispatch(name, &call);
    plhs[0] = mxCreateDoubleScalar(status);
    if (nlhs > 1)
        plhs[1] = status       ? mxCreateString(error.message)
                  : call.value ? call.value
                               : matrix_of(NULL, 0, 0);
}
