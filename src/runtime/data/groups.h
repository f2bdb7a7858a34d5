/* The rows of `each` in the host's memory, one problem's group after another. */
#ifndef STARLING_RUNTIME_DATA_GROUPS_H
#define STARLING_RUNTIME_DATA_GROUPS_H

#include "backend/readers.h"
#include "data/dataset_each.h"

enum { MOST_PROBLEMS = 1 << 30, LONGEST_GROUP = 1 << 24, WIDEST_GROUP_ROW = 1 << 16 };

typedef struct Groups {
    int64_t count;
    int rank; /* this and the next are of the problems, as an array */
    int64_t shape[MOST_ROW_AXES];
    int64_t *starts; /* each group's first row, and then the number of rows */
    int64_t longest;

    /* With `each.by`: the groups' numbers or texts, which rise. Otherwise it has no name. */
    starling_named_array labels;
    int32_t *group_of; /* by selected row; -1 for one that is dropped */

    /* By field of Row. STARLING_GROUP_PADDING copies of its last row follow each column. */
    char *columns[STARLING_MOST_COLUMNS];
    bool is_common[STARLING_MOST_COLUMNS]; /* it has the rows of one group, which all have */

    Allocations memory;
} Groups;

/* Finds the groups of the selected `rows`, but reads no column of the cost. Start from {0}, and
 * free the groups even if this fails. */
int groups_find(Groups *groups, Dataset *rows, const Cost *cost, const Layout *layout,
                starling_error *error);

/* Warns of groups whose texts may be two spellings of one name. */
int groups_warn(const Groups *groups, Text *warnings, starling_error *error);

/* Then reads the columns of the cost. */
int groups_read(Groups *groups, Dataset *rows, const Layout *layout, starling_error *error);

/* A hash of which rows each group has. */
uint64_t groups_hash(const Groups *groups, const Dataset *rows);

/* A measure of the work before a `group`: the rows, and one for each group. */
static inline int64_t groups_work_before(const Groups *groups, int64_t group)
{
    return groups->starts[group] + group;
}

/* The first group with at least so much `work` before it, or else their count. */
int64_t groups_after_work(const Groups *groups, int64_t work);

/* The rows that a column holds, without its padding. */
static inline int64_t groups_column_rows(const Groups *groups, int field)
{
    return groups->is_common[field] ? groups->longest : groups->starts[groups->count];
}

void groups_free(Groups *groups);

#endif
