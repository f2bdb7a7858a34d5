/* Inflates a gzip file, whose members follow each other as one text. */
#include "data/gzip.h"

#include "base/number.h"
#include "config.h"

#include <stdlib.h>

#ifdef HAVE_ZLIB
#include <zlib.h>

enum { PACKED_BYTES = 128 * 1024, LONGEST_STEP = 1 << 30, ONLY_GZIP = 16 };

struct Gzip {
    const Input *input;
    z_stream stream;
    int64_t offset, inflated; /* bytes read from the file, and bytes given out */
    bool is_between_members;
    unsigned char packed[PACKED_BYTES];
};

int gzip_open(const Input *input, Gzip **gzip, starling_error *error)
{
    if (!(*gzip = calloc(1, sizeof **gzip)))
        return NO_MEMORY(error);
    (*gzip)->input = input;
    return inflateInit2(&(*gzip)->stream, MAX_WBITS + ONLY_GZIP) == Z_OK ? 0 : NO_MEMORY(error);
}

static int refuse_damage(const Gzip *gzip, const char *reason, starling_error *error)
{
    return BAD_INPUT(error, "%s: is a damaged gzip file (%s). Copy or save it again.",
                     gzip->input->path, reason);
}

static int refill(Gzip *gzip, starling_error *error)
{
    const int64_t bytes = smaller(PACKED_BYTES, gzip->input->size - gzip->offset);
    TRY(input_check_stop(gzip->input, error));
    TRY(input_read(gzip->input, gzip->offset, bytes, gzip->packed, error));
    gzip->offset += bytes;
    gzip->stream.next_in = gzip->packed;
    gzip->stream.avail_in = (uInt)bytes;
    return 0;
}

/* Inflates some of what has been read, into the room that the stream has been given. */
static int inflate_some(Gzip *gzip, starling_error *error)
{
    z_stream *stream = &gzip->stream;
    /* Tapes and some writers pad a member with zeros. */
    for (; gzip->is_between_members && stream->avail_in && !*stream->next_in; stream->avail_in--)
        stream->next_in++;
    if (gzip->is_between_members && !stream->avail_in)
        return 0;
    const int outcome = inflate(stream, Z_NO_FLUSH);
    gzip->is_between_members = outcome == Z_STREAM_END;
    if (outcome == Z_MEM_ERROR)
        return NO_MEMORY(error);
    if (outcome == Z_BUF_ERROR)
        return refuse_damage(gzip, "it is truncated", error);
    if (outcome != Z_OK && outcome != Z_STREAM_END)
        return refuse_damage(gzip, stream->msg ? stream->msg : "it cannot be inflated", error);
    if (gzip->is_between_members)
        inflateReset(stream);
    return 0;
}

int gzip_read(Gzip *gzip, int64_t length, void *destination, int64_t *filled, starling_error *error)
{
    z_stream *stream = &gzip->stream;
    const Input *input = gzip->input;
    for (*filled = 0; *filled < length;) {
        if (!stream->avail_in && gzip->offset < input->size)
            TRY(refill(gzip, error));
        if (!stream->avail_in && gzip->is_between_members)
            break;
        const int64_t room = smaller(length - *filled, LONGEST_STEP);
        stream->next_out = (Bytef *)destination + *filled;
        stream->avail_out = (uInt)room;
        TRY(inflate_some(gzip, error));
        *filled += room - stream->avail_out;
    }
    gzip->inflated += *filled;
    if (gzip->inflated > GZIP_FREE_BYTES && gzip->inflated / GZIP_MOST_RATIO > input->size)
        return BAD_INPUT(error,
                         "%s: inflates past the limit for gzip files, which is %s or %d times "
                         "the file's size. If it is sound, unpack it with gunzip.",
                         input->path, number_bytes(GZIP_FREE_BYTES).text, GZIP_MOST_RATIO);
    return 0;
}

int64_t gzip_consumed(const Gzip *gzip)
{
    return gzip->offset - gzip->stream.avail_in;
}

void gzip_close(Gzip *gzip)
{
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}

#else

int gzip_open(const Input *input, Gzip **gzip, starling_error *error)
{
    *gzip = NULL;
    return BAD_INPUT(error,
                     "%s: is a gzip file, which this build cannot read. Install zlib1g-dev and "
                     "build again, or unpack it with gunzip.",
                     input->path);
}

/* No file can be opened, so the rest is never given one. */
int gzip_read(Gzip *gzip, int64_t length, void *destination, int64_t *filled, starling_error *error)
{
    (void)gzip, (void)length, (void)destination, (void)error;
    *filled = 0;
    return 0;
}

int64_t gzip_consumed(const Gzip *gzip)
{
    (void)gzip;
    return 0;
}

void gzip_close(Gzip *gzip)
{
    (void)gzip;
}

#endif
