/* The two subsets of the rows that a search works on. Each is a sample and the pinned rows: those
 * that passes over all the rows have shown to matter by themselves. */
#ifndef STARLING_SEARCH_SAMPLING_WORKING_SET_H
#define STARLING_SEARCH_SAMPLING_WORKING_SET_H

#include "eval/evaluator.h"
#include "model/codec.h"

typedef struct Pins {
    int64_t *rows; /* the oldest first */
    int count;
} Pins;

typedef struct WorkingSet {
    Evaluator *evaluator;
    uint64_t seed;
    int64_t capacity;
    int64_t sample;      /* of the small subset */
    int64_t searches;    /* for rows to pin, so far */
    Pins pins[ROW_SETS]; /* as each subset has them. The large one always has the latest */
    bool has_focus;
    void *focus; /* of the large subset */
    SubsetFacts facts[ROW_SETS];
    int64_t *found, *sorted; /* scratch */
} WorkingSet;

/* The rows in a first sample that can tell the cost's variables, or 0 if there is no room for one.
 */
int64_t working_set_first_sample(const Evaluator *evaluator);

/* Takes its arrays from `memory`, and draws nothing yet. */
int working_set_open(WorkingSet *set, Evaluator *evaluator, uint64_t seed, Allocations *memory,
                     starling_error *error);

/* Draws both subsets, with the pins that each has. */
int working_set_draw(WorkingSet *set, starling_error *error);

/* Looks for rows as a RowQuery does, and pins them in the large subset. Sets whether any `is_new`.
 */
int working_set_pin(WorkingSet *set, Influence influence, const void *points, bool *is_new,
                    starling_error *error);

/* The most rows that working_set_pin_changed takes. */
int working_set_pinnable(const WorkingSet *set);

/* The same for all the rows whose value in `total` differs between two points. If they `are_many`,
 * it pins none. */
int working_set_pin_changed(WorkingSet *set, int total, const void *points, bool *is_new,
                            bool *are_many, starling_error *error);

/* Gives the large subset a new focus, or with NULL none. */
int working_set_focus(WorkingSet *set, const void *point, starling_error *error);

/* Whether the small subset lacks some pins. */
bool working_set_is_behind(const WorkingSet *set);

/* Gives it those, and draws the subsets anew. */
int working_set_catch_up(WorkingSet *set, starling_error *error);

/* Makes the samples larger, from their next drawing on. False if there is no room. */
bool working_set_grow(WorkingSet *set);

/* A reader draws nothing. */
void working_set_serialize(WorkingSet *set, Codec *codec);

#endif
