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

int64_t dataset_rows(const Dataset *dataset)
{
    return dataset->stated_rows ? dataset->stated_rows : rows_of(reference_file(dataset));
}

bool dataset_is_counted(const Dataset *dataset)
{
    return dataset->stated_rows || is_counted(reference_file(dataset));
}
