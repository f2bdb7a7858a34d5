/* Makes the public result of a search. */
#ifndef STARLING_API_RESULT_H
#define STARLING_API_RESULT_H

#include "job/result/result.h"

/* Makes the result and writes `output.report`. Every rank takes part. It may give a result and
 * still fail: with STARLING_NO_SOLUTION, or for the report. */
int result_make(const Ending *ending, starling_result **result, starling_error *error);

#endif
