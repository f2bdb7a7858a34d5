#include "job/result/each/plots.h"

#include "base/hash.h"
#include "job/result/fields.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PLOTTED = 24 /* coordinates */, MOST_PLOTTED_ELEMENTS = 8 /* of one vector */ };
enum { LONGEST_MAP_SIDE = 128, FEWEST_BINS = 5, MOST_BINS = 48, PERCENTILE_SAMPLE = 2000 };

/* Positive values that span more than this factor may have a logarithmic scale. */
static const double LOG_FROM = 30;

/* A slice through the problems. Each pair is for its rows and then its columns. */
typedef struct MapGrid {
    int axes[2];
    int64_t steps[2], shape[2];
    int64_t origin[MOST_ROW_AXES]; /* the indices of the first pixel's problem */
    int64_t first, strides[2];     /* the same and `steps`, in the problems' flat order */
    int pixels;                    /* 0 if there is no map */
    double *values;                /* scratch, by pixel */
} MapGrid;

typedef struct Bins {
    double edges[MOST_BINS + 1];
    int count;
    bool is_log;
} Bins;

/* The first of the longest axes, other than `taken`. There are at least two. */
static int longest_axis(const Groups *groups, int taken)
{
    int longest = taken == 0;
    for (int axis = 0; axis < groups->rank; axis++)
        if (axis != taken && groups->shape[axis] > groups->shape[longest])
            longest = axis;
    return longest;
}

/* It spans the two longest axes, at the middle of the others. */
static MapGrid choose_grid(const Groups *groups)
{
    if (groups->rank < 2)
        return (MapGrid){0};
    const int longest = longest_axis(groups, -1), second = longest_axis(groups, longest);
    if (groups->shape[second] < 2)
        return (MapGrid){0};
    MapGrid grid = {.axes = {(int)smaller(longest, second), (int)larger(longest, second)}};
    int64_t stride = 1;
    for (int axis = groups->rank - 1; axis >= 0; stride *= groups->shape[axis--]) {
        const int side = axis == grid.axes[1];
        if (axis != grid.axes[side]) {
            grid.origin[axis] = groups->shape[axis] / 2;
            grid.first += grid.origin[axis] * stride;
            continue;
        }
        grid.steps[side] = divide_up(groups->shape[axis], LONGEST_MAP_SIDE);
        grid.shape[side] = divide_up(groups->shape[axis], grid.steps[side]);
        grid.strides[side] = grid.steps[side] * stride;
    }
    grid.pixels = (int)(grid.shape[0] * grid.shape[1]);
    return grid;
}

static int64_t problem_at(const MapGrid *grid, int pixel)
{
    return grid->first + pixel / grid->shape[1] * grid->strides[0] +
           pixel % grid->shape[1] * grid->strides[1];
}

static void add_integers(cJSON *parent, const char *key, const int64_t *values, int count)
{
    cJSON *list = json_add_list(parent, key);
    for (int i = 0; i < count; i++)
        json_add_number(list, NULL, (double)values[i]);
}

static void add_grid(cJSON *map, const MapGrid *grid, int rank, const EachArrays *arrays)
{
    add_integers(map, "axes", (const int64_t[]){grid->axes[0], grid->axes[1]}, 2);
    add_integers(map, "origin", grid->origin, rank);
    add_integers(map, "steps", grid->steps, 2);
    add_integers(map, "shape", grid->shape, 2);
    for (int pixel = 0; pixel < grid->pixels; pixel++)
        grid->values[pixel] = arrays->statuses[problem_at(grid, pixel)];
    result_add_series(map, "statuses", grid->values, grid->pixels);
}

static void add_map(cJSON *plot, const MapGrid *grid, const EachArrays *arrays,
                    const starling_named_array *array, int element)
{
    const int64_t length = shape_elements(array->rank, array->shape) / arrays->problems;
    for (int pixel = 0; pixel < grid->pixels; pixel++) {
        const int64_t problem = problem_at(grid, pixel);
        grid->values[pixel] = each_is_solved(arrays->statuses[problem])
                                  ? each_array_value(array, problem * length + element)
                                  : NAN;
    }
    result_add_series(plot, "map", grid->values, grid->pixels);
}

static int compare_values(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Estimates the 1st and the 99th percentile, from one value of each equal stretch. */
static void find_percentiles(const SolvedValues *solved, double *low, double *high)
{
    double sample[PERCENTILE_SAMPLE];
    const int64_t count = smaller(solved->count, PERCENTILE_SAMPLE);
    for (int64_t i = 0; i < count; i++) {
        const int64_t first = solved->count * i / count;
        const uint64_t length = (uint64_t)(solved->count * (i + 1) / count - first);
        sample[i] = solved->values[first + (int64_t)(hash_step(hash_step(1, i), 0) % length)];
    }
    qsort(sample, (size_t)count, sizeof *sample, compare_values);
    *low = sample[count / 100];
    *high = sample[count - 1 - count / 100];
}

/* Each has the same number of whole values. */
static Bins whole_bins(double low, double high)
{
    const double levels = high - low + 1, width = ceil(levels / MOST_BINS);
    Bins bins = {.count = (int)fmin(ceil(levels / width), MOST_BINS)};
    for (int i = 0; i <= bins.count; i++)
        bins.edges[i] = low - 0.5 + i * width;
    return bins;
}

/* `variable` is NULL for the cost. A few far values would squeeze all the others into one bin, so
 * the bins reach beyond the percentiles by at most half the distance between those. */
static Bins choose_bins(const SolvedValues *solved, const Variable *variable)
{
    if (variable && (variable->kind == VARIABLE_INTEGER || variable->kind == VARIABLE_PERMUTATION))
        return whole_bins(solved->least, solved->most);
    double low = 0, high = 0;
    find_percentiles(solved, &low, &high);
    Bins bins = {.count = (int)fmin(fmax(2 * cbrt((double)solved->count), FEWEST_BINS), MOST_BINS),
                 .is_log = (!variable || variable->kind == VARIABLE_LOG) && low > 0 &&
                           high > LOG_FROM * low};
    const double reach = bins.is_log  ? sqrt(high) / sqrt(low)
                         : low < high ? high / 2 - low / 2
                                      : INFINITY;
    low = fmax(solved->least, bins.is_log ? fmax(low / reach, DBL_TRUE_MIN) : low - reach);
    high = fmin(solved->most, bins.is_log ? high * reach : high + reach);
    bins.count = low < high ? bins.count : 1;
    bins.edges[0] = low;
    for (int i = 1; i < bins.count; i++) {
        const double share = (double)i / bins.count;
        const double edge =
            bins.is_log ? pow(low, 1 - share) * pow(high, share) : low * (1 - share) + high * share;
        bins.edges[i] = fmin(fmax(edge, bins.edges[i - 1]), high);
    }
    bins.edges[bins.count] = high;
    return bins;
}

/* The last bin whose lower edge is at most `value`. The search has no branch to mispredict. */
static int bin_of(const Bins *bins, double value)
{
    int first = 0;
    for (int length = bins->count; length > 1; length -= length / 2)
        first += bins->edges[first + length / 2] <= value ? length / 2 : 0;
    return first;
}

static void add_histogram(cJSON *plot, const SolvedValues *solved, const Bins *bins)
{
    int64_t counts[MOST_BINS] = {0}, below = 0, above = 0;
    for (const double *value = solved->values; value < solved->values + solved->count; value++) {
        if (*value < bins->edges[0])
            below++;
        else if (*value > bins->edges[bins->count])
            above++;
        else
            counts[bin_of(bins, *value)]++;
    }
    json_add_flag(plot, "log", bins->is_log);
    json_add_numbers(plot, "edges", bins->edges, bins->count + 1);
    add_integers(plot, "counts", counts, bins->count);
    json_add_number(plot, "below", (double)below);
    json_add_number(plot, "above", (double)above);
}

/* `variable` is NULL for the cost. There is no plot without finite values. */
static void add_plot(cJSON *plots, const MapGrid *grid, SolvedValues *solved,
                     const Variable *variable, const starling_named_array *array, int element)
{
    solved_values_gather(solved, array, element);
    if (!isfinite(solved->least) || !isfinite(solved->most))
        return;
    char name[LONGEST_NAME + 16];
    snprintf(name, sizeof name, variable && variable->is_vector ? "%.*s[%d]" : "%.*s", LONGEST_NAME,
             array->name, element);
    cJSON *plot = json_append_object(plots);
    json_add_text(plot, "name", name);
    const Bins bins = choose_bins(solved, variable);
    add_histogram(plot, solved, &bins);
    if (grid->pixels)
        add_map(plot, grid, solved->arrays, array, element);
}

int each_add_plots(cJSON *each, const Cost *cost, const Groups *groups, SolvedValues *solved,
                   starling_error *error)
{
    const EachArrays *arrays = solved->arrays;
    MapGrid grid = choose_grid(groups);
    if (grid.pixels) {
        if (!(grid.values = malloc((size_t)grid.pixels * sizeof *grid.values)))
            return NO_MEMORY(error);
        add_grid(json_add_object(each, "map"), &grid, groups->rank, arrays);
    }
    cJSON *plots = json_add_list(each, "plots");
    for (int i = 0, room = MOST_PLOTTED; i < cost->variable_count; i++) {
        const Variable *variable = &cost->variables[i];
        const int count = (int)smaller(smaller(variable->count, MOST_PLOTTED_ELEMENTS), room);
        for (int element = 0; element < count; element++)
            add_plot(plots, &grid, solved, variable, &arrays->list[i], element);
        room -= count;
    }
    const starling_named_array costs = each_cost_array(arrays);
    add_plot(plots, &grid, solved, NULL, &costs, 0);
    free(grid.values);
    return 0;
}
