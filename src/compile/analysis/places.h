/* From a position in a cost's generated code to the user's file and line. */
#ifndef STARLING_COMPILE_ANALYSIS_PLACES_H
#define STARLING_COMPILE_ANALYSIS_PLACES_H

#include "base/text.h"

/* A line of one of the cost's files. */
typedef struct Place {
    const char *file; /* as a #line directive has it, after the opening quote */
    long line;
} Place;

/* The place of `at` in `code`, by the #line directives before it. */
Place place_of(const char *code, const char *at);

/* Whether it is in a file, and not in code that was generated from the job. */
bool place_is_in_file(Place place);

/* Appends "file:line" to `text`. */
void place_add(Place place, Text *text);

#endif
