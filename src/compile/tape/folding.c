/* Adds operations to a tape, and works out those on constants as C would. Equal operations are not
 * merged: the compiler does that, and it would spoil the repeats from which loops are made again.
 */
#include "compile/tape/tape.h"

static bool is_unsigned(Scalar type)
{
    return type == SCALAR_UNSIGNED || type == SCALAR_UNSIGNED_LONG;
}

static bool gives_condition(Opcode opcode)
{
    return opcode >= OP_LESS && opcode <= OP_NOT;
}

static bool is_condition(const Tape *tape, int node)
{
    return gives_condition(tape->nodes[node].opcode) ||
           (tape->nodes[node].type == SCALAR_INT &&
            (tape_equals(tape, node, 0) || tape_equals(tape, node, 1)));
}

int tape_cast(Tape *tape, int node, Scalar type)
{
    if (!node || tape->nodes[node].type == type)
        return node;
    const TapeNode from = tape->nodes[node];
    if (from.opcode != OP_CONSTANT)
        return tape_add(tape, (TapeNode){OP_CAST, type, .operands = {node}});
    if (scalar_is_floating(from.type))
        return tape_real(tape, type, from.real);
    return from.type == SCALAR_UNSIGNED_LONG && scalar_is_floating(type)
               ? tape_real(tape, type, (double)(uint64_t)from.integer)
               : tape_integer(tape, type, from.integer);
}

int tape_truth(Tape *tape, int node)
{
    if (!node || is_condition(tape, node))
        return node;
    return tape_apply(tape, OP_UNEQUAL, node, tape_integer(tape, tape->nodes[node].type, 0), 0);
}

static int compare(Opcode opcode, bool is_less, bool is_equal, bool is_greater)
{
    return opcode == OP_LESS       ? is_less
           : opcode == OP_GREATER  ? is_greater
           : opcode == OP_AT_MOST  ? is_less || is_equal
           : opcode == OP_AT_LEAST ? is_greater || is_equal
                                   : is_equal == (opcode == OP_EQUAL);
}

static double fold_reals(Opcode opcode, double a, double b, double c)
{
    const Primitive *primitive = &PRIMITIVES[opcode];
    switch (opcode) {
    case OP_MIX:
        return a == 0 ? b : a == 1 ? c : b + a * (c - b);
    case OP_NEGATE:
        return -a;
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_CHAIN:
        return a == 0 || b == 0 ? 0 : a * b;
    case OP_DIVIDE:
        return a / b;
    default:
        return primitive->of_one   ? primitive->of_one(a)
               : primitive->of_two ? primitive->of_two(a, b)
                                   : compare(opcode, (a < b), a == b, (a > b));
    }
}

static uint64_t fold_quotient(Scalar type, uint64_t a, uint64_t b)
{
    if (!b || is_unsigned(type))
        return b ? a / b : 0;
    return (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

/* The bits are those of 64-bit integers, which the caller cuts to the type's. */
static uint64_t fold_integers(Opcode opcode, Scalar type, uint64_t a, uint64_t b)
{
    const bool is_less = is_unsigned(type) ? a < b : (int64_t)a < (int64_t)b;
    switch (opcode) {
    case OP_NEGATE:
        return -a;
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_QUOTIENT:
        return fold_quotient(type, a, b);
    case OP_REMAINDER:
        return b ? a - b * fold_quotient(type, a, b) : 0;
    case OP_SHIFT_LEFT:
        return a << b % 64;
    case OP_SHIFT_RIGHT:
        return is_unsigned(type) ? a >> b % 64 : (uint64_t)((int64_t)a >> b % 64);
    case OP_BIT_AND:
    case OP_AND:
        return a & b;
    case OP_BIT_OR:
    case OP_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_NOT:
        return !a;
    default:
        return (uint64_t)compare(opcode, is_less, a == b, !is_less && a != b);
    }
}

/* The operand that the operation leaves as it is, or none. */
static int simplify(const Tape *tape, Opcode opcode, int a, int b)
{
    const TapeNode *first = &tape->nodes[a];
    switch (opcode) {
    case OP_ADD:
        return tape_equals(tape, a, 0) ? b : tape_equals(tape, b, 0) ? a : 0;
    case OP_SUBTRACT:
        return tape_equals(tape, b, 0) ? a : 0;
    case OP_MULTIPLY:
    case OP_CHAIN:
        return tape_equals(tape, a, 1) ? b : tape_equals(tape, b, 1) ? a : 0;
    case OP_AND:
        return tape_equals(tape, a, 1) || tape_equals(tape, b, 0)   ? b
               : tape_equals(tape, b, 1) || tape_equals(tape, a, 0) ? a
                                                                    : 0;
    case OP_OR:
        return tape_equals(tape, a, 0) || tape_equals(tape, b, 1)   ? b
               : tape_equals(tape, b, 0) || tape_equals(tape, a, 1) ? a
                                                                    : 0;
    case OP_UNEQUAL:
        return first->opcode == OP_CAST && is_condition(tape, *first->operands) &&
                       tape_equals(tape, b, 0)
                   ? *first->operands
                   : 0;
    default:
        return 0;
    }
}

/* Whether `condition` compares `b` and `c` by order, as in a maximum. That may also test for NaN.
 */
static bool orders(const Tape *tape, int condition, int b, int c)
{
    const TapeNode *node = &tape->nodes[condition];
    node = node->opcode == OP_OR ? &tape->nodes[*node->operands] : node;
    const int left = node->operands[0], right = node->operands[1];
    return node->opcode >= OP_LESS && node->opcode <= OP_AT_LEAST &&
           ((left == b && right == c) || (left == c && right == b));
}

static int select_between(Tape *tape, int condition, int b, int c)
{
    if (b == c || tape_is_constant(tape, condition))
        return tape_equals(tape, condition, 0) ? c : b;
    return tape_add(tape, (TapeNode){orders(tape, condition, b, c) ? OP_SELECT_BY_ORDER : OP_SELECT,
                                     tape->nodes[b].type, .operands = {condition, b, c}});
}

int tape_apply(Tape *tape, Opcode opcode, int a, int b, int c)
{
    const int operands[] = {a, b, c};
    bool is_known = true;
    for (int i = 0; i < PRIMITIVES[opcode].arguments; i++) {
        if (!operands[i])
            return 0;
        is_known &= tape_is_constant(tape, operands[i]);
    }
    if (opcode == OP_SELECT)
        return select_between(tape, a, b, c);
    if ((opcode == OP_BIT_AND || opcode == OP_BIT_OR) && is_condition(tape, a) &&
        is_condition(tape, b))
        opcode = opcode == OP_BIT_AND ? OP_AND : OP_OR;
    const TapeNode *nodes = tape->nodes;
    const Scalar type = gives_condition(opcode) ? SCALAR_INT : nodes[a].type;
    if (is_known && scalar_is_floating(nodes[a].type))
        return tape_real(tape, type,
                         fold_reals(opcode, nodes[a].real, nodes[b].real, nodes[c].real));
    if (is_known)
        return tape_integer(tape, type,
                            (int64_t)fold_integers(opcode, nodes[a].type,
                                                   (uint64_t)nodes[a].integer,
                                                   (uint64_t)nodes[b].integer));
    const int same = simplify(tape, opcode, a, b);
    return same ? same : tape_add(tape, (TapeNode){opcode, type, .operands = {a, b, c}});
}
