/* What follows from a benchmark's cells. */
#include "commands/bench/bench.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SEEDS = 1000 };

/* Costs this close to the best count as equal, so that time decides between them. */
static const double TARGET_SLACK = 1e-4;

typedef struct Quality {
    double best, median, worst;
    int reached;
    double seconds; /* the median time to the target; infinite if under half the seeds reach it */
    double end;     /* the same for the time to a search's own end */
} Quality;

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static Quality quality_of(const Cell *cell, double target)
{
    double costs[MOST_SEEDS], times[MOST_SEEDS], ends[MOST_SEEDS];
    const int seeds = cell->seeds;
    Quality quality = {INFINITY, INFINITY, INFINITY, 0, INFINITY, INFINITY};
    if (!seeds)
        return quality;
    for (int i = 0; i < seeds; i++) {
        const Observations *trace = &cell->searches[i].falls;
        int64_t first = 0;
        while (first < trace->count && trace->list[first].value > target)
            first++;
        costs[i] = trace->count ? trace->list[trace->count - 1].value : INFINITY;
        times[i] = first < trace->count ? trace->list[first].weight : INFINITY;
        ends[i] = cell->searches[i].seconds;
        quality.reached += first < trace->count;
    }
    qsort(costs, (size_t)seeds, sizeof *costs, compare);
    qsort(times, (size_t)seeds, sizeof *times, compare);
    qsort(ends, (size_t)seeds, sizeof *ends, compare);
    return (Quality){costs[0],        costs[(seeds - 1) / 2], costs[seeds - 1],
                     quality.reached, times[(seeds - 1) / 2], ends[(seeds - 1) / 2]};
}

static double target_of(const Bench *bench)
{
    if (bench->target > -INFINITY)
        return bench->target;
    double best = INFINITY;
    for (int i = 0; i < bench->cell_count; i++)
        best = fmin(best, quality_of(&bench->cells[i], -INFINITY).median);
    return best + TARGET_SLACK * fabs(best);
}

static double rate_of(const Cell *cell)
{
    return *cell->skipped ? 0 : cell->size / cell->timing.median;
}

static void add_timing(cJSON *item, const Cell *cell)
{
    const Timing *timing = &cell->timing;
    json_add_number(item, "iteration_seconds", timing->median);
    json_add_number(item, "iteration_seconds_low", timing->low);
    json_add_number(item, "iteration_seconds_high", timing->high);
    json_add_number(item, "timed_iterations", (double)timing->iterations);
    json_add_number(item, "evaluations_per_second", rate_of(cell));
    json_add_number(item, "peak_bytes", (double)timing->peak_bytes);
    json_add_number(item, "balance", timing->balance);
    cJSON *shares = json_add_list(item, "shares");
    for (int i = 0; i < cell->set->devices.count; i++)
        json_add_number(shares, NULL, (double)timing->shares[i]);
}

static bool is_measured(const Cell *cell)
{
    return !*cell->skipped || cell->seeds;
}

static void add_cell(cJSON *item, const Cell *cell, double target, double sign)
{
    json_add_text(item, "devices", cell->set->name);
    json_add_number(item, "size", cell->size);
    if (*cell->skipped)
        json_add_text(item, "skipped", cell->skipped);
    else
        add_timing(item, cell);
    if (!is_measured(cell))
        return;
    const Quality quality = quality_of(cell, target);
    json_add_number(item, "seeds", cell->seeds);
    json_add_number(item, "best_cost", sign * quality.best);
    json_add_number(item, "median_cost", sign * quality.median);
    json_add_number(item, "worst_cost", sign * quality.worst);
    json_add_number(item, "reached", quality.reached);
    json_add_number(item, "seconds_to_target", quality.seconds);
    json_add_number(item, "seconds_to_end", quality.end);
}

/* The most reliable cell, and among those the soonest. Where none reaches the target it is the
 * lowest median cost, and without searches the highest rate. */
static bool is_better(const Cell *cell, const Cell *other, double target)
{
    const Quality a = quality_of(cell, target), b = quality_of(other, target);
    if (a.reached != b.reached)
        return a.reached > b.reached;
    if (a.seconds != b.seconds)
        return a.seconds < b.seconds;
    if (a.median != b.median)
        return a.median < b.median;
    return rate_of(cell) > rate_of(other);
}

static void recommend(const Bench *bench, double target, cJSON *root)
{
    const Cell *best = NULL;
    for (const Cell *cell = bench->cells; cell < bench->cells + bench->cell_count; cell++)
        if (is_measured(cell) && (!best || is_better(cell, best, target)))
            best = cell;
    if (!best || (best->seeds && quality_of(best, target).best == INFINITY)) {
        json_add(root, "recommended", cJSON_CreateNull());
        return;
    }
    const Quality quality = quality_of(best, target);
    cJSON *item = json_add_object(root, "recommended");
    json_add_number(item, "size", best->size);
    json_add_text(item, "devices", best->set->name);
    json_add_text(item, "by",
                  quality.reached             ? "time to the target"
                  : quality.median < INFINITY ? "median cost"
                                              : "evaluations a second");
}

/* The fastest iteration of a size among the sets of only GPUs, or of only CPUs. */
static double fastest(const Bench *bench, int size, bool on_gpus)
{
    double seconds = INFINITY;
    for (const Cell *cell = bench->cells; cell < bench->cells + bench->cell_count; cell++)
        if (cell->size == size && cell->set->gpus == (on_gpus ? cell->set->devices.count : 0) &&
            (!*cell->skipped || cell->estimate))
            seconds = fmin(seconds, cell->estimate ? cell->estimate : cell->timing.median);
    return seconds;
}

static void find_crossover(const Bench *bench, cJSON *root)
{
    double from = NAN;
    bool is_compared = false;
    for (int i = bench->size_count - 1; i >= 0; i--) {
        double gpu = fastest(bench, bench->sizes[i], true);
        double cpu = fastest(bench, bench->sizes[i], false);
        if (gpu == INFINITY || cpu == INFINITY)
            continue;
        is_compared = true;
        if (gpu >= cpu)
            break;
        from = bench->sizes[i];
    }
    if (is_compared)
        json_add_number(root, "gpu_faster_from_size", from);
}

void bench_report(const Bench *bench, cJSON *root)
{
    const double target = target_of(bench);
    json_add_number(root, "target", bench->sign * target);
    cJSON *cells = json_add_list(root, "results");
    for (int i = 0; i < bench->cell_count; i++)
        add_cell(json_append_object(cells), &bench->cells[i], target, bench->sign);
    recommend(bench, target, root);
    find_crossover(bench, root);
    json_add_flag(root, "interrupted", bench->interrupted);
}
