/* The groups of a column: its different numbers or texts, among all of its rows. */
#ifndef STARLING_DATA_GROUP_KEYS_H
#define STARLING_DATA_GROUP_KEYS_H

#include "base/allocations.h"
#include "data/dataset.h"

enum { MOST_GROUPS = 1 << 30 };

typedef struct GroupKeys {
    int64_t count;
    starling_named_array labels; /* the numbers or texts, which rise. Its shape is not set */
    int32_t *of_row;             /* by unselected row; -1 for one with no value */
} GroupKeys;

/* Reads the keys of the dataset's column `by`, into arrays from `memory`. */
int group_keys_read(Dataset *rows, int by, GroupKeys *keys, Allocations *memory,
                    starling_error *error);

/* Fails for a selected `row` with no value in the column `name`. */
int group_keys_refuse_missing(const char *name, int64_t row, starling_error *error);

/* Appends to `text` the number or the text of a `group`. */
void group_keys_add_label(const GroupKeys *keys, int64_t group, Text *text);

/* Warns of the first two of the `groups` whose `labels` may be two spellings of one name. `key` is
 * that of the job which made them groups. */
int group_keys_warn(const char *const *labels, int64_t groups, const char *key, Text *warnings,
                    starling_error *error);

#endif
