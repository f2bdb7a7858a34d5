#include "methods/auto/starts.h"

#include "base/number.h"
#include "tasks/explore/grouping.h"
#include "tasks/explore/period_test.h"
#include "tasks/explore/rotated_pso.h"
#include "tasks/hops.h"
#include "tasks/polish/line_search.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_MEMBERS = 4800,
    MOST_NUMBERS = 1 << 17 /* in the positions of a population that has grown */
};
enum { MOST_DOUBLINGS = 3, SECOND_SWARM = 200, MOST_GROUPED = 128, MOST_FIRST_POINTS = 32 };
enum { FIRST_SWARM_BESIDE_POLISHES = 48 };
enum { MOST_SAMPLED = 8 /* coordinates */, SAMPLE_SIZE = 256 };
enum { UNITS_A_BRANCH = 12, BREADTH_A_LENGTH = 32, QUEUED_A_LENGTH = 3, TURNS_A_SWARM = 4 };

static int first_swarm_size(int dimension)
{
    return (int)fmin(fmin(6 + 2.0 * dimension, 300), fmax(4.0 * MOST_NUMBERS / dimension, 32));
}

/* Two swarms in the whole box and near the best point, an evolution, and the polishes. */
int starts_usual_particles(int dimension)
{
    return 5 * first_swarm_size(dimension) + 50;
}

int starts_most_size(const Auto *search)
{
    return (int)larger(search->starts.given_count, MOST_MEMBERS);
}

/* The size of population number `turn`: twice the last, up to a limit from which they start again.
 */
static int grown_size(int first, int dimension, int64_t turn)
{
    int doublings = 0;
    while (first << (doublings + 1) <= smaller(MOST_MEMBERS, MOST_NUMBERS / dimension) &&
           doublings < MOST_DOUBLINGS)
        doublings++;
    return first << turn % (doublings + 1);
}

/* The first swarm is small, to converge early, unless a batch has room for more. Hops make others
 * like it, so the later ones are large. */
static int swarm_size(const Auto *search, int64_t turn)
{
    const int n = search->space.box->dimension, first = first_swarm_size(n);
    const int second = (int)larger(smaller(8 * (int64_t)first, SECOND_SWARM), first);
    if (!turn && space_favours_polishes(&search->space))
        return (int)smaller(first, FIRST_SWARM_BESIDE_POLISHES);
    return turn ? grown_size(second, n, turn - 1)
                : (int)clamp(auto_breadth(search) / 2.0, first, second);
}

/* A polish tries more lengths at once as the batches grow, or as its steps wait longer in a queue.
 */
static TaskSetup setup_of(Auto *search, int size, const double *start)
{
    const int lengths =
        (int)clamp(search->setup.lookahead ? (double)search->setup.lookahead / QUEUED_A_LENGTH
                                           : (double)auto_breadth(search) / BREADTH_A_LENGTH,
                   1, MOST_LENGTHS);
    return (TaskSetup){size ? size : lengths, start, .stream = ++search->starts.serials};
}

static int new_attempt(Auto *search, Activity activity, const double *start, bool is_independent,
                       Attempt **attempt, starling_error *error)
{
    if (!(*attempt = attempt_new(&search->space, start)))
        return NO_MEMORY(error);
    (*attempt)->activity = activity;
    (*attempt)->origin = (Origin){activity, ++search->starts.serials};
    (*attempt)->is_independent = is_independent;
    return 0;
}

static int new_at_incumbent(Auto *search, Activity activity, Attempt **attempt,
                            starling_error *error)
{
    TRY(new_attempt(search, activity, search->incumbent.point, false, attempt, error));
    (*attempt)->base_score = search->incumbent.score;
    return 0;
}

static int begin_polish(Auto *search, Attempt *attempt, starling_error *error)
{
    unit_snap_point(search->space.box, attempt->best_point);
    TaskSetup setup = setup_of(search, 0, NULL);
    setup.is_near = attempt->activity == ACTIVITY_FINISH &&
                    (search->restarts || search->starts.begun[ACTIVITY_FINISH] > 2);
    return attempt_polish(attempt, &search->space, setup, error);
}

static int begin_task(Auto *search, Attempt *attempt, TaskKind kind, int size, const double *reach,
                      starling_error *error)
{
    TaskSetup setup = setup_of(search, size, attempt->base);
    setup.reach = reach;
    return attempt_begin_task(attempt, &search->space, kind, setup, error);
}

static const double *draw_point(Auto *search)
{
    for (int i = 0; i < search->space.box->dimension; i++)
        search->starts.point[i] = stream_uniform(&search->starts.stream, search->space.box);
    return search->starts.point;
}

/* ---- Samples and the finish ---- */

static int begin_sample(Auto *search, const double *points, int count, Attempt **attempt,
                        starling_error *error)
{
    TRY(new_attempt(search, ACTIVITY_FINISH, points, false, attempt, error));
    return attempt_begin_task(*attempt, &search->space, TASK_SAMPLE,
                              setup_of(search, count, points), error);
}

/* Of the middle of the box, whose sides are `width`. From a plateau, only its coordinates vary. */
static int begin_latin_hypercube(Auto *search, int count, double width, Attempt **attempt,
                                 starling_error *error)
{
    const UnitBox *box = search->space.box;
    double *points = calloc((size_t)count, (size_t)box->dimension * sizeof *points);
    if (!points)
        return NO_MEMORY(error);
    latin_hypercube(box, &search->starts.stream, count, points);
    const Incumbent *incumbent = &search->incumbent;
    const bool is_on_plateau = incumbent_is_on_plateau(incumbent, box);
    for (ptrdiff_t i = 0, n = box->dimension; i < count * n; i++)
        points[i] = is_on_plateau && !incumbent->is_flat[i % n]
                        ? incumbent->point[i % n]
                        : (1 - width) / 2 + width * points[i];
    const int status = begin_sample(search, points, count, attempt, error);
    free(points);
    return status;
}

static int begin_first_points(Auto *search, Attempt **attempt, starling_error *error)
{
    const Starts *starts = &search->starts;
    const int count = (int)smaller((int64_t)search->space.box->dimension + 4, MOST_FIRST_POINTS);
    if (search->only_polishes) {
        TRY(new_attempt(search, ACTIVITY_FINISH, starts->given, false, attempt, error));
        return begin_polish(search, *attempt, error);
    }
    return starts->given_count
               ? begin_sample(search, starts->given, starts->given_count, attempt, error)
               : begin_latin_hypercube(search, count, 0.5, attempt, error);
}

int starts_begin_unvisited(Auto *search, Attempt **attempt, starling_error *error)
{
    double *point = search->starts.point;
    do {
        draw_point(search);
        unit_snap_point(search->space.box, point);
    } while (visited_find(&search->visited, search->space.box, point) != NO_RECORD);
    return begin_sample(search, point, 1, attempt, error);
}

/* Only chance can find the edge of a plateau, or a narrow, deeper optimum where searches that go
 * downhill keep agreeing. */
static bool is_worth_sampling(const Auto *search)
{
    const UnitBox *box = search->space.box;
    return incumbent_is_on_plateau(&search->incumbent, box) ||
           (box->dimension <= MOST_SAMPLED && incumbent_do_most_agree(&search->incumbent));
}

static bool needs_finish(const Auto *search)
{
    const Incumbent *incumbent = &search->incumbent;
    for (int i = 0; i < search->attempt_count; i++)
        if (search->attempts[i]->activity == ACTIVITY_FINISH)
            return false;
    if (period_test_candidates(search->space.box))
        return true;
    if (incumbent->score.cost == INFINITY || search->only_polishes)
        return !search->starts.begun[ACTIVITY_FINISH];
    const double wait = (space_favours_polishes(&search->space) ? 0.2 : 10) * search->shares.unit;
    const bool has_stood = (double)(search->evaluations - incumbent->improved_at) >= wait;
    return !incumbent->is_polished ||
           (incumbent->is_tested ? is_worth_sampling(search) : has_stood);
}

static int begin_finish(Auto *search, Attempt **attempt, starling_error *error)
{
    const Incumbent *incumbent = &search->incumbent;
    if (incumbent->is_polished && incumbent->is_tested)
        return begin_latin_hypercube(search, SAMPLE_SIZE, 1, attempt, error);
    TRY(new_at_incumbent(search, ACTIVITY_FINISH, attempt, error));
    (*attempt)->origin = incumbent->origin;
    (*attempt)->best = incumbent->score;
    return incumbent->is_polished ? begin_task(search, *attempt, TASK_PLATEAU_TEST, 1, NULL, error)
                                  : begin_polish(search, *attempt, error);
}

/* ---- Groups ---- */

static int group_size(const Auto *search, int first)
{
    int size = 0;
    for (int i = first; i < search->space.box->dimension; i++)
        size += search->starts.groups[i] == first;
    return size;
}

/* Coordinates that act alone are left to the coordinate search. */
static bool is_worth_a_population(const Auto *search, int first)
{
    const int size = group_size(search, first);
    return size > 1 && size < search->space.box->dimension;
}

static int count_groups(const Auto *search)
{
    int count = 0;
    for (int i = 0; search->starts.has_groups && i < search->space.box->dimension; i++)
        count += search->starts.groups[i] == i && is_worth_a_population(search, i);
    return count;
}

static bool can_be_grouped(const UnitBox *box)
{
    return box->dimension > 2 && box->dimension <= MOST_GROUPED && !box->constraint_count &&
           !unit_has_permutation(box);
}

static int begin_group(Auto *search, int64_t turn, Attempt **attempt, starling_error *error)
{
    TRY(new_at_incumbent(search, ACTIVITY_GROUPS, attempt, error));
    const int count = count_groups(search);
    if (!count)
        return begin_task(search, *attempt, TASK_GROUPING, 1, NULL, error);
    int first = -1;
    for (int64_t left = turn % count; left >= 0;)
        left -= is_worth_a_population(search, ++first);
    for (int i = 0; i < search->space.box->dimension; i++)
        (*attempt)->is_member[i] = search->starts.groups[i] == first;
    const int n = group_size(search, first);
    return begin_task(search, *attempt, TASK_DIFFERENTIAL_EVOLUTION,
                      grown_size(6 + first_swarm_size(n), n, turn / count / 2), NULL, error);
}

static void take_groups(Auto *search, const Attempt *attempt)
{
    const int n = search->space.box->dimension;
    int alone = 0, grouped = 0;
    memcpy(search->starts.groups, grouping_groups(attempt->task, attempt->box),
           (size_t)n * sizeof(int));
    search->starts.has_groups = true;
    for (int i = 0; i < n; i++) {
        alone += group_size(search, i) == 1;
        grouped += is_worth_a_population(search, i) ? group_size(search, i) : 0;
    }
    shares_take_structure(&search->shares, (double)alone / n, (double)grouped / n);
}

/* The best point may have moved in other groups meanwhile. The polish then starts from there, with
 * this group's gain. */
static void merge_group(const Auto *search, Attempt *attempt)
{
    for (int i = 0; i < search->space.box->dimension; i++)
        if (!attempt->is_member[i] && attempt->best_point[i] != search->incumbent.point[i]) {
            attempt->best_point[i] = search->incumbent.point[i];
            attempt->best = NO_SCORE;
        }
}

/* ---- Hops and magnitudes ---- */

/* A swarm takes longer than a polish, so there are fewer. */
static int begin_nearby(Auto *search, Activity activity, int64_t turn, Attempt **attempt,
                        starling_error *error)
{
    Starts *starts = &search->starts;
    if (activity == ACTIVITY_HOPS)
        hop_from(search->space.box, &starts->stream, search->incumbent.point, starts->point,
                 starts->reach);
    else
        hop_to_magnitudes(search->space.box, &starts->stream, starts->point, starts->reach);
    TRY(new_attempt(search, activity, starts->point, activity == ACTIVITY_MAGNITUDES, attempt,
                    error));
    return turn % TURNS_A_SWARM == TURNS_A_SWARM - 1 && !unit_has_permutation(search->space.box)
               ? begin_task(search, *attempt, TASK_ROTATED_PSO,
                            first_swarm_size(search->space.box->dimension), search->starts.reach,
                            error)
               : begin_polish(search, *attempt, error);
}

/* ---- All the activities ---- */

static int begin_restart(Auto *search, int64_t turn, Attempt **attempt, starling_error *error)
{
    const Starts *starts = &search->starts;
    const int n = search->space.box->dimension;
    const bool is_given =
        starts->given_count > 1 && turn % 2 == 0 && turn / 2 < starts->given_count;
    TRY(new_attempt(search, ACTIVITY_RESTARTS,
                    is_given ? starts->given + turn / 2 * n : draw_point(search), !is_given,
                    attempt, error));
    return begin_polish(search, *attempt, error);
}

bool starts_are_left(const Auto *search, Activity activity)
{
    const bool has_incumbent = search->incumbent.score.cost < INFINITY;
    switch (activity) {
    case ACTIVITY_FINISH:
        return needs_finish(search);
    case ACTIVITY_GROUPS:
        return search->starts.begun[activity] ? count_groups(search) > 0
                                              : has_incumbent && can_be_grouped(search->space.box);
    case ACTIVITY_HOPS:
        return has_incumbent;
    case ACTIVITY_MAGNITUDES:
        return hop_has_focus(search->space.box);
    default:
        return true;
    }
}

int starts_begin(Auto *search, Activity activity, Attempt **attempt, starling_error *error)
{
    const Starts *starts = &search->starts;
    const int n = search->space.box->dimension;
    if (activity == ACTIVITY_FINISH && (starts->begun[activity] || search->only_polishes) &&
        period_test_candidates(search->space.box)) {
        TRY(new_attempt(search, activity, draw_point(search), false, attempt, error));
        return begin_task(search, *attempt, TASK_PERIOD_TEST, 1, NULL, error);
    }
    const int64_t turn = search->starts.begun[activity]++;
    switch (activity) {
    case ACTIVITY_FINISH:
        return (turn ? begin_finish : begin_first_points)(search, attempt, error);
    case ACTIVITY_SWARMS:
        TRY(new_attempt(search, activity, starts->point, true, attempt, error));
        return begin_task(search, *attempt, TASK_ROTATED_PSO, swarm_size(search, turn), NULL,
                          error);
    case ACTIVITY_EVOLUTION:
        TRY(new_attempt(search, activity, starts->point, true, attempt, error));
        return begin_task(search, *attempt, TASK_DIFFERENTIAL_EVOLUTION,
                          grown_size(2 * first_swarm_size(n), n, turn), NULL, error);
    case ACTIVITY_COORDINATES: {
        const bool is_random = turn % 2 || search->incumbent.score.cost == INFINITY;
        TRY(new_attempt(search, activity, is_random ? draw_point(search) : search->incumbent.point,
                        is_random, attempt, error));
        return begin_task(search, *attempt, TASK_COORDINATE_SEARCH, 0, NULL, error);
    }
    case ACTIVITY_GROUPS:
        return begin_group(search, turn - 1, attempt, error);
    case ACTIVITY_RESTARTS:
        return begin_restart(search, turn, attempt, error);
    default:
        return begin_nearby(search, activity, turn, attempt, error);
    }
}

bool starts_is_branch_due(const Auto *search, const Attempt *attempt)
{
    const Task *task = attempt->task;
    return task->kind == TASK_ROTATED_PSO && attempt->best.cost < INFINITY &&
           task->steps % divide_up((int64_t)(UNITS_A_BRANCH * search->shares.unit), task->size) ==
               0;
}

int starts_branch(Auto *search, Attempt *swarm, Attempt **attempt, starling_error *error)
{
    TRY(new_attempt(search, swarm->activity, swarm->best_point, false, attempt, error));
    (*attempt)->origin = swarm->origin;
    (*attempt)->best = swarm->best;
    swarm->best = NO_SCORE;
    return begin_polish(search, *attempt, error);
}

/* A swarm whose polishes end alike is within one smooth basin, and has nothing more to find. */
static void report_to_swarm(const Auto *search, const Attempt *branch)
{
    const double rounding = 256 * search->space.box->noise * score_size(branch->best);
    for (int i = 0; i < search->attempt_count; i++) {
        Attempt *swarm = search->attempts[i];
        if (!swarm->task || swarm->task->kind != TASK_ROTATED_PSO ||
            swarm->origin.serial != branch->origin.serial)
            continue;
        swarm->has_found_basin = fabs(score_gap(swarm->base_score, branch->best)) <= rounding;
        swarm->base_score = branch->best;
    }
}

int starts_go_on(Auto *search, Attempt *attempt, starling_error *error)
{
    const UnitBox *box = search->space.box;
    const TaskKind kind = attempt->task->kind;
    const bool is_in_group = attempt_is_in_group(attempt);
    if (kind == TASK_PLATEAU_TEST)
        incumbent_take_test(&search->incumbent, box, attempt);
    if (kind == TASK_GROUPING)
        take_groups(search, attempt);
    if (kind == TASK_PERIOD_TEST)
        period_test_apply(attempt->task, search->space.box);
    for (int i = 0; kind == TASK_PERIOD_TEST && i < search->attempt_count; i++)
        attempt_follow_box(search->attempts[i], &search->space);
    if (kind == TASK_SAMPLE || kind == TASK_PERIOD_TEST || kind == TASK_PLATEAU_TEST ||
        kind == TASK_GROUPING || attempt->best.cost == INFINITY ||
        (is_in_group && !score_better(attempt->best, attempt->base_score))) {
        attempt_end_task(attempt);
        return 0;
    }
    if (is_in_group)
        merge_group(search, attempt);
    TRY(begin_polish(search, attempt, error));
    if (attempt->task)
        return 0;
    incumbent_take_end(&search->incumbent, box, attempt);
    if (attempt->activity != ACTIVITY_FINISH)
        report_to_swarm(search, attempt);
    return 0;
}

void starts_serialize(Starts *starts, const UnitBox *box, Codec *codec)
{
    codec_positions(codec, starts->given, (size_t)starts->given_count * (size_t)box->dimension);
    for (int i = 0; i < ACTIVITIES; i++)
        codec_count(codec, &starts->begun[i], MOST_COUNTED);
    codec_word(codec, &starts->serials);
    codec_stream(codec, &starts->stream);
    codec_flag(codec, &starts->has_groups);
    codec_require(codec,
                  !starts->has_groups || (starts->begun[ACTIVITY_GROUPS] && can_be_grouped(box)));
    for (int i = 0; starts->has_groups && i < box->dimension; i++) {
        codec_int(codec, &starts->groups[i], i);
        codec_require(codec, starts->groups[starts->groups[i]] == starts->groups[i]);
    }
}
