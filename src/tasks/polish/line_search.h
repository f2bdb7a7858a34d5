/* A line search by quadratic interpolation, which can try several lengths at once. */
#ifndef STARLING_TASKS_POLISH_LINE_SEARCH_H
#define STARLING_TASKS_POLISH_LINE_SEARCH_H

#include "tasks/task.h"

enum { MOST_LENGTHS = 6 };

typedef struct LineSearch {
    Score start, best;  /* merits */
    double slope;       /* of the merit's cost at the start, for a length of 1 */
    double length;      /* around which the next trials lie */
    double best_length; /* 0 until a trial has beaten the start */
    int tries;
    bool may_extend; /* beyond a length of 1 */
} LineSearch;

LineSearch line_search_begin(Score merit, double slope, bool may_extend);

/* The length of one of the trials that are made at once. The first is `length`. */
double line_search_length(const LineSearch *line, int trial);

/* Takes the merits of `count` trials. Returns the one that is the best so far, or -1. */
int line_search_take(LineSearch *line, const Score *merits, int count);

/* Whether the best has gained a fair share of what the slope promised. */
bool line_search_has_gained(const LineSearch *line);

/* After those trials, chooses the next. False if none is worth making, for merits that are rounded
 * by the share `noise`. */
bool line_search_go_on(LineSearch *line, const Score *merits, int count, double noise);

void line_search_serialize(LineSearch *line, Codec *codec);

#endif
