/* Shared by the two halves of the expression parser: the grammar, and the meaning of names. */
#ifndef STARLING_COMPILE_EXPRESSION_PARSER_H
#define STARLING_COMPILE_EXPRESSION_PARSER_H

#include "compile/expression/expression.h"

/* Each value becomes a statement of its own, so nesting costs the compiler nothing. */
typedef struct Value {
    int id;         /* it is v<id> in the C */
    bool is_double; /* in a constraint, or a wide integer in a condition, which float32 could not
                       tell apart */
    bool is_known;
    double known;
} Value;

typedef struct Parser {
    const char *text, *cursor;
    const Scope *scope;
    Text *code;
    int values, depth;
    starling_error *error;
    const char *wide_number;     /* where a condition has a whole number over 2^24 */
    const char *narrowed_column; /* one that loses digits on its way to float32 */
    bool reads_totals;
} Parser;

/* Fails with the formatted message, and the expression with a mark under `where`. */
int parser_fail(const Parser *parser, const char *where, const char *format, ...) PRINTF_LIKE(3);

/* Skips spaces, and then `symbol` if it is next. Returns whether it was. "" only skips the
 * spaces. */
bool parser_accept(Parser *parser, const char *symbol);

/* Starts the statement of a new value. The caller adds its right side and ";\n". */
Value parser_declare(Parser *parser, bool is_double);

/* Declares `*value` as the constant `number`. Fails, with the mark at `where`, if the precision
 * cannot hold it. */
int parser_number(Parser *parser, double number, const char *where, Value *value);

/* Ends the statement of an element of `column`. If that is complex, it reads the .re or .im that
 * must follow `name`. */
int parser_end_value(Parser *parser, const Column *column, const char *name);

/* Declares `*value` as the variable, constant, total, table or column `name`, which was read at
 * `where`. It also reads what follows the name, such as [2] or .re. */
int parser_name(Parser *parser, const char *name, const char *where, Value *value);

#endif
