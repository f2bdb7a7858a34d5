#include "runtime/data/groups.h"

#include "base/hash.h"
#include "data/dataset_select.h"
#include "data/group_keys.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 4 << 20 };

/* Each of these leaves a group's size at `starts` + 1. */

static int count_by_axes(Groups *groups, const Dataset *rows, starling_error *error)
{
    const Division *division = dataset_division(rows);
    const RowMask *selected = &dataset_selection(rows)->rows;
    if (division->problems > MOST_PROBLEMS)
        return BAD_INPUT(error, "each: there are %" PRId64 " problems, and the limit is %d",
                         division->problems, MOST_PROBLEMS);
    groups->count = division->problems;
    groups->rank = division->rank;
    memcpy(groups->shape, division->shape, sizeof groups->shape);
    groups->starts = calloc_in(&groups->memory, (size_t)groups->count + 1, sizeof(int64_t));
    TRY(allocations_status(&groups->memory, error));
    for (int64_t i = 0; !selected->words && i < groups->count; i++)
        groups->starts[i + 1] = division->rows;
    for (int64_t row = -1;
         selected->words && (row = row_mask_next(selected, row + 1)) < selected->rows;)
        groups->starts[row / division->rows + 1]++;
    return 0;
}

/* A group that `where` leaves with no rows is still listed. */
static int count_by_keys(Groups *groups, Dataset *rows, const Cost *cost, starling_error *error)
{
    const RowMask *selected = &dataset_selection(rows)->rows;
    GroupKeys keys;
    TRY(group_keys_read(rows, dataset_division(rows)->by, &keys, &groups->memory, error));
    groups->rank = 1;
    groups->shape[0] = groups->count = keys.count;
    groups->labels = keys.labels;
    groups->labels.shape = groups->shape;
    groups->group_of = keys.of_row;
    groups->starts = calloc_in(&groups->memory, (size_t)groups->count + 1, sizeof(int64_t));
    TRY(allocations_status(&groups->memory, error));
    for (int64_t place = 0, row = -1, count = dataset_rows(rows); place < count; place++) {
        row = selected->words ? row_mask_next(selected, row + 1) : place;
        const int32_t group = groups->group_of[place] = keys.of_row[row];
        if (group >= 0)
            groups->starts[group + 1]++;
        else if (!cost->skips_missing && group_keys_refuse_missing(keys.labels.name, row, error))
            return error_prefix(error, "each.by: ");
    }
    return 0;
}

int groups_warn(const Groups *groups, Text *warnings, starling_error *error)
{
    return groups->labels.name && strcmp(groups->labels.type, "text") == 0
               ? group_keys_warn((const char *const *)groups->labels.data, groups->count, "each.by",
                                 warnings, error)
               : 0;
}

int groups_find(Groups *groups, Dataset *rows, const Cost *cost, const Layout *layout,
                starling_error *error)
{
    const Division *division = dataset_division(rows);
    if (layout->row_bytes > WIDEST_GROUP_ROW)
        return BAD_INPUT(error, "each: a row takes %s, and the limit is %s",
                         number_bytes(layout->row_bytes).text, number_bytes(WIDEST_GROUP_ROW).text);
    TRY(dataset_prepare(rows, layout->columns, layout->column_count, error));
    TRY(division->by < 0 ? count_by_axes(groups, rows, error)
                         : count_by_keys(groups, rows, cost, error));
    bool are_whole = true;
    for (int64_t i = 0; i < groups->count; i++) {
        const int64_t size = groups->starts[i + 1];
        groups->longest = larger(groups->longest, size);
        are_whole &= !size || size == division->rows;
        groups->starts[i + 1] += groups->starts[i];
    }
    for (int i = 0; i < layout->column_count; i++)
        groups->is_common[i] = are_whole && dataset_is_common(rows, layout->columns[i]);
    if (!groups->longest)
        return BAD_INPUT(error, "each.by: no selected row has a value in \"%s\"",
                         groups->labels.name);
    return groups->longest <= LONGEST_GROUP
               ? 0
               : BAD_INPUT(error,
                           "each: a problem has %" PRId64 " rows, and the limit is %d. Run one so "
                           "large as a job of its own",
                           groups->longest, LONGEST_GROUP);
}

/* Reads a column a block at a time, and puts each row after the earlier ones of its group. */
static int read_into_groups(const Groups *groups, const Dataset *rows, const Layout *layout,
                            int field, starling_error *error)
{
    const int64_t bytes = layout->column_bytes[field], count = dataset_rows(rows);
    const int64_t step = smaller(BLOCK_BYTES / bytes, count);
    char *block = malloc((size_t)(step * bytes));
    int32_t *taken = calloc((size_t)groups->count, sizeof *taken);
    int status = block && taken ? 0 : NO_MEMORY(error);
    for (int64_t first = 0; !status && first < count; first += step) {
        const int64_t length = smaller(step, count - first);
        status = dataset_read(rows, layout->columns[field], layout->precision, first, length, block,
                              error);
        for (int64_t i = 0; !status && i < length; i++) {
            const int32_t group = groups->group_of[first + i];
            if (group >= 0)
                memcpy(groups->columns[field] + (groups->starts[group] + taken[group]++) * bytes,
                       block + i * bytes, (size_t)bytes);
        }
    }
    free(block);
    free(taken);
    return status;
}

int groups_read(Groups *groups, Dataset *rows, const Layout *layout, starling_error *error)
{
    for (int field = 0; field < layout->column_count; field++) {
        const int64_t bytes = layout->column_bytes[field],
                      count = groups_column_rows(groups, field);
        char *column = groups->columns[field] =
            calloc_in(&groups->memory, (size_t)count + STARLING_GROUP_PADDING, (size_t)bytes);
        TRY(allocations_status(&groups->memory, error));
        TRY(groups->group_of ? read_into_groups(groups, rows, layout, field, error)
                             : dataset_move(rows, layout->columns[field], layout->precision, 0,
                                            count, column, error));
        for (int64_t row = count; row < count + STARLING_GROUP_PADDING; row++)
            memcpy(column + row * bytes, column + (count - 1) * bytes, (size_t)bytes);
    }
    return 0;
}

int64_t groups_after_work(const Groups *groups, int64_t work)
{
    int64_t low = 0, high = groups->count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (groups_work_before(groups, middle) < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t groups_hash(const Groups *groups, const Dataset *rows)
{
    const uint64_t hash =
        hash_bytes(0, groups->starts, ((size_t)groups->count + 1) * sizeof(int64_t));
    return groups->group_of
               ? hash_bytes(hash, groups->group_of, (size_t)dataset_rows(rows) * sizeof(int32_t))
               : hash;
}

void groups_free(Groups *groups)
{
    allocations_free(&groups->memory);
    memset(groups, 0, sizeof *groups);
}
