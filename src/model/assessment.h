/* What a search knows of a best point that is not simply the one with the lowest score so far: that
 * of a noisy cost, or the knee of a Pareto front. */
#ifndef STARLING_MODEL_ASSESSMENT_H
#define STARLING_MODEL_ASSESSMENT_H

#include "model/codec.h"

typedef struct Assessment {
    Score score;    /* which may be worse than an earlier one */
    Score progress; /* what the target and the stall rules go by */

    /* Of a noisy cost. The score is the mean of so many draws. */
    int64_t draws;
    double error; /* of that mean; NaN if it is not known */

    double objectives[MOST_OBJECTIVES]; /* as the search lowers them; the first is the score's */
} Assessment;

#define NO_ASSESSMENT ((Assessment){NO_SCORE, NO_SCORE, .error = NAN})

static inline void assessment_serialize(Assessment *assessment, Codec *codec)
{
    codec_scores(codec, &assessment->score, 1);
    codec_scores(codec, &assessment->progress, 1);
    codec_count(codec, &assessment->draws, MOST_COUNTED);
    codec_doubles(codec, &assessment->error, 1);
    codec_doubles(codec, assessment->objectives, MOST_OBJECTIVES);
}

#endif
