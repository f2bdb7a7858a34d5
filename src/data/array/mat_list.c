/* Lists the variables of a .mat file before v7.3, and the fields of its structs. */
#include "base/number.h"
#include "data/array/mat_stream.h"
#include "data/array/matlab_struct.h"
#include "data/array/text_array.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 4096 };

/* The type codes of the classes from double on. */
static const char *const CLASS_TYPES[] = {"f8", "f4", "i1", "u1", "i2",
                                          "u2", "i4", "u4", "i8", "u8"};

static int describe_numbers(Array *array, const MatHeader *header, starling_error *error)
{
    const int kind = header->kind;
    if (kind < MAT_C_DOUBLE || kind > MAT_C_UINT64)
        return archive_refuse_class(array, kind == MAT_C_SPARSE ? "sparse" : "an object", error);
    const char *paired = kind == MAT_C_DOUBLE ? "c16" : kind == MAT_C_SINGLE ? "c8" : "";
    if (!array_set_type(array, header->is_complex ? paired : CLASS_TYPES[kind - MAT_C_DOUBLE],
                        false))
        return archive_refuse_class(array, "of complex integers", error);
    array->reader = &mat_number_reader;
    array->parts_apart = header->is_complex;
    return array_set_shape(array, header->rank, header->shape, error);
}

/* Of a cell array only the first cell is looked at here. The others are checked when they are
 * read. */
static int describe_text(Array *array, MatStream *stream, const MatHeader *header,
                         starling_error *error)
{
    array_set_text(array, sizeof(uint16_t), 1, false);
    array->reader = &mat_text_reader;
    array->is_char_matrix = array->is_space_padded = header->kind == MAT_C_CHAR;
    TRY(array_set_shape(array, header->rank, header->shape, error));
    if (array->is_char_matrix)
        return array->rank == 2
                   ? 0
                   : archive_refuse_class(array, "of class char, and not a matrix", error);
    MatHeader first;
    TRY(mat_take_header(stream, header, mat_end(header->name), &first, error));
    return mat_is_one_text(&first) ? 0 : matlab_refuse_cell(array, error);
}

static int describe(Archive *archive, MatStream *stream, MatHeader *header, starling_error *error);

/* Adds the fields of the struct at `index`, whose `names` each take `width` bytes. The list of them
 * is the element `list`, which the fields follow.
 *
 * Octave counts four bytes too many for a matrix of three or four characters, and so for the
 * structs around it. This corrects both lengths. */
static int add_named_fields(Archive *archive, int index, MatStream *stream, MatHeader *header,
                            MatElement list, const char *names, int64_t width,
                            starling_error *error)
{
    MatHeader field = {.whole = list};
    for (const char *at = names; at < names + list.bytes; at += width) {
        char name[LONGEST_NAME + 1] = "";
        stream->label = archive->arrays[index].label;
        TRY(mat_take_header(stream, header, mat_end(field.whole), &field, error));
        TRY(matlab_struct_add_field(archive, index, strncat(name, at, (size_t)width), error));
        if (field.kind == MAT_C_CHAR && field.whole.bytes % MAT_TAG_BYTES == 4 &&
            field.shape[0] > 1 && field.shape[0] * field.shape[1] <= 4)
            field.whole.bytes -= 4;
        TRY(describe(archive, stream, &field, error));
    }
    header->whole.bytes = mat_end(field.whole) - header->whole.start;
    return 0;
}

/* A struct's content is the width of its fields' names, those names, and the fields. */
static int add_fields(Archive *archive, int index, MatStream *stream, MatHeader *header,
                      starling_error *error)
{
    const Array *array = &archive->arrays[index];
    for (int axis = 0; axis < header->rank; axis++)
        if (axis == MOST_AXES || header->shape[axis] != 1)
            return matlab_struct_refuse_array(array, error);
    MatElement element;
    uint32_t width = 0;
    TRY(mat_take_element(stream, header, mat_end(header->name), &element, error));
    if (element.type != MAT_T_INT32 || element.bytes != sizeof width)
        return mat_refuse_damage(stream, error);
    TRY(mat_take_word(stream, element.start, &width, error));
    TRY(mat_take_element(stream, header, mat_end(element), &element, error));
    if (!element.bytes)
        return 0;
    if (!width || width > LONGEST_NAME || element.bytes % width)
        return mat_refuse_damage(stream, error);
    if (element.bytes / width > MOST_FIELDS)
        return matlab_struct_refuse_size(array, error);
    char *names = malloc((size_t)element.bytes);
    int status =
        names ? mat_take(stream, element.start, element.bytes, names, error) : NO_MEMORY(error);
    if (!status)
        status = add_named_fields(archive, index, stream, header, element, names, width, error);
    free(names);
    return status;
}

/* Describes the archive's last array, which is the matrix with this `header`. */
static int describe(Archive *archive, MatStream *stream, MatHeader *header, starling_error *error)
{
    const int index = archive->count - 1;
    Array *array = &archive->arrays[index];
    stream->label = array->label;
    array->position = stream->position;
    array->inner_position = header->whole.start - MAT_TAG_BYTES;
    array->matlab = array->fortran = true;
    array->sequential = stream->is_compressed;
    if (header->kind == MAT_C_STRUCT)
        return matlab_struct_finish(archive, index,
                                    add_fields(archive, index, stream, header, error), error);
    const bool is_text = header->kind == MAT_C_CHAR || header->kind == MAT_C_CELL;
    return archive_defer(array,
                         is_text ? describe_text(array, stream, header, error)
                                 : describe_numbers(array, header, error),
                         error);
}

static int add_variable(Archive *archive, MatStream *stream, starling_error *error)
{
    MatHeader header;
    char name[LONGEST_NAME + 1] = "";
    TRY(mat_take_header(stream, NULL, 0, &header, error));
    if (header.name.bytes > LONGEST_NAME)
        return mat_refuse_damage(stream, error);
    TRY(mat_take(stream, header.name.start, header.name.bytes, name, error));
    /* The workspace that MATLAB saves with an object has no name. */
    Array *array;
    if (!*name) {
        if (header.kind == MAT_C_UINT8)
            return 0;
        TRY(archive_add(archive, "(unnamed)", &array, error));
        return archive_defer(array, archive_refuse_class(array, "an object", error), error);
    }
    TRY(archive_add(archive, name, &array, error));
    TRY(archive_check_unique(archive, array, error));
    return describe(archive, stream, &header, error);
}

int mat_list(Archive *archive, starling_error *error)
{
    const Input *input = archive->input;
    MatStream *stream = malloc(sizeof *stream);
    int status = stream ? 0 : NO_MEMORY(error);
    for (int64_t at = MAT_HEADER_BYTES; !status && at != input->size;) {
        status = mat_stream_open(input, input->path, at, stream, error);
        if (!status)
            status = add_variable(archive, stream, error);
        at += MAT_TAG_BYTES + stream->stored_bytes;
        mat_stream_close(stream);
    }
    free(stream);
    return status;
}
