/* An index from names to numbers, so that work on many names is not quadratic. Start from {0}. It
 * borrows the strings. A failed allocation sets `failed`, so one check at the end is enough. */
#ifndef STARLING_BASE_NAMES_H
#define STARLING_BASE_NAMES_H

#include "base/error.h"

#include <stdbool.h>

typedef struct Names {
    void *tree;
    bool failed;
} Names;

/* Adds `name` with `number` and returns -1. If the name is there already, returns the number that
 * it has. */
int names_add(Names *names, const char *name, int number);

/* The number of `name`, or -1. */
int names_find(const Names *names, const char *name);

/* Frees the index. Returns `status`, or if that is 0 reports an allocation that failed. */
int names_close(Names *names, int status, starling_error *error);

#endif
