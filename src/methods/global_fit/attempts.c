/* Where the descents of a global fit begin, and when enough of them agree.
 *
 * One kind starts all the axes from new shared values. The other holds the best shared values, and
 * starts every group anew at once. Each group then keeps the better of its two ends, so the
 * attempts that a group needs do not multiply by the groups. */
#include "methods/global_fit/state.h"

#include "base/number.h"
#include "tasks/hops.h"

enum {
    FIRST_GROUP_STEPS = 6,
    MOST_GROUP_STEPS = 40,
    ENOUGH_AGREEMENTS = 4,
    MOST_COUNTED_AGREEMENTS = 1000
};

/* The Jacobians without a gain that the default stop waits for: as many as read so many residuals,
 * within these limits. While too few attempts agree it waits some times as long. */
enum { QUIET_RESIDUALS = 1 << 23, LEAST_QUIET = 400, MOST_QUIET = 4000, DOUBTFUL_FACTOR = 12 };

static const double AGREEMENT = 1e-4; /* as a share of the cost */

/* Writes a start for the shared columns or for one group's own, near the best or not. Returns
 * whether it owes nothing to the best point. */
static bool draw_start(GlobalFit *fit, int group, bool is_shared, bool may_be_near, double *part)
{
    const GroupAxes *groups = fit->trial.groups;
    const int first = is_shared ? 0 : groups->shared,
              end = is_shared ? groups->shared : groups->width;
    const UnitBox box = group_box(groups, fit->box, group, first, end);
    const double choice = may_be_near ? stream_uniform(&fit->stream, &box) : 1;
    const int other = stream_below(&fit->stream, &box, groups->count);
    double other_part[MOST_GROUP_COLUMNS];
    if (choice < 0.3) {
        group_gather(groups, group, first, end, fit->best.position, other_part);
        hop_from(&box, &fit->stream, other_part, part, NULL);
        return false;
    }
    if (choice < 0.45 && !is_shared && other != group) {
        group_gather(groups, other, first, end, fit->best.position, part);
        return true;
    }
    bool is_wide = false;
    for (int i = 0; i < box.dimension; i++) {
        part[i] = stream_uniform(&fit->stream, &box);
        is_wide |= box.coordinates[i].halvings > FINE_HALVINGS;
    }
    if (hop_has_focus(&box) && stream_uniform(&fit->stream, &box) < (is_wide ? 0.7 : 0.2))
        hop_to_magnitudes(&box, &fit->stream, part, other_part);
    return true;
}

static bool has_shared_axis(const GroupAxes *groups)
{
    bool found = false;
    for (int column = 0; column < groups->shared; column++)
        found |= groups->axes[column] >= 0;
    return found;
}

static void start_at(const GlobalFit *fit, const double *position)
{
    memmove(fit->trial.position, position, (size_t)fit->box->dimension * sizeof(double));
}

/* Half the time the groups keep their best values, and otherwise they all get the same new ones. */
static void begin_whole(GlobalFit *fit)
{
    const GroupAxes *groups = fit->trial.groups;
    const bool has_best = fit->best_score.violation < groups->count;
    double part[MOST_GROUP_COLUMNS];
    start_at(fit, fit->best.position);
    if (groups->shared) {
        fit->is_independent = draw_start(fit, 0, true, has_best, part);
        group_scatter(groups, 0, 0, groups->shared, part, fit->trial.position);
    }
    if (!has_best || stream_uniform(&fit->stream, fit->box) < 0.5) {
        draw_start(fit, 0, false, false, part);
        for (int group = 0; group < groups->count; group++)
            group_scatter(groups, group, groups->shared, groups->width, part, fit->trial.position);
    }
    descent_begin(fit, ATTEMPT_WHOLE, stream_below(&fit->stream, fit->box, FIRST_GROUP_STEPS));
}

static void begin_groups(GlobalFit *fit)
{
    const GroupAxes *groups = fit->trial.groups;
    start_at(fit, fit->best.position);
    for (int group = 0; group < groups->count; group++) {
        double part[MOST_GROUP_COLUMNS];
        fit->is_group_independent[group] = draw_start(fit, group, false, true, part);
        group_scatter(groups, group, groups->shared, groups->width, part, fit->trial.position);
    }
    descent_begin(fit, ATTEMPT_GROUPS, MOST_GROUP_STEPS);
}

static int fewest_group_agreements(const GlobalFit *fit)
{
    int fewest = MOST_COUNTED_AGREEMENTS;
    for (int group = 0; group < fit->trial.groups->count; group++)
        fewest = (int)smaller(fewest, fit->group_agreements[group]);
    return fewest;
}

int attempts_agreements(const GlobalFit *fit)
{
    return (int)smaller(fewest_group_agreements(fit), has_shared_axis(fit->trial.groups)
                                                          ? fit->agreements
                                                          : MOST_COUNTED_AGREEMENTS);
}

static void begin_next(GlobalFit *fit)
{
    if (fit->starts_used < fit->setup.start_count) {
        start_at(fit, fit->setup.starts + (ptrdiff_t)fit->starts_used++ * fit->box->dimension);
        fit->is_independent = false;
        descent_begin(fit, ATTEMPT_WHOLE, FIRST_GROUP_STEPS);
    } else if (fit->best_score.cost == INFINITY ||
               (fit->lead <= 0 && has_shared_axis(fit->trial.groups))) {
        begin_whole(fit);
    } else {
        begin_groups(fit);
    }
}

void attempts_begin(GlobalFit *fit)
{
    if (fit->only_polishes)
        descent_begin(fit, ATTEMPT_POLISH, MOST_GROUP_STEPS);
    else
        begin_next(fit);
}

static void count_agreement(int *count, bool agrees)
{
    *count += agrees && *count < MOST_COUNTED_AGREEMENTS;
}

/* Each of these two returns whether the best point has changed. */

static bool end_groups(GlobalFit *fit)
{
    bool has_gained = false;
    for (int group = 0; group < fit->trial.groups->count; group++) {
        const double cost = iterate_group_cost(&fit->current, group),
                     best = iterate_group_cost(&fit->best, group);
        const double rounding = iterate_rounding(&fit->best, group);
        if (cost * (1 + least_gain(fit)) + rounding < best) {
            iterate_copy_group(&fit->best, &fit->current, group);
            fit->group_agreements[group] *= cost * (1 + AGREEMENT) >= best;
            has_gained = true;
        } else {
            count_agreement(&fit->group_agreements[group],
                            fit->is_group_independent[group] && cost < INFINITY &&
                                cost <= best * (1 + AGREEMENT) + rounding);
        }
    }
    fit->best_score = iterate_score(&fit->best);
    return has_gained;
}

static bool end_whole(GlobalFit *fit)
{
    const int count = fit->trial.groups->count;
    double rounding = 0;
    for (int group = 0; group < count; group++)
        rounding += iterate_rounding(&fit->best, group);
    const Score own = fit->anchor_score, best = fit->best_score;
    if (!score_better((Score){own.violation, own.cost * (1 + least_gain(fit)) + rounding}, best)) {
        count_agreement(&fit->agreements, fit->is_independent && own.violation == 0 &&
                                              own.cost <= best.cost * (1 + AGREEMENT) + rounding);
        return false;
    }
    iterate_copy(&fit->best, &fit->anchor);
    fit->best_score = own;
    return true;
}

/* After a large gain the earlier attempts say nothing of the best point. */
static void note_gain(GlobalFit *fit, Score before)
{
    const bool is_large = score_gap(before, fit->best_score) > AGREEMENT * fit->best_score.cost ||
                          before.violation > 0;
    if (!is_large && fit->attempt == ATTEMPT_WHOLE)
        return;
    fit->work_at_gain = fit->work;
    fit->has_settled = false;
    fit->agreements *= !is_large;
    for (int group = 0; fit->attempt == ATTEMPT_WHOLE && group < fit->trial.groups->count; group++)
        fit->group_agreements[group] = 0;
}

static bool has_waited(const GlobalFit *fit)
{
    const int64_t usual =
        smaller(larger(QUIET_RESIDUALS / larger(fit->setup.residuals, 1), LEAST_QUIET), MOST_QUIET);
    const int64_t wanted =
        attempts_agreements(fit) < ENOUGH_AGREEMENTS ? DOUBTFUL_FACTOR * usual : usual;
    return fit->work - fit->work_at_gain >= larger(wanted, fit->work_at_gain);
}

void attempts_go_on(GlobalFit *fit)
{
    const Score before = fit->best_score;
    if (fit->attempt == ATTEMPT_POLISH && !score_better(before, fit->anchor_score)) {
        iterate_copy(&fit->best, &fit->anchor);
        fit->best_score = fit->anchor_score;
    }
    if (fit->attempt != ATTEMPT_POLISH &&
        (fit->attempt == ATTEMPT_GROUPS ? end_groups : end_whole)(fit)) {
        note_gain(fit, before);
        start_at(fit, fit->best.position);
        descent_begin(fit, ATTEMPT_POLISH, MOST_GROUP_STEPS);
        return;
    }
    fit->has_settled = fit->only_polishes || has_waited(fit);
    begin_next(fit);
}

/* The kind that lacks agreement gets more of the work. */
void attempts_count_work(GlobalFit *fit)
{
    const bool is_whole = fit->attempt == ATTEMPT_WHOLE;
    const int agreements = is_whole ? fit->agreements : fewest_group_agreements(fit);
    fit->work++;
    if (fit->attempt != ATTEMPT_POLISH)
        fit->lead += (is_whole ? 1 : -1) * (agreements < ENOUGH_AGREEMENTS ? 0.25 : 1);
}
