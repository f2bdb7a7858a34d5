#include "methods/global_fit/iterate.h"

#include "tasks/linear_algebra.h"
#include "tasks/polish/damped_step.h"

static size_t sums_length(const GroupAxes *groups)
{
    return (size_t)(groups->count * group_sums_length(groups));
}

FitIterate iterate_new(const GroupAxes *groups, const UnitBox *box, Allocations *memory)
{
    return (FitIterate){groups, box, calloc_in(memory, (size_t)box->dimension, sizeof(double)),
                        calloc_in(memory, sums_length(groups), sizeof(double)),
                        calloc_in(memory, (size_t)groups->count, sizeof(double))};
}

void iterate_copy(const FitIterate *to, const FitIterate *from)
{
    memcpy(to->position, from->position, (size_t)from->box->dimension * sizeof(double));
    memcpy(to->sums, from->sums, sums_length(from->groups) * sizeof(double));
    memcpy(to->dampings, from->dampings, (size_t)from->groups->count * sizeof(double));
}

void iterate_copy_group(const FitIterate *to, const FitIterate *from, int group)
{
    const GroupAxes *groups = from->groups;
    const ptrdiff_t length = group_sums_length(groups);
    double part[MOST_GROUP_COLUMNS];
    group_gather(groups, group, groups->shared, groups->width, from->position, part);
    group_scatter(groups, group, groups->shared, groups->width, part, to->position);
    memcpy(to->sums + group * length, from->sums + group * length, (size_t)length * sizeof(double));
}

double iterate_group_cost(const FitIterate *iterate, int group)
{
    const double cost = iterate->sums[(group + 1) * group_sums_length(iterate->groups) - 1];
    return cost < INFINITY ? cost : INFINITY;
}

Score iterate_score(const FitIterate *iterate)
{
    Score score = {0};
    for (int group = 0; group < iterate->groups->count; group++) {
        const double cost = iterate_group_cost(iterate, group);
        score.violation += cost == INFINITY;
        score.cost += cost < INFINITY ? cost : 0;
    }
    return score;
}

/* It is about what a hundred of each axis's least moves would add. */
double iterate_rounding(const FitIterate *iterate, int group)
{
    const GroupAxes *groups = iterate->groups;
    const ptrdiff_t width = groups->width;
    const double *sums = iterate->sums + group * group_sums_length(groups);
    double rounding = 0;
    for (ptrdiff_t column = 0, place = group * width; column < width; column++, place++) {
        const int axis = groups->axes[place];
        const double move =
            axis < 0 ? 0
                     : 100 * unit_resolution(&groups->coordinates[place], iterate->position[axis]);
        rounding += move * move * sums[column * (width + 1)];
    }
    return isfinite(rounding) ? rounding : 0;
}

/* Moves a group's own axes against `step`. */
static void move_group(const FitIterate *iterate, int group, const double *step, double *trial)
{
    const GroupAxes *groups = iterate->groups;
    for (ptrdiff_t place = (ptrdiff_t)group * groups->width + groups->shared;
         place < (group + 1L) * groups->width; place++, step++) {
        const int axis = groups->axes[place];
        if (axis >= 0)
            trial[axis] = unit_confine(&groups->coordinates[place],
                                       iterate->position[axis] - (isfinite(*step) ? *step : 0));
    }
}

double iterate_step_group(const FitIterate *iterate, int group, double *trial)
{
    const GroupAxes *groups = iterate->groups;
    const ptrdiff_t width = groups->width;
    GroupBlock block;
    double step[MOST_GROUP_COLUMNS], fall = 0;
    group_block_factor(&block, groups, group, iterate->sums, iterate->position,
                       iterate->dampings[group]);
    group_block_solve(&block, groups->width, step);
    move_group(iterate, group, step, trial);
    for (ptrdiff_t i = 0; i < width - groups->shared; i++)
        fall += block.moves[i] ? step[i] * block.sums[width * width + groups->shared + i] : 0;
    return fall;
}

size_t iterate_scratch_length(const GroupAxes *groups)
{
    return 2 * normal_equations_length(groups->shared) +
           (size_t)(groups->count * group_responses_length(groups));
}

double iterate_step(const FitIterate *iterate, double damping, double *scratch, double *trial)
{
    const GroupAxes *groups = iterate->groups;
    const ptrdiff_t shared = groups->shared, own = groups->width - shared,
                    each = group_responses_length(groups);
    const size_t length = normal_equations_length(groups->shared);
    double *reduced = memset(scratch, 0, length * sizeof *scratch),
           *responses = scratch + 2 * length;
    for (int group = 0; group < groups->count; group++) {
        GroupBlock block;
        group_block_factor(&block, groups, group, iterate->sums, iterate->position,
                           iterate->dampings[group]);
        group_block_eliminate(&block, responses + group * each, reduced);
    }
    const UnitBox box = group_box(groups, iterate->box, 0, 0, groups->shared);
    double centre[MOST_GROUP_COLUMNS], moved[MOST_GROUP_COLUMNS], fall = reduced[length - 1];
    group_gather(groups, 0, 0, groups->shared, iterate->position, centre);
    damped_step(&box, centre, reduced, damping, scratch + length, moved);
    group_scatter(groups, 0, 0, groups->shared, moved, trial);
    for (ptrdiff_t i = 0; i < shared; i++) {
        const double way = unit_offset(&box.coordinates[i], centre[i], moved[i]);
        fall -= way ? way * reduced[shared * shared + i] : 0;
        for (ptrdiff_t group = 0; way && group < groups->count; group++)
            algebra_add((int)own, responses + group * each + shared * own, way,
                        responses + group * each + i * own);
    }
    for (int group = 0; group < groups->count; group++)
        move_group(iterate, group, responses + group * each + shared * own, trial);
    return fabs(fall);
}

void iterate_serialize(const FitIterate *iterate, Codec *codec)
{
    codec_positions(codec, iterate->position, (size_t)iterate->box->dimension);
    codec_doubles(codec, iterate->sums, sums_length(iterate->groups));
    codec_doubles(codec, iterate->dampings, (size_t)iterate->groups->count);
}
