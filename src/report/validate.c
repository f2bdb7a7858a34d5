/* Checks a result from a file against tables of the fields that the page's scripts read. */
#include "report/page.h"

#include "model/cost.h"
#include "model/result_format.h"
#include "tasks/each/launch.h"

#include <math.h>
#include <string.h>

enum {
    NUMBER = cJSON_Number,
    NUMBER_OR_NULL = cJSON_Number | cJSON_NULL,
    TEXT = cJSON_String,
    FLAG = cJSON_True | cJSON_False,
    LIST = cJSON_Array,
    OBJECT = cJSON_Object,
    REQUIRED = 1 << 16
};

/* A rule for the fields `names`, with spaces between them, of whatever is at the dotted path
 * `parent`. "*" stands for every item or member. A field's rule comes after that of its parent. */
typedef struct FieldRule {
    const char *parent, *names;
    int kinds;
    const char *as_long_as; /* the path of a list whose length it must have, or NULL */
} FieldRule;

static const FieldRule SHARED[] = {
    {"", "version seed algorithm precision placement", .kinds = TEXT},
    {"", "problem seconds error", .kinds = OBJECT},
    {"", "devices warnings", .kinds = LIST},
    {"warnings", "*", .kinds = TEXT},
    {"error", "message", .kinds = TEXT},
    {"seconds", "*", .kinds = NUMBER_OR_NULL},
    {"devices", "*", .kinds = OBJECT},
    {"devices.*", "name", .kinds = TEXT | REQUIRED},
    {"devices.*", "description", .kinds = TEXT},
    {"devices.*", "evaluations busy_seconds peak_bytes rows streamed_rows rank", .kinds = NUMBER},
    {"problem", "job cost loss", .kinds = TEXT},
    {"problem", "maximize least_squares likelihood noisy", .kinds = FLAG},
    {"problem", "residuals", .kinds = NUMBER},
    {"problem", "constraints variables objectives", .kinds = LIST},
    {"problem.objectives", "*", .kinds = TEXT},
    {"problem.constraints", "*", .kinds = TEXT},
    {"problem.variables", "*", .kinds = OBJECT},
    {"problem.variables.*", "name type", .kinds = TEXT | REQUIRED},
    {"problem.variables.*", "min max", .kinds = NUMBER | LIST | REQUIRED},
    {"problem.variables.*", "count", .kinds = NUMBER},
    {"problem.variables.*", "per", .kinds = TEXT},
    {"problem.variables.*", "values groups", .kinds = LIST},
    {"problem.variables.*.groups", "*", .kinds = TEXT},
    {"problem.variables.*.min", "*", .kinds = NUMBER},
    {"problem.variables.*.max", "*", .kinds = NUMBER},
    {"problem.variables.*.values", "*", .kinds = NUMBER},
    {0}};

static const FieldRule RUN[] = {
    {"", "best rows runs trace fit each profiles calls", .kinds = OBJECT},
    {"calls", "parallel failed late busy_seconds", .kinds = NUMBER | REQUIRED},
    {"", "stop", .kinds = TEXT | REQUIRED},
    {"", "iterations evaluations", .kinds = NUMBER | REQUIRED},
    {"", "nonfinite size resumed_from", .kinds = NUMBER},
    {"rows", "count share_read", .kinds = NUMBER_OR_NULL},
    {"best", "cost", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"best", "violation cost_error draws", .kinds = NUMBER_OR_NULL},
    {"best", "x", .kinds = LIST | cJSON_NULL | REQUIRED},
    {"best", "standard_errors intervals", .kinds = OBJECT},
    {"best", "degrees_of_freedom reduced_chi_square aic bic interval_level",
     .kinds = NUMBER_OR_NULL},
    {"best", "missing_errors", .kinds = TEXT},
    {"best", "correlations", LIST, "best.x"},
    {"best.correlations", "*", LIST, "best.x"},
    {"best.correlations.*", "*", .kinds = NUMBER_OR_NULL},
    {"best.intervals", "*", .kinds = LIST | OBJECT},
    {"best.intervals.*", "*", .kinds = NUMBER_OR_NULL | LIST},
    {"best.intervals.*.*", "*", .kinds = NUMBER_OR_NULL},
    {"profiles", "threshold", .kinds = NUMBER | REQUIRED},
    {"profiles", "each", .kinds = LIST | REQUIRED},
    {"profiles.each", "*", .kinds = OBJECT},
    {"profiles.each.*", "coordinate", .kinds = NUMBER | REQUIRED},
    {"profiles.each.*", "values rises", .kinds = LIST | REQUIRED},
    {"profiles.each.*.values", "*", .kinds = NUMBER_OR_NULL},
    {"profiles.each.*.rises", "*", .kinds = NUMBER_OR_NULL},
    {"best.x", "*", .kinds = NUMBER},
    {"best.standard_errors", "*", .kinds = NUMBER_OR_NULL | LIST | OBJECT},
    {"best.standard_errors.*", "*", .kinds = NUMBER_OR_NULL},
    {"runs", "count agree median_cost worst_cost", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"runs", "each", .kinds = LIST | REQUIRED},
    {"runs.each", "*", .kinds = OBJECT},
    {"runs.each.*", "seed stop", .kinds = TEXT | REQUIRED},
    {"runs.each.*", "cost violation evaluations", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"runs.each.*", "agrees", .kinds = FLAG},
    {"runs.each.*", "x", LIST | cJSON_NULL, "best.x"},
    {"runs.each.*.x", "*", .kinds = NUMBER},
    {"trace", "cost x", .kinds = LIST | REQUIRED},
    {"trace", "iteration evaluations seconds", LIST | REQUIRED, "trace.cost"},
    {"trace", "violation", LIST, "trace.cost"},
    {"trace.x", "*", LIST, "trace.cost"},
    {"trace.x.*", "*", .kinds = NUMBER},
    {"trace.cost", "*", .kinds = NUMBER},
    {"trace.iteration", "*", .kinds = NUMBER},
    {"trace.evaluations", "*", .kinds = NUMBER},
    {"trace.seconds", "*", .kinds = NUMBER},
    {"trace.violation", "*", .kinds = NUMBER_OR_NULL},
    {"fit", "missing folder", .kinds = TEXT},
    {"fit", "job", .kinds = OBJECT},
    {"fit", "rows", .kinds = LIST},
    {0}};

static const FieldRule FRONT[] = {{"", "front", .kinds = LIST},
                                  {"best", "costs", .kinds = LIST | REQUIRED},
                                  {"best.costs", "*", .kinds = NUMBER_OR_NULL},
                                  {"front", "*", .kinds = OBJECT},
                                  {"front.*", "x", LIST | REQUIRED, "best.x"},
                                  {"front.*", "costs", LIST | REQUIRED, "best.costs"},
                                  {"front.*.x", "*", .kinds = NUMBER},
                                  {"front.*.costs", "*", .kinds = NUMBER},
                                  {0}};

static const FieldRule SAMPLE[] = {
    {"fit", "columns", .kinds = OBJECT | REQUIRED},
    {"fit", "residual", LIST | REQUIRED, "fit.rows"},
    {"fit", "model places", LIST, "fit.rows"},
    {"fit.places", "*", .kinds = NUMBER},
    {"fit", "others", .kinds = LIST},
    {"fit.others", "*", .kinds = OBJECT},
    {"fit.others.*", "fit", .kinds = OBJECT | REQUIRED},
    {"fit.others.*.fit", "rows", .kinds = LIST | REQUIRED},
    {"fit", "measured axis", .kinds = TEXT},
    {"fit", "curve series", .kinds = OBJECT},
    {"fit.series", "names", .kinds = LIST | REQUIRED},
    {"fit.series", "of", LIST | REQUIRED, "fit.rows"},
    {"fit.series", "per", .kinds = TEXT},
    {"fit.series", "count", .kinds = NUMBER},
    {"fit.series.names", "*", .kinds = TEXT},
    {"fit.series.of", "*", .kinds = NUMBER},
    {"fit.rows", "*", .kinds = NUMBER},
    {"fit.residual", "*", .kinds = NUMBER_OR_NULL},
    {"fit.model", "*", .kinds = NUMBER_OR_NULL},
    {"fit.columns", "*", LIST, "fit.rows"},
    {"fit.columns.*", "*", .kinds = NUMBER_OR_NULL},
    {"fit.curve", "along", .kinds = TEXT | REQUIRED},
    {"fit.curve", "model", .kinds = LIST},
    {"fit.curve", "series", LIST, "fit.series.names"},
    {"fit.curve.series", "*", .kinds = OBJECT},
    {"fit.curve.series.*", "from to", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"fit.curve.series.*", "model", .kinds = LIST | REQUIRED},
    {"fit.curve.series.*.model", "*", .kinds = NUMBER_OR_NULL},
    {"fit.curve.model", "*", .kinds = NUMBER_OR_NULL},
    {0}};

static const FieldRule EACH[] = {
    {"each", "count", .kinds = NUMBER | REQUIRED},
    {"each", "shape plots", .kinds = LIST | REQUIRED},
    {"each", "statuses cost variables", .kinds = OBJECT | REQUIRED},
    {"each", "by arrays", .kinds = TEXT},
    {"each", "problems", .kinds = LIST},
    {"each", "map fits", .kinds = OBJECT},
    {"each.shape", "*", .kinds = NUMBER},
    {"each.statuses", "*", .kinds = NUMBER},
    {"each.cost", "min median max", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"each.variables", "*", .kinds = OBJECT | LIST},
    {"each.variables.*", "min median max", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"each.variables.*.*", "min median max", .kinds = NUMBER_OR_NULL | REQUIRED},
    {"each.problems", "*", .kinds = OBJECT},
    {"each.map", "axes steps shape statuses", .kinds = LIST | REQUIRED},
    {"each.map", "origin", LIST | REQUIRED, "each.shape"},
    {"each.map.axes", "*", .kinds = NUMBER},
    {"each.map.steps", "*", .kinds = NUMBER},
    {"each.map.shape", "*", .kinds = NUMBER},
    {"each.map.origin", "*", .kinds = NUMBER},
    {"each.map.statuses", "*", .kinds = NUMBER},
    {"each.plots", "*", .kinds = OBJECT},
    {"each.plots.*", "name", .kinds = TEXT | REQUIRED},
    {"each.plots.*", "log", .kinds = FLAG},
    {"each.plots.*", "below above", .kinds = NUMBER | REQUIRED},
    {"each.plots.*", "edges counts", .kinds = LIST | REQUIRED},
    {"each.plots.*", "map", LIST, "each.map.statuses"},
    {"each.plots.*.edges", "*", .kinds = NUMBER},
    {"each.plots.*.counts", "*", .kinds = NUMBER},
    {"each.plots.*.map", "*", .kinds = NUMBER_OR_NULL},
    {"each.fits", "missing folder", .kinds = TEXT},
    {"each.fits", "job", .kinds = OBJECT},
    {"each.fits", "problems", .kinds = LIST | REQUIRED},
    {"each.fits.problems", "*", .kinds = OBJECT},
    {"each.fits.problems.*", "rank", .kinds = TEXT | REQUIRED},
    {"each.fits.problems.*", "rows", .kinds = NUMBER | REQUIRED},
    {0}};

/* For one problem, of `each.problems` or `each.fits.problems`. */
static const FieldRule PROBLEM[] = {{"", "index", .kinds = NUMBER | REQUIRED},
                                    {"", "group", .kinds = TEXT},
                                    {"", "status", .kinds = TEXT | REQUIRED},
                                    {"", "cost", .kinds = NUMBER_OR_NULL | REQUIRED},
                                    {"", "variables", .kinds = OBJECT | REQUIRED},
                                    {"", "standard_errors fit", .kinds = OBJECT},
                                    {"variables", "*", .kinds = NUMBER_OR_NULL | LIST},
                                    {"variables.*", "*", .kinds = NUMBER_OR_NULL},
                                    {"standard_errors", "*", .kinds = NUMBER_OR_NULL | LIST},
                                    {"standard_errors.*", "*", .kinds = NUMBER_OR_NULL},
                                    {"fit", "rows", .kinds = LIST | REQUIRED},
                                    {0}};

static const FieldRule BENCH[] = {
    {"", "results", .kinds = LIST},
    {"", "target gpu_faster_from_size", .kinds = NUMBER_OR_NULL},
    {"", "recommended", .kinds = OBJECT | cJSON_NULL | REQUIRED},
    {"recommended", "devices by", .kinds = TEXT | REQUIRED},
    {"results", "*", .kinds = OBJECT},
    {"results.*", "devices", .kinds = TEXT | REQUIRED},
    {"results.*", "size", .kinds = NUMBER | REQUIRED},
    {"results.*", "skipped", .kinds = TEXT},
    {"results.*",
     "iteration_seconds iteration_seconds_low iteration_seconds_high evaluations_per_second "
     "peak_bytes balance seeds best_cost median_cost worst_cost reached seconds_to_target "
     "seconds_to_end",
     .kinds = NUMBER_OR_NULL},
    {0}};

/* Whether the `length` characters at `step` stand for this child. */
static bool matches(const char *step, size_t length, const cJSON *child)
{
    return *step == '*' ||
           (child->string && strncmp(child->string, step, length) == 0 && !child->string[length]);
}

static int check_field(const cJSON *root, const FieldRule *rule, const cJSON *field,
                       starling_error *error)
{
    const int kinds = rule->kinds;
    if (!(field->type & kinds & 0xFF) || !isfinite(field->valuedouble))
        return BAD_INPUT(error, "must be %s",
                         kinds & NUMBER   ? "a number"
                         : kinds & TEXT   ? "text"
                         : kinds & LIST   ? "a list"
                         : kinds & OBJECT ? "an object"
                                          : "true or false");
    if (!rule->as_long_as || !cJSON_IsArray(field))
        return 0;
    const int length = cJSON_GetArraySize(field);
    const int wanted = cJSON_GetArraySize(json_at(root, rule->as_long_as));
    return length == wanted
               ? 0
               : BAD_INPUT(error, "has %d items, and %s has %d", length, rule->as_long_as, wanted);
}

/* Puts the name or `index` of `child` in front of the message. That starts with the rest of the
 * path, unless this `is_last`. */
static int prefix_path(const cJSON *child, int index, bool is_last, starling_error *error)
{
    const char *after = is_last ? " " : *error->message == '[' ? "" : ".";
    return child->string ? error_prefix(error, "%.100s%s", child->string, after)
                         : error_prefix(error, "[%d]%s", index, after);
}

static int check_fields(const cJSON *root, const FieldRule *rule, const cJSON *parent,
                        starling_error *error)
{
    for (const char *name = rule->names; *name; name += *name == ' ') {
        const size_t length = strcspn(name, " ");
        int index = 0, found = 0;
        for (const cJSON *field = parent->child; field; field = field->next, index++) {
            if (!matches(name, length, field))
                continue;
            if (found++ && *name != '*')
                return BAD_INPUT(error, "%s is repeated", field->string);
            if (check_field(root, rule, field, error))
                return prefix_path(field, index, true, error);
        }
        if (!found && rule->kinds & REQUIRED && cJSON_IsObject(parent))
            return BAD_INPUT(error, "%.*s is missing", (int)length, name);
        name += length;
    }
    return 0;
}

static int descend(const cJSON *root, const FieldRule *rule, const cJSON *node, const char *path,
                   starling_error *error)
{
    if (!*path)
        return check_fields(root, rule, node, error);
    const size_t length = strcspn(path, ".");
    int index = 0;
    for (const cJSON *child = node->child; child; child = child->next, index++)
        if (matches(path, length, child) &&
            descend(root, rule, child, path + length + (path[length] != 0), error))
            return prefix_path(child, index, false, error);
    return 0;
}

static int check_all(const cJSON *root, const FieldRule *rule, starling_error *error)
{
    for (; rule->parent; rule++)
        TRY(descend(root, rule, root, rule->parent, error));
    return 0;
}

static int check_variables(const cJSON *root, starling_error *error)
{
    const cJSON *list = json_at(root, "problem.variables"), *point = json_at(root, "best.x");
    double dimension = 0;
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const double count = json_number(item, "count", 1);
        bool fits = count >= 1 && count == floor(count);
        for (const char *const *side = (const char *const[]){"min", "max", NULL}; *side; side++)
            fits &= !cJSON_IsArray(json_at(item, *side)) ||
                    cJSON_GetArraySize(json_at(item, *side)) == count;
        if (!fits)
            return BAD_INPUT(error, "the count of \"%.100s\" does not suit its bounds",
                             json_string(item, "name"));
        dimension += count;
    }
    return !list || cJSON_IsNull(point) || dimension == cJSON_GetArraySize(point)
               ? 0
               : BAD_INPUT(error, "best.x has %d numbers, and the variables need %.0f",
                           cJSON_GetArraySize(point), dimension);
}

/* `parent` is a result, or one of its problems. */
static int check_sample(const cJSON *parent, starling_error *error)
{
    if (!json_at(parent, "fit.rows"))
        return 0;
    TRY(check_all(parent, SAMPLE, error));
    const cJSON *others = json_at(parent, "fit.others");
    for (const cJSON *other = others ? others->child : NULL; other; other = other->next)
        if (check_sample(other, error))
            return error_prefix(error, "fit.others: ");
    const char *measured = json_string(parent, "fit.measured");
    return (!measured && !json_at(parent, "fit.model")) ||
                   cJSON_GetObjectItemCaseSensitive(json_at(parent, "fit.columns"), measured)
               ? 0
               : BAD_INPUT(error, "fit.measured must name one of fit.columns");
}

static bool is_whole_within(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

/* Checks that the list at `path` has only whole numbers within these bounds, and `length` of them
 * unless that is 0. */
static int check_whole(const cJSON *root, const char *path, int length, double least, double most,
                       starling_error *error)
{
    const cJSON *list = json_at(root, path);
    if (length && cJSON_GetArraySize(list) != length)
        return BAD_INPUT(error, "%s must have %d items", path, length);
    for (const cJSON *item = list->child; item; item = item->next)
        if (!is_whole_within(item->valuedouble, least, most))
            return BAD_INPUT(error, "%s must have whole numbers from %.0f to %.0f", path, least,
                             most);
    return 0;
}

static double product_of(const cJSON *list)
{
    double product = 1;
    for (const cJSON *item = list->child; item; item = item->next)
        product *= item->valuedouble;
    return product;
}

static int check_map(const cJSON *root, starling_error *error)
{
    const double count = json_number(root, "each.count", 0);
    const int rank = cJSON_GetArraySize(json_at(root, "each.shape"));
    TRY(check_whole(root, "each.map.axes", 2, 0, rank - 1, error));
    TRY(check_whole(root, "each.map.steps", 2, 1, count, error));
    TRY(check_whole(root, "each.map.shape", 2, 1, count, error));
    TRY(check_whole(root, "each.map.origin", 0, 0, count - 1, error));
    TRY(check_whole(root, "each.map.statuses", 0, 0, EACH_STATUSES - 1, error));
    return product_of(json_at(root, "each.map.shape")) ==
                   cJSON_GetArraySize(json_at(root, "each.map.statuses"))
               ? 0
               : BAD_INPUT(error, "each.map.statuses does not suit each.map.shape");
}

static int check_plots(const cJSON *root, starling_error *error)
{
    int index = 0;
    for (const cJSON *plot = json_at(root, "each.plots")->child; plot; plot = plot->next, index++)
        if (cJSON_GetArraySize(json_at(plot, "edges")) !=
            cJSON_GetArraySize(json_at(plot, "counts")) + 1)
            return BAD_INPUT(error, "each.plots[%d] must have one more edge than counts", index);
    return 0;
}

static int check_problem(const cJSON *problem, double count, starling_error *error)
{
    TRY(check_all(problem, PROBLEM, error));
    return is_whole_within(json_number(problem, "index", -1), 0, count - 1)
               ? check_sample(problem, error)
               : BAD_INPUT(error, "index is not that of a problem");
}

static int check_problems(const cJSON *root, const char *path, starling_error *error)
{
    const cJSON *list = json_at(root, path);
    int index = 0;
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next, index++)
        if (check_problem(item, json_number(root, "each.count", 0), error))
            return error_prefix(error, "%s[%d].", path, index);
    return 0;
}

static int check_each(const cJSON *root, starling_error *error)
{
    TRY(check_all(root, EACH, error));
    const double count = json_number(root, "each.count", 0);
    TRY(check_whole(root, "each.shape", 0, 1, count, error));
    if (product_of(json_at(root, "each.shape")) != count)
        return BAD_INPUT(error, "each.count does not suit each.shape");
    if (json_at(root, "each.map"))
        TRY(check_map(root, error));
    TRY(check_plots(root, error));
    TRY(check_problems(root, "each.problems", error));
    return check_problems(root, "each.fits.problems", error);
}

static int check_front(const cJSON *root, starling_error *error)
{
    TRY(check_all(root, FRONT, error));
    return cJSON_GetArraySize(json_at(root, "best.costs")) <= MOST_OBJECTIVES
               ? 0
               : BAD_INPUT(error, "best.costs has more than %d items", MOST_OBJECTIVES);
}

static int check_run(const cJSON *root, starling_error *error)
{
    TRY(check_all(root, RUN, error));
    TRY(check_variables(root, error));
    if (json_at(root, "front"))
        TRY(check_front(root, error));
    if (json_at(root, "each"))
        TRY(check_each(root, error));
    return check_sample(root, error);
}

int report_validate(const cJSON *root, starling_error *error)
{
    const cJSON *format = json_at(root, "format");
    const bool is_run = json_at(root, "best"), is_bench = json_at(root, "results");
    if (cJSON_IsNumber(format) && format->valuedouble > RESULT_FORMAT &&
        json_string(root, "version"))
        return BAD_INPUT(error,
                         "it is of format %g, from Starling %.40s, and this is %s, which reads up "
                         "to format %d",
                         format->valuedouble, json_string(root, "version"), starling_version(),
                         RESULT_FORMAT);
    if (!is_run && !is_bench && json_string(root, "error.message"))
        return BAD_INPUT(error, "there is nothing to draw, as the command failed with: %.4000s",
                         json_string(root, "error.message"));
    if (is_run == is_bench)
        return BAD_INPUT(error, "this is %s. Save one with `starling run JOB --json > result.json`",
                         json_at(root, "variables") ? "a job, not a result"
                                                    : "not the result of a run or a benchmark");
    if (check_all(root, SHARED, error) ||
        (is_run ? check_run(root, error) : check_all(root, BENCH, error)))
        return error_prefix(error, "the result is damaged: ");
    return 0;
}
