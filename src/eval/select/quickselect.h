/* Hoare's selection. */
#ifndef STARLING_EVAL_SELECT_QUICKSELECT_H
#define STARLING_EVAL_SELECT_QUICKSELECT_H

#include <stdint.h>

/* Moves the `rank` highest of `count` keys to the front, the lowest of them last. */
void select_highest(int64_t *keys, int64_t count, int64_t rank);

#endif
