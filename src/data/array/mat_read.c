/* Reads the numbers and the texts of a matrix in a .mat file before v7.3. Its real and imaginary
 * parts lie apart, and may be of a narrower type than its class. */
#include "base/list.h"
#include "base/number.h"
#include "data/array/mat_stream.h"
#include "data/array/matlab_struct.h"
#include "data/array/text_array.h"

#include <stdlib.h>

enum { BATCH = 2048 };

/* The bytes of each numeric type of element. */
static const int TYPE_BYTES[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};

typedef struct OpenMatrix {
    MatHeader header;
    MatElement parts[2]; /* a part whose start is 0 has not been reached */
    char *characters;    /* of the text that is being read */
    int64_t capacity;
    MatStream stream;
} OpenMatrix;

static void close_matrix(Array *array)
{
    OpenMatrix *matrix = array->handle;
    if (matrix) {
        mat_stream_close(&matrix->stream);
        free(matrix->characters);
    }
    free(matrix);
    array->handle = NULL;
}

static int open_matrix(Array *array, starling_error *error)
{
    OpenMatrix *matrix = array->handle = calloc(1, sizeof(OpenMatrix));
    if (!matrix)
        return NO_MEMORY(error);
    TRY(mat_stream_open(array->input, array->label, array->position, &matrix->stream, error));
    return mat_take_header(&matrix->stream, NULL, array->inner_position, &matrix->header, error);
}

static bool is_floating(int type)
{
    return type == MAT_T_DOUBLE || type == MAT_T_SINGLE;
}

static int find_part(const Array *array, MatElement previous, MatElement *part,
                     starling_error *error)
{
    OpenMatrix *matrix = array->handle;
    MatElement element;
    TRY(mat_take_element(&matrix->stream, &matrix->header, mat_end(previous), &element, error));
    const int64_t width = element.type <= MAT_T_UINT64 ? TYPE_BYTES[element.type] : 0;
    const bool suits = array->stored.kind == STORED_FLOAT ||
                       (!is_floating(element.type) && width <= array->stored.bytes);
    if (!width || !suits || element.bytes != array->bytes / array_element_bytes(array) * width)
        return mat_refuse_damage(&matrix->stream, error);
    *part = element;
    return 0;
}

static int open_numbers(Array *array, starling_error *error)
{
    TRY(open_matrix(array, error));
    OpenMatrix *matrix = array->handle;
    TRY(find_part(array, matrix->header.name, &matrix->parts[0], error));
    if (array->sequential)
        return 0;
    if (array->parts == 2)
        TRY(find_part(array, matrix->parts[0], &matrix->parts[1], error));
    /* Anything more is an imaginary part whose flag is lost. */
    return mat_end(matrix->header.whole) - mat_end(matrix->parts[array->parts - 1]) < MAT_TAG_BYTES
               ? 0
               : mat_refuse_damage(&matrix->stream, error);
}

/* Converts numbers of an element's `type` to their variable's class. Integers that go to an integer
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

static int read_numbers(const Array *array, const MatElement *part, int64_t first, int64_t count,
                        char *destination, starling_error *error)
{
    MatStream *stream = &((OpenMatrix *)array->handle)->stream;
    const int width = TYPE_BYTES[part->type], bytes = array->stored.bytes;
    if (width == bytes && is_floating(part->type) == (array->stored.kind == STORED_FLOAT)) {
        TRY(mat_take(stream, part->start + first * width, count * width, destination, error));
        convert_swap(destination, width, stream->swapped ? count : 0);
        return 0;
    }
    double narrow[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = smaller(count - done, BATCH);
        TRY(mat_take(stream, part->start + (first + done) * width, batch * width, narrow, error));
        convert_swap(narrow, width, stream->swapped ? batch : 0);
        widen(part->type, (const char *)narrow, batch, array->stored, destination + done * bytes);
    }
    return 0;
}

/* The bytes lie within one part. */
static int read_bytes(const Array *array, int64_t offset, int64_t length, void *destination,
                      starling_error *error)
{
    OpenMatrix *matrix = array->handle;
    const int64_t part_bytes = array->bytes / array->parts;
    MatElement *part = &matrix->parts[offset / part_bytes];
    if (!part->start)
        TRY(find_part(array, matrix->parts[0], part, error));
    TRY(read_numbers(array, part, offset % part_bytes / array->stored.bytes,
                     length / array->stored.bytes, destination, error));
    return offset + length == array->bytes ? mat_stream_verify(&matrix->stream, error) : 0;
}

const ArrayReader mat_number_reader = {open_numbers, read_bytes, .release = close_matrix};

/* The bytes of a character in an element of this `type`, or 0 if it holds none. */
static int character_bytes(int type)
{
    return type == MAT_T_UTF8 || type == MAT_T_UINT8 || type == MAT_T_INT8 ? 1
           : type == MAT_T_UTF16 || type == MAT_T_UINT16                   ? 2
           : type == MAT_T_UTF32                                           ? 4
                                                                           : 0;
}

/* Replaces the `bytes` of UTF-8 in the matrix's characters, in place, by `count` slots of 4 bytes
 * that each hold one character and then zeros. Returns false if there are not that many. */
static bool spread_utf8(OpenMatrix *matrix, int64_t bytes, int64_t count)
{
    char *text = matrix->characters;
    for (; count && bytes; count--) {
        int length = 1;
        while (length < 4 && length < bytes && (text[bytes - length] & 0xC0) == 0x80)
            length++;
        bytes -= length;
        if (bytes > 4 * (count - 1))
            return false;
        char slot[4] = {0};
        memcpy(slot, text + bytes, (size_t)length);
        memcpy(text + 4 * (count - 1), slot, sizeof slot);
    }
    return !count && !bytes;
}

/* Appends the rows of a matrix that is stored as UTF-8, with characters of several bytes. */
static int add_utf8_rows(OpenMatrix *matrix, const MatHeader *header, int64_t bytes, TextSink *sink,
                         starling_error *error)
{
    const int64_t rows = header->shape[0], width = header->shape[1];
    if (!list_reserve(&matrix->characters, &matrix->capacity, 4 * (rows + 1) * width, 1))
        return NO_MEMORY(error);
    if (!spread_utf8(matrix, bytes, rows * width))
        return mat_refuse_damage(&matrix->stream, error);
    char *joined = matrix->characters + 4 * rows * width;
    for (int64_t row = 0; row < rows; row++) {
        char *end = joined;
        for (int64_t i = 0; i < width; i++)
            end = stpncpy(end, matrix->characters + 4 * (i * rows + row), 4);
        TRY(text_sink_add(sink, (Characters){joined, end - joined, 1, 1, .is_space_padded = true},
                          error));
    }
    return 0;
}

/* Appends the rows of the character matrix with this `header`. Writers differ in whether the shape
 * counts characters or their bytes, which matters only if there are several rows. */
static int add_rows(const Array *array, const MatHeader *header, TextSink *sink,
                    starling_error *error)
{
    OpenMatrix *matrix = array->handle;
    MatStream *stream = &matrix->stream;
    MatElement element;
    TRY(mat_take_element(stream, header, mat_end(header->name), &element, error));
    const int bytes = character_bytes(element.type);
    const int64_t rows = header->shape[0], count = rows * header->shape[1];
    if (!bytes || element.bytes % bytes || element.bytes / bytes < count ||
        element.bytes / 4 > count)
        return mat_refuse_damage(stream, error);
    if (!list_reserve(&matrix->characters, &matrix->capacity, element.bytes, 1))
        return NO_MEMORY(error);
    TRY(mat_take(stream, element.start, element.bytes, matrix->characters, error));
    if (rows > 1 && element.bytes != count * bytes)
        return element.type == MAT_T_UTF8
                   ? add_utf8_rows(matrix, header, element.bytes, sink, error)
                   : mat_refuse_damage(stream, error);
    Characters text = {.count = element.bytes / bytes / rows,
                       .stride = rows * bytes,
                       .bytes = bytes,
                       .swapped = stream->swapped,
                       .is_space_padded = array->is_space_padded};
    for (int64_t row = 0; row < rows; row++) {
        text.first = matrix->characters + row * bytes;
        TRY(text_sink_add(sink, text, error));
    }
    return 0;
}

static int add_cells(const Array *array, TextSink *sink, starling_error *error)
{
    OpenMatrix *matrix = array->handle;
    MatHeader cell = {.whole = matrix->header.name};
    for (int64_t left = shape_elements(array->rank, array->shape); left; left--) {
        TRY(mat_take_header(&matrix->stream, &matrix->header, mat_end(cell.whole), &cell, error));
        if (!mat_is_one_text(&cell))
            return matlab_refuse_cell(array, error);
        TRY(cell.shape[0] && cell.shape[1] ? add_rows(array, &cell, sink, error)
                                           : text_sink_add_string(sink, NULL, error));
    }
    return 0;
}

static int read_texts(const Array *array, TextSink *sink, starling_error *error)
{
    OpenMatrix *matrix = array->handle;
    if (memcmp(matrix->header.shape, array->shape, sizeof array->shape) != 0)
        return mat_refuse_damage(&matrix->stream, error);
    TRY(array->is_char_matrix ? add_rows(array, &matrix->header, sink, error)
                              : add_cells(array, sink, error));
    return mat_stream_verify(&matrix->stream, error);
}

const ArrayReader mat_text_reader = {open_matrix, .release = close_matrix,
                                     .read_texts = read_texts};
