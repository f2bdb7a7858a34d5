#include "model/codec.h"

#include "model/points.h"

#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Checkpoints are little-endian, and this machine would have to swap their bytes"
#endif

size_t codec_begin_section(Codec *codec)
{
    int64_t length = 0;
    codec_count(codec, &length, MOST_COUNTED);
    if (!codec->is_reading)
        return codec->bytes->length;
    codec_require(codec, (size_t)length <= codec->bytes->length - codec->at);
    return codec->at + (codec->is_damaged ? 0 : (size_t)length);
}

void codec_end_section(Codec *codec, size_t section)
{
    const uint64_t length = codec->bytes->length - section;
    if (codec->is_reading)
        codec_require(codec, codec->at == section);
    else if (!codec->bytes->failed)
        memcpy(codec->bytes->data + section - sizeof length, &length, sizeof length);
}

size_t codec_begin_appendix(Codec *codec, Appendix appendix)
{
    Codec trial = *codec;
    int found = (int)appendix;
    codec_int(&trial, &found, APPENDIX_LATER_BEST);
    if (trial.is_damaged || found != (int)appendix || !codec_has_format(codec, 4))
        return 0;
    *codec = trial;
    return codec_begin_section(codec);
}

void codec_require(Codec *codec, bool holds)
{
    codec->is_damaged |= codec->is_reading && !holds;
}

/* The next bytes of a reader, or NULL. */
static const char *advance(Codec *codec, size_t length)
{
    codec_require(codec, length <= codec->bytes->length - codec->at);
    if (codec->is_damaged)
        return NULL;
    codec->at += length;
    return text_string(codec->bytes) + codec->at - length;
}

void codec_bytes(Codec *codec, void *bytes, size_t length)
{
    const char *stored = codec->is_reading ? advance(codec, length) : NULL;
    if (stored)
        memcpy(bytes, stored, length);
    else if (!codec->is_reading)
        text_add_bytes(codec->bytes, bytes, length);
}

void codec_count(Codec *codec, int64_t *value, int64_t most)
{
    uint64_t word = (uint64_t)*value;
    codec_word(codec, &word);
    codec_require(codec, word <= (uint64_t)most);
    if (!codec->is_damaged)
        *value = (int64_t)word;
}

void codec_int(Codec *codec, int *value, int most)
{
    int64_t wide = *value;
    codec_count(codec, &wide, most);
    *value = (int)wide;
}

void codec_flag(Codec *codec, bool *value)
{
    int64_t wide = *value;
    codec_count(codec, &wide, 1);
    *value = wide;
}

void codec_text(Codec *codec, Text *text)
{
    int64_t length = (int64_t)text->length;
    codec_count(codec, &length, MOST_COUNTED);
    const char *stored = codec->is_reading ? advance(codec, (size_t)length) : text_string(text);
    if (stored)
        text_add_bytes(codec->is_reading ? text : codec->bytes, stored, (size_t)length);
    codec->bytes->failed |= text->failed;
}

void codec_positions(Codec *codec, double *positions, size_t count)
{
    codec_doubles(codec, positions, count);
    for (size_t i = 0; codec->is_reading && i < count; i++)
        codec_require(codec, positions[i] >= 0 && positions[i] <= 1);
}

void codec_scores(Codec *codec, Score *scores, size_t count)
{
    for (Score *score = scores; score < scores + count; score++) {
        codec_doubles(codec, &score->violation, 1);
        codec_doubles(codec, &score->cost, 1);
        codec_require(codec, score->violation >= 0 && score->cost > -INFINITY &&
                                 isinf(score->violation) == isinf(score->cost));
    }
}

void codec_stream(Codec *codec, RandomStream *stream)
{
    codec_word(codec, &stream->name);
    codec_word(codec, &stream->drawn);
    codec_bytes(codec, stream->words, sizeof stream->words);
}

int codec_status(const Codec *codec, starling_error *error)
{
    TRY(text_status(codec->bytes, error));
    return codec->is_damaged
               ? BAD_INPUT(error, "it is damaged: what it holds before byte %zu cannot be",
                           codec->at)
               : 0;
}

void codec_point(Codec *codec, const Layout *layout, void *point, bool is_used)
{
    const Precision precision = layout->precision;
    codec_bytes(codec, point, (size_t)layout->dimension * real_bytes(precision));
    for (int d = 0; is_used && codec->is_reading && d < layout->dimension; d++) {
        const double value = precision == FLOAT32 ? ((float *)point)[d] : ((double *)point)[d];
        codec_require(codec,
                      value >= bound_inward(precision, codec->lower[d], codec->upper[d]) &&
                          value <= bound_inward(precision, codec->upper[d], codec->lower[d]));
    }
}
