/* Loads that tell the caller how far they are. The work runs on a thread of its own, so that the
 * progress function is still called on the caller's. */
#ifndef STARLING_RUNTIME_DATA_LOADING_H
#define STARLING_RUNTIME_DATA_LOADING_H

#include "backend/readers.h"
#include "runtime/deployment.h"

/* One step of a load. */
typedef struct LoadStep {
    Deployment *deployment;
    int (*work)(struct LoadStep *step, starling_error *error);
    const CostTable *table; /* that it reads; NULL for the rows */
    int64_t bytes;          /* that it will put on the devices; 0 if that is not known */
    int copies;             /* how often each of those is read, if more than once */
    void *context;          /* for `work` */
    ReadMeter meter;        /* for `work` to put in its ColumnLoads */
} LoadStep;

/* Runs the step, and reports its progress to the pool's listener, which may stop it. The steps of
 * one load share a clock, `watched_seconds`; set that to 0 first. No other rank takes part. */
int loading_run(LoadStep *step, starling_error *error);

/* The step that selects the deployment's rows. If they are not those on the devices, it evicts. */
int loading_select(Deployment *deployment, starling_error *error);

/* The step that calls dataset_prepare for the deployment's columns, which parses a text table. */
int loading_prepare(Deployment *deployment, starling_error *error);

#endif
