/* The words of a cost.command, and the arguments that they become for a point.
 *
 * {name} is a variable or a constant, {name[2]} an element, and {{name}} stands for itself in
 * single braces. A vector that is a whole word becomes an argument for each element, and within a
 * word is joined by commas. A word that names a file beside the job becomes that file's full path,
 * since a call runs in a folder of its own. */
#ifndef STARLING_EVAL_CALLS_ARGUMENTS_H
#define STARLING_EVAL_CALLS_ARGUMENTS_H

#include "base/text.h"
#include "model/cost.h"

typedef struct CommandWord {
    const char *text;
    bool is_path;   /* of a file that all the calls share. It has no placeholders */
    uint64_t stamp; /* of that file, before the first call */
} CommandWord;

typedef struct CommandLine {
    const Cost *cost;
    const char *folder; /* the job's, in full */
    CommandWord *words; /* the first is the program's full path */
    int count;
} CommandLine;

/* Checks the cost's command and finds its program. `folder` is the job's. The line takes its memory
 * from `memory`, and appends a line to `warnings` if some variable is never passed. */
int command_line_open(CommandLine *line, const Cost *cost, const char *folder, Allocations *memory,
                      Text *warnings, starling_error *error);

/* Appends the arguments for `point`, each of which ends in a NUL. */
void command_line_write(const CommandLine *line, const double *point, Text *arguments);

/* Appends a line to `warnings` for each shared file that has changed since the line was opened. */
void command_line_warn_of_changes(const CommandLine *line, Text *warnings);

#endif
