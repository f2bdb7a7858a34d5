/* The warnings on a result's best point: variables that end on a bound, that the cost does not
 * depend on or that the data does not determine, a point that was found only once, and a fit that
 * is too large for standard errors. Each kind takes one line. */
#include "job/result/result.h"

#include "job/result/each/summary.h"
#include "model/points.h"

#include <math.h>

enum { MOST_NAMED = 5 };

/* Some of a point's coordinates, as a warning lists them. Start from {0}. */
typedef struct NameList {
    Text text;
    int count;
} NameList;

/* Adds coordinate `d`, which belongs to `variable`, with a `note` after its name. */
static void add_name(NameList *list, const Variable *variable, int d, const char *note)
{
    if (list->count++ >= MOST_NAMED)
        return;
    text_add(&list->text, list->count > 1 ? ", " : "");
    variable_add_name(variable, d, &list->text);
    text_add(&list->text, note);
}

/* Appends the list to `warnings`, and frees it. */
static void add_list(Text *warnings, NameList *list)
{
    text_add(warnings, text_string(&list->text));
    if (list->count > MOST_NAMED)
        text_format(warnings, " and %d more", list->count - MOST_NAMED);
    warnings->failed |= list->text.failed;
    text_free(&list->text);
}

/* Whether `value` is on `bound`, to six digits of both the bound and the range. The last term is
 * for a bound of zero. */
static bool is_on_bound(double value, double bound, double other, Precision precision)
{
    const double range = fabs(other - bound);
    const double tolerance = 1e-6 * fmin(range, bound ? fabs(bound) : 1e-8 * fmin(range, 1));
    return fabs(value - bound_inward(precision, bound, other)) <= tolerance;
}

/* A list is a set of choices, as is an integer with two values, so no end of theirs is special. */
const char *result_bound_note(const Ending *ending, const Variable *variable, int d, double value)
{
    double lower = ending->cost->lower[d], upper = ending->cost->upper[d];
    if (lower == upper || variable->kind == VARIABLE_PERIODIC ||
        variable->kind == VARIABLE_LISTED || variable->kind == VARIABLE_PERMUTATION)
        return NULL;
    if (variable->kind == VARIABLE_INTEGER) {
        lower = ceil(lower);
        upper = floor(upper);
        return upper - lower < 2 ? NULL
               : value == lower  ? " (min)"
               : value == upper  ? " (max)"
                                 : NULL;
    }
    const Precision precision = ending->layout->precision;
    return is_on_bound(value, lower, upper, precision)   ? " (min)"
           : is_on_bound(value, upper, lower, precision) ? " (max)"
                                                         : NULL;
}

/* Whether a variable of a fit, with next to no bounds, has ended far from its start and is known
 * there to many digits, though the data has noise. A frequency or a phase does that at an alias. */
static bool may_be_alias(const Ending *ending, int d)
{
    const Cost *cost = ending->cost;
    const Outcome *outcome = ending->outcome;
    const double size = fabs(outcome->point[d]), *errors = outcome->uncertainty.errors;
    return errors && cost->least_squares && outcome->trace.count &&
           cost->upper[d] - cost->lower[d] > 1e15 && size > 1e3 * fmax(fabs(cost->start[d]), 1) &&
           errors[d] < 1e-4 * size && outcome->best.cost > 1e-4 * outcome->trace.entries[0].cost;
}

static void warn_of_variables(const Ending *ending, Text *warnings)
{
    const Cost *cost = ending->cost;
    const bool *is_undetermined = ending->outcome->uncertainty.is_undetermined;
    const bool *is_flat = ending->outcome->best.violation > 0 ? NULL : ending->outcome->is_flat;
    NameList bounded = {0}, undetermined = {0}, flat = {0}, aliased = {0};
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int d = v->offset; d < v->offset + v->count; d++) {
            const char *note = result_bound_note(ending, v, d, ending->outcome->point[d]);
            if (is_undetermined && is_undetermined[d] && variable_has_slope(v) &&
                cost->lower[d] < cost->upper[d])
                add_name(&undetermined, v, d, "");
            if (is_flat && is_flat[d])
                add_name(&flat, v, d, "");
            if (may_be_alias(ending, d))
                add_name(&aliased, v, d, "");
            if (note)
                add_name(&bounded, v, d, note);
        }
    }
    if (bounded.count) {
        add_list(warnings, &bounded);
        text_add(warnings, " ended on a bound. A better point may lie beyond it\n");
    }
    if (aliased.count) {
        add_list(warnings, &aliased);
        text_add(warnings, " ended far from the start. If the model is periodic in that, it is an "
                           "alias: give bounds\n");
    }
    if (flat.count) {
        text_add(warnings, "the cost does not depend on ");
        add_list(warnings, &flat);
        text_add(warnings, " at the best point. If it should, that is a plateau, and narrower "
                           "bounds or a start may lead to a better point\n");
    }
    if (undetermined.count) {
        text_add(warnings, "the data does not determine ");
        add_list(warnings, &undetermined);
        text_add(warnings, ": other values fit as well\n");
    }
}

/* A cost of 0 is often right, as of a count, but not if the search began near it too. */
static void warn_of_underflow(const Ending *ending, Text *warnings)
{
    static const double SMALLEST_SAFE = 1e-33;
    const Outcome *outcome = ending->outcome;
    const double best = fabs(outcome->best.cost);
    const double first = outcome->trace.count ? fabs(outcome->trace.entries[0].cost) : best;
    if (ending->layout->precision == FLOAT32 && is_scanned(ending->layout) &&
        best < SMALLEST_SAFE && (best || first < SMALLEST_SAFE))
        text_add(warnings, "the cost is so near 0 that its terms may underflow in float32. If they "
                           "are not truly 0, set \"precision\": \"float64\"\n");
}

static bool was_found_once(const Outcome *outcome)
{
    int agreeing = 0;
    for (int i = 0; i < outcome->run_count; i++)
        agreeing += outcome->runs[i].agrees;
    return outcome->was_found_once && agreeing < 2 && outcome->best.violation == 0 &&
           strcmp(outcome->stop, "target") != 0;
}

static void warn_of_noise(const Outcome *outcome, Text *warnings)
{
    const bool has_met_target = strcmp(outcome->stop, "target") == 0;
    if (outcome->has_discrete_equality && !has_met_target)
        text_add(warnings, "under noise, an equality on whole numbers is searched only roughly, "
                           "and a point nearby may be better. If you can, drop the equality and "
                           "compute one of its variables from the others\n");
    if (outcome->is_noise_irregular && !has_met_target)
        text_add(warnings, "the noise is skewed, or larger in some places than in others, so the "
                           "least mean is slow to find. Compare another seed's answer, or average "
                           "many draws within each evaluation\n");
    if (outcome->lost_draws)
        text_format(
            warnings,
            "%d of the last draws at the best point had no finite cost, and its mean leaves "
            "them out. To avoid such points, give those draws a large finite cost\n",
            outcome->lost_draws);
}

static void warn_of_failed_calls(const CallQueue *calls, Text *warnings)
{
    const CallCounts counts = call_queue_counts(calls);
    const char *first = call_queue_failures(calls);
    if (counts.failed)
        text_format(
            warnings, "%lld of %lld calls failed, and were ranked last. The first was %.*s\n",
            (long long)counts.failed, (long long)counts.ended, (int)strcspn(first, "\n"), first);
}

void result_warn_of_best(const Ending *ending, Text *warnings)
{
    const Cost *cost = ending->cost;
    if (ending->calls && !ending->failure)
        warn_of_failed_calls(ending->calls, warnings);
    if (ending->arrays)
        each_warn(ending, warnings);
    if (ending->failure || ending->outcome->best.cost == INFINITY)
        return;
    warn_of_underflow(ending, warnings);
    /* A trade-off usually takes some variables to their bounds. */
    if (!cost->objective_count)
        warn_of_variables(ending, warnings);
    if (was_found_once(ending->outcome))
        text_add(warnings, "the best point was found only once: no independent search ended there "
                           "too. A longer search may find a better one\n");
    if (cost->is_noisy)
        warn_of_noise(ending->outcome, warnings);
    if (cost->least_squares && !has_standard_errors(ending->layout) &&
        ending->options->method->uses_derivatives)
        text_format(warnings,
                    "a fit of %d variables has no standard errors. The limit is %d, or %d without "
                    "exact derivatives\n",
                    cost->dimension, MOST_FITTED, MOST_DIFFERENCED);
}
