/* An array as a file stores it, and its division into rows. There are two ways to read it:
 * read_block.c reads any range of rows, and read_bulk.c makes one pass in the order of storage. */
#ifndef STARLING_DATA_ARRAY_ARRAY_H
#define STARLING_DATA_ARRAY_ARRAY_H

#include "data/array/convert.h"
#include "data/array/hyperslab.h"
#include "data/input.h"
#include "data/labels.h"

typedef struct Array Array;
typedef struct TextSink TextSink;

/* How a format gets at the bytes of an array that does not lie plainly in the file. `prepare` and
 * `release` are called under library_lock, and may both be NULL. The others take the lock
 * themselves if their library needs it. */
typedef struct ArrayReader {
    /* Checks the array, makes it readable and sets its `handle`. `release` follows a failure. */
    int (*prepare)(Array *array, starling_error *error);
    /* Reads `length` bytes from `offset`, counted in the order of storage. */
    int (*read)(const Array *array, int64_t offset, int64_t length, void *destination,
                starling_error *error);
    void (*release)(Array *array);
    /* For an array in chunks: reads a `slab` of whole chunks in the order of storage. Thread
     * safe. */
    int (*read_slab)(const Array *array, const Hyperslab *slab, char *destination,
                     starling_error *error);
    /* For text that `read` cannot give: appends every text to `sink`, in the order of storage. */
    int (*read_texts)(const Array *array, TextSink *sink, starling_error *error);
} ArrayReader;

struct Array {
    const Input *input;
    char *name;            /* in a file of named arrays; else NULL */
    char *label;           /* the file and that name, for messages */
    char *refusal;         /* why the array cannot be used, or NULL */
    const char *type_name; /* such as "float32" or "int8_t" */
    Element element;
    Stored stored;
    int parts;       /* numbers in an element: 2 if complex. Of text, its characters */
    Content content; /* this and the next three are as in a Column */
    double tick_seconds;
    bool single, is_zoned;
    bool has_fill; /* `fill` is a stored integer that is missing, even if the array is packed */
    int64_t fill;
    bool is_coordinate;   /* an HDF5 dimension scale, or the bounds of one */
    bool netcdf;          /* from NetCDF, where what was never written is missing */
    int depth;            /* the number of MATLAB structs that it is within */
    bool is_char_matrix;  /* of text: the last axis counts the characters of each text */
    bool is_space_padded; /* of text: spaces at the end of a text are no part of it */
    int rank;
    int64_t shape[MOST_AXES];  /* as NumPy or MATLAB shows it */
    int64_t chunk[MOST_AXES];  /* the shape of its chunks, or zeros */
    bool fortran;              /* the first axis varies fastest in storage */
    bool matlab;               /* from MATLAB, where a vector has two axes */
    bool parts_apart;          /* all the real parts come before the imaginary */
    int64_t offset, bytes;     /* of the numbers */
    const ArrayReader *reader; /* NULL if the numbers lie plainly in the file */
    void *library, *handle;    /* the reader's: the open file and the open array */
    int64_t position;          /* the reader's: where the array is in the file */
    int64_t inner_position;    /* the reader's: where a field is within its struct */
    char *location;            /* the reader's: the array's path in an HDF5 file, or NULL */
    bool sequential;           /* one compressed stream: to go back is to start again */
    char *cached;              /* the stored numbers in C order, while they are kept in memory */
};

/* An array whose leading axes count the rows, in C order. */
typedef struct ArrayRows {
    Array *array;
    Column column; /* without a name */
    int64_t count;
    bool transposed;   /* the order in storage differs from C order */
    bool prefers_bulk; /* a block of rows is spread over the file, so one pass is faster */
    bool needs_bulk;   /* a block cannot be read by itself at all */
} ArrayRows;

/* The stored size of one element, with both parts of a complex one. */
static inline int array_element_bytes(const Array *array)
{
    return array->stored.bytes * array->parts;
}

/* Whether `array` is a MATLAB row or column vector. Each of its elements is then a row. */
static inline bool array_is_matlab_vector(const Array *array)
{
    return array->matlab && array->rank == 2 && (array->shape[0] == 1 || array->shape[1] == 1);
}

/* Takes the process's one lock around calls of HDF5 and libzip, which keep shared state. A thread
 * may take it more than once. */
void library_lock(void);

/* Undoes one library_lock. */
void library_unlock(void);

/* The NumPy code, as array_set_type takes it, of a type `name` such as "float32"; "" if there is
 * none. */
const char *array_type_code(const char *name);

/* Sets the type from a NumPy `code` such as "f8" or "c16". `swapped` means the other byte order
 * than this machine's. Returns false if there is no such type. */
bool array_set_type(Array *array, const char *code, bool swapped);

/* Sets the shape and size, after the type. Reads `shape` only if `rank` is within the limit. */
int array_set_shape(Array *array, int rank, const int64_t *shape, starling_error *error);

/* Divides `array` into `rows` by its first `axes` axes, which is the job's "row_axes" or 0 for the
 * default. Fails if the array has a refusal. */
int array_rows(Array *array, int axes, ArrayRows *rows, starling_error *error);

/* The first axis that is longer than 1, or else the last. */
int array_long_axis(const Array *array);

/* Makes `array` readable; call it before any read. Does nothing if that has been done. */
int array_prepare(Array *array, starling_error *error);

/* Undoes array_prepare and array_cache. */
void array_release(Array *array);

/* Whether array_cache must be called before array_read_block. */
bool array_needs_cache(const ArrayRows *rows);

/* Reads the whole array into memory, where later reads find it. No other thread may use the array
 * meanwhile. */
int array_cache(const ArrayRows *rows, starling_error *error);

/* Frees that memory. */
void array_uncache(Array *array);

/* Reads `length` stored bytes from `start`, counted from the first number, without converting them.
 * Thread safe unless the array is sequential. */
int array_fetch(const Array *array, int64_t start, int64_t length, void *destination,
                starling_error *error);

/* Writes rows first to first + count - 1, which must exist, to `destination` as dataset_read
 * does. Dates and durations are their ticks. Fails for text. */
int array_read_block(const ArrayRows *rows, Precision precision, int64_t first, int64_t count,
                     void *destination, starling_error *error);

/* Appends the text of every row of a prepared array with CONTENT_TEXT to `labels`. Free those even
 * after a failure. No other thread may use the array meanwhile. */
int array_read_labels(const ArrayRows *rows, Labels *labels, starling_error *error);

/* Fails for a `value` in `row` that float32 cannot hold. */
int array_refuse_overflow(const Array *array, int64_t row, double value, starling_error *error);

/* Rows to be filled in one pass over the storage. */
typedef struct BulkRead {
    const ArrayRows *rows;
    int64_t first, count;
    char *destination; /* NULL only to check the file */
    bool as_stored;    /* or else converted to `precision` */
    Precision precision;
    int threads;
} BulkRead;

/* Carries out `request` on threads of its own. Thread safe unless the array is sequential. */
int array_read_bulk(const BulkRead *request, starling_error *error);

#endif
