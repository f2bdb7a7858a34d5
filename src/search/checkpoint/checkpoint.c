#include "search/checkpoint/checkpoint.h"

#include "base/clock.h"
#include "base/file.h"
#include "search/checkpoint/identity.h"

#include <inttypes.h>

enum { TIME_PER_SNAPSHOT_TIME = 100 };

/* What comes before the search in the file. */
typedef struct Header {
    uint64_t seed;
    int64_t schedule_length;
    uint64_t arithmetic;
    Text facts;
    bool has_begun;
} Header;

static void serialize_header(Header *header, Codec *codec)
{
    codec_word(codec, &header->seed);
    codec_count(codec, &header->schedule_length, MOST_COUNTED);
    codec_word(codec, &header->arithmetic);
    codec_text(codec, &header->facts);
    codec_flag(codec, &header->has_begun);
}

static Text *warnings_of(const Checkpoint *checkpoint)
{
    return &checkpoint->state->outcome->warnings;
}

static int blame(const Checkpoint *checkpoint, int status, starling_error *error)
{
    const char *path = checkpoint->path;
    return status == STARLING_BAD_INPUT && path ? error_prefix(error, "the checkpoint %s: ", path)
                                                : status;
}

static int read_file(Checkpoint *checkpoint, starling_error *error)
{
    const SearchOptions *options = checkpoint->options;
    TRY(checkpoint_file_open(&checkpoint->file, checkpoint->path, warnings_of(checkpoint), error));
    TRY(checkpoint_file_read(&checkpoint->file, &checkpoint->snapshot, error));
    if (checkpoint->snapshot.length && !options->resumes)
        return BAD_INPUT(error, "it holds an earlier run. Go on with that by --resume or "
                                "output.resume, or to start afresh remove the file");
    if (!checkpoint->snapshot.length && options->resumes)
        text_format(warnings_of(checkpoint), "there is no checkpoint %s yet, so starting fresh\n",
                    checkpoint->path);
    return 0;
}

/* Takes the stored seed and schedule where the job leaves them open. A rank that does not write
 * always takes the seed, since the rank that does will compare it with the job's. */
static void adopt(Checkpoint *checkpoint, const Header *header)
{
    SearchOptions *options = checkpoint->options;
    int64_t *length = &options->pso.inertia_iterations;
    if (!options->has_seed || !checkpoint->path)
        options->seed = header->seed;
    if (options->has_schedule_length || !*length || !header->schedule_length ||
        *length == header->schedule_length)
        return;
    *length = header->schedule_length;
    text_format(warnings_of(checkpoint),
                "the schedule of swarm.inertia keeps its length of %" PRId64 " iterations\n",
                *length);
}

static int match(Checkpoint *checkpoint, Header *header, starling_error *error)
{
    if (checkpoint->snapshot.length) {
        checkpoint->stored = checkpoint_file_reader(&checkpoint->snapshot);
        serialize_header(header, &checkpoint->stored);
        TRY(blame(checkpoint, codec_status(&checkpoint->stored, error), error));
        adopt(checkpoint, header);
        checkpoint->stored.is_reading = header->has_begun;
        checkpoint->stored.lower = checkpoint->evaluator->cost->lower;
        checkpoint->stored.upper = checkpoint->evaluator->cost->upper;
        checkpoint->arithmetic = header->arithmetic;
    }
    if (!checkpoint->path)
        return 0;
    TRY(identity_describe(checkpoint->evaluator, checkpoint->options, &checkpoint->facts, error));
    return checkpoint->snapshot.length
               ? blame(checkpoint, identity_compare(&header->facts, &checkpoint->facts, error),
                       error)
               : 0;
}

int checkpoint_open(Checkpoint *checkpoint, Evaluator *evaluator, SearchOptions *options,
                    SearchState *state, starling_error *error)
{
    *checkpoint =
        (Checkpoint){evaluator, options, state, .path = options->outputs[OUTPUT_CHECKPOINT]};
    if (checkpoint->path)
        TRY(blame(checkpoint, read_file(checkpoint, error), error));
    TRY(cluster_broadcast(evaluator->cluster, &checkpoint->snapshot, error));
    Header header = {0};
    const int status = match(checkpoint, &header, error);
    text_free(&header.facts);
    return status;
}

void checkpoint_close(Checkpoint *checkpoint)
{
    journal_close(&checkpoint->journal);
    checkpoint_file_close(&checkpoint->file);
    text_free(&checkpoint->facts);
    text_free(&checkpoint->snapshot);
}

/* A search that has no islands passes over those of one that had. It will not find their later best
 * point again, so it takes that at once. */
static int read_appendices(Checkpoint *checkpoint, Codec *codec, starling_error *error)
{
    const size_t islands = codec_begin_appendix(codec, APPENDIX_ISLANDS);
    codec->at = islands ? islands : codec->at;
    TRY(later_best_read(&checkpoint->later, checkpoint->state, codec, error));
    if (!codec->is_damaged && !checkpoint->evaluator->can.islands)
        later_best_apply(checkpoint->later, checkpoint->state);
    return 0;
}

static int serialize_search(Checkpoint *checkpoint, Codec *codec, starling_error *error)
{
    const bool has_sampling = checkpoint->solver->functions->close;
    bool stores_sampling =
        codec_has_format(codec, 4) ? has_sampling : checkpoint->options->sampling == SAMPLING_ON;
    state_serialize(checkpoint->state, codec);
    if (codec_has_format(codec, 4))
        codec_flag(codec, &stores_sampling);
    TRY(codec_status(codec, error));
    if (stores_sampling && !has_sampling)
        return BAD_INPUT(error, "this has changed since it was written: swarm.coarse_to_fine. Undo "
                                "that, or to start afresh remove the file");
    codec->lacks_sampling = !stores_sampling;
    TRY(checkpoint->solver->functions->serialize(checkpoint->solver, codec, error));
    if (codec->is_reading)
        TRY(read_appendices(checkpoint, codec, error));
    else
        later_best_write(checkpoint->later, checkpoint->state, codec);
    codec_require(codec, codec->at == codec->bytes->length);
    return codec_status(codec, error);
}

int checkpoint_restore(Checkpoint *checkpoint, Solver *solver, starling_error *error)
{
    const uint64_t before = checkpoint->arithmetic;
    Evaluator *evaluator = checkpoint->evaluator;
    Outcome *outcome = checkpoint->state->outcome;
    checkpoint->solver = solver;
    if (checkpoint->path && evaluator->functions->identify_arithmetic)
        TRY(evaluator->functions->identify_arithmetic(evaluator, &checkpoint->arithmetic, error));
    if (!checkpoint->stored.is_reading)
        return 0;
    const int status = serialize_search(checkpoint, &checkpoint->stored, error);
    text_free(&checkpoint->snapshot);
    if (status) {
        outcome->evaluations = 0;
        return blame(checkpoint, status, error);
    }
    checkpoint->saved_at = outcome->seconds;
    if (checkpoint->stored.has_lost_search && !codec_has_format(&checkpoint->stored, 3))
        text_add(warnings_of(checkpoint),
                 "the search has changed since the release that wrote the checkpoint, so it begins "
                 "anew from the best point\n");
    else if (before != checkpoint->arithmetic)
        text_add(warnings_of(checkpoint),
                 "the checkpoint is from another kind of device or compiler, so the "
                 "last bits may differ from an unbroken run's\n");
    return 0;
}

static int take_snapshot(Checkpoint *checkpoint, starling_error *error)
{
    const SearchOptions *options = checkpoint->options;
    const Outcome *outcome = checkpoint->state->outcome;
    const double start = clock_seconds();
    Header header = {options->seed, options->pso.inertia_iterations, checkpoint->arithmetic,
                     checkpoint->facts, outcome->evaluations > 0};
    Codec codec = checkpoint_file_writer(&checkpoint->snapshot);
    checkpoint->is_unsaved = false;
    serialize_header(&header, &codec);
    TRY(header.has_begun ? serialize_search(checkpoint, &codec, error)
                         : codec_status(&codec, error));
    checkpoint_file_seal(&checkpoint->snapshot);
    checkpoint->is_unsaved = true;
    checkpoint->snapshot_evaluations = outcome->evaluations;
    checkpoint->next_snapshot =
        outcome->seconds + TIME_PER_SNAPSHOT_TIME * (clock_seconds() - start);
    return 0;
}

int checkpoint_take(Checkpoint *checkpoint, starling_error *error)
{
    return checkpoint->path && !checkpoint->is_last ? take_snapshot(checkpoint, error) : 0;
}

int checkpoint_take_last(Checkpoint *checkpoint, starling_error *error)
{
    const int status = checkpoint_take(checkpoint, error);
    checkpoint->is_last = true;
    return status;
}

void checkpoint_keep_latest(Checkpoint *checkpoint)
{
    checkpoint->is_last = true;
}

int checkpoint_conclude(Checkpoint *checkpoint, starling_error *error)
{
    SearchState *state = checkpoint->state;
    const bool stays =
        checkpoint->is_last && checkpoint->snapshot.length && checkpoint->evaluator->can.islands;
    TRY(checkpoint_take_last(checkpoint, error));
    later_best_apply(checkpoint->later, state);
    if (!stays || checkpoint_file_check(&checkpoint->snapshot, &(starling_error){0}))
        return 0;
    Codec codec = {.bytes = &checkpoint->snapshot};
    later_best_write(later_best_of(state), state, &codec);
    checkpoint->is_unsaved = false;
    TRY(codec_status(&codec, error));
    checkpoint_file_seal(&checkpoint->snapshot);
    checkpoint->is_unsaved = true;
    return 0;
}

/* An upcoming point's call may have ended well before the search took it. */
static int trim_journal(Checkpoint *checkpoint, Text *kept, starling_error *error)
{
    const int64_t margin =
        checkpoint->options->lookahead ? 2 * MOST_PARALLEL + checkpoint->options->runs : 0;
    return journal_trim(&checkpoint->journal, checkpoint->snapshot_evaluations - margin, kept,
                        error);
}

/* A cost that writes out of its bounds may have hit the snapshot. The history goes to the disk
 * first, so that it never ends before the checkpoint. */
int checkpoint_save(Checkpoint *checkpoint, starling_error *error)
{
    const Text *snapshot = &checkpoint->snapshot;
    if (!checkpoint->is_unsaved || checkpoint->awaits_success)
        return 0;
    if (checkpoint_file_check(snapshot, error))
        return FAIL(error, STARLING_DEVICE_FAILED,
                    "the search was overwritten in memory, so the checkpoint stays as it was");
    history_sync(&checkpoint->state->history);
    if (file_replace(checkpoint->path, snapshot->data, snapshot->length, error))
        return error_prefix(error, "output.checkpoint: ");
    checkpoint->is_unsaved = false;
    return checkpoint->journal.path ? trim_journal(checkpoint, NULL, error) : 0;
}

static void warn_once(Checkpoint *checkpoint, const starling_error *failure)
{
    if (!checkpoint->has_failed)
        text_format(warnings_of(checkpoint), "%s. The search goes on, and will try again\n",
                    failure->message);
    checkpoint->has_failed = true;
}

int checkpoint_update(Checkpoint *checkpoint, starling_error *error)
{
    const double now = checkpoint->state->outcome->seconds, start = clock_seconds();
    const bool is_due = now - checkpoint->saved_at >= checkpoint->options->checkpoint_seconds;
    if (!checkpoint->path)
        return 0;
    if (!checkpoint->is_last && (is_due || now >= checkpoint->next_snapshot))
        TRY(take_snapshot(checkpoint, error));
    if (!is_due)
        return 0;
    starling_error failure;
    if (checkpoint_save(checkpoint, &failure))
        warn_once(checkpoint, &failure);
    checkpoint->saved_at = now + clock_seconds() - start;
    return 0;
}

/* The first snapshot has the seed, without which the journal would be of no use. */
static int open_journal(Checkpoint *checkpoint, size_t number_bytes, Text *earlier,
                        starling_error *error)
{
    TRY(journal_open(&checkpoint->journal, checkpoint->path, &checkpoint->facts,
                     checkpoint->stored.bytes, number_bytes, error));
    TRY(take_snapshot(checkpoint, error));
    checkpoint->awaits_success = true;
    TRY(trim_journal(checkpoint, earlier, error));
    return text_status(earlier, error);
}

int checkpoint_recall_calls(Checkpoint *checkpoint, starling_error *error)
{
    const Evaluator *evaluator = checkpoint->evaluator;
    const size_t bytes =
        (size_t)(evaluator->cost->dimension + cost_value_count(evaluator->cost)) * sizeof(double);
    Text earlier = {0};
    int status = checkpoint->path ? open_journal(checkpoint, bytes, &earlier, error) : 0;
    if (!status)
        status = cluster_broadcast(evaluator->cluster, &earlier, error);
    for (size_t at = 0; !status && at < earlier.length; at += bytes)
        status = call_queue_recall(evaluator->calls, (const double *)(earlier.data + at), error);
    text_free(&earlier);
    return status;
}

void checkpoint_record_call(Checkpoint *checkpoint, const double *numbers, bool has_failed)
{
    starling_error failure;
    const bool is_first = checkpoint->awaits_success && !has_failed;
    checkpoint->awaits_success &= has_failed;
    if (checkpoint->path &&
        ((is_first && checkpoint_save(checkpoint, &failure)) ||
         journal_add(&checkpoint->journal, checkpoint->state->outcome->evaluations, numbers,
                     has_failed, &failure)))
        warn_once(checkpoint, &failure);
}
