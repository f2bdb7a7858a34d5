/* The polish of one permutation, which is its whole box: a descent through three neighbourhoods in
 * turn. They reverse a stretch of the order, move one item, and exchange two. It ends where no such
 * move gains. */
#ifndef STARLING_TASKS_POLISH_PERMUTATION_SEARCH_H
#define STARLING_TASKS_POLISH_PERMUTATION_SEARCH_H

#include "tasks/task.h"

extern const TaskFunctions PERMUTATION_SEARCH;

/* Exchanges two neighbouring stretches of the order of `count` snapped positions: the places from
 * `first` to before `middle`, and those from there to before `end`. */
void permutation_exchange_stretches(int count, double *positions, int first, int middle, int end);

#endif
