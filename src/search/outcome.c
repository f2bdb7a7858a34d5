#include "search/outcome.h"

#include <stdlib.h>

void outcome_free(Outcome *outcome)
{
    free(outcome->runs);
    free(outcome->standard_errors);
    free(outcome->point);
    free(outcome->trace.entries);
    text_free(&outcome->warnings);
    *outcome = (Outcome){.best = NO_SCORE};
}
