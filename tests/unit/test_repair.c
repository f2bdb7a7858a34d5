/* The repair of single points in float32, onto a sum of some of their coordinates. */
#include "harness.h"

#include "tasks/repair/serial.h"

enum { AXES = 6, SUMMED_COUNT = 3, POINTS = 2000 };

static const int ALL[AXES] = {0, 1, 2, 3, 4, 5}, SUMMED[SUMMED_COUNT] = {0, 3, 4};
static int evaluations;

static void relate(const void *context, const void *point, double *values)
{
    (void)context;
    values[0] = -1;
    values[1] = 1;
    for (int i = 0; i < SUMMED_COUNT; i++)
        values[0] += ((const float *)point)[SUMMED[i]];
    evaluations++;
}

/* Repairs point `number`, on the axes that are `moved`. It starts near (1, 0, 0, ...), where the
 * first coordinate is far coarser than the others. */
static double repair(int number, const int *moved, int moved_count, float *point)
{
    static const int FIRST = 0;
    static const bool IS_EQUALITY = true;
    Axis axes[AXES];
    Coordinate coordinates[AXES];
    double position[AXES], scratch[REPAIR_SCRATCH_LENGTH(1, 1, AXES)];
    for (int i = 0; i < AXES; i++) {
        axes[i] = (Axis){.coordinate = i, .lower = -5, .upper = 5, .start = -5, .span = 10};
        coordinates[i] = (Coordinate){.relative = FLT_EPSILON, .origin = 0.5};
        position[i] = (i ? 0.5 : 0.6) + 1e-4 * sin(number * AXES + i);
    }
    const RepairRules rules = {{AXES, FLT_EPSILON, 1, &IS_EQUALITY, .coordinates = coordinates},
                               {axes, AXES, AXES, true, true},
                               {1e-5, -1},
                               1,
                               &FIRST,
                               &IS_EQUALITY,
                               moved_count,
                               .moved = moved};
    box_map_place(&rules.map, position, point);
    evaluations = 0;
    return repair_point(&rules, (Relator){relate, NULL}, position, point, scratch);
}

START_TEST(a_linear_equality_is_met_to_its_rounding_in_two_steps)
{
    for (int number = 0; number < POINTS; number++) {
        float point[AXES];
        ck_assert_double_eq(repair(number, SUMMED, SUMMED_COUNT, point), 0);
        const int steps = evaluations - 2 - SUMMED_COUNT;
        ck_assert_int_le(steps, 2);
        ck_assert_double_eq_tol((double)point[0] + point[3] + point[4], 1, 4 * FLT_EPSILON);
    }
}
END_TEST

START_TEST(leaving_out_the_axes_that_no_relation_reads_changes_nothing)
{
    for (int number = 0; number < POINTS; number++) {
        float on_few[AXES], on_all[AXES];
        repair(number, SUMMED, SUMMED_COUNT, on_few);
        repair(number, ALL, AXES, on_all);
        ck_assert_mem_eq(on_few, on_all, sizeof on_all);
    }
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("repair",
                    (const TTest *[]){a_linear_equality_is_met_to_its_rounding_in_two_steps,
                                      leaving_out_the_axes_that_no_relation_reads_changes_nothing,
                                      NULL});
}
