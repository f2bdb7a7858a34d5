#include "data/dataset_groups.h"

#include "data/dataset_internal.h"

#include <stdlib.h>

struct GroupNumbers {
    GroupKeys keys;
    int32_t *by_key; /* -1 for a group with no selected row */
    Allocations memory;
};

void dataset_add_group_columns(Dataset *dataset)
{
    for (int i = 0; i < dataset->count; i++) {
        const DatasetColumn *by = &dataset->columns[i];
        if (by->file && !by->type.rank && by->type.element != ELEMENT_COMPLEX)
            dataset->columns[2 * dataset->count + i] =
                (DatasetColumn){{by->type.name, ELEMENT_INT32, .has_fill = true, .fill = NO_LABEL},
                                by->file,
                                by->index,
                                .rows = by->rows,
                                .has_codes = true,
                                .numbers_groups = true};
    }
}

int dataset_group_column(const Dataset *dataset, int by)
{
    return dataset->columns[2 * dataset->count + by].file ? 2 * dataset->count + by : -1;
}

void groups_renumber(const Dataset *dataset, const DatasetColumn *column)
{
    const GroupNumbers *own = column->groups;
    const RowMask *selected = &dataset->selection.rows;
    for (int64_t key = 0; own && key < own->keys.count; key++)
        own->by_key[key] = selected->words ? -1 : 0;
    for (int64_t row = -1;
         own && selected->words && (row = row_mask_next(selected, row + 1)) < selected->rows;)
        if (own->keys.of_row[row] >= 0)
            own->by_key[own->keys.of_row[row]] = 0;
    for (int32_t key = 0, next = 0; own && key < own->keys.count; key++)
        own->by_key[key] = own->by_key[key] < 0 ? -1 : next++;
}

int groups_load(Dataset *dataset, DatasetColumn *column, starling_error *error)
{
    if (column->groups)
        return 0;
    GroupNumbers *own = column->groups = calloc(1, sizeof *own);
    const int by = (int)(column - dataset->columns) - 2 * dataset->count;
    int status =
        own ? group_keys_read(dataset, by, &own->keys, &own->memory, error) : NO_MEMORY(error);
    if (!status &&
        !(own->by_key = calloc_in(&own->memory, (size_t)own->keys.count + 1, sizeof *own->by_key)))
        status = NO_MEMORY(error);
    if (status)
        groups_unload(column);
    groups_renumber(dataset, column);
    return status;
}

void groups_unload(DatasetColumn *column)
{
    if (column->groups)
        allocations_free(&column->groups->memory);
    free(column->groups);
    column->groups = NULL;
}

const GroupKeys *dataset_group_keys(const Dataset *dataset, int column)
{
    return &dataset->columns[column].groups->keys;
}

bool dataset_group_is_selected(const Dataset *dataset, int column, int64_t key)
{
    return dataset->columns[column].groups->by_key[key] >= 0;
}

int dataset_group_of_row(const Dataset *dataset, int column, int64_t row)
{
    const GroupNumbers *own = dataset->columns[column].groups;
    return own->by_key[own->keys.of_row[row_mask_member(&dataset->selection.rows, row)]];
}

const int32_t *groups_of_rows(const DatasetColumn *column)
{
    return column->groups->keys.of_row;
}

int groups_number_rows(const Dataset *dataset, const DatasetColumn *column, int64_t first,
                       int64_t count, int32_t *rows, starling_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        if (rows[i] < 0)
            return group_keys_refuse_missing(
                column->type.name, row_mask_member(&dataset->selection.rows, first + i), error);
        rows[i] = column->groups->by_key[rows[i]];
    }
    return 0;
}
