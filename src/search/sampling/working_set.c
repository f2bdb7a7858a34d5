#include "search/sampling/working_set.h"

#include "eval/subset/population.h"

#include <math.h>
#include <stdlib.h>

enum { GROWTH = 4, LARGE_OVER_SMALL = 16 };

/* What a first sample should have, and what it must: rows in all, rows for each coordinate, and
 * values beyond the rank of a ranked total. */
typedef struct Needs {
    int rows, rows_a_coordinate, beyond_rank;
} Needs;

static const Needs WANTED = {4096, 32, 256}, LEAST = {256, 8, 32};

/* One search pins at most this share of the room for pins. */
enum { SEARCHES_TO_FILL = 4, MOST_OUTLYING = 2048, MOST_CHANGED = 8192 };

static int64_t rows_for(const Evaluator *evaluator, int64_t capacity, Needs needs)
{
    double rows = fmax(needs.rows, (double)needs.rows_a_coordinate * evaluator->layout->dimension);
    for (int i = 0; i < evaluator->cost->total_count; i++) {
        const Total *total = &evaluator->cost->totals[i];
        if (total_is_ranked(total) &&
            tail_length(total, (double)evaluator_rows(evaluator)) > longest_tail(capacity))
            rows = fmax(rows, needs.beyond_rank / tail_length(total, 1));
    }
    return (int64_t)rows;
}

int64_t working_set_first_sample(const Evaluator *evaluator)
{
    const int64_t capacity = subset_capacity(evaluator->layout, evaluator_rows(evaluator));
    const int64_t rows = smaller(rows_for(evaluator, capacity, WANTED), capacity / 2);
    return rows >= rows_for(evaluator, capacity, LEAST) ? rows : 0;
}

int working_set_open(WorkingSet *set, Evaluator *evaluator, uint64_t seed, Allocations *memory,
                     starling_error *error)
{
    *set =
        (WorkingSet){evaluator, seed, subset_capacity(evaluator->layout, evaluator_rows(evaluator)),
                     .sample = working_set_first_sample(evaluator)};
    const size_t room = (size_t)most_pins(set->capacity) + 1;
    set->pins[SMALL_SUBSET].rows = calloc_in(memory, room, sizeof(int64_t));
    set->pins[LARGE_SUBSET].rows = calloc_in(memory, room, sizeof(int64_t));
    set->focus = calloc_in(memory, 1, (size_t)point_bytes(evaluator->layout));
    set->found = calloc_in(memory, room, sizeof(int64_t));
    set->sorted = calloc_in(memory, room, sizeof(int64_t));
    return allocations_status(memory, error);
}

static int draw(WorkingSet *set, RowSet which, starling_error *error)
{
    const SubsetPlan plan = {which,
                             set->sample * (which == LARGE_SUBSET ? LARGE_OVER_SMALL : 1),
                             set->seed,
                             set->pins[which].rows,
                             set->pins[which].count,
                             set->has_focus ? set->focus : NULL};
    return set->evaluator->functions->draw_subset(set->evaluator, &plan, &set->facts[which], error);
}

int working_set_draw(WorkingSet *set, starling_error *error)
{
    TRY(draw(set, SMALL_SUBSET, error));
    return draw(set, LARGE_SUBSET, error);
}

static const int64_t *sort_pins(const WorkingSet *set, const Pins *pins)
{
    memcpy(set->sorted, pins->rows, pins->count * sizeof *pins->rows);
    qsort(set->sorted, (size_t)pins->count, sizeof *pins->rows, compare_rows);
    return set->sorted;
}

/* Keeps those of the `count` rows found that are not pinned, once each. Returns how many. */
static int keep_new(const WorkingSet *set, int count)
{
    const Pins *pins = &set->pins[LARGE_SUBSET];
    const int64_t *sorted = sort_pins(set, pins);
    qsort(set->found, (size_t)count, sizeof *set->found, compare_rows);
    int kept = 0;
    for (const int64_t *row = set->found; row < set->found + count; row++)
        if ((!kept || *row != set->found[kept - 1]) &&
            !bsearch(row, sorted, (size_t)pins->count, sizeof *row, compare_rows))
            set->found[kept++] = *row;
    return kept;
}

static int find_rows(WorkingSet *set, RowQuery *query, starling_error *error)
{
    query->salt = (unsigned)(++set->searches % STARLING_RANK_CELLS);
    query->rows = set->found;
    return set->evaluator->functions->find_rows(set->evaluator, query, error);
}

/* Pins the first `count` rows found. The oldest pins make room. */
static int add_pins(WorkingSet *set, int count, starling_error *error)
{
    Pins *pins = &set->pins[LARGE_SUBSET];
    const int kept = (int)smaller(pins->count, most_pins(set->capacity) - count);
    memmove(pins->rows, pins->rows + pins->count - kept, kept * sizeof *pins->rows);
    memcpy(pins->rows + kept, set->found, count * sizeof *pins->rows);
    pins->count = kept + count;
    return draw(set, LARGE_SUBSET, error);
}

int working_set_pin(WorkingSet *set, Influence influence, const void *points, bool *is_new,
                    starling_error *error)
{
    RowQuery query = {influence, points,
                      .most = (int)smaller(most_pins(set->capacity) / SEARCHES_TO_FILL,
                                           influence == IN_TAILS ? INT32_MAX : MOST_OUTLYING)};
    TRY(find_rows(set, &query, error));
    const int count = keep_new(set, query.count);
    return (*is_new = count) ? add_pins(set, count, error) : 0;
}

int working_set_pinnable(const WorkingSet *set)
{
    return (int)smaller(most_pins(set->capacity) / 2, MOST_CHANGED);
}

int working_set_pin_changed(WorkingSet *set, int total, const void *points, bool *is_new,
                            bool *are_many, starling_error *error)
{
    RowQuery query = {ANY_CHANGED, points, .most = working_set_pinnable(set), .total = total};
    TRY(find_rows(set, &query, error));
    const int count = keep_new(set, query.count);
    *are_many = query.count == query.most ||
                set->pins[LARGE_SUBSET].count + count > most_pins(set->capacity);
    return (*is_new = count && !*are_many) ? add_pins(set, count, error) : 0;
}

int working_set_focus(WorkingSet *set, const void *point, starling_error *error)
{
    if ((set->has_focus = point))
        memcpy(set->focus, point, (size_t)point_bytes(set->evaluator->layout));
    return draw(set, LARGE_SUBSET, error);
}

bool working_set_is_behind(const WorkingSet *set)
{
    const Pins *small = &set->pins[SMALL_SUBSET], *large = &set->pins[LARGE_SUBSET];
    return small->count != large->count ||
           memcmp(small->rows, large->rows, large->count * sizeof *large->rows) != 0;
}

int working_set_catch_up(WorkingSet *set, starling_error *error)
{
    Pins *small = &set->pins[SMALL_SUBSET];
    small->count = set->pins[LARGE_SUBSET].count;
    memcpy(small->rows, set->pins[LARGE_SUBSET].rows, small->count * sizeof *small->rows);
    return working_set_draw(set, error);
}

bool working_set_grow(WorkingSet *set)
{
    const bool has_room = 2 * set->sample <= set->capacity - most_pins(set->capacity);
    set->sample *= has_room ? GROWTH : 1;
    return has_room;
}

void working_set_serialize(WorkingSet *set, Codec *codec)
{
    codec_count(codec, &set->sample, GROWTH * set->capacity);
    codec_require(codec, set->sample >= LEAST.rows);
    codec_count(codec, &set->searches, MOST_COUNTED);
    codec_flag(codec, &set->has_focus);
    codec_point(codec, set->evaluator->layout, set->focus, set->has_focus);
    for (Pins *pins = &set->pins[SMALL_SUBSET]; pins < set->pins + ROW_SETS; pins++) {
        codec_int(codec, &pins->count, most_pins(set->capacity));
        for (int i = 0; i < pins->count; i++)
            codec_count(codec, &pins->rows[i], evaluator_rows(set->evaluator) - 1);
        const int64_t *sorted = codec->is_reading ? sort_pins(set, pins) : NULL;
        for (int i = 1; sorted && i < pins->count; i++)
            codec_require(codec, sorted[i] != sorted[i - 1]);
    }
}
