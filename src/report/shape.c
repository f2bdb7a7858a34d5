#include "report/page.h"

#include "model/result_format.h"

#include <math.h>
#include <string.h>

enum {
    NUMBER = cJSON_Number,
    FIGURE = cJSON_Number | cJSON_NULL,
    TEXT = cJSON_String,
    FLAG = cJSON_True | cJSON_False,
    LIST = cJSON_Array,
    OBJECT = cJSON_Object,
    NEEDED = 1 << 16
};

/* A path's steps are names with spaces between, or "*" for every item or member. A field comes
 * after the one that holds it. */
typedef struct Shape {
    const char *parent, *names;
    int kinds;
    const char *like; /* the list from the top that it is as long as, if it is a list */
} Shape;

static const Shape SHARED[] = {
    {"", "version seed algorithm precision placement", .kinds = TEXT},
    {"", "problem seconds error", .kinds = OBJECT},
    {"", "devices warnings", .kinds = LIST},
    {"warnings", "*", .kinds = TEXT},
    {"error", "message", .kinds = TEXT},
    {"seconds", "*", .kinds = FIGURE},
    {"devices", "*", .kinds = OBJECT},
    {"devices.*", "name", .kinds = TEXT | NEEDED},
    {"devices.*", "description", .kinds = TEXT},
    {"devices.*", "evaluations busy_seconds peak_bytes rows streamed_rows rank", .kinds = NUMBER},
    {"problem", "job cost", .kinds = TEXT},
    {"problem", "maximize least_squares", .kinds = FLAG},
    {"problem", "constraints variables", .kinds = LIST},
    {"problem.constraints", "*", .kinds = TEXT},
    {"problem.variables", "*", .kinds = OBJECT},
    {"problem.variables.*", "name type", .kinds = TEXT | NEEDED},
    {"problem.variables.*", "min max", .kinds = NUMBER | LIST | NEEDED},
    {"problem.variables.*", "count", .kinds = NUMBER},
    {"problem.variables.*", "values", .kinds = LIST},
    {"problem.variables.*.min", "*", .kinds = NUMBER},
    {"problem.variables.*.max", "*", .kinds = NUMBER},
    {"problem.variables.*.values", "*", .kinds = NUMBER},
    {0}};

static const Shape RUN[] = {
    {"", "best rows runs trace fit", .kinds = OBJECT},
    {"", "stop", .kinds = TEXT | NEEDED},
    {"", "iterations evaluations", .kinds = NUMBER | NEEDED},
    {"", "nonfinite size resumed_from", .kinds = NUMBER},
    {"rows", "count share_read", .kinds = FIGURE},
    {"best", "cost", .kinds = FIGURE | NEEDED},
    {"best", "violation", .kinds = FIGURE},
    {"best", "x", .kinds = LIST | cJSON_NULL | NEEDED},
    {"best", "standard_errors", .kinds = OBJECT},
    {"best.x", "*", .kinds = NUMBER},
    {"best.standard_errors", "*", .kinds = FIGURE | LIST},
    {"best.standard_errors.*", "*", .kinds = FIGURE},
    {"runs", "count agree median_cost worst_cost", .kinds = FIGURE | NEEDED},
    {"runs", "each", .kinds = LIST | NEEDED},
    {"runs.each", "*", .kinds = OBJECT},
    {"runs.each.*", "seed stop", .kinds = TEXT | NEEDED},
    {"runs.each.*", "cost violation evaluations", .kinds = FIGURE | NEEDED},
    {"runs.each.*", "agrees", .kinds = FLAG},
    {"runs.each.*", "x", LIST | cJSON_NULL, "best.x"},
    {"runs.each.*.x", "*", .kinds = NUMBER},
    {"trace", "cost x", .kinds = LIST | NEEDED},
    {"trace", "iteration evaluations seconds", LIST | NEEDED, "trace.cost"},
    {"trace", "violation", LIST, "trace.cost"},
    {"trace.x", "*", LIST, "trace.cost"},
    {"trace.x.*", "*", .kinds = NUMBER},
    {"trace.cost", "*", .kinds = NUMBER},
    {"trace.iteration", "*", .kinds = NUMBER},
    {"trace.evaluations", "*", .kinds = NUMBER},
    {"trace.seconds", "*", .kinds = NUMBER},
    {"trace.violation", "*", .kinds = FIGURE},
    {"fit", "missing folder", .kinds = TEXT},
    {"fit", "job", .kinds = OBJECT},
    {"fit", "rows", .kinds = LIST},
    {0}};

static const Shape SAMPLE[] = {{"fit", "columns", .kinds = OBJECT | NEEDED},
                               {"fit", "residual", LIST | NEEDED, "fit.rows"},
                               {"fit", "model", LIST, "fit.rows"},
                               {"fit", "measured", .kinds = TEXT},
                               {"fit", "curve", .kinds = OBJECT},
                               {"fit.rows", "*", .kinds = NUMBER},
                               {"fit.residual", "*", .kinds = FIGURE},
                               {"fit.model", "*", .kinds = FIGURE},
                               {"fit.columns", "*", LIST, "fit.rows"},
                               {"fit.columns.*", "*", .kinds = FIGURE},
                               {"fit.curve", "along", .kinds = TEXT | NEEDED},
                               {"fit.curve", "model", .kinds = LIST | NEEDED},
                               {"fit.curve.model", "*", .kinds = FIGURE},
                               {0}};

static const Shape BENCH[] = {
    {"", "results", .kinds = LIST},
    {"", "target gpu_faster_from_size", .kinds = FIGURE},
    {"", "recommended", .kinds = OBJECT | cJSON_NULL | NEEDED},
    {"recommended", "devices by", .kinds = TEXT | NEEDED},
    {"results", "*", .kinds = OBJECT},
    {"results.*", "devices", .kinds = TEXT | NEEDED},
    {"results.*", "size", .kinds = NUMBER | NEEDED},
    {"results.*", "skipped", .kinds = TEXT},
    {"results.*",
     "iteration_seconds iteration_seconds_low iteration_seconds_high evaluations_per_second "
     "peak_bytes balance seeds best_cost median_cost worst_cost reached seconds_to_target",
     .kinds = FIGURE},
    {0}};

/* Whether the `length` characters at `step` stand for this child. */
static bool matches(const char *step, size_t length, const cJSON *child)
{
    return *step == '*' ||
           (child->string && strncmp(child->string, step, length) == 0 && !child->string[length]);
}

static int check_field(const cJSON *root, const Shape *shape, const cJSON *field,
                       starling_error *error)
{
    const int kinds = shape->kinds;
    if (!(field->type & kinds & 0xFF) || !isfinite(field->valuedouble))
        return BAD_INPUT(error, "must be %s",
                         kinds & NUMBER   ? "a number"
                         : kinds & TEXT   ? "text"
                         : kinds & LIST   ? "a list"
                         : kinds & OBJECT ? "an object"
                                          : "true or false");
    if (!shape->like || !cJSON_IsArray(field))
        return 0;
    const int length = cJSON_GetArraySize(field);
    const int wanted = cJSON_GetArraySize(json_at(root, shape->like));
    return length == wanted
               ? 0
               : BAD_INPUT(error, "has %d items, and %s has %d", length, shape->like, wanted);
}

/* Puts a child's name or index before a message that starts with a deeper one, or is the rest of
 * the sentence. */
static int blame(const cJSON *child, int index, bool is_last, starling_error *error)
{
    const char *after = is_last ? " " : *error->message == '[' ? "" : ".";
    return child->string ? error_prefix(error, "%.100s%s", child->string, after)
                         : error_prefix(error, "[%d]%s", index, after);
}

static int check_fields(const cJSON *root, const Shape *shape, const cJSON *parent,
                        starling_error *error)
{
    for (const char *name = shape->names; *name; name += *name == ' ') {
        const size_t length = strcspn(name, " ");
        int index = 0, found = 0;
        for (const cJSON *field = parent->child; field; field = field->next, index++) {
            if (!matches(name, length, field))
                continue;
            if (found++ && *name != '*')
                return BAD_INPUT(error, "%s is repeated", field->string);
            if (check_field(root, shape, field, error))
                return blame(field, index, true, error);
        }
        if (!found && shape->kinds & NEEDED && cJSON_IsObject(parent))
            return BAD_INPUT(error, "%.*s is missing", (int)length, name);
        name += length;
    }
    return 0;
}

static int descend(const cJSON *root, const Shape *shape, const cJSON *node, const char *path,
                   starling_error *error)
{
    if (!*path)
        return check_fields(root, shape, node, error);
    const size_t length = strcspn(path, ".");
    int index = 0;
    for (const cJSON *child = node->child; child; child = child->next, index++)
        if (matches(path, length, child) &&
            descend(root, shape, child, path + length + (path[length] != 0), error))
            return blame(child, index, false, error);
    return 0;
}

static int check_all(const cJSON *root, const Shape *shape, starling_error *error)
{
    for (; shape->parent; shape++)
        TRY(descend(root, shape, root, shape->parent, error));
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

static int check_run(const cJSON *root, starling_error *error)
{
    TRY(check_all(root, RUN, error));
    TRY(check_variables(root, error));
    if (!json_at(root, "fit.rows"))
        return 0;
    TRY(check_all(root, SAMPLE, error));
    const char *measured = json_string(root, "fit.measured");
    return (!measured && !json_at(root, "fit.model")) ||
                   cJSON_GetObjectItemCaseSensitive(json_at(root, "fit.columns"), measured)
               ? 0
               : BAD_INPUT(error, "fit.measured must name one of fit.columns");
}

int shape_check(const cJSON *root, starling_error *error)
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
