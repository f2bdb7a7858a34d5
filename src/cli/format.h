/* Quantities for people to read, and members of the library's JSON. */
#ifndef STARLING_CLI_FORMAT_H
#define STARLING_CLI_FORMAT_H

#include <cJSON.h>
#include <stdbool.h>

/* Returned by value, so that `.text` can be an argument of printf. NaN is always "-". */
typedef struct Formatted {
    char text[40];
} Formatted;

/* The shortest of 15 to 17 digits that reads back as `value`. */
Formatted format_exact(double value);

/* A time with a unit from "us" to "h". */
Formatted format_seconds(double seconds);

/* A size such as "1.5 GiB". */
Formatted format_bytes(double bytes);

/* A count such as "1.25M". */
Formatted format_count(double count);

/* Puts "?" in `text` for bytes that are not UTF-8, and for characters that could steer a terminal.
 * Newlines stay only if `keeps_lines`. */
void make_printable(char *text, bool keeps_lines);

/* The member `key` of `object`; NULL if either is absent. */
const cJSON *member(const cJSON *object, const char *key);

/* The first item of the list or object at `key`; NULL if there is none. */
const cJSON *first_of(const cJSON *object, const char *key);

/* The number at `key`; NaN if it is absent or null. */
double number_at(const cJSON *object, const char *key);

/* The string at `key`; "" if it is absent. */
const char *text_at(const cJSON *object, const char *key);

#endif
