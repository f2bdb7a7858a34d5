/* The epochs of a search with islands: which kind comes next, what each island starts from, and
 * what they have found. The islands go to the runs in turn, and each knows only its own run's best
 * point.
 *
 * Swarms are new in every epoch. Hop islands go on until they stop gaining. One in four of either
 * kind starts from its run's best point, and the others are independent. */
#ifndef STARLING_SEARCH_SOLVERS_ISLAND_EPOCHS_H
#define STARLING_SEARCH_SOLVERS_ISLAND_EPOCHS_H

#include "search/solvers/island_evidence.h"

typedef struct IslandGroup {
    char *islands;
    int count; /* in the latest epoch of this kind */
    int epochs;
    Score best; /* of an independent island */
} IslandGroup;

/* What the islands have done for one run. */
typedef struct RunIslands {
    IslandEvidence evidence;
    bool takes_part;      /* in the epoch under way; the caller sets this */
    const Island *winner; /* of that epoch, or NULL if no island has a finite cost */
} RunIslands;

typedef struct IslandEpochs {
    Multistart *host;
    RepairRules rules;
    IslandGroup groups[ISLAND_KINDS];
    RunIslands *runs;
} IslandEpochs;

/* Takes its arrays from the host's memory. */
int island_epochs_open(IslandEpochs *epochs, Multistart *host, starling_error *error);

/* The next epoch as it is without a budget, and the most evaluations in one of its steps. */
Epoch island_epochs_next(const IslandEpochs *epochs);
int64_t island_epochs_step_evaluations(const IslandEpochs *epochs, const Epoch *epoch);

/* Writes the islands that it starts with. */
void island_epochs_prepare(IslandEpochs *epochs, const Epoch *epoch);

/* Takes an epoch that is done. It sets the winners, and counts the work for the runs and the burst.
 */
void island_epochs_take(IslandEpochs *epochs, const Epoch *epoch, Burst *burst);

/* Adds that epoch to the evidence of a run that took part, once the run has been given its winner.
 */
void island_epochs_judge(const IslandEpochs *epochs, const Epoch *epoch, int run);

void island_epochs_serialize(IslandEpochs *epochs, Codec *codec);

#endif
