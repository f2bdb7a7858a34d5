/* An array as a file stores it, and its division into rows. grid.c describes and holds it, and
 * grid_read.c reads rows from it. */
#ifndef STARLING_DATA_GRID_H
#define STARLING_DATA_GRID_H

#include "data/convert.h"
#include "data/input.h"

enum { MOST_AXES = MOST_ROW_AXES + 1 };

typedef struct Grid Grid;

/* How a library gets at an array's bytes. Calls are made under grid_lock. Any may be NULL. */
typedef struct GridReader {
    /* Checks the array and makes it readable. Does nothing if that has been done. */
    int (*prepare)(Grid *grid, starling_error *error);
    /* Bytes in the order of storage, with the parts of a complex element side by side. */
    int (*read)(const Grid *grid, int64_t offset, int64_t length, void *destination,
                starling_error *error);
    void (*release)(Grid *grid);
} GridReader;

struct Grid {
    const Input *input;
    char *name;    /* in a file of named arrays; else NULL */
    char *label;   /* the file and that name, for messages */
    char *refusal; /* why the array cannot be used, or NULL */
    Element element;
    Stored stored;
    int parts; /* numbers in an element: 2 if complex */
    int rank;
    int64_t shape[MOST_AXES]; /* as its owner sees it */
    bool fortran;             /* the first axis varies fastest in storage */
    bool matlab;              /* so a vector has two axes */
    int64_t offset, bytes;    /* of the numbers */
    const GridReader *reader; /* NULL if the numbers lie plainly in the file */
    void *library, *handle;   /* the reader's: the open file and the open array */
    int64_t position;         /* the reader's: where the array is in the file */
    bool sequential;          /* the reader cannot go back, so the array must be held */
    bool slow_in_blocks;      /* so it is better held */
    char *held;               /* the numbers, while they are kept in memory */
};

/* A grid whose leading axes count the rows, in C order. */
typedef struct GridRows {
    Grid *grid;
    Column column; /* without a name */
    int64_t count;
    int axes;
    bool transposed; /* the order in storage differs from C order */
    bool scattered;  /* and neighbouring rows are not neighbours in storage */
} GridRows;

/* One lock for the whole process, since HDF5 and matio keep global state. */
void grid_lock(void);
void grid_unlock(void);

/* Sets the type from a NumPy code such as "f8" or "c16". False if there is no such type. */
bool grid_set_type(Grid *grid, const char *code, bool swapped);

/* Sets the shape and size, after the type. Reads `shape` only if `rank` is within the limit. */
int grid_set_shape(Grid *grid, int rank, const int64_t *shape, starling_error *error);

/* `axes` is "row_axes", or 0 for its default. */
int grid_rows(Grid *grid, int axes, GridRows *rows, starling_error *error);

/* Makes the rows readable, and loads the array if it cannot be read well a block at a time. */
int grid_prepare(const GridRows *rows, starling_error *error);
void grid_release(Grid *grid);

/* Stored bytes, counted from the first number. Thread safe. */
int grid_fetch(const Grid *grid, int64_t start, int64_t length, void *destination,
               starling_error *error);

/* As dataset_read, for a range that is within the array. */
int grid_read(const GridRows *rows, Precision precision, int64_t first, int64_t count,
              void *destination, starling_error *error);

#endif
