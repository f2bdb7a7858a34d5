/* Inflates a .mat file's variable on demand, and reads its tags and headers. */
#include "data/array/mat_stream.h"

#include "base/number.h"

#include <stddef.h>
#include <string.h>

enum { VERSION = 0x100, BYTE_ORDER_MARK = 'M' << 8 | 'I', CLASS_BITS = 0xFF, COMPLEX_FLAG = 0x800 };
enum { SKIPPED_BYTES = 32 * 1024 };

int mat_refuse_damage(const MatStream *stream, starling_error *error)
{
    return BAD_INPUT(error, "%s: the .mat file is truncated or damaged. Copy or save it again.",
                     stream->label);
}

/* Reads the tag that precedes the variable in the file. */
static int read_outer_tag(MatStream *stream, starling_error *error)
{
    const Input *input = stream->input;
    if (stream->position + MAT_TAG_BYTES > input->size)
        return mat_refuse_damage(stream, error);
    uint16_t words[2] = {0}; /* the end of the file's header */
    uint32_t tag[2] = {0};
    TRY(input_read(input, MAT_HEADER_BYTES - sizeof words, sizeof words, words, error));
    stream->swapped = words[1] != BYTE_ORDER_MARK;
    convert_swap(words, sizeof *words, stream->swapped ? 2 : 0);
    TRY(input_read(input, stream->position, MAT_TAG_BYTES, tag, error));
    convert_swap(tag, sizeof *tag, stream->swapped ? 2 : 0);
    stream->is_compressed = tag[0] == MAT_T_COMPRESSED;
    stream->stored_bytes = tag[1];
    if (words[0] != VERSION || words[1] != BYTE_ORDER_MARK ||
        stream->position + MAT_TAG_BYTES + stream->stored_bytes > input->size ||
        (tag[0] != MAT_T_MATRIX && !stream->is_compressed))
        return mat_refuse_damage(stream, error);
    return 0;
}

/* Gives fewer bytes than `length` only at the end of the stream. */
static int inflate_next(MatStream *stream, int64_t length, void *destination, starling_error *error)
{
    z_stream *inflater = &stream->inflater;
    inflater->next_out = destination;
    inflater->avail_out = (uInt)length;
    while (inflater->avail_out && stream->state == Z_OK) {
        if (!inflater->avail_in) {
            const int64_t more = smaller(stream->stored_bytes - stream->consumed, MAT_PACKED_BYTES);
            TRY(input_check_stop(stream->input, error));
            TRY(input_read(stream->input, stream->position + MAT_TAG_BYTES + stream->consumed, more,
                           stream->packed, error));
            inflater->next_in = stream->packed;
            inflater->avail_in = (uInt)more;
            stream->consumed += more;
        }
        stream->state = inflate(inflater, Z_NO_FLUSH);
    }
    stream->produced += length - inflater->avail_out;
    if (stream->state == Z_OK || stream->state == Z_STREAM_END)
        return 0;
    return stream->state == Z_MEM_ERROR ? NO_MEMORY(error) : mat_refuse_damage(stream, error);
}

static void restart(MatStream *stream)
{
    stream->state = inflateReset(&stream->inflater);
    stream->consumed = stream->produced = stream->inflater.avail_in = 0;
}

/* Stops early at the end of the stream. A call that was stopped has lost its place. */
static int skip_to(MatStream *stream, int64_t start, starling_error *error)
{
    if (start < stream->produced || (int64_t)stream->inflater.total_out != stream->produced)
        restart(stream);
    char skipped[SKIPPED_BYTES];
    while (stream->produced < start && stream->state != Z_STREAM_END)
        TRY(inflate_next(stream, smaller(start - stream->produced, SKIPPED_BYTES), skipped, error));
    return 0;
}

int mat_stream_verify(MatStream *stream, starling_error *error)
{
    return stream->is_compressed ? skip_to(stream, INT64_MAX, error) : 0;
}

int mat_take(MatStream *stream, int64_t start, int64_t length, void *destination,
             starling_error *error)
{
    if (start + length > stream->end)
        return mat_refuse_damage(stream, error);
    if (!stream->is_compressed)
        return input_read(stream->input, stream->position + start, length, destination, error);
    TRY(skip_to(stream, start, error));
    TRY(inflate_next(stream, length, destination, error));
    return stream->produced == start + length ? 0 : mat_refuse_damage(stream, error);
}

int mat_take_word(MatStream *stream, int64_t start, uint32_t *word, starling_error *error)
{
    TRY(mat_take(stream, start, sizeof *word, word, error));
    convert_swap(word, sizeof *word, stream->swapped);
    return 0;
}

int mat_take_element(MatStream *stream, const MatHeader *parent, int64_t start, MatElement *element,
                     starling_error *error)
{
    const int64_t at = round_up(start, MAT_TAG_BYTES);
    uint32_t type = 0;
    TRY(mat_take_word(stream, at, &type, error));
    uint32_t bytes = type >> 16;
    start = at + (bytes ? MAT_TAG_BYTES / 2 : MAT_TAG_BYTES);
    if (!bytes)
        TRY(mat_take_word(stream, at + MAT_TAG_BYTES / 2, &bytes, error));
    *element = (MatElement){(int)(type & 0xFFFF), start, bytes};
    return parent && mat_end(*element) > mat_end(parent->whole) ? mat_refuse_damage(stream, error)
                                                                : 0;
}

int mat_stream_open(const Input *input, const char *label, int64_t position, MatStream *stream,
                    starling_error *error)
{
    memset(stream, 0, offsetof(MatStream, packed));
    stream->input = input;
    stream->label = label;
    stream->position = position;
    TRY(read_outer_tag(stream, error));
    if (stream->is_compressed && inflateInit(&stream->inflater) != Z_OK)
        return NO_MEMORY(error);
    MatElement whole;
    stream->end = MAT_TAG_BYTES;
    TRY(mat_take_element(stream, NULL, 0, &whole, error));
    stream->end = mat_end(whole);
    return 0;
}

void mat_stream_close(MatStream *stream)
{
    inflateEnd(&stream->inflater);
}

static int take_shape(MatStream *stream, MatElement element, MatHeader *header,
                      starling_error *error)
{
    if ((element.type != MAT_T_INT32 && element.type != MAT_T_UINT32) || !element.bytes ||
        element.bytes % 4)
        return mat_refuse_damage(stream, error);
    header->rank = (int)(element.bytes / 4);
    for (int axis = 0; axis < smaller(header->rank, MOST_AXES); axis++) {
        uint32_t length = 0;
        TRY(mat_take_word(stream, element.start + 4 * axis, &length, error));
        if (length > INT32_MAX)
            return mat_refuse_damage(stream, error);
        header->shape[axis] = length;
    }
    return 0;
}

/* An empty field or cell may be a bare tag. An object of a class that was made with classdef has no
 * shape. */
int mat_take_header(MatStream *stream, const MatHeader *parent, int64_t start, MatHeader *header,
                    starling_error *error)
{
    *header = (MatHeader){.kind = MAT_C_DOUBLE, .rank = 2};
    TRY(mat_take_element(stream, parent, start, &header->whole, error));
    if (header->whole.type != MAT_T_MATRIX || header->whole.start % MAT_TAG_BYTES)
        return mat_refuse_damage(stream, error);
    if (parent && !header->whole.bytes)
        return 0;
    MatElement element;
    uint32_t flags = 0;
    TRY(mat_take_element(stream, header, header->whole.start, &element, error));
    if (element.type != MAT_T_UINT32 || element.bytes != 2 * sizeof flags)
        return mat_refuse_damage(stream, error);
    TRY(mat_take_word(stream, element.start, &flags, error));
    header->kind = (int)(flags & CLASS_BITS);
    header->is_complex = flags & COMPLEX_FLAG;
    if (header->kind == MAT_C_OPAQUE) {
        header->shape[0] = header->shape[1] = 1;
    } else {
        TRY(mat_take_element(stream, header, mat_end(element), &element, error));
        TRY(take_shape(stream, element, header, error));
    }
    TRY(mat_take_element(stream, header, mat_end(element), &header->name, error));
    const bool is_named = header->name.type == MAT_T_INT8 || header->name.type == MAT_T_UTF8;
    return is_named ? 0 : mat_refuse_damage(stream, error);
}

bool mat_is_one_text(const MatHeader *header)
{
    return header->rank == 2 && (!header->shape[0] || !header->shape[1] ||
                                 (header->kind == MAT_C_CHAR && header->shape[0] == 1));
}
