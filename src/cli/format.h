/* Quantities for people to read, and members of the library's JSON. */
#ifndef STARLING_CLI_FORMAT_H
#define STARLING_CLI_FORMAT_H

#include <cJSON.h>
#include <stdbool.h>

typedef struct Formatted {
    char text[40];
} Formatted;

/* Each gives "-" for NaN. */
Formatted format_exact(double value); /* the shortest that reads back the same */
Formatted format_seconds(double seconds);
Formatted format_bytes(double bytes);
Formatted format_count(double count); /* such as 1.25M */

/* Puts "?" for bytes that are not UTF-8, and for characters that could steer a terminal. */
void make_printable(char *text, bool keeps_lines);

const cJSON *member(const cJSON *object, const char *key);
const cJSON *first_of(const cJSON *object, const char *key); /* of a list; NULL if absent */
double number_at(const cJSON *object, const char *key);      /* NaN if absent or null */
const char *text_at(const cJSON *object, const char *key);   /* "" if absent */

#endif
