#include "eval/select/selector.h"

#include "eval/select/radix_select.h"

#include <math.h>
#include <string.h>

enum {
    MOST_UNSAMPLED = 8192, /* rows; up to here all values are kept */
    LEAST_STRIDE = 32,
    MOST_SAMPLED = 1 << 16,
    LEAST_SAMPLED = 256,
    MOST_SAMPLE_BYTES = 32 << 20,
    MOST_KEPT = 1 << 19, /* beyond this a second reading costs less than smaller sub-batches */
    MOST_READINGS = 100  /* several times what a double's 64 bits can need */
};

/* Room for the first window's values, as a multiple of the number that the sample predicts. */
static const double ROOM_TO_SPARE = 1.75;

Selector selector_plan(const Cost *cost, const Layout *layout, int64_t rows)
{
    Selector selector = {cost, layout, .capacity = (int)smaller(rows, MOST_SAMPLED)};
    const int64_t most = smaller(MOST_SAMPLED, MOST_SAMPLE_BYTES / larger(layout->row_bytes, 1));
    if (!layout->ranked_count || rows <= MOST_UNSAMPLED || most < LEAST_SAMPLED)
        return selector;
    selector.stride = larger(divide_up(rows, most), LEAST_STRIDE);
    const int64_t sampled = rows / selector.stride;
    selector.capacity = (int)sampled;
    for (const Total *total = cost->totals; total < cost->totals + cost->total_count; total++) {
        const double needed = ROOM_TO_SPARE * 2 *
                              selection_margin(total->fraction, (double)sampled) *
                              (double)selector.stride;
        if (total_is_ranked(total))
            selector.capacity = (int)larger(selector.capacity,
                                            needed <= MOST_KEPT ? (int64_t)needed : MOST_SAMPLED);
    }
    return selector;
}

void selector_take_memory(Selector *selector, int64_t points, Arena *arena)
{
    const Layout *layout = selector->layout;
    const int64_t totals = points * layout->total_count;
    selector->selections = arena_take(arena, totals * (int64_t)sizeof(Selection), HOST_MEMORY);
    selector->active = arena_take(arena, points * (int64_t)sizeof(int), HOST_MEMORY);
    selector->windows = arena_take(arena, totals * (int64_t)sizeof(StarlingWindow), HOST_MEMORY);
    selector->words = arena_take(arena, points * layout->tally_words * 8, VISIBLE_MEMORY);
    selector->given = arena_take(arena, points * layout->given_count * 8, HOST_MEMORY);
}

static Selection *selection_of(const Selector *selector, int point, int total)
{
    return &selector->selections[(int64_t)point * selector->layout->total_count + total];
}

static int64_t word_place(const Selector *selector, int point, int total)
{
    return (int64_t)point * selector->layout->tally_words + selector->layout->first_words[total];
}

static double *given_of(const Selector *selector, int point)
{
    return selector->given + (int64_t)point * selector->layout->given_count;
}

void selector_begin(Selector *selector, const TotalValues *values, int count, bool may_bound)
{
    const Layout *layout = selector->layout;
    selector->values = values;
    selector->count = count;
    selector->readings = 0;
    memset(selector->given, 0, (size_t)count * layout->given_count * sizeof *selector->given);
    for (int i = 0; i < layout->total_count; i++) {
        const Total *total = &selector->cost->totals[i];
        Selection selection = {total,
                               (int64_t)values->sizes[i],
                               selector->capacity,
                               values->fractions[i],
                               total->bins ? READ_ROWS : READ_NOTHING,
                               window_over_all(layout->precision),
                               .may_bound = may_bound,
                               .sum.precision = layout->precision};
        if (total_is_ranked(total))
            selection_begin(&selection, values->has_sample && selector->stride);
        for (int point = 0; point < count; point++)
            *selection_of(selector, point, i) = selection;
    }
}

void selector_idle(Selector *selector, int count)
{
    const int64_t top = starling_infinite_key(selector->layout->precision == FLOAT32);
    for (int64_t i = 0; i < (int64_t)count * selector->layout->total_count; i++)
        selector->windows[i] = (StarlingWindow){top, top, INT64_MAX, 0, STARLING_IDLE};
}

Reading selector_next(Selector *selector)
{
    const int totals = selector->layout->total_count;
    Reading next = READ_NOTHING;
    for (const Selection *selection = selector->selections;
         selection < selection_of(selector, selector->count, 0); selection++)
        next = selection->wants < next ? selection->wants : next;
    selector_idle(selector, selector->count);
    selector->active_count = 0;
    for (int point = 0; next != READ_NOTHING && point < selector->count; point++) {
        bool is_active = false;
        for (int total = 0; total < totals; total++) {
            const Selection *selection = selection_of(selector, point, total);
            is_active |= selection->wants == next;
            if (selection->wants == next)
                selector->windows[selection - selector->selections] = selection->window;
        }
        if (is_active)
            selector->active[selector->active_count++] = point;
    }
    return next;
}

/* Lists are joined. One that has outgrown its bins is reported when it is read. */
void selector_add(Selector *selector, const unsigned long long *words)
{
    const Layout *layout = selector->layout;
    for (int point = 0; point < selector->count; point++) {
        for (int total = 0; total < layout->total_count; total++) {
            const int length = layout->first_words[total + 1] - layout->first_words[total];
            const unsigned long long *from = words + word_place(selector, point, total);
            unsigned long long *to = selector->words + word_place(selector, point, total);
            const unsigned long long listed = length ? from[STARLING_LISTED] : 0;
            if (listed && to[STARLING_LISTED] + listed <= STARLING_WINDOW_BINS)
                memcpy(to + STARLING_FIRST_BIN + to[STARLING_LISTED], from + STARLING_FIRST_BIN,
                       listed * sizeof *to);
            for (int i = 0; i < length; i++)
                to[i] += listed && i >= STARLING_FIRST_BIN && i < STARLING_FIRST_LIMB ? 0 : from[i];
        }
    }
}

/* A histogram's own value is the number of values in its bins. */
static void read_histogram(Selection *selection, const unsigned long long *words, double scale,
                           double *bins)
{
    selection->value = words[STARLING_NANS] ? NAN : 0;
    for (int bin = 0; bin < selection->total->bins; bin++)
        selection->value += bins[bin] = scale * (double)words[STARLING_FIRST_BIN + bin];
    selection->wants = READ_NOTHING;
}

int selector_read(Selector *selector, Reading reading, starling_error *error)
{
    selector->readings++;
    for (int point = 0; point < selector->count; point++) {
        for (int total = 0; total < selector->layout->total_count; total++) {
            Selection *selection = selection_of(selector, point, total);
            unsigned long long *words = selector->words + word_place(selector, point, total);
            double *given = given_of(selector, point);
            if (selection->wants != reading)
                continue;
            if (selection->total->bins)
                read_histogram(selection, words, selector->values->scales[total],
                               given + selector->layout->first_bins[total]);
            else if (!selection_read(selection, words) || selector->readings > MOST_READINGS)
                return BAD_INPUT(error,
                                 "cost.totals.%s: `terms` gave other values when it was run again "
                                 "on the same point and rows. It must keep no state, and read "
                                 "nothing that it has not set",
                                 selection->total->name);
            given[total] = selection->value;
        }
    }
    return 0;
}

void selector_bound(Selector *selector, int point)
{
    for (int total = 0; total < selector->layout->total_count; total++) {
        Selection *selection = selection_of(selector, point, total);
        if (selection->total->reduction == STARLING_TOP_MEAN)
            selection_bound(selection, selector->words + word_place(selector, point, total));
        given_of(selector, point)[total] = selection->value;
    }
}

void selector_write_levels(const Selector *selector, int point, Levels *levels)
{
    for (int total = 0; total < selector->layout->total_count; total++) {
        const Selection *selection = selection_of(selector, point, total);
        levels[total] = (Levels){{selection->at_ranks[0], selection->at_ranks[1]},
                                 (double)selection->rank,
                                 selection->weight};
    }
}

void selector_drop(Selector *selector, int point)
{
    for (int total = 0; total < selector->layout->total_count; total++)
        selection_of(selector, point, total)->wants = READ_NOTHING;
}
