#include "compile/tape/differentiate.h"

#include "base/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int make(Tape *tape, Opcode opcode, Scalar type, int a, int b)
{
    return tape_add(tape, (TapeNode){opcode, type, .operands = {a, b}});
}

static int add_or_start(Tape *tape, int sum, int term)
{
    return sum && term ? tape_apply(tape, OP_ADD, sum, term, 0) : sum + term;
}

/* The derivative of the node `number` by its argument `which`. */
static int partial_of(Tape *tape, int number, int which)
{
    const TapeNode node = tape->nodes[number];
    const char *form = PRIMITIVES[node.opcode].partials[which];
    if (strcmp(form, "1") == 0 || strcmp(form, "-1") == 0)
        return tape_real(tape, node.type, *form == '-' ? -1 : 1);
    if (*form == '$' && !form[2])
        return tape_cast(tape, form[1] == 'y' ? number : node.operands[form[1] - 'a'], node.type);
    TapeNode partial = {OP_PARTIAL, node.type, .form = form};
    for (const char *sign = form; (sign = strchr(sign, '$')); sign++)
        if (sign[1] == 'y')
            partial.operands[MOST_ARGUMENTS] = number;
        else
            partial.operands[sign[1] - 'a'] = node.operands[sign[1] - 'a'];
    return tape_add(tape, partial);
}

static bool is_ordinary_constant(const Tape *tape, int node)
{
    return tape_is_constant(tape, node) && isnormal(tape->nodes[node].real);
}

/* One step of the chain rule. Zero times infinity or NaN is zero here, so a branch that is not
 * taken has no effect, and nor has a row at which sqrt(k * t) has t = 0. */
static int chain(Tape *tape, int a, int b)
{
    const bool is_plain = is_ordinary_constant(tape, a) || is_ordinary_constant(tape, b);
    return tape_apply(tape, is_plain ? OP_MULTIPLY : OP_CHAIN, a, b, 0);
}

static bool passes_on(const Tape *tape, const TapeNode *node, int which)
{
    return PRIMITIVES[node->opcode].partials[which] && tape->nodes[node->operands[which]].is_active;
}

/* The place in the gradient of what the node `load` reads. */
static int place_of(Tape *tape, int load)
{
    const TapeNode node = tape->nodes[load];
    return tape_apply(tape, OP_ADD, node.operands[0],
                      tape_integer(tape, SCALAR_LONG, tape->arrays[node.array].gradient_place), 0);
}

static int seed_of(Tape *tape, Opcode seed, int output, int value)
{
    return make(tape, seed, tape->nodes[value].type, tape_integer(tape, SCALAR_INT, output),
                seed == OP_ROW_SEED ? value : 0);
}

static void store(Tape *tape, int output, int value)
{
    make(tape, OP_STORE, tape->nodes[value].type, tape_integer(tape, SCALAR_INT, output), value);
}

static void accumulate(Tape *tape, int place, int value)
{
    if (place && value)
        make(tape, OP_ACCUMULATE, tape->nodes[value].type, place, value);
}

typedef struct Adjoint {
    int node;
    bool may_be_infinite;
} Adjoint;

/* An input's share goes straight to the gradient, so no sum has to be kept for it. */
static void add_to_adjoint(Tape *tape, Adjoint *adjoints, int number, Adjoint share)
{
    const int node = tape_cast(tape, share.node, tape->nodes[number].type);
    if (tape->nodes[number].opcode == OP_LOAD)
        accumulate(tape, place_of(tape, number), node);
    else
        adjoints[number] = (Adjoint){add_or_start(tape, adjoints[number].node, node),
                                     adjoints[number].may_be_infinite || share.may_be_infinite};
}

/* What the node `number` passes back to its argument `which`. In a long sum of products with a row,
 * OP_SCALE tests each number of the row once, where OP_CHAIN would test every product. */
static Adjoint share_of(Tape *tape, Adjoint adjoint, int number, int which)
{
    const int partial = partial_of(tape, number, which);
    const bool scales = !adjoint.may_be_infinite && tape->nodes[partial].opcode == OP_LOAD;
    return (Adjoint){scales ? make(tape, OP_SCALE, tape->nodes[number].type, adjoint.node, partial)
                            : chain(tape, adjoint.node, partial),
                     adjoint.may_be_infinite ||
                         PRIMITIVES[tape->nodes[number].opcode].traits & IS_STEEP};
}

/* Passes back the adjoints of the nodes from `end` - 1 down to `first`, and clears them. */
static void sweep_back(Tape *tape, Adjoint *adjoints, int first, int end)
{
    for (int number = end - 1; number >= first; number--) {
        const TapeNode node = tape->nodes[number];
        for (int which = 0; adjoints[number].node && which < MOST_ARGUMENTS; which++)
            if (passes_on(tape, &node, which))
                add_to_adjoint(tape, adjoints, node.operands[which],
                               share_of(tape, adjoints[number], number, which));
        adjoints[number] = (Adjoint){0};
    }
}

void tape_add_adjoint(Tape *tape, Opcode seed)
{
    const int count = (int)tape->count;
    Adjoint *adjoints = tape->failed ? NULL : calloc((size_t)count, sizeof *adjoints);
    if ((tape->failed = !adjoints))
        return;
    for (int i = 0; i < tape->output_count; i++) {
        const int output = tape->outputs[i];
        store(tape, i, output);
        if (tape->nodes[output].is_active)
            add_to_adjoint(tape, adjoints, output,
                           (Adjoint){.node = seed_of(tape, seed, i, output)});
    }
    sweep_back(tape, adjoints, 1, count);
    free(adjoints);
}

/* ---- Reverse mode, a term at a time ---- */

/* The node's copy, whose operands are copies too. */
static int copy_node(Tape *tape, const int *copies, int number)
{
    if (tape_is_leaf(tape, number))
        return number;
    TapeNode copy = tape->nodes[number];
    for (int which = 0; which < MOST_ARGUMENTS; which++)
        copy.operands[which] = copies[copy.operands[which]];
    return tape_add(tape, copy);
}

static bool is_running_sum(const Tape *tape, int node)
{
    const Opcode opcode = tape->nodes[node].opcode;
    return tape->nodes[node].is_active && (opcode == OP_ADD || opcode == OP_SUBTRACT);
}

/* Adjoints by node, for a tape that grows. */
typedef struct Adjoints {
    Adjoint *list;
    int64_t count, capacity;
} Adjoints;

static Adjoint *cover_tape(Tape *tape, Adjoints *adjoints)
{
    tape->failed |=
        !list_reserve(&adjoints->list, &adjoints->capacity, tape->count, sizeof(Adjoint));
    if (tape->failed || !adjoints->list)
        return NULL;
    memset(adjoints->list + adjoints->count, 0,
           (size_t)(tape->count - adjoints->count) * sizeof(Adjoint));
    adjoints->count = tape->count;
    return adjoints->list;
}

/* Passes the `seed` back through the operand `which` of a running `sum`, as far as the node
 * `first`. Earlier nodes keep their shares for a later sweep. */
static void sweep_term(Tape *tape, Adjoints *adjoints, int sum, int which, int seed, int first)
{
    const TapeNode node = tape->nodes[sum];
    Adjoint *list = cover_tape(tape, adjoints);
    if (!list || !passes_on(tape, &node, which))
        return;
    add_to_adjoint(tape, list, node.operands[which],
                   share_of(tape, (Adjoint){.node = seed}, sum, which));
    sweep_back(tape, list, first, sum);
}

/* The derivative of the output by each of its running sums is 1, whatever comes after. */
static void add_terms(Tape *tape, int *copies, Adjoints *adjoints)
{
    enum { RUNNING = -1 };
    const int count = (int)tape->count, output = tape->outputs[0];
    const int seed = seed_of(tape, OP_GIVEN_SEED, 0, output);
    int first_sum = output;
    for (int sum = output; is_running_sum(tape, sum); sum = tape->nodes[sum].operands[0])
        copies[first_sum = sum] = RUNNING;
    for (int number = 1, first = (int)tape->count; number < count && !tape->failed; number++) {
        const bool is_running = copies[number] == RUNNING;
        copies[number] = copy_node(tape, copies, number);
        for (int which = number != first_sum; is_running && which < 2; which++)
            sweep_term(tape, adjoints, copies[number], which, seed, first);
        first = is_running ? (int)tape->count : first;
    }
    store(tape, 0, copies[output]);
    if (cover_tape(tape, adjoints))
        sweep_back(tape, adjoints->list, 1, (int)adjoints->count);
}

void tape_add_adjoint_by_terms(Tape *tape, Opcode seed)
{
    if (tape->failed || tape->output_count != 1 || !is_running_sum(tape, tape->outputs[0])) {
        tape_add_adjoint(tape, seed);
        return;
    }
    Adjoints adjoints = {0};
    int *copies = calloc((size_t)tape->count, sizeof *copies);
    if (!(tape->failed = !copies))
        add_terms(tape, copies, &adjoints);
    free(copies);
    free(adjoints.list);
}

/* ---- Forward mode ---- */

/* Forward mode copies each node, so that its tangent can stand beside it. */
typedef struct Dual {
    int value, tangent;
} Dual;

static int tangent_of(Tape *tape, Opcode seed, Dual dual)
{
    const TapeNode *node = &tape->nodes[dual.value];
    if (node->opcode != OP_LOAD || !node->is_active)
        return dual.tangent;
    const Scalar type = node->type;
    return make(tape, seed == OP_ROW_SEED ? OP_UNIT_SEED : seed, type, place_of(tape, dual.value),
                0);
}

static Dual copy_with_tangent(Tape *tape, Opcode seed, const Dual *duals, int number)
{
    const TapeNode original = tape->nodes[number];
    if (tape_is_leaf(tape, number))
        return (Dual){number, 0};
    TapeNode copy = original;
    for (int which = 0; which < MOST_ARGUMENTS; which++)
        copy.operands[which] = duals[original.operands[which]].value;
    Dual dual = {tape_add(tape, copy), 0};
    for (int which = 0; dual.value && original.is_active && which < MOST_ARGUMENTS; which++) {
        if (!passes_on(tape, &original, which))
            continue;
        const int tangent =
            tape_cast(tape, tangent_of(tape, seed, duals[original.operands[which]]), copy.type);
        dual.tangent = add_or_start(tape, dual.tangent,
                                    chain(tape, tangent, partial_of(tape, dual.value, which)));
    }
    return dual;
}

void tape_add_tangent(Tape *tape, Opcode seed)
{
    const int count = (int)tape->count;
    Dual *duals = tape->failed ? NULL : calloc((size_t)count, sizeof *duals);
    if ((tape->failed = !duals))
        return;
    for (int number = 1; number < count; number++)
        duals[number] = copy_with_tangent(tape, seed, duals, number);
    for (int i = 0; i < tape->output_count; i++) {
        const Dual output = duals[tape->outputs[i]];
        const int tangent = tangent_of(tape, seed, output);
        store(tape, i, output.value);
        if (seed == OP_ROW_SEED)
            accumulate(tape, make(tape, OP_DIRECTION, SCALAR_LONG, 0, 0),
                       chain(tape, seed_of(tape, seed, i, output.value), tangent));
        else
            accumulate(tape, tape_integer(tape, SCALAR_LONG, i), tangent);
    }
    free(duals);
}
