#include "model/layout.h"

#include "base/number.h"

Layout layout_of(const Cost *cost, bool has_rows, Precision precision)
{
    /* Random numbers come for two coordinates at a time. */
    int pitch = (int)round_up(cost->dimension, 2);
    return (Layout){.precision = precision,
                    .dimension = cost->dimension,
                    .pitch = pitch,
                    .has_rows = has_rows,
                    .fast_math = cost->fast_math,
                    .is_custom = cost->cuda || cost->plugin || cost->is_external,
                    .has_residuals = cost->least_squares && (has_rows || cost->has_function) &&
                                     cost->dimension <= MOST_FITTED,
                    .row_residuals = cost->residuals ? cost->residuals : cost->least_squares,
                    .lists_residuals = cost->residuals,
                    .is_squared = cost->least_squares && !cost->residuals && !cost->loss,
                    .has_kernel = cost->cuda,
                    .is_prepared = cost->prepared > 0,
                    .inputs = cost->prepared ? cost->prepared : cost->dimension,
                    .input_pitch = cost->prepared ? (int)round_up(cost->prepared, 2) : pitch,
                    .total_count = (int)larger(cost->total_count, 1),
                    .objective_count = cost->is_external ? 0 : cost->objective_count};
}

void layout_add_draw(Layout *layout)
{
    layout->has_draw = true;
    layout->pitch = (int)round_up(layout->dimension + 1, 2);
    if (layout->is_prepared)
        return;
    layout->inputs = layout->dimension + 1;
    layout->input_pitch = layout->pitch;
}

void launch_skip_points(const Layout *layout, StarlingConstraintLaunch *launch, int64_t count)
{
    launch->points = (const char *)launch->points + count * point_bytes(layout);
    launch->totals += count * layout->given_count;
    launch->values += count * launch_numbers(layout, launch);
}
