/* The best point of an `auto` search, and the evidence that it is the answer: whether it is
 * polished, whether it lies on a plateau, and how many independent attempts have ended there. */
#ifndef STARLING_METHODS_AUTO_INCUMBENT_H
#define STARLING_METHODS_AUTO_INCUMBENT_H

#include "methods/auto/attempt.h"

enum { MOST_OPTIMA = 8 };

typedef struct Incumbent {
    Score score;
    double *point;
    Origin origin;
    bool is_from_polish;

    Score reference;     /* the score when it last improved by more than rounding */
    double first_size;   /* of the first such score that was feasible */
    int64_t improved_at; /* the search's evaluations at that time */
    bool is_polished, is_tested;
    bool *is_flat; /* by axis, once it is tested */

    /* The counts hold while the incumbent stays at this optimum. */
    Score optimum_score;
    double *optimum;
    uint64_t finder;            /* the serial of the attempt that first came there */
    int64_t searches, agreeing; /* independent attempts that have ended, and those of them there */
    int64_t
        matching; /* those of the last that have its cost too, which shows that polishes converge */

    /* While the costs are estimates: the best points at which attempts have ended. */
    int optimum_count;
    Score optimum_scores[MOST_OPTIMA];
    double *optima;
} Incumbent;

/* Takes its arrays from `memory`. */
Incumbent incumbent_begin(const UnitBox *box, Allocations *memory);

/* Takes an attempt's best point. */
void incumbent_offer(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt);

/* After a batch: whether it has improved by more than rounding. */
bool incumbent_review(Incumbent *incumbent, const UnitBox *box, int64_t evaluations);

/* Takes the end of an attempt, or of the plateau test that was its task. */
void incumbent_take_end(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt);
void incumbent_take_test(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt);

/* Whether the cost is known not to depend on some coordinate there. */
bool incumbent_is_on_plateau(const Incumbent *incumbent, const UnitBox *box);

/* Whether several independent attempts have ended there, and most that have ended at all. */
bool incumbent_do_most_agree(const Incumbent *incumbent);

/* Whether it is where many searches may agree though it is not the answer. */
bool incumbent_is_doubtful(const Incumbent *incumbent, const Space *space);

/* The default stop, for a search that has made so many evaluations. */
bool incumbent_has_settled(const Incumbent *incumbent, const Space *space, int64_t evaluations);

void incumbent_serialize(Incumbent *incumbent, const UnitBox *box, Codec *codec);

#endif
