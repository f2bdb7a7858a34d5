#include "compile/products/thresholds.h"

typedef struct Facts {
    bool may_tie;           /* it comes from a sum by operations that can be exact */
    bool is_never_negative; /* whatever the sums are */
} Facts;

static bool is_one_of(const TapeNode *node, const char *names)
{
    const char *name = PRIMITIVES[node->opcode].name;
    return name && token_in(token_at(name), names);
}

static bool is_never_negative(const Tape *rest, const TapeNode *node, const Facts *facts)
{
    const int *of = node->operands;
    const bool a = facts[of[0]].is_never_negative, b = facts[of[1]].is_never_negative,
               c = facts[of[2]].is_never_negative;
    switch (node->opcode) {
    case OP_CONSTANT:
        return scalar_is_floating(node->type) ? node->real >= 0 : node->integer >= 0;
    case OP_CAST:
        return a;
    case OP_SELECT:
    case OP_SELECT_BY_ORDER:
        return b && c;
    case OP_MULTIPLY:
        return (a && b) || of[0] == of[1];
    case OP_ADD:
    case OP_DIVIDE:
        return a && b;
    default:
        return is_one_of(node, " fabs sqrt hypot exp exp2 exp10 cosh ") ||
               (is_one_of(node, " fmax ") && (a || b)) || (is_one_of(node, " fmin ") && a && b) ||
               (is_one_of(node, " pow ") && (a || tape_equals(rest, of[1], 2)));
    }
}

static bool may_be_exact(const TapeNode *node)
{
    return node->opcode < OP_FIRST_FUNCTION ||
           is_one_of(node, " fabs fmin fmax sqrt hypot pow copysign ");
}

/* Whether `node` jumps or ends at some value of its operand `which`. A comparison that only chooses
 * the larger of its two values does neither, so comparisons count where they are used. */
static bool has_threshold(const Tape *rest, const TapeNode *node, int which, Facts operand)
{
    const bool is_condition = !scalar_is_floating(rest->nodes[node->operands[which]].type);
    if (is_condition)
        return node->opcode != OP_SELECT_BY_ORDER && node->opcode != OP_OR;
    if (node->opcode == OP_CAST)
        return !scalar_is_floating(node->type);
    if (node->opcode == OP_DIVIDE || is_one_of(node, " sqrt log log2 log10 log1p "))
        return !operand.is_never_negative && (which || node->opcode != OP_DIVIDE);
    if (is_one_of(node, " pow "))
        return !operand.is_never_negative && !tape_equals(rest, node->operands[1], 2);
    return PRIMITIVES[node->opcode].traits & MAY_JUMP ||
           is_one_of(node, " asin acos acosh atanh atan2 ");
}

static bool total_has_threshold(const Cost *cost, const GeneratedSource *generated, int total,
                                Facts value)
{
    bool has = (cost->total_count && cost->totals[total].bins) ||
               (cost->nonnegative && !cost->least_squares && !value.is_never_negative);
    for (int i = 0; i < generated->layout.relation_count; i++)
        has |= generated->relations[i].reads_totals;
    return has && value.may_tie;
}

int thresholds_find(const Tape *rest, const Cost *cost, const GeneratedSource *generated,
                    Allocations *memory, bool *has_thresholds, starling_error *error)
{
    Facts *facts = calloc_in(memory, (size_t)rest->count, sizeof *facts);
    TRY(allocations_status(memory, error));
    const int sums = (int)rest->array_count - 1;
    for (int number = 1; number < rest->count; number++) {
        const TapeNode *node = &rest->nodes[number];
        Facts *own = &facts[number];
        *own = (Facts){node->opcode == OP_LOAD && node->array == sums,
                       is_never_negative(rest, node, facts)};
        for (int which = 0; which < MOST_ARGUMENTS; which++) {
            const Facts operand = facts[node->operands[which]];
            own->may_tie |= operand.may_tie && may_be_exact(node);
            *has_thresholds |= operand.may_tie && has_threshold(rest, node, which, operand);
        }
    }
    for (int i = 0; i < rest->output_count; i++)
        *has_thresholds |= total_has_threshold(cost, generated, i, facts[rest->outputs[i]]);
    return 0;
}
