/* The root of the cost's rise is nearly linear in the coordinate, so each end is found by secants
 * of that, which become false position once the end is bracketed. */
#include "search/uncertainty/profiles.h"

#include "base/clock.h"
#include "eval/joint_request.h"
#include "model/points.h"
#include "search/uncertainty/cost_rounding.h"
#include "search/uncertainty/held_polish.h"
#include "search/uncertainty/probes.h"
#include "search/uncertainty/quantiles.h"

enum { MOST_AT_ONCE = 32, MOST_TRIALS = 80, MOST_GROWTH = 8 };

static const double TOLERANCE[] = {[FLOAT64] = 1e-5, [FLOAT32] = 1e-3}; /* as a share of the way */
static const double NOTICE_SECONDS = 0.5;

/* A share of the threshold by which the cost must not fall below the best. */
static const double LEAST_FALL = 0.01;

/* With a tolerance above the first, a search begins at the end that the covariance gives, and keeps
 * it unless the cost says otherwise beyond its rounding. Above the second, a warning says so. */
static const double COARSE_TOLERANCE = 2e-3, WARNED_TOLERANCE = 0.25;

typedef struct Trial {
    double distance; /* from the best point, along the coordinate */
    double root;     /* of the rise, as a share of the threshold; infinite if there is no cost */
} Trial;

/* The search for one end. */
typedef struct Profile {
    HeldPolish polish;    /* open while the search goes on */
    int coordinate, side; /* the second is -1 or 1 */
    Trial within,
        beyond; /* the furthest that is within the threshold, and the nearest that is not */
    double distance, reach; /* of the trial under way, and to the bound */
    double *drift;          /* how the other coordinates have moved, by the distance */
    double *point;
    bool is_retried; /* this trial starts from the best point, since the drift led to no cost */
    int trials;
} Profile;

typedef struct Profiling {
    const Solver *solver;
    const Cost *cost;
    Outcome *outcome;
    double quantile, threshold, tolerance;
    double level; /* of the cost at the best point */
    Profile profiles[MOST_AT_ONCE];
    Request requests[MOST_AT_ONCE]; /* of those that are open */
    int next;                       /* the first end that has not begun; each coordinate has two */
    bool has_fallen;
} Profiling;

static void set_end(const Profiling *work, Profile *profile, double distance)
{
    const Cost *cost = work->cost;
    const int d = profile->coordinate;
    const bool is_on_bound =
        distance >= profile->reach && variable_at(cost, d)->kind != VARIABLE_PERIODIC;
    work->outcome->uncertainty.intervals[2 * d + (profile->side > 0)] =
        is_on_bound ? (profile->side > 0 ? cost->upper : cost->lower)[d]
                    : work->outcome->point[d] + profile->side * distance;
    held_polish_close(&profile->polish);
}

static int begin_trial(const Profiling *work, Profile *profile, double distance,
                       starling_error *error)
{
    const Cost *cost = work->cost;
    const Precision precision = work->solver->evaluator->layout->precision;
    profile->distance = fmin(distance, profile->reach);
    for (int d = 0; d < cost->dimension; d++) {
        const double lower = bound_inward(precision, cost->lower[d], cost->upper[d]);
        const double upper = bound_inward(precision, cost->upper[d], cost->lower[d]);
        const double drift = d == profile->coordinate ? profile->side
                             : profile->is_retried    ? 0
                                                      : profile->drift[d];
        double value = work->outcome->point[d] + drift * profile->distance;
        if (variable_at(cost, d)->kind == VARIABLE_PERIODIC && lower < upper)
            value -= (upper - lower) * floor((value - lower) / (upper - lower));
        profile->point[d] = clamp(value, lower, upper);
    }
    return held_polish_open(&profile->polish, work->solver, profile->point, profile->coordinate,
                            error);
}

/* A large global fit has profiles only of its shared variables. */
static bool is_profiled(const Profiling *work, const Variable *variable)
{
    const int most = work->solver->evaluator->layout->groups.count ? MOST_FITTED : MOST_PROFILED;
    return variable_has_slope(variable) && (!variable->per || work->cost->dimension <= most);
}

/* The first trial is halfway to where the covariance puts the end. A search that has none to make
 * stays closed. */
static int begin_end(const Profiling *work, Profile *profile, int end, starling_error *error)
{
    const Cost *cost = work->cost;
    const int d = end / 2;
    const Uncertainty *own = &work->outcome->uncertainty;
    const double value = work->outcome->point[d], width = cost->upper[d] - cost->lower[d];
    const Variable *variable = variable_at(cost, d);
    if (!is_profiled(work, variable) || !width)
        return 0;
    *profile = (Profile){.coordinate = d,
                         end % 2 ? 1 : -1,
                         .beyond = {INFINITY, INFINITY},
                         .drift = profile->drift,
                         profile->point};
    profile->reach = variable->kind == VARIABLE_PERIODIC ? width / 2
                     : end % 2                           ? cost->upper[d] - value
                                                         : value - cost->lower[d];
    for (int other = 0; other < cost->dimension; other++) {
        const double slope = own->covariance
                                 ? own->covariance[(ptrdiff_t)d * cost->dimension + other] /
                                       own->errors[d] / own->errors[d]
                                 : 0;
        profile->drift[other] = isfinite(slope) ? profile->side * slope : 0;
    }
    const double guess = isfinite(own->errors[d]) ? work->quantile * own->errors[d]
                                                  : 0.01 * fmax(fabs(value), 1e-3 * fmin(width, 1));
    if (guess > 0 && profile->reach > 0)
        return begin_trial(
            work, profile,
            fmin(guess, profile->reach) / (work->tolerance > COARSE_TOLERANCE ? 1 : 2), error);
    set_end(work, profile, 0);
    return 0;
}

/* Once the list is full, later trials take its last place. */
static void record_trial(const Profiling *work, const Profile *profile, double rise)
{
    const int d = profile->coordinate;
    ProfileSide *side = &work->outcome->uncertainty.profiles[2 * d + (profile->side > 0)];
    side->count += side->count < PROFILE_POINTS;
    side->values[side->count - 1] = work->outcome->point[d] + profile->side * profile->distance;
    side->rises[side->count - 1] = rise * work->quantile * work->quantile;
}

/* Every other trial of a slow search halves the bracket. */
static double next_distance(const Profile *profile, Trial before)
{
    const Trial within = profile->within, beyond = profile->beyond;
    if (isinf(beyond.distance)) {
        const double slope = (within.root - before.root) / (within.distance - before.distance);
        return fmin(slope > 0 ? within.distance + (1 - within.root) / slope : INFINITY,
                    MOST_GROWTH * within.distance);
    }
    const double share = isinf(beyond.root) || (profile->trials > 6 && profile->trials % 2)
                             ? 0.5
                             : (1 - within.root) / (beyond.root - within.root);
    return within.distance + share * (beyond.distance - within.distance);
}

static void learn_drift(const Profiling *work, const Profile *profile)
{
    const Cost *cost = work->cost;
    for (int d = 0; d < cost->dimension; d++) {
        const double way = profile->point[d] - work->outcome->point[d];
        const Variable *variable = variable_at(cost, d);
        profile->drift[d] = (variable->kind == VARIABLE_PERIODIC && way
                                 ? remainder(way, cost->upper[d] - cost->lower[d])
                                 : way) /
                            profile->distance;
        profile->drift[d] *= variable_has_slope(variable);
    }
}

/* Takes the `score` at which a trial's polish has ended. */
static int take_trial(Profiling *work, Profile *profile, Score score, starling_error *error)
{
    const bool has_cost = score.violation == 0;
    if ((profile->is_retried = !has_cost && !profile->is_retried))
        return begin_trial(work, profile, profile->distance, error);
    const double rise = has_cost ? (score.cost - work->level) / work->threshold : INFINITY;
    const Trial trial = {profile->distance, sqrt(fmax(rise, 0))}, before = profile->within;
    work->has_fallen |= rise < -fmax(LEAST_FALL, 2 * work->tolerance);
    if (has_cost) {
        learn_drift(work, profile);
        record_trial(work, profile, rise);
    }
    *(trial.root < 1 ? &profile->within : &profile->beyond) = trial;
    const double next = next_distance(profile, before);
    if (fabs(trial.root - 1) <= work->tolerance || profile->within.distance >= profile->reach)
        set_end(work, profile, trial.distance);
    else if (profile->beyond.distance - profile->within.distance <= work->tolerance * next)
        set_end(work, profile, next);
    else if (++profile->trials == MOST_TRIALS)
        set_end(work, profile, isinf(profile->beyond.distance) ? NAN : next);
    else
        return begin_trial(work, profile, next, error);
    return 0;
}

/* Makes one batch, and writes how many searches it had. */
static int advance(Profiling *work, int *count, starling_error *error)
{
    Request *requests = work->requests;
    Profile *asked[MOST_AT_ONCE];
    *count = 0;
    for (Profile *profile = work->profiles; profile < work->profiles + MOST_AT_ONCE; profile++) {
        while (!profile->polish.solver && work->next < 2 * work->cost->dimension)
            TRY(begin_end(work, profile, work->next++, error));
        if (!profile->polish.solver)
            continue;
        TRY(held_polish_ask(&profile->polish, &requests[*count], error));
        asked[(*count)++] = profile;
    }
    TRY(*count ? evaluate_jointly(work->solver->evaluator, requests, *count, error) : 0);
    for (int i = 0; i < *count; i++) {
        bool has_ended = false;
        Score score;
        TRY(held_polish_tell(&asked[i]->polish, &requests[i], &has_ended, &score, asked[i]->point,
                             error));
        if (has_ended)
            TRY(take_trial(work, asked[i], score, error));
    }
    return 0;
}

/* Only the caller can end this work, and the job's limits do not. Sets `*reason` if it is not done.
 */
static int search_ends(Profiling *work, const char **reason, starling_error *error)
{
    Evaluator *evaluator = work->solver->evaluator;
    double noticed_at = clock_seconds();
    for (int count = 1; count && !*reason;) {
        TRY(advance(work, &count, error));
        bool must_stop = false;
        if (clock_seconds() - noticed_at >= NOTICE_SECONDS) {
            noticed_at = clock_seconds();
            must_stop = evaluator->functions->announce(evaluator, "finding the intervals");
        }
        TRY(cluster_any(evaluator->cluster, &must_stop, error));
        *reason = must_stop ? "their search was interrupted"
                  : work->has_fallen
                      ? "a profile has found a better point than the best. Search for longer"
                      : NULL;
    }
    return 0;
}

/* If the noise is estimated, the threshold is that of the F test. */
static void set_threshold(Profiling *work)
{
    const Cost *cost = work->cost;
    const Uncertainty *own = &work->outcome->uncertainty;
    const bool is_known = cost->likelihood || cost->absolute_sigma;
    work->quantile = is_known || own->freedom > 0
                         ? two_sided_quantile(work->solver->options->interval_level,
                                              is_known ? INFINITY : own->freedom)
                         : NAN;
    work->outcome->uncertainty.interval_rise = work->quantile * work->quantile;
    work->threshold = own->interval_rise * own->unit_rise;
}

/* A polish takes the luckiest of its costs, so a rise may be off by several deviations of the
 * rounding. Its root is off by half that share. */
static int set_tolerance(Profiling *work, starling_error *error)
{
    enum { DEVIATIONS = 6 };
    Evaluator *evaluator = work->solver->evaluator;
    Outcome *outcome = work->outcome;
    CostRounding rounding;
    TRY(cost_rounding_measure(evaluator, outcome->point, outcome->best.cost, &rounding, error));
    work->level = rounding.level;
    work->tolerance = fmax(TOLERANCE[evaluator->layout->precision],
                           DEVIATIONS * rounding.deviation / work->threshold / 2);
    if (work->tolerance > WARNED_TOLERANCE)
        text_format(&outcome->warnings,
                    "the cost's rounding hides the shape of its profiles, so the intervals are "
                    "those of the standard errors%s\n",
                    evaluator->layout->precision == FLOAT32
                        ? ". Set \"precision\": \"float64\" to search them"
                        : "");
    return 0;
}

static int find_intervals(Profiling *work, Allocations *memory, starling_error *error)
{
    Outcome *outcome = work->outcome;
    const size_t dimension = (size_t)work->cost->dimension;
    double *intervals = calloc_in(&outcome->memory, 2 * dimension, sizeof(double));
    double *arrays = calloc_in(memory, 2 * dimension * MOST_AT_ONCE, sizeof(double));
    outcome->uncertainty.profiles = calloc_in(&outcome->memory, 2 * dimension, sizeof(ProfileSide));
    if (!intervals || !arrays || !outcome->uncertainty.profiles)
        return NO_MEMORY(error);
    for (size_t i = 0; i < MOST_AT_ONCE; i++) {
        work->profiles[i].drift = arrays + 2 * i * dimension;
        work->profiles[i].point = work->profiles[i].drift + dimension;
    }
    for (size_t i = 0; i < 2 * dimension; i++)
        intervals[i] = NAN;
    outcome->uncertainty.intervals = intervals;
    set_threshold(work);
    const char *reason = strcmp(outcome->stop, "interrupted") == 0 ? "the search was interrupted"
                         : outcome->best.violation > 0 ? "the best point breaks the constraints"
                         : !(work->threshold > 0)      ? "the residuals do not tell the noise"
                                                       : NULL;
    int status = reason ? 0 : set_tolerance(work, error);
    status = status ? status : search_ends(work, &reason, error);
    if (status || reason)
        outcome->uncertainty.intervals = NULL;
    if (reason)
        text_format(&outcome->warnings, "there are no intervals, since %s\n", reason);
    bool lacks_some = false;
    for (const Variable *v = work->cost->variables;
         v < work->cost->variables + work->cost->variable_count; v++)
        lacks_some |= v->per && variable_has_slope(v) && !is_profiled(work, v);
    if (lacks_some && !reason)
        text_format(&outcome->warnings,
                    "with %d coordinates, only the shared variables have intervals\n",
                    work->cost->dimension);
    return status;
}

int profiles_find_intervals(const Solver *solver, Outcome *outcome, starling_error *error)
{
    Allocations memory = {0};
    Profiling *work = calloc_in(&memory, 1, sizeof *work);
    if (!work)
        return NO_MEMORY(error);
    work->solver = solver;
    work->cost = solver->evaluator->cost;
    work->outcome = outcome;
    const int status = find_intervals(work, &memory, error);
    for (int i = 0; i < MOST_AT_ONCE; i++)
        held_polish_close(&work->profiles[i].polish);
    allocations_free(&memory);
    return status;
}
