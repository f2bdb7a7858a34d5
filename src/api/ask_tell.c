/* A search whose caller evaluates the points. */
#include "base/clock.h"
#include "job/result.h"
#include "model/points.h"
#include "search/checkpoint.h"

#include <stdlib.h>

struct starling_asker {
    JobCost cost;
    Layout layout;
    SearchOptions options;
    Outcome outcome;
    Course course;
    Checkpoint checkpoint;
    Multistart multistart;
    double *points; /* of the latest ask */
    bool has_begun, has_asked;
    double start;
};

static int serialize(void *multistart, Codec *codec, starling_error *error)
{
    return multistart_serialize(multistart, true, codec, error);
}

static int begin(starling_asker *asker, starling_error *error)
{
    const Cost *cost = &asker->cost.cost;
    SearchOptions *options = &asker->options;
    Course *course = &asker->course;
    asker->checkpoint =
        (Checkpoint){cost, NULL, options, course, serialize, .context = &asker->multistart};
    TRY(checkpoint_open(&asker->checkpoint, error));
    TRY(multistart_open(&asker->multistart, cost, &asker->layout, options, false, error));
    TRY(checkpoint_restore(&asker->checkpoint, error));
    if (asker->outcome.resumed_at >= 0) {
        Burst burst = course_burst(course, asker->outcome.iteration, 0);
        burst_before_multistart(&burst, &asker->multistart);
        course_take(course, &burst, asker->outcome.seconds);
    }
    asker->start = clock_seconds() - asker->outcome.seconds;
    return history_open(&course->history, options->history, cost, &asker->outcome, error);
}

/* `job` is the asker's own copy. A stand-in takes the place of the cost, which keeps only its
 * direction. */
static int set_up(starling_asker *asker, starling_job *job, starling_error *error)
{
    static const char *const IGNORED[] = {"rows", "tables", "constants", "constraints"};
    for (int i = 0; i < COUNT_OF(IGNORED); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(job->root, IGNORED[i]);
    TRY(starling_job_set(job, "cost",
                         cJSON_IsTrue(json_at(job->root, "cost.maximize"))
                             ? "{\"expression\": \"0\", \"maximize\": true}"
                             : "{\"expression\": \"0\"}",
                         error));
    TRY(job_check(job, error));
    const Cost *cost = &asker->cost.cost;
    SearchOptions *options = &asker->options;
    TRY(job_search(job, true, options, error));
    TRY(job_blame(job, job_check_size(options, error), error));
    TRY(job_cost(job, NULL, job_precision(job, NULL), &asker->cost, error));
    asker->layout = layout_of(cost, false, job_precision(job, NULL));
    TRY(job_fit_search(job, cost, &asker->layout, options, error));
    TRY(course_open(&asker->course, &asker->layout, options, &asker->outcome, error));
    if (!(asker->points = calloc((size_t)batch_size(options), cost->dimension * sizeof(double))))
        return NO_MEMORY(error);
    TRY(begin(asker, error));
    asker->has_begun = true;
    return 0;
}

int starling_asker_open(const starling_job *job, starling_asker **asker, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    starling_job copy = *job;
    copy.root = cJSON_Duplicate(job->root, true);
    *asker = calloc(1, sizeof **asker);
    const int status = *asker && copy.root ? set_up(*asker, &copy, error) : NO_MEMORY(error);
    cJSON_Delete(copy.root);
    if (status) {
        starling_asker_close(*asker);
        *asker = NULL;
    }
    return status;
}

void starling_asker_close(starling_asker *asker)
{
    starling_error ignored;
    if (!asker)
        return;
    if (asker->has_begun && !asker->outcome.stop && asker->outcome.evaluations && !asker->has_asked)
        checkpoint_take_last(&asker->checkpoint, &ignored);
    checkpoint_save(&asker->checkpoint, &ignored);
    checkpoint_close(&asker->checkpoint);
    multistart_close(&asker->multistart);
    course_close(&asker->course);
    outcome_free(&asker->outcome);
    job_search_free(&asker->options);
    job_cost_free(&asker->cost);
    free(asker->points);
    free(asker);
}

static int ask(starling_asker *asker, starling_error *error)
{
    const int64_t left = asker->options.stop.evaluations - asker->outcome.evaluations;
    if (left < multistart_most(&asker->multistart))
        TRY(checkpoint_take_last(&asker->checkpoint, error));
    return multistart_ask(&asker->multistart, left, error);
}

int starling_ask(starling_asker *asker, const double **points, int64_t *count,
                 starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    const Layout *layout = &asker->layout;
    const Batch *batch = &asker->multistart.batch;
    *points = asker->points;
    *count = 0;
    if (asker->outcome.stop)
        return 0;
    if (!asker->has_asked && ask(asker, error)) {
        asker->outcome.stop = "error";
        return error->status;
    }
    asker->has_asked = true;
    for (; *count < batch->count; ++*count)
        point_unpack(layout, (const char *)batch->points + *count * point_bytes(layout),
                     asker->points + *count * layout->dimension);
    return 0;
}

int starling_tell(starling_asker *asker, const double *costs, const double *violations,
                  starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    Multistart *multistart = &asker->multistart;
    if (!asker->has_asked)
        return BAD_INPUT(error, "starling_tell must follow a starling_ask that gave points");
    for (int64_t i = 0; i < multistart->batch.count; i++) {
        multistart->batch.costs[i] = costs[i];
        multistart->violations[i] = violations ? violations[i] : 0;
    }
    Burst burst = course_burst(&asker->course, multistart->iteration, 1);
    multistart_tell(multistart, true);
    burst_of_multistart(&burst, multistart);
    course_take(&asker->course, &burst, clock_seconds() - asker->start);
    asker->has_asked = false;
    if (!asker->outcome.stop)
        return checkpoint_tend(&asker->checkpoint, error);
    return checkpoint_end(&asker->checkpoint, checkpoint_take_last(&asker->checkpoint, error),
                          error);
}

int starling_asker_result(const starling_asker *asker, starling_result **result,
                          starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    if (!asker->outcome.evaluations)
        return BAD_INPUT(error, "there is no result before the first starling_tell");
    Outcome outcome = asker->outcome;
    outcome.stop = outcome.stop ? outcome.stop : "interrupted";
    int status = outcome_add_runs(&outcome, &asker->multistart, error);
    if (!status)
        status = result_make(&asker->cost.cost, &asker->layout, &asker->options, &outcome, result,
                             error);
    outcome.point = NULL;
    outcome.trace.milestones = NULL;
    outcome.warnings = (Text){0};
    outcome_free(&outcome);
    return status;
}
