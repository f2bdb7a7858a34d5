/* An island that hops from basin to basin of a smooth cost. Each lane hops from the island's best
 * point, descends by exact gradients, and hops again, and the island moves to any better minimum.
 *
 * The descent is the spectral projected gradient method (Birgin, Martinez and Raydan, 2000). It is
 * slower to converge than a quasi-Newton polish, but keeps only two vectors. */

/* In units of the box: the first move of a descent, and its longest. */
constexpr real FIRST_MOVE = 0.01, LONGEST_MOVE = 0.1;

/* A descent is checked after so many steps. It ends if it has gained less than the first share of
 * what it lacks to the island's best, or than the second of its cost. */
constexpr int STEPS_A_CHECK = 16;
constexpr double HOPELESS = 0.02, CONVERGED = STARLING_SINGLE ? 1e-6 : 1e-10;

/* This share of the hops move every coordinate, by up to a reach that is halved up to so often. The
 * others are those of hop_from. */
constexpr double SHAKE_SHARE = 0.75, SHAKE_REACH = 0.15, SHAKE_HALVINGS = 2;

/* Of a step's length, where the cost bends down. */
constexpr double LENGTH_GROWTH = 2;

struct Descent {
    real position[AXES], slope[AXES];
    RandomStream stream;
    double cost; /* at the position; infinite at the start, where there is no slope yet */
    double lowest, checked; /* the least cost so far, and that at the latest check */
    double highest[2];      /* costs since that check, and between it and the one before */
    real length;            /* of the next step, by the slope */
    int steps;
    bool is_over;
};
static_assert(sizeof(Descent) <= 2 * sizeof(real[AXES]) + HOP_STATE_BYTES);

__forceinline__ real trial_position(const Descent &descent, const UnitBox &box, int i)
{
    const real position = descent.position[i] - descent.length * descent.slope[i];
    return unit_wraps(&box.coordinates[i]) ? position - floor(position)
                                           : fmin(fmax(position, (real)0), (real)1);
}

/* `from` is null for a random point. `scratch` has a number for each axis. */
__forceinline__ void hop(Descent &descent, const UnitBox &box, const double *from, double *scratch)
{
    RandomStream *stream = &descent.stream;
    const bool shakes = !from || stream_uniform(stream, &box) < SHAKE_SHARE;
    const double reach = SHAKE_REACH * exp2(-SHAKE_HALVINGS * stream_uniform(stream, &box));
    if (!shakes)
        hop_from(&box, stream, from, scratch, nullptr);
    STARLING_ROLLED
    for (int i = 0; i < AXES; i++) {
        double position = shakes ? stream_uniform(stream, &box) : scratch[i];
        if (shakes && from)
            position = unit_reflect(&box.coordinates[i], from[i] + reach * (2 * position - 1));
        descent.position[i] = (real)position;
        descent.slope[i] = 0;
    }
    descent.cost = descent.lowest = descent.checked = INFINITY;
    descent.highest[0] = descent.highest[1] = -INFINITY;
    descent.length = 0;
    descent.steps = 0;
}

__forceinline__ double cost_and_gradient(const IslandLaunch &launch, const real *x,
                                         double *gradient)
{
#if STARLING_HAS_ROWS
    static_assert(STARLING_GROUP_HAS_SLOPES);
    const StarlingGroup group = {&launch.columns, 0, launch.rows};
    starling_group_gradient(&group, x, gradient);
    return cost_of(launch, x, nullptr);
#else
    StarlingSlot slots[STARLING_POINT_SLOTS + 1];
    const double seed = 1;
    double cost;
#pragma unroll 4
    for (int d = 0; d < DIM; d++)
        gradient[d] = 0;
    if (STARLING_SPECULATES)
        speculating[threadIdx.x] = false;
    starling_point_adjoint(STARLING_OBJECTIVE_ADJOINT, x, nullptr, &seed, &cost, gradient, slots);
    return cost;
#endif
}

/* Writes the trial's point and its gradient by the coordinates, and gives the cost. */
__forceinline__ double differentiate(const IslandLaunch &launch, const UnitBox &box,
                                     const Descent &descent, real *x, double *gradient)
{
    const BoxMap map = map_of(launch);
#pragma unroll 4
    for (int i = 0; i < AXES; i++)
        if (STARLING_ISLANDS_ARE_PLAIN)
            x[i] = (real)axis_linear_value(&map.axes[i], trial_position(descent, box, i));
        else
            box_map_set_axis(&map, &map.axes[i], trial_position(descent, box, i), x);
    const double cost = cost_and_gradient(launch, x, gradient);
    return isfinite(cost) ? launch.sign * cost : (double)INFINITY;
}

/* Moves to the trial, and sets the next length, which is Barzilai and Borwein's. */
__forceinline__ void move(Descent &descent, const IslandLaunch &launch, const real *x,
                          const double *gradient)
{
    const Axis *axes = map_of(launch).axes;
    const UnitBox box = box_of(launch);
    double square = 0, bend = 0, steepest = 0;
#pragma unroll 2
    for (int i = 0; i < AXES; i++) {
        const Coordinate *coordinate = &box.coordinates[i];
        const int d = STARLING_ISLANDS_ARE_PLAIN ? i : axes[i].coordinate;
        const real next = trial_position(descent, box, i);
        const real step = (real)unit_offset(coordinate, descent.position[i], next);
        real slope =
            (real)(launch.sign * gradient[d] *
                   (STARLING_ISLANDS_ARE_PLAIN ? axes[i].span : axis_slope(&axes[i], x[d])));
        slope = isfinite(slope) && !unit_blocks_descent(coordinate, next, slope) ? slope : 0;
        square += (double)step * step;
        bend += (double)step * (slope - descent.slope[i]);
        steepest = fmax(steepest, (double)fabs(slope));
        descent.position[i] = next;
        descent.slope[i] = slope;
    }
    const double wanted = bend > 0 ? square / bend : LENGTH_GROWTH * descent.length;
    const double length =
        descent.steps ? fmin(wanted, LONGEST_MOVE / steepest) : FIRST_MOVE / steepest;
    descent.length = isfinite((real)length) && steepest ? (real)length : 0;
}

/* Counts a step, and returns whether the descent is over. */
__forceinline__ bool check(Descent &descent, double rival)
{
    if (++descent.steps % STEPS_A_CHECK)
        return !descent.length;
    const double gain = descent.checked - descent.lowest;
    descent.checked = descent.lowest;
    descent.highest[1] = descent.highest[0];
    descent.highest[0] = descent.cost;
    return gain <= fmax(HOPELESS * (descent.lowest - rival), CONVERGED * fabs(descent.lowest));
}

/* Takes the cost and the gradient at the trial. It may be uphill, but not above the recent costs.
 */
__forceinline__ void take_trial(Descent &descent, const IslandLaunch &launch, double cost,
                                const real *x, const double *gradient)
{
    if (cost == INFINITY ||
        (descent.steps && cost > fmax(descent.highest[0], descent.highest[1]))) {
        descent.length /= 4;
        return;
    }
    move(descent, launch, x, gradient);
    descent.cost = cost;
    descent.lowest = fmin(descent.lowest, cost);
    descent.highest[0] = fmax(descent.highest[0], cost);
}

/* The island takes the best of the descents that are over, if that beats its `best` cost. Returns
 * its cost from now on. */
__forceinline__ double keep_best(Island *island, double best, const Descent &descent)
{
    const double cost = descent.is_over ? descent.cost : (double)INFINITY;
    if (!any_in_warp(cost < best))
        return best;
    const Ranked winner = best_in_warp({score_of(cost, 0), own_lane()});
    if (own_lane() == winner.member) {
        island->score = winner.score;
        for (int i = 0; i < AXES; i++)
            island_positions(island)[i] = descent.position[i];
    }
    __syncwarp();
    return winner.score.cost;
}

__forceinline__ void run_hops(const IslandLaunch &launch, int place)
{
    const UnitBox box = box_of(launch);
    const BoxMap map = map_of(launch);
    Island *island = island_at(launch, place);
    Descent *stored = (Descent *)task_at(launch, place) + own_lane(), descent = *stored;
    const int most = steps_of(launch, island), last = launch.most_steps - island->steps - 1;
    if (!island->steps) {
        descent.stream = stream_of(launch, HOP_ISLANDS, place, own_lane());
        descent.is_over = true;
    }
    /* See hop_shared_bytes. */
    constexpr bool SHARES_GRADIENTS = STARLING_PITCH > MOST_LOCAL_PITCH;
    constexpr bool SHARES_POINTS =
        SHARES_GRADIENTS && hops_share_points(STARLING_PITCH, sizeof(real));
    __shared__ double gradients[SHARES_GRADIENTS ? HOP_LANES : 1][STARLING_PITCH | 1];
    __shared__ real points[SHARES_POINTS ? HOP_LANES : 1][STARLING_PITCH | 1];
    double best = island->score.cost, own_gradient[STARLING_PITCH];
    real own_point[STARLING_PITCH];
    double *gradient = SHARES_GRADIENTS ? gradients[own_lane()] : own_gradient;
    real *x = SHARES_POINTS ? points[own_lane()] : own_point;
    box_map_copy(&map, x, launch.blank);
    int steps = 0, nonfinite = 0;
    bool has_ended = false;
    for (; steps < most && !has_ended; steps++) {
        if (descent.is_over)
            hop(descent, box, best < INFINITY ? island_positions(island) : nullptr, gradient);
        __syncwarp();
        const double cost = differentiate(launch, box, descent, x, gradient);
        nonfinite += cost == INFINITY;
        take_trial(descent, launch, cost, x, gradient);
        descent.is_over = check(descent, best) || steps == last;
        best = keep_best(island, best, descent);
        has_ended = any_in_warp(
            !own_lane() && ends_for_target(launch, score_of(best, 0), island->steps + steps + 1));
    }
    *stored = descent;
    if (!own_lane())
        island->has_ended = has_ended;
    end_warp_launch(launch, island, steps, (int64_t)steps * HOP_LANES, nonfinite);
}
