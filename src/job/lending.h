/* What a caller has lent to a job. */
#ifndef STARLING_JOB_LENDING_H
#define STARLING_JOB_LENDING_H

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

/* What a member of `rows` or `tables` stands for, or NULL if it is not lent. */
const LentArray *job_lent_array(const starling_job *job, bool is_table, const cJSON *node);

/* NULL unless `cost.plugin` is the caller's. */
const starling_plugin *job_lent_plugin(const starling_job *job);

void job_free_lent(starling_job *job);

#endif
