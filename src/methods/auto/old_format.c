#include "methods/auto/old_format.h"

#include "base/number.h"

/* Sizes are in words of 8 bytes. */
enum { SCORE = 2, STREAM = 4 };

typedef enum OldKind { OLD_SWARM, OLD_COORDINATES, OLD_LBFGS, OLD_FIT, OLD_EXACT_LBFGS } OldKind;

static void skip(Codec *codec, int64_t words)
{
    uint64_t word = 0;
    for (; words > 0 && !codec->is_damaged; words--)
        codec_word(codec, &word);
}

static int64_t read_count(Codec *codec, int64_t most)
{
    int64_t count = 0;
    codec_count(codec, &count, most);
    return count;
}

static void skip_lbfgs(int64_t n, bool is_exact, int64_t given, Codec *codec)
{
    const int64_t kept = (int64_t)clamp(fmin(6 * (double)n, 16384 / (double)n), 10, 200);
    skip(codec, 3 * SCORE + 3);
    const int64_t pairs = smaller(read_count(codec, MOST_COUNTED), kept);
    skip(codec, 3 + is_exact + 6 * n + pairs * (2 * n + 1) + given * SCORE);
}

static void skip_task(int64_t n, Codec *codec)
{
    const OldKind kind = (OldKind)read_count(codec, OLD_EXACT_LBFGS);
    const int64_t count = read_count(codec, INT32_MAX), given = read_count(codec, count);
    skip(codec, 1);
    if (kind == OLD_SWARM)
        skip(codec, STREAM + SCORE + 1 + count * (3 * n + SCORE + 1) + given * SCORE + n +
                        (n <= 100 ? 2 * n * n : 0));
    else if (kind == OLD_COORDINATES)
        skip(codec, STREAM + 2 * SCORE + 2 * n + count * (2 + SCORE));
    else if (kind == OLD_FIT)
        skip(codec, 9 * SCORE + 4 + 8 * n + n * n + n + 1);
    else
        skip_lbfgs(n, kind == OLD_EXACT_LBFGS, given, codec);
}

void old_format_skip(const MethodSetup *setup, Codec *codec)
{
    const int64_t n = setup->dimension;
    const int64_t starts = read_count(codec, MOST_COUNTED) ? 1 : setup->start_count;
    skip(codec, 9 + STREAM + 3 * SCORE + 2 * n + 1 + starts * n + 1);
    for (int64_t tasks = read_count(codec, INT32_MAX); tasks && !codec->is_damaged; tasks--)
        skip_task(n, codec);
}
