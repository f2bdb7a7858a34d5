/* Queries about an open Dataset's columns and rows. */
#include "data/dataset_internal.h"

int dataset_column_count(const Dataset *dataset)
{
    return dataset->count;
}

const Column *dataset_column(const Dataset *dataset, int number)
{
    return &dataset->columns[number].type;
}

bool dataset_are_aliases(const Dataset *dataset, int first, int second)
{
    const DatasetColumn *a = &dataset->columns[first], *b = &dataset->columns[second];
    return first != second && (a->is_other_name || b->is_other_name) && a->file == b->file &&
           a->index == b->index && a->has_codes == b->has_codes &&
           a->numbers_groups == b->numbers_groups;
}

int dataset_column_limit(const Dataset *dataset)
{
    return dataset->has_codes ? 3 * dataset->count : dataset->count;
}

int64_t dataset_unselected_rows(const Dataset *dataset)
{
    return dataset->stated_rows ? dataset->stated_rows : rows_of(reference_file(dataset));
}

int64_t dataset_rows(const Dataset *dataset)
{
    const RowMask *selected = &dataset->selection.rows;
    return selected->words ? selected->count : dataset_unselected_rows(dataset);
}

const Selection *dataset_selection(const Dataset *dataset)
{
    return &dataset->selection;
}

bool dataset_is_counted(const Dataset *dataset)
{
    return dataset->stated_rows || is_counted(reference_file(dataset));
}
