#include "methods/auto/incumbent.h"

#include "base/number.h"
#include "tasks/polish/plateau_test.h"

#include <string.h>

/* A search settles once it has gone without a gain for as long as it took to get there, and for so
 * many evaluations a coordinate. That is fewest if nearly all of MANY independent attempts agree,
 * and none if all do where many more polishes are made than anything else. */
enum { LEAST_IDLE = 3000, MANY = 8, SEVERAL = 5, SOME = 3, MOST_COUNTED_COORDINATES = 50 };
enum {
    IDLE_IF_MOST_AGREE = 300,
    IDLE_IF_SEVERAL_AGREE = 1000,
    IDLE_IF_SOME_AGREE = 3000,
    IDLE_OTHERWISE = 12000
};

/* On a sample, where evaluations take little time, if the attempts end at many optima. */
enum { LEAST_IDLE_AMONG_OPTIMA = 32000 };

/* Two points are at one optimum if their costs are this close, relatively, or both as good as 0; or
 * if their positions are near. */
static const double SAME_COST = 1e-9, NO_COST = 1e-20;

Incumbent incumbent_begin(const UnitBox *box, Allocations *memory)
{
    const size_t n = (size_t)box->dimension;
    return (Incumbent){NO_SCORE,
                       calloc_in(memory, n, sizeof(double)),
                       .reference = NO_SCORE,
                       .is_flat = calloc_in(memory, n, sizeof(bool)),
                       .optimum_score = NO_SCORE,
                       .optimum = calloc_in(memory, n, sizeof(double)),
                       .optima = calloc_in(memory, MOST_OPTIMA * n, sizeof(double))};
}

void incumbent_offer(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt)
{
    if (!score_better(attempt->best, incumbent->score))
        return;
    incumbent->score = attempt->best;
    incumbent->origin = attempt->origin;
    incumbent->is_from_polish = attempt->stage != EXPLORING;
    memcpy(incumbent->point, attempt->best_point, (size_t)box->dimension * sizeof(double));
}

static bool is_within_rounding(const UnitBox *box, Score worse, Score better)
{
    return fabs(score_gap(worse, better)) <=
               fmax(SAME_COST, 16 * box->noise) * score_size(better) &&
           (worse.violation > 0) == (better.violation > 0);
}

static bool is_within_resolution(const UnitBox *box, Score worse, Score better)
{
    return is_within_rounding(box, worse, better) ||
           (worse.violation == 0 && better.violation == 0 &&
            fabs(worse.cost - better.cost) <= box->accuracy.resolution);
}

/* Costs near 0 have no digits to compare. They are the same if they are nothing beside the first.
 */
static bool has_same_cost(const Incumbent *incumbent, const UnitBox *box, Score score)
{
    const double nothing = NO_COST * fmin(incumbent->first_size, 1);
    return is_within_resolution(box, score, incumbent->score) ||
           (score.violation == incumbent->score.violation && score_size(score) < nothing &&
            score_size(incumbent->score) < nothing);
}

static bool is_at_incumbent(const Incumbent *incumbent, const UnitBox *box, const double *point,
                            Score score)
{
    return score.cost < INFINITY && (score.violation > 0) == (incumbent->score.violation > 0) &&
           (unit_are_near(box, point, incumbent->point) || has_same_cost(incumbent, box, score));
}

/* A slight gain counts if it is far from the optimum so far, since a plateau may be ending there.
 */
bool incumbent_review(Incumbent *incumbent, const UnitBox *box, int64_t evaluations)
{
    const Score before = incumbent->reference, now = incumbent->score;
    if (!score_better(now, before) || score_gap(before, now) <= 16 * box->noise * score_size(now) ||
        (before.violation == 0 && score_gap(before, now) <= box->accuracy.resolution))
        return false;
    const bool has_moved = !unit_are_near(box, incumbent->optimum, incumbent->point);
    if (is_within_rounding(box, before, now) && !has_moved)
        return false;
    if (before.violation > 0)
        incumbent->first_size = score_size(now);
    incumbent->reference = now;
    incumbent->improved_at = evaluations;
    incumbent->is_polished = false;
    incumbent->matching *= has_same_cost(incumbent, box, before);
    if (!is_at_incumbent(incumbent, box, incumbent->optimum, incumbent->optimum_score)) {
        incumbent->finder = incumbent->origin.serial;
        incumbent->agreeing = incumbent->matching = 0;
    } else if (!has_moved) {
        return true;
    }
    incumbent->optimum_score = now;
    memcpy(incumbent->optimum, incumbent->point, (size_t)box->dimension * sizeof(double));
    incumbent->is_tested = false;
    return true;
}

/* An end that is like a kept one can only replace that, and any other the worst. */
static void keep_optimum(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt)
{
    const ptrdiff_t n = box->dimension;
    Score *scores = incumbent->optimum_scores;
    int place = 0, worst = 0;
    for (; place < incumbent->optimum_count &&
           !is_within_rounding(box, attempt->best, scores[place]) &&
           fabs(score_gap(attempt->best, scores[place])) > box->accuracy.resolution / 10 &&
           !unit_are_near(box, attempt->best_point, incumbent->optima + place * n);
         place++)
        worst = score_better(scores[worst], scores[place]) ? place : worst;
    place = place < MOST_OPTIMA ? place : worst;
    if (place == incumbent->optimum_count)
        incumbent->optimum_count++;
    else if (!score_better(attempt->best, scores[place]))
        return;
    scores[place] = attempt->best;
    memcpy(incumbent->optima + place * n, attempt->best_point, (size_t)n * sizeof(double));
}

void incumbent_take_end(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt)
{
    incumbent->is_polished |=
        attempt->best.cost < INFINITY && is_within_resolution(box, attempt->best, incumbent->score);
    if (box->accuracy.fidelity == FIDELITY_COARSE && attempt->best.cost < INFINITY)
        keep_optimum(incumbent, box, attempt);
    if (!attempt->is_independent)
        return;
    incumbent->searches++;
    const bool is_within_doubt =
        attempt->best.violation == 0 && attempt->best.cost - incumbent->score.cost < attempt->doubt;
    if (attempt->origin.serial == incumbent->finder ||
        !(is_within_doubt || is_at_incumbent(incumbent, box, attempt->best_point, attempt->best)))
        return;
    incumbent->agreeing++;
    incumbent->matching += is_within_doubt || has_same_cost(incumbent, box, attempt->best);
}

void incumbent_take_test(Incumbent *incumbent, const UnitBox *box, const Attempt *attempt)
{
    if (!is_at_incumbent(incumbent, box, attempt->base, attempt->base_score))
        return;
    incumbent->is_tested = true;
    for (int i = 0; i < box->dimension; i++)
        incumbent->is_flat[i] = plateau_test_is_flat(attempt->task, attempt->box, i);
}

bool incumbent_is_on_plateau(const Incumbent *incumbent, const UnitBox *box)
{
    return incumbent->is_tested && memchr(incumbent->is_flat, true, (size_t)box->dimension);
}

bool incumbent_do_most_agree(const Incumbent *incumbent)
{
    return incumbent->agreeing >= SOME && 4 * incumbent->agreeing >= 3 * incumbent->searches;
}

/* Many searches of a fit run into the same bound, though the bounds are seldom meant to hold it. */
bool incumbent_is_doubtful(const Incumbent *incumbent, const Space *space)
{
    for (int i = 0; space->fits && i < space->box->dimension; i++)
        if (!space->box->coordinates[i].periodic &&
            (incumbent->point[i] == 0 || incumbent->point[i] == 1))
            return true;
    return incumbent_is_on_plateau(incumbent, space->box);
}

bool incumbent_has_settled(const Incumbent *incumbent, const Space *space, int64_t evaluations)
{
    const bool do_most_agree = incumbent->matching >= MANY && incumbent_do_most_agree(incumbent);
    const bool do_all_agree = do_most_agree && incumbent->matching + 1 >= incumbent->searches &&
                              space_favours_polishes(space);
    const int64_t each =
        incumbent_is_doubtful(incumbent, space) || incumbent->agreeing < SOME ? IDLE_OTHERWISE
        : do_all_agree                                                        ? 0
        : do_most_agree                                                       ? IDLE_IF_MOST_AGREE
        : incumbent->matching >= SEVERAL && space_favours_polishes(space) ? IDLE_IF_SEVERAL_AGREE
                                                                          : IDLE_IF_SOME_AGREE;
    const bool is_on_sample = space->box->accuracy.fidelity == FIDELITY_COARSE;
    const int64_t needed =
        larger(each * (smaller(space->box->dimension, MOST_COUNTED_COORDINATES) + 1),
               is_on_sample && !do_most_agree ? LEAST_IDLE_AMONG_OPTIMA : 0);
    return (incumbent->score.cost == INFINITY ||
            (incumbent->is_polished && incumbent->is_tested)) &&
           evaluations - incumbent->improved_at >=
               larger(larger(incumbent->improved_at, needed), LEAST_IDLE);
}

void incumbent_serialize(Incumbent *incumbent, const UnitBox *box, Codec *codec)
{
    const size_t n = (size_t)box->dimension;
    codec_scores(codec, &incumbent->score, 1);
    codec_positions(codec, incumbent->point, n);
    activity_serialize(&incumbent->origin.activity, codec);
    codec_word(codec, &incumbent->origin.serial);
    codec_scores(codec, &incumbent->reference, 1);
    codec_doubles(codec, &incumbent->first_size, 1);
    codec_count(codec, &incumbent->improved_at, MOST_COUNTED);
    codec_flag(codec, &incumbent->is_from_polish);
    codec_flag(codec, &incumbent->is_polished);
    codec_flag(codec, &incumbent->is_tested);
    for (size_t i = 0; incumbent->is_tested && i < n; i++)
        codec_flag(codec, &incumbent->is_flat[i]);
    codec_scores(codec, &incumbent->optimum_score, 1);
    codec_positions(codec, incumbent->optimum, n);
    codec_word(codec, &incumbent->finder);
    codec_count(codec, &incumbent->searches, MOST_COUNTED);
    codec_count(codec, &incumbent->agreeing, MOST_COUNTED);
    codec_count(codec, &incumbent->matching, MOST_COUNTED);
    if (box->accuracy.fidelity != FIDELITY_COARSE)
        return;
    codec_int(codec, &incumbent->optimum_count, MOST_OPTIMA);
    codec_scores(codec, incumbent->optimum_scores, (size_t)incumbent->optimum_count);
    codec_positions(codec, incumbent->optima, (size_t)incumbent->optimum_count * n);
}
