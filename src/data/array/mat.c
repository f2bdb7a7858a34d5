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
typedef struct MatHeading {
    int64_t stored_bytes; /* with its tag */
    bool is_compressed, is_complex;
    int kind; /* MAT_C_DOUBLE and so on */
    int rank;
    int64_t shape[MOST_AXES];
    char name[MAT_LONGEST_NAME + 1];
} MatHeading;

/* What precedes each variable in the file. */
typedef struct Tag {
    uint32_t type, bytes;
} Tag;

typedef struct Field {
    int type;
    int64_t start, bytes; /* counted from the variable's tag, once it is inflated */
} Field;

typedef struct Variable {
    bool swapped;
    int64_t stored_bytes; /* after its tag */
    int64_t end;          /* of its fields */
    Field parts[2];       /* a part whose start is 0 has not been reached */
    z_stream stream;
    int64_t consumed, produced;
    int state; /* of the stream, as inflate gives it */
    unsigned char packed[PACKED_BYTES];
} Variable;

static int refuse_damage(const char *label, starling_error *error)
{
    return BAD_INPUT(error, "%s: the .mat file is truncated or damaged. Copy or save it again.",
                     label);
}

static int read_order(const Input *input, bool *swapped, starling_error *error)
{
    uint16_t words[2] = {0};
    TRY(input_read(input, MAT_HEADER_BYTES - sizeof words, sizeof words, words, error));
    *swapped = words[1] != BYTE_ORDER_MARK;
    convert_swap(words, sizeof *words, *swapped ? 2 : 0);
    return words[0] == VERSION && words[1] == BYTE_ORDER_MARK ? 0
                                                              : refuse_damage(input->path, error);
}

static int read_tag(const Input *input, int64_t position, bool *swapped, Tag *tag,
                    starling_error *error)
{
    if (position + MAT_TAG_BYTES > input->size)
        return refuse_damage(input->path, error);
    TRY(read_order(input, swapped, error));
    TRY(input_read(input, position, MAT_TAG_BYTES, tag, error));
    convert_swap(tag, sizeof tag->type, *swapped ? 2 : 0);
    if (position + MAT_TAG_BYTES + tag->bytes > input->size ||
        (tag->type != MAT_T_MATRIX && tag->type != MAT_T_COMPRESSED))
        return refuse_damage(input->path, error);
    return 0;
}

/* Gives fewer bytes than `length` only at the end of the stream. */
static int inflate_next(const Grid *grid, int64_t length, void *destination, starling_error *error)
{
    Variable *variable = grid->handle;
    z_stream *stream = &variable->stream;
    stream->next_out = destination;
    stream->avail_out = (uInt)length;
    while (stream->avail_out && variable->state == Z_OK) {
        if (!stream->avail_in) {
            const int64_t more = smaller(variable->stored_bytes - variable->consumed, PACKED_BYTES);
            TRY(input_read(grid->input, grid->position + MAT_TAG_BYTES + variable->consumed, more,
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
    return variable->state == Z_MEM_ERROR ? NO_MEMORY(error) : refuse_damage(grid->label, error);
}

/* Stops early at the end of the stream, where zlib compares the checksum. */
static int skip_to(const Grid *grid, int64_t start, starling_error *error)
{
    Variable *variable = grid->handle;
    if (start < variable->produced) {
        variable->state = inflateReset(&variable->stream);
        variable->consumed = variable->produced = variable->stream.avail_in = 0;
    }
    char skipped[BATCH];
    while (variable->produced < start && variable->state != Z_STREAM_END)
        TRY(inflate_next(grid, smaller(start - variable->produced, BATCH), skipped, error));
    return 0;
}

static int take(const Grid *grid, int64_t start, int64_t length, void *destination,
                starling_error *error)
{
    const Variable *variable = grid->handle;
    if (start + length > variable->end)
        return refuse_damage(grid->label, error);
    if (!grid->sequential)
        return input_read(grid->input, grid->position + start, length, destination, error);
    TRY(skip_to(grid, start, error));
    TRY(inflate_next(grid, length, destination, error));
    return variable->produced == start + length ? 0 : refuse_damage(grid->label, error);
}

static int take_word(const Grid *grid, int64_t start, uint32_t *word, starling_error *error)
{
    const Variable *variable = grid->handle;
    TRY(take(grid, start, sizeof *word, word, error));
    convert_swap(word, sizeof *word, variable->swapped);
    return 0;
}

static int find_field(const Grid *grid, Field previous, Field *field, starling_error *error)
{
    const int64_t at = round_up(previous.start + previous.bytes, MAT_TAG_BYTES);
    uint32_t type = 0;
    TRY(take_word(grid, at, &type, error));
    uint32_t bytes = type >> 16;
    const int64_t start = at + (bytes ? MAT_TAG_BYTES / 2 : MAT_TAG_BYTES);
    if (!bytes)
        TRY(take_word(grid, at + MAT_TAG_BYTES / 2, &bytes, error));
    *field = (Field){(int)(type & 0xFFFF), start, bytes};
    return 0;
}

static bool is_floating(int type)
{
    return type == MAT_T_DOUBLE || type == MAT_T_SINGLE;
}

static int find_part(const Grid *grid, Field previous, Field *part, starling_error *error)
{
    const Variable *variable = grid->handle;
    Field field;
    TRY(find_field(grid, previous, &field, error));
    const int64_t width = field.type <= MAT_T_UINT64 ? TYPE_BYTES[field.type] : 0;
    const bool suits = grid->stored.kind == STORED_FLOAT ||
                       (!is_floating(field.type) && width <= grid->stored.bytes);
    if (!width || !suits || field.start + field.bytes > variable->end ||
        field.bytes != grid->bytes / (grid_element_bytes(grid)) * width)
        return refuse_damage(grid->label, error);
    *part = field;
    return 0;
}

static int find_parts(const Grid *grid, starling_error *error)
{
    Variable *variable = grid->handle;
    Field field = {.start = MAT_TAG_BYTES};
    for (int i = 0; i < LEADING_FIELDS; i++)
        TRY(find_field(grid, field, &field, error));
    TRY(find_part(grid, field, &variable->parts[0], error));
    if (grid->sequential)
        return 0;
    if (grid->parts == 2)
        TRY(find_part(grid, variable->parts[0], &variable->parts[1], error));
    /* Anything more is an imaginary part whose flag is lost. */
    field = variable->parts[grid->parts - 1];
    return variable->end - field.start - field.bytes < MAT_TAG_BYTES
               ? 0
               : refuse_damage(grid->label, error);
}

static void close_variable(Grid *grid)
{
    Variable *variable = grid->handle;
    if (variable)
        inflateEnd(&variable->stream);
    free(variable);
    grid->handle = NULL;
}

/* Close the variable even if this fails. */
static int start_variable(Grid *grid, starling_error *error)
{
    Variable *variable = grid->handle = calloc(1, sizeof(Variable));
    Tag tag;
    if (!variable)
        return NO_MEMORY(error);
    TRY(read_tag(grid->input, grid->position, &variable->swapped, &tag, error));
    variable->stored_bytes = tag.bytes;
    grid->sequential = tag.type == MAT_T_COMPRESSED;
    if (grid->sequential && inflateInit(&variable->stream) != Z_OK)
        return NO_MEMORY(error);
    variable->end = MAT_TAG_BYTES;
    TRY(take_word(grid, 0, &tag.type, error));
    TRY(take_word(grid, MAT_TAG_BYTES / 2, &tag.bytes, error));
    variable->end += tag.bytes;
    return tag.type == MAT_T_MATRIX ? 0 : refuse_damage(grid->label, error);
}

static int take_shape(const Grid *grid, Field field, MatHeading *heading, starling_error *error)
{
    if ((field.type != MAT_T_INT32 && field.type != MAT_T_UINT32) || !field.bytes ||
        field.bytes % 4)
        return refuse_damage(grid->label, error);
    heading->rank = (int)(field.bytes / 4);
    for (int axis = 0; axis < smaller(heading->rank, MOST_AXES); axis++) {
        uint32_t length = 0;
        TRY(take_word(grid, field.start + 4 * axis, &length, error));
        if (length > INT32_MAX)
            return refuse_damage(grid->label, error);
        heading->shape[axis] = length;
    }
    return 0;
}

/* An object of a class that was made with classdef has no shape. */
static int take_heading(const Grid *grid, MatHeading *heading, starling_error *error)
{
    const Variable *variable = grid->handle;
    *heading =
        (MatHeading){MAT_TAG_BYTES + variable->stored_bytes, .is_compressed = grid->sequential};
    Field field = {.start = MAT_TAG_BYTES};
    uint32_t flags = 0;
    TRY(find_field(grid, field, &field, error));
    if (field.type != MAT_T_UINT32 || field.bytes != 2 * sizeof flags)
        return refuse_damage(grid->label, error);
    TRY(take_word(grid, field.start, &flags, error));
    heading->kind = (int)(flags & CLASS_BITS);
    heading->is_complex = flags & COMPLEX_FLAG;
    if (heading->kind != MAT_C_OPAQUE) {
        TRY(find_field(grid, field, &field, error));
        TRY(take_shape(grid, field, heading, error));
    }
    TRY(find_field(grid, field, &field, error));
    if ((field.type != MAT_T_INT8 && field.type != MAT_T_UTF8) || field.bytes > MAT_LONGEST_NAME)
        return refuse_damage(grid->label, error);
    return take(grid, field.start, field.bytes, heading->name, error);
}

static int mat_read_heading(const Input *input, int64_t position, MatHeading *heading,
                            starling_error *error)
{
    Grid grid = {input, .label = input->path, .position = position};
    int status = start_variable(&grid, error);
    if (!status)
        status = take_heading(&grid, heading, error);
    close_variable(&grid);
    return status;
}

static int open_variable(Grid *grid, starling_error *error)
{
    TRY(start_variable(grid, error));
    return find_parts(grid, error);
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

static int read_numbers(const Grid *grid, const Field *part, int64_t first, int64_t count,
                        char *destination, starling_error *error)
{
    const Variable *variable = grid->handle;
    const int width = TYPE_BYTES[part->type], bytes = grid->stored.bytes;
    if (width == bytes && is_floating(part->type) == (grid->stored.kind == STORED_FLOAT)) {
        TRY(take(grid, part->start + first * width, count * width, destination, error));
        convert_swap(destination, width, variable->swapped ? count : 0);
        return 0;
    }
    double narrow[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = smaller(count - done, BATCH);
        TRY(take(grid, part->start + (first + done) * width, batch * width, narrow, error));
        convert_swap(narrow, width, variable->swapped ? batch : 0);
        widen(part->type, (const char *)narrow, batch, grid->stored, destination + done * bytes);
    }
    return 0;
}

/* The bytes lie within one part. */
static int read_variable(const Grid *grid, int64_t offset, int64_t length, void *destination,
                         starling_error *error)
{
    Variable *variable = grid->handle;
    const int64_t part_bytes = grid->bytes / grid->parts;
    Field *part = &variable->parts[offset / part_bytes];
    if (!part->start)
        TRY(find_part(grid, variable->parts[0], part, error));
    TRY(read_numbers(grid, part, offset % part_bytes / grid->stored.bytes,
                     length / grid->stored.bytes, destination, error));
    return grid->sequential && offset + length == grid->bytes ? skip_to(grid, INT64_MAX, error) : 0;
}

static const GridReader mat_reader = {open_variable, read_variable, .release = close_variable};

static const char *class_name(int kind)
{
    return kind == MAT_C_CELL     ? "of class cell"
           : kind == MAT_C_STRUCT ? "of class struct"
           : kind == MAT_C_CHAR   ? "of class char"
           : kind == MAT_C_SPARSE ? "sparse"
                                  : "an object";
}

static int describe(Grid *grid, const MatHeading *heading, starling_error *error)
{
    const int kind = heading->kind;
    if (kind < MAT_C_DOUBLE || kind > MAT_C_UINT64)
        return archive_refuse_class(grid, class_name(kind), error);
    const char *paired = kind == MAT_C_DOUBLE ? "c16" : kind == MAT_C_SINGLE ? "c8" : "";
    if (!grid_set_type(grid, heading->is_complex ? paired : CLASS_TYPES[kind - MAT_C_DOUBLE],
                       false))
        return archive_refuse_class(grid, "of complex integers", error);
    return grid_set_shape(grid, heading->rank, heading->shape, error);
}

static int add_variable(Archive *archive, const MatHeading *heading, int64_t position,
                        starling_error *error)
{
    /* The workspace that MATLAB saves with an object has no name. */
    Grid *grid;
    if (!*heading->name) {
        if (heading->kind == MAT_C_UINT8)
            return 0;
        TRY(archive_add(archive, "(unnamed)", &grid, error));
        return archive_defer(grid, archive_refuse_class(grid, "an object", error), error);
    }
    TRY(archive_add(archive, heading->name, &grid, error));
    TRY(archive_check_unique(archive, grid, error));
    grid->reader = &mat_reader;
    grid->position = position;
    grid->matlab = grid->fortran = true;
    grid->parts_apart = heading->is_complex;
    grid->sequential = heading->is_compressed;
    return archive_defer(grid, describe(grid, heading, error), error);
}

int mat_list(Archive *archive, starling_error *error)
{
    const Input *input = archive->input;
    MatHeading heading;
    for (int64_t at = MAT_HEADER_BYTES; at != input->size; at += heading.stored_bytes) {
        TRY(mat_read_heading(input, at, &heading, error));
        TRY(add_variable(archive, &heading, at, error));
    }
    return 0;
}
