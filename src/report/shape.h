#ifndef STARLING_REPORT_SHAPE_H
#define STARLING_REPORT_SHAPE_H

#include "base/json.h"

/* Refuses a document that is not the result of a run or a benchmark, or in which a field that the
 * page reads has another kind or length than it should. Other fields are ignored. */
int shape_check(const cJSON *root, starling_error *error);

#endif
