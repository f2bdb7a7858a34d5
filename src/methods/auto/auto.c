#include "methods/auto/auto.h"

#include "base/number.h"
#include "methods/auto/levenberg_marquardt.h"
#include "methods/auto/schedule.h"

#include <stdlib.h>
#include <string.h>

/* A search is settled once it has been idle for as long as it was not, for this many evaluations
 * a coordinate, counting no more coordinates than this, and for this many batches. */
enum { IDLE_EVALUATIONS = 5000, IDLE_COORDINATES = 50, IDLE_BATCHES = 50 };

static size_t carve_arrays(const Ledger *sizes, int dimension, Ledger *ledger, LedgerArrays *arrays)
{
    const size_t n = (size_t)dimension, size = (size_t)sizes->size;
    const size_t jacobians = (size_t)sizes->most_jacobians;
    Carver carver = {ledger, sizeof(Ledger)};
    arrays->record = CARVE(&carver, n, double);
    arrays->waiting = CARVE(&carver, n, double);
    arrays->scratch = CARVE(&carver, n, double);
    arrays->starts = CARVE(&carver, (size_t)sizes->start_count * n, double);
    arrays->points = CARVE(&carver, size * n, double);
    arrays->to_beat = CARVE(&carver, size, double);
    arrays->costs = CARVE(&carver, size, double);
    arrays->violations = CARVE(&carver, size, double);
    arrays->jacobians = CARVE(&carver, jacobians * fit_jacobian_length(dimension), double);
    arrays->sums = CARVE(&carver, jacobians * fit_sums_length(dimension), double);
    arrays->point_sources = CARVE(&carver, size, Source);
    arrays->jacobian_sources = CARVE(&carver, jacobians, Source);
    return carver.bytes;
}

Space *auto_new_space(const AutoOptions *options)
{
    const size_t bytes = (size_t)options->dimension * sizeof(Coordinate);
    Space *space = calloc(1, sizeof *space + bytes);
    if (!space)
        return NULL;
    space->dimension = options->dimension;
    space->noise = fmax(options->noise, DBL_EPSILON);
    space->keys = starling_philox_keys(options->seed);
    if (options->coordinates)
        memcpy(space->coordinates, options->coordinates, bytes);
    return space;
}

int auto_open(const AutoOptions *options, Auto **opened, starling_error *error)
{
    const int n = options->dimension;
    Auto *search = *opened = calloc(1, sizeof *search);
    if (n < 1)
        return BAD_INPUT(error, "a search needs at least 1 free variable, and has %d", n);
    if (!search || !(search->space = auto_new_space(options)))
        return NO_MEMORY(error);
    Ledger ledger = {.size = options->size > 0 ? options->size : AUTO_DEFAULT_SIZE,
                     .start_count = options->start_count,
                     .least_squares = options->least_squares && n <= FIT_MOST_COORDINATES,
                     .is_constrained = options->is_constrained,
                     .record = NO_SCORE,
                     .waiting = NO_SCORE,
                     .marked = NO_SCORE};
    ledger.most_jacobians = ledger.least_squares ? auto_most_jacobians(ledger.size, n) : 0;
    if (!(search->ledger = calloc(1, carve_arrays(&ledger, n, NULL, &search->arrays))))
        return NO_MEMORY(error);
    *search->ledger = ledger;
    carve_arrays(&ledger, n, search->ledger, &search->arrays);
    for (ptrdiff_t i = 0; options->starts && i < (ptrdiff_t)ledger.start_count * n; i++)
        search->arrays.starts[i] =
            space_confine(&search->space->coordinates[i % n], options->starts[i]);
    return 0;
}

void auto_close(Auto *search)
{
    if (!search)
        return;
    for (int i = 0; search->ledger && i < search->ledger->task_count; i++)
        free(search->tasks[i]);
    free(search->tasks);
    free(search->ledger);
    free(search->space);
    free(search);
}

static bool all_told(const Ledger *ledger)
{
    return ledger->count_told == ledger->count && ledger->jacobians_told == ledger->jacobian_count;
}

int auto_ask(Auto *search, int64_t most, AutoBatch *batch, starling_error *error)
{
    const Ledger *ledger = search->ledger;
    const LedgerArrays *arrays = &search->arrays;
    const int n = search->space->dimension;
    if (all_told(ledger))
        TRY(schedule_fill(search, error));
    const ptrdiff_t first = ledger->count_told;
    const size_t jacobian = (size_t)ledger->jacobians_told;
    const int count = (int)smaller(ledger->count - first, larger(most, 0));
    *batch = (AutoBatch){.count = count,
                         .points = arrays->points + first * n,
                         .to_beat = arrays->to_beat + first,
                         .costs = arrays->costs + first,
                         .violations = arrays->violations + first,
                         .jacobians = arrays->jacobians + jacobian * fit_jacobian_length(n),
                         .sums = arrays->sums + jacobian * fit_sums_length(n),
                         .evaluations = count};
    while (ledger->jacobians_told + batch->jacobian_count < ledger->jacobian_count) {
        const int evaluations = fit_evaluations(
            n, batch->jacobians + (size_t)batch->jacobian_count * fit_jacobian_length(n));
        if (batch->evaluations + evaluations > most)
            break;
        batch->evaluations += evaluations;
        batch->jacobian_count++;
    }
    return 0;
}

void auto_tell(Auto *search, const AutoBatch *batch)
{
    Ledger *ledger = search->ledger;
    const size_t n = (size_t)search->space->dimension;
    for (int i = 0; i < batch->count; i++) {
        const Score score = schedule_score(search, ledger->count_told + i);
        if (score_better(score, ledger->record)) {
            ledger->record = score;
            memcpy(search->arrays.record, batch->points + (size_t)i * n, n * sizeof(double));
        }
    }
    ledger->count_told += batch->count;
    ledger->jacobians_told += batch->jacobian_count;
    ledger->evaluations += batch->evaluations;
    if (!all_told(ledger))
        return;
    schedule_advance(search);
    const double noise = fmax(1e-9, 16 * search->space->noise) * score_size(ledger->record);
    if (score_gap(ledger->marked, ledger->record) > noise) {
        ledger->marked = ledger->record;
        ledger->marked_evaluations = ledger->evaluations;
        ledger->marked_batches = ledger->batches;
    }
}

bool auto_settled(const Auto *search)
{
    const Ledger *ledger = search->ledger;
    const int64_t idle = ledger->evaluations - ledger->marked_evaluations;
    return idle >= larger(ledger->marked_evaluations,
                          IDLE_EVALUATIONS * smaller(search->space->dimension, IDLE_COORDINATES)) &&
           ledger->batches - ledger->marked_batches >= IDLE_BATCHES;
}

int auto_serialize(Auto *search, Codec *codec, starling_error *error)
{
    Ledger *ledger = search->ledger;
    const size_t n = (size_t)search->space->dimension;
    int64_t *const counts[] = {&ledger->polishes,
                               &ledger->spent[STRAND_FLOCK],
                               &ledger->spent[STRAND_JUMPS],
                               &ledger->spent[STRAND_POLISH],
                               &ledger->evaluations,
                               &ledger->batches,
                               &ledger->marked_evaluations,
                               &ledger->marked_batches};
    for (int i = 0; i < COUNT_OF(counts); i++)
        codec_count(codec, counts[i], MOST_COUNTED);
    codec_word(codec, &ledger->streams);
    codec_stream(codec, &ledger->stream);
    codec_scores(codec, &ledger->record, 1);
    codec_scores(codec, &ledger->waiting, 1);
    codec_scores(codec, &ledger->marked, 1);
    codec_units(codec, search->arrays.record, n);
    codec_units(codec, search->arrays.waiting, n);
    codec_int(codec, &ledger->starts_used, ledger->start_count);
    codec_units(codec, search->arrays.starts, (size_t)ledger->start_count * n);
    return schedule_serialize(search, codec, error);
}
