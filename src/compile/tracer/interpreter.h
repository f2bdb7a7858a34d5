/* What the tracer's own files share.
 *
 * The tracer interprets C straight from its lexemes. A number is a node of the tape, which is a
 * constant as long as it depends on no variable and no data. Both sides of a branch that is not
 * known are run, and the values that they leave are joined by selections. Code that is not reached
 * is still parsed, for its types and its end, but has no effect. */
#ifndef STARLING_COMPILE_TRACER_INTERPRETER_H
#define STARLING_COMPILE_TRACER_INTERPRETER_H

#include "compile/analysis/symbols.h"
#include "compile/tracer/tracer.h"

#include <setjmp.h>

typedef enum CKind { C_VOID, C_SCALAR, C_POINTER, C_ARRAY, C_STRUCT, C_FUNCTION } CKind;

typedef struct CType CType;

typedef struct CMember {
    Token name;
    CType *type;
    int64_t offset; /* in cells */
    struct CMember *next;
} CMember;

struct CType {
    CKind kind;
    Scalar scalar;
    CType *target;  /* what it points to, holds or returns */
    CType *pointer; /* to it, once there is one */
    int64_t length; /* of an array; 0 if that is left to its initial value */
    int64_t cells, bytes, alignment;
    CMember *members;
    const Lexeme *parameters; /* of a function */
};

/* Memory is counted in cells, each of which holds one number or one pointer. */
typedef struct Cell {
    int node; /* the number, or the pointer's offset from `first` as a long; none if it is unset */
    /* A pointer's object. A function's is minus the place of its parameters among the lexemes. */
    int64_t first, length;
} Cell;

/* The stack has the addresses below this, and the tape's arrays those from it on. */
#define FIRST_EXTERNAL (INT64_C(1) << 40)

typedef struct CValue {
    CType *type;
    Cell cell;
    bool is_place; /* the cell is its address. A struct or an array is always a place */
} CValue;

/* What a name stands for. */
typedef struct CName {
    CValue value;
    bool is_type;
} CName;

/* A way through the code, with the stack as it stands there. */
typedef struct Path {
    int condition;
    int snapshot; /* from 1, in Tracer.snapshots; 0 while the stack itself is that state */
} Path;

typedef struct Snapshot {
    Cell *cells;
    int64_t capacity;
    bool is_in_use;
} Snapshot;

/* Where paths meet again: after a branch, a turn, a loop, a switch or a call. */
typedef struct Join {
    Path waiting;
    int entry;         /* the condition at its start */
    int64_t size;      /* of the stack there */
    int level, exited; /* its depth, and Tracer.exited at its start */
    int condition;     /* of a branch */
    struct Join *outer_branch;
} Join;

typedef struct Switch Switch;

/* Where `break`, `continue`, `case` and `return` lead. */
typedef struct Frame {
    Join *after_loop, *after_turn, *after_call;
    Switch *cases;
    CValue result;
    int depth; /* of calls, which is the space of the local names */
} Frame;

typedef struct Tracer {
    const TraceableCode *traceable;
    const Lexeme *at, *end;
    const Lexeme *statement; /* the latest in the cost's own code */
    Tape *tape;
    Text *obstacle;
    jmp_buf stop;
    int64_t work;
    int nesting;

    Allocations memory;
    char *spare; /* within the latest of those allocations */
    size_t spare_bytes;
    CType scalars[SCALARS], nothing, *real;
    Symbols names, tags; /* of CName */
    Frame frame;

    Cell *stack;
    int64_t size, capacity;
    int64_t constant_size; /* of the part that holds the file's own variables */
    int64_t array_starts[2 + STARLING_MOST_COLUMNS + MOST_TABLES + 1];

    int condition, never, always; /* nodes. The first says when the present code is reached */
    int level, exited;            /* joins that are open; the outermost that a path has left for */
    Join *branch;                 /* the innermost whose condition is not known */
    Snapshot *snapshots;
    int64_t snapshot_count, snapshot_capacity;
} Tracer;

/* ---- tracer.c ---- */

/* Ends the trace, with the reason. It does not return, so callers hold nothing of their own. */
_Noreturn void tracer_stop(Tracer *tracer, const char *format, ...) PRINTF_LIKE(2);

/* Ends the trace for lack of memory, unless `has_memory`. */
void tracer_need(Tracer *tracer, bool has_memory);

/* Counts some `work`, in units of about a statement, and ends a trace that grows too long. */
void tracer_count(Tracer *tracer, int64_t work);

/* Goes one level deeper into the syntax, which the caller undoes. */
void tracer_descend(Tracer *tracer);

/* Zeroed memory that lasts until the trace ends. */
void *tracer_allocate(Tracer *tracer, size_t bytes);

/* The token `ahead` places after the present one. */
static inline Token token_ahead(const Tracer *tracer, int ahead)
{
    return tracer->end - tracer->at > ahead ? tracer->at[ahead].token : (Token){TOKEN_END, "", 0};
}

static inline bool is_at(const Tracer *tracer, const char *text)
{
    const Token token = token_ahead(tracer, 0);
    return token.length == strlen(text) && memcmp(token.start, text, strlen(text)) == 0;
}

/* Moves past the present token if it is `text`, and says whether it was. */
static inline bool accept(Tracer *tracer, const char *text)
{
    const bool matches = is_at(tracer, text);
    tracer->at += matches;
    return matches;
}

/* Ends the trace at a token that it does not understand. */
_Noreturn void tracer_refuse(Tracer *tracer);

static inline void expect(Tracer *tracer, const char *text)
{
    if (!accept(tracer, text))
        tracer_refuse(tracer);
}

/* Moves past the bracket that closes the one just before the present token. */
void skip_brackets(Tracer *tracer);

static inline bool is_reached(const Tracer *tracer)
{
    return tracer->condition != tracer->never;
}

/* ---- types.c ---- */

void types_start(Tracer *tracer, Precision precision);
CType *pointer_to(Tracer *tracer, CType *type);
CType *array_of(Tracer *tracer, CType *type, int64_t length);

/* The local or else the global meaning of `name`, or NULL. */
const CName *find_name(const Tracer *tracer, Token name);
void declare_name(Tracer *tracer, Token name, CName meaning);

/* Whether a type or a declaration starts `ahead` places after the present token. */
bool is_at_type(const Tracer *tracer, int ahead);

/* Reads what comes before the names in a declaration. */
CType *read_specifiers(Tracer *tracer, bool *is_typedef);

/* Reads the rest of a type, and its `name`, which is left as it is if there is none. */
CType *read_declarator(Tracer *tracer, CType *type, Token *name);

/* Reads both, as in a cast. */
CType *read_type(Tracer *tracer, Token *name);

/* The member or element of `whole` that has the cell at `*offset`, which becomes relative to it. */
CType *part_at(Tracer *tracer, CType *whole, int64_t *offset);

/* The same, down to a number or a pointer. */
CType *cell_type(Tracer *tracer, CType *whole, int64_t offset);

/* Reads the name of a member of `whole`. */
const CMember *read_member(Tracer *tracer, const CType *whole);

/* A constant of the type that offsets and indices have. */
static inline int long_node(Tracer *tracer, int64_t value)
{
    return tape_integer(tracer->tape, SCALAR_LONG, value);
}

/* ---- memory.c ---- */

static inline CValue number_value(Tracer *tracer, Scalar type, int node)
{
    return (CValue){&tracer->scalars[type], .cell = {.node = node}};
}

/* A place on top of the stack, which is unset. */
CValue push_place(Tracer *tracer, CType *type);

/* The place of `type` that lies `offset` cells on from `place`. The offset is a long's node. */
CValue place_after(Tracer *tracer, CValue place, int offset, CType *type);

/* The same for a constant offset. */
CValue part_of(Tracer *tracer, CValue place, int64_t offset, CType *type);

/* The value in a place. An array or a function gives a pointer, and a struct stays a place. */
CValue value_of(Tracer *tracer, CValue value);

/* That value, converted to `type`. */
CValue convert(Tracer *tracer, CValue value, CType *type);

/* Converts `value` and stores it. Returns it as converted. */
CValue assign(Tracer *tracer, CValue place, CValue value);

/* ---- paths.c ---- */

/* Starts code that paths may leave early. Each path that is to go on after it calls join_leave_for,
 * but for the one that reaches join_end. */
void join_begin(Tracer *tracer, Join *join);
void join_leave_for(Tracer *tracer, Join *join);
void join_end(Tracer *tracer, Join *join);

/* These three go before, between and after the two sides of a branch. */
void branch_begin(Tracer *tracer, Join *branch, int condition);
void branch_switch_sides(Tracer *tracer, Join *branch);
void branch_end(Tracer *tracer, Join *branch);

/* Call this before a store to the stack at `address`. */
void branches_prepare_store(Tracer *tracer, int64_t address);

/* Makes `path` a copy of the present one, with `size` cells of the stack. */
void path_save(Tracer *tracer, Path *path, int64_t size);

/* Joins a saved `path` to the present one. */
void path_resume(Tracer *tracer, Path path, int64_t size);
void path_release(Tracer *tracer, Path *path);

/* `chosen` if the condition holds, and else `other`. */
Cell cell_select(Tracer *tracer, int condition, Cell chosen, Cell other);

/* ---- operators.c ---- */

/* The type that C's usual conversions give two numbers. */
Scalar common_scalar(Tracer *tracer, CValue a, CValue b);

/* The node of `value` as a number of `type`. */
int node_as(Tracer *tracer, CValue value, Scalar type);

/* The condition that `value` is not zero. */
int truth_of(Tracer *tracer, CValue value);

/* The result of a binary operator that does not branch. OP_DIVIDE is for integers too. */
CValue operate(Tracer *tracer, Opcode opcode, CValue a, CValue b);

/* ---- expressions.c ---- */

/* These run an expression: with commas, without, and one that must be a known integer. */
CValue run_expression(Tracer *tracer);
CValue run_assignment(Tracer *tracer);
int64_t run_constant(Tracer *tracer);

/* ---- initializers.c ---- */

/* Runs the initial value of an object of `type`, and returns its place. Unless `name` is NULL, it
 * is declared first. */
CValue run_initializer(Tracer *tracer, CType *type, const Token *name);

/* ---- statements.c ---- */

enum { MOST_CALL_ARGUMENTS = 64 };

/* Declares all that the file does. */
void run_file(Tracer *tracer);

CValue call_function(Tracer *tracer, CValue function, const CValue *arguments, int count);

/* ---- builtins.c ---- */

/* Calls one of the functions that Starling supplies. */
CValue call_builtin(Tracer *tracer, Token name, const CValue *arguments, int count);

#endif
