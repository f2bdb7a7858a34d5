/* For each column of a Dataset, one of int32_t that numbers its groups from 0, in the order of
 * their keys. It counts only the groups that have a selected row. Its unselected rows are numbered
 * among all the groups, with -1 where there is no value. */
#ifndef STARLING_DATA_DATASET_GROUPS_H
#define STARLING_DATA_DATASET_GROUPS_H

#include "data/group_keys.h"

enum { MOST_PER_GROUPS = 100000 };

/* The number of that column for the column `by`, or -1 if that is not one stored number or text in
 * a row. */
int dataset_group_column(const Dataset *dataset, int by);

/* The keys of a group `column` that is prepared. */
const GroupKeys *dataset_group_keys(const Dataset *dataset, int column);

/* Whether the group with this `key` has a selected row. */
bool dataset_group_is_selected(const Dataset *dataset, int column, int64_t key);

/* The number of the group of a selected `row`, once the column has been prepared. */
int dataset_group_of_row(const Dataset *dataset, int column, int64_t row);

#endif
