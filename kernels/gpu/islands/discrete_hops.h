/* An island that hops among the optima of a discrete space: an iterated local search. It hops from
 * its best point, and polishes as the host does, while its lanes evaluate each step's points.
 *
 * A polish works on one segment of the axes: a permutation, or the axes with levels between two. */

/* The polish's task follows this. */
struct Descent {
    RandomStream stream;
    Score score;
    int first, length; /* of the segment */
    int settled_axes;  /* in the segments that have been polished since the latest gain */
    double position[AXES];

    __forceinline__ Task *task()
    {
        return (Task *)(this + 1);
    }
};
static_assert(sizeof(Descent) <= sizeof(double[AXES]) + HOP_STATE_BYTES);

__forceinline__ UnitBox segment_of(const Descent *descent, UnitBox box)
{
    box.coordinates += descent->first;
    box.dimension = descent->length;
    return box;
}

#define CALL_POLISH(function, task, segment, ...)                                                  \
    ((segment).coordinates->is_permuted ? permutations::function(task, &(segment), __VA_ARGS__)    \
                                        : integers::function(task, &(segment), __VA_ARGS__))

__forceinline__ void begin_polish(Descent *descent, const UnitBox &box, int first)
{
    const Coordinate *coordinates = box.coordinates;
    int end = first + (coordinates[first].is_permuted ? (int)coordinates[first].levels : 0);
    while (!coordinates[first].is_permuted && end < AXES && !coordinates[end].is_permuted)
        end++;
    descent->first = first;
    descent->length = end - first;
    const UnitBox segment = segment_of(descent, box);
    const size_t bytes = coordinates[first].is_permuted
                             ? permutations::bytes(&segment, PERMUTATION_TRIALS)
                             : integers::bytes(&segment, PERMUTATION_TRIALS);
    memset(descent->task(), 0, bytes);
    descent->task()->size = PERMUTATION_TRIALS;
    const TaskSetup setup = {PERMUTATION_TRIALS, descent->position + first, nullptr,
                             descent->stream.name ^ descent->stream.drawn << 40 ^ 1};
    CALL_POLISH(start, descent->task(), segment, &setup);
}

/* Each permutation is shuffled as it is filled. */
__forceinline__ void scatter(Descent *descent, const UnitBox &box)
{
    for (int i = 0, item = 0; i < AXES; i++) {
        const Coordinate *coordinate = &box.coordinates[i];
        if (!coordinate->is_permuted) {
            descent->position[i] = stream_uniform(&descent->stream, &box);
            continue;
        }
        const int other = i - stream_below(&descent->stream, &box, item + 1);
        descent->position[i] = descent->position[other];
        descent->position[other] = (item + 0.5) / (double)coordinate->levels;
        item = (item + 1) % (int)coordinate->levels;
    }
}

__noinline__ void hop(Descent *descent, const UnitBox &box, const Island *island)
{
    if (island->score.cost < INFINITY)
        hop_from(&box, &descent->stream, island_positions(island), descent->position, nullptr);
    else
        scatter(descent, box);
    for (int i = 0; i < AXES; i++)
        descent->position[i] = unit_snap(&box.coordinates[i], descent->position[i]);
    descent->score = NO_SCORE;
    descent->settled_axes = 0;
    begin_polish(descent, box, 0);
}

/* The positions are snapped, so a permutation needs no sorting. */
__forceinline__ void place_snapped(const IslandLaunch &launch, const double *position, real *x)
{
    const BoxMap map = map_of(launch);
    box_map_copy(&map, x, launch.blank);
    for (int i = 0, item = 0; i < AXES; i++) {
        const Axis *axis = &map.axes[i];
        if (axis->scale != SCALE_ORDER) {
            box_map_set_axis(&map, axis, position[i], x);
            continue;
        }
        x[axis->coordinate - item + (int)(position[i] * axis->span)] = (real)item;
        item = item + 1 < (int)axis->span ? item + 1 : 0;
    }
}

/* Evaluates the lane's part of the step's points, and returns the best of them. */
__forceinline__ Ranked evaluate_step(const IslandLaunch &launch, const UnitBox &segment,
                                     Descent *descent, int *nonfinite)
{
    Task *task = descent->task();
    Ranked own = {NO_SCORE, 0};
    double position[AXES];
    for (int i = 0; i < AXES; i++)
        position[i] = descent->position[i];
    for (int index = own_lane(); index < task->count; index += HOP_LANES) {
        alignas(16) real x[STARLING_PITCH];
        RelationValues values;
        CALL_POLISH(give_point, task, segment, index, position + descent->first);
        place_snapped(launch, position, x);
        const Evaluation evaluation = {score_point(launch, x, values), values};
        CALL_POLISH(take, task, segment, index, evaluation);
        *nonfinite += evaluation.score.cost == INFINITY;
        if (score_better(evaluation.score, own.score))
            own = {evaluation.score, index};
    }
    return own;
}

/* One lane takes the step's best point, and plans the next step. */
__noinline__ void advance(Descent *descent, const UnitBox &box, Island *island, Ranked best)
{
    Task *task = descent->task();
    const UnitBox segment = segment_of(descent, box);
    if (score_better(best.score, descent->score)) {
        CALL_POLISH(give_point, task, segment, (int)best.member,
                    descent->position + descent->first);
        descent->score = best.score;
        descent->settled_axes = 0;
    }
    if (score_better(best.score, island->score)) {
        island->score = best.score;
        memcpy(island_positions(island), descent->position, sizeof descent->position);
    }
    CALL_POLISH(advance, task, segment, NO_SCORE);
    task->steps++;
    if (!task->ended)
        return;
    if ((descent->settled_axes += descent->length) < AXES)
        begin_polish(descent, box, (descent->first + descent->length) % AXES);
    else
        hop(descent, box, island);
}

__forceinline__ void run_hops(const IslandLaunch &launch, int place)
{
    const UnitBox box = box_of(launch);
    Island *island = island_at(launch, place);
    Descent *descent = (Descent *)task_at(launch, place);
    const int steps = steps_of(launch, island);
    if (!island->steps && !own_lane()) {
        descent->stream = stream_of(launch, HOP_ISLANDS, place, 0);
        hop(descent, box, island);
    }
    int64_t evaluations = 0;
    int nonfinite = 0;
    for (int step = 0; step < steps; step++) {
        __syncwarp();
        evaluations += descent->task()->count;
        const Ranked own = evaluate_step(launch, segment_of(descent, box), descent, &nonfinite);
        __syncwarp();
        const Ranked best = best_in_warp(own);
        if (!own_lane())
            advance(descent, box, island, best);
    }
    end_warp_launch(launch, island, steps, evaluations, nonfinite);
}
