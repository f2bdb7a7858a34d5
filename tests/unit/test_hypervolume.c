/* Hypervolumes against a count of the cells of a grid. */
#include "harness.h"

#include "methods/pareto/hypervolume.h"

enum { BOXES = 14, LEVELS = 6, TRIALS = 40 };

static double counted_volume(const Box *boxes, int count, int m)
{
    int cells = 1, covered = 0;
    for (int k = 0; k < m; k++)
        cells *= LEVELS;
    for (int cell = 0; cell < cells; cell++) {
        bool is_covered = false;
        for (const Box *box = boxes; box < boxes + count; box++) {
            bool is_inside = true;
            for (int k = 0, rest = cell; k < m; k++, rest /= LEVELS)
                is_inside &= rest % LEVELS < box->sides[k];
            is_covered |= is_inside;
        }
        covered += is_covered;
    }
    return covered;
}

/* Whole sides give ties, repeats and flat boxes. */
START_TEST(a_union_and_a_contribution_equal_the_counted_cells)
{
    uint64_t state = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int m = 2 + trial % (MOST_OBJECTIVES - 1), count = 1 + trial % BOXES;
        Box boxes[BOXES] = {0}, scratch[BOXES * MOST_OBJECTIVES];
        for (int i = 0; i < count * m; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            boxes[i / m].sides[i % m] = (double)((state >> 33) % (LEVELS + 1));
        }
        const double all = counted_volume(boxes, count, m);
        ck_assert_double_eq(hypervolume_beyond(boxes, boxes + 1, count - 1, m, scratch),
                            all - counted_volume(boxes + 1, count - 1, m));
        ck_assert_double_eq(hypervolume_of(boxes, count, m, scratch), all);
    }
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("hypervolume",
                    (const TTest *[]){a_union_and_a_contribution_equal_the_counted_cells, NULL});
}
