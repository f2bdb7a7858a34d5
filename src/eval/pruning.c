#include "eval/pruning.h"

#include <math.h>
#include <string.h>

/* Where stages may end, as shares of the chunks after the leading ones. */
static const double STAGE_ENDS[] = {1 / 256., 1 / 64., 1 / 16., 1 / 8., 1 / 4.,
                                    3 / 8.,   1 / 2.,  3 / 4.,  7 / 8.};

/* The fewest operations that pay for a stage's launches and its wait. */
static const double LEAST_STAGE_WORK[] = {[PROCESSOR_CPU] = 1e6, [PROCESSOR_GPU] = 2e9};

/* A cost may fall by this share through rounding in `finish` without being called a liar. */
static const double ROUNDING = 1e-12;

static const Total *rising_total(const Cost *cost)
{
    for (int i = 0; i < cost->total_count; i++)
        if (cost->totals[i].rising)
            return &cost->totals[i];
    return NULL;
}

/* A tallied total is known only at the end, so it cannot lead. */
bool cost_can_be_pruned(const Cost *cost)
{
    for (int i = 0; i < cost->total_count; i++)
        if (total_is_tallied(&cost->totals[i]) && !cost->totals[i].rising)
            return false;
    return cost->prune && (cost->least_squares || cost->nonnegative || rising_total(cost));
}

static bool must_lead(const Program *program, int chunk)
{
    const Cost *cost = program->cost;
    for (int i = 0; i < cost->total_count; i++)
        if (!cost->totals[i].rising &&
            (!cost->totals[i].where ||
             program->launch.selected[i * program->all.view.chunks + chunk] > 0))
            return true;
    return false;
}

static int reverse_bits(int value, int range)
{
    int reversed = 0;
    for (; range > 1; range /= 2, value /= 2)
        reversed = 2 * reversed + value % 2;
    return reversed;
}

/* In bit-reversed order every stage is spread evenly over the data, however that is sorted. */
int pruning_choose_order(Program *program, starling_error *error)
{
    Device *device = program->code->device;
    const int chunks = program->all.view.chunks, range = (int)power_of_two_above(chunks);
    const StarlingView *view = &program->all.view;
    const int places = view->bands * view->band_chunks;
    int *order = program->host_order, *rank = order + places, placed = 0;
    memset(rank, 0, places * sizeof *rank);
    for (int chunk = 0; chunk < chunks; chunk++)
        if (must_lead(program, chunk))
            order[placed++] = chunk;
    program->leading = placed;
    for (int i = 0; i < range; i++) {
        int chunk = reverse_bits(i, range);
        if (chunk < chunks && !must_lead(program, chunk))
            order[placed++] = chunk;
    }
    for (int i = 0; i < chunks; i++)
        rank[order[i] % view->band_chunks * view->bands + order[i] / view->band_chunks] = i;
    program->ordered = (Bands){0};
    return device->backend->copy(device, program->rank, rank, places * (int64_t)sizeof *rank,
                                 error);
}

/* This depends on the whole batch and not on a device's share, so that the same points are pruned
 * at the same stages however the batch is split. */
int pruning_stage_end(const Program *program, const Batch *wave, int start)
{
    const Code *code = program->code;
    const int chunks = program->all.view.chunks;
    double chunk_work = (double)wave->whole_count * (double)program->all.view.rows / chunks *
                        term_work(&code->layout);
    double fewest = fmax(LEAST_STAGE_WORK[code->device->target.processor] / chunk_work, 1);
    for (int i = 0; i < COUNT_OF(STAGE_ENDS); i++) {
        int end = program->leading + (int)ceil(STAGE_ENDS[i] * (chunks - program->leading));
        bool can_bound = !code->layout.ranked_count || STAGE_ENDS[i] >= FIRST_BOUND_SHARE;
        if (can_bound && end - start >= fewest && chunks - end >= fewest)
            return end;
    }
    return chunks;
}

/* A maximum over no rows yet is minus infinity, of which `finish` may make anything. */
static bool is_bound(const Program *program, const double *result)
{
    for (int total = 0; total < program->cost->total_count; total++)
        if (result[1 + total] == -INFINITY)
            return false;
    return true;
}

static int check_rise(const Program *program, double earlier, double later, starling_error *error)
{
    const Total *total = rising_total(program->cost);
    if (total && later < earlier - ROUNDING * fabs(earlier))
        return BAD_INPUT(error,
                         "cost.totals.%s.rising declares that the cost never falls as the total "
                         "rises, but it fell from %s to %s. Remove the declaration, or correct "
                         "`finish`",
                         total->name, number_text(earlier).text, number_text(later).text);
    return 0;
}

int pruning_judge(Program *program, const Batch *wave, int point, const double *result,
                  bool *may_win, starling_error *error)
{
    const double bound = is_bound(program, result) && !isnan(result[0]) ? result[0] : -INFINITY;
    if (bound > -INFINITY)
        TRY(check_rise(program, program->bounds[point], bound, error));
    program->bounds[point] = bound;
    *may_win = bound < wave->to_beat[point] || wave->to_beat[point] == INFINITY;
    return 0;
}
