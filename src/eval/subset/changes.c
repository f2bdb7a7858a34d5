/* Sums up how the single rows of the small subset change between points. One device reads them. */
#include "eval/problem.h"

#include <math.h>
#include <stdlib.h>

typedef struct Measurement {
    const Problem *problem;
    const ChangeQuery *query;
    char *points;   /* the first, and some of the pairs */
    double *values; /* of those */
} Measurement;

static void add_row(Changes *changes, double value, double first, double second, double weight)
{
    const double own[] = {first - value, second - value};
    if ((own[0] == 0 && own[1] == 0) || !isfinite(value))
        return;
    changes->rows++;
    changes->weight += weight;
    if (!isfinite(own[0] + own[1])) {
        changes->nonfinite++;
        return;
    }
    for (int i = 0; i < COUNT_OF(own); i++) {
        changes->sums[i] += own[i];
        changes->magnitudes[i] += fabs(own[i]);
        changes->squares[i] += own[i] * own[i];
    }
    changes->product += own[0] * own[1];
    changes->value_squares += value * value;
}

/* A row that stands only for itself has the weight 1. */
static void add_rows(const Measurement *measurement, Range pairs, Range part, int64_t band_rows)
{
    const Subsets *subsets = &measurement->problem->subsets;
    const int64_t totals = subsets->population.total_count, pitch = totals * part.count;
    for (int64_t i = 0; i < pairs.count * totals; i++) {
        const int64_t total = i % totals;
        const double *base = measurement->values + total * part.count;
        const double *first = base + (1 + 2 * (i / totals)) * pitch, *second = first + pitch;
        Changes *changes = &measurement->query->changes[pairs.first * totals + i];
        if (population_is_tail(&subsets->population, (int)total))
            continue;
        for (int64_t start = 0; start < part.count; start += band_rows) {
            const double weight =
                subsets->weights[SMALL_SUBSET][(part.first + start) / band_rows * totals + total];
            for (int64_t row = start; weight > 1 && row < start + band_rows; row++)
                add_row(changes, base[row], first[row], second[row], weight);
        }
    }
}

static int measure(ActiveDevice *active, void *context, starling_error *error)
{
    const Measurement *measurement = context;
    const ChangeQuery *query = measurement->query;
    Program *program = active->work;
    if (active->index)
        return 0;
    const StarlingView *view = &program->scan.views[SMALL_SUBSET];
    const int64_t bytes = point_bytes(program->layout), band_rows = band_row(view, 1);
    const int64_t most = (VALUE_ROOM / band_rows - 1) / 2, end = view->bands * band_rows;
    memcpy(measurement->points, query->points, (size_t)bytes);
    for (Range pairs = {0}; pairs.first < query->pairs; pairs.first += most) {
        pairs.count = smaller(most, query->pairs - pairs.first);
        const int count = 1 + 2 * (int)pairs.count;
        const int64_t rows = VALUE_ROOM / count / band_rows * band_rows;
        memcpy(measurement->points + bytes,
               (const char *)query->points + (1 + 2 * pairs.first) * bytes,
               (size_t)(2 * pairs.count * bytes));
        for (Range part = {0}; part.first < end; part.first += rows) {
            part.count = smaller(rows, end - part.first);
            TRY(row_lists_values(program, part, measurement->points, count, measurement->values,
                                 error));
            add_rows(measurement, pairs, part, band_rows);
        }
    }
    return 0;
}

/* Ranks may round differently, so all take what the first has found. */
int subsets_measure_changes(Problem *problem, const ChangeQuery *query, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const size_t totals = (size_t)problem->layout->total_count;
    const size_t bytes = query->pairs * totals * sizeof(Changes);
    if (cluster->link.rank)
        return cluster_gather(cluster, 0, query->changes, 0, query->changes, error);
    memset(query->changes, 0, bytes);
    problem->partitioner.usage[0].evaluations += 1 + 2 * query->pairs;
    Measurement measurement = {problem, query,
                               malloc((size_t)(MOST_COMPARED * point_bytes(problem->layout))),
                               malloc(VALUE_ROOM * totals * sizeof(double))};
    const int status = measurement.points && measurement.values
                           ? deployment_compute(&problem->deployment, measure, &measurement, error)
                           : NO_MEMORY(error);
    free(measurement.points);
    free(measurement.values);
    return status
               ? status
               : cluster_gather(cluster, 0, query->changes, (int64_t)bytes, query->changes, error);
}
