/* The pools, problems and askers that the interpreter has open. It knows each by a number that is
 * never used again, so a stale number is an error and not a wild pointer. */
#ifndef STARLING_MEX_HANDLES_H
#define STARLING_MEX_HANDLES_H

#include "background_task.h"

/* The copy of an array whose own memory could not be lent. */
typedef struct Copy {
    struct Copy *next;
    _Alignas(16) char bytes[];
} Copy;

typedef struct Handle {
    struct Handle *next;
    double number;
    starling_job *job; /* a pool's has its arrays, and serves all its problems */
    starling_result *result;
    int64_t dimension, count; /* of the latest points */

    starling_pool *pool;
    Copy *copies;
    BackgroundTask task;

    struct Handle *owner; /* a problem's pool */
    starling_problem *problem;
    double *numbers; /* the points to evaluate, and then their costs */
    int real_bytes;

    starling_asker *asker;
    int residuals, values; /* for a point, of a function that the library calls; no values if that
                              is a command */
} Handle;

/* Makes a handle with an empty job, and gives its number. It is opened as a pool, a problem or an
 * asker by a later call, so that the caller can first arrange to free it. */
int handle_add(double *number, starling_error *error);

/* NULL if there is no such handle. */
Handle *handle_find(double number);

/* Frees a handle, if there is one, and a pool's problems with it. The pool's task is cancelled. */
void handle_free(double number);

void handles_free_all(void);
int handles_count(void);

#endif
