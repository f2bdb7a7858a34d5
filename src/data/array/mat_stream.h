/* The bytes and elements of one variable in a .mat file before v7.3.
 *
 * After a header of 128 bytes the file is a run of variables, each of which may be compressed with
 * zlib. A variable is a matrix: a tag and then elements, which are its flags, shape and name, and
 * its content. The content of a struct or a cell array is further matrices. An element of up to 4
 * bytes lies within its tag. Every length is checked against the file before it is used. */
#ifndef STARLING_DATA_ARRAY_MAT_STREAM_H
#define STARLING_DATA_ARRAY_MAT_STREAM_H

#include "data/array/array.h"

#include <zlib.h>

enum { MAT_HEADER_BYTES = 128, MAT_TAG_BYTES = 8, MAT_PACKED_BYTES = 128 * 1024 };

/* The format's codes for the type of an element. */
enum { MAT_T_INT8 = 1, MAT_T_UINT8, MAT_T_INT16, MAT_T_UINT16, MAT_T_INT32, MAT_T_UINT32 };
enum { MAT_T_SINGLE = 7, MAT_T_DOUBLE = 9, MAT_T_UINT64 = 13 };
enum { MAT_T_MATRIX = 14, MAT_T_COMPRESSED, MAT_T_UTF8, MAT_T_UTF16, MAT_T_UTF32 };

/* Its codes for the class of a matrix. */
enum { MAT_C_CELL = 1, MAT_C_STRUCT, MAT_C_CHAR = 4, MAT_C_SPARSE, MAT_C_DOUBLE, MAT_C_SINGLE };
enum { MAT_C_UINT8 = 9, MAT_C_UINT64 = 15, MAT_C_OPAQUE = 17 };

/* Positions in a variable count from its tag, once it is inflated. To go back in a compressed one
 * is to start again. */
typedef struct MatStream {
    const Input *input;
    const char *label; /* for messages */
    int64_t position;  /* of the variable in the file */
    bool swapped, is_compressed;
    int64_t stored_bytes; /* after its tag */
    int64_t end;          /* of its elements */
    z_stream inflater;
    int64_t consumed, produced;
    int state; /* as inflate gives it */
    unsigned char packed[MAT_PACKED_BYTES];
} MatStream;

typedef struct MatElement {
    int type;
    int64_t start, bytes; /* of what follows its tag */
} MatElement;

/* What a matrix says of itself before its content. */
typedef struct MatHeader {
    MatElement whole, name;
    int kind; /* MAT_C_DOUBLE and so on */
    bool is_complex;
    int rank;
    int64_t shape[MOST_AXES];
} MatHeader;

/* The readers of numeric matrices, and of character matrices and cell arrays of text. */
extern const ArrayReader mat_number_reader, mat_text_reader;

/* The position just after `element`. */
static inline int64_t mat_end(MatElement element)
{
    return element.start + element.bytes;
}

/* Opens the variable at `position` in `input`. Close the stream even if this fails. */
int mat_stream_open(const Input *input, const char *label, int64_t position, MatStream *stream,
                    starling_error *error);

/* Frees what `stream` holds. */
void mat_stream_close(MatStream *stream);

/* Reads a compressed variable to its end, where zlib compares the checksum. */
int mat_stream_verify(MatStream *stream, starling_error *error);

/* Reads `length` bytes from `start`. */
int mat_take(MatStream *stream, int64_t start, int64_t length, void *destination,
             starling_error *error);

/* Reads the four bytes at `start` as a number. */
int mat_take_word(MatStream *stream, int64_t start, uint32_t *word, starling_error *error);

/* Reads the tag of the first element from `start` on, which must lie within the matrix `parent`. */
int mat_take_element(MatStream *stream, const MatHeader *parent, int64_t start, MatElement *element,
                     starling_error *error);

/* Reads the header of the first matrix from `start` on, up to the tag of its name. It must lie
 * within `parent`, unless that is NULL. */
int mat_take_header(MatStream *stream, const MatHeader *parent, int64_t start, MatHeader *header,
                    starling_error *error);

/* Whether a cell with this `header` is one text: a row of characters, or anything empty. */
bool mat_is_one_text(const MatHeader *header);

/* Fails for a damaged `stream`. */
int mat_refuse_damage(const MatStream *stream, starling_error *error);

#endif
