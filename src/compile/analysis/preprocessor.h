/* Expands the macros and conditions of a cost's generated code, so that it can be analysed with no
 * compiler at hand. The macros of cost.h are not known here, and stay as calls. */
#ifndef STARLING_COMPILE_ANALYSIS_PREPROCESSOR_H
#define STARLING_COMPILE_ANALYSIS_PREPROCESSOR_H

#include "compile/cost_file/tokens.h"
#include "model/cost.h"

/* Code with more tokens than this, or that nests deeper, is not analysed. */
enum { MOST_LEXEMES = 1 << 21, DEEPEST_ANALYSIS = 128 };

/* A token after preprocessing. An operator such as <<= is one. */
typedef struct Lexeme {
    Token token;
    /* The part of the code that it stands for: itself, or the outermost use of a macro. */
    const char *from, *to;
    const Constant *constant; /* of the job, if it is that constant's number; else NULL */
    bool is_final; /* it named a macro within that macro's own expansion, and is never expanded */
} Lexeme;

/* Start from {0}. */
typedef struct Lexemes {
    Lexeme *list;
    int64_t count, capacity;
} Lexemes;

/* A cost's code after preprocessing. Start from {0}. */
typedef struct Preprocessed {
    Lexemes lexemes;
    bool is_too_large;     /* the lexemes are then not complete */
    bool replaces_interp1; /* the user defines that name */
    Allocations memory;    /* holds the text of pasted tokens */
} Preprocessed;

/* Appends the lexemes of `prelude` and then those of `code`, which must both outlast them. Free the
 * result even if this fails. */
int preprocess(const char *prelude, const char *code, const Cost *cost, Preprocessed *result,
               starling_error *error);

/* Frees what `preprocessed` holds. */
void preprocessed_free(Preprocessed *preprocessed);

#endif
