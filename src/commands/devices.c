/* The devices of this machine. */
#include "job/job.h"

#include <unistd.h>

static void add_card(cJSON *item, int ordinal, int count)
{
    Card card;
    starling_error error;
    int64_t free_bytes = 0;
    const DeviceName name = gpu_name(ordinal);
    json_add_text(item, "name", name.text);
    int status = gpu_describe(ordinal, &card, &error);
    if (!status) {
        json_add_text(item, "description", card.model);
        json_add_number(item, "multiprocessors", card.multiprocessors);
        json_add_number(item, "compute_capability", card.target.architecture / 10.0);
        json_add_number(item, "total_bytes", (double)card.total_bytes);
        json_add_flag(item, "watchdog", card.has_watchdog);
        status = gpu_free_bytes(&name, &free_bytes, &error);
        if (!status)
            json_add_number(item, "free_bytes", (double)free_bytes);
        /* A lasting reason comes before that of a card which is busy now. */
        status = gpu_check_usable(&card, &error) ? error.status : status;
    }
    if (status)
        json_add_text(item, "unavailable", error.message);
    cJSON *peers = json_add_list(item, "peers");
    for (int peer = 0; peer < count; peer++)
        if (peer != ordinal && gpu_can_reach(ordinal, peer))
            json_add_text(peers, NULL, gpu_name(peer).text);
}

static void add_cpu(cJSON *item)
{
    const double page = (double)sysconf(_SC_PAGESIZE);
    json_add_text(item, "name", "cpu");
    json_add_number(item, "threads", team_default_threads());
    json_add_number(item, "total_bytes", page * (double)sysconf(_SC_PHYS_PAGES));
    json_add_number(item, "free_bytes", page * (double)sysconf(_SC_AVPHYS_PAGES));
}

int starling_devices(char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    cJSON *root = cJSON_CreateObject(), *list = json_add_list(root, "devices");
    int count = 0;
    starling_error why_not;
    if (gpu_count(&count, &why_not))
        json_add_text(root, "cuda_unavailable", why_not.message);
    for (int ordinal = 0; ordinal < count; ordinal++)
        add_card(json_append_object(list), ordinal, count);
    add_cpu(json_append_object(list));
    return json_finish(root, json, error);
}
