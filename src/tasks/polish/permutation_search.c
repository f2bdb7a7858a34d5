#include "tasks/polish/permutation_search.h"

#include "base/number.h"

#include <string.h>

/* Each is applied to two places of the order, of which the first is the earlier. */
typedef enum Move { MOVE_REVERSE, MOVE_FORWARD, MOVE_BACK, MOVE_EXCHANGE, MOVES } Move;

/* Pairs of places are tried at this stride, a prime, so that those in one step are unrelated. */
enum { STRIDE = 1000003, LEAST_STEP = 8 };

typedef struct PermutationSearch {
    Task task;
    Score score;
    int move;
    int64_t pair;     /* the first of this step */
    int64_t failures; /* since the latest gain */
} PermutationSearch;

typedef struct Arrays {
    double *centre;
    Score *evaluated;
    size_t bytes;
} Arrays;

static int64_t count_pairs(const UnitBox *box)
{
    return larger((int64_t)box->dimension * (box->dimension - 1) / 2, 1);
}

static int step_size(const UnitBox *box, int size)
{
    return (int)smaller((int64_t)LEAST_STEP * size, count_pairs(box));
}

static Arrays lay_out_arrays(Task *task, const UnitBox *box, int size)
{
    ArrayPacker packer = {task, sizeof(PermutationSearch)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, (size_t)box->dimension, double);
    arrays.evaluated = PACK_ARRAY(&packer, (size_t)step_size(box, size), Score);
    arrays.bytes = packer.bytes;
    return arrays;
}

static size_t bytes(const UnitBox *box, int size)
{
    return lay_out_arrays(NULL, box, size).bytes;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    PermutationSearch *search = (PermutationSearch *)task;
    RandomStream stream = {.name = setup->stream};
    task->count = 1;
    search->score = NO_SCORE;
    search->move = stream_below(&stream, box, 2) ? MOVE_REVERSE : MOVE_EXCHANGE;
    search->pair = stream_below(&stream, box, (int)count_pairs(box));
    memcpy(lay_out_arrays(task, box, task->size).centre, setup->start,
           (size_t)box->dimension * sizeof(double));
}

void permutation_exchange_stretches(int count, double *positions, int first, int middle, int end)
{
    for (int item = 0; item < count; item++) {
        const int place = (int)(positions[item] * count);
        if (place >= first && place < end)
            positions[item] =
                (place + (place < middle ? end - middle : first - middle) + 0.5) / count;
    }
}

static void apply(const PermutationSearch *search, const UnitBox *box, int index, double *positions)
{
    const int count = box->dimension;
    const int64_t pair = (search->pair + index) % count_pairs(box) * STRIDE % count_pairs(box);
    const int a = (int)(pair % count), b = (int)((a + pair / count + 1) % count);
    const int first = (int)smaller(a, b), last = (int)larger(a, b);
    if (search->move == MOVE_FORWARD || search->move == MOVE_BACK) {
        permutation_exchange_stretches(count, positions, first,
                                       search->move == MOVE_FORWARD ? first + 1 : last, last + 1);
        return;
    }
    for (int item = 0; item < count; item++) {
        const int place = (int)(positions[item] * count);
        if (place == first || place == last ||
            (search->move == MOVE_REVERSE && place > first && place < last))
            positions[item] = (first + last - place + 0.5) / count;
    }
}

/* The first step is the start alone. */
static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const PermutationSearch *search = (PermutationSearch *)task;
    memcpy(point, lay_out_arrays(task, box, task->size).centre,
           (size_t)box->dimension * sizeof *point);
    if (task->steps)
        apply(search, box, index, point);
    return score_to_beat(search->score);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    lay_out_arrays(task, box, task->size).evaluated[index] = evaluation.score;
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    (void)rival;
    PermutationSearch *search = (PermutationSearch *)task;
    const Arrays arrays = lay_out_arrays(task, box, task->size);
    const int best = best_score_index(arrays.evaluated, task->count);
    const int64_t round = divide_up(count_pairs(box), step_size(box, task->size));
    if (score_better(arrays.evaluated[best], search->score)) {
        search->score = arrays.evaluated[best];
        search->failures = 0;
        if (task->steps)
            apply(search, box, best, arrays.centre);
    } else if (++search->failures % round == 0) {
        search->move = (search->move + 1) % MOVES;
    }
    search->pair = (search->pair + task->count) % count_pairs(box);
    task->count = step_size(box, task->size);
    task->ended = search->failures >= MOVES * round;
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    PermutationSearch *search = (PermutationSearch *)task;
    const Arrays arrays = lay_out_arrays(task, box, task->size);
    codec_require(codec, task->count == (task->steps ? step_size(box, task->size) : 1));
    codec_scores(codec, &search->score, 1);
    codec_int(codec, &search->move, MOVES - 1);
    codec_count(codec, &search->pair, count_pairs(box) - 1);
    codec_count(codec, &search->failures, MOST_COUNTED);
    codec_positions(codec, arrays.centre, (size_t)box->dimension);
    codec_scores(codec, arrays.evaluated, (size_t)step_size(box, task->size));
}

DEFINE_TASK(PERMUTATION_SEARCH, bytes, start, give_point, take, advance, serialize, NULL, NULL,
            NULL);
