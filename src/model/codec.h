/* Values to and from the bytes of a checkpoint. Each call goes both ways, so one function describes
 * a state's format to its writer and its reader. Counts and flags take 8 bytes, and all numbers are
 * little-endian. After a failure calls do nothing, so one check at the end is enough, except before
 * a value that was read is used as a size. */
#ifndef STARLING_MODEL_CODEC_H
#define STARLING_MODEL_CODEC_H

#include "base/text.h"
#include "model/layout.h"
#include "model/random_stream.h"
#include "model/score.h"

/* Leaves room to go on counting, and to multiply by a small weight. */
#define MOST_COUNTED (INT64_C(1) << 56)

typedef struct Codec {
    Text *bytes; /* that it reads, or appends to */
    bool is_reading;
    size_t at;                   /* of a reader */
    bool is_damaged;             /* a reader ran out of bytes, or met a value that cannot be */
    int old_format;              /* of the file that a reader reads; 0 for the present one */
    bool lacks_sampling;         /* the file that a reader reads has no state of row sampling */
    bool has_lost_search;        /* a reader has passed over a method's state that it cannot use */
    const double *lower, *upper; /* of each coordinate, for a reader of points */
} Codec;

/* Whether the bytes have what was added in this `format`. */
static inline bool codec_has_format(const Codec *codec, int format)
{
    return !codec->old_format || codec->old_format >= format;
}

/* Writes or reads `length` bytes as they are. */
void codec_bytes(Codec *codec, void *bytes, size_t length);

/* A count or a flag, as 8 bytes. A reader refuses a value outside 0 to `most`, and then leaves the
 * old one. */
void codec_count(Codec *codec, int64_t *value, int64_t most);
void codec_int(Codec *codec, int *value, int most);
void codec_flag(Codec *codec, bool *value);

/* A length and that many bytes. A reader appends them to `text`, which the caller frees. */
void codec_text(Codec *codec, Text *text);

/* A section is its length, and then what is written or read until its end. Pass the result of the
 * first call to the second. For a reader it is the `at` where the section ends. */
size_t codec_begin_section(Codec *codec);
void codec_end_section(Codec *codec, size_t section);

/* The sections that may follow a search's state, in this order. Checkpoints store these numbers. */
typedef enum Appendix { APPENDIX_ISLANDS = 0, APPENDIX_LATER_BEST = 1 } Appendix;

/* As codec_begin_section, but a reader gives 0 and stays where it is unless this one comes next. */
size_t codec_begin_appendix(Codec *codec, Appendix appendix);

/* Marks what a reader has read as damaged unless the condition holds. */
void codec_require(Codec *codec, bool holds);

/* Fails if a writer ran out of memory, or a reader found damage. */
int codec_status(const Codec *codec, starling_error *error);

static inline void codec_word(Codec *codec, uint64_t *value)
{
    codec_bytes(codec, value, sizeof *value);
}

static inline void codec_doubles(Codec *codec, double *values, size_t count)
{
    codec_bytes(codec, values, count * sizeof *values);
}

/* Positions in the unit box. A reader refuses one outside it. */
void codec_positions(Codec *codec, double *positions, size_t count);

void codec_scores(Codec *codec, Score *scores, size_t count);
void codec_stream(Codec *codec, RandomStream *stream);

/* A point's coordinates in the layout's precision, without the padding. If the search will evaluate
 * or report the point as it stands, it `is_used`, and a reader refuses one outside the bounds. */
void codec_point(Codec *codec, const Layout *layout, void *point, bool is_used);

#endif
