/* Queries about an open Dataset's columns and rows. */
#include "data/dataset_internal.h"

#include "data/text/record.h"

int dataset_column_count(const Dataset *dataset)
{
    return dataset->count;
}

const Column *dataset_column(const Dataset *dataset, int number)
{
    return &dataset->columns[number].type;
}

int dataset_find(const Dataset *dataset, const char *name)
{
    int found = names_find(&dataset->names, name), matches = 0;
    if (found >= 0)
        return found;
    for (int i = 0; *name && i < dataset->count; i++) {
        const DatasetColumn *column = &dataset->columns[i];
        if (column->header && same_but_for_case(column->header, name)) {
            matches++;
            found = i;
        }
    }
    return matches == 1 ? found : -1;
}

const char *dataset_hint(const Dataset *dataset)
{
    return text_string(&dataset->hint);
}

int64_t dataset_rows(const Dataset *dataset)
{
    return dataset->stated_rows ? dataset->stated_rows : rows_of(reference_file(dataset));
}

bool dataset_is_counted(const Dataset *dataset)
{
    return dataset->stated_rows || is_counted(reference_file(dataset));
}
