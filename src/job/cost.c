/* Reads a job's `cost`, `constants` and `constraints` into a Cost. */
#include "base/file.h"
#include "base/names.h"
#include "base/number.h"
#include "compile/plugin.h"
#include "data/dataset_each.h"
#include "job/caller_data.h"
#include "job/groups.h"
#include "model/features.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int job_constants(const cJSON *object, Precision precision, Cost *cost, starling_error *error)
{
    cost->constants =
        calloc_in(&cost->memory, (size_t)cJSON_GetArraySize(object), sizeof *cost->constants);
    if (!cost->constants)
        return NO_MEMORY(error);
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next) {
        double size = fabs(item->valuedouble);
        if (precision == FLOAT32 && size && (size > FLT_MAX || size < FLT_MIN))
            return BAD_INPUT(error, "constants.%s: float32 cannot hold %s; set \"precision\"",
                             item->string, number_text(item->valuedouble).text);
        cost->constants[cost->constant_count++] = (Constant){
            item->string, item->valuedouble,
            json_is_written_as_real(item) || is_long_integer(item->valuedouble), json_excess(item)};
    }
    return 0;
}

static int check_names(const Cost *cost, starling_error *error)
{
    Names names = {0};
    int status = 0;
    for (int i = 0; !status && i < cost->variable_count + cost->constant_count; i++) {
        const bool is_variable = i < cost->variable_count;
        const char *name =
            is_variable ? cost->variables[i].name : cost->constants[i - cost->variable_count].name;
        if (names_add(&names, name, i) >= 0)
            status = BAD_INPUT(error, "\"%s\" is both a variable and a constant", name);
        else if (cost_find_table(cost, name, strlen(name)))
            status = BAD_INPUT(error, "\"%s\" is both a table and a %s", name,
                               is_variable ? "variable" : "constant");
    }
    return names_close(&names, status, error);
}

static int check_total_keys(const cJSON *node, const Total *total, starling_error *error)
{
    const bool is_histogram = total->reduction == STARLING_HISTOGRAM;
    const struct {
        const char *name, *users;
        bool applies, is_needed;
    } keys[] = {
        {"fraction", "\"top_mean\", \"bottom_mean\" or \"quantile\"", total_is_ranked(total), true},
        {"bins", "\"histogram\"", is_histogram, true},
        {"min", "\"histogram\"", is_histogram, false},
        {"max", "\"histogram\"", is_histogram, false},
        {"rising", "\"max\" or \"top_mean\"",
         !total->rising || total->reduction == STARLING_MAX ||
             total->reduction == STARLING_TOP_MEAN,
         false}};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (json_at(node, keys[i].name) && !keys[i].applies)
            return BAD_INPUT(error, "cost.totals.%s.%s is for a total that reduces by %s",
                             total->name, keys[i].name, keys[i].users);
        if (!json_at(node, keys[i].name) && keys[i].applies && keys[i].is_needed)
            return BAD_INPUT(error, "cost.totals.%s needs \"%s\"", total->name, keys[i].name);
    }
    return 0;
}

static int read_total(const cJSON *node, Total *total, starling_error *error)
{
    const double bins = json_number(node, "bins", 0);
    *total = (Total){node->string,
                     json_choice(node, "reduce", REDUCTION_NAMES),
                     json_string(node, "where"),
                     json_flag(node, "rising", false),
                     json_number(node, "fraction", 0),
                     (int)bins,
                     json_number(node, "min", 0),
                     json_number(node, "max", bins)};
    TRY(check_total_keys(node, total, error));
    if (total_is_ranked(total) && total->reduction != STARLING_QUANTILE && total->fraction == 0)
        return BAD_INPUT(error, "cost.totals.%s.fraction is 0; a mean needs a fraction above that",
                         total->name);
    const double step = bins ? (total->highest - total->lowest) / bins : 1;
    if (!isnormal(step) ||
        step <= 4 * DBL_EPSILON * fmax(fabs(total->lowest), fabs(total->highest)))
        return BAD_INPUT(error,
                         "cost.totals.%s: \"min\" is %s and \"max\" is %s; \"max\" must be the "
                         "larger, by enough to tell the bins apart",
                         total->name, number_text(total->lowest).text,
                         number_text(total->highest).text);
    return 0;
}

static int read_totals(const cJSON *object, Cost *cost, starling_error *error)
{
    if (!object->child || cJSON_GetArraySize(object) > MOST_TOTALS)
        return BAD_INPUT(error, "cost.totals must have from 1 to %d totals", MOST_TOTALS);
    for (const cJSON *item = object->child; item; item = item->next)
        TRY(read_total(item, &cost->totals[cost->total_count++], error));
    return 0;
}

static int read_constraints(const cJSON *list, Cost *cost, starling_error *error)
{
    cost->constraints =
        calloc_in(&cost->memory, (size_t)cJSON_GetArraySize(list), sizeof *cost->constraints);
    if (!cost->constraints)
        return NO_MEMORY(error);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const Constraint constraint = {cJSON_GetStringValue(item), json_string(item, "function"),
                                       (int)json_number(item, "count", 1),
                                       json_flag(item, "equality", false),
                                       json_flag(item, "totals", false)};
        if (constraint.function &&
            (!text_is_name(constraint.function) || !(cost->file || cost->cuda)))
            return BAD_INPUT(error,
                             "constraints[%d].function must be the name of a function in cost.file",
                             cost->constraint_count);
        if (constraint.reads_totals && !cost->total_count)
            return BAD_INPUT(error, "constraints[%d].totals needs cost.totals",
                             cost->constraint_count);
        cost->constraints[cost->constraint_count++] = constraint;
    }
    return 0;
}

/* Expressions of columns are summed over the rows, each in a total of its own. */
static int read_objectives(const cJSON *node, bool has_rows, Cost *cost, starling_error *error)
{
    static const char *const TOTALS[MOST_OBJECTIVES] = {"objective_1", "objective_2", "objective_3",
                                                        "objective_4", "objective_5"};
    cost->objective_count = cJSON_IsNumber(node) ? (int)node->valuedouble : 0;
    for (const cJSON *item = node->child; item; item = item->next)
        cost->objectives[cost->objective_count++] = item->valuestring;
    if (cost->objective_count < 2)
        return BAD_INPUT(error,
                         "cost.objectives needs from 2 to %d expressions. One by itself is "
                         "a cost.expression",
                         MOST_OBJECTIVES);
    cost->sums_objectives = has_rows && cost->objectives[0] && !cost->total_count;
    for (int i = 0; cost->sums_objectives && i < cost->objective_count; i++)
        cost->totals[cost->total_count++] = (Total){TOTALS[i], .reduction = STARLING_SUM};
    return 0;
}

static int read_command(const cJSON *list, Cost *cost, starling_error *error)
{
    const char **word = cost->command =
        calloc_in(&cost->memory, (size_t)cJSON_GetArraySize(list) + 1, sizeof *word);
    for (const cJSON *item = list->child; word && item; item = item->next) {
        NumberText *number =
            cJSON_IsNumber(item) ? calloc_in(&cost->memory, 1, sizeof *number) : NULL;
        if (number)
            *number = number_text(item->valuedouble);
        *word++ = number ? number->text : item->valuestring;
    }
    return allocations_status(&cost->memory, error);
}

/* For a cost that the devices evaluate. */
static int check_kind(const cJSON *node, const Cost *cost, starling_error *error)
{
    static const char *const KINDS[] = {"expression", "file", "source",
                                        "builtin",    "cuda", "plugin"};
    int count = 0;
    for (int i = 0; i < COUNT_OF(KINDS); i++)
        count += json_at(node, KINDS[i]) != NULL;
    if (cost->command)
        return BAD_INPUT(error, "cost.command runs on no device, so it cannot go with a pool, "
                                "bench, --compare or --gradient");
    if (json_at(node, "parallel"))
        return BAD_INPUT(error, "cost.parallel needs cost.command");
    if (cost->objective_count && count != (cost->file != NULL))
        return BAD_INPUT(error, "cost.objectives can go with one cost.file or cost.source, but not "
                                "with an expression, a built-in cost, a kernel or a plugin");
    if (cost->objective_count && !cost->file && !cost->objectives[0])
        return BAD_INPUT(error, "a count in cost.objectives needs cost.file or cost.command");
    return count == 1 || cost->objective_count
               ? 0
               : BAD_INPUT(error, "cost needs exactly one of \"expression\", \"file\", "
                                  "\"source\", \"builtin\", \"cuda\", \"plugin\" and \"command\"");
}

/* The kernels multiply by its square. */
static int check_loss_scale(const cJSON *node, const Cost *cost, Precision precision,
                            starling_error *error)
{
    const double most = precision == FLOAT32 ? 1e15 : 1e150;
    if (json_at(node, "loss_scale") && !json_at(node, "loss"))
        return BAD_INPUT(error, "cost.loss_scale needs cost.loss");
    return cost->loss_scale <= most && cost->loss_scale >= 1 / most
               ? 0
               : BAD_INPUT(error, "cost.loss_scale is %s; in %s it must be from %g to %g",
                           number_text(cost->loss_scale).text, precision_name(precision), 1 / most,
                           most);
}

/* `key` is "cuda" or "plugin". The path stays NULL if the cost has no such key. */
static int read_custom_path(const starling_job *job, const char *key, char **path,
                            starling_error *error)
{
    const cJSON *node = json_at(json_at(job->root, "cost"), key);
    return node
               ? job_path(job, cJSON_IsString(node) ? node->valuestring : json_string(node, "file"),
                          path, error)
               : 0;
}

int job_plugin(const starling_job *job, const starling_plugin **entry, starling_error *error)
{
    char *path = NULL;
    if ((*entry = job_lent_plugin(job)))
        return 0;
    TRY(read_custom_path(job, "plugin", &path, error));
    const int status = path ? plugin_load(path, entry, error) : 0;
    free(path);
    return status;
}

static int read_custom(const starling_job *job, Cost *cost, starling_error *error)
{
    const cJSON *node = json_at(job->root, cost->cuda ? "cost.cuda" : "cost.plugin");
    cost->custom = (Custom){(int)json_number(node, "threads", 256),
                            (int)json_number(node, "blocks", 1),
                            (int)json_number(node, "points", 1),
                            (int)json_number(node, "shared_bytes", 0),
                            round_up((int64_t)json_number(node, "scratch_bytes", 0), 16),
                            .own_bytes = (int64_t)json_number(node, "own_bytes", 0),
                            .is_callers = job_lent_plugin(job) != NULL};
    return job_plugin(job, &cost->custom.entry, error);
}

static int read_cost(const starling_job *job, Dataset *rows, Precision precision, JobCost *result,
                     starling_error *error)
{
    const cJSON *root = result->root, *node = json_at(root, "cost");
    Cost *cost = &result->cost;
    const int residuals =
        (int)json_number(node, "residuals", job->function ? job->function->residuals : 0);
    *cost = (Cost){.expression = json_string(node, "expression"),
                   .source = json_string(node, "source"),
                   .is_external = job->has_external_cost,
                   .has_function = job->function,
                   .builtin = json_string(node, "builtin"),
                   .least_squares = json_flag(node, "least_squares", residuals),
                   .residuals = residuals,
                   .loss = json_choice(node, "loss", LOSS_NAMES),
                   .loss_scale = json_number(node, "loss_scale", 1),
                   .absolute_sigma = json_flag(node, "absolute_sigma", false),
                   .likelihood = json_flag(node, "likelihood", false),
                   .nonnegative = json_flag(node, "nonnegative", false),
                   .fast_math = json_flag(node, "fast_math", false),
                   .may_rewrite = json_flag(node, "rewrite", true),
                   .prune = json_flag(node, "prune", true) && !json_flag(node, "maximize", false) &&
                            !json_flag(node, "noisy", false) && !json_at(node, "objectives"),
                   .is_noisy = json_flag(node, "noisy", false),
                   .parallel = (int)json_number(node, "parallel", job->parallel),
                   .maximize = json_flag(node, "maximize", false),
                   .deadline_seconds = json_number(node, "deadline_seconds", 0),
                   .is_each = dataset_division(rows),
                   .where = json_string(json_at(root, "where") ? root : job->pool_keys, "where"),
                   .skips_missing = json_at(root, "missing") || json_at(job->pool_keys, "missing"),
                   .drawn_x = json_string(root, "output.axes.x"),
                   .drawn_y = json_string(root, "output.axes.y"),
                   .prepared = (int)json_number(node, "prepared", 0)};
    if (json_at(node, "file"))
        TRY(job_path(job, json_string(node, "file"), &result->file, error));
    else if (cost->source && !(result->file = path_join(job->folder, "cost.source")))
        return NO_MEMORY(error);
    TRY(read_custom_path(job, "cuda", &result->cuda, error));
    if (!job_lent_plugin(job))
        TRY(read_custom_path(job, "plugin", &result->plugin, error));
    else if (!(result->plugin = strdup("the caller's plugin")))
        return NO_MEMORY(error);
    cost->file = result->file;
    cost->cuda = result->cuda;
    cost->plugin = result->plugin;
    TRY(job_variables(json_at(root, "variables"), (GroupSource){rows, false}, precision, cost,
                      error));
    TRY(job_constants(json_at(root, "constants"), precision, cost, error));
    TRY(job_tables(job, json_at(root, "tables"), cost, error));
    TRY(check_names(cost, error));
    if (json_at(node, "totals"))
        TRY(read_totals(json_at(node, "totals"), cost, error));
    if (json_at(node, "objectives"))
        TRY(read_objectives(json_at(node, "objectives"), rows, cost, error));
    if (json_at(node, "command"))
        TRY(read_command(json_at(node, "command"), cost, error));
    TRY(check_loss_scale(node, cost, precision, error));
    if (!cost->is_external)
        TRY(check_kind(node, cost, error));
    TRY(features_check(&(Features){cost, .has_rows = rows}, error));
    TRY(read_constraints(json_at(root, "constraints"), cost, error));
    return cost->cuda || cost->plugin
               ? read_custom(job, cost, error)
               : job_select_groups(job, json_at(root, "variables"), rows, precision, cost, error);
}

int job_cost(const starling_job *job, Dataset *rows, Precision precision, JobCost *cost,
             starling_error *error)
{
    *cost = (JobCost){.root = cJSON_Duplicate(job->root, true)};
    if (!cost->root)
        return NO_MEMORY(error);
    return job_blame(job, read_cost(job, rows, precision, cost, error), error);
}

void job_cost_free(JobCost *cost)
{
    for (int i = 0; i < cost->cost.table_count; i++)
        dataset_close(cost->cost.tables[i].data);
    allocations_free(&cost->cost.memory);
    free(cost->file);
    free(cost->cuda);
    free(cost->plugin);
    cJSON_Delete(cost->root);
}
