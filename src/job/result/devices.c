/* The part of a result that says what the devices did. */
#include "job/result/result.h"

#include <stdlib.h>
#include <string.h>

/* The lists that each rank adds to. */
static cJSON *describe_rank(const Problem *problem)
{
    cJSON *root = cJSON_CreateObject(), *list = json_add_list(root, "devices");
    for (int i = 0; i < problem->deployment.count; i++) {
        const PoolDevice *home = problem->deployment.active[i].home;
        cJSON *item = json_append_object(list);
        json_add_text(item, "name", home->name.text);
        json_add_text(item, "description", home->device->description);
        json_add_number(item, "evaluations", (double)problem->partitioner.usage[i].evaluations);
        json_add_number(item, "busy_seconds", problem->partitioner.usage[i].busy_seconds);
        json_add_number(item, "uploaded_bytes", (double)home->device->uploaded_bytes);
        json_add_number(item, "peak_bytes", (double)home->device->peak_bytes);
        if (places_rows(problem->layout))
            job_add_shard(item, &home->shard);
        if (home->filled_from)
            json_add_text(item, "filled_from", home->filled_from);
    }
    job_add_cards(root, &problem->deployment.plan, true);
    problem_add_warnings(root, problem);
    return root;
}

static bool has_line(const cJSON *list, const cJSON *line)
{
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (cJSON_Compare(item, line, true))
            return true;
    return false;
}

/* Moves the items of one rank's `lists` to the lists of the same names in `root`, and deletes
 * `lists`. A warning is kept once. `rank` is negative for a process on its own. */
static void merge_rank(cJSON *root, cJSON *lists, int rank)
{
    if (!json_is_whole(lists))
        json_add(root, "devices", NULL);
    for (cJSON *list = lists ? lists->child : NULL; list; list = list->next) {
        cJSON *all = cJSON_GetObjectItemCaseSensitive(root, list->string);
        all = all ? all : json_add_list(root, list->string);
        for (cJSON *item; (item = cJSON_DetachItemFromArray(list, 0));) {
            if (rank >= 0 && cJSON_IsObject(item))
                json_add_number(item, "rank", rank);
            if (cJSON_IsString(item) && has_line(all, item))
                cJSON_Delete(item);
            else
                json_add(all, NULL, item);
        }
    }
    cJSON_Delete(lists);
}

void result_add_warnings(cJSON *root, const Ending *ending)
{
    Text warnings = {0};
    text_add(&warnings, text_string(&ending->outcome->warnings));
    result_warn_of_best(ending, &warnings);
    cJSON *lists = warnings.failed ? NULL : cJSON_CreateObject();
    json_add_lines(lists, "warnings", text_string(&warnings));
    text_free(&warnings);
    merge_rank(root, lists, -1);
}

/* Gathers each rank's lists, of which `own` is this one's as JSON, and merges them into `root`. */
static int merge_texts(Cluster *cluster, const char *own, cJSON *root, starling_error *error)
{
    const int64_t length = (int64_t)strlen(own) + 1;
    double total = (double)length;
    TRY(cluster_sum(cluster, &total, error));
    char *texts = malloc((size_t)total);
    int status = texts ? cluster_gather(cluster, 0, own, length, texts, error) : NO_MEMORY(error);
    const char *text = texts;
    for (int rank = 0; !status && rank < cluster->link.size; rank++, text += strlen(text) + 1) {
        cJSON *lists = NULL;
        status = json_parse(text, &lists, error);
        merge_rank(root, lists, rank);
    }
    free(texts);
    return status;
}

int result_add_work(const Problem *problem, const Outcome *outcome, cJSON *root,
                    starling_error *error)
{
    cJSON *seconds = cJSON_GetObjectItemCaseSensitive(root, "seconds");
    json_add_number(seconds, "open", problem->pool->open_seconds);
    json_add_number(seconds, "load", problem->deployment.load_seconds);
    json_add_number(seconds, "compile", problem->deployment.compile_seconds);
    Cluster *cluster = problem->pool->cluster;
    const bool is_alone = cluster->link.size == 1 || cluster->has_failed;
    double read = 0, rows = (double)deployment_rows(&problem->deployment);
    for (int i = 0; i < problem->deployment.count; i++)
        read += problem->partitioner.usage[i].rows_read;
    if (!is_alone)
        TRY(cluster_sum(cluster, &read, error));
    if (places_rows(problem->layout))
        json_add_text(root, "placement", PLACEMENT_NAMES[problem->deployment.plan.placement]);
    cJSON *object = problem->layout->has_rows ? job_add_rows(root, problem->pool->rows) : NULL;
    if (places_rows(problem->layout)) {
        const int64_t evaluations = outcome->evaluations - outcome->earlier_evaluations;
        json_add_number(object, "share_read", evaluations ? read / rows / (double)evaluations : 1);
    }
    if (is_alone) {
        merge_rank(root, describe_rank(problem), -1);
        return 0;
    }
    char *own = NULL;
    TRY(json_finish(describe_rank(problem), &own, error));
    int status = merge_texts(cluster, own, root, error);
    free(own);
    return status;
}
