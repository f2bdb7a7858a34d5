/* The course of a search, whoever evaluates its points: the best so far, the history and the stop
 * rules. */
#ifndef STARLING_SEARCH_STATE_H
#define STARLING_SEARCH_STATE_H

#include "eval/resident_swarm.h"
#include "search/history.h"

typedef struct Course {
    const Layout *layout;
    const SearchOptions *options;
    Outcome *outcome;
    History history;
    Vigil vigil;
    const char *watched; /* what the vigil said last */
    void *leader;        /* the best point, in the layout's precision and pitch */
    double progress_seconds;
} Course;

/* Close the course and free the outcome even if this fails. The history is not opened yet. */
int course_open(Course *course, const Layout *layout, const SearchOptions *options,
                Outcome *outcome, starling_error *error);

void course_close(Course *course);

/* What a burst from `iteration` on is given. */
Burst course_burst(const Course *course, int64_t iteration, int64_t most_steps);

/* Takes a burst that ended `seconds` after the search began, and sets the outcome's `stop`. */
void course_take(Course *course, const Burst *burst, double seconds);

Standing course_standing(const Course *course, const Burst *burst);

/* Between two bursts. After reading, course_take with an empty burst applies the stop rules. */
void course_serialize(Course *course, Codec *codec);

/* Fills what a burst says of the next iteration. */
void burst_before_multistart(Burst *burst, const Multistart *multistart);

/* Fills what a burst finds from a multistart that has been told. */
void burst_of_multistart(Burst *burst, const Multistart *multistart);

#endif
