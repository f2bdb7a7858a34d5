/* Pushes one place of a Pareto front outwards, by an evolution strategy on a single cost. Offspring
 * are slow to do that where the variables interact, or where an objective has creases as a maximum
 * has. */
#ifndef STARLING_METHODS_PARETO_REFINEMENT_H
#define STARLING_METHODS_PARETO_REFINEMENT_H

#include "methods/pareto/members.h"
#include "tasks/explore/evolution_strategy.h"

/* What the single cost seeks. Checkpoints store these numbers. */
typedef enum Aim {
    AIM_VOLUME = 0,  /* the most of a small box around one member */
    AIM_TANGENT = 1, /* the best rate at which an end's objective is traded for the others */
    AIM_END = 2      /* the least of that objective */
} Aim;

typedef struct FrontRefinement {
    Strategy strategy;
    bool serves_ends; /* and not the rest of the front */
    int size;         /* of a generation; 0 if it cannot be used */
    Score *scores;
    int64_t begun;
    bool is_active;
    Aim aim;
    int objective;   /* of an end */
    Extent extent;   /* the front's ranges, from the objectives of the member or the end */
    Score reference; /* the median when it last fell */
    int64_t reference_generation;
} FrontRefinement;

/* For batches of so many points, of which it takes a part. */
FrontRefinement front_refinement_open(const UnitBox *box, int batch_size, bool serves_ends,
                                      Allocations *memory);

/* Takes its next place and aim. The members must have a front. */
void front_refinement_begin(FrontRefinement *refinement, const Members *members,
                            RandomStream *stream);

/* Takes the objectives and the violations of a generation. It may then cease to be active. */
void front_refinement_advance(FrontRefinement *refinement, int m, const double *objectives,
                              const double *violations);

void front_refinement_serialize(FrontRefinement *refinement, int m, Codec *codec);

#endif
