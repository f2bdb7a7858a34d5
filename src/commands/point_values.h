/* What `eval` shows of a point with any kind of cost. */
#ifndef STARLING_COMMANDS_POINT_VALUES_H
#define STARLING_COMMANDS_POINT_VALUES_H

#include "job/job.h"

typedef struct PointValues {
    double cost, objectives[MOST_OBJECTIVES], constraints[2 * MOST_CONSTRAINTS];
} PointValues;

/* A request for them, which lacks only its point. */
Request point_values_request(PointValues *values, const Cost *cost, int relation_count);

/* Adds them to `root`, once that has been evaluated. */
void point_values_add(cJSON *root, const PointValues *values, const starling_job *job,
                      const Evaluator *evaluator);

#endif
