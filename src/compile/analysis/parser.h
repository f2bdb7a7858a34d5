/* Works out the types in a cost file, to find its operations on integers whose results are used as
 * reals. It reads C and simple C++, and refuses nothing: that is for the compiler. What it does not
 * understand has an unknown type, about which it concludes nothing. */
#ifndef STARLING_COMPILE_ANALYSIS_PARSER_H
#define STARLING_COMPILE_ANALYSIS_PARSER_H

#include "compile/analysis/preprocessor.h"
#include "compile/analysis/symbols.h"
#include "compile/source.h"

typedef enum TypeKind { TYPE_UNKNOWN, TYPE_INTEGER, TYPE_REAL, TYPE_STRUCT } TypeKind;

typedef struct Type {
    TypeKind kind;
    int depth;        /* the levels of pointers and arrays around that */
    int bits;         /* of an integer */
    bool is_unsigned; /* the same */
    int members;      /* of a struct: the space of their names */
    bool is_all_real; /* the same: every member is */
} Type;

/* Operations, as a chain of numbers from 1 in the parser's list. 0 for none. */
typedef struct Chain {
    int first, last;
} Chain;

/* What is known of an expression. All but the type is about integers. */
typedef struct Operand {
    Type type;
    bool is_known;      /* it is `number` */
    double number;      /* or else an estimate of its largest magnitude; 0 to go by the type */
    bool is_data;       /* it comes from a column or a table */
    bool is_literal;    /* it is a number as written, and no constant of the job */
    bool is_meant_real; /* it has a part that the job wrote as a real, such as 2.0 */
    uint64_t sources;   /* the data_bit of each column and table that its value is made from */
    Chain open;         /* the operations in it that matter if it is used as a real */
} Operand;

/* What an operation on integers needs if its result is used as a real. */
typedef enum Remedy {
    REMEDY_WARNING, /* a division that drops its remainder */
    REMEDY_REAL,    /* it has a constant that is meant as a real, and is to be done in `real` */
    REMEDY_LONG     /* the same, where 64 bits are enough to keep it from overflowing */
} Remedy;

typedef struct IntegerOperation {
    const Lexeme *sign;
    Remedy remedy;
    bool is_used_as_real;
    int next; /* in its Chain */
} IntegerOperation;

/* What a name has been declared as. */
typedef struct Declared {
    Operand operand; /* of a function, its result */
    bool is_type, is_function;
    uint64_t real_parameters; /* a bit for each of a function's first 64 */
} Declared;

/* The spaces of CParser.names. Those of CParser.members are numbered from 1. */
enum { ORDINARY_NAMES, STRUCT_TAGS };

typedef struct CParser {
    const Lexeme *at, *end;
    Symbols names, members; /* of Declared */
    int struct_count, depth;
    Type returned;     /* by the present function */
    bool is_condition; /* of an #if, where a name is 0 */
    bool is_too_deep, failed;
    int data_count;          /* the columns and tables that have been declared */
    uint64_t converted_data; /* the sources of all that may have become a real */
    const char *users_code;  /* where that starts in the text; earlier conversions are exact */
    IntegerOperation *operations;
    int64_t operation_count, operation_capacity;
} CParser;

/* Starts a parser on `lexemes`, which it borrows. */
CParser c_parser_on(const Lexemes *lexemes);

/* Frees what the parser holds. */
void c_parser_free(CParser *parser);

/* Parses all the lexemes as a file, which fills the parser's operations. */
void parse_file(CParser *parser);

/* Whether `lexemes`, the expanded condition of an #if, hold. */
bool parse_condition(const Lexemes *lexemes);

/* ---- Shared by the parser's own files ---- */

/* The token `ahead` places after the present one. */
static inline Token peek(const CParser *parser, int ahead)
{
    return parser->end - parser->at > ahead ? parser->at[ahead].token : (Token){TOKEN_END, "", 0};
}

/* Moves past the present token if it is `text`, and says whether it was. */
static inline bool take(CParser *parser, const char *text)
{
    const bool matches = token_is(peek(parser, 0), text);
    if (matches)
        parser->at++;
    return matches;
}

/* Goes one level deeper, which the caller undoes. Too deep, it skips all that is left. */
static inline void descend(CParser *parser)
{
    if (++parser->depth <= DEEPEST_ANALYSIS)
        return;
    parser->is_too_deep = true;
    parser->at = parser->end;
}

static inline bool is_integer(Type type)
{
    return type.kind == TYPE_INTEGER && !type.depth;
}

static inline bool is_real(Type type)
{
    return type.kind == TYPE_REAL && !type.depth;
}

/* Parses an expression without commas. */
Operand parse_assignment(CParser *parser);

/* Parses expressions up to and including `closer`, and returns the last. */
Operand parse_until(CParser *parser, const char *closer);

/* Whether a type or a declaration starts `ahead` places after the present token. */
bool starts_type(const CParser *parser, int ahead);

/* Parses the type in a cast. */
Type parse_type_name(CParser *parser);

/* Parses the initial value of something of `type`: an expression, or a list in braces. */
Operand parse_initializer(CParser *parser, Type type);

/* Records that `operand` goes where it cannot be followed, and so may become a real. */
void operand_escape(CParser *parser, Operand operand);

/* Records that `operand` is converted to `type`. */
void operand_convert(CParser *parser, Operand operand, Type type);

/* The result of the binary operator `sign`. With `sign` NULL, of a choice between the two. */
Operand operands_combine(CParser *parser, const Lexeme *sign, Operand left, Operand right);

#endif
