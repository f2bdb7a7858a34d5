/* The `auto` method: a portfolio of rotated PSO with growing restarts, coordinate search, and local
 * polishes by L-BFGS or Levenberg-Marquardt, which share each batch in fixed proportions. Its points
 * depend on its setup and on the costs that it is told, and never on a budget.
 *
 * method.c makes a Method of these functions, and methods/method.h describes their arguments. */
#ifndef STARLING_METHODS_AUTO_AUTO_H
#define STARLING_METHODS_AUTO_AUTO_H

#include "methods/method.h"

enum { AUTO_DEFAULT_SIZE = 128 };

typedef struct Auto Auto;

/* A size of 0 is AUTO_DEFAULT_SIZE. Close the search even if this fails. */
int auto_open(const MethodSetup *setup, Auto **opened, starling_error *error);
void auto_close(Auto *search);

/* If `most` cuts a batch short, the next batch is the rest of it. After a failure, only close. */
int auto_ask(Auto *search, int64_t most, MethodBatch *batch, starling_error *error);
void auto_tell(Auto *search, const MethodBatch *batch);

/* The default stop rule: the best score has not improved for long enough. */
bool auto_settled(const Auto *search);

/* The particles in the first swarm, for a box of `dimension` coordinates. */
int auto_first_swarm_size(int dimension);

/* Call it once a batch that was not cut short has been told. A reader's `starts` may be NULL. */
int auto_serialize(Auto *search, Codec *codec, starling_error *error);

#endif
