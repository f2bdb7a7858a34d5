#include "methods/auto/schedule.h"

#include "base/number.h"
#include "methods/auto/lookahead.h"
#include "methods/auto/starts.h"

#include <stdlib.h>
#include <string.h>

/* After so many batches in a row of points that were all evaluated before, a random new one is. */
enum { MOST_IDLE_BATCHES = 16 };

/* Takes over the attempt, whose making has ended with `status`. */
static int add_attempt(Auto *search, Attempt *attempt, int status, starling_error *error)
{
    Attempt **attempts =
        status ? NULL
               : realloc(search->attempts, ((size_t)search->attempt_count + 1) * sizeof(Attempt *));
    if (!attempts) {
        attempt_free(attempt);
        return status ? status : NO_MEMORY(error);
    }
    search->attempts = attempts;
    attempts[search->attempt_count++] = attempt;
    return 0;
}

static bool all_given(const Task *task)
{
    return task->given >= larger(task->count, 1);
}

/* The evaluations that the batch may still take. Points that need none take room too. */
static int room_left(const Auto *search)
{
    const Batch *batch = &search->batch;
    if (search->setup.lookahead)
        return lookahead_room(search);
    return (int)(smaller(search->setup.size, search->left) - batch->evaluations -
                 (batch->claim_count - batch->counts.points));
}

/* Sets how many points of the step it has `added`, which may be none. */
static int add_points(Auto *search, Attempt *attempt, int *added, starling_error *error)
{
    const UnitBox *box = search->space.box;
    Batch *batch = &search->batch;
    Task *task = attempt->task;
    *added = (int)smaller(room_left(search), task->count - task->given);
    for (int i = 0; i < *added; i++) {
        const int at = batch->counts.points;
        double *point = batch->points + (ptrdiff_t)at * box->dimension;
        const double to_beat = attempt_point(attempt, &search->space, task->given, point);
        Claim *claim = &batch->claims[batch->claim_count++];
        *claim = (Claim){attempt, task->given++, -1, visited_find(&search->visited, box, point)};
        attempt->claims++;
        if (claim->record != NO_RECORD)
            continue;
        TRY(visited_add(&search->visited, box, point, &claim->record, error));
        claim->point = batch->counts.points++;
        batch->evaluations++;
        batch->to_beat[at] = claim->record == NO_RECORD ? to_beat : INFINITY;
        batch->is_repaired[at] = task->is_repaired;
        batch->violations[at] = batch->repair_calls[at] = 0;
    }
    return 0;
}

/* Returns the evaluations that it adds, or 0 if there is no room. A derivative that is larger than
 * a whole iteration takes one to itself. */
static int add_derivative(Auto *search, Attempt *attempt)
{
    Batch *batch = &search->batch;
    const int n = search->space.box->dimension;
    const bool is_fit = attempt->task->kind == TASK_LEVENBERG_MARQUARDT;
    int *count = is_fit ? &batch->counts.jacobians : &batch->counts.gradients;
    if (*count == (is_fit ? batch->most.jacobians : batch->most.gradients))
        return 0;
    double *request =
        is_fit ? batch->differences + (size_t)*count * differences_length(n)
               : batch->gradient_points + (size_t)*count * gradient_point_length(search->space.box);
    attempt_request(attempt, &search->space, request);
    const int evaluations =
        is_fit ? differences_evaluations(n, request) : search->space.gradient_evaluations;
    if (evaluations > room_left(search) && room_left(search) < search->setup.size)
        return 0;
    (is_fit ? batch->jacobian_owners : batch->gradient_owners)[(*count)++] = attempt;
    attempt->task->given = 1;
    batch->evaluations += evaluations;
    return evaluations;
}

/* A polish that holds the best point is finishing it, whoever began it. */
static Activity charged_activity(const Auto *search, const Attempt *attempt)
{
    const bool leads = attempt->stage != EXPLORING && attempt->best.cost < INFINITY &&
                       attempt->origin.serial == search->incumbent.origin.serial &&
                       !score_better(search->incumbent.score, attempt->best);
    return leads ? ACTIVITY_FINISH : attempt->activity;
}

/* That may run side by side. This bounds the memory of polishes, and swarms fill what is left. */
static int most_attempts(const Auto *search, Activity activity)
{
    return activity == ACTIVITY_FINISH   ? 1
           : activity == ACTIVITY_SWARMS ? INT32_MAX
                                         : 2 + search->setup.size / 8;
}

/* The activity's first attempt with something to give, from `*cursor` on; else a new one, or NULL.
 */
static int next_attempt(Auto *search, Activity activity, int *cursor, int *passed, Attempt **next,
                        starling_error *error)
{
    for (; *cursor < search->attempt_count; ++*cursor) {
        *next = search->attempts[*cursor];
        if (charged_activity(search, *next) != activity)
            continue;
        if (!all_given((*next)->task))
            return 0;
        ++*passed;
    }
    *next = NULL;
    if (*passed >= most_attempts(search, activity) || !starts_are_left(search, activity))
        return 0;
    const int status = starts_begin(search, activity, next, error);
    return add_attempt(search, *next, status, error);
}

/* A polish starts with one point. Charged only that, hundreds would begin in one large batch. */
static int advance_charge(const Space *space, const Attempt *attempt)
{
    const Task *task = attempt->task;
    return task->steps == 0 && task->count == 1 && attempt->stage != EXPLORING
               ? 2 * (space_favours_polishes(space) ? space->gradient_evaluations
                                                    : attempt->box->dimension)
               : 0;
}

static int fill_once(Auto *search, starling_error *error)
{
    Batch *batch = &search->batch;
    int cursors[ACTIVITIES] = {0}, passed[ACTIVITIES] = {0};
    unsigned unable = search->only_polishes ? ~(1U << ACTIVITY_FINISH) : 0;
    const int breadth = search->setup.lookahead ? INT32_MAX : auto_breadth(search);
    while (room_left(search) > 0 &&
           batch->evaluations + batch->claim_count - batch->counts.points < breadth) {
        const Activity activity = shares_next(&search->shares, unable);
        if (activity == ACTIVITIES)
            break;
        Attempt *attempt = NULL;
        int added = 0;
        TRY(next_attempt(search, activity, &cursors[activity], &passed[activity], &attempt, error));
        if (attempt && attempt->task->count)
            TRY(add_points(search, attempt, &added, error));
        else if (attempt)
            added = add_derivative(search, attempt);
        if (added)
            shares_charge(&search->shares, activity,
                          added + advance_charge(&search->space, attempt));
        else
            unable |= 1U << activity;
    }
    return 0;
}

static int add_unvisited(Auto *search, starling_error *error)
{
    Attempt *attempt = NULL;
    int added = 0;
    const int status = starts_begin_unvisited(search, &attempt, error);
    TRY(add_attempt(search, attempt, status, error));
    return add_points(search, attempt, &added, error);
}

int schedule_fill(Auto *search, starling_error *error)
{
    Batch *batch = &search->batch;
    for (int idle = 0;; idle++) {
        if (visited_is_complete(&search->visited))
            return 0;
        if (idle == MOST_IDLE_BATCHES)
            TRY(add_unvisited(search, error));
        TRY(fill_once(search, error));
        if (batch->evaluations)
            return 0;
        TRY(schedule_advance(search, error));
    }
}

/* The calls of a caller's constraints that a repair has made are charged like evaluations. */
static void settle_claim(Auto *search, const Claim *claim)
{
    const UnitBox *box = search->space.box;
    const Batch *batch = &search->batch;
    Attempt *attempt = claim->attempt;
    const ptrdiff_t n = box->dimension, at = claim->point;
    const Evaluation evaluation =
        at < 0 ? visited_evaluation(&search->visited, claim->record)
               : (Evaluation){score_of(batch->costs[at], batch->violations[at]),
                              batch->constraints + at * box->constraint_count};
    if (at >= 0 && claim->record != NO_RECORD)
        visited_store(&search->visited, claim->record, evaluation);
    if (at >= 0 && batch->repair_calls[at])
        shares_charge(&search->shares, attempt->activity, batch->repair_calls[at]);
    if (score_better(evaluation.score, attempt->best)) {
        attempt->best = evaluation.score;
        if (at < 0)
            attempt_point(attempt, &search->space, claim->index, attempt->best_point);
        else
            memcpy(attempt->best_point, batch->points + at * n, (size_t)n * sizeof(double));
        incumbent_offer(&search->incumbent, box, attempt);
    }
    if (attempt->is_independent || score_better(evaluation.score, search->incumbent.reference))
        shares_record(&search->shares, attempt->origin.activity, attempt->best);
    attempt->claims--;
    attempt_functions(attempt)->take(attempt->task, attempt->box, claim->index, evaluation);
}

/* A population in one group of coordinates competes with the point that it began from. A branch
 * goes first, or it would wait for its swarm. */
static int advance_attempt(Auto *search, Attempt *attempt, starling_error *error)
{
    Task *task = attempt->task;
    const Score rival =
        attempt_is_in_group(attempt) ? attempt->base_score : search->incumbent.score;
    attempt_functions(attempt)->advance(task, attempt->box, rival);
    task->given = 0;
    task->steps++;
    if (task->ended && auto_keeps_ended(search) && attempt_functions(attempt)->resume)
        return 0;
    if (task->ended || (attempt->has_found_basin && attempt->stage == EXPLORING))
        return starts_go_on(search, attempt, error);
    if (!starts_is_branch_due(search, attempt))
        return 0;
    Attempt *branch = NULL;
    const int status = starts_branch(search, attempt, &branch, error);
    TRY(add_attempt(search, branch, status, error));
    memmove(search->attempts + 1, search->attempts,
            (size_t)(search->attempt_count - 1) * sizeof(Attempt *));
    search->attempts[0] = branch;
    return 0;
}

int schedule_advance(Auto *search, starling_error *error)
{
    Batch *batch = &search->batch;
    const UnitBox *box = search->space.box;
    int settled = 0;
    while (settled < batch->claim_count && batch->claims[settled].point < batch->told.points)
        settle_claim(search, &batch->claims[settled++]);
    for (int i = 0; i < batch->counts.jacobians; i++)
        attempt_take_derivative(batch->jacobian_owners[i], &search->space,
                                batch->sums + (size_t)i * normal_equations_length(box->dimension));
    for (int i = 0; i < batch->counts.gradients; i++)
        attempt_take_derivative(batch->gradient_owners[i], &search->space,
                                batch->gradients + (size_t)i * gradients_length(box));
    if (search->setup.lookahead) {
        lookahead_shift(search, settled);
    } else {
        batch->counts = batch->told = (BatchCounts){0};
        batch->evaluations = batch->claim_count = 0;
    }
    if (incumbent_review(&search->incumbent, box, search->evaluations)) {
        shares_credit(&search->shares, search->incumbent.origin.activity);
        if (search->incumbent.is_from_polish)
            shares_credit(&search->shares, ACTIVITY_FINISH);
    }
    for (int i = 0; i < search->attempt_count; i++)
        if (all_given(search->attempts[i]->task) && !search->attempts[i]->claims)
            TRY(advance_attempt(search, search->attempts[i], error));
    int kept = 0;
    for (int i = 0; i < search->attempt_count; i++)
        if (search->attempts[i]->task)
            search->attempts[kept++] = search->attempts[i];
        else
            attempt_free(search->attempts[i]);
    search->attempt_count = kept;
    return 0;
}

int schedule_serialize(Auto *search, Codec *codec, starling_error *error)
{
    int count = search->attempt_count;
    codec_int(codec, &count, INT32_MAX);
    for (int i = 0; i < count; i++) {
        if (codec->is_reading) {
            Attempt *attempt = attempt_new(&search->space, search->incumbent.point);
            TRY(add_attempt(search, attempt, attempt ? 0 : NO_MEMORY(error), error));
        }
        TRY(attempt_serialize(search->attempts[i], &search->space, starts_most_size(search), codec,
                              error));
        codec_require(codec, !search->attempts[i]->task->ended || auto_keeps_ended(search));
    }
    TRY(codec_status(codec, error));
    if (search->setup.lookahead)
        lookahead_serialize(search, codec);
    for (int i = 0; codec->is_reading && i < count; i++)
        codec_require(codec, !all_given(search->attempts[i]->task) || search->attempts[i]->claims);
    return codec_status(codec, error);
}
