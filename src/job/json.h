/* Strict reading and exact writing of JSON, on cJSON. */
#ifndef STARLING_JOB_JSON_H
#define STARLING_JOB_JSON_H

#include "base/text.h"

#include <cJSON.h>

/* Refuses what cJSON would let through or misread. A message starts with the line and column. */
int json_parse(const char *text, cJSON **root, starling_error *error);

/* The member at a dotted path of plain keys, or NULL. `node` may be NULL. */
const cJSON *json_at(const cJSON *node, const char *path);

/* These three expect a value that the table of keys has checked. */
double json_number(const cJSON *node, const char *path, double otherwise);
bool json_flag(const cJSON *node, const char *path, bool otherwise);
const char *json_string(const cJSON *node, const char *path);

/* The place of a key's text among the names, which end with NULL; 0 if the key is absent. */
int json_choice(const cJSON *node, const char *path, const char *const *names);

/* Adds to an object, or with `key` NULL to a list. A number reads back exactly; one that is not
 * finite becomes null. */
void json_add_number(cJSON *parent, const char *key, double value);
void json_add_numbers(cJSON *parent, const char *key, const double *values, int64_t count);
void json_add_lines(cJSON *parent, const char *key, const char *lines);
cJSON *json_append_object(cJSON *list);

/* The same for equal values, whatever the order of an object's keys. Members named `ignored` and
 * absent nodes count for nothing. */
uint64_t json_hash(const cJSON *node, const char *ignored);

/* "nan", "inf" or "-inf". */
const char *json_nonfinite_word(double value);

/* Adds a string with its quotes to JSON that is written by hand. */
void json_quote(Text *text, const char *string);

/* Prints and deletes `root`. Free the text with starling_free. */
int json_finish(cJSON *root, char **text, starling_error *error);

#endif
