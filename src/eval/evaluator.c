#include "eval/evaluator.h"

int evaluator_evaluate(Evaluator *evaluator, const Request *request, starling_error *error)
{
    int64_t done = 0;
    TRY(evaluator->functions->submit(evaluator, request, error));
    do {
        Reply reply;
        TRY(evaluator->functions->wait(evaluator, &reply, error));
        done += reply.count;
    } while (done < request->count);
    return 0;
}
