/* Asks whether the small subset shows the cost as it is, about a run's best point.
 *
 * Once coverage.c has found no fault, the explorer's other optima are compared with its best, each
 * with the point half-way between them. If that is higher than both, they are in different basins.
 * Where all the rows show no such hill, and the subset's is as high as half the gap between the
 * two, the subset's basins are made by chance, and the true optimum may be none of them. If it has
 * several gaps wrong by much of their size, it cannot rank the basins, of which there may be many
 * more than are compared here. Neither holds with tails, whose pins suit only the points that they
 * were found at. */
#include "search/sampling/state.h"

enum { MOST_RIVALS = (MOST_CHECKED - 1) / 2, FAULTS_TO_GROW = 2 };

/* A rival is refined if all the rows put it behind by less than so many resolutions, and this share
 * of its gap on the subset, since its polish may have given up before its end. A polish of an
 * ordered total ends roughly. A rival that then ties on the subset is nearly always a mirror image
 * of the best, so it must be ahead by more than that. */
static const double RESOLUTIONS_TO_HOPE = 2, SHARE_OF_GAP = 0.25, RESOLUTIONS_AHEAD = 4;

/* The scratch points and their scores are the best, and then each rival and its half-way point. */
static int place_rivals(const RowSampling *sampling, const RunState *state)
{
    const Transform *transform = state->transform;
    const ptrdiff_t n = transform->dimension;
    const int count = (int)smaller(state->findings.optimum_count, MOST_RIVALS);
    const double *best = sampling_locate(sampling, transform, state->point);
    double *half_way = sampling->positions + transform->layout->dimension;
    sampling_point(sampling, 0, state->point);
    for (int i = 0; i < count; i++) {
        const double *rival = state->findings.optima + i * n;
        for (int axis = 0; axis < n; axis++) {
            const Coordinate *own = &transform->coordinates[axis];
            half_way[axis] =
                unit_confine(own, best[axis] + unit_offset(own, best[axis], rival[axis]) / 2);
        }
        transform_from_box(transform, rival, sampling_point(sampling, 1 + 2 * i, NULL));
        transform_from_box(transform, half_way, sampling_point(sampling, 2 + 2 * i, NULL));
    }
    return 1 + 2 * count;
}

/* Of the rival at `place`. One that breaks a constraint, or has no cost, is infinitely high. */
static double hill_of(const Score *scores, int place)
{
    return scores[place + 1].violation > fmax(scores[place].violation, scores->violation)
               ? INFINITY
               : scores[place + 1].cost - fmax(scores[place].cost, scores->cost);
}

/* Keeps the rivals that are behind a hill, and returns the points that are left. */
static int keep_other_basins(const RowSampling *sampling, Score *scores, int count)
{
    int kept = 1;
    for (int place = 1; place < count; place += 2) {
        if (!(hill_of(scores, place) > sampling_rounding(sampling, *scores)))
            continue;
        for (int i = place; i < place + 2; i++, kept++) {
            scores[kept] = scores[i];
            sampling_point(sampling, kept, sampling_point(sampling, i, NULL));
        }
    }
    return kept;
}

static bool is_false_hill(const Score *sampled, const Score *whole, int place)
{
    const double hill = hill_of(sampled, place);
    return hill < INFINITY && hill_of(whole, place) < hill / 2 &&
           hill > (sampled[place].cost - sampled->cost) / 2;
}

static bool ends_roughly(const RowSampling *sampling)
{
    const Cost *cost = sampling->solver.evaluator->cost;
    for (int i = 0; i < cost->total_count; i++)
        if (total_is_extreme(&cost->totals[i]) || total_is_ranked(&cost->totals[i]))
            return true;
    return false;
}

/* A mirror image has the same gap on any rows, as far as its polish has gone. */
static bool is_false_gap(const RowSampling *sampling, const Score *sampled, const Score *whole,
                         int place)
{
    static const double SHARE_OF_ERROR = 1.0 / 3, LEAST_RESOLUTIONS = 0.25, LEAST_ROUNDINGS = 16;
    const double gap = sampled[place].cost - sampled->cost;
    const double least = fmax((ends_roughly(sampling) ? RESOLUTIONS_AHEAD : LEAST_RESOLUTIONS) *
                                  sampling->resolution,
                              LEAST_ROUNDINGS * sampling_rounding(sampling, *whole));
    return sampled[place].violation == 0 && whole[place].cost < INFINITY &&
           fabs(whole[place].cost - whole->cost - gap) > fmax(SHARE_OF_ERROR * gap, least);
}

/* Rivals are refined in the order of their scores on the subset. */
static int choose_rival(const RowSampling *sampling, const SampledRun *run, const Score *sampled,
                        const Score *whole, int count)
{
    const double resolution = fmax(sampling->resolution, sampling_rounding(sampling, *whole));
    int chosen = 0;
    for (int place = 1; place < count; place += 2) {
        const double gap = sampled[place].cost - sampled->cost;
        const double allowed = gap > resolution || !ends_roughly(sampling)
                                   ? RESOLUTIONS_TO_HOPE * resolution + SHARE_OF_GAP * gap
                                   : -RESOLUTIONS_AHEAD * resolution;
        const bool is_next =
            (run->rival.cost == INFINITY || score_better(run->rival, sampled[place])) &&
            (!chosen || score_better(sampled[place], sampled[chosen]));
        if (is_next && sampled[place].violation == 0 && hill_of(whole, place) > resolution &&
            whole[place].cost < whole->cost + allowed)
            chosen = place;
    }
    return chosen;
}

int review_run(RowSampling *sampling, SampledRun *run, Verdict *verdict, Burst *burst,
               starling_error *error)
{
    const RunState state = explored(sampling, run);
    *verdict = VERDICT_SOUND;
    if (!run->is_reviewed || state.findings.is_flat)
        TRY(coverage_review(sampling, run, verdict, burst, error));
    if (state.score.violation == 0 && run->best.violation > 0 && *verdict == VERDICT_SOUND)
        *verdict = VERDICT_TOO_SMALL;
    if (*verdict != VERDICT_SOUND || !state.findings.optimum_count)
        return 0;
    Score sampled[MOST_CHECKED], whole[MOST_CHECKED];
    int count = place_rivals(sampling, &state), faults = 0;
    TRY(sampling_evaluate(sampling, run, SMALL_SUBSET, count, sampled, burst, error));
    if ((count = keep_other_basins(sampling, sampled, count)) == 1)
        return 0;
    TRY(sampling_evaluate(sampling, run,
                          sampling->set.facts[LARGE_SUBSET].is_exact ? LARGE_SUBSET : ALL_ROWS,
                          count, whole, burst, error));
    for (int place = 1; !sampling->set.facts[SMALL_SUBSET].has_tails && place < count; place += 2)
        faults +=
            is_false_hill(sampled, whole, place) || is_false_gap(sampling, sampled, whole, place);
    const int rival = choose_rival(sampling, run, sampled, whole, count);
    *verdict = faults >= FAULTS_TO_GROW ? VERDICT_TOO_SMALL : rival ? VERDICT_RIVAL : VERDICT_SOUND;
    if (*verdict == VERDICT_RIVAL) {
        run->rival = sampled[rival];
        sampling_point(sampling, 0, sampling_point(sampling, rival, NULL));
    }
    return 0;
}
