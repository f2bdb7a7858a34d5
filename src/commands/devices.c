/* The devices of this machine. */
#include "job/job.h"

#include <stdio.h>
#include <unistd.h>

typedef struct CardName {
    char text[24];
} CardName;

static CardName card_name(int ordinal)
{
    CardName name;
    snprintf(name.text, sizeof name.text, "cuda:%d", ordinal);
    return name;
}

static void add_card(cJSON *item, int ordinal, int count)
{
    Card card;
    starling_error error;
    int64_t free_bytes = 0;
    int nvrtc = 0;
    json_add_text(item, "name", card_name(ordinal).text);
    int status = cuda_describe(ordinal, &card, &error);
    if (!status) {
        json_add_text(item, "description", card.model);
        json_add_number(item, "multiprocessors", card.multiprocessors);
        json_add_number(item, "compute_capability", card.target.architecture / 10.0);
        json_add_number(item, "total_bytes", (double)card.total_bytes);
        status = cuda_free_bytes(ordinal, &free_bytes, &error);
    }
    if (!status) {
        json_add_number(item, "free_bytes", (double)free_bytes);
        status = nvrtc_version(card.target.cuda_version, &nvrtc, &error);
    }
    if (status)
        json_add_text(item, "unavailable", error.message);
    cJSON *peers = json_add_list(item, "peers");
    for (int peer = 0; peer < count; peer++)
        if (peer != ordinal && cuda_can_reach(ordinal, peer))
            json_add_text(peers, NULL, card_name(peer).text);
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
    if (cuda_count(&count, &why_not))
        json_add_text(root, "cuda_unavailable", why_not.message);
    for (int ordinal = 0; ordinal < count; ordinal++)
        add_card(json_append_object(list), ordinal, count);
    add_cpu(json_append_object(list));
    return json_finish(root, json, error);
}
