/* Adapts a user's C so that one text compiles as C and as NVRTC's C++, with its lines unchanged:
 *
 * - Files included with quotes are put in place, so the text is all that the cache must compare.
 *   Standard headers are dropped: NVRTC has none, and cost.h stands in for them.
 * - In a float32 job a literal such as 0.5 becomes a float, since it would otherwise pull its whole
 *   expression into double. A function or declaration that mentions `double` is left as it is.
 * - A table's name becomes its macro, except where it names a member or a function.
 * - VAR(name) becomes that variable's place in `x`, unless the user has a VAR of their own.
 * - starling/random.h is put in place too. After it, DRAW becomes the number of the draw.
 * - A name that only C++ reserves gains an underscore.
 * - A function or macro of the user's replaces a macro of cost.h with the same name.
 *
 * A kernel is C++ already, so its literals and words stay. */
#ifndef STARLING_COMPILE_COST_FILE_COST_FILE_H
#define STARLING_COMPILE_COST_FILE_COST_FILE_H

#include "base/text.h"
#include "compile/cost_file/tokens.h"
#include "compile/fields.h"
#include "model/cost.h"

/* The user's files of one job, as they are being added. The caller sets the pointers. */
typedef struct CostFile {
    const Cost *cost;
    Precision precision;
    Fields *fields; /* gains each column that is named after -> or . */
    Text *code;
    Text *paths;    /* gains that of each file, ending in a NUL */
    Text *includes; /* while CUDA C++ is read; gains its system headers. NULL for C */
    Text *hashes;   /* gains a uint64_t for the bytes of each file */
    Text functions; /* the names of those declared at file scope, as token_in wants them */
    Text once;      /* the paths, each ending in a NUL, that said #pragma once */
    Text rows;      /* the names that have been declared as a Row, in the form of `functions` */
    Text takers;    /* the functions that have a parameter `*x`, in that form too */
    int mentions_of_prepare;
    bool has_random;   /* they include starling/random.h */
    bool reads_draw;   /* from the point, which must have room for it */
    bool has_own_var;  /* the files define VAR */
    bool mixes_groups; /* a row may read a variable's value for another group than its own */
} CostFile;

/* Reads the file at `path`, and appends it with the files that it includes to `file->code`. */
int cost_file_add(CostFile *file, const char *path, starling_error *error);

/* As cost_file_add, for `text` that is not on disk. `name` is what messages call it. */
int cost_file_add_text(CostFile *file, const char *name, const char *text, starling_error *error);

/* Whether the files added so far declare `function` at file scope. */
bool cost_file_defines(const CostFile *file, const char *function);

/* Frees what `file` owns, and not the texts that it points to. */
void cost_file_free(CostFile *file);

/* Whether C, C++ or cost.h has a use for the name, so that a cost file cannot have it. */
bool cost_file_reserves(const char *name);

/* Adds `path` and the hash of its `content` to those that identify the cost. */
void cost_file_record(CostFile *file, const char *path, const Text *content);

/* A declaration, function or directive at file scope. */
typedef struct Declaration {
    Token first;
    const char *end;
} Declaration;

/* If `*token` is DRAW or begins VAR(name), appends its code, and moves `*token` to its end.
 * `*is_taken` says so. */
int variable_names_replace(CostFile *file, Declaration declaration, Token *token, bool *is_taken,
                           starling_error *error);

/* Sets the file's `mixes_groups` if the declaration may read any coordinate of `x` that is per
 * group, other than through VAR(). */
void variable_names_check_point(CostFile *file, Declaration declaration);

/* Fails if the file-scope declaration from `token` to `end` is one of the cost's functions and has
 * a literal index past the end of its point. `*fault` is then that index in the text. */
int subscripts_check(const Cost *cost, Token token, const char *end, const char **fault,
                     starling_error *error);

#endif
