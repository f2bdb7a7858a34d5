/* Reads the host's memory size and the limits of its control groups. */
#include "base/host.h"

#include "base/number.h"

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t installed;

/* The file holds a number of bytes, or "max". */
static int64_t read_limit(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "re");
    const int64_t limit = file && fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return limit > 0 ? limit : INT64_MAX;
}

/* A line is "0::GROUP" in version 2 of control groups, and "N:memory:GROUP" in version 1. */
static int64_t limit_of_line(char *line, const char *mount)
{
    const bool is_unified = strncmp(line, "0::", 3) == 0;
    char *group = is_unified || strstr(line, ":memory:") ? strchr(line, '/') : NULL;
    int64_t limit = INT64_MAX;
    for (char *end = group ? strchrnul(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path,
                 is_unified ? "%s%s/memory.max" : "%s/memory%s/memory.limit_in_bytes", mount,
                 group);
        limit = smaller(limit, read_limit(path));
    }
    return limit;
}

int64_t host_group_limit(const char *membership, const char *mount)
{
    char line[PATH_MAX];
    int64_t limit = INT64_MAX;
    FILE *file = fopen(membership, "re");
    while (file && fgets(line, sizeof line, file))
        limit = smaller(limit, limit_of_line(line, mount));
    if (file)
        fclose(file);
    return limit;
}

static void measure(void)
{
    installed = smaller((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                        host_group_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

int64_t host_installed_bytes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure);
    return installed;
}

int host_check_swarm(int64_t bytes, starling_error *error)
{
    const int64_t all = host_installed_bytes();
    if (bytes <= all - all / 10)
        return 0;
    return FAIL(
        error, STARLING_NO_RESOURCE,
        "the swarm needs at least %s of host memory, and may take nine tenths of the %s that "
        "this machine has for the process. Lower swarm.size or swarm.runs, or search "
        "fewer variables",
        number_bytes(bytes).text, number_bytes(all).text);
}
