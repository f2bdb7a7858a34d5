/* What mat.c, which describes the variables of a .mat file before v7.3, shares with mat_read.c. */
#ifndef STARLING_DATA_MAT_H
#define STARLING_DATA_MAT_H

#include "data/archive.h"

enum { MAT_HEADER_BYTES = 128, MAT_TAG_BYTES = 8 };

/* What precedes each variable in the file, and each field of one. */
typedef struct MatTag {
    uint32_t type, bytes;
} MatTag;

/* The grid's `position` is that of its tag. */
extern const GridReader mat_reader;

/* Reads a variable's tag, and checks that the file is as long as that says. */
int mat_read_tag(const Input *input, int64_t position, MatTag *tag, starling_error *error);

int mat_refuse_damage(const char *label, starling_error *error);

#endif
