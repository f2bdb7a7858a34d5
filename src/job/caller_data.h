/* The arrays and the plugin that a caller has lent to a job from its own memory. */
#ifndef STARLING_JOB_CALLER_DATA_H
#define STARLING_JOB_CALLER_DATA_H

#include "data/array/caller_array.h"
#include "job/job.h"

struct LentArray {
    LentArray *next;
    const char *name; /* within `key` */
    bool is_table;
    CallerArray checked;
    uint64_t serial; /* differs for every loan, since the numbers may have changed in between */
    char key[];
};

/* The array that `node`, a member of `tables` if `is_table` and else of `rows`, stands for. NULL if
 * it is not lent. */
const LentArray *job_lent_array(const starling_job *job, bool is_table, const cJSON *node);

/* The caller's plugin, or NULL if `cost.plugin` is absent or names a file. */
const starling_plugin *job_lent_plugin(const starling_job *job);

/* Frees the job's records of lent arrays, when the job is freed. The numbers stay the caller's. */
void job_free_lent(starling_job *job);

#endif
