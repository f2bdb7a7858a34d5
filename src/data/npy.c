/* The header is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4)} */
#include "data/npy.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 20, MOST_AXES = MOST_ROW_AXES + 1, WORD_BYTES = 32 };

typedef struct Header {
    char type[WORD_BYTES];
    bool has_type, has_order, has_shape;
    bool structured, fortran, overflows;
    int rank;
    int64_t shape[MOST_AXES];
} Header;

static const struct {
    const char *code;
    Element element;
    StoredKind kind;
    int bytes;
} types[] = {
    {"f2", ELEMENT_REAL, STORED_FLOAT, 2},     {"f4", ELEMENT_REAL, STORED_FLOAT, 4},
    {"f8", ELEMENT_REAL, STORED_FLOAT, 8},     {"c8", ELEMENT_COMPLEX, STORED_FLOAT, 4},
    {"c16", ELEMENT_COMPLEX, STORED_FLOAT, 8}, {"b1", ELEMENT_UINT8, STORED_BOOLEAN, 1},
    {"i1", ELEMENT_INT8, STORED_INTEGER, 1},   {"u1", ELEMENT_UINT8, STORED_INTEGER, 1},
    {"i2", ELEMENT_INT16, STORED_INTEGER, 2},  {"u2", ELEMENT_UINT16, STORED_INTEGER, 2},
    {"i4", ELEMENT_INT32, STORED_INTEGER, 4},  {"u4", ELEMENT_UINT32, STORED_INTEGER, 4},
    {"i8", ELEMENT_INT64, STORED_INTEGER, 8},  {"u8", ELEMENT_UINT64, STORED_INTEGER, 8},
};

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

static int locate_header(Npy *npy, int64_t *length, starling_error *error)
{
    const Input *input = npy->input;
    unsigned char start[12] = {0};
    TRY(input_read(input, 0, smaller(input->size, sizeof start), start, error));
    int version = start[MAGIC_BYTES];
    if (input->size > MAGIC_BYTES && (version < 1 || version > 3))
        return BAD_INPUT(error, "%s: has .npy format version %d; versions 1, 2 and 3 are read",
                         input->path, version);
    *length = start[8] | start[9] << 8;
    if (version > 1)
        *length |= (int64_t)start[10] << 16 | (int64_t)start[11] << 24;
    npy->offset = (version > 1 ? 12 : 10) + *length;
    if (*length > LONGEST_HEADER)
        return BAD_INPUT(error, "%s: the .npy header claims %s, and the limit is %s", input->path,
                         number_bytes(*length).text, number_bytes(LONGEST_HEADER).text);
    if (npy->offset > input->size)
        return BAD_INPUT(error, "%s: is truncated within its .npy header", input->path);
    return 0;
}

static int read_header(Npy *npy, Header *header, starling_error *error)
{
    int64_t length;
    TRY(locate_header(npy, &length, error));
    char *text = calloc((size_t)length + 1, 1);
    if (!text)
        return NO_MEMORY(error);
    const char *path = npy->input->path;
    int status = input_read(npy->input, npy->offset - length, length, text, error);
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
        return "strings";
    case 'M':
    case 'm':
        return "dates or durations";
    case 'f':
    case 'c':
        return "long doubles";
    default:
        return "an unknown type";
    }
}

static int set_type(Npy *npy, const char *type, starling_error *error)
{
    char other_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    const char *code = type + (*type && strchr("<>|=", *type));
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(code, types[i].code) != 0)
            continue;
        int bytes = types[i].bytes;
        npy->stored = (Stored){types[i].kind, bytes, *type == other_order && bytes > 1};
        npy->parts = types[i].element == ELEMENT_COMPLEX ? 2 : 1;
        npy->column.element = types[i].element;
        npy->column.single = types[i].kind == STORED_FLOAT && bytes <= 4;
        return 0;
    }
    return BAD_INPUT(error,
                     "%s: holds %s (dtype '%s'). Convert it with astype to float64, complex128 or "
                     "a narrower floating, integer or boolean type.",
                     npy->input->path, unsupported_type(code), type);
}

static int set_shape(Npy *npy, const Header *header, starling_error *error)
{
    const char *path = npy->input->path;
    if (header->rank == 0)
        return BAD_INPUT(error,
                         "%s: holds a single number (a 0-d array), which has no rows. Put it "
                         "under \"constants\", or save it with reshape(1).",
                         path);
    if (header->rank > MOST_AXES)
        return BAD_INPUT(error, "%s: has %d axes, and the limit is %d. Reshape it.", path,
                         header->rank, MOST_AXES);
    bool overflows = header->overflows;
    int long_axes = 0;
    npy->bytes = npy->stored.bytes * npy->parts;
    for (int axis = 0; axis < header->rank; axis++) {
        if (header->shape[axis] == 0 && !header->overflows)
            return axis ? BAD_INPUT(error, "%s: axis %d has length 0, so its rows are empty", path,
                                    axis)
                        : BAD_INPUT(error, "%s: has no rows", path);
        overflows |= __builtin_mul_overflow(npy->bytes, header->shape[axis], &npy->bytes);
        long_axes += header->shape[axis] > 1;
        if (axis)
            npy->column.shape[axis - 1] = header->shape[axis];
    }
    /* Widening float16 to float64 makes four times the bytes. */
    if (overflows || npy->bytes > INT64_MAX / 4)
        return BAD_INPUT(error, "%s: the shape in the .npy header overflows a 64-bit size", path);
    npy->rows = header->shape[0];
    npy->column.rank = header->rank - 1;
    npy->fortran = header->fortran && long_axes > 1;
    return 0;
}

static int check_length(const Npy *npy, starling_error *error)
{
    const Input *input = npy->input;
    int64_t present = input->size - npy->offset;
    if (present < npy->bytes)
        return BAD_INPUT(error,
                         "%s: is truncated: its shape needs %" PRId64
                         " bytes of data, and it has %" PRId64,
                         input->path, npy->bytes, present);
    char after[MAGIC_BYTES] = {0};
    TRY(input_read(input, npy->offset + npy->bytes, smaller(present - npy->bytes, MAGIC_BYTES),
                   after, error));
    if (memcmp(after, "\x93NUMPY", MAGIC_BYTES) == 0)
        return BAD_INPUT(error,
                         "%s: holds several arrays, one after another. Join them with "
                         "numpy.concatenate, or save each as a file of its own.",
                         input->path);
    return 0;
}

int npy_open(const Input *input, Npy *npy, starling_error *error)
{
    *npy = (Npy){.input = input};
    Header header = {0};
    TRY(read_header(npy, &header, error));
    TRY(set_type(npy, header.type, error));
    TRY(set_shape(npy, &header, error));
    return check_length(npy, error);
}
