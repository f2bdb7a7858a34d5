/* A search whose swarm is on the host and whose batches go to the pool.
 *
 * Coarse to fine, the swarm sees a sample of the rows, and every so often its leader is evaluated
 * on all of them. Only such costs are reported. When the sample and the whole no longer agree on
 * how much the leader has gained, the swarm is fitting the sample's noise, and the sample grows. */
#ifndef STARLING_SEARCH_HOSTED_H
#define STARLING_SEARCH_HOSTED_H

#include "methods/plain_pso.h"
#include "search/search.h"
#include "search/state.h"

typedef struct Hosted {
    Problem *problem;
    const SearchOptions *options;
    bool is_plain; /* it has the swarm, and not the multistart */
    Swarm swarm;
    Multistart multistart;
    int64_t evaluations;

    int64_t sample_rows; /* 0 once the swarm sees all the rows */
    int64_t next_check;  /* an iteration; -1 if the sample is about to grow */
    Score checked_on_sample, checked;
} Hosted;

/* Close the search even if this fails. */
int hosted_open(Hosted *hosted, Problem *problem, const SwarmPlan *plan,
                const SearchOptions *options, starling_error *error);
void hosted_close(Hosted *hosted);

/* One iteration. */
int hosted_advance(Hosted *hosted, Burst *burst, starling_error *error);

/* Ends the sampling: evaluates the leader, or all best points of a plain swarm, on all the rows. */
int hosted_refine(Hosted *hosted, Burst *burst, starling_error *error);

/* Whether the next iteration could go otherwise with a larger stop.evaluations. */
bool hosted_feels_budget(const Hosted *hosted);

/* Between two iterations. A reader's search was just opened, and every rank takes part in reading.
 */
int hosted_serialize(Hosted *hosted, Codec *codec, starling_error *error);

/* Fills what a burst says of the next iteration, without making one. */
void hosted_look_ahead(const Hosted *hosted, Burst *burst);

/* Adds the runs and the standard errors, where there are any. */
int hosted_conclude(Hosted *hosted, Outcome *outcome, starling_error *error);

#endif
