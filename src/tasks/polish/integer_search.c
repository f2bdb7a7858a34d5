#include "tasks/polish/integer_search.h"

#include "base/number.h"

#include <string.h>

enum { MOST_PAIRED = 512 /* probes */, MOST_PAIRS = 64, FEWEST_PAIRS = 8, LONG_MOVES = 6 };

/* A predicted constraint holds if it is missed by this share of the values that were added. */
static const double SLACK = 1e-9;

/* Two probes at once, each `length` times as far. The second is the first for a single one, and
 * both are -1 for every probe that gained. */
typedef struct Trial {
    int first, second;
    int64_t length;
    Score predicted;
} Trial;

typedef struct IntegerSearch {
    Task task;
    bool is_probing;
} IntegerSearch;

/* Even probes go down their coordinate and odd ones up. The centre comes after them. */
typedef struct Arrays {
    double *centre, *constraints; /* the second by probe */
    Score *probed, *tried;
    Trial *trials;
    size_t bytes;
} Arrays;

static int most_pairs(const UnitBox *box)
{
    return (int)smaller(larger(2 * (int64_t)box->dimension, FEWEST_PAIRS), MOST_PAIRS);
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension,
                 trials = (size_t)most_pairs(box) + 2 * (size_t)LONG_MOVES;
    ArrayPacker packer = {task, sizeof(IntegerSearch)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.constraints = PACK_ARRAY(&packer, (2 * n + 1) * (size_t)box->constraint_count, double);
    arrays.probed = PACK_ARRAY(&packer, 2 * n + 1, Score);
    arrays.tried = PACK_ARRAY(&packer, trials, Score);
    arrays.trials = PACK_ARRAY(&packer, trials, Trial);
    arrays.bytes = packer.bytes;
    return arrays;
}

static size_t bytes(const UnitBox *box, int size)
{
    (void)size;
    return arrays_of(NULL, box).bytes;
}

static void plan_probes(Task *task, const UnitBox *box)
{
    ((IntegerSearch *)task)->is_probing = true;
    task->count = 2 * box->dimension + 1;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    task->is_repaired = true;
    memcpy(arrays_of(task, box).centre, setup->start, (size_t)box->dimension * sizeof(double));
    plan_probes(task, box);
}

static double moved_position(const Arrays *arrays, const UnitBox *box, int probe, int64_t length)
{
    const Coordinate *coordinate = &box->coordinates[probe / 2];
    const double move = (double)(probe % 2 ? length : -length) / (double)coordinate->levels;
    return unit_snap(coordinate, clamp(arrays->centre[probe / 2] + move, 0, 1));
}

static Score centre_score(const Arrays *arrays, const UnitBox *box)
{
    return arrays->probed[2 * (ptrdiff_t)box->dimension];
}

static bool gains(const Arrays *arrays, const UnitBox *box, int probe)
{
    return score_better(arrays->probed[probe], centre_score(arrays, box)) &&
           !score_better(arrays->probed[probe ^ 1], arrays->probed[probe]);
}

/* `point` holds the centre, and may be the centre itself. */
static void apply(const Arrays *arrays, const UnitBox *box, Trial trial, double *point)
{
    for (int probe = 0; probe < 2 * box->dimension; probe++)
        if (trial.first < 0 ? gains(arrays, box, probe)
                            : probe == trial.first || probe == trial.second) {
            point[probe / 2] = moved_position(arrays, box, probe, trial.length);
            probe |= 1;
        }
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    memcpy(point, arrays.centre, (size_t)box->dimension * sizeof *point);
    if (!((IntegerSearch *)task)->is_probing) {
        apply(&arrays, box, arrays.trials[index], point);
        return score_to_beat(centre_score(&arrays, box));
    }
    if (index < 2 * box->dimension)
        point[index / 2] = moved_position(&arrays, box, index, 1);
    return INFINITY;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    const Arrays arrays = arrays_of(task, box);
    const bool is_probe = ((IntegerSearch *)task)->is_probing;
    (is_probe ? arrays.probed : arrays.tried)[index] = evaluation.score;
    for (ptrdiff_t k = 0; is_probe && k < box->constraint_count; k++)
        arrays.constraints[index * (ptrdiff_t)box->constraint_count + k] =
            evaluation.constraints[k];
}

/* As if the two probes' changes added up. */
static Score predict(const Arrays *arrays, const UnitBox *box, ptrdiff_t first, ptrdiff_t second)
{
    const ptrdiff_t m = box->constraint_count, centre = 2 * (ptrdiff_t)box->dimension;
    const Score a = arrays->probed[first], b = arrays->probed[second], c = arrays->probed[centre];
    double violation = m ? 0 : a.violation + b.violation - c.violation;
    for (ptrdiff_t k = 0; k < m; k++) {
        const double *values = arrays->constraints + k;
        const double value = values[first * m] + values[second * m] - values[centre * m];
        const double excess = box->is_equality[k] ? fabs(value) : value;
        if (!(excess <= SLACK * (fabs(values[first * m]) + fabs(values[second * m]))))
            violation += excess;
    }
    return score_of(a.cost + b.cost - c.cost, violation);
}

static bool moves(const Arrays *arrays, const UnitBox *box, int probe)
{
    return moved_position(arrays, box, probe, 1) != arrays->centre[probe / 2];
}

/* Lists the pairs with the best predictions, best first, and returns their number. With very many
 * probes, each is paired with the few that follow it. */
static int list_pairs(const Arrays *arrays, const UnitBox *box)
{
    const int probes = 2 * box->dimension, most = most_pairs(box);
    const int partners = (int)larger(MOST_PAIRED * MOST_PAIRED / probes, 4);
    int count = 0;
    for (int first = 0; first < probes; first++) {
        const int end = moves(arrays, box, first) ? (int)smaller(probes, first + partners) : 0;
        for (int second = (first | 1) + 1; second < end; second++) {
            const Trial pair = {first, second, 1, predict(arrays, box, first, second)};
            if ((count == most &&
                 !score_better(pair.predicted, arrays->trials[most - 1].predicted)) ||
                !moves(arrays, box, second))
                continue;
            int place = count < most ? count++ : most - 1;
            for (; place && score_better(pair.predicted, arrays->trials[place - 1].predicted);
                 place--)
                arrays->trials[place] = arrays->trials[place - 1];
            arrays->trials[place] = pair;
        }
    }
    return count;
}

/* Adds the trial at lengths that rise from `length` to the widest range. */
static int add_long_moves(const Arrays *arrays, const UnitBox *box, Trial trial, int count)
{
    int64_t widest = 0, growth = 2;
    for (int i = 0; i < box->dimension; i++)
        widest = larger(widest, box->coordinates[i].levels);
    while (ldexp(1.0, ilogb((double)growth) * LONG_MOVES) < (double)widest / 2)
        growth *= 2;
    for (int i = 0; i < LONG_MOVES && trial.length < widest; i++, trial.length *= growth)
        arrays->trials[count++] = trial;
    return count;
}

/* While single probes gain, few pairs are tried. */
static int plan_trials(const Arrays *arrays, const UnitBox *box)
{
    const Score centre = centre_score(arrays, box);
    const int single = best_score_index(arrays->probed, 2 * box->dimension);
    const bool has_gained = score_better(arrays->probed[single], centre);
    int count = (int)smaller(list_pairs(arrays, box), has_gained ? 2 : MOST_PAIRS);
    Trial best = {single, single, 2, arrays->probed[single]};
    if (count && !has_gained)
        best = LITERAL(Trial){arrays->trials->first, arrays->trials->second, 2,
                              arrays->trials->predicted};
    if (score_better(best.predicted, centre))
        count = add_long_moves(arrays, box, best, count);
    return has_gained ? add_long_moves(arrays, box, LITERAL(Trial){-1, -1, 1, centre}, count)
                      : count;
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    (void)rival;
    IntegerSearch *search = (IntegerSearch *)task;
    const Arrays arrays = arrays_of(task, box);
    if (search->is_probing && (task->count = plan_trials(&arrays, box))) {
        search->is_probing = false;
        return;
    }
    const int single = best_score_index(arrays.probed, 2 * box->dimension);
    const int tried = best_score_index(arrays.tried, task->count);
    const bool takes_trial =
        task->count && score_better(arrays.tried[tried], arrays.probed[single]);
    task->ended = !score_better(takes_trial ? arrays.tried[tried] : arrays.probed[single],
                                centre_score(&arrays, box));
    apply(&arrays, box,
          takes_trial ? arrays.trials[tried]
                      : LITERAL(Trial){.first = single, .second = single, .length = 1},
          arrays.centre);
    plan_probes(task, box);
}

/* The trials follow from the probes. */
static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    IntegerSearch *search = (IntegerSearch *)task;
    const Arrays arrays = arrays_of(task, box);
    const int probes = 2 * box->dimension + 1;
    codec_flag(codec, &search->is_probing);
    codec_positions(codec, arrays.centre, (size_t)box->dimension);
    codec_scores(codec, arrays.probed, (size_t)probes);
    codec_doubles(codec, arrays.constraints, (size_t)probes * (size_t)box->constraint_count);
    if (codec->is_reading)
        codec_require(codec,
                      task->count &&
                          task->count == (search->is_probing ? probes : plan_trials(&arrays, box)));
    codec_scores(codec, arrays.tried,
                 search->is_probing || codec->is_damaged ? 0 : (size_t)task->given);
}

DEFINE_TASK(INTEGER_SEARCH, bytes, start, give_point, take, advance, serialize, NULL, NULL, NULL);
