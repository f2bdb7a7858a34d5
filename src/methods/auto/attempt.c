#include "methods/auto/attempt.h"

#include "base/number.h"
#include "methods/method.h"
#include "tasks/explore/coordinate_search.h"
#include "tasks/explore/differential_evolution.h"
#include "tasks/explore/grouping.h"
#include "tasks/explore/period_test.h"
#include "tasks/explore/rotated_pso.h"
#include "tasks/explore/sample.h"
#include "tasks/polish/integer_search.h"
#include "tasks/polish/levenberg_marquardt.h"
#include "tasks/polish/permutation_search.h"
#include "tasks/polish/plateau_test.h"
#include "tasks/polish/quasi_newton.h"
#include "tasks/polish/soft_maximum.h"
#include "tasks/polish/sqp.h"

#include <stdlib.h>
#include <string.h>

static const TaskFunctions *const FUNCTIONS[] = {[TASK_SAMPLE] = &SAMPLE,
                                                 [TASK_ROTATED_PSO] = &ROTATED_PSO,
                                                 [TASK_DIFFERENTIAL_EVOLUTION] =
                                                     &DIFFERENTIAL_EVOLUTION,
                                                 [TASK_COORDINATE_SEARCH] = &COORDINATE_SEARCH,
                                                 [TASK_GROUPING] = &GROUPING,
                                                 [TASK_PLATEAU_TEST] = &PLATEAU_TEST,
                                                 [TASK_QUASI_NEWTON] = &QUASI_NEWTON,
                                                 [TASK_LEVENBERG_MARQUARDT] = &LEVENBERG_MARQUARDT,
                                                 [TASK_INTEGER_SEARCH] = &INTEGER_SEARCH,
                                                 [TASK_PERMUTATION_SEARCH] = &PERMUTATION_SEARCH,
                                                 [TASK_SOFT_MAXIMUM] = &SOFT_MAXIMUM,
                                                 [TASK_PERIOD_TEST] = &PERIOD_TEST};

/* The polishes, in their order. The first is that of a fit or of a maximum. Each permutation has a
 * stage of its own. */
enum { STAGE_SPECIAL, STAGE_REALS, STAGE_LEVELS, STAGE_PERMUTATIONS };

const TaskFunctions *attempt_functions(const Attempt *attempt)
{
    return FUNCTIONS[attempt->task->kind];
}

Attempt *attempt_new(const Space *space, const double *start)
{
    const size_t n = (size_t)space->box->dimension;
    const size_t numbers = 4 * n + (size_t)space->box->extreme_count;
    Attempt *attempt = calloc(1, sizeof *attempt + numbers * sizeof(double) + n * sizeof(bool));
    if (!attempt)
        return NULL;
    double *const arrays = (double *)(attempt + 1);
    *attempt = (Attempt){.stage = EXPLORING,
                         .best = NO_SCORE,
                         .base_score = NO_SCORE,
                         .best_point = arrays,
                         .base = arrays + n,
                         .scratch = arrays + 2 * n,
                         .is_member = (bool *)(arrays + numbers)};
    memcpy(attempt->best_point, start, n * sizeof *start);
    memcpy(attempt->base, start, n * sizeof *start);
    memset(attempt->is_member, true, n);
    return attempt;
}

void attempt_end_task(Attempt *attempt)
{
    free(attempt->task);
    free(attempt->owns_box ? attempt->box : NULL);
    attempt->task = NULL;
    attempt->owns_box = false;
}

void attempt_free(Attempt *attempt)
{
    if (attempt)
        attempt_end_task(attempt);
    free(attempt);
}

/* Copies the members' numbers from an array by axis, and returns the end of the copy. */
static double *gather(const Attempt *attempt, const Space *space, const double *whole, double *part)
{
    for (int i = 0; i < space->box->dimension; i++)
        if (attempt->is_member[i])
            *part++ = whole[i];
    return part;
}

/* Writes the base with the members moved to `part`. */
static void scatter(const Attempt *attempt, const Space *space, const double *part, double *whole)
{
    for (int i = 0; i < space->box->dimension; i++)
        whole[i] = attempt->is_member[i] ? *part++ : attempt->base[i];
}

static int count_members(const Attempt *attempt, const Space *space)
{
    int count = 0;
    for (int i = 0; i < space->box->dimension; i++)
        count += attempt->is_member[i];
    return count;
}

/* A polish for which the constraints are too many is not shown them. */
static int make_box(Attempt *attempt, const Space *space, TaskKind kind, starling_error *error)
{
    const UnitBox *whole = attempt->box = space->box;
    const int n = count_members(attempt, space);
    const bool hides_constraints =
        whole->constraint_count && !sqp_suits(n, whole->constraint_count) &&
        (kind == TASK_QUASI_NEWTON || (int64_t)n * whole->constraint_count > SQP_MOST_SLOPES);
    if (n == whole->dimension && !hides_constraints)
        return 0;
    UnitBox *box = malloc(sizeof *box + (size_t)n * sizeof(Coordinate));
    if (!box)
        return NO_MEMORY(error);
    *box = *whole;
    box->coordinates = (Coordinate *)(box + 1);
    box->dimension = 0;
    box->constraint_count *= !hides_constraints;
    for (int i = 0; i < whole->dimension; i++)
        if (attempt->is_member[i])
            box->coordinates[box->dimension++] = whole->coordinates[i];
    attempt->box = box;
    attempt->owns_box = true;
    return 0;
}

int attempt_begin_task(Attempt *attempt, const Space *space, TaskKind kind, TaskSetup setup,
                       starling_error *error)
{
    attempt_end_task(attempt);
    TRY(make_box(attempt, space, kind, error));
    if (!(attempt->task = calloc(1, FUNCTIONS[kind]->bytes(attempt->box, setup.size))))
        return NO_MEMORY(error);
    *attempt->task = (Task){kind, .size = setup.size};
    if (kind != TASK_SAMPLE) {
        double *reach = gather(attempt, space, setup.start, attempt->scratch);
        setup.start = attempt->scratch;
        if (setup.reach) {
            gather(attempt, space, setup.reach, reach);
            setup.reach = reach;
        }
    }
    setup.has_gradients = space->gradient_evaluations;
    FUNCTIONS[kind]->start(attempt->task, attempt->box, &setup);
    return 0;
}

static bool softens(const UnitBox *box)
{
    return box->extreme_count &&
           (!box->constraint_count || sqp_suits(box->dimension, box->constraint_count));
}

/* Makes the members those of a stage, and returns the number of stages. Levenberg-Marquardt sees no
 * constraint, so with constraints a fit gets both polishes. So does a maximum, unless it is a mere
 * estimate. */
static int select_members(Attempt *attempt, const Space *space, int stage)
{
    const UnitBox *box = space->box;
    const bool is_special = space->fits || (softens(box) && is_estimate(box->accuracy));
    const bool has_reals = stage == STAGE_SPECIAL
                               ? softens(box)
                               : stage == STAGE_REALS && (!is_special || box->constraint_count);
    int stages = STAGE_PERMUTATIONS, reals = 0;
    for (int i = 0, left = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        if (coordinate->is_permuted && !left--)
            stages++, left = (int)coordinate->levels - 1;
        reals += !coordinate->levels;
        attempt->is_member[i] = coordinate->is_permuted ? stage == stages - 1
                                : coordinate->levels    ? stage == STAGE_LEVELS
                                                        : has_reals;
    }
    if (stage == STAGE_SPECIAL && space->fits)
        memset(attempt->is_member, reals > 0, (size_t)box->dimension);
    return stages;
}

static TaskKind kind_of_stage(const Space *space, int stage)
{
    static const TaskKind KINDS[] = {TASK_LEVENBERG_MARQUARDT, TASK_QUASI_NEWTON,
                                     TASK_INTEGER_SEARCH, TASK_PERMUTATION_SEARCH};
    return stage == STAGE_SPECIAL && !space->fits ? TASK_SOFT_MAXIMUM
                                                  : KINDS[smaller(stage, STAGE_PERMUTATIONS)];
}

int attempt_polish(Attempt *attempt, const Space *space, TaskSetup setup, starling_error *error)
{
    const double noise = fmax(1e-12, 4 * space->box->noise) * score_size(attempt->best);
    /* What is gained after the soft maximum is no reason to follow that again. */
    const bool has_gained = score_gap(attempt->base_score, attempt->best) >
                                fmax(noise, space->box->accuracy.resolution) &&
                            !(attempt->stage == STAGE_REALS && softens(space->box));
    const int stages = select_members(attempt, space, EXPLORING);
    attempt->quiet_stages = attempt->stage == EXPLORING ? 0
                            : has_gained                ? 1
                                                        : attempt->quiet_stages + 1;
    attempt->base_score = attempt->best;
    attempt->doubt = fmax(attempt->doubt, attempt->task ? attempt->task->doubt : 0);
    memcpy(attempt->base, attempt->best_point, (size_t)space->box->dimension * sizeof(double));
    setup.start = attempt->base;
    for (; attempt->quiet_stages < stages; attempt->quiet_stages++) {
        attempt->stage = (attempt->stage + 1) % stages;
        select_members(attempt, space, attempt->stage);
        if (count_members(attempt, space))
            return attempt_begin_task(attempt, space, kind_of_stage(space, attempt->stage), setup,
                                      error);
    }
    attempt_end_task(attempt);
    return 0;
}

void attempt_follow_box(const Attempt *attempt, const Space *space)
{
    if (!attempt->owns_box)
        return;
    attempt->box->accuracy = space->box->accuracy;
    attempt->box->noise = space->box->noise;
    for (int i = 0, own = 0; i < space->box->dimension; i++)
        if (attempt->is_member[i])
            attempt->box->coordinates[own++] = space->box->coordinates[i];
}

bool attempt_resume(Attempt *attempt)
{
    if (!attempt->task || !attempt_functions(attempt)->resume)
        return false;
    attempt->best = attempt->base_score = NO_SCORE;
    attempt->task->ended = false;
    attempt->task->given = 0;
    attempt_functions(attempt)->resume(attempt->task, attempt->box);
    return true;
}

double attempt_point(const Attempt *attempt, const Space *space, int index, double *point)
{
    double *own = attempt->owns_box ? attempt->scratch : point;
    const double to_beat =
        attempt_functions(attempt)->point(attempt->task, attempt->box, index, own);
    if (attempt->owns_box)
        scatter(attempt, space, own, point);
    unit_snap_point(space->box, point);
    return to_beat;
}

/* Levenberg-Marquardt has every axis. */
void attempt_request(const Attempt *attempt, const Space *space, double *request)
{
    const bool is_whole = attempt->task->kind == TASK_LEVENBERG_MARQUARDT;
    attempt_functions(attempt)->request(attempt->task, attempt->box,
                                        is_whole ? request : attempt->scratch);
    if (is_whole)
        return;
    scatter(attempt, space, attempt->scratch, request);
    memcpy(request + space->box->dimension, attempt->scratch + attempt->box->dimension,
           (size_t)space->box->extreme_count * sizeof *request);
}

void attempt_take_derivative(const Attempt *attempt, const Space *space, const double *derivative)
{
    const int n = space->box->dimension;
    double *own = attempt_functions(attempt)->derivative(attempt->task, attempt->box);
    if (attempt->task->kind == TASK_LEVENBERG_MARQUARDT) {
        memcpy(own, derivative, normal_equations_length(n) * sizeof *own);
        return;
    }
    for (ptrdiff_t row = 0; row <= attempt->box->constraint_count; row++)
        own = gather(attempt, space, derivative + row * n, own);
    if (attempt->task->kind != TASK_SOFT_MAXIMUM)
        return;
    const size_t first = (size_t)(1 + space->box->constraint_count) * (size_t)n;
    memcpy(own, derivative + first, (gradients_length(space->box) - first) * sizeof *own);
}

/* A polish's members follow from its stage. Only a population may have some of the axes. */
static void check_members(Attempt *attempt, const Space *space, TaskKind kind, Codec *codec)
{
    const bool is_population = kind == TASK_ROTATED_PSO || kind == TASK_DIFFERENTIAL_EVOLUTION;
    if (attempt->stage != EXPLORING)
        select_members(attempt, space, attempt->stage);
    const int count = count_members(attempt, space);
    codec_require(codec, count && (attempt->stage == EXPLORING
                                       ? (kind < TASK_QUASI_NEWTON || kind == TASK_PERIOD_TEST) &&
                                             (is_population || count == space->box->dimension)
                                       : kind == kind_of_stage(space, attempt->stage)));
}

static void serialize_head(Task *head, int most_size, Codec *codec)
{
    int kind = (int)head->kind;
    codec_int(codec, &kind, TASK_KINDS - 1);
    head->kind = (TaskKind)kind;
    codec_int(codec, &head->size, most_size);
    codec_int(codec, &head->count, INT32_MAX);
    codec_int(codec, &head->given, head->count);
    codec_count(codec, &head->steps, MOST_COUNTED);
    if (codec_has_format(codec, 4))
        codec_flag(codec, &head->ended);
    codec_require(codec, head->size > 0);
}

int attempt_serialize(Attempt *attempt, const Space *space, int most_size, Codec *codec,
                      starling_error *error)
{
    const size_t n = (size_t)space->box->dimension;
    int stage = attempt->stage + 1;
    activity_serialize(&attempt->activity, codec);
    activity_serialize(&attempt->origin.activity, codec);
    codec_word(codec, &attempt->origin.serial);
    codec_flag(codec, &attempt->is_independent);
    codec_flag(codec, &attempt->has_found_basin);
    codec_int(codec, &stage, STAGE_PERMUTATIONS + (int)n);
    attempt->stage = stage - 1;
    codec_int(codec, &attempt->quiet_stages, STAGE_PERMUTATIONS + (int)n);
    codec_scores(codec, &attempt->best, 1);
    codec_scores(codec, &attempt->base_score, 1);
    if (codec_has_format(codec, 4))
        codec_doubles(codec, &attempt->doubt, 1);
    codec_positions(codec, attempt->best_point, n);
    codec_positions(codec, attempt->base, n);
    for (size_t i = 0; attempt->stage == EXPLORING && i < n; i++)
        codec_flag(codec, &attempt->is_member[i]);
    Task head = codec->is_reading ? (Task){0} : *attempt->task;
    serialize_head(&head, most_size, codec);
    if (codec->is_reading) {
        check_members(attempt, space, head.kind, codec);
        TRY(codec_status(codec, error));
        const TaskSetup setup = {head.size,
                                 .start = head.kind == TASK_SAMPLE ? NULL : attempt->base};
        TRY(attempt_begin_task(attempt, space, head.kind, setup, error));
        head.is_repaired = attempt->task->is_repaired;
        *attempt->task = head;
    }
    attempt_functions(attempt)->serialize(attempt->task, attempt->box, codec);
    return codec_status(codec, error);
}
