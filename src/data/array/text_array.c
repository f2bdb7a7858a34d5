/* Reads an array of text in the order of storage, decodes each text to UTF-8, and collects them as
 * Labels in the order of the rows. */
#include "data/array/text_array.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 16 << 20, TEXTS_BETWEEN_STOPS = 1 << 16 };
enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, REPLACEMENT = 0xFFFD };

bool array_set_text(Array *array, int bytes, int64_t width, bool swapped)
{
    if (width < 1 || width > LONGEST_TEXT)
        return false;
    array->stored = (Stored){STORED_TEXT, bytes, .swapped = swapped && bytes > 1};
    array->parts = (int)width;
    array->type_name = "text";
    array->element = ELEMENT_UINT8;
    array->content = CONTENT_TEXT;
    return true;
}

/* The code of character `i`, or 0 beyond the last. */
static uint32_t code_at(const Characters *characters, int64_t i)
{
    if (i >= characters->count)
        return 0;
    const char *at = characters->first + i * characters->stride;
    if (characters->bytes == 1)
        return (unsigned char)*at;
    if (characters->bytes == 2) {
        uint16_t code;
        memcpy(&code, at, sizeof code);
        return characters->swapped ? __builtin_bswap16(code) : code;
    }
    uint32_t code;
    memcpy(&code, at, sizeof code);
    return characters->swapped ? __builtin_bswap32(code) : code;
}

static bool is_surrogate(uint32_t code, uint32_t half)
{
    return (code & ~0x3FFU) == half;
}

/* Appends `code` as UTF-8. This takes a fraction of the time that iconv needs for each text. */
static void add_code(Text *text, uint32_t code)
{
    static const unsigned char LEADS[] = {0, 0xC0, 0xE0, 0xF0};
    if (code > 0x10FFFF || is_surrogate(code, HIGH_SURROGATE) || is_surrogate(code, LOW_SURROGATE))
        code = REPLACEMENT;
    const int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    unsigned char bytes[4] = {(unsigned char)(LEADS[extra] | code >> 6 * extra)};
    for (int i = 1; i <= extra; i++)
        bytes[i] = 0x80 | (code >> 6 * (extra - i) & 0x3F);
    text_add_bytes(text, bytes, (size_t)extra + 1);
}

static void decode(const Characters *characters, Text *text)
{
    if (characters->stride == 1 && characters->count) {
        text_add_bytes(text, characters->first,
                       strnlen(characters->first, (size_t)characters->count));
        return;
    }
    uint32_t code;
    for (int64_t i = 0; (code = code_at(characters, i)); i++) {
        if (is_surrogate(code, HIGH_SURROGATE) &&
            is_surrogate(code_at(characters, i + 1), LOW_SURROGATE))
            code = 0x10000 + ((code & 0x3FF) << 10 | (code_at(characters, ++i) & 0x3FF));
        if (characters->bytes == 1)
            text_add_bytes(text, &(unsigned char){(unsigned char)code}, 1);
        else
            add_code(text, code);
    }
}

int text_sink_add(TextSink *sink, Characters characters, starling_error *error)
{
    if (sink->labels->rows % TEXTS_BETWEEN_STOPS == 0)
        TRY(input_check_stop(sink->array->input, error));
    Text *text = &sink->text;
    text->length = sink->decoded.length = 0;
    text_add(text, "");
    decode(&characters, text);
    TRY(text_status(text, error));
    while (characters.is_space_padded && text->length && text->data[text->length - 1] == ' ')
        text->data[--text->length] = '\0';
    if (unicode_is_valid(text->data))
        return labels_add(sink->labels, text->data, error);
    TRY(unicode_decode(&sink->decoded, ENCODING_8_BIT, text->data, text->length, sink->array->label,
                       error));
    return labels_add(sink->labels, sink->decoded.data, error);
}

int text_sink_add_string(TextSink *sink, const char *string, starling_error *error)
{
    return text_sink_add(
        sink, (Characters){string, string ? (int64_t)strlen(string) : 0, .stride = 1, .bytes = 1},
        error);
}

/* The axes that count texts. */
static int text_rank(const Array *array)
{
    return array->rank - array->is_char_matrix;
}

int text_array_rows(Array *array, int axes, ArrayRows *rows, starling_error *error)
{
    const int rank = text_rank(array);
    const bool is_vector = array_is_matlab_vector(array) && !array->is_char_matrix;
    const int row_axes = is_vector ? rank : (int)smaller(larger(axes, 1), rank);
    const int64_t texts = shape_elements(rank - row_axes, array->shape + row_axes);
    if (texts > 1)
        return BAD_INPUT(error,
                         "%s: has %" PRId64 " texts in each row, and a column of text has one. "
                         "Set \"row_axes\" to %d, or save one text for each row.",
                         array->label, texts, rank);
    int long_axes = 0;
    for (int axis = 0; axis < rank; axis++)
        long_axes += array->shape[axis] > 1;
    *rows = (ArrayRows){.array = array,
                        .column = {.element = array->element, .content = CONTENT_TEXT},
                        .count = shape_elements(rank, array->shape),
                        .transposed = array->fortran && long_axes > 1};
    return 0;
}

int text_array_refuse_numbers(const Array *array, starling_error *error)
{
    return BAD_INPUT(
        error,
        "%s: is text, which a cost cannot read. Text is for choosing rows in "
        "\"where\", as in \"state == 'treated'\". Convert it if it stands for numbers.",
        array->label);
}

/* Reads `count` texts of fixed length. In a character matrix in Fortran order, the characters of
 * one text lie `count` apart, so it is read as one block. */
static int read_fixed_texts(const Array *array, int64_t count, TextSink *sink,
                            starling_error *error)
{
    const int bytes = array->stored.bytes;
    const int64_t text_bytes = array->bytes / count;
    const bool is_spread = array->is_char_matrix && array->fortran;
    const int64_t step = is_spread ? count : smaller(divide_up(BLOCK_BYTES, text_bytes), count);
    char *block = malloc((size_t)(step * text_bytes));
    Characters text = {.count = text_bytes / bytes,
                       .stride = is_spread ? count * bytes : bytes,
                       .bytes = bytes,
                       .swapped = array->stored.swapped,
                       .is_space_padded = array->is_space_padded};
    int status = block ? 0 : NO_MEMORY(error);
    for (int64_t i = 0; !status && i < count; i++) {
        if (i % step == 0)
            status = array_fetch(array, i * text_bytes, smaller(step, count - i) * text_bytes,
                                 block, error);
        text.first = block + i % step * (is_spread ? bytes : text_bytes);
        if (!status)
            status = text_sink_add(sink, text, error);
    }
    free(block);
    return status;
}

static int read_in_stored_order(const ArrayRows *rows, Labels *labels, starling_error *error)
{
    const Array *array = rows->array;
    TextSink sink = {.array = array, .labels = labels};
    const int status = array->reader && array->reader->read_texts
                           ? array->reader->read_texts(array, &sink, error)
                           : read_fixed_texts(array, rows->count, &sink, error);
    text_free(&sink.text);
    text_free(&sink.decoded);
    return status;
}

/* Appends the `stored` labels, which are in Fortran order, to `labels` in C order. */
static int transpose(const Array *array, const Labels *stored, Labels *labels,
                     starling_error *error)
{
    const int rank = text_rank(array);
    const Strides strides = strides_of(rank, array->shape, true, 1);
    for (int64_t row = 0; row < stored->rows; row++) {
        const Hyperslab place = hyperslab_run(rank, array->shape, false, row, 1);
        const int32_t code = stored->codes[strides_offset(rank, &strides, place.start)];
        TRY(labels_add(labels, code == NO_LABEL ? "" : stored->texts[code], error));
    }
    return 0;
}

int array_read_labels(const ArrayRows *rows, Labels *labels, starling_error *error)
{
    if (rows->column.content != CONTENT_TEXT)
        return BAD_INPUT(error, "%s: is not text", rows->array->label);
    if (!rows->transposed)
        return read_in_stored_order(rows, labels, error);
    Labels stored = {0};
    int status = read_in_stored_order(rows, &stored, error);
    if (!status)
        status = transpose(rows->array, &stored, labels, error);
    labels_free(&stored);
    return status;
}
