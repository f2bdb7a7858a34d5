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
    return cost->prune && (cost->least_squares || cost->nonnegative || rising_total(cost));
}

void pruning_take_memory(Program *program)
{
    const int64_t bytes = view_places(&program->shard->view) * (int64_t)sizeof(int);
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

/* Of the chunks first to end - 1, in runs of `length`, appends the runs that lead or the others. In
 * bit-reversed order every stage is spread evenly over the data, however that is sorted. */
static int *append_runs(const Program *program, int first, int end, int length, bool leading,
                        int *order)
{
    const int runs = first < end ? (int)divide_up(end - first, length) : 0;
    const int range = (int)power_of_two_above(runs);
    for (int i = 0; runs && i < range; i++) {
        const int start = first + length * (leading ? i : reverse_bits(i, range));
        const int stop = (int)smaller(start + length, end);
        bool leads = false;
        for (int chunk = start; chunk < stop; chunk++)
            leads |= must_lead(program, chunk);
        for (int chunk = start; leads == leading && chunk < stop; chunk++)
            *order++ = chunk;
    }
    return order;
}

/* Streamed chunks stay in whole slabs, and come last, since they take the longest. */
int pruning_choose_order(Program *program, starling_error *error)
{
    Pruning *pruning = &program->pruning;
    const Shard *shard = program->shard;
    const StarlingView *view = &shard->view;
    const int first = band_chunk(view, shard->bands.first),
              end = band_chunk(view, shard->bands.end);
    const int places = view_places(view);
    int *order = pruning->host_order, *next = order, *rank = order + places;
    for (int leading = 1; leading >= 0; leading--) {
        pruning->own_leading = (int)(next - order);
        next = append_runs(program, first, shard->held_end, 1, leading, next);
        next = append_runs(program, shard->held_end, end, shard->slab_chunks, leading, next);
    }
    memset(rank, 0, places * sizeof *rank);
    for (int i = 0; i < end - first; i++)
        rank[order[i] % view->band_chunks * view->bands + order[i] / view->band_chunks] = i;
    if (shard->is_spread && first < end)
        TRY(device_copy(program->device, pruning->order, order,
                        (end - first) * (int64_t)sizeof *order, error));
    return device_copy(program->device, pruning->places, rank, places * (int64_t)sizeof *rank,
                       error);
}

static double least_stage_of(const Program *program)
{
    const StarlingView *view = &program->shard->view;
    const double gain =
        program->active->code->tuning.products.uses_tensor_cores ? TENSOR_CORE_GAIN : 1;
    return LEAST_STAGE_WORK[program->device->name.processor] * gain * view->chunks /
           ((double)view->rows * term_work(program->layout));
}

/* With spread rows all the devices go through the same stages, and each has a part of the work. */
int pruning_agree(Deployment *deployment, starling_error *error)
{
    Cluster *cluster = deployment->plan.row_cluster;
    double leading = 0, least_stage = 0;
    for (int i = 0; i < deployment->count; i++) {
        Program *program = deployment->active[i].work;
        leading += program->pruning.leading = program->pruning.own_leading;
        least_stage += program->pruning.least_stage = least_stage_of(program);
    }
    if (cluster) {
        TRY(cluster_sum(cluster, &leading, error));
        TRY(cluster_sum(cluster, &least_stage, error));
    }
    for (int i = 0; deployment_is_spread(deployment) && i < deployment->count; i++) {
        Program *program = deployment->active[i].work;
        program->pruning.leading = (int)leading;
        program->pruning.least_stage = least_stage;
    }
    return 0;
}

/* This depends on the whole request and not on a device's part, so that the same points are pruned
 * at the same stages however the request is divided. */
int pruning_stage_end(const Program *program, const Request *request, int start)
{
    const int chunks = program->shard->view.chunks;
    const double fewest = fmax(program->pruning.least_stage / (double)request->count, 1);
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

int pruning_own_place(const Program *program, int place)
{
    const Pruning *pruning = &program->pruning;
    const Shard *shard = program->shard;
    const int own =
        band_chunk(&shard->view, shard->bands.end) - band_chunk(&shard->view, shard->bands.first);
    if (!shard->is_spread || !place)
        return place;
    return pruning->own_leading +
           (int)divide_up((int64_t)(place - pruning->leading) * (own - pruning->own_leading),
                          larger(shard->view.chunks - pruning->leading, 1));
}

/* Gives a replica's device the order of the chunks in `bands`, unless it has that. It changes
 * `*first` and `*last`, a stage's places in the order of all the chunks, to places in that. */
static int order_bands(Program *program, Bands bands, int *first, int *last, starling_error *error)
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

int pruning_scan_stage(Program *program, const Pass *pass, Bands bands, int *chunks,
                       starling_error *error)
{
    int first = pruning_own_place(program, pass->first),
        last = pruning_own_place(program, pass->last);
    if (!program->shard->is_spread)
        TRY(order_bands(program, bands, &first, &last, error));
    *chunks = last - first;
    return run_on_places(program, ROWS_SCAN, &program->scan.launch, program->pruning.host_order,
                         first, last, error);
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
