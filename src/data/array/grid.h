/* An array as a file stores it, and its division into rows. grid.c describes and holds it.
 * grid_read.c reads a block of rows, and grid_sweep.c reads in the order of storage. */
#ifndef STARLING_DATA_ARRAY_GRID_H
#define STARLING_DATA_ARRAY_GRID_H

#include "data/array/box.h"
#include "data/array/convert.h"
#include "data/input.h"

typedef struct Grid Grid;

/* How a library gets at an array's bytes. Calls are made under grid_lock, but for read_box. */
typedef struct GridReader {
    /* Checks the array and makes it readable. Does nothing if that has been done. */
    int (*prepare)(Grid *grid, starling_error *error);
    /* Bytes in the order of storage. */
    int (*read)(const Grid *grid, int64_t offset, int64_t length, void *destination,
                starling_error *error);
    void (*release)(Grid *grid);
    /* For an array in chunks: a box of whole chunks, in the order of storage. Thread safe. */
    int (*read_box)(const Grid *grid, const Box *box, char *destination, starling_error *error);
} GridReader;

struct Grid {
    const Input *input;
    char *name;            /* in a file of named arrays; else NULL */
    char *label;           /* the file and that name, for messages */
    char *refusal;         /* why the array cannot be used, or NULL */
    const char *type_name; /* such as "float32" or "int8_t" */
    Element element;
    Stored stored;
    int parts; /* numbers in an element: 2 if complex */
    int rank;
    int64_t shape[MOST_AXES]; /* as its owner sees it */
    int64_t chunk[MOST_AXES]; /* the shape of its chunks, or zeros */
    bool fortran;             /* the first axis varies fastest in storage */
    bool matlab;              /* so a vector has two axes */
    bool parts_apart;         /* all the real parts come before the imaginary */
    int64_t offset, bytes;    /* of the numbers */
    const GridReader *reader; /* NULL if the numbers lie plainly in the file */
    void *library, *handle;   /* the reader's: the open file and the open array */
    int64_t position;         /* the reader's: where the array is in the file */
    bool sequential;          /* one compressed stream: to go back is to start again */
    char *held;               /* the stored numbers in C order, while they are kept in memory */
};

/* A grid whose leading axes count the rows, in C order. */
typedef struct GridRows {
    Grid *grid;
    Column column; /* without a name */
    int64_t count;
    bool transposed;  /* the order in storage differs from C order */
    bool is_swept;    /* a block of rows is spread over the file, so all are best read at once */
    bool is_unbroken; /* and a block cannot be read by itself at all */
} GridRows;

static inline int grid_element_bytes(const Grid *grid)
{
    return grid->stored.bytes * grid->parts;
}

static inline bool grid_is_matlab_vector(const Grid *grid)
{
    return grid->matlab && grid->rank == 2 && (grid->shape[0] == 1 || grid->shape[1] == 1);
}

/* One lock for the whole process, since HDF5 keeps global state. */
void grid_lock(void);
void grid_unlock(void);

const char *grid_type_code(const char *name);

/* Sets the type from a NumPy code such as "f8" or "c16". False if there is no such type. */
bool grid_set_type(Grid *grid, const char *code, bool swapped);

/* Sets the shape and size, after the type. Reads `shape` only if `rank` is within the limit. */
int grid_set_shape(Grid *grid, int rank, const int64_t *shape, starling_error *error);

/* `axes` is "row_axes", or 0 for its default. */
int grid_rows(Grid *grid, int axes, GridRows *rows, starling_error *error);

/* The first axis that is longer than 1, or else the last. */
int grid_long_axis(const Grid *grid);

int grid_prepare(Grid *grid, starling_error *error);
void grid_release(Grid *grid);

/* Whether grid_hold must come before grid_read. No other thread may use the grid while it runs. */
bool grid_wants_holding(const GridRows *rows);
int grid_hold(const GridRows *rows, starling_error *error);
void grid_drop(Grid *grid);

/* Stored bytes, counted from the first number. Thread safe unless the grid is sequential. */
int grid_fetch(const Grid *grid, int64_t start, int64_t length, void *destination,
               starling_error *error);

/* As dataset_read, for a range that is within the array. */
int grid_read(const GridRows *rows, Precision precision, int64_t first, int64_t count,
              void *destination, starling_error *error);

/* Fails for a number in `row` that float32 cannot hold. */
int grid_refuse_size(const Grid *grid, int64_t row, double value, starling_error *error);

/* Rows to be filled in one pass over the storage. */
typedef struct Sweep {
    const GridRows *rows;
    int64_t first, count;
    char *destination; /* NULL only to check the file */
    bool as_stored;    /* or else converted to `precision` */
    Precision precision;
    int threads;
} Sweep;

/* Thread safe unless the grid is sequential. */
int grid_sweep(const Sweep *sweep, starling_error *error);

#endif
