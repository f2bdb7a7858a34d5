/* How one thread of an island scores a position in the box. It reads all the rows itself. */
#if STARLING_HAS_ROWS
#define STARLING_EACH_FITS 0
#include "kernels/common/group_cost.h"
#include "kernels/common/group_slopes.h"
#endif

/* The map, with what the compiler can know of it. */
__forceinline__ BoxMap map_of(const IslandLaunch &launch)
{
    return {(const Axis *)in_global_memory(launch.rules.map.axes), AXES, STARLING_PITCH,
            STARLING_SINGLE != 0, STARLING_ISLANDS_ARE_PLAIN != 0};
}

/* Repair moves no point onto a constraint that reads the totals, so any will do for those. */
__device__ const double NO_TOTALS[STARLING_GIVEN_COUNT + 1] = {};

/* Never inlined: repair and the violation must see the same values at a point. */
__noinline__ void relate(const void *, const void *point, double *values)
{
#if STARLING_RELATION_COUNT
    starling_relate_all((const real *)point, NO_TOTALS, NO_TOTALS, values);
#endif
}

__noinline__ void repair(const IslandLaunch &launch, const double *position, real *x)
{
    alignas(16) double scratch[REPAIR_SCRATCH_LENGTH(STARLING_RELATION_COUNT,
                                                     STARLING_ISLAND_EQUALITIES, STARLING_PITCH) +
                               1];
    RepairRules rules = launch.rules;
    rules.map = map_of(launch);
    rules.box = box_of(launch);
    rules.is_gauss_newton = false;
    relate(nullptr, x, scratch);
    repair_if_broken(&rules, {relate, nullptr}, position, x, scratch);
}

__noinline__ void place_on_any_axes(const IslandLaunch &launch, const double *position, real *x)
{
    const BoxMap map = map_of(launch);
    box_map_copy(&map, x, launch.blank);
    box_map_place(&map, position, x);
}

/* Writes the point that is evaluated for a position. */
__forceinline__ void place_point(const IslandLaunch &launch, const double *position, real *x)
{
    if constexpr (STARLING_ISLANDS_ARE_PLAIN) {
        UNROLL_IN_LANE
        for (int i = 0; i < STARLING_PITCH; i++)
            x[i] = i < AXES ? (real)axis_linear_value(&map_of(launch).axes[i], position[i]) : 0;
    } else {
        place_on_any_axes(launch, position, x);
    }
    if constexpr (STARLING_ISLAND_EQUALITIES)
        if (launch.rules.count)
            repair(launch, position, x);
}

/* The values of a point's relations, as StarlingConstraintLaunch has them. */
typedef double RelationValues[2 * STARLING_RELATION_COUNT + 1];

__forceinline__ double cost_of(const IslandLaunch &launch, const real *x, double *values)
{
#if STARLING_HAS_ROWS
    double memory[STARLING_GIVEN_COUNT + STARLING_PREPARED * STARLING_INPUT_PITCH + 1];
    const StarlingGroup group = {&launch.columns, 0, launch.rows, memory};
    return starling_group_cost(&group, x, values);
#else
    if (STARLING_SPECULATES)
        speculating[threadIdx.x] = false;
    if constexpr (STARLING_RELATION_COUNT)
        relate(nullptr, x, values);
    return user::cost(x);
#endif
}

__forceinline__ Score score_point(const IslandLaunch &launch, const real *x, RelationValues values)
{
    const double cost = cost_of(launch, x, values);
    double violation = 0;
    for (int k = 0; k < STARLING_RELATION_COUNT; k++)
        violation += relation_miss(launch.rules.equality, launch.rules.box.is_equality[k],
                                   values[k], values[STARLING_RELATION_COUNT + k]);
    return score_of(launch.sign * cost, violation);
}
