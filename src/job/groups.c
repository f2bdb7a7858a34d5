#include "job/groups.h"

#include "compile/source.h"
#include "data/dataset_groups.h"
#include "runtime/data/selection.h"

#include <inttypes.h>

bool job_has_groups(const starling_job *job)
{
    const cJSON *list = json_at(job->root, "variables"), *item = list ? list->child : NULL;
    while (item && !json_at(item, "per"))
        item = item->next;
    return item;
}

static int check_keys(const cJSON *item, const Dataset *rows, const Cost *cost,
                      starling_error *error)
{
    static const char *const SINGLE[] = {"min", "max", "start"};
    if (!rows)
        return BAD_INPUT(error, "\"per\" needs \"rows\", and a cost that Starling compiles");
    if (cost->is_each || cost->cuda || cost->plugin)
        return BAD_INPUT(error, "\"per\" cannot go with %s",
                         cost->is_each ? "\"each\", whose problems share no variable"
                                       : "a kernel or a plugin");
    if (json_at(item, "count") ||
        (json_at(item, "type") && strcmp(json_string(item, "type"), "permutation") == 0))
        return BAD_INPUT(
            error,
            "\"per\" gives each group one number, so it cannot go with \"count\" or a permutation");
    for (int i = 0; i < COUNT_OF(SINGLE); i++)
        if (cJSON_IsArray(json_at(item, SINGLE[i])))
            return BAD_INPUT(error, "with \"per\", \"%s\" is one number for all the groups",
                             SINGLE[i]);
    return 0;
}

static int find_column(Dataset *rows, const Cost *cost, Variable *variable, starling_error *error)
{
    const int by = dataset_find(rows, variable->per);
    if (by < 0)
        return BAD_INPUT(error, "there is no column \"%.200s\" for \"per\". %s", variable->per,
                         dataset_hint(rows));
    if ((variable->group_column = dataset_group_column(rows, by)) < 0)
        return BAD_INPUT(error,
                         "\"per\" needs a column with one stored number or text in each row, and "
                         "\"%s\" is not one",
                         variable->per);
    dataset_allow_missing(rows, cost_selects_rows(cost));
    return dataset_prepare(rows, &variable->group_column, 1, error);
}

/* The names lie one after another in one allocation. */
static int name_groups(GroupSource source, Variable *variable, Cost *cost, Text *names,
                       starling_error *error)
{
    const GroupKeys *keys = dataset_group_keys(source.rows, variable->group_column);
    if (!keys->count || keys->count > MOST_PER_GROUPS)
        return BAD_INPUT(error, "\"%s\" has %" PRId64 " groups, and \"per\" takes from 1 to %d",
                         variable->per, keys->count, MOST_PER_GROUPS);
    variable->count = 0;
    for (int64_t key = 0; key < keys->count; key++) {
        if (source.is_selected &&
            !dataset_group_is_selected(source.rows, variable->group_column, key))
            continue;
        group_keys_add_label(keys, key, names);
        text_add_bytes(names, "", 1);
        variable->count++;
    }
    if (!variable->count)
        return BAD_INPUT(error, "no row that the job selects has a value in \"%s\"", variable->per);
    TRY(text_status(names, error));
    const char **groups = (const char **)calloc_in(
        &cost->memory, 1, variable->count * sizeof *groups + names->length);
    if (!groups)
        return NO_MEMORY(error);
    const char *name = memcpy((void *)(groups + variable->count), names->data, names->length);
    for (int i = 0; i < variable->count; i++, name += strlen(name) + 1)
        groups[i] = name;
    variable->groups = groups;
    return 0;
}

int job_read_groups(const cJSON *item, GroupSource source, Variable *variable, Cost *cost,
                    starling_error *error)
{
    if (!(variable->per = json_string(item, "per")))
        return 0;
    variable->is_vector = true;
    Text names = {0};
    int status = check_keys(item, source.rows, cost, error);
    status = status ? status : find_column(source.rows, cost, variable, error);
    status = status ? status : name_groups(source, variable, cost, &names, error);
    text_free(&names);
    return status == STARLING_BAD_INPUT
               ? error_prefix(error, "variable \"%.200s\": ", variable->name)
               : status;
}

/* Which rows are missing depends on the columns that the cost uses. The search selects them again,
 * and gives any warnings then. */
int job_select_groups(const starling_job *job, const cJSON *list, Dataset *rows,
                      Precision precision, Cost *cost, starling_error *error)
{
    if (!job_has_groups(job) || !cost_selects_rows(cost))
        return 0;
    GeneratedSource generated;
    int status = source_generate(cost, rows, precision, &generated, error);
    if (!status)
        status = selection_preview(
            &(SelectionRules){cost, &generated.layout, .warnings = &generated.warnings}, rows,
            error);
    source_free(&generated);
    return status ? status : job_variables(list, (GroupSource){rows, true}, precision, cost, error);
}
