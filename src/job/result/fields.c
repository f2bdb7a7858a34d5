#include "job/result/fields.h"

#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { DRAWN_DIGITS = 6 };

void result_add_seed(cJSON *item, unsigned long long seed)
{
    char text[24];
    snprintf(text, sizeof text, "%llu", seed);
    json_add_text(item, "seed", text);
}

void result_add_series(cJSON *parent, const char *key, const double *values, int count)
{
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < count; i++) {
        low = isfinite(values[i]) ? fmin(low, values[i]) : low;
        high = isfinite(values[i]) ? fmax(high, values[i]) : high;
    }
    const double shared = fmax(ceil(log10(fmax(-low, high) / (high - low))), 0);
    const int digits = (int)fmin(DRAWN_DIGITS + shared, DBL_DIG);
    Text list = {0};
    text_add(&list, "[");
    const locale_t previous = uselocale(number_locale());
    char word[32];
    for (int i = 0; i < count; i++) {
        const bool is_whole = values[i] == floor(values[i]) && fabs(values[i]) < 1e15;
        if (!i || values[i] != values[i - 1])
            snprintf(word, sizeof word, "%.*g", is_whole ? DBL_DIG : digits, values[i] + 0.0);
        text_add(&list, i ? "," : "");
        text_add(&list, isfinite(values[i]) ? word : "null");
    }
    uselocale(previous);
    text_add(&list, "]");
    json_add(parent, key, list.failed ? NULL : cJSON_CreateRaw(list.data));
    text_free(&list);
}

/* One number if the elements share it. */
static void add_bound(cJSON *item, const char *key, const double *bounds, int count)
{
    int same = 1;
    while (same < count && bounds[same] == bounds[0])
        same++;
    if (same == count)
        json_add_number(item, key, bounds[0]);
    else
        json_add_numbers(item, key, bounds, count);
}

static void add_variable(cJSON *item, const Cost *cost, const Variable *variable)
{
    static const char *const TYPES[] = {
        [VARIABLE_REAL] = "real",       [VARIABLE_LOG] = "log",
        [VARIABLE_INTEGER] = "integer", [VARIABLE_PERIODIC] = "periodic",
        [VARIABLE_LISTED] = "listed",   [VARIABLE_PERMUTATION] = "permutation"};
    json_add_text(item, "name", variable->name);
    json_add_text(item, "type", TYPES[variable->kind]);
    if (variable->is_vector)
        json_add_number(item, "count", variable->count);
    if (variable->per) {
        json_add_text(item, "per", variable->per);
        cJSON *groups = json_add_list(item, "groups");
        for (int i = 0; i < variable->count; i++)
            json_add_text(groups, NULL, variable->groups[i]);
    }
    add_bound(item, "min", cost->lower + variable->offset, variable->count);
    add_bound(item, "max", cost->upper + variable->offset, variable->count);
    if (variable->values)
        json_add_numbers(item, "values", variable->values, variable->value_count);
}

static void add_command(cJSON *problem, const char *const *command)
{
    Text line = {0};
    for (const char *const *word = command; *word; word++)
        text_format(&line, "%s%s", word == command ? "" : " ", *word);
    json_add(problem, "cost", line.failed ? NULL : cJSON_CreateString(line.data));
    text_free(&line);
}

/* Each is named by its expression, or else by its number. */
static void add_objectives(cJSON *problem, const Cost *cost)
{
    cJSON *list = json_add_list(problem, "objectives");
    for (int i = 0; i < cost->objective_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "cost_%d", i + 1);
        json_add_text(list, NULL, cost->objectives[i] ? cost->objectives[i] : name);
    }
}

static void add_cost(cJSON *problem, const Cost *cost)
{
    const char *const kinds[] = {cost->expression, cost->builtin, cost->source ? "C source" : NULL,
                                 cost->file,       cost->cuda,    cost->plugin};
    int kind = 0;
    while (kind + 1 < COUNT_OF(kinds) && !kinds[kind])
        kind++;
    if (cost->command)
        add_command(problem, cost->command);
    else if (kinds[kind])
        json_add_text(problem, "cost", kinds[kind]);
    cJSON *list = cost->constraint_count ? json_add_list(problem, "constraints") : NULL;
    for (const Constraint *c = cost->constraints; c < cost->constraints + cost->constraint_count;
         c++)
        json_add_text(list, NULL, c->expression ? c->expression : c->function);
}

void result_add_problem(cJSON *root, const starling_job *job, const Cost *cost)
{
    json_add_number(root, "format", RESULT_FORMAT);
    json_add_text(root, "version", starling_version());
    cJSON *problem = json_add_object(root, "problem");
    if (job && job->path)
        json_add_text(problem, "job", job->path);
    if (job)
        add_cost(problem, cost);
    if (cost->least_squares)
        json_add_flag(problem, "least_squares", true);
    if (cost->loss)
        json_add_text(problem, "loss", LOSS_NAMES[cost->loss]);
    if (cost->likelihood)
        json_add_flag(problem, "likelihood", true);
    if (cost->is_noisy)
        json_add_flag(problem, "noisy", true);
    if (cost->objective_count)
        add_objectives(problem, cost);
    if (cost->maximize)
        json_add_flag(problem, "maximize", true);
    cJSON *list = json_add_list(problem, "variables");
    for (int i = 0; i < cost->variable_count; i++)
        add_variable(json_append_object(list), cost, &cost->variables[i]);
}
