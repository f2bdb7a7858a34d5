/* Strict reading and exact writing of JSON, on cJSON. */
#ifndef STARLING_BASE_JSON_H
#define STARLING_BASE_JSON_H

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

/* Adds to an object, or with `key` NULL to a list, and takes over `item`. The parent and the item
 * may be NULL for lack of memory. A failure gives NULL and leaves a mark that json_is_whole finds
 * from above, so one check at the end is enough. json_finish makes it. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *item);
bool json_is_whole(const cJSON *node);

/* The same for each kind. A number reads back exactly; one that is not finite becomes null. */
cJSON *json_add_object(cJSON *parent, const char *key);
cJSON *json_add_list(cJSON *parent, const char *key);
void json_add_text(cJSON *parent, const char *key, const char *text);
void json_add_flag(cJSON *parent, const char *key, bool value);
void json_add_number(cJSON *parent, const char *key, double value);
void json_add_numbers(cJSON *parent, const char *key, const double *values, int64_t count);
void json_add_lines(cJSON *parent, const char *key, const char *lines);
cJSON *json_append_object(cJSON *list);

/* Adds a copy of `node`, which may be NULL. Its numbers print exactly, which those that cJSON has
 * parsed do not. */
void json_add_copy(cJSON *parent, const char *key, const cJSON *node);

/* The same for equal values, whatever the order of an object's keys. Members named `ignored` and
 * absent nodes count for nothing. */
uint64_t json_hash(const cJSON *node, const char *ignored);

/* "nan", "inf" or "-inf". */
const char *json_nonfinite_word(double value);

/* Adds a string with its quotes to JSON that is written by hand. */
void json_quote(Text *text, const char *string);

/* Prints `root` as UTF-8 that json_parse accepts, and deletes it. Free the text with starling_free.
 */
int json_finish(cJSON *root, char **text, starling_error *error);

#endif
