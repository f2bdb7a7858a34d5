/* The latest single point that was evaluated on all the rows. A polish asks for the gradient where
 * its line search has ended, and the totals there need not be found again. */
#ifndef STARLING_EVAL_LAST_POINT_H
#define STARLING_EVAL_LAST_POINT_H

#include "eval/request.h"

/* Start from {0}. */
typedef struct LastPoint {
    void *point; /* NULL if there is none */
    double cost, *totals;
    Levels *levels;
    Allocations memory;
} LastPoint;

/* Whether the request is one that may be kept or reused. */
bool last_point_suits(const Request *request);

/* Whether it is for that point. */
bool last_point_matches(const LastPoint *last, const Layout *layout, const Request *request);

/* Makes its point the last, and gives the request that finds all that is kept of that. */
int last_point_begin(LastPoint *last, const Layout *layout, const Request *request, Request *own,
                     starling_error *error);

/* Writes the request's outputs from the last point. */
void last_point_write(const LastPoint *last, const Layout *layout, const Request *request);

void last_point_forget(LastPoint *last);

#endif
