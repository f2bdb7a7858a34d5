#include "eval/program.h"

#include <math.h>

/* Where stages may end, as shares of the chunks after the leading ones. */
static const double STAGE_ENDS[] = {1 / 256., 1 / 64., 1 / 16., 1 / 8., 1 / 4.,
                                    3 / 8.,   1 / 2.,  3 / 4.,  7 / 8.};

/* The fewest operations that pay for a stage's launches and its wait. */
static const double LEAST_STAGE_WORK[] = {[PROCESSOR_CPU] = 1e6, [PROCESSOR_GPU] = 2e9};

/* Roughly how many times faster tensor cores do a term's work. */
static const double TENSOR_CORE_GAIN = 3;

/* A cost may fall by this share through rounding in `finish` and still count as rising. */
static const double ROUNDING = 1e-12;

static const Total *rising_total(const Cost *cost)
{
    for (int i = 0; i < cost->total_count; i++)
        if (cost->totals[i].rising)
            return &cost->totals[i];
    return NULL;
}

bool pruning_is_possible(const Program *program)
{
    const Cost *cost = program->cost;
    /* A total that does not rise must be complete before a bound holds. A tallied one never is. */
    for (int i = 0; i < cost->total_count; i++)
        if (total_is_tallied(&cost->totals[i]) && !cost->totals[i].rising)
            return false;
    return cost->prune && !program->shard->is_spread &&
           (cost->least_squares || cost->nonnegative || rising_total(cost));
}

void pruning_take_memory(Program *program)
{
    const int64_t bytes = view_most_places(&program->shard->view) * (int64_t)sizeof(int);
    if (!pruning_is_possible(program))
        return;
    program->pruning.order = arena_take(&program->fixed, bytes, DEVICE_MEMORY);
    program->pruning.places = arena_take(&program->fixed, bytes, DEVICE_MEMORY);
    program->pruning.host_order = arena_take(&program->fixed, 2 * bytes, HOST_MEMORY);
}

void pruning_take_scratch(Program *program)
{
    Arena *arena = &program->scratch;
    const int64_t points = program->capacity;
    program->pruning.survivors = arena_take(arena, points * (int64_t)sizeof(int), HOST_MEMORY);
    program->pruning.bounds = arena_take(arena, points * (int64_t)sizeof(double), HOST_MEMORY);
}

/* Whether a chunk has rows of a total that must be complete before any bound holds. */
static bool must_lead(const Program *program, int chunk)
{
    const Cost *cost = program->cost;
    for (int i = 0; i < cost->total_count; i++)
        if (!cost->totals[i].rising &&
            (!cost->totals[i].where ||
             program->scan.launch.selected[i * program->shard->view.chunks + chunk] > 0))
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

    const int chunks = program->shard->view.chunks, range = (int)power_of_two_above(chunks);
    const StarlingView *view = &program->shard->view;
    const int places = view->bands * view->band_chunks;
    int *order = program->pruning.host_order, *rank = order + places, placed = 0;
    memset(rank, 0, places * sizeof *rank);
    for (int chunk = 0; chunk < chunks; chunk++)
        if (must_lead(program, chunk))
            order[placed++] = chunk;
    program->pruning.leading = placed;
    for (int i = 0; i < range; i++) {
        int chunk = reverse_bits(i, range);
        if (chunk < chunks && !must_lead(program, chunk))
            order[placed++] = chunk;
    }
    for (int i = 0; i < chunks; i++)
        rank[order[i] % view->band_chunks * view->bands + order[i] / view->band_chunks] = i;

    return device_copy(program->device, program->pruning.places, rank,
                       places * (int64_t)sizeof *rank, error);
}

/* This depends on the whole request and not on a device's part, so that the same points are pruned
 * at the same stages however the request is divided. */
int pruning_stage_end(const Program *program, const Request *request, int start)
{
    const int chunks = program->shard->view.chunks;
    double chunk_work = (double)request->count * (double)program->shard->view.rows / chunks *
                        term_work(program->layout);
    chunk_work /= program->active->code->tuning.products.uses_tensor_cores ? TENSOR_CORE_GAIN : 1;
    double fewest = fmax(LEAST_STAGE_WORK[program->device->name.processor] / chunk_work, 1);
    for (int i = 0; i < COUNT_OF(STAGE_ENDS); i++) {
        int end = program->pruning.leading +
                  (int)ceil(STAGE_ENDS[i] * (chunks - program->pruning.leading));
        bool can_bound = !program->layout->ranked_count || STAGE_ENDS[i] >= FIRST_BOUND_SHARE;
        if (can_bound && end - start >= fewest && chunks - end >= fewest)
            return end;
    }
    return chunks;
}

bool pruning_applies(const Program *program, const Request *request)
{
    return program->pruning.order && request->to_beat && request->rows == ALL_ROWS &&
           pruning_stage_end(program, request, 0) < program->shard->view.chunks;
}

int pruning_order_bands(Program *program, Bands bands, int *first, int *last, starling_error *error)
{
    Pruning *pruning = &program->pruning;
    const StarlingView *view = &program->shard->view;
    const int low = band_chunk(view, bands.first), high = band_chunk(view, bands.end);
    const bool is_sent = pruning->ordered.first == bands.first && pruning->ordered.end == bands.end;
    if (is_sent && high - low == view->chunks)
        return 0;
    const int start = *first, end = *last;
    int *own = pruning->host_order + view->chunks, count = 0;
    for (int place = 0; place < view->chunks; place++) {
        const int chunk = pruning->host_order[place];
        *first = place == start ? count : *first;
        if (chunk >= low && chunk < high)
            own[count++] = chunk;
        *last = place + 1 == end ? count : *last;
    }
    if (!is_sent && count)
        TRY(device_copy(program->device, pruning->order, own, count * (int64_t)sizeof *own, error));
    pruning->ordered = bands;
    return 0;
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

int pruning_check_point(Program *program, const SubBatch *batch, int point, const double *result,
                        bool *may_win, starling_error *error)
{
    const double bound = is_bound(program, result) && !isnan(result[0]) ? result[0] : -INFINITY;
    if (bound > -INFINITY)
        TRY(check_rise(program, program->pruning.bounds[point], bound, error));
    program->pruning.bounds[point] = bound;
    const double to_beat = batch->request->to_beat[batch->first + point];
    *may_win = bound < to_beat || to_beat == INFINITY;
    return 0;
}
