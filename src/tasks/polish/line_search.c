#include "tasks/polish/line_search.h"

enum { MOST_TRIALS = 8 };

static const double LENGTHS[][MOST_LENGTHS] = {{1, 0.4, 0.1, 0.02, 0.7, 0.003},
                                               {1, 0.3, 3, 0.05, 12, 0.005}};

LineSearch line_search_begin(Score merit, double slope, bool may_extend)
{
    return LITERAL(LineSearch){merit, merit, slope, 1, 0, 0, may_extend};
}

double line_search_length(const LineSearch *line, int trial)
{
    return line->length * LENGTHS[line->may_extend][trial];
}

int line_search_take(LineSearch *line, const Score *merits, int count)
{
    const int best = best_score_index(merits, count);
    line->tries++;
    if (!score_better(merits[best], line->best))
        return -1;
    line->best = merits[best];
    line->best_length = line_search_length(line, best);
    return best;
}

bool line_search_has_gained(const LineSearch *line)
{
    return line->best_length > 0 &&
           (line->best.violation < line->start.violation ||
            line->best.cost - line->start.cost <= 0.1 * line->slope * line->best_length);
}

/* Where the parabola through the start and a trial is lowest, over the trial's length. */
static double interpolate(const LineSearch *line, double length, Score merit)
{
    const double promised = -line->slope * length, bend = merit.cost - line->start.cost + promised;
    return merit.violation != line->start.violation ? 0.3
           : bend > 0                               ? promised / (2 * bend)
                                                    : INFINITY;
}

bool line_search_go_on(LineSearch *line, const Score *merits, int count, double noise)
{
    if (line->tries * count >= (count > 1 ? 2 : 1) * MOST_TRIALS)
        return false;
    if (line->best_length > 0) {
        const double ratio = fmin(interpolate(line, line->best_length, line->best), 10);
        const bool is_latest = line->best_length == line->length;
        line->length *= ratio;
        return count == 1 && is_latest && line->best.violation == line->start.violation &&
               (line->may_extend ? ratio > 1.5 || ratio < 0.7 : !line_search_has_gained(line));
    }
    int shortest = 0;
    for (int i = 1; i < count; i++)
        shortest = line_search_length(line, i) < line_search_length(line, shortest) ? i : shortest;
    const double length = line_search_length(line, shortest);
    line->length = length * clamp(interpolate(line, length, merits[shortest]),
                                  line->may_extend ? 0.03 : 0.1, 0.5);
    return -line->slope * line->length > noise * fabs(line->start.cost);
}

void line_search_serialize(LineSearch *line, Codec *codec)
{
    codec_scores(codec, &line->start, 1);
    codec_scores(codec, &line->best, 1);
    codec_doubles(codec, &line->slope, 1);
    codec_doubles(codec, &line->length, 1);
    codec_doubles(codec, &line->best_length, 1);
    codec_int(codec, &line->tries, 4 * MOST_TRIALS);
    codec_flag(codec, &line->may_extend);
}
