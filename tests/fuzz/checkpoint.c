/* The input is a byte that picks one of the jobs in the folder $FUZZ_SAMPLES, and a checkpoint for
 * it. The checkpoint is given a true length and checksum but keeps its version, and is resumed for
 * a few iterations. */
#include "fuzz.h"

#include "base/file.h"
#include "base/number.h"
#include "job/problem.h"
#include "model/points.h"
#include "search/checkpoint/file.h"

#include <float.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 64, MOST_COORDINATES = 64, CALLS = 3, VERSION_AT = 8 };

typedef struct Resumable {
    starling_job *job;
    starling_pool *pool;
    starling_problem *problem;
} Resumable;

static Resumable samples[MOST_SAMPLES];
static int sample_count;

static void close_samples(void)
{
    for (Resumable *sample = samples; sample < samples + sample_count; sample++) {
        starling_problem_free(sample->problem);
        starling_pool_close(sample->pool);
        starling_job_free(sample->job);
    }
}

static void open_sample(const char *path, const char *checkpoint, Resumable *sample)
{
    const char *const settings[][2] = {{"output.checkpoint", checkpoint},
                                       {"output.resume", "true"},
                                       {"stop.iterations", "9e15"},
                                       {"devices", "cpu/1"}};
    REQUIRE(!starling_job_read(path, &sample->job, &failure));
    for (int i = 0; i < COUNT_OF(settings); i++)
        REQUIRE(!starling_job_set(sample->job, settings[i][0], settings[i][1], &failure));
    REQUIRE(!starling_pool_open(sample->job, &sample->pool, &failure) &&
            !starling_problem_create(sample->pool, sample->job, &sample->problem, &failure));
}

static void open_samples(void)
{
    const char *folder = getenv("FUZZ_SAMPLES");
    REQUIRE(folder);
    fuzz_write("checkpoint", "", 0);
    char *pattern = path_join(folder, "*.json"), *checkpoint = path_resolve("checkpoint");
    glob_t found;
    REQUIRE(pattern && checkpoint && !glob(pattern, 0, NULL, &found) &&
            found.gl_pathc <= MOST_SAMPLES);
    for (size_t i = 0; i < found.gl_pathc; i++)
        open_sample(found.gl_pathv[i], checkpoint, &samples[sample_count++]);
    atexit(close_samples);
    globfree(&found);
    free(checkpoint);
    free(pattern);
}

static int count_down(const starling_progress *progress, void *calls)
{
    return !progress->notice && --*(int *)calls <= 0;
}

static void require_inside(const Cost *cost, const double *point)
{
    for (int d = 0; d < cost->dimension; d++)
        REQUIRE(point[d] >= cost->lower[d] && point[d] <= cost->upper[d]);
}

/* The linker sends every call of problem_evaluate through here. */
int __real_problem_evaluate(Problem *problem, const Request *request, starling_error *error);
int __wrap_problem_evaluate(Problem *problem, const Request *request, starling_error *error)
{
    double point[MOST_COORDINATES];
    const Layout *layout = problem->layout;
    REQUIRE(layout->dimension <= MOST_COORDINATES);
    for (int64_t i = 0; i < request->count; i++) {
        point_unpack(layout, (const char *)request->points + i * point_bytes(layout), point);
        require_inside(problem->cost, point);
    }
    return __real_problem_evaluate(problem, request, error);
}

static void resume(const Resumable *sample)
{
    starling_result *result = NULL;
    int calls = CALLS;
    const int status =
        starling_search(sample->problem, sample->job, count_down, &calls, &result, &failure);
    if (status != STARLING_NO_SOLUTION && succeeds(status) && calls <= 0)
        fuzz_accept();
    if (result && starling_result_point(result, NULL))
        require_inside(&sample->problem->cost.cost, starling_result_point(result, NULL));
    if (result)
        gives_json(0, &(char *){strdup(starling_result_json(result))});
    starling_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (!sample_count)
        open_samples();
    if (!length || *bytes >= sample_count)
        return 0;
    Text file = {0};
    checkpoint_file_writer(&file);
    const size_t frame = file.length;
    file.length = 0;
    text_add_bytes(&file, bytes + 1, length - 1);
    if (succeeds(checkpoint_file_check(&file, &failure)) || file.length >= frame) {
        checkpoint_file_seal(&file);
        file.data[VERSION_AT] = (char)bytes[1 + VERSION_AT];
    }
    fuzz_write("checkpoint", file.data, file.length);
    resume(&samples[*bytes]);
    text_free(&file);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t most) __attribute__((weak));

/* A state is words of 8 bytes that end with the file. Most other changes only make it too long. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t most, unsigned seed)
{
    static const double REALS[] = {NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN,
                                   0,   1,        -1,        0.5,     1e30,     -1e30};
    uint64_t word = 0;
    if (length <= sizeof word || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(bytes, length, most);
    const size_t place = (size_t)rand_r(&seed) % ((length - 1) / sizeof word);
    uint8_t *at = bytes + (rand_r(&seed) % 8 ? length - (place + 1) * sizeof word
                                             : (size_t)rand_r(&seed) % (length - sizeof word));
    const int kind = rand_r(&seed) % 4, choice = rand_r(&seed);
    memcpy(&word, kind ? (void *)at : (void *)&REALS[choice % COUNT_OF(REALS)], sizeof word);
    word = kind == 1   ? word + (uint64_t)(choice % 9) - 4
           : kind == 2 ? (UINT64_C(1) << choice % 64) - (uint64_t)(choice / 64 % 2)
           : kind == 3 ? (uint64_t)(choice % 64)
                       : word;
    memcpy(at, &word, sizeof word);
    return length;
}
