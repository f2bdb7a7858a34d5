/* A job's `memory`, and a plan's prediction as JSON. */
#include "job/job.h"

#include <math.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double LARGEST_LIMIT = 0x1p60;

/* KiB and K are powers of 1024, and KB of 1000. A bare number is bytes. */
static double parse_size(const char *text)
{
    static const char PREFIXES[] = "KMGT";
    char *unit = NULL;
    const double number = number_parse(text, &unit);
    if (unit == text)
        return NAN;
    unit += strspn(unit, " ");
    for (int power = 1; PREFIXES[power - 1]; power++) {
        if (strncasecmp(unit, &PREFIXES[power - 1], 1) != 0)
            continue;
        if (!unit[1] || strcasecmp(unit + 1, "iB") == 0)
            return number * pow(1024, power);
        return strcasecmp(unit + 1, "B") == 0 ? number * pow(1000, power) : NAN;
    }
    return !*unit || strcasecmp(unit, "B") == 0 ? number : NAN;
}

static int lower_limit(const char *name, const char *text, int64_t *limit, starling_error *error)
{
    const double bytes = parse_size(text);
    if (!(bytes >= 1 && bytes <= LARGEST_LIMIT))
        return BAD_INPUT(error, "%s is \"%.100s\"; it must be a size such as \"5GiB\" or \"800MB\"",
                         name, text);
    *limit = smaller(*limit, (int64_t)bytes);
    return 0;
}

int job_memory(const starling_job *job, MemoryRules *rules, starling_error *error)
{
    const cJSON *node = json_at(job->root, "memory"), *limit = json_at(node, "limit");
    const char *outer = getenv("STARLING_MEMORY_LIMIT");
    *rules = (MemoryRules){INT64_MAX, json_number(node, "wait_seconds", 0),
                           json_choice(node, "placement", PLACEMENT_NAMES)};
    if (outer && *outer)
        TRY(lower_limit("STARLING_MEMORY_LIMIT", outer, &rules->limit, error));
    if (!limit)
        return 0;
    const NumberText bytes = number_text(limit->valuedouble);
    return job_blame(job,
                     lower_limit("memory.limit",
                                 cJSON_IsString(limit) ? limit->valuestring : bytes.text,
                                 &rules->limit, error),
                     error);
}

static bool is_first_on_card(const Plan *plan, int index)
{
    const DeviceName *name = plan->devices[index].name;
    for (const DevicePlan *other = plan->devices; other < plan->devices + index; other++)
        if (share_a_card(other->name, name))
            return false;
    return is_gpu(name);
}

void job_add_cards(cJSON *root, const Plan *plan, bool is_running)
{
    cJSON *list = json_add_list(root, "cards");
    for (int i = 0; i < plan->count; i++) {
        if (!is_first_on_card(plan, i))
            continue;
        const DeviceName *name = plan->devices[i].name;
        const CardNeed need = plan_card_need(plan, i);
        cJSON *item = json_append_object(list);

        json_add_text(item, "name", gpu_name(name->ordinal).text);
        json_add_number(item, "context_bytes", (double)need.context);
        json_add_number(item, "local_bytes", (double)need.local);
        json_add_number(item, "data_bytes", (double)need.data);
        json_add_number(item, "swarm_bytes", (double)need.work);
        json_add_number(item, "other_bytes", (double)need.other);
        json_add_number(item, "total_bytes", (double)need.total);
        json_add_number(item, "allowed_bytes", (double)plan->devices[i].allowed);
        const int64_t counted = is_running ? gpu_process_bytes(name) : -1;
        if (is_running)
            json_add_number(item, "driver_bytes", counted < 0 ? NAN : (double)counted);
    }
}

void job_add_shard(cJSON *item, const Shard *shard)
{
    const ShardRows rows = shard_rows(shard);
    json_add_number(item, "rows", (double)(rows.end - rows.first));
    json_add_number(item, "streamed_rows", (double)(rows.end - rows.held_end));
}
