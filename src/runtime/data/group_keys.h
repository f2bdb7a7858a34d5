/* The groups of `each.by`: the different numbers or texts of a column, among all of its rows. So a
 * group that `where` leaves with no rows is still listed. */
#ifndef STARLING_RUNTIME_DATA_GROUP_KEYS_H
#define STARLING_RUNTIME_DATA_GROUP_KEYS_H

#include "runtime/data/groups.h"

/* Sets the groups' `count`, `labels` and `group_of`. A selected row that lacks a key is refused,
 * unless the job `skips_missing`. */
int group_keys_read(Groups *groups, Dataset *rows, bool skips_missing, starling_error *error);

/* Warns of the first two groups whose texts may be two spellings of one name. */
int group_keys_warn(const Groups *groups, Text *warnings, starling_error *error);

#endif
