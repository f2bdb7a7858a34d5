#include "eval/islands/layout.h"

#include "base/number.h"
#include "compile/work.h"
#include "model/transform.h"
#include "tasks/explore/rotated_pso.h"
#include "tasks/islands.h"
#include "tasks/polish/integer_search.h"
#include "tasks/polish/permutation_search.h"

/* A thread has a whole point and its scratch, for which the driver reserves memory many times over.
 */
enum { MOST_SCRATCH_NUMBERS = 1024 };

enum {
    PARTICLES_AN_AXIS = 32,
    SMALLEST_SWARM = 64,
    PARTICLES_A_MULTIPROCESSOR = 1024, /* which is the largest swarm too */
    HOP_ISLANDS_A_MULTIPROCESSOR = 8,
    TASK_ALIGNMENT = 128
};

/* Above this many operations a lane has one particle, so that an epoch stays short. */
static const double LONG_EVALUATION = 2e4;

bool islands_suit(const Layout *layout)
{
    const int64_t scratch =
        REPAIR_SCRATCH_LENGTH(layout->relation_count, layout->equality_count, layout->pitch) +
        layout->given_count + (layout->is_prepared ? layout->input_pitch : 0);
    return !layout->is_custom && layout->dimension <= MOST_ISLAND_COORDINATES &&
           scratch <= MOST_SCRATCH_NUMBERS;
}

static void size_swarms(IslandLayout *islands, const Layout *layout)
{
    const int axes = islands->axes;
    const bool is_slow = layout->has_rows || layout->equality_count ||
                         islands->operations > LONG_EVALUATION || axes > MOST_ROTATED_COORDINATES;
    const int64_t particles = is_slow ? MOST_SWARM_LANES : PARTICLES_A_MULTIPROCESSOR;
    const int64_t wanted = power_of_two_below(2 * PARTICLES_AN_AXIS * (int64_t)axes - 1);
    islands->size = (int)smaller(larger(wanted, SMALLEST_SWARM), particles);
    islands->counts[SWARM_ISLANDS] = (int)particles / islands->size;
    islands->most_points[SWARM_ISLANDS] = islands->size;
    islands->task_bytes[SWARM_ISLANDS] =
        round_up((int64_t)rotated_pso_island_bytes(axes, islands->size), TASK_ALIGNMENT);
}

/* That descend by gradients at once on a multiprocessor. The driver takes 1 KiB for each. */
static int count_resident_hops(const Layout *layout)
{
    enum { SHARED_BYTES = 228 << 10, RESERVED_BYTES = 1 << 10 };
    const int64_t real = real_bytes(layout->precision);
    const int64_t bytes = hop_shared_bytes(
        layout->pitch, (int64_t)sizeof(double) + hops_share_points(layout->pitch, real) * real);
    return (int)smaller(SHARED_BYTES / (bytes + RESERVED_BYTES), HOP_ISLANDS_A_MULTIPROCESSOR);
}

/* A discrete island has one descent and its polish, and a smooth one a descent for each lane. */
static void size_hops(IslandLayout *islands, const Layout *layout)
{
    enum { MOST_DISCRETE_TRIALS = 128 };
    const int64_t axes = islands->axes;
    const UnitBox box = {islands->axes, .constraint_count = layout->relation_count};
    const int64_t polish = larger((int64_t)INTEGER_SEARCH.bytes(&box, PERMUTATION_TRIALS),
                                  (int64_t)PERMUTATION_SEARCH.bytes(&box, PERMUTATION_TRIALS));
    const int64_t bytes =
        islands->is_discrete
            ? HOP_STATE_BYTES + axes * (int64_t)sizeof(double) + polish
            : HOP_LANES * (HOP_STATE_BYTES + 2 * axes * real_bytes(layout->precision));
    islands->counts[HOP_ISLANDS] =
        islands->is_discrete ? HOP_ISLANDS_A_MULTIPROCESSOR : count_resident_hops(layout);
    islands->most_points[HOP_ISLANDS] =
        islands->is_discrete ? (int)larger(2 * axes + 1, MOST_DISCRETE_TRIALS) : HOP_LANES;
    islands->task_bytes[HOP_ISLANDS] = round_up(bytes, TASK_ALIGNMENT);
}

static void describe_box(IslandLayout *islands, const Transform *transform)
{
    const Layout *layout = transform->layout;
    int with_levels = 0, permuted = 0;
    for (int i = 0; i < transform->dimension; i++) {
        with_levels += transform->coordinates[i].levels > 0;
        islands->may_wrap |= transform->coordinates[i].periodic;
        permuted += transform->coordinates[i].is_permuted;
    }
    islands->axes = transform->dimension;
    islands->is_plain = transform->is_linear && islands->axes == layout->dimension;
    islands->level_axes = with_levels - permuted;
    islands->is_discrete = with_levels == islands->axes;
    islands->is_smooth = !with_levels && !layout->relation_count && !layout->is_prepared &&
                         !transform->cost->total_count;
}

int islands_lay_out(const Cost *cost, const GeneratedSource *generated, int multiprocessors,
                    IslandLayout *islands, starling_error *error)
{
    const Layout *layout = &generated->layout;
    Allocations memory = {0};
    Transform transform;
    const int status = transform_open(&transform, cost, layout, true, &memory, error);
    if (!status)
        describe_box(islands, &transform);
    allocations_free(&memory);
    TRY(status);
    Work work;
    TRY(work_count(cost, generated, &work, error));
    islands->operations = work.is_partial ? INFINITY : work.operations;
    islands->multiprocessors = multiprocessors;
    size_swarms(islands, layout);
    size_hops(islands, layout);
    return 0;
}

int64_t bytes_of_island(const Layout *layout)
{
    return island_bytes(layout->islands.axes, point_bytes(layout));
}
