#include "eval/selection.h"

#include "base/number.h"
#include "eval/radix_select.h"

#include <math.h>
#include <string.h>

enum {
    MOST_UNSAMPLED = 8192, /* rows; up to here all values are kept */
    LEAST_STRIDE = 32,
    MOST_SAMPLED = 1 << 16,
    LEAST_SAMPLED = 256,
    MOST_SAMPLE_BYTES = 32 << 20,
    MOST_KEPT = 1 << 19, /* beyond this a second reading costs less than smaller waves */
    MOST_READINGS = 100  /* several times what a double's 64 bits can need */
};

/* The first window's values, over the number that the sample's margins foretell. */
static const double ROOM_TO_SPARE = 1.75;

Ledger ledger_plan(const Cost *cost, const Layout *layout, int64_t rows)
{
    Ledger ledger = {cost, layout, .capacity = (int)smaller(rows, MOST_SAMPLED)};
    const int64_t most = smaller(MOST_SAMPLED, MOST_SAMPLE_BYTES / larger(layout->row_bytes, 1));
    if (!layout->ranked_count || rows <= MOST_UNSAMPLED || most < LEAST_SAMPLED)
        return ledger;
    ledger.stride = larger(divide_up(rows, most), LEAST_STRIDE);
    const int64_t sampled = rows / ledger.stride;
    ledger.capacity = (int)sampled;
    for (const Total *total = cost->totals; total < cost->totals + cost->total_count; total++) {
        const double needed = ROOM_TO_SPARE * 2 * seek_margin(total->fraction, (double)sampled) *
                              (double)ledger.stride;
        if (total_is_ranked(total))
            ledger.capacity =
                (int)larger(ledger.capacity, needed <= MOST_KEPT ? (int64_t)needed : MOST_SAMPLED);
    }
    return ledger;
}

void ledger_take_memory(Ledger *ledger, int64_t capacity, Arena *arena)
{
    const Layout *layout = ledger->layout;
    const int64_t totals = capacity * layout->total_count;
    ledger->seeks = arena_take(arena, totals * (int64_t)sizeof(Seek), HOST_MEMORY);
    ledger->active = arena_take(arena, capacity * (int64_t)sizeof(int), HOST_MEMORY);
    ledger->windows = arena_take(arena, totals * (int64_t)sizeof(StarlingWindow), HOST_MEMORY);
    ledger->words = arena_take(arena, capacity * layout->tally_words * 8, VISIBLE_MEMORY);
    ledger->given = arena_take(arena, capacity * layout->given_count * 8, HOST_MEMORY);
}

static Seek *seek_of(const Ledger *ledger, int point, int total)
{
    return &ledger->seeks[(int64_t)point * ledger->layout->total_count + total];
}

static int64_t word_place(const Ledger *ledger, int point, int total)
{
    return (int64_t)point * ledger->layout->tally_words + ledger->layout->first_words[total];
}

static double *given_of(const Ledger *ledger, int point)
{
    return ledger->given + (int64_t)point * ledger->layout->given_count;
}

void ledger_begin(Ledger *ledger, int count, bool may_bound)
{
    const Layout *layout = ledger->layout;
    ledger->count = count;
    ledger->readings = 0;
    memset(ledger->given, 0, (size_t)count * layout->given_count * sizeof *ledger->given);
    for (int i = 0; i < layout->total_count; i++) {
        const Total *total = &ledger->cost->totals[i];
        Seek seek = {total,
                     (int64_t)ledger->sizes[i],
                     ledger->capacity,
                     total->bins ? READ_ROWS : READ_NOTHING,
                     window_over_all(layout->precision),
                     .may_bound = may_bound,
                     .sum.precision = layout->precision};
        if (total_is_ranked(total))
            seek_begin(&seek, ledger->stride);
        for (int point = 0; point < count; point++)
            *seek_of(ledger, point, i) = seek;
    }
}

void ledger_idle(Ledger *ledger, int count)
{
    const int64_t top = starling_infinite_key(ledger->layout->precision == FLOAT32);
    for (int64_t i = 0; i < (int64_t)count * ledger->layout->total_count; i++)
        ledger->windows[i] = (StarlingWindow){top, top, INT64_MAX, 0, STARLING_IDLE};
}

Reading ledger_next(Ledger *ledger)
{
    const int totals = ledger->layout->total_count;
    Reading next = READ_NOTHING;
    for (const Seek *seek = ledger->seeks; seek < seek_of(ledger, ledger->count, 0); seek++)
        next = seek->wants < next ? seek->wants : next;
    ledger_idle(ledger, ledger->count);
    ledger->active_count = 0;
    for (int point = 0; next != READ_NOTHING && point < ledger->count; point++) {
        bool is_active = false;
        for (int total = 0; total < totals; total++) {
            const Seek *seek = seek_of(ledger, point, total);
            is_active |= seek->wants == next;
            if (seek->wants == next)
                ledger->windows[seek - ledger->seeks] = seek->window;
        }
        if (is_active)
            ledger->active[ledger->active_count++] = point;
    }
    return next;
}

/* Lists are joined. One that has outgrown its bins is reported when it is read. */
void ledger_add(Ledger *ledger, const unsigned long long *words)
{
    const Layout *layout = ledger->layout;
    for (int point = 0; point < ledger->count; point++) {
        for (int total = 0; total < layout->total_count; total++) {
            const int length = layout->first_words[total + 1] - layout->first_words[total];
            const unsigned long long *from = words + word_place(ledger, point, total);
            unsigned long long *to = ledger->words + word_place(ledger, point, total);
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
static void read_histogram(Seek *seek, const unsigned long long *words, double *bins)
{
    seek->value = words[STARLING_NANS] ? NAN : 0;
    for (int bin = 0; bin < seek->total->bins; bin++)
        seek->value += bins[bin] = (double)words[STARLING_FIRST_BIN + bin];
    seek->wants = READ_NOTHING;
}

int ledger_read(Ledger *ledger, Reading reading, starling_error *error)
{
    ledger->readings++;
    for (int point = 0; point < ledger->count; point++) {
        for (int total = 0; total < ledger->layout->total_count; total++) {
            Seek *seek = seek_of(ledger, point, total);
            unsigned long long *words = ledger->words + word_place(ledger, point, total);
            double *given = given_of(ledger, point);
            if (seek->wants != reading)
                continue;
            if (seek->total->bins)
                read_histogram(seek, words, given + ledger->layout->first_bins[total]);
            else if (!seek_read(seek, words) || ledger->readings > MOST_READINGS)
                return BAD_INPUT(error,
                                 "cost.totals.%s: `terms` gave other values when it was run again "
                                 "on the same point and rows. It must keep no state, and read "
                                 "nothing that it has not set",
                                 seek->total->name);
            given[total] = seek->value;
        }
    }
    return 0;
}

void ledger_bound(Ledger *ledger, int point)
{
    for (int total = 0; total < ledger->layout->total_count; total++) {
        Seek *seek = seek_of(ledger, point, total);
        if (seek->total->reduction == STARLING_TOP_MEAN)
            seek_bound(seek, ledger->words + word_place(ledger, point, total));
        given_of(ledger, point)[total] = seek->value;
    }
}

void ledger_drop(Ledger *ledger, int point)
{
    for (int total = 0; total < ledger->layout->total_count; total++)
        seek_of(ledger, point, total)->wants = READ_NOTHING;
}
