/* Where each activity's attempts begin.
 *
 *   finish        the first points; later the best point's polish, its plateau test, and samples
 *   swarms        rotated PSO in the whole box, larger each time
 *   evolution     differential evolution, likewise
 *   coordinates   coordinate search, from the best point and from random ones in turn
 *   groups        finds the groups of interacting coordinates, then a population for each in turn
 *   restarts      a polish of a random point, or of one of the job's starts
 *   hops          a polish or a small swarm, a random way from the best point
 *   magnitudes    a polish or a small swarm at random orders of magnitude, in ranges with a focus
 */
#ifndef STARLING_METHODS_AUTO_STARTS_H
#define STARLING_METHODS_AUTO_STARTS_H

#include "methods/auto/state.h"

/* As many particles as take the memory of the attempts that usually run side by side. */
int starts_usual_particles(int dimension);

/* No task is larger. */
int starts_most_size(const Auto *search);

/* Whether the activity has anything to begin. */
bool starts_are_left(const Auto *search, Activity activity);

/* Makes its next attempt. Free that even if this fails. */
int starts_begin(Auto *search, Activity activity, Attempt **attempt, starling_error *error);

/* Makes an attempt that evaluates a point of a discrete space that has no record. There must be
 * one. */
int starts_begin_unvisited(Auto *search, Attempt **attempt, starling_error *error);

/* Now and then a swarm's best point is polished by an attempt that branches off. The swarm's own
 * attempt then forgets that point. */
bool starts_is_branch_due(const Auto *search, const Attempt *attempt);
int starts_branch(Auto *search, Attempt *swarm, Attempt **attempt, starling_error *error);

/* Gives an attempt whose task has ended its next one, or leaves it with none. */
int starts_go_on(Auto *search, Attempt *attempt, starling_error *error);

void starts_serialize(Starts *starts, const UnitBox *box, Codec *codec);

#endif
