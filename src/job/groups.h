/* The variables that have a value `per` group of a column. */
#ifndef STARLING_JOB_GROUPS_H
#define STARLING_JOB_GROUPS_H

#include "job/job.h"

/* The groups that a job's variables are to have. */
typedef struct GroupSource {
    Dataset *rows;    /* NULL if there are none */
    bool is_selected; /* the rows' selection is the job's, so the groups with no row in it are left
                         out */
} GroupSource;

/* If the job's `item` has "per", makes `variable` a vector with the groups of that column. */
int job_read_groups(const cJSON *item, GroupSource source, Variable *variable, Cost *cost,
                    starling_error *error);

/* Fills the cost's variables and bounds from the job's `variables`. */
int job_variables(const cJSON *list, GroupSource groups, Precision precision, Cost *cost,
                  starling_error *error);

/* For a cost that has been read with all the groups: selects its rows, and reads its variables
 * again with the groups that are left. Does nothing to a cost with no such variable. */
int job_select_groups(const starling_job *job, const cJSON *list, Dataset *rows,
                      Precision precision, Cost *cost, starling_error *error);

#endif
