/* A sum of vectors that would each have a mean of 0 by chance, to tell when they do not. */
#ifndef STARLING_METHODS_NOISY_EVIDENCE_H
#define STARLING_METHODS_NOISY_EVIDENCE_H

#include "base/allocations.h"
#include "model/codec.h"
#include "tasks/linear_algebra.h"

typedef struct Evidence {
    int length;
    double *sum;
    double variance; /* that chance gives each element */
} Evidence;

static inline Evidence evidence_open(int length, Allocations *memory)
{
    return (Evidence){length, calloc_in(memory, (size_t)length, sizeof(double)), 0};
}

/* Keeps this share of what it has. */
static inline void evidence_fade(Evidence *evidence, double kept)
{
    for (int i = 0; i < evidence->length; i++)
        evidence->sum[i] *= kept;
    evidence->variance *= kept * kept;
}

/* The `vector`'s elements have a variance of 1. */
static inline void evidence_add(Evidence *evidence, double weight, const double *vector)
{
    algebra_add(evidence->length, evidence->sum, weight, vector);
    evidence->variance += weight * weight;
}

/* Whether its chi-square is so many deviations above chance, by Fisher's approximation. */
static inline bool evidence_exceeds(const Evidence *evidence, double deviations)
{
    const double squares = algebra_dot(evidence->length, evidence->sum, evidence->sum);
    return sqrt(2 * squares) >
           (deviations + sqrt(2 * evidence->length - 1)) * sqrt(evidence->variance);
}

static inline void evidence_serialize(Evidence *evidence, Codec *codec)
{
    codec_doubles(codec, evidence->sum, (size_t)evidence->length);
    codec_doubles(codec, &evidence->variance, 1);
}

#endif
