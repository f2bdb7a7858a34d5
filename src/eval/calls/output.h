/* What a call of a command has printed. */
#ifndef STARLING_EVAL_CALLS_OUTPUT_H
#define STARLING_EVAL_CALLS_OUTPUT_H

#include "base/text.h"

/* Reads the `count` numbers with which `printed` ends, and cuts it up. False if it ends otherwise.
 *
 * Spaces and = divide words. A number may be in brackets, follow "name:", have a comma or a
 * semicolon after it, or have Fortran's D for its E. Commas alone divide numbers only if one word
 * has them all, since 1,5 may be one number. */
bool output_read_numbers(char *printed, int count, double *values);

/* Appends the last few lines of `printed` to `text` as one, in quotes. */
void output_quote(const char *printed, Text *text);

#endif
