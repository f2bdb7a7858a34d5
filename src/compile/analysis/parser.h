/* Works out the types in a cost file, to find its operations on integers whose results are used as
 * reals. It reads C and simple C++, and refuses nothing: that is for the compiler. What it does not
 * understand has an unknown type, about which it concludes nothing. */
#ifndef STARLING_COMPILE_ANALYSIS_PARSER_H
#define STARLING_COMPILE_ANALYSIS_PARSER_H

#include "compile/analysis/preprocessor.h"
#include "compile/analysis/symbols.h"
#include "compile/source.h"

#include <math.h>

typedef enum TypeKind { TYPE_UNKNOWN, TYPE_INTEGER, TYPE_REAL, TYPE_STRUCT } TypeKind;

enum { MOST_AXES = 4, UNKNOWN_LENGTH = -1 };

typedef struct Type {
    TypeKind kind;
    int depth;                    /* the levels of pointers and arrays around that */
    int bits;                     /* of an integer */
    bool is_unsigned;             /* the same */
    int members;                  /* of a struct: the space of their names */
    int first_member, end_member; /* the same: they lie between these in CParser.member_list */
    int lengths[MOST_AXES];       /* of each level, from the innermost; 0 for a pointer */
} Type;

/* A member of a struct. */
typedef struct Member {
    Type type;
    int space; /* the struct's `members` */
} Member;

/* How an expression holds quotients that have a fraction if constants such as 2.0 are reals. */
typedef enum Form {
    FORM_WHOLE,    /* it has none */
    FORM_QUOTIENT, /* N / 2 */
    FORM_RAISED,   /* N / 2 + i */
    FORM_SUMMED,   /* any other sum or difference */
    FORM_SCALED    /* N / 2 * 3 */
} Form;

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
    bool is_meant_real; /* it has a part that the job wrote as a real, such as 2.0 */
    uint64_t sources;   /* the data_bit of each column and table that its value is made from */
    Chain open;         /* the operations in it that matter if it is used as a real */
    Chain compared;     /* of a comparison by order: the operations in its sides */
    Form form;
    double as_real; /* unless the form is whole: its value in reals, or NaN if that is not known */
    bool has_division;
    const Lexeme *lexeme;  /* if it is just a number or a name */
    const Lexeme *divisor; /* if it is a quotient: the `lexeme` of that, or else the sign */
} Operand;

/* What an operation on integers needs if its result is used as a real. */
typedef enum Remedy {
    REMEDY_WARNING, /* a division that drops its remainder */
    REMEDY_REAL,    /* it has a constant that is meant as a real, and is to be done in `real` */
    REMEDY_LONG     /* the same, where 64 bits are enough to keep it from overflowing */
} Remedy;

/* How an operation is to be done, by the use of its result. */
typedef enum Reading {
    READ_UNDECIDED, /* the use was not followed, so a constant such as 2.0 is a real */
    READ_AS_REAL,
    READ_AS_INTEGER,
    READ_AS_DOUBLE, /* on the way to an integer or a comparison, which float32 could get wrong */
    READ_FOR_SIGN   /* the same, where integers give the same unless the quotient is negative */
} Reading;

typedef struct IntegerOperation {
    const Lexeme *sign;
    Remedy remedy;
    Reading reading;
    bool is_doubtful; /* the other reading may have been meant */
    int next;         /* in its Chain */
} IntegerOperation;

/* What a name has been declared as. */
typedef struct Declared {
    Operand operand; /* of a function, its result */
    bool is_type, is_function;
    uint64_t real_parameters;    /* a bit for each of a function's first 64 */
    uint64_t integer_parameters; /* the same */
    int place;                   /* of a member, in CParser.member_list */
} Declared;

/* The spaces of CParser.names. Those of CParser.members are numbered from 1. */
enum { ORDINARY_NAMES, STRUCT_TAGS };

typedef struct CParser {
    const Lexeme *at, *end;
    Symbols names, members; /* of Declared */
    int struct_count, depth;
    Type returned;       /* by the present function */
    bool is_condition;   /* of an #if, where a name is 0 */
    bool needs_constant; /* as in a size or a case, where C allows no arithmetic in reals */
    bool is_loop_limit;  /* within the condition of a loop */
    Member *member_list; /* of all structs, in the order of the text */
    int64_t member_count, member_capacity;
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

/* Whether a list in braces goes on. It moves past a token that the last item, which began at
 * `*item`, could not use. */
static inline bool has_more(CParser *parser, const Lexeme **item)
{
    if (*item && parser->at == *item && parser->at < parser->end)
        parser->at++;
    *item = parser->at;
    return parser->at < parser->end && !take(parser, "}");
}

/* The value of `operand` if constants such as 2.0 are reals. NaN if it is not known. */
static inline double real_value(Operand operand)
{
    return operand.form != FORM_WHOLE ? operand.as_real : operand.is_known ? operand.number : NAN;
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

/* Parses a constant that C needs as an integer, with its `closer` unless that is NULL. */
Operand parse_constant(CParser *parser, const char *closer);

/* The same for a length or a place in an array. It gives UNKNOWN_LENGTH if that is not known. */
int parse_length(CParser *parser, const char *closer);

/* Whether a type or a declaration starts `ahead` places after the present token. */
bool starts_type(const CParser *parser, int ahead);

/* Parses the type in a cast. */
Type parse_type_name(CParser *parser);

/* Parses the initial value of something of `type`: an expression, or a list in braces. */
Operand parse_initializer(CParser *parser, Type type);

/* Records that `operand` goes where it cannot be followed, and so may become a real. */
void operand_escape(CParser *parser, Operand operand);

/* Records that `operand` is converted to `type` without a cast. Returns it with its new value. */
Operand operand_convert(CParser *parser, Operand operand, Type type);

/* The same for a `type` that is an integer, with or without a cast. */
Operand operand_truncate(CParser *parser, Operand operand, Type type, bool is_cast);

/* Records that both are converted to reals. */
void operands_make_real(CParser *parser, Operand left, Operand right);

/* Records that `operand` stands where C needs an integer. */
void operand_keep_integer(CParser *parser, Operand operand);

/* Records that `operand` stays an integer, although it may be meant as a real. */
void operand_doubt(CParser *parser, Operand operand);

/* Records that `operand` is the argument of floor, or else of trunc. */
void operand_round_down(CParser *parser, Operand operand, bool is_floor);

/* Records that `operand` is taken as true or false. */
void operand_test(CParser *parser, Operand operand);

/* Records a comparison of operands that are not reals, and corrects the value of its `result`. */
void operands_compare(CParser *parser, Token sign, Operand left, Operand right, Operand *result);

/* The value of an operator on two known numbers. NaN if it is not worked out here. */
double fold_operator(Token sign, double a, double b);

/* The operations of `a` and then those of `b`. */
Chain chain_join(CParser *parser, Chain a, Chain b);

/* The result of the binary operator `sign`. With `sign` NULL, of a choice between the two. */
Operand operands_combine(CParser *parser, const Lexeme *sign, Operand left, Operand right);

#endif
