/* The table of job keys. It drives the checks and the reference. */
#ifndef STARLING_JOB_KEYS_H
#define STARLING_JOB_KEYS_H

#include "base/json.h"

enum {
    KEY_NUMBER = 1,
    KEY_WHOLE = 2,
    KEY_TEXT = 4,
    KEY_FLAG = 8,
    KEY_LIST = 16,
    KEY_OBJECT = 32,
    KEY_REQUIRED = 64
};

typedef struct Key {
    /* "[]" is any item of a list, and "NAME" any member of an object. */
    const char *path;
    int kinds;
    const char *meaning; /* NULL to leave it out of the reference */
    double least, most;  /* both 0 for any number */
    const char *choices; /* words with a space between */
    const char *like;    /* the key whose members an object has here too, or NULL */
} Key;

/* Ends with a NULL path. */
extern const Key KEYS[];

/* The keys at the top of a job that its use cannot do without. */
enum { NEEDS_VARIABLES = 1, NEEDS_COST = 2 };

/* Checks every key, kind, range and length in a job, and that it has the keys in `needs`. */
int keys_check(const cJSON *root, int needs, starling_error *error);

/* The most items of the list or members of the object at a key's path; 0 for any number. A list of
 * plain numbers is one item. */
int keys_most_items(const char *path);

#endif
