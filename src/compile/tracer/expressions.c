/* Runs C's expressions, by precedence climbing. */
#include "compile/tracer/interpreter.h"

#include "base/number.h"

#include <stdlib.h>

typedef struct BinaryOperator {
    char sign[3];
    int precedence;
    Opcode opcode;
} BinaryOperator;

static const BinaryOperator BINARY_OPERATORS[] = {
    {"*", 10, OP_MULTIPLY},   {"+", 9, OP_ADD},          {"-", 9, OP_SUBTRACT},
    {"<", 7, OP_LESS},        {"/", 10, OP_DIVIDE},      {"%", 10, OP_REMAINDER},
    {"<<", 8, OP_SHIFT_LEFT}, {">>", 8, OP_SHIFT_RIGHT}, {">", 7, OP_GREATER},
    {"<=", 7, OP_AT_MOST},    {">=", 7, OP_AT_LEAST},    {"==", 6, OP_EQUAL},
    {"!=", 6, OP_UNEQUAL},    {"&", 5, OP_BIT_AND},      {"^", 4, OP_BIT_XOR},
    {"|", 3, OP_BIT_OR},      {"&&", 2, OP_AND},         {"||", 1, OP_OR}};

static CValue run_unary(Tracer *tracer);

/* The operator that is spelt as the present token without its last `dropped` characters. */
static const BinaryOperator *find_operator(const Tracer *tracer, size_t dropped)
{
    const Token token = token_ahead(tracer, 0);
    const size_t length = token.length - dropped;
    for (int i = 0; token.kind == TOKEN_SYMBOL && length < 3 && i < COUNT_OF(BINARY_OPERATORS);
         i++) {
        const char *sign = BINARY_OPERATORS[i].sign;
        if (*sign == *token.start && sign[1] == (length == 2 ? token.start[1] : 0))
            return &BINARY_OPERATORS[i];
    }
    return NULL;
}

static CValue integer_value(Tracer *tracer, Scalar type, int64_t value)
{
    return number_value(tracer, type, tape_integer(tracer->tape, type, value));
}

static bool has_any(Token token, const char *letters)
{
    for (size_t i = 0; i < token.length; i++)
        if (strchr(letters, token.start[i]))
            return true;
    return false;
}

static CValue literal_value(Tracer *tracer, Token token)
{
    const bool is_hexadecimal = has_any(token, "xX");
    if (has_any(token, is_hexadecimal ? ".pP" : ".eE")) {
        char *end = NULL;
        const double value = number_parse(token.start, &end);
        const Scalar type = *end == 'f' || *end == 'F' ? SCALAR_FLOAT : SCALAR_DOUBLE;
        return number_value(tracer, type, tape_real(tracer->tape, type, value));
    }
    const uint64_t value = strtoull(token.start, NULL, 0);
    const bool is_unsigned = has_any(token, "uU");
    const uint64_t most = is_unsigned || *token.start == '0' ? UINT32_MAX : INT32_MAX;
    const bool is_long = value > most || has_any(token, "lL");
    const Scalar type = is_long ? SCALAR_LONG : SCALAR_INT;
    return integer_value(tracer, type + (is_unsigned || value > (is_long ? INT64_MAX : INT32_MAX)),
                         (int64_t)value);
}

/* Runs a call, after its opening bracket. `function` is NULL for one of Starling's. An array stays
 * an array, whose shape some of those need. */
static CValue run_call(Tracer *tracer, Token name, const CValue *function)
{
    CValue arguments[MOST_CALL_ARGUMENTS];
    int count = 0;
    for (; !accept(tracer, ")"); count++) {
        if (count == MOST_CALL_ARGUMENTS || (count && !accept(tracer, ",")))
            tracer_refuse(tracer);
        const CValue value = run_assignment(tracer);
        arguments[count] = value.type->kind == C_ARRAY ? value : value_of(tracer, value);
    }
    return function ? call_function(tracer, *function, arguments, count)
                    : call_builtin(tracer, name, arguments, count);
}

static CValue run_primary(Tracer *tracer)
{
    if (accept(tracer, "(")) {
        const CValue value = run_expression(tracer);
        expect(tracer, ")");
        return value;
    }
    const Token token = token_ahead(tracer, 0);
    if (token.kind == TOKEN_NUMBER)
        return literal_value(tracer, (tracer->at++)->token);
    if (token.kind == TOKEN_QUOTED && token.length == 3 && *token.start == '\'')
        return integer_value(tracer, SCALAR_INT, (tracer->at++)->token.start[1]);
    const CName *name = find_name(tracer, token);
    if (token.kind != TOKEN_NAME || (name ? name->is_type : !token_is(token_ahead(tracer, 1), "(")))
        tracer_refuse(tracer);
    tracer->at += name ? 1 : 2;
    return name ? name->value : run_call(tracer, token, NULL);
}

static CValue follow(Tracer *tracer, CValue pointer)
{
    pointer = value_of(tracer, pointer);
    if (pointer.type->kind != C_POINTER)
        tracer_refuse(tracer);
    return (CValue){pointer.type->target, pointer.cell, true};
}

/* An array in a struct is an object of its own, which an index must not leave. */
static CValue run_member(Tracer *tracer, CValue whole)
{
    const CMember *member = read_member(tracer, whole.type);
    CValue part = part_of(tracer, whole, member->offset, member->type);
    const int64_t offset = tracer->tape->nodes[part.cell.node].integer;
    if (member->type->kind == C_ARRAY && tape_is_constant(tracer->tape, part.cell.node) &&
        offset >= 0 && offset <= part.cell.length - member->type->cells)
        part.cell = (Cell){long_node(tracer, 0), part.cell.first + offset, member->type->cells};
    return part;
}

/* Runs the ++ or -- that is `sign`, and returns the new value. */
static CValue step(Tracer *tracer, Token sign, CValue place)
{
    return assign(tracer, place,
                  operate(tracer, *sign.start == '+' ? OP_ADD : OP_SUBTRACT, place,
                          integer_value(tracer, SCALAR_INT, 1)));
}

static CValue run_suffixes(Tracer *tracer, CValue value)
{
    for (;;) {
        if (accept(tracer, "[")) {
            value = follow(tracer, operate(tracer, OP_ADD, value, run_expression(tracer)));
            expect(tracer, "]");
        } else if (accept(tracer, "(")) {
            value = run_call(tracer, (Token){0}, &value);
        } else if (accept(tracer, ".")) {
            value = run_member(tracer, value);
        } else if (accept(tracer, "->")) {
            value = run_member(tracer, follow(tracer, value));
        } else if (is_at(tracer, "++") || is_at(tracer, "--")) {
            const CValue before = value_of(tracer, value);
            step(tracer, (tracer->at++)->token, value);
            value = before;
        } else {
            return value;
        }
    }
}

/* NULL unless the present tokens are a type in brackets, which are then read. */
static CType *read_cast(Tracer *tracer)
{
    if (!is_at(tracer, "(") || !is_at_type(tracer, 1))
        return NULL;
    tracer->at++;
    CType *type = read_type(tracer, &(Token){0});
    expect(tracer, ")");
    return type;
}

static CValue run_sizeof(Tracer *tracer)
{
    const int condition = tracer->condition;
    tracer->condition = tracer->never;
    const CType *type = read_cast(tracer);
    type = type ? type : run_unary(tracer).type;
    tracer->condition = condition;
    return integer_value(tracer, SCALAR_UNSIGNED_LONG, type->bytes);
}

static CValue apply_prefix(Tracer *tracer, Token sign, CValue value)
{
    if (sign.length == 2)
        return step(tracer, sign, value);
    if (*sign.start == '*')
        return follow(tracer, value);
    if (*sign.start == '&')
        return (CValue){pointer_to(tracer, value.type), .cell = value.cell};
    if (*sign.start == '!')
        return number_value(tracer, SCALAR_INT,
                            tape_apply(tracer->tape, OP_NOT, truth_of(tracer, value), 0, 0));
    if (*sign.start == '~')
        return operate(tracer, OP_BIT_XOR, value, integer_value(tracer, SCALAR_INT, -1));
    const Scalar type = common_scalar(tracer, value, value);
    const int node = node_as(tracer, value, type);
    return number_value(
        tracer, type, *sign.start == '-' ? tape_apply(tracer->tape, OP_NEGATE, node, 0, 0) : node);
}

static CValue run_prefixed(Tracer *tracer)
{
    const Token token = token_ahead(tracer, 0);
    CType *type = read_cast(tracer);
    if (type)
        return is_at(tracer, "{") ? run_suffixes(tracer, run_initializer(tracer, type, NULL))
                                  : convert(tracer, run_unary(tracer), type);
    if (accept(tracer, "sizeof"))
        return run_sizeof(tracer);
    if (token.kind != TOKEN_SYMBOL || !token_in(token, " - * & ! + ~ ++ -- "))
        return run_suffixes(tracer, run_primary(tracer));
    tracer->at++;
    return apply_prefix(tracer, token, run_unary(tracer));
}

static CValue run_unary(Tracer *tracer)
{
    tracer_descend(tracer);
    const CValue value = run_prefixed(tracer);
    tracer->nesting--;
    return value;
}

static CValue run_binary(Tracer *tracer, int loosest);

static CValue run_logical(Tracer *tracer, const BinaryOperator *operation, CValue left)
{
    Tape *tape = tracer->tape;
    const int first = truth_of(tracer, left);
    Join branch;
    branch_begin(tracer, &branch,
                 operation->opcode == OP_AND ? first : tape_apply(tape, OP_NOT, first, 0, 0));
    const int second = truth_of(tracer, run_binary(tracer, operation->precedence + 1));
    branch_switch_sides(tracer, &branch);
    branch_end(tracer, &branch);
    return number_value(tracer, SCALAR_INT,
                        second ? tape_apply(tape, operation->opcode, first, second, 0) : first);
}

static CValue run_binary(Tracer *tracer, int loosest)
{
    CValue left = run_unary(tracer);
    for (const BinaryOperator *operation;
         (operation = find_operator(tracer, 0)) && operation->precedence >= loosest;) {
        tracer->at++;
        left = value_of(tracer, left);
        left = operation->opcode >= OP_AND ? run_logical(tracer, operation, left)
                                           : operate(tracer, operation->opcode, left,
                                                     run_binary(tracer, operation->precedence + 1));
    }
    return left;
}

/* The value of one side of ?:. A struct is copied to the top of the stack. */
static CValue side_value(Tracer *tracer, CValue value)
{
    return value.type->kind == C_STRUCT ? assign(tracer, push_place(tracer, value.type), value)
                                        : value_of(tracer, value);
}

/* Runs the two sides of ?:, after the question mark. */
static CValue run_choice(Tracer *tracer, int condition)
{
    Join branch;
    branch_begin(tracer, &branch, condition);
    CValue first = side_value(tracer, run_expression(tracer));
    expect(tracer, ":");
    branch_switch_sides(tracer, &branch);
    CValue second = side_value(tracer, run_assignment(tracer));
    branch_end(tracer, &branch);
    CType *type = first.type->kind != C_SCALAR ? first.type
                  : second.type->kind != C_SCALAR
                      ? second.type
                      : &tracer->scalars[common_scalar(tracer, first, second)];
    first = convert(tracer, first, type);
    second = convert(tracer, second, type);
    if (type->kind != C_STRUCT)
        return (CValue){type, .cell = cell_select(tracer, condition, first.cell, second.cell)};
    for (int64_t i = 0; is_reached(tracer) && i < type->cells; i++) {
        Cell *cell = &tracer->stack[first.cell.first + i];
        *cell = cell_select(tracer, condition, *cell, tracer->stack[second.cell.first + i]);
    }
    return first;
}

CValue run_assignment(Tracer *tracer)
{
    tracer_descend(tracer);
    CValue value = run_binary(tracer, 0);
    const Token token = token_ahead(tracer, 0);
    const BinaryOperator *compound =
        token.length > 1 && token.start[token.length - 1] == '=' ? find_operator(tracer, 1) : NULL;
    if (accept(tracer, "?")) {
        value = run_choice(tracer, truth_of(tracer, value));
    } else if (compound || is_at(tracer, "=")) {
        tracer->at++;
        const CValue right = run_assignment(tracer);
        value = assign(tracer, value,
                       compound ? operate(tracer, compound->opcode, value, right) : right);
    }
    tracer->nesting--;
    return value;
}

CValue run_expression(Tracer *tracer)
{
    CValue value = run_assignment(tracer);
    while (accept(tracer, ","))
        value = run_assignment(tracer);
    return value;
}

int64_t run_constant(Tracer *tracer)
{
    const int node = node_as(tracer, run_assignment(tracer), SCALAR_LONG);
    if (!tape_is_constant(tracer->tape, node) && is_reached(tracer))
        tracer_stop(tracer, "a size depends on the variables or the data");
    return node ? tracer->tape->nodes[node].integer : 1;
}
