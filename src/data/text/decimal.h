/* The text of one cell as a number, rounded exactly as strtod would. Locale independent. */
#ifndef STARLING_DATA_TEXT_DECIMAL_H
#define STARLING_DATA_TEXT_DECIMAL_H

#include <stdbool.h>

enum { LONGEST_NUMBER = 1100 }; /* any double written out in full */

/* What the way a number is written says about the table's decimal mark. */
typedef enum Spelling {
    SPELLING_WHOLE,         /* 12 or 1e5: nothing */
    SPELLING_POINT,         /* 1.5 */
    SPELLING_COMMA,         /* 1,5 */
    SPELLING_GROUPED_POINT, /* 1,234.5 or 1,234,567 */
    SPELLING_GROUPED_COMMA, /* 1.234,5 or 1.234.567 */
    SPELLING_MAYBE_POINT,   /* 1.234 */
    SPELLING_MAYBE_COMMA,   /* 1,234 */
    SPELLING_NONE           /* not a number */
} Spelling;

/* Parses all of the text from `start` to `end` into `*value`. A number such as 1,234 is read as
 * thousands if the decimal `mark` is the other mark, and as a fraction if it is the same or 0. A
 * number beyond the range of a double becomes infinite. */
Spelling decimal_parse(const char *start, const char *end, char mark, double *value);

/* As decimal_parse, but faster, for a plain number at `*text`, which it moves past: a sign, digits
 * with at most one mark that is not the `delimiter`, and an exponent. */
Spelling decimal_scan(const char **text, const char *end, char delimiter, char mark, double *value);

/* If the text from `start` to `end` is a whole number under either decimal mark, as 1,234,567
 * and 12.0 are, writes its sign and digits to `digits`, which has room for LONGEST_NUMBER and a
 * NUL. */
bool decimal_whole_digits(const char *start, const char *end, char *digits);

#endif
