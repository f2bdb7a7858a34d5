#include "eval/subset/strata.h"

#include "backend/view.h"
#include "kernels/common/random.h"

#include <math.h>
#include <stdlib.h>

enum { FULL_BANDS = 192 /* at most, which leaves one more for each stratum */ };

/* Of the room for samples, the share that may go to totals which get all their rows. */
static const double MOST_COMPLETE_SHARE = 0.85;

static int64_t band_rows_for(const Layout *layout, int64_t rows)
{
    return power_of_two_above(larger(divide_up(rows, FULL_BANDS), least_subset_band(layout)));
}

int64_t strata_most_places(const Cost *cost, const Layout *layout, int64_t capacity)
{
    int strata = 2;
    for (int i = 0; i < cost->total_count; i++)
        strata += cost->totals[i].where || total_is_ranked(&cost->totals[i]);
    return capacity + strata * band_rows_for(layout, capacity);
}

/* A sampling frame: the rows that one sample is drawn from. */
typedef struct Frame {
    const int64_t *rows; /* NULL for all of them */
    int64_t count, wanted;
    bool serves_only_tails;
} Frame;

static int find_frame(Frame *frames, int *count, const int64_t *rows, int64_t size)
{
    int i = 0;
    while (i < *count && (frames[i].rows != rows || frames[i].count != size))
        i++;
    if (i == *count)
        frames[(*count)++] = (Frame){rows, size, .serves_only_tails = true};
    return i;
}

/* The common stratum comes after the others, since pins most often change it. */
static int find_frames(const Population *population, RowSet set, Frame *frames, Strata *strata)
{
    const TotalRows *focused = &population->focused, *selected = &population->selected;
    int count = 0;
    for (int i = 0; i < 2 * population->total_count; i++) {
        const int total = i % population->total_count,
                  leader = population_leader(population, total);
        const bool is_focused = set == LARGE_SUBSET && focused->counts[total];
        if ((is_focused || leader >= 0) != (i == total))
            continue;
        const int own =
            is_focused ? find_frame(frames, &count, focused->lists[total], focused->counts[total])
            : leader >= 0
                ? find_frame(frames, &count, selected->lists[leader], selected->counts[leader])
                : find_frame(frames, &count, NULL, population->rows);
        frames[own].serves_only_tails &= population_is_tail(population, total);
        strata->of_total[total] = own;
        strata->is_focused[total] = is_focused;
    }
    return count;
}

/* With tails, the large subset takes every row of the other totals if it can. A search then needs
 * all the rows only to find the tails. Those need no large sample once they have pins. */
static int64_t share_room(const Population *population, const SubsetPlan *plan, Frame *frames,
                          int count)
{
    enum { OWN_SHRINKING = 2, TAIL_SHRINKING = 8, ROOM_A_SHORT_FRAME = 8 };
    const bool is_large = plan->set == LARGE_SUBSET;
    bool has_tails = false;
    for (int total = 0; total < population->total_count; total++)
        has_tails |= population_is_tail(population, total);
    const int64_t room = population->capacity - most_pins(population->capacity);
    int64_t complete = 0, sampled = 0;
    for (Frame *frame = frames; frame < frames + count; frame++) {
        const int shrinking = is_large && frame->serves_only_tails ? TAIL_SHRINKING
                              : frame->rows                        ? OWN_SHRINKING
                                                                   : 1;
        frame->wanted = smaller(divide_up(plan->sample, shrinking), frame->count);
        const bool wants_all =
            (frame->wanted == frame->count && frame->count <= room / ROOM_A_SHORT_FRAME) ||
            (is_large && has_tails && !frame->serves_only_tails);
        const bool gets_all =
            wants_all && (double)(complete + frame->count) <= MOST_COMPLETE_SHARE * (double)room;
        *(gets_all ? &complete : &sampled) += gets_all ? frame->count : frame->wanted;
        frame->wanted = gets_all ? -1 : frame->wanted;
    }
    const int64_t left = smaller(room - complete, sampled);
    for (Frame *frame = frames; frame < frames + count; frame++)
        frame->wanted = frame->wanted < 0 ? frame->count : frame->wanted * left / sampled;
    return complete + left;
}

/* Returns how many `rows` it has written. `pins` rise. */
static int64_t draw_sample(Frame frame, StarlingBits name, const SubsetPlan *plan,
                           const int64_t *pins, int64_t *rows)
{
    const StarlingPhiloxKeys keys = starling_philox_keys(plan->seed);
    const int64_t *pins_end = pins + plan->pin_count;
    int64_t count = 0;
    for (int64_t i = 0, first = 0, end; i < frame.wanted; i++, first = end) {
        end = (i + 1) * frame.count / frame.wanted;
        name.a = (unsigned)i;
        const StarlingBits bits = starling_philox(name, &keys);
        const int64_t at =
            first + (int64_t)(((uint64_t)bits.a << 32 | bits.b) % (uint64_t)(end - first));
        const int64_t row = frame.rows ? frame.rows[at] : at;
        while (pins < pins_end && *pins < row)
            pins++;
        if (pins == pins_end || *pins != row)
            rows[count++] = row;
    }
    return count;
}

/* A sample's place does not depend on how many of its rows are pinned. */
int strata_draw(const Population *population, const SubsetPlan *plan, Strata *strata,
                starling_error *error)
{
    Frame frames[MOST_STRATA];
    *strata = (Strata){0};
    const int samples = find_frames(population, plan->set, frames, strata);
    strata->band_rows = band_rows_for(
        population->layout, share_room(population, plan, frames, samples) + plan->pin_count);
    strata->count = samples + 1;
    for (int i = 0; i <= samples; i++) {
        const int64_t wanted = i < samples ? frames[i].wanted : plan->pin_count;
        strata->list[i] = (Stratum){strata->bands * strata->band_rows, wanted};
        strata->bands += (int)divide_up(wanted, strata->band_rows);
    }
    strata->bands += !strata->bands;
    if (!(strata->rows = malloc((size_t)(strata->bands * strata->band_rows) * sizeof(int64_t))))
        return NO_MEMORY(error);
    int64_t *pins = strata->rows + strata->list[samples].place;
    for (int i = 0; i < plan->pin_count; i++)
        pins[i] = plan->pins[i];
    qsort(pins, (size_t)plan->pin_count, sizeof *pins, compare_rows);
    for (int i = 0; i < samples; i++)
        strata->list[i].count =
            draw_sample(frames[i], (StarlingBits){0, (unsigned)i, plan->set, 0x80000000U}, plan,
                        pins, strata->rows + strata->list[i].place);
    return 0;
}

static int stratum_of_band(const Strata *strata, int band)
{
    int stratum = strata->count - 1;
    while (strata->list[stratum].place > band * strata->band_rows)
        stratum--;
    return stratum;
}

void strata_ends(const Strata *strata, long long *ends)
{
    for (int band = 0; band < strata->bands; band++) {
        const Stratum *own = &strata->list[stratum_of_band(strata, band)];
        ends[band] = own->place + own->count;
    }
}

/* The fraction of `counted` values that has the same rank, from its nearer end, as the total has
 * among `size`. */
static double tail_fraction(const Total *total, double size, double counted)
{
    if (total->reduction != STARLING_QUANTILE)
        return fmin(total->fraction * size / counted, 1);
    const double share = fmin(tail_length(total, size - 1) / fmax(counted - 1, 1), 1);
    return total->fraction > 0.5 ? 1 - share : share;
}

/* Counts have no weights. So a tallied total takes the pins only where they bring it nearer to its
 * true value: in a tail, or if it then has all its rows. */
SubsetFacts strata_weigh(const Population *population, const Strata *strata,
                         const double (*counts)[MOST_TOTALS], double *weights, TotalValues *values)
{
    const int pins = strata->count - 1;
    SubsetFacts facts = {.is_exact = true};
    *values = (TotalValues){0};
    for (int i = 0; i < strata->count; i++)
        facts.rows += strata->list[i].count;
    for (int total = 0; total < population->total_count; total++) {
        const Total *own = &population->cost->totals[total];
        const double size = population->sizes[total], pinned = counts[pins][total],
                     sampled = counts[strata->of_total[total]][total];
        const bool is_complete = sampled + pinned == size,
                   is_tail = population_is_tail(population, total);
        const bool takes_pins = !total_is_tallied(own) || is_tail || is_complete || sampled == 0;
        facts.can_focus |= population_can_focus(population, total);
        facts.has_tails |= is_tail && !is_complete;
        facts.estimated |= (unsigned)(!is_tail && !is_complete) << total;
        facts.is_exact = !facts.estimated;
        values->sizes[total] = sampled + (takes_pins ? pinned : 0);
        values->scales[total] = size / fmax(values->sizes[total], 1);
        values->fractions[total] = total_is_ranked(own) && is_tail && pinned > 0 && !is_complete
                                       ? tail_fraction(own, size, values->sizes[total])
                                       : own->fraction;
        if (strata->is_focused[total])
            values->fractions[total] *= size / population->focused.sizes[total];
        for (int band = 0; band < strata->bands; band++) {
            const int stratum = stratum_of_band(strata, band);
            weights[band * population->total_count + total] =
                stratum == pins                      ? takes_pins
                : stratum == strata->of_total[total] ? (size - pinned) / fmax(sampled, 1)
                                                     : 0;
        }
    }
    return facts;
}
