#include "fuzz.h"

#include "base/file.h"
#include "base/number.h"
#include "base/unicode.h"
#include "job/groups.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

starling_error failure;
int fuzz_accepted;

static Text folder;

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not so: %s\nThe last message: %s\n", file, line, condition,
            failure.message);
    abort();
}

void fuzz_accept(void)
{
    fuzz_accepted++;
}

static void remove_folder(void)
{
    DIR *files = opendir(folder.data);
    for (const struct dirent *entry; files && (entry = readdir(files));)
        unlinkat(dirfd(files), entry->d_name, 0);
    if (files)
        closedir(files);
    rmdir(folder.data);
}

void fuzz_write(const char *name, const void *bytes, size_t length)
{
    if (!folder.length) {
        const char *base = getenv("TMPDIR");
        text_format(&folder, "%s/starling-fuzz-XXXXXX", base && *base == '/' ? base : "/tmp");
        REQUIRE(!folder.failed && mkdtemp(folder.data) && chdir(folder.data) == 0);
        atexit(remove_folder);
    }
    REQUIRE(file_write(name, bytes, length, &failure) == 0);
}

static void write_zeros(const char *name, const char *type, const char *shape, size_t bytes)
{
    enum { HEADER = 128 };
    char file[1024] = "\x93NUMPY\x01\x00\x76";
    snprintf(file + 10, HEADER - 10, "{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", type,
             shape);
    fuzz_write(name, file, HEADER + bytes);
}

void fuzz_write_data(void)
{
    static const char TABLE[] = "t,y,organ\n0,1,1\n1,2.5,1\n2,3,2\n3,3.5,2\n4,4,1\n5,4.5,3\n";
    fuzz_write("rows.csv", TABLE, strlen(TABLE));
    write_zeros("wide.npy", "<c8", "6, 2, 3", 288);
    write_zeros("curve.npy", "<i4", "6,", 24);
    write_zeros("image.npy", "<f4", "6, 4", 96);
    write_zeros("cube.npy", "<f8", "6, 2, 2", 192);
}

static bool is_utf8(const char *text)
{
    Text copy = {0};
    starling_error ignored;
    text_format(&copy, " %s", text);
    const bool is_same =
        !unicode_normalise(&copy, "", &ignored) && strcmp(copy.data + 1, text) == 0;
    text_free(&copy);
    return is_same;
}

bool succeeds(int status)
{
    if (!status)
        return true;
    REQUIRE(status == STARLING_BAD_INPUT || status == STARLING_NO_RESOURCE);
    REQUIRE(failure.status == status && *failure.message);
    REQUIRE(is_utf8(failure.message));
    for (const unsigned char *c = (const unsigned char *)failure.message; *c; c++)
        REQUIRE((*c >= ' ' || *c == '\n' || *c == '\t') && !(*c == 0xC2 && c[1] < 0xA0));
    return false;
}

bool gives_json(int status, char **json)
{
    if (!succeeds(status))
        return false;
    cJSON *root = cJSON_Parse(*json);
    REQUIRE(root && is_utf8(*json));
    cJSON_Delete(root);
    starling_free(*json);
    return true;
}

void fuzz_search(const starling_job *job, starling_asker *asker, int iterations)
{
    JobCost bounds = {0};
    const Cost *cost = &bounds.cost;
    REQUIRE(!job_variables(json_at(job->root, "variables"), (GroupSource){0}, FLOAT64, &bounds.cost,
                           &failure));
    const double *points = NULL;
    int64_t count = 0;
    while (iterations-- && succeeds(starling_ask(asker, &points, &count, &failure)) && count) {
        double *costs = calloc((size_t)count, sizeof *costs);
        REQUIRE(costs && count <= job_batch_size(job));
        for (int64_t i = 0; i < count * cost->dimension; i++) {
            const int64_t d = i % cost->dimension;
            const Variable *variable = cost->variables;
            while (d >= variable->offset + variable->count)
                variable++;
            /* In float32 a listed value is the nearest float, which may lie outside. */
            REQUIRE(variable->kind == VARIABLE_LISTED ||
                    (points[i] >= cost->lower[d] && points[i] <= cost->upper[d]));
            costs[i / cost->dimension] += (points[i] - 0.3) * (points[i] - 0.3);
        }
        succeeds(starling_tell(asker, costs, NULL, &failure));
        free(costs);
    }
    starling_result *result = NULL;
    starling_asker_result(asker, &result, &failure);
    starling_result_free(result);
    job_cost_free(&bounds);
}
