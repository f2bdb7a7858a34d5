/* A part of some work. */
#ifndef STARLING_EVAL_RANGE_H
#define STARLING_EVAL_RANGE_H

#include <stdint.h>

/* The items first to first + count - 1. */
typedef struct Range {
    int64_t first, count;
} Range;

#endif
