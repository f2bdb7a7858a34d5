#include "eval/evaluator.h"

int evaluator_collect(Evaluator *evaluator, const Request *request, starling_error *error)
{
    int64_t done = 0;
    do {
        Reply reply;
        TRY(evaluator->functions->wait(evaluator, &reply, error));
        done += reply.count;
    } while (done < request->count);
    return 0;
}

int evaluator_evaluate(Evaluator *evaluator, const Request *request, starling_error *error)
{
    TRY(evaluator->functions->submit(evaluator, request, error));
    return evaluator_collect(evaluator, request, error);
}
