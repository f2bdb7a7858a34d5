/* How a job wants to search: its `swarm`, `stop` and `output`. */
#ifndef STARLING_SEARCH_OPTIONS_H
#define STARLING_SEARCH_OPTIONS_H

#include "methods/method.h"
#include "search/stop.h"

typedef enum Output {
    OUTPUT_HISTORY,
    OUTPUT_CHECKPOINT,
    OUTPUT_REPORT,
    OUTPUT_ARRAYS,
    OUTPUT_FRONT,
    OUTPUTS
} Output;

/* "output.history" and so on. */
extern const char *const OUTPUT_KEYS[OUTPUTS];

/* swarm.coarse_to_fine. Without it, the method and the number of rows decide. */
typedef enum Sampling { SAMPLING_OFF, SAMPLING_ON, SAMPLING_BY_DEFAULT } Sampling;

typedef struct SearchOptions {
    const Method *method;
    int size, runs; /* the size is that of each run */
    bool has_size;  /* from the job, which then gets whole iterations as batches */
    unsigned long long seed;
    PsoParameters pso;
    double *starts; /* points of `start_dimension` values, one after another */
    int start_count, start_dimension;
    double equality_tolerance; /* 0 for the precision's own */
    bool prune;
    bool forgoes_islands; /* a benchmark times the iterations alone */
    Sampling sampling;
    int parallel;  /* as the cost has it */
    int lookahead; /* as in MethodSetup */

    StopRules stop;
    StopRules stop_each;           /* with `each`, those for one problem */
    bool stops_itself;             /* the job has no `stop`, so the method's own rule applies too */
    const starling_limits *limits; /* the caller's further rules, or NULL */

    char *outputs[OUTPUTS]; /* paths, or NULL */
    double interval_level;  /* output.intervals, or 0 */
    double checkpoint_seconds;
    bool resumes;
    bool has_seed, has_schedule_length; /* from the job; otherwise a checkpoint's are taken */
} SearchOptions;

/* The evaluations in an iteration of all the runs. */
static inline int64_t batch_size(const SearchOptions *options)
{
    return (int64_t)options->size * options->runs;
}

/* The most points in a request, with those that are upcoming. */
static inline int64_t request_capacity(const SearchOptions *options)
{
    return batch_size(options) + (int64_t)options->lookahead * options->runs;
}

#endif
