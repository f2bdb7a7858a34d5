#include "compile/products/sums.h"

#include "base/hash.h"
#include "compile/tracer/tracer.h"

#include <stdlib.h>

typedef struct Finder {
    const Tape *tape;
    const Layout *layout;
    Scalar real;
    ProductSums *sums;
    /* By node. A tape repeats equal operations, and those have one hash. */
    uint64_t *hashes;
    int *uses;
    bool *is_inner; /* it is a partial sum within a larger one */
    /* Scratch for one sum. */
    Addend *pending, *others;
    Product *products;
} Finder;

static bool loads_from_row(const Finder *finder, const TapeNode *node)
{
    return node->opcode == OP_LOAD && node->array >= FIRST_FIELD_ARRAY &&
           node->array < FIRST_FIELD_ARRAY + finder->layout->column_count;
}

static void describe_nodes(const Finder *finder)
{
    const Tape *tape = finder->tape;
    bool *reads_row = finder->sums->reads_row;
    for (int number = 1; number < tape->count; number++) {
        const TapeNode *node = &tape->nodes[number];
        uint64_t key[4 + MOST_ARGUMENTS] = {node->opcode, node->type, (uint64_t)node->integer,
                                            (uint64_t)node->array};
        reads_row[number] = loads_from_row(finder, node);
        for (int i = 0; i < MOST_ARGUMENTS; i++) {
            reads_row[number] |= reads_row[node->operands[i]];
            key[4 + i] = finder->hashes[node->operands[i]];
        }
        finder->hashes[number] = hash_bytes(0, key, sizeof key);
    }
    for (int i = 0; i < tape->output_count; i++)
        finder->uses[tape->outputs[i]]++;
    for (int number = (int)tape->count - 1; number > 0; number--)
        for (int i = 0; finder->uses[number] && i < MOST_ARGUMENTS; i++)
            finder->uses[tape->nodes[number].operands[i]]++;
}

static int without_signs(const Finder *finder, int node, bool *is_negated)
{
    for (; finder->tape->nodes[node].opcode == OP_NEGATE; *is_negated = !*is_negated)
        node = *finder->tape->nodes[node].operands;
    return node;
}

/* Whether `addend` is a product whose factor is its operand `which`. */
static bool is_product(const Finder *finder, Addend addend, int which, Product *product)
{
    const TapeNode *nodes = finder->tape->nodes, *node = &nodes[addend.node];
    if (node->opcode != OP_MULTIPLY)
        return false;
    bool is_negated = addend.is_negated;
    const int weight = without_signs(finder, node->operands[!which], &is_negated);
    int factor = without_signs(finder, node->operands[which], &is_negated);
    factor = nodes[factor].opcode == OP_CAST ? *nodes[factor].operands : factor;
    /* C makes an int of a short integer before it negates that. */
    if (nodes[factor].opcode == OP_NEGATE && nodes[factor].type == SCALAR_INT) {
        const TapeNode *widened = &nodes[without_signs(finder, factor, &is_negated)];
        if (widened->opcode == OP_CAST && nodes[*widened->operands].type < SCALAR_INT)
            factor = *widened->operands;
    }
    if (!loads_from_row(finder, &nodes[factor]) || !tape_is_leaf(finder->tape, factor) ||
        !nodes[weight].reads_point || finder->sums->reads_row[weight])
        return false;
    *product = (Product){{weight, is_negated},
                         nodes[factor].array - FIRST_FIELD_ARRAY,
                         nodes[*nodes[factor].operands].integer,
                         addend};
    return true;
}

static bool adds(const Finder *finder, const TapeNode *node)
{
    return node->type == finder->real &&
           (node->opcode == OP_ADD || node->opcode == OP_SUBTRACT || node->opcode == OP_NEGATE);
}

/* Lists the addends of `root`, from left to right, in the scratch memory. A partial sum that has
 * another use is one addend. */
static ProductSum list_addends(const Finder *finder, int root)
{
    ProductSum sum = {root, finder->products, .others = finder->others};
    *finder->pending = (Addend){root, false};
    for (int depth = 1; depth;) {
        const Addend addend = finder->pending[--depth];
        const TapeNode *node = &finder->tape->nodes[addend.node];
        if (adds(finder, node) && (addend.node == root || finder->uses[addend.node] == 1)) {
            finder->is_inner[addend.node] = true;
            if (node->opcode != OP_NEGATE)
                finder->pending[depth++] =
                    (Addend){node->operands[1], addend.is_negated != (node->opcode == OP_SUBTRACT)};
            finder->pending[depth++] =
                (Addend){node->operands[0], addend.is_negated != (node->opcode == OP_NEGATE)};
        } else if (is_product(finder, addend, 1, sum.products + sum.count) ||
                   is_product(finder, addend, 0, sum.products + sum.count)) {
            sum.count++;
        } else {
            sum.others[sum.other_count++] = addend;
        }
    }
    return sum;
}

static int compare_factors(const void *first, const void *second)
{
    const Product *a = first, *b = second;
    if (a->column != b->column)
        return a->column - b->column;
    if (a->element != b->element)
        return a->element < b->element ? -1 : 1;
    return a->whole.node != b->whole.node ? a->whole.node - b->whole.node
                                          : a->whole.is_negated - b->whole.is_negated;
}

static bool is_gathered(const ProductSum *sum)
{
    for (int i = 1; i < sum->count; i++)
        if (sum->products[i].column != sum->products->column ||
            sum->products[i].element != sum->products->element + i)
            return true;
    return false;
}

/* Keeps the products of one column, or with `column` negative those of all the real columns. */
static void keep_products(const Finder *finder, ProductSum *sum, int column)
{
    const Product *end = sum->products + sum->count;
    sum->count = 0;
    for (const Product *product = sum->products; product < end; product++)
        if (column < 0
                ? finder->tape->arrays[FIRST_FIELD_ARRAY + product->column].type == finder->real
                : product->column == column)
            sum->products[sum->count++] = *product;
        else
            sum->others[sum->other_count++] = product->whole;
}

/* The kernels read neighbouring factors best. So an array that has nearly all the factors is taken
 * by itself, as in `dot(w, a) + b*age`. */
static void choose_products(const Finder *finder, ProductSum *sum)
{
    qsort(sum->products, (size_t)sum->count, sizeof *sum->products, compare_factors);
    const int column = sum->products[sum->count / 2].column;
    int elsewhere = 0;
    for (int i = 0; i < sum->count; i++)
        elsewhere += sum->products[i].column != column;
    if (elsewhere * FEWEST_PRODUCTS <= sum->count - elsewhere)
        keep_products(finder, sum, column);
    if (is_gathered(sum))
        keep_products(finder, sum, -1);
    sum->is_gathered = is_gathered(sum);
}

static bool have_one_factor(const Finder *finder, const Product *a, const Product *b)
{
    (void)finder;
    return a->column == b->column && a->element == b->element;
}

static bool have_one_weight(const Finder *finder, const Product *a, const Product *b)
{
    return finder->hashes[a->weight.node] == finder->hashes[b->weight.node] &&
           a->weight.is_negated == b->weight.is_negated;
}

/* The place of the vector of `sum` among `vectors`, to which it is added if it is new. */
static int place_vector(const Finder *finder, const ProductSum *sum,
                        bool (*agree)(const Finder *, const Product *, const Product *),
                        const ProductSum **vectors, int *count)
{
    for (int place = 0; place < *count; place++) {
        bool is_same = vectors[place]->count == sum->count;
        for (int i = 0; is_same && i < sum->count; i++)
            is_same = agree(finder, vectors[place]->products + i, sum->products + i);
        if (is_same)
            return place;
    }
    vectors[*count] = sum;
    return (*count)++;
}

static void add_sum(const Finder *finder, ProductSum found, Allocations *memory)
{
    ProductSums *sums = finder->sums;
    ProductSum *sum = &sums->list[sums->count++];
    *sum = found;
    sum->products = calloc_in(memory, (size_t)found.count, sizeof(Product));
    sum->others = calloc_in(memory, (size_t)found.other_count + 1, sizeof(Addend));
    if (memory->failed)
        return;
    memcpy(sum->products, found.products, found.count * sizeof(Product));
    memcpy(sum->others, found.others, found.other_count * sizeof(Addend));
    sum->row_vector =
        place_vector(finder, sum, have_one_factor, sums->row_vectors, &sums->row_vector_count);
    sum->weight_vector = place_vector(finder, sum, have_one_weight, sums->weight_vectors,
                                      &sums->weight_vector_count);
}

int sums_find(const Tape *tape, const Layout *layout, Allocations *memory, ProductSums *sums,
              starling_error *error)
{
    const size_t count = (size_t)tape->count + 1;
    const Finder finder = {tape,
                           layout,
                           layout->precision == FLOAT32 ? SCALAR_FLOAT : SCALAR_DOUBLE,
                           sums,
                           calloc_in(memory, count, sizeof(uint64_t)),
                           calloc_in(memory, count, sizeof(int)),
                           calloc_in(memory, count, sizeof(bool)),
                           calloc_in(memory, count, sizeof(Addend)),
                           calloc_in(memory, count, sizeof(Addend)),
                           calloc_in(memory, count, sizeof(Product))};
    sums->reads_row = calloc_in(memory, count, sizeof(bool));
    TRY(allocations_status(memory, error));
    describe_nodes(&finder);
    for (int root = (int)tape->count - 1; root > 0 && sums->count < MOST_SUMS; root--) {
        if (!finder.uses[root] || finder.is_inner[root] || !adds(&finder, &tape->nodes[root]))
            continue;
        ProductSum sum = list_addends(&finder, root);
        if (sum.count >= FEWEST_PRODUCTS)
            choose_products(&finder, &sum);
        if (sum.count >= FEWEST_PRODUCTS)
            add_sum(&finder, sum, memory);
        TRY(allocations_status(memory, error));
    }
    return 0;
}
