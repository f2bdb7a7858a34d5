/* The sizes of a problem's islands. They follow from the cost and from the model of the card, and
 * not from how many devices there are. */
#ifndef STARLING_EVAL_ISLANDS_LAYOUT_H
#define STARLING_EVAL_ISLANDS_LAYOUT_H

#include "compile/source.h"

/* Whether islands can search a cost, if it has few enough rows. */
bool islands_suit(const Layout *layout);

/* Writes those of such a cost, for a card with so many `multiprocessors`. */
int islands_lay_out(const Cost *cost, const GeneratedSource *generated, int multiprocessors,
                    IslandLayout *islands, starling_error *error);

int64_t bytes_of_island(const Layout *layout);

#endif
