#include "search/uncertainty/held_polish.h"

#include "model/points.h"
#include "search/solvers/multistart.h"

enum { BATCH_SIZE = 128, MOST_BATCHES = 20000 };

static int submit(Evaluator *evaluator, const Request *request, starling_error *error)
{
    Evaluator *shared = ((HeldPolish *)evaluator)->shared;
    return shared->functions->submit(shared, request, error);
}

static int wait_for_reply(Evaluator *evaluator, Reply *reply, starling_error *error)
{
    Evaluator *shared = ((HeldPolish *)evaluator)->shared;
    return shared->functions->wait(shared, reply, error);
}

/* The search is over, so its limits no longer end a repair. */
static int never_stop(void *context, const char *activity, bool *must_stop, starling_error *error)
{
    (void)context, (void)activity, (void)error;
    *must_stop = false;
    return 0;
}

static int hold(HeldPolish *polish, int held, double value, starling_error *error)
{
    Cost *cost = &polish->cost;
    double **const arrays[] = {&cost->lower, &cost->upper, &cost->start, &cost->usual_lower,
                               &cost->usual_upper};
    for (int i = 0; i < COUNT_OF(arrays); i++) {
        double *copy = calloc_in(&polish->memory, (size_t)cost->dimension, sizeof *copy);
        if (!copy)
            return NO_MEMORY(error);
        *arrays[i] = memcpy(copy, *arrays[i], (size_t)cost->dimension * sizeof *copy);
        copy[held] = value;
    }
    return 0;
}

int held_polish_open(HeldPolish *polish, const Solver *base, const double *start, int held,
                     starling_error *error)
{
    static const EvaluatorFunctions FUNCTIONS = {submit, .wait = wait_for_reply};
    held_polish_close(polish);
    *polish = (HeldPolish){*base->evaluator, base->evaluator, *base->evaluator->cost,
                           .options = {&POLISH_METHOD, BATCH_SIZE, 1, .seed = base->options->seed,
                                       .equality_tolerance = base->options->equality_tolerance,
                                       .stop = stop_never()}};
    polish->evaluator.functions = &FUNCTIONS;
    polish->evaluator.cost = &polish->cost;
    TRY(hold(polish, held, start[held], error));
    const Layout *layout = polish->evaluator.layout;
    void *point = calloc_in(&polish->memory, 1, (size_t)point_bytes(layout));
    if (!point)
        return NO_MEMORY(error);
    point_pack(layout, &polish->cost, start, point);
    TRY(multistart_open((Solver){NULL, &polish->evaluator, &polish->options, base->state,
                                 &polish->memory, .interruption = {never_stop, NULL}},
                        &polish->solver, error));
    return polish->solver->functions->forget(polish->solver, (const void *[]){point},
                                             &polish->burst, error);
}

void held_polish_close(HeldPolish *polish)
{
    allocations_free(&polish->memory);
    polish->solver = NULL;
}

int held_polish_ask(HeldPolish *polish, Request *request, starling_error *error)
{
    polish->burst = (Burst){0};
    *request = (Request){0};
    return polish->solver->functions->ask(polish->solver, &polish->burst, request, error);
}

int held_polish_tell(HeldPolish *polish, const Request *request, bool *has_ended, Score *score,
                     double *point, starling_error *error)
{
    Solver *solver = polish->solver;
    TRY(solver->functions->tell(solver, &polish->burst, request, error));
    const RunState run = solver->functions->inspect(solver, 0);
    *has_ended = run.has_settled || !polish->burst.steps || ++polish->batches == MOST_BATCHES;
    *score = run.score;
    if (*has_ended)
        point_unpack(polish->evaluator.layout, run.point, point);
    return 0;
}
