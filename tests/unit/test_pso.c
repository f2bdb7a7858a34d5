/* The random choices of configurable PSO, against their distributions. */
#include "harness.h"

#include "model/box_map.h"
#include "tasks/pso/move.h"

enum { SIZE = 1000, ROUNDS = 200 };

static PsoRules rules;
static PsoState state;
static Score scores[SIZE];
static double positions[2 * SIZE], velocities[2 * SIZE];
static const PsoSwarm SWARM = {&rules, &state, positions, velocities, .scores = scores};

static int rank_of(int particle)
{
    return (int)scores[particle].cost;
}

static void open_swarm(PsoParameters parameters, bool is_matlab)
{
    rules = (PsoRules){parameters, is_matlab, SIZE, .dimension = 2};
    rules.ranked = pso_ranked_count(&rules);
    state = (PsoState){.seed = 7, .best = NO_SCORE, .neighbours = pso_fewest_neighbours(&rules)};
    for (int i = 0; i < SIZE; i++)
        scores[i] = (Score){0, i * 367 % SIZE};
    pso_rank(&SWARM);
}

/* The largest gap between the distribution of the guides' places among the other particles, and the
 * chance that `neighbours` of those, drawn without replacement, have none before each place. */
static double gap_from_drawn_neighbourhoods(double share)
{
    open_swarm((PsoParameters){.neighbour_share = share}, true);
    const StarlingPhiloxKeys keys = starling_philox_keys(state.seed);
    int counts[SIZE] = {0};
    for (; state.links < ROUNDS; state.links++)
        for (int particle = 0; particle < SIZE; particle++) {
            const int guide = pso_guide(&SWARM, &keys, particle);
            if (guide == particle)
                return 1;
            counts[rank_of(guide) - (rank_of(guide) > rank_of(particle))]++;
        }
    double expected = 1, observed = 1, gap = 0;
    for (int place = 0; place < SIZE - 1; place++) {
        expected *= fmax(1 - (double)state.neighbours / (SIZE - 1 - place), 0);
        observed -= (double)counts[place] / (SIZE * ROUNDS);
        gap = fmax(gap, fabs(observed - expected));
    }
    return gap;
}

/* The bound is Kolmogorov and Smirnov's at 0.1%. The smallest shares often miss the ranking. */
START_TEST(matlabs_guide_is_the_best_of_a_random_neighbourhood)
{
    static const double SHARES[] = {1, 0.25, 0.03, 0.005, 0};
    for (size_t i = 0; i < sizeof SHARES / sizeof *SHARES; i++)
        ck_assert_double_lt(gap_from_drawn_neighbourhoods(SHARES[i]), 1.95 / sqrt(SIZE * ROUNDS));
}
END_TEST

/* A particle with a share s of the swarm before it hears of none of those with chance exp(-3 s). */
START_TEST(a_particle_informs_three_others_on_average)
{
    open_swarm((PsoParameters){.topology = TOPOLOGY_RANDOM}, false);
    const StarlingPhiloxKeys keys = starling_philox_keys(state.seed);
    double unguided = 0;
    for (; state.links < ROUNDS; state.links++)
        for (int particle = 0; particle < SIZE; particle++)
            unguided += pso_guide(&SWARM, &keys, particle) == particle;
    ck_assert_double_eq_tol(unguided / (SIZE * ROUNDS), (1 - exp(-3)) / 3, 0.004);
}
END_TEST

START_TEST(a_latin_scatter_has_one_particle_in_each_stratum_of_independent_axes)
{
    open_swarm((PsoParameters){.is_latin = true}, false);
    const PsoMove move = pso_plan_move(&SWARM);
    int counts[2][SIZE] = {0};
    double correlation = 0;
    for (int particle = 0; particle < SIZE; particle++) {
        const double *own = positions + 2 * (ptrdiff_t)particle;
        pso_move_particle(&SWARM, &move, (Coordinate[2]){0}, particle);
        for (int axis = 0; axis < 2; axis++)
            ck_assert_int_eq(++counts[axis][(int)(own[axis] * SIZE)], 1);
        correlation += 12 * (own[0] - 0.5) * (own[1] - 0.5) / SIZE;
    }
    ck_assert_double_lt(fabs(correlation), 0.1);
}
END_TEST

START_TEST(a_permutation_is_sorted_within_its_point)
{
    enum { COUNT = 41 };
    Axis axes[COUNT];
    double unit[COUNT];
    float point[COUNT + 1] = {0};
    int items[COUNT];
    for (int count = 2; count <= COUNT; count++) {
        for (int i = 0; i < count; i++) {
            axes[i] = (Axis){.coordinate = 1 + i, .scale = SCALE_ORDER, .span = count};
            unit[i] = (i * count * 7 + i * i) % 13 / 13.0;
        }
        box_map_place(&(BoxMap){axes, count, COUNT + 1, .is_single = true}, unit, point);
        unit_order(count, unit, items);
        for (int i = 0; i < count; i++)
            ck_assert_int_eq((int)point[1 + i], items[i]);
    }
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("pso", (const TTest *[]){
                               matlabs_guide_is_the_best_of_a_random_neighbourhood,
                               a_particle_informs_three_others_on_average,
                               a_latin_scatter_has_one_particle_in_each_stratum_of_independent_axes,
                               a_permutation_is_sorted_within_its_point, NULL});
}
