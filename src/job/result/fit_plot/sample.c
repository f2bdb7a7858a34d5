/* Which rows of a fit are drawn, and which series each belongs to. */
#include "job/result/fit_plot/probe.h"

#include "base/hash.h"
#include "data/dataset_groups.h"

enum { SAMPLE_BYTES = 16 << 20, MOST_ROW_SERIES = 8 };

/* An even stride could fall in step with a period of the data. */
int64_t sample_in_stretch(int64_t i, int64_t wanted, int64_t all)
{
    const int64_t first = all * i / wanted, length = all * (i + 1) / wanted - first;
    return first + (int64_t)(hash_step(hash_step(1, i), 0) % (uint64_t)length);
}

/* The first variable that is per a column which the cost reads. */
static const Variable *find_grouping(const Problem *problem)
{
    const Cost *cost = problem->cost;
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++)
        for (int field = 0; v->per && field < problem->layout->column_count; field++)
            if (problem->layout->columns[field] == v->group_column)
                return v;
    return NULL;
}

/* -1 if the row's group is not drawn. */
static int series_of(const Probe *probe, int64_t row)
{
    const int64_t group =
        dataset_group_of_row(probe->problem->pool->rows, probe->grouping->group_column, row);
    const int series = (int)divide_up(group * probe->series_count, probe->grouping->count);
    return series < probe->series_count && probe->series_names[series] == group ? series : -1;
}

/* Small groups keep all their rows, up to an equal share of the sample. */
static int choose_from_groups(Probe *probe, int64_t most)
{
    int64_t sizes[MOST_SERIES] = {0}, seen[MOST_SERIES] = {0}, taken[MOST_SERIES] = {0}, all = 0;
    probe->series_count = (int)smaller(probe->grouping->count, MOST_SERIES);
    for (int64_t i = 0; i < probe->series_count; i++)
        probe->series_names[i] = i * probe->grouping->count / probe->series_count;
    for (int64_t row = 0; row < probe->range.count; row++) {
        const int series = series_of(probe, row);
        sizes[larger(series, 0)] += series >= 0;
        all += series >= 0;
    }
    const int64_t share = larger(all <= most ? all : most / probe->series_count, 1);
    int count = 0;
    for (int64_t row = 0; row < probe->range.count && count < most; row++) {
        const int series = series_of(probe, row);
        if (series < 0)
            continue;
        const int64_t wanted = smaller(sizes[series], share);
        if (taken[series] >= wanted ||
            seen[series]++ != sample_in_stretch(taken[series], wanted, sizes[series]))
            continue;
        taken[series]++;
        probe->is_partial |= !probe_has_row(probe, row);
        probe->series[count] = series;
        probe->rows[count] = (double)row;
        count += probe_has_row(probe, row);
    }
    return count;
}

int probe_choose_rows(Probe *probe, int *places)
{
    const Layout *layout = probe->problem->layout;
    const int64_t all = probe->range.count,
                  most = smaller(PROBED_ROWS, 1 + SAMPLE_BYTES / (layout->row_bytes + 1));
    const bool is_series = rows_are_series(layout);
    probe->is_partial = false;
    probe->series_count = 0;
    if (!is_series && (probe->grouping = find_grouping(probe->problem)))
        return choose_from_groups(probe, most);
    const int64_t wanted = smaller(all, is_series ? smaller(most, MOST_ROW_SERIES) : most);
    const int64_t each = is_series ? smaller(layout->row_residuals, most / wanted) : 1;
    int count = 0;
    for (int64_t i = 0; i < wanted; i++) {
        const int64_t row = sample_in_stretch(i, wanted, all);
        probe->is_partial |= !probe_has_row(probe, row);
        for (int64_t k = 0; k < each && probe_has_row(probe, row); k++, count++) {
            probe->rows[count] = (double)row;
            probe->series[count] = probe->series_count;
            places[count] = is_series ? (int)sample_in_stretch(k, each, layout->row_residuals) : 0;
        }
        if (is_series && probe_has_row(probe, row))
            probe->series_names[probe->series_count++] = row;
    }
    return count;
}
