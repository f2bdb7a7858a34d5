/* Levenberg-Marquardt on a global fit. While the shared axes are held the groups are independent,
 * so each takes or refuses its own step. A step of the shared axes is judged only after the groups
 * have followed it, as in variable projection. One group in a curved valley then cannot hold back
 * all the others. */
#include "methods/global_fit/state.h"

enum { FOLLOWING_STEPS = 2, MOST_FAILURES = 5, MOST_ROUNDS = 200, MOST_POLISH_ROUNDS = 1000 };

static const double FIRST_DAMPING = 1e-2, LEAST_DAMPING = 1e-12, LEAST_RAISED = 1e-4,
                    DAMPING_FACTOR = 10;

/* A descent is given up if its next step promises less than this share of its gap to the best. */
static const double HOPELESS = 0.01;

static double tolerance(const GlobalFit *fit)
{
    return fit->attempt == ATTEMPT_POLISH ? fmax(1e-14, 0.01 * fit->box->noise)
                                          : least_gain(fit) / 10;
}

static double adapt(double damping, bool has_gained)
{
    return has_gained ? fmax(damping / DAMPING_FACTOR, LEAST_DAMPING)
                      : fmin(fmax(damping * DAMPING_FACTOR, LEAST_RAISED), 1e20);
}

void descent_begin(GlobalFit *fit, FitAttempt attempt, int group_steps)
{
    fit->attempt = attempt;
    fit->is_step_whole = true;
    fit->group_steps = group_steps;
    fit->rounds = fit->failures = 0;
    fit->damping = attempt == ATTEMPT_POLISH ? LEAST_RAISED : FIRST_DAMPING;
    fit->anchor_score = NO_SCORE;
    for (int group = 0; group < fit->trial.groups->count; group++)
        fit->trial.dampings[group] = fit->damping;
}

/* A group that has not moved keeps its damping. */
static void take_group_steps(const GlobalFit *fit)
{
    for (int group = 0; group < fit->trial.groups->count; group++) {
        const double cost = iterate_group_cost(&fit->trial, group),
                     before = iterate_group_cost(&fit->current, group);
        if (cost < before)
            iterate_copy_group(&fit->current, &fit->trial, group);
        if (fit->trial.dampings[group])
            fit->current.dampings[group] = adapt(fit->current.dampings[group], cost < before);
    }
}

/* The trial's dampings become 0 for the groups that stay. False if all do. */
static bool plan_group_steps(const GlobalFit *fit)
{
    const GroupAxes *groups = fit->trial.groups;
    bool any_moves = false;
    memcpy(fit->trial.position, fit->current.position,
           (size_t)fit->box->dimension * sizeof(double));
    for (int group = 0; group < groups->count; group++) {
        const double cost = iterate_group_cost(&fit->current, group);
        const double gap =
            fit->attempt == ATTEMPT_GROUPS ? cost - iterate_group_cost(&fit->best, group) : 0;
        const bool moves =
            iterate_step_group(&fit->current, group, fit->trial.position) >
            fmax(tolerance(fit) * cost + 1e-4 * iterate_rounding(&fit->current, group),
                 HOPELESS * gap);
        if (!moves)
            iterate_copy_group(&fit->trial, &fit->current, group);
        fit->trial.dampings[group] = moves;
        any_moves |= moves;
    }
    return any_moves;
}

/* Judges where the groups have ended, and plans a step of all the axes. False if there is none to
 * make. */
static bool plan_whole_step(GlobalFit *fit)
{
    const GroupAxes *groups = fit->trial.groups;
    const Score score = iterate_score(&fit->current);
    const bool has_gained = score_better(score, fit->anchor_score);
    const double gain = has_gained && fit->rounds ? score_gap(fit->anchor_score, score) : 0;
    fit->failures = has_gained ? 0 : fit->failures + 1;
    fit->damping = fit->rounds++ ? adapt(fit->damping, has_gained) : fit->damping;
    if (has_gained) {
        iterate_copy(&fit->anchor, &fit->current);
        fit->anchor_score = score;
    }
    double rounding = 0;
    for (int group = 0; group < groups->count; group++) {
        double *damping = &fit->anchor.dampings[group];
        fit->trial.dampings[group] = *damping =
            has_gained ? fmin(*damping, 1) : fmax(*damping, fit->damping);
        rounding += 1e-4 * iterate_rounding(&fit->anchor, group);
    }
    const double fall = iterate_step(&fit->anchor, fit->damping, fit->scratch, fit->trial.position);
    const bool is_polish = fit->attempt == ATTEMPT_POLISH;
    const double gap = !is_polish && fit->rounds > 1 && fit->best_score.violation == 0
                           ? fit->anchor_score.cost - fit->best_score.cost
                           : 0;
    return fit->anchor_score.violation == 0 && fit->failures < MOST_FAILURES &&
           fit->rounds < (is_polish ? MOST_POLISH_ROUNDS : MOST_ROUNDS) &&
           fmax(fall, gain) >
               fmax(tolerance(fit) * fit->anchor_score.cost + rounding, HOPELESS * gap);
}

bool descent_advance(GlobalFit *fit)
{
    if (fit->is_step_whole)
        iterate_copy(&fit->current, &fit->trial);
    else
        take_group_steps(fit);
    fit->is_step_whole = !fit->group_steps || !plan_group_steps(fit);
    fit->group_steps = fit->is_step_whole ? FOLLOWING_STEPS : fit->group_steps - 1;
    return !fit->is_step_whole || (fit->attempt != ATTEMPT_GROUPS && plan_whole_step(fit));
}
