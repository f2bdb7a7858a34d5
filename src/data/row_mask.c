/* A bit set with counts, so that its Nth member is found by a binary search. */
#include "data/row_mask.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { WORD_ROWS = 64, GROUP_WORDS = 64 };

static int64_t word_count(const RowMask *mask)
{
    return divide_up(mask->rows, WORD_ROWS);
}

int row_mask_fill(RowMask *mask, int64_t rows, starling_error *error)
{
    *mask = (RowMask){.rows = rows};
    const int64_t words = word_count(mask);
    mask->words = calloc((size_t)words, sizeof *mask->words);
    mask->before = calloc((size_t)divide_up(words, GROUP_WORDS), sizeof *mask->before);
    if (!mask->words || !mask->before)
        return NO_MEMORY(error);
    for (int64_t word = 0; word < words; word++)
        atomic_init(&mask->words[word], UINT64_MAX >> larger((word + 1) * WORD_ROWS - rows, 0));
    row_mask_count(mask);
    return 0;
}

void row_mask_remove(const RowMask *mask, int64_t first, int64_t count, const bool *drops)
{
    for (int64_t row = first, end = first + count; row < end;) {
        const int64_t word = row / WORD_ROWS;
        uint64_t dropped = 0;
        for (const int64_t stop = smaller(end, (word + 1) * WORD_ROWS); row < stop; row++)
            dropped |= (uint64_t)drops[row - first] << row % WORD_ROWS;
        if (dropped)
            mask->words[word] &= ~dropped;
    }
}

void row_mask_count(RowMask *mask)
{
    mask->count = 0;
    for (int64_t word = 0; word < word_count(mask); word++) {
        if (word % GROUP_WORDS == 0)
            mask->before[word / GROUP_WORDS] = mask->count;
        mask->count += __builtin_popcountll(mask->words[word]);
    }
}

int64_t row_mask_member(const RowMask *mask, int64_t place)
{
    if (!mask->words)
        return place;
    int64_t group = 0;
    for (int64_t end = divide_up(word_count(mask), GROUP_WORDS); end - group > 1;) {
        const int64_t middle = (group + end) / 2;
        *(mask->before[middle] <= place ? &group : &end) = middle;
    }
    int64_t word = group * GROUP_WORDS;
    for (place -= mask->before[group]; place >= __builtin_popcountll(mask->words[word]); word++)
        place -= __builtin_popcountll(mask->words[word]);
    uint64_t bits = mask->words[word];
    for (; place; place--)
        bits &= bits - 1;
    return word * WORD_ROWS + __builtin_ctzll(bits);
}

int64_t row_mask_next(const RowMask *mask, int64_t row)
{
    for (; row < mask->rows; row = round_up(row + 1, WORD_ROWS)) {
        const uint64_t bits = mask->words[row / WORD_ROWS] >> row % WORD_ROWS;
        if (bits)
            return row + __builtin_ctzll(bits);
    }
    return mask->rows;
}

int64_t row_mask_first_outside(const RowMask *mask, const RowMask *other)
{
    for (int64_t word = 0; word < word_count(other); word++) {
        const uint64_t bits = (mask->words ? mask->words[word] : UINT64_MAX) & ~other->words[word];
        const int64_t row = bits ? word * WORD_ROWS + __builtin_ctzll(bits) : other->rows;
        if (row < other->rows)
            return row;
    }
    return -1;
}

bool row_mask_equals(const RowMask *a, const RowMask *b)
{
    bool is_equal = a->rows == b->rows;
    for (int64_t word = 0; is_equal && word < word_count(a); word++)
        is_equal = a->words[word] == b->words[word];
    return is_equal;
}

void row_mask_free(RowMask *mask)
{
    free((void *)mask->words);
    free(mask->before);
    *mask = (RowMask){0};
}
