/* The command line, parsed. */
#ifndef STARLING_CLI_ARGUMENTS_H
#define STARLING_CLI_ARGUMENTS_H

#include <starling/starling.h>

#include <stdbool.h>

typedef enum Command {
    RUN,
    EVAL,
    CHECK,
    BENCH,
    INSPECT,
    INIT,
    REPORT,
    DEVICES,
    KEYS,
    SCHEMA,
    HELP,
    VERSION
} Command;

typedef struct Arguments {
    Command command;
    bool json, csv, quiet, compare, gradient;
    const char *file, *output; /* words of the command line, or NULL */
    int64_t point_count;       /* to compare; 0 if it was not given */
    starling_job *job;         /* with the flags applied */
    double *point;
    int64_t dimension;
} Arguments;

/* What --help prints. */
extern const char USAGE[];

/* Sets `error` for a failed allocation, and returns its status. */
static inline int no_memory(starling_error *error)
{
    *error = (starling_error){STARLING_NO_RESOURCE, "out of host memory"};
    return error->status;
}

/* Parses main's `count` and `words`, and reads the job if the command has one. Call arguments_free
 * even if this fails. */
int arguments_read(int count, char **words, Arguments *arguments, starling_error *error);

/* Frees the job and the point. */
void arguments_free(Arguments *arguments);

#endif
