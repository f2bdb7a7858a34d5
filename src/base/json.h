/* Strict reading and exact writing of JSON, on cJSON. */
#ifndef STARLING_BASE_JSON_H
#define STARLING_BASE_JSON_H

#include "base/text.h"

#include <cJSON.h>

/* Parses `text` into `*root`, which the caller deletes. It refuses what cJSON would let through or
 * misread, in a message that starts with the line and column. */
int json_parse(const char *text, cJSON **root, starling_error *error);

/* Whether a number from json_parse, or a duplicate of one, has a point or an exponent. */
bool json_is_written_as_real(const cJSON *number);

/* What such a number, as it was written, has more than its double, if it fits in 64 bits. */
int json_excess(const cJSON *number);

/* The member at a dotted path of plain keys, or NULL. `node` may be NULL. */
const cJSON *json_at(const cJSON *node, const char *path);

/* The number at `path`, or `otherwise` if it is absent. Like the next three, it does not check the
 * value's type: call it after the table of keys has. */
double json_number(const cJSON *node, const char *path, double otherwise);

/* The boolean at `path`, or `otherwise` if it is absent. */
bool json_flag(const cJSON *node, const char *path, bool otherwise);

/* The string at `path`, which `node` owns, or NULL if there is none. */
const char *json_string(const cJSON *node, const char *path);

/* The index in `names`, which end with NULL, of the string at `path`; 0 if it is absent. */
int json_choice(const cJSON *node, const char *path, const char *const *names);

/* Adds `item` to the object `parent` under `key`, or with `key` NULL to the list `parent`, and
 * returns it. It takes over `item`. Either may be NULL for lack of memory. A failure returns NULL
 * and is recorded in `parent`, so callers need not check each addition: json_finish checks them
 * all. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *item);

/* Whether `node` exists and every addition to it and its descendants succeeded. */
bool json_is_whole(const cJSON *node);

/* As json_add, for a new empty object, which it returns. */
cJSON *json_add_object(cJSON *parent, const char *key);

/* As json_add, for a new empty list, which it returns. */
cJSON *json_add_list(cJSON *parent, const char *key);

/* As json_add, for a copy of the string `text`. */
void json_add_text(cJSON *parent, const char *key, const char *text);

/* As json_add, for true or false. */
void json_add_flag(cJSON *parent, const char *key, bool value);

/* As json_add, for a number that reads back exactly. A `value` that is not finite becomes null. */
void json_add_number(cJSON *parent, const char *key, double value);

/* As json_add, for a list of `count` such numbers. */
void json_add_numbers(cJSON *parent, const char *key, const double *values, int64_t count);

/* As json_add, for a list with a string for each line of `lines`, made safe to print. */
void json_add_lines(cJSON *parent, const char *key, const char *lines);

/* Adds a new empty object to the end of `list`, and returns it. */
cJSON *json_append_object(cJSON *list);

/* Adds a copy of `node`, which may be NULL. Its numbers print exactly, which those that cJSON has
 * parsed do not. */
void json_add_copy(cJSON *parent, const char *key, const cJSON *node);

/* A hash of `node` that is the same for equal values, whatever the order of an object's keys.
 * Members named `ignored` are left out, and NULL gives 0. */
uint64_t json_hash(const cJSON *node, const char *ignored);

/* "nan", "inf" or "-inf", for a `value` that JSON has no number for. */
const char *json_nonfinite_word(double value);

/* Appends `string` to `text` in quotes and with escapes, for JSON that is laid out by hand. */
void json_quote(Text *text, const char *string);

/* Prints `root` into `*text` as UTF-8 that json_parse accepts, and deletes it. Fails if any
 * addition did. Free the text with starling_free. */
int json_finish(cJSON *root, char **text, starling_error *error);

#endif
