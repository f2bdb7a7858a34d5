/* NumPy's .npy files. npy.c reads the header and npy_read.c the numbers. */
#ifndef STARLING_DATA_NPY_H
#define STARLING_DATA_NPY_H

#include "data/convert.h"
#include "data/input.h"

typedef struct Npy {
    const Input *input;
    Column column; /* without a name */
    int64_t rows;
    int64_t offset, bytes; /* of the numbers in the file */
    Stored stored;
    int parts;    /* numbers in an element: 2 if complex */
    bool fortran; /* the order in the file differs from C order */
    char *held;   /* the file's numbers, if npy_prepare keeps them in memory */
} Npy;

/* Reads the header and checks the file's length. `input` must outlive the array. */
int npy_open(const Input *input, Npy *npy, starling_error *error);

/* Loads an array whose rows are too scattered in the file to read one block at a time. */
int npy_prepare(Npy *npy, starling_error *error);
void npy_release(Npy *npy);

/* As dataset_read, for a range that is within the array. */
int npy_read(const Npy *npy, Precision precision, int64_t first, int64_t count, void *destination,
             starling_error *error);

#endif
