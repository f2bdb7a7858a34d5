/* NumPy's .npy files. The header is a Python dictionary, such as
 *   {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4)} */
#include "data/array/archive.h"

#include "base/number.h"
#include "data/array/numpy_type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 20, WORD_BYTES = 32 };

typedef struct Header {
    char type[WORD_BYTES];
    bool has_type, has_order, has_shape;
    bool structured, fortran, overflows;
    int rank;
    int64_t shape[MOST_AXES];
} Header;

/* Skips spaces, and then `token` if it comes next. */
static bool take(const char **cursor, const char *token)
{
    *cursor += strspn(*cursor, " \t\r\n");
    bool found = strncmp(*cursor, token, strlen(token)) == 0;
    if (found)
        *cursor += strlen(token);
    return found;
}

static bool take_string(const char **cursor, char word[WORD_BYTES])
{
    if (!take(cursor, "'") && !take(cursor, "\""))
        return false;
    const char *end = strchr(*cursor, (*cursor)[-1]);
    if (!end || end - *cursor >= WORD_BYTES)
        return false;
    memcpy(word, *cursor, (size_t)(end - *cursor));
    word[end - *cursor] = '\0';
    *cursor = end + 1;
    return true;
}

static bool take_shape(const char **cursor, Header *header)
{
    if (!take(cursor, "("))
        return false;
    for (bool more = true; !take(cursor, ")"); more = take(cursor, ",")) {
        if (!more || **cursor < '0' || **cursor > '9')
            return false;
        int64_t length = 0;
        for (; **cursor >= '0' && **cursor <= '9'; ++*cursor)
            header->overflows |= __builtin_mul_overflow(length, 10, &length) ||
                                 __builtin_add_overflow(length, **cursor - '0', &length);
        take(cursor, "L"); /* Python 2 */
        if (header->rank < MOST_AXES)
            header->shape[header->rank] = length;
        header->rank++;
    }
    return true;
}

static bool take_entry(const char **cursor, Header *header)
{
    char key[WORD_BYTES];
    if (!take_string(cursor, key) || !take(cursor, ":"))
        return false;
    if (strcmp(key, "descr") == 0 && !header->has_type) {
        header->has_type = true;
        header->structured = take(cursor, "[");
        return !header->structured && take_string(cursor, header->type);
    }
    if (strcmp(key, "fortran_order") == 0 && !header->has_order) {
        header->has_order = true;
        header->fortran = take(cursor, "True");
        return header->fortran || take(cursor, "False");
    }
    if (strcmp(key, "shape") == 0 && !header->has_shape) {
        header->has_shape = true;
        return take_shape(cursor, header);
    }
    return false;
}

static bool parse_header(const char *cursor, Header *header)
{
    if (!take(&cursor, "{"))
        return false;
    for (bool more = true; !take(&cursor, "}"); more = take(&cursor, ","))
        if (!more || !take_entry(&cursor, header))
            return false;
    return header->has_type && header->has_order && header->has_shape;
}

static int locate_header(Array *array, int64_t size, int64_t *length, starling_error *error)
{
    unsigned char start[12] = {0};
    TRY(array_fetch(array, 0, smaller(size, 10), start, error));
    if (memcmp(start, "\x93NUMPY", MAGIC_BYTES) != 0)
        return BAD_INPUT(error, "%s: is not in the .npy format", array->label);
    int version = start[MAGIC_BYTES];
    if (size > MAGIC_BYTES && (version < 1 || version > 3))
        return BAD_INPUT(error, "%s: has .npy format version %d; versions 1, 2 and 3 are read",
                         array->label, version);
    if (version > 1 && size >= 12)
        TRY(array_fetch(array, 10, 2, start + 10, error));
    *length = start[8] | start[9] << 8;
    if (version > 1)
        *length |= (int64_t)start[10] << 16 | (int64_t)start[11] << 24;
    array->offset = (version > 1 ? 12 : 10) + *length;
    if (*length > LONGEST_HEADER)
        return BAD_INPUT(error, "%s: the .npy header claims %s, and the limit is %s", array->label,
                         number_bytes(*length).text, number_bytes(LONGEST_HEADER).text);
    if (array->offset > size)
        return BAD_INPUT(error, "%s: is truncated within its .npy header", array->label);
    return 0;
}

static int read_header(Array *array, int64_t size, Header *header, starling_error *error)
{
    int64_t length;
    TRY(locate_header(array, size, &length, error));
    char *text = calloc((size_t)length + 1, 1);
    if (!text)
        return NO_MEMORY(error);
    const char *path = array->label;
    int status = array_fetch(array, -length, length, text, error);
    if (!status && !parse_header(text, header)) {
        if (header->structured)
            status = BAD_INPUT(error,
                               "%s: holds a structured array. Save each field as a file of its "
                               "own: numpy.save(\"y.npy\", array[\"y\"]).",
                               path);
        else
            status = BAD_INPUT(error,
                               "%s: the .npy header is damaged: it must be a dictionary of descr, "
                               "fortran_order and shape",
                               path);
    }
    free(text);
    return status;
}

static const char *unsupported_type(const char *code)
{
    switch (code[0]) {
    case 'O':
        return "Python objects";
    case 'S':
    case 'U':
        return "texts that are empty or too long";
    case 'M':
    case 'm':
        return "times without a unit of fixed length";
    case 'f':
    case 'c':
        return "long doubles";
    default:
        return "an unknown type";
    }
}

static int set_type(Array *array, const char *type, starling_error *error)
{
    char other_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    const char *code = type + (*type && strchr("<>|=", *type));
    const bool swapped = *type == other_order;
    if (array_set_type(array, code, swapped) || numpy_set_type(array, code, swapped))
        return 0;
    return BAD_INPUT(
        error,
        "%s: holds %s (dtype '%s'). Convert it with astype to float64, complex128, "
        "a narrower floating, integer or boolean type, str, or a type such as datetime64[s].",
        array->label, unsupported_type(code), type);
}

static int check_length(const Array *array, int64_t size, starling_error *error)
{
    int64_t present = size - array->offset;
    if (present < array->bytes)
        return BAD_INPUT(error,
                         "%s: is truncated: its shape needs %" PRId64
                         " bytes of data, and it has %" PRId64,
                         array->label, array->bytes, present);
    if (array->reader)
        return 0;
    char after[MAGIC_BYTES] = {0};
    TRY(array_fetch(array, array->bytes, smaller(present - array->bytes, MAGIC_BYTES), after,
                    error));
    if (memcmp(after, "\x93NUMPY", MAGIC_BYTES) == 0)
        return BAD_INPUT(error,
                         "%s: holds several arrays, one after another. Join them with "
                         "numpy.concatenate, or save each as a file of its own.",
                         array->label);
    return 0;
}

int npy_describe(Array *array, int64_t size, starling_error *error)
{
    Header header = {0};
    TRY(read_header(array, size, &header, error));
    TRY(set_type(array, header.type, error));
    if (header.overflows)
        return BAD_INPUT(error, "%s: the shape overflows a 64-bit size", array->label);
    TRY(array_set_shape(array, header.rank, header.shape, error));
    array->fortran = header.fortran;
    return check_length(array, size, error);
}
