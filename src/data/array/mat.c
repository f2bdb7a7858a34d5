/* MATLAB's v5 to v7 .mat files: lists their variables and reads the numeric ones.
 *
 * After a header of 128 bytes the file is a run of variables, each of which may be compressed with
 * zlib. A variable is a tag and then fields: its flags, shape and name, and the numbers of its real
 * and imaginary parts, which may be of a narrower type than its class. A field of up to 4 bytes
 * lies within its tag. Every length is checked against the file before it is used. */
#include "data/array/archive.h"

#include "base/number.h"

#include <stdlib.h>
#include <zlib.h>

enum { MAT_HEADER_BYTES = 128, MAT_TAG_BYTES = 8, MAT_LONGEST_NAME = 4096 };
enum { LEADING_FIELDS = 3, PACKED_BYTES = 128 * 1024, BATCH = 2048 };

enum { VERSION = 0x100, BYTE_ORDER_MARK = 'M' << 8 | 'I', CLASS_BITS = 0xFF, COMPLEX_FLAG = 0x800 };

/* The format's codes for the type of a field, and the bytes of each numeric type. */
enum { MAT_T_INT8 = 1, MAT_T_UINT8, MAT_T_INT16, MAT_T_UINT16, MAT_T_INT32, MAT_T_UINT32 };
enum { MAT_T_SINGLE = 7, MAT_T_DOUBLE = 9, MAT_T_UINT64 = 13 };
enum { MAT_T_MATRIX = 14, MAT_T_COMPRESSED, MAT_T_UTF8 };
static const int TYPE_BYTES[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};

/* Its codes for the class of a variable, and the type codes of the classes from double on. */
enum { MAT_C_CELL = 1, MAT_C_STRUCT, MAT_C_CHAR = 4, MAT_C_SPARSE, MAT_C_DOUBLE, MAT_C_SINGLE };
enum { MAT_C_UINT8 = 9, MAT_C_UINT64 = 15, MAT_C_OPAQUE = 17 };
static const char *const CLASS_TYPES[] = {"f8", "f4", "i1", "u1", "i2",
                                          "u2", "i4", "u4", "i8", "u8"};

/* What a variable says of itself before its numbers. */
typedef struct VariableHeader {
    int64_t stored_bytes; /* with its tag */
    bool is_compressed, is_complex;
    int kind; /* MAT_C_DOUBLE and so on */
    int rank;
    int64_t shape[MOST_AXES];
    char name[MAT_LONGEST_NAME + 1];
} VariableHeader;

/* What precedes each variable in the file. */
typedef struct Tag {
    uint32_t type, bytes;
} Tag;

typedef struct MatField {
    int type;
    int64_t start, bytes; /* counted from the variable's tag, once it is inflated */
} MatField;

typedef struct OpenVariable {
    bool swapped;
    int64_t stored_bytes; /* after its tag */
    int64_t end;          /* of its fields */
    MatField parts[2];    /* a part whose start is 0 has not been reached */
    z_stream stream;
    int64_t consumed, produced;
    int state; /* of the stream, as inflate gives it */
    unsigned char packed[PACKED_BYTES];
} OpenVariable;

static int refuse_damage(const char *label, starling_error *error)
{
    return BAD_INPUT(error, "%s: the .mat file is truncated or damaged. Copy or save it again.",
                     label);
}

static int read_tag(const Input *input, int64_t position, bool *swapped, Tag *tag,
                    starling_error *error)
{
    if (position + MAT_TAG_BYTES > input->size)
        return refuse_damage(input->path, error);
    uint16_t words[2] = {0}; /* the end of the file's header */
    TRY(input_read(input, MAT_HEADER_BYTES - sizeof words, sizeof words, words, error));
    *swapped = words[1] != BYTE_ORDER_MARK;
    convert_swap(words, sizeof *words, *swapped ? 2 : 0);
    TRY(input_read(input, position, MAT_TAG_BYTES, tag, error));
    convert_swap(tag, sizeof tag->type, *swapped ? 2 : 0);
    if (words[0] != VERSION || words[1] != BYTE_ORDER_MARK ||
        position + MAT_TAG_BYTES + tag->bytes > input->size ||
        (tag->type != MAT_T_MATRIX && tag->type != MAT_T_COMPRESSED))
        return refuse_damage(input->path, error);
    return 0;
}

/* Gives fewer bytes than `length` only at the end of the stream. */
static int inflate_next(const Array *array, int64_t length, void *destination,
                        starling_error *error)
{
    OpenVariable *variable = array->handle;
    z_stream *stream = &variable->stream;
    stream->next_out = destination;
    stream->avail_out = (uInt)length;
    while (stream->avail_out && variable->state == Z_OK) {
        if (!stream->avail_in) {
            const int64_t more = smaller(variable->stored_bytes - variable->consumed, PACKED_BYTES);
            TRY(input_read(array->input, array->position + MAT_TAG_BYTES + variable->consumed, more,
                           variable->packed, error));
            stream->next_in = variable->packed;
            stream->avail_in = (uInt)more;
            variable->consumed += more;
        }
        variable->state = inflate(stream, Z_NO_FLUSH);
    }
    variable->produced += length - stream->avail_out;
    if (variable->state == Z_OK || variable->state == Z_STREAM_END)
        return 0;
    return variable->state == Z_MEM_ERROR ? NO_MEMORY(error) : refuse_damage(array->label, error);
}

/* Stops early at the end of the stream, where zlib compares the checksum. */
static int skip_to(const Array *array, int64_t start, starling_error *error)
{
    OpenVariable *variable = array->handle;
    if (start < variable->produced) {
        variable->state = inflateReset(&variable->stream);
        variable->consumed = variable->produced = variable->stream.avail_in = 0;
    }
    char skipped[BATCH];
    while (variable->produced < start && variable->state != Z_STREAM_END)
        TRY(inflate_next(array, smaller(start - variable->produced, BATCH), skipped, error));
    return 0;
}

static int take(const Array *array, int64_t start, int64_t length, void *destination,
                starling_error *error)
{
    const OpenVariable *variable = array->handle;
    if (start + length > variable->end)
        return refuse_damage(array->label, error);
    if (!array->sequential)
        return input_read(array->input, array->position + start, length, destination, error);
    TRY(skip_to(array, start, error));
    TRY(inflate_next(array, length, destination, error));
    return variable->produced == start + length ? 0 : refuse_damage(array->label, error);
}

static int take_word(const Array *array, int64_t start, uint32_t *word, starling_error *error)
{
    const OpenVariable *variable = array->handle;
    TRY(take(array, start, sizeof *word, word, error));
    convert_swap(word, sizeof *word, variable->swapped);
    return 0;
}

static int find_field(const Array *array, MatField previous, MatField *field, starling_error *error)
{
    const int64_t at = round_up(previous.start + previous.bytes, MAT_TAG_BYTES);
    uint32_t type = 0;
    TRY(take_word(array, at, &type, error));
    uint32_t bytes = type >> 16;
    const int64_t start = at + (bytes ? MAT_TAG_BYTES / 2 : MAT_TAG_BYTES);
    if (!bytes)
        TRY(take_word(array, at + MAT_TAG_BYTES / 2, &bytes, error));
    *field = (MatField){(int)(type & 0xFFFF), start, bytes};
    return 0;
}

static bool is_floating(int type)
{
    return type == MAT_T_DOUBLE || type == MAT_T_SINGLE;
}

static int find_part(const Array *array, MatField previous, MatField *part, starling_error *error)
{
    const OpenVariable *variable = array->handle;
    MatField field;
    TRY(find_field(array, previous, &field, error));
    const int64_t width = field.type <= MAT_T_UINT64 ? TYPE_BYTES[field.type] : 0;
    const bool suits = array->stored.kind == STORED_FLOAT ||
                       (!is_floating(field.type) && width <= array->stored.bytes);
    if (!width || !suits || field.start + field.bytes > variable->end ||
        field.bytes != array->bytes / (array_element_bytes(array)) * width)
        return refuse_damage(array->label, error);
    *part = field;
    return 0;
}

static int find_parts(const Array *array, starling_error *error)
{
    OpenVariable *variable = array->handle;
    MatField field = {.start = MAT_TAG_BYTES};
    for (int i = 0; i < LEADING_FIELDS; i++)
        TRY(find_field(array, field, &field, error));
    TRY(find_part(array, field, &variable->parts[0], error));
    if (array->sequential)
        return 0;
    if (array->parts == 2)
        TRY(find_part(array, variable->parts[0], &variable->parts[1], error));
    /* Anything more is an imaginary part whose flag is lost. */
    field = variable->parts[array->parts - 1];
    return variable->end - field.start - field.bytes < MAT_TAG_BYTES
               ? 0
               : refuse_damage(array->label, error);
}

static void close_variable(Array *array)
{
    OpenVariable *variable = array->handle;
    if (variable)
        inflateEnd(&variable->stream);
    free(variable);
    array->handle = NULL;
}

/* Close the variable even if this fails. */
static int start_variable(Array *array, starling_error *error)
{
    OpenVariable *variable = array->handle = calloc(1, sizeof(OpenVariable));
    Tag tag;
    if (!variable)
        return NO_MEMORY(error);
    TRY(read_tag(array->input, array->position, &variable->swapped, &tag, error));
    variable->stored_bytes = tag.bytes;
    array->sequential = tag.type == MAT_T_COMPRESSED;
    if (array->sequential && inflateInit(&variable->stream) != Z_OK)
        return NO_MEMORY(error);
    variable->end = MAT_TAG_BYTES;
    TRY(take_word(array, 0, &tag.type, error));
    TRY(take_word(array, MAT_TAG_BYTES / 2, &tag.bytes, error));
    variable->end += tag.bytes;
    return tag.type == MAT_T_MATRIX ? 0 : refuse_damage(array->label, error);
}

static int take_shape(const Array *array, MatField field, VariableHeader *header,
                      starling_error *error)
{
    if ((field.type != MAT_T_INT32 && field.type != MAT_T_UINT32) || !field.bytes ||
        field.bytes % 4)
        return refuse_damage(array->label, error);
    header->rank = (int)(field.bytes / 4);
    for (int axis = 0; axis < smaller(header->rank, MOST_AXES); axis++) {
        uint32_t length = 0;
        TRY(take_word(array, field.start + 4 * axis, &length, error));
        if (length > INT32_MAX)
            return refuse_damage(array->label, error);
        header->shape[axis] = length;
    }
    return 0;
}

/* An object of a class that was made with classdef has no shape. */
static int take_header(const Array *array, VariableHeader *header, starling_error *error)
{
    const OpenVariable *variable = array->handle;
    *header = (VariableHeader){MAT_TAG_BYTES + variable->stored_bytes,
                               .is_compressed = array->sequential};
    MatField field = {.start = MAT_TAG_BYTES};
    uint32_t flags = 0;
    TRY(find_field(array, field, &field, error));
    if (field.type != MAT_T_UINT32 || field.bytes != 2 * sizeof flags)
        return refuse_damage(array->label, error);
    TRY(take_word(array, field.start, &flags, error));
    header->kind = (int)(flags & CLASS_BITS);
    header->is_complex = flags & COMPLEX_FLAG;
    if (header->kind != MAT_C_OPAQUE) {
        TRY(find_field(array, field, &field, error));
        TRY(take_shape(array, field, header, error));
    }
    TRY(find_field(array, field, &field, error));
    if ((field.type != MAT_T_INT8 && field.type != MAT_T_UTF8) || field.bytes > MAT_LONGEST_NAME)
        return refuse_damage(array->label, error);
    return take(array, field.start, field.bytes, header->name, error);
}

static int read_header(const Input *input, int64_t position, VariableHeader *header,
                       starling_error *error)
{
    Array array = {input, .label = input->path, .position = position};
    int status = start_variable(&array, error);
    if (!status)
        status = take_header(&array, header, error);
    close_variable(&array);
    return status;
}

static int open_variable(Array *array, starling_error *error)
{
    TRY(start_variable(array, error));
    return find_parts(array, error);
}

/* Converts numbers of a field's `type` to their variable's class. Integers that go to an integer
 * class have at most 32 bits here, so a double holds them exactly. */
static void widen(int type, const char *numbers, int64_t count, Stored as, void *out)
{
    const Element element = is_floating(type)      ? ELEMENT_REAL
                            : type < MAT_T_SINGLE  ? (Element)(ELEMENT_INT8 + type - MAT_T_INT8)
                            : type == MAT_T_UINT64 ? ELEMENT_UINT64
                                                   : ELEMENT_INT64;
    const Precision precision = type == MAT_T_SINGLE ? FLOAT32 : FLOAT64;
    for (int64_t i = 0; i < count; i++) {
        const double value = element_value(numbers + i * TYPE_BYTES[type], element, precision);
        if (as.kind == STORED_FLOAT && as.bytes == 8)
            ((double *)out)[i] = value;
        else if (as.kind == STORED_FLOAT)
            ((float *)out)[i] = (float)value;
        else if (as.bytes == 2)
            ((uint16_t *)out)[i] = (uint16_t)(int64_t)value;
        else if (as.bytes == 4)
            ((uint32_t *)out)[i] = (uint32_t)(int64_t)value;
        else
            ((int64_t *)out)[i] = (int64_t)value;
    }
}

static int read_numbers(const Array *array, const MatField *part, int64_t first, int64_t count,
                        char *destination, starling_error *error)
{
    const OpenVariable *variable = array->handle;
    const int width = TYPE_BYTES[part->type], bytes = array->stored.bytes;
    if (width == bytes && is_floating(part->type) == (array->stored.kind == STORED_FLOAT)) {
        TRY(take(array, part->start + first * width, count * width, destination, error));
        convert_swap(destination, width, variable->swapped ? count : 0);
        return 0;
    }
    double narrow[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = smaller(count - done, BATCH);
        TRY(take(array, part->start + (first + done) * width, batch * width, narrow, error));
        convert_swap(narrow, width, variable->swapped ? batch : 0);
        widen(part->type, (const char *)narrow, batch, array->stored, destination + done * bytes);
    }
    return 0;
}

/* The bytes lie within one part. */
static int read_variable(const Array *array, int64_t offset, int64_t length, void *destination,
                         starling_error *error)
{
    OpenVariable *variable = array->handle;
    const int64_t part_bytes = array->bytes / array->parts;
    MatField *part = &variable->parts[offset / part_bytes];
    if (!part->start)
        TRY(find_part(array, variable->parts[0], part, error));
    TRY(read_numbers(array, part, offset % part_bytes / array->stored.bytes,
                     length / array->stored.bytes, destination, error));
    return array->sequential && offset + length == array->bytes ? skip_to(array, INT64_MAX, error)
                                                                : 0;
}

static const ArrayReader mat_reader = {open_variable, read_variable, .release = close_variable};

static const char *class_name(int kind)
{
    return kind == MAT_C_CELL     ? "of class cell"
           : kind == MAT_C_STRUCT ? "of class struct"
           : kind == MAT_C_CHAR   ? "of class char"
           : kind == MAT_C_SPARSE ? "sparse"
                                  : "an object";
}

static int describe(Array *array, const VariableHeader *header, starling_error *error)
{
    const int kind = header->kind;
    if (kind < MAT_C_DOUBLE || kind > MAT_C_UINT64)
        return archive_refuse_class(array, class_name(kind), error);
    const char *paired = kind == MAT_C_DOUBLE ? "c16" : kind == MAT_C_SINGLE ? "c8" : "";
    if (!array_set_type(array, header->is_complex ? paired : CLASS_TYPES[kind - MAT_C_DOUBLE],
                        false))
        return archive_refuse_class(array, "of complex integers", error);
    return array_set_shape(array, header->rank, header->shape, error);
}

static int add_variable(Archive *archive, const VariableHeader *header, int64_t position,
                        starling_error *error)
{
    /* The workspace that MATLAB saves with an object has no name. */
    Array *array;
    if (!*header->name) {
        if (header->kind == MAT_C_UINT8)
            return 0;
        TRY(archive_add(archive, "(unnamed)", &array, error));
        return archive_defer(array, archive_refuse_class(array, "an object", error), error);
    }
    TRY(archive_add(archive, header->name, &array, error));
    TRY(archive_check_unique(archive, array, error));
    array->reader = &mat_reader;
    array->position = position;
    array->matlab = array->fortran = true;
    array->parts_apart = header->is_complex;
    array->sequential = header->is_compressed;
    return archive_defer(array, describe(array, header, error), error);
}

int mat_list(Archive *archive, starling_error *error)
{
    const Input *input = archive->input;
    VariableHeader header;
    for (int64_t at = MAT_HEADER_BYTES; at != input->size; at += header.stored_bytes) {
        TRY(read_header(input, at, &header, error));
        TRY(add_variable(archive, &header, at, error));
    }
    return 0;
}
