/* Just enough of C's tokens to adapt a cost file. */
#ifndef STARLING_COMPILE_COST_FILE_TOKENS_H
#define STARLING_COMPILE_COST_FILE_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_SPACE, /* blanks, comments and continued lines */
    TOKEN_NEWLINE,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_QUOTED,
    TOKEN_SYMBOL
} TokenKind;

typedef struct Token {
    TokenKind kind;
    const char *start;
    size_t length;
} Token;

/* The token at `cursor`, in text that ends with a NUL. */
Token token_at(const char *cursor);

/* The token that follows `token`, which may be a space. */
Token token_after(Token token);

/* The next token after `token` that is not a space or a comment. Newlines are skipped too, unless
 * `in_line`. */
Token token_next_code(Token token, bool in_line);

/* Whether `a` and `b` are spelt alike. */
bool token_equals(Token a, Token b);

/* Whether `token` is spelt as `text`. */
bool token_is(Token token, const char *text);

/* Whether the token is one of the words in `list`, each of which has a space on both sides. */
bool token_in(Token token, const char *list);

#endif
