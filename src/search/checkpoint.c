#include "search/checkpoint.h"

#include "base/clock.h"
#include "base/file.h"
#include "search/identity.h"

#include <inttypes.h>

enum { TIME_PER_SNAPSHOT_TIME = 100 };

/* What comes before the search in the file. */
typedef struct Preface {
    uint64_t seed;
    int64_t schedule_length;
    uint64_t arithmetic;
    Text facts;
    bool has_begun;
} Preface;

static void serialize_preface(Preface *preface, Codec *codec)
{
    codec_word(codec, &preface->seed);
    codec_count(codec, &preface->schedule_length, MOST_COUNTED);
    codec_word(codec, &preface->arithmetic);
    codec_text(codec, &preface->facts);
    codec_flag(codec, &preface->has_begun);
}

static Text *warnings_of(const Checkpoint *checkpoint)
{
    return &checkpoint->course->outcome->warnings;
}

static int blame(const Checkpoint *checkpoint, int status, starling_error *error)
{
    const char *path = checkpoint->options->checkpoint;
    return status == STARLING_BAD_INPUT && path ? error_prefix(error, "the checkpoint %s: ", path)
                                                : status;
}

static int read_file(Checkpoint *checkpoint, starling_error *error)
{
    const SearchOptions *options = checkpoint->options;
    TRY(checkpoint_file_open(&checkpoint->checkpoint_file, options->checkpoint,
                             warnings_of(checkpoint), error));
    TRY(checkpoint_file_read(&checkpoint->checkpoint_file, &checkpoint->snapshot, error));
    if (checkpoint->snapshot.length && !options->resumes)
        return BAD_INPUT(error, "it holds an earlier run. Go on with that by --resume or "
                                "output.resume, or to start afresh remove the file");
    if (!checkpoint->snapshot.length && options->resumes)
        text_format(warnings_of(checkpoint), "there is no checkpoint %s yet, so starting fresh\n",
                    options->checkpoint);
    return 0;
}

/* A rank that does not write follows the one that does, which compares these with its job. */
static void adopt(Checkpoint *checkpoint, const Preface *preface)
{
    SearchOptions *options = checkpoint->options;
    int64_t *length = &options->crowd.inertia_iterations;
    if (!options->has_seed || !options->checkpoint)
        options->rule.seed = preface->seed;
    if (options->has_schedule_length || !*length || !preface->schedule_length ||
        *length == preface->schedule_length)
        return;
    *length = preface->schedule_length;
    text_format(warnings_of(checkpoint),
                "the schedule of swarm.inertia keeps its length of %" PRId64 " iterations\n",
                *length);
}

static int match(Checkpoint *checkpoint, Preface *preface, starling_error *error)
{
    if (checkpoint->snapshot.length) {
        checkpoint->stored = checkpoint_file_reader(&checkpoint->snapshot);
        serialize_preface(preface, &checkpoint->stored);
        TRY(blame(checkpoint, codec_status(&checkpoint->stored, error), error));
        adopt(checkpoint, preface);
        checkpoint->stored.is_reading = preface->has_begun;
        checkpoint->stored.lower = checkpoint->cost->lower;
        checkpoint->stored.upper = checkpoint->cost->upper;
        checkpoint->arithmetic = preface->arithmetic;
    }
    if (!checkpoint->options->checkpoint)
        return 0;
    TRY(identity_describe(checkpoint->cost, checkpoint->course->layout, checkpoint->problem,
                          checkpoint->options, &checkpoint->facts, error));
    return checkpoint->snapshot.length
               ? blame(checkpoint, identity_compare(&preface->facts, &checkpoint->facts, error),
                       error)
               : 0;
}

int checkpoint_open(Checkpoint *checkpoint, starling_error *error)
{
    if (checkpoint->options->checkpoint)
        TRY(blame(checkpoint, read_file(checkpoint, error), error));
    if (checkpoint->problem)
        TRY(cluster_broadcast(checkpoint->problem->pool->cluster, &checkpoint->snapshot, error));
    Preface preface = {0};
    const int status = match(checkpoint, &preface, error);
    text_free(&preface.facts);
    return status;
}

void checkpoint_close(Checkpoint *checkpoint)
{
    checkpoint_file_close(&checkpoint->checkpoint_file);
    text_free(&checkpoint->facts);
    text_free(&checkpoint->snapshot);
}

static int serialize_search(Checkpoint *checkpoint, Codec *codec, starling_error *error)
{
    course_serialize(checkpoint->course, codec);
    TRY(codec_status(codec, error));
    TRY(checkpoint->serialize(checkpoint->context, codec, error));
    codec_require(codec, codec->at == codec->bytes->length);
    return codec_status(codec, error);
}

/* The data was hashed before the devices were taken, which may have meant a long wait. */
static int inspect_problem(Checkpoint *checkpoint, starling_error *error)
{
    const Problem *problem = checkpoint->problem;
    if (problem->pool->rows)
        TRY(dataset_check_unchanged(problem->pool->rows, error));
    for (int i = 0; i < problem->cost->table_count; i++)
        TRY(dataset_check_unchanged(problem->cost->tables[i].data, error));
    return compile_arithmetic(&problem->generated, problem_member(problem, 0)->card.target,
                              &checkpoint->arithmetic, error);
}

int checkpoint_restore(Checkpoint *checkpoint, starling_error *error)
{
    const uint64_t before = checkpoint->arithmetic;
    Outcome *outcome = checkpoint->course->outcome;
    if (checkpoint->problem && checkpoint->options->checkpoint)
        TRY(inspect_problem(checkpoint, error));
    if (!checkpoint->stored.is_reading)
        return 0;
    const int status = serialize_search(checkpoint, &checkpoint->stored, error);
    text_free(&checkpoint->snapshot);
    if (status) {
        outcome->evaluations = 0;
        return blame(checkpoint, status, error);
    }
    checkpoint->saved_at = outcome->seconds;
    if (before != checkpoint->arithmetic)
        text_add(warnings_of(checkpoint),
                 "the checkpoint is from another kind of device or compiler, so the "
                 "last bits may differ from an unbroken run's\n");
    return 0;
}

static int take_snapshot(Checkpoint *checkpoint, starling_error *error)
{
    const SearchOptions *options = checkpoint->options;
    const Outcome *outcome = checkpoint->course->outcome;
    const double start = clock_seconds();
    Preface preface = {options->rule.seed, options->crowd.inertia_iterations,
                       checkpoint->arithmetic, checkpoint->facts, outcome->evaluations > 0};
    Codec codec = checkpoint_file_writer(&checkpoint->snapshot);
    checkpoint->is_unsaved = false;
    serialize_preface(&preface, &codec);
    TRY(preface.has_begun ? serialize_search(checkpoint, &codec, error)
                          : codec_status(&codec, error));
    checkpoint_file_seal(&checkpoint->snapshot);
    checkpoint->is_unsaved = true;
    checkpoint->next_snapshot =
        outcome->seconds + TIME_PER_SNAPSHOT_TIME * (clock_seconds() - start);
    return 0;
}

int checkpoint_take_last(Checkpoint *checkpoint, starling_error *error)
{
    if (!checkpoint->options->checkpoint || checkpoint->is_last)
        return 0;
    checkpoint->is_last = true;
    return take_snapshot(checkpoint, error);
}

/* A cost that writes out of its bounds may have hit the snapshot. The history goes to the disk
 * first, so that it never ends before the checkpoint. */
int checkpoint_save(Checkpoint *checkpoint, starling_error *error)
{
    const Text *snapshot = &checkpoint->snapshot;
    if (!checkpoint->is_unsaved)
        return 0;
    if (checkpoint_file_check(snapshot, error))
        return FAIL(error, STARLING_DEVICE_FAILED,
                    "the search was overwritten in memory, so the checkpoint stays as it was");
    history_sync(&checkpoint->course->history);
    if (file_replace(checkpoint->checkpoint_file.path, snapshot->data, snapshot->length, error))
        return error_prefix(error, "output.checkpoint: ");
    checkpoint->is_unsaved = false;
    return 0;
}

int checkpoint_tend(Checkpoint *checkpoint, starling_error *error)
{
    const double now = checkpoint->course->outcome->seconds, start = clock_seconds();
    const bool is_due = now - checkpoint->saved_at >= checkpoint->options->checkpoint_seconds;
    if (!checkpoint->options->checkpoint)
        return 0;
    if (!checkpoint->is_last && (is_due || now >= checkpoint->next_snapshot))
        TRY(take_snapshot(checkpoint, error));
    if (!is_due)
        return 0;
    starling_error failure;
    const bool has_failed = checkpoint_save(checkpoint, &failure);
    if (has_failed && !checkpoint->has_failed)
        text_format(warnings_of(checkpoint), "%s. The search goes on, and will try again\n",
                    failure.message);
    checkpoint->has_failed |= has_failed;
    checkpoint->saved_at = now + clock_seconds() - start;
    return 0;
}

static int keep_first(Checkpoint *checkpoint, int status, int later, const starling_error *failure,
                      starling_error *error)
{
    if (later && status)
        text_format(warnings_of(checkpoint), "%s\n", failure->message);
    else if (later)
        *error = *failure;
    return status ? status : later;
}

int checkpoint_end(Checkpoint *checkpoint, int status, starling_error *error)
{
    starling_error failure;
    status = keep_first(checkpoint, status, checkpoint_save(checkpoint, &failure), &failure, error);
    return keep_first(checkpoint, status, history_close(&checkpoint->course->history, &failure),
                      &failure, error);
}
