/* Each of the two tapes is a copy of the term's, to which the nodes that it needs are added again
 * in their order. */
#include "compile/products/split.h"

#include "compile/tracer/tracer.h"

typedef struct Splitter {
    const Tape *term;
    const ProductSums *sums;
    ProductLayout *products;
    SplitTerm *split;
    Scalar real;
    /* By node of the term. */
    const ProductSum **rooted;
    bool *is_needed;
    int *copies;
    int *first_place; /* from 1: where it is stored */
    int *next_place;  /* by place: another one of the same node */
} Splitter;

static int copy_node(const Splitter *splitter, int number, Tape *tape)
{
    TapeNode node = splitter->term->nodes[number];
    if (tape_is_leaf(splitter->term, number))
        return number;
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        node.operands[i] = splitter->copies[node.operands[i]];
    return tape_add(tape, node);
}

static void need_operands(const Splitter *splitter, int number)
{
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        splitter->is_needed[splitter->term->nodes[number].operands[i]] = true;
}

static bool is_hoisted(const Splitter *splitter, int number)
{
    const TapeNode *node = &splitter->term->nodes[number];
    return node->type == splitter->real && node->reads_point && !splitter->sums->reads_row[number];
}

/* The place among a sum's other addends of its intercept, or -1. */
static int intercept_of(const Splitter *splitter, const ProductSum *sum)
{
    for (int i = 0; splitter->products->intercepts && i < sum->other_count; i++)
        if (is_hoisted(splitter, sum->others[i].node))
            return i;
    return -1;
}

static void mark_rest(const Splitter *splitter)
{
    const Tape *term = splitter->term;
    for (int i = 0; i < term->output_count; i++)
        splitter->is_needed[term->outputs[i]] = true;
    for (int number = (int)term->count - 1; number > 0; number--) {
        const ProductSum *sum = splitter->rooted[number];
        const TapeNode *node = &term->nodes[number];
        if (!splitter->is_needed[number])
            continue;
        if (is_hoisted(splitter, number)) {
            splitter->products->hoisted++;
            continue;
        }
        for (int i = 0; sum && i < sum->other_count; i++)
            splitter->is_needed[sum->others[i].node] |= i != intercept_of(splitter, sum);
        if (!sum)
            need_operands(splitter, number);
        splitter->products->rest_length +=
            sum ? sum->other_count : !tape_is_leaf(splitter->term, number);
        splitter->products->rest_indexes_inputs |=
            node->opcode == OP_LOAD && node->array == INPUT_ARRAY;
    }
}

static int load_at(Tape *tape, int array, int place)
{
    return tape_load(tape, array, tape_integer(tape, SCALAR_LONG, place));
}

static int add_others(const Splitter *splitter, const ProductSum *sum, int hoisted, int value)
{
    Tape *rest = &splitter->split->rest;
    const int intercept = intercept_of(splitter, sum);
    if (intercept >= 0) {
        splitter->split->stored[first_hoisted(splitter->products) + sum->weight_vector] =
            sum->others[intercept];
        value = tape_apply(rest, OP_ADD, value, load_at(rest, hoisted, sum->weight_vector), 0);
    }
    for (int i = 0; i < sum->other_count; i++)
        if (i != intercept)
            value = tape_apply(rest, sum->others[i].is_negated ? OP_SUBTRACT : OP_ADD, value,
                               splitter->copies[sum->others[i].node], 0);
    return value;
}

static void make_rest(const Splitter *splitter)
{
    const ProductLayout *products = splitter->products;
    Tape *rest = &splitter->split->rest;
    tape_copy(splitter->term, rest);
    const int hoisted = tape_add_array(
        rest, &(TapeArray){"hoisted", splitter->real, products->hoisted, .is_active = true});
    const int sums = tape_add_array(rest, &(TapeArray){"sums", splitter->real, pair_count(products),
                                                       true, .gradient_place = products->hoisted});
    for (int number = 1, count = products->intercepts;
         number < splitter->term->count && !rest->failed; number++) {
        const ProductSum *sum = splitter->rooted[number];
        int *copy = &splitter->copies[number];
        if (!splitter->is_needed[number])
            continue;
        if (is_hoisted(splitter, number)) {
            splitter->split->stored[first_hoisted(products) + count] = (Addend){number, false};
            *copy = load_at(rest, hoisted, count++);
        } else if (sum) {
            const int place = sum->row_vector * products->weight_vectors + sum->weight_vector;
            *copy = add_others(splitter, sum, hoisted, load_at(rest, sums, place));
        } else {
            *copy = copy_node(splitter, number, rest);
        }
    }
    for (int i = 0; !rest->failed && i < rest->output_count; i++)
        rest->outputs[i] = splitter->copies[rest->outputs[i]];
}

static void store(Tape *tape, int place, int value)
{
    tape_add(tape, (TapeNode){OP_STORE, tape->nodes[value].type,
                              .operands = {tape_integer(tape, SCALAR_INT, place), value}});
}

/* A value is stored as soon as it is known, so that a loop of the term becomes one loop again. */
static void make_weights(const Splitter *splitter)
{
    const Tape *term = splitter->term;
    const Addend *stored = splitter->split->stored;
    Tape *weights = &splitter->split->weights;
    memset(splitter->is_needed, 0, (size_t)term->count * sizeof(bool));
    for (int place = weight_count(splitter->products) - 1; place >= 0; place--) {
        splitter->is_needed[stored[place].node] = true;
        splitter->next_place[place] = splitter->first_place[stored[place].node];
        splitter->first_place[stored[place].node] = place + 1;
    }
    for (int number = (int)term->count - 1; number > 0; number--)
        if (splitter->is_needed[number])
            need_operands(splitter, number);
    tape_copy(term, weights);
    for (int number = 1; number < term->count && !weights->failed; number++) {
        if (!splitter->is_needed[number])
            continue;
        const int copy = splitter->copies[number] = copy_node(splitter, number, weights);
        for (int place = splitter->first_place[number] - 1; place >= 0;
             place = splitter->next_place[place] - 1)
            store(weights, place,
                  stored[place].is_negated ? tape_apply(weights, OP_NEGATE, copy, 0, 0) : copy);
    }
}

int term_split(const Tape *term, const ProductSums *sums, Allocations *memory,
               ProductLayout *products, SplitTerm *split, starling_error *error)
{
    const size_t count = (size_t)term->count, places = (size_t)first_hoisted(products) + count;
    const Splitter splitter = {term,
                               sums,
                               products,
                               split,
                               term->arrays[INPUT_ARRAY].type,
                               calloc_in(memory, count, sizeof(const ProductSum *)),
                               calloc_in(memory, count, sizeof(bool)),
                               calloc_in(memory, count, sizeof(int)),
                               calloc_in(memory, count, sizeof(int)),
                               calloc_in(memory, places, sizeof(int))};
    split->stored = calloc_in(memory, places, sizeof(Addend));
    TRY(allocations_status(memory, error));
    for (const ProductSum *sum = sums->list; sum < sums->list + sums->count; sum++) {
        splitter.rooted[sum->root] = sum;
        for (int i = 0; sum == sums->weight_vectors[sum->weight_vector] && i < sum->count; i++)
            split->stored[sum->weight_vector * vector_pitch(products) + i] =
                sum->products[i].weight;
    }
    const bool has_own_weights =
        products->row_vectors == 1 && sums->count == products->weight_vectors;
    bool has_intercept = false;
    products->intercepts = has_own_weights ? products->weight_vectors : 0;
    for (int i = 0; i < sums->count; i++)
        has_intercept |= intercept_of(&splitter, &sums->list[i]) >= 0;
    products->hoisted = products->intercepts = has_intercept ? products->intercepts : 0;
    mark_rest(&splitter);
    make_rest(&splitter);
    make_weights(&splitter);
    split->rest_uses = calloc_in(memory, (size_t)split->rest.count + 1, sizeof(int));
    return split->rest.failed || split->weights.failed ? NO_MEMORY(error)
                                                       : allocations_status(memory, error);
}

static bool is_real_product(const TapeNode *node)
{
    return node->opcode == OP_MULTIPLY && scalar_is_floating(node->type);
}

static void fuse(const SplitTerm *split, TapeNode *node)
{
    static const char *const FORMS[2][2] = {
        {"STARLING_FUSED($a, $b, $c)", "STARLING_FUSED($a, $b, $c)"},
        {"STARLING_FUSED($a, $b, -$c)", "STARLING_FUSED(-$a, $b, $c)"}};
    for (int which = 1; which >= 0; which--) {
        const TapeNode *product = &split->rest.nodes[node->operands[which]];
        if (!is_real_product(product) || split->rest_uses[node->operands[which]] > 1)
            continue;
        node->form = FORMS[node->opcode == OP_SUBTRACT][which];
        node->operands[2] = node->operands[!which];
        node->operands[0] = product->operands[0];
        node->operands[1] = product->operands[1];
        return;
    }
}

void split_finish_rest(SplitTerm *split)
{
    Tape *rest = &split->rest;
    for (int i = 0; i < rest->output_count; i++)
        split->rest_uses[rest->outputs[i]]++;
    for (int number = (int)rest->count - 1; number > 0; number--)
        for (int i = 0; split->rest_uses[number] && i < MOST_ARGUMENTS; i++)
            split->rest_uses[rest->nodes[number].operands[i]]++;
    for (TapeNode *node = rest->nodes + 1; node < rest->nodes + rest->count; node++)
        if (is_real_product(node))
            node->form = "STARLING_UNFUSED($a, $b)";
        else if (node->opcode == OP_ADD || node->opcode == OP_SUBTRACT)
            fuse(split, node);
    /* A product that only a total is given can be fused with nothing but that total. */
    for (int i = 0; i < rest->output_count; i++) {
        TapeNode *output = &rest->nodes[rest->outputs[i]];
        if (is_real_product(output) && split->rest_uses[rest->outputs[i]] == 1)
            output->form = PRIMITIVES[OP_MULTIPLY].form;
    }
    for (int i = 0; !rest->failed && i < rest->output_count; i++)
        store(rest, i, rest->outputs[i]);
}
