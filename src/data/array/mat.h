/* What mat.c, which describes the variables of a .mat file before v7.3, shares with mat_read.c. */
#ifndef STARLING_DATA_ARRAY_MAT_H
#define STARLING_DATA_ARRAY_MAT_H

#include "data/array/archive.h"

enum { MAT_HEADER_BYTES = 128, MAT_TAG_BYTES = 8, MAT_LONGEST_NAME = 4096 };

/* What a variable says of itself before its content. */
typedef struct MatHeading {
    int64_t stored_bytes; /* with its tag */
    bool is_compressed, is_complex;
    int kind; /* its class, as matio numbers them */
    int rank;
    int64_t shape[MOST_AXES];
    char name[MAT_LONGEST_NAME + 1];
} MatHeading;

/* The grid's `position` is that of its tag. */
extern const GridReader mat_reader;

/* Also checks that the file is as long as the variable's tag says. */
int mat_read_heading(const Input *input, int64_t position, MatHeading *heading,
                     starling_error *error);

#endif
