/* What the islands have shown of one run's best point, by which the default stop goes. */
#ifndef STARLING_SEARCH_SOLVERS_ISLAND_EVIDENCE_H
#define STARLING_SEARCH_SOLVERS_ISLAND_EVIDENCE_H

#include "search/solvers/multistart_state.h"

/* The counts hold while the run's best point stays at this optimum. */
typedef struct IslandEvidence {
    Score score;
    double *position;
    int epochs;   /* that the run has taken part in */
    int found_at; /* how many of those it had had when it came there */
    int agreeing; /* the most independent islands that were there after one epoch */
} IslandEvidence;

/* Writes the snapped positions in the box of an evaluated `point`. */
void island_locate(const Multistart *host, const void *point, double *position);

/* Whether the first score is not behind the second by more than rounding might explain. */
bool island_scores_agree(const Multistart *host, Score worse, Score better);

/* Follows the run's best point, and returns whether that has gone to another optimum. */
bool evidence_review(IslandEvidence *evidence, const Multistart *host, const Run *run);

/* Whether an island has ended at the optimum. */
bool evidence_is_at(const IslandEvidence *evidence, const Multistart *host, const Island *island);

/* Whether so many islands agree that the host's own searches need not. */
bool evidence_confirms(const IslandEvidence *evidence);

/* Whether the optimum has stood for enough epochs. The host's `findings` may make those fewer. */
bool evidence_has_stood(const IslandEvidence *evidence, MethodFindings findings);

void evidence_serialize(IslandEvidence *evidence, const Multistart *host, Codec *codec);

#endif
