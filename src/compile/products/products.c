#include "compile/products/products.h"

#include "base/number.h"
#include "compile/products/split.h"
#include "compile/products/thresholds.h"
#include "compile/tape/differentiate.h"
#include "compile/tape/to_c.h"
#include "compile/tracer/tracer.h"

#include <inttypes.h>

enum {
    MOST_PAIRS = 64, /* of a row vector and a weight vector */
    MOST_ROW_VECTORS = 8,
    MOST_PADDING = 4, /* the work of the matrix product, over that of the sums */
    LONGEST_REST = 640,
    MOST_UNROLLED_WEIGHTS = 100, /* statements */
    MOST_WEIGHT_SLOTS = 96,
    /* For the gradient's kernel, which has each warp's sums in shared memory. */
    MOST_GRADIENT_BYTES = 4864,
    MOST_GRADIENT_HOISTED = 96
};

typedef struct Rewriting {
    const Cost *cost;
    GeneratedSource *generated;
    ProductLayout layout;
    Allocations memory;
    Tape term;
    ProductSums *sums;
    uint64_t pairs; /* a bit for each that is a sum */
    int64_t multiplications;
    SplitTerm split;
    TapeCode weights, rest, adjoint;
} Rewriting;

static void measure(Rewriting *rewriting)
{
    const ProductSums *sums = rewriting->sums;
    ProductLayout *layout = &rewriting->layout;
    *layout = (ProductLayout){.row_vectors = sums->row_vector_count,
                              .weight_vectors = sums->weight_vector_count};
    for (const ProductSum *sum = sums->list; sum < sums->list + sums->count; sum++) {
        const int pair = sum->row_vector * layout->weight_vectors + sum->weight_vector;
        const uint64_t bit = UINT64_C(1) << pair % MOST_PAIRS;
        const Scalar type = rewriting->term.arrays[FIRST_FIELD_ARRAY + sum->products->column].type;
        rewriting->multiplications += rewriting->pairs & bit ? 0 : sum->count;
        rewriting->pairs |= bit;
        layout->length = (int)larger(layout->length, sum->count);
        layout->is_gathered |= sum->is_gathered;
        layout->has_integers |= !scalar_is_floating(type);
    }
    layout->sum_count = __builtin_popcountll(rewriting->pairs);
}

static const char *obstacle_in_sums(const Rewriting *rewriting)
{
    const ProductLayout *layout = &rewriting->layout;
    if (layout->row_vectors > MOST_ROW_VECTORS || pair_count(layout) > MOST_PAIRS)
        return "the term has too many different sums";
    if ((int64_t)layout->sum_count * layout->length > MOST_PADDING * rewriting->multiplications)
        return "the term's sums are too unlike in length";
    if (layout->is_gathered && layout->has_integers)
        return "one sum has integer factors, and another has factors that are not neighbours";
    return NULL;
}

static const char *obstacle_in_code(const Rewriting *rewriting)
{
    if (rewriting->layout.rest_length > smaller(rewriting->multiplications, LONGEST_REST))
        return "the term has too much other work";
    if (rewriting->weights.is_too_long || rewriting->weights.slot_count > MOST_WEIGHT_SLOTS ||
        rewriting->rest.is_too_long)
        return "the weights take too many steps to work out";
    return NULL;
}

/* From 1: the input that the term's `node` is, or else 0. */
static int input_of(const Tape *term, int node)
{
    const TapeNode *own = &term->nodes[node];
    return own->opcode == OP_LOAD && own->array == INPUT_ARRAY && tape_is_leaf(term, node)
               ? 1 + (int)term->nodes[*own->operands].integer
               : 0;
}

/* See kernels/gpu/product_gradient.cu. */
static bool suits_gradient_kernel(const Rewriting *rewriting)
{
    const ProductLayout *layout = &rewriting->layout;
    const int size = real_bytes(rewriting->generated->layout.precision);
    bool suits = !layout->is_gathered && !layout->rest_indexes_inputs &&
                 layout->hoisted <= MOST_GRADIENT_HOISTED &&
                 weight_count(layout) * size <= MOST_GRADIENT_BYTES;
    for (int i = 0; i < rewriting->sums->count; i++)
        suits &=
            rewriting->sums->list[i].products->column == rewriting->sums->list->products->column;
    for (int place = 0; suits && place < weight_count(layout); place++) {
        const int node = rewriting->split.stored[place].node;
        suits = !node || input_of(&rewriting->term, node);
    }
    return suits;
}

static int write_adjoint(Rewriting *rewriting, starling_error *error)
{
    Tape copy = {0};
    tape_copy(&rewriting->split.rest, &copy);
    tape_add_adjoint(&copy, OP_ROW_SEED);
    const int status = tape_to_c(&copy, INT32_MAX, &rewriting->adjoint, error);
    tape_free(&copy);
    rewriting->layout.has_gradient_kernel = !rewriting->adjoint.is_too_long;
    return status;
}

static void define_factors(const Rewriting *rewriting, Text *text)
{
    const ProductSums *sums = rewriting->sums;
    text_add(text, "#define STARLING_ROW_VECTORS(STARLING_EACH)");
    for (int i = 0; i < sums->row_vector_count; i++) {
        const ProductSum *sum = sums->row_vectors[i];
        text_format(text, " STARLING_EACH(%d, %d, %" PRId64 ", %d)", i, sum->products->column,
                    sum->products->element, sum->count);
    }
    text_add(text, "\n#define STARLING_FACTOR_PLACES");
    for (int i = 0; rewriting->layout.is_gathered && i < sums->row_vector_count; i++) {
        const ProductSum *sum = sums->row_vectors[i];
        for (int k = 0; k < vector_pitch(&rewriting->layout); k++) {
            const Product *product = &sum->products[k < sum->count ? k : 0];
            text_format(text, " {%d, %" PRId64 "},", product->column, product->element);
        }
    }
    text_add(text, rewriting->layout.is_gathered ? "\n" : " {0, 0}\n");
}

/* Lists each weight's input, with its sign, and links the weights of each input. */
static void define_inputs(Rewriting *rewriting, Text *text)
{
    const int inputs = rewriting->generated->layout.inputs;
    int *latest = calloc_in(&rewriting->memory, (size_t)inputs + 1, sizeof *latest);
    if ((text->failed |= !latest))
        return;
    text_add(text, "#define STARLING_WEIGHT_INPUTS");
    for (int place = 0; place < weight_count(&rewriting->layout); place++) {
        const Addend weight = rewriting->split.stored[place];
        const int input = input_of(&rewriting->term, weight.node);
        text_format(text, " {%d, %d, %d},", input - 1, weight.is_negated, latest[input] - 1);
        latest[input] = place + 1;
    }
    text_add(text, "\n#define STARLING_INPUT_WEIGHTS");
    for (int input = 1; input <= inputs; input++)
        text_format(text, " %d,", latest[input] - 1);
    text_add(text, "\n");
}

static int write_texts(Rewriting *rewriting, starling_error *error)
{
    GeneratedSource *generated = rewriting->generated;
    const ProductLayout *layout = &rewriting->layout;
    Text *definitions = &generated->product_definitions, *code = &generated->product_code;
    text_format(definitions,
                "#define STARLING_VECTOR_LENGTH %d\n#define STARLING_VECTOR_PITCH %d\n"
                "#define STARLING_ROW_VECTOR_COUNT %d\n#define STARLING_WEIGHT_VECTOR_COUNT %d\n"
                "#define STARLING_PAIRS 0x%" PRIx64 "ULL\n#define STARLING_HOISTED %d\n"
                "#define STARLING_IS_GATHERED %d\n#define STARLING_INTERCEPTS %d\n",
                layout->length, vector_pitch(layout), layout->row_vectors, layout->weight_vectors,
                rewriting->pairs, layout->hoisted, layout->is_gathered, layout->intercepts);
    define_factors(rewriting, definitions);
    text_format(code,
                "STARLING_INLINE void starling_term_weights(const real *restrict x, "
                "real *restrict values)\n{\nconst int stride = 1;\nStarlingSlot slots[%d];\n%s}\n"
                "STARLING_INLINE void starling_term_rest(const real *restrict x, "
                "const real *restrict hoisted, const real *restrict sums, const Row *row, "
                "real *restrict values)\n{\n%s}\n",
                rewriting->weights.slot_count + 1, text_string(&rewriting->weights.text),
                text_string(&rewriting->rest.text));
    if (layout->has_gradient_kernel) {
        define_inputs(rewriting, definitions);
        text_format(code,
                    "#if STARLING_PRODUCT_GRADIENT\n"
                    "STARLING_INLINE void starling_rest_adjoint(const real *restrict hoisted, "
                    "const real *restrict sums, const Row *row, const StarlingSeeds *restrict "
                    "seeds, const real *restrict counts, real *restrict values, "
                    "real *restrict gradient)\n{\nconst int stride = 1, counts_stride = 1;\n%s}\n"
                    "#endif\n",
                    text_string(&rewriting->adjoint.text));
    }
    generated->layout.products = *layout;
    TRY(text_status(definitions, error));
    return text_status(code, error);
}

static int rewrite(Rewriting *rewriting, const char **obstacle, starling_error *error)
{
    if (!(rewriting->sums = calloc_in(&rewriting->memory, 1, sizeof *rewriting->sums)))
        return NO_MEMORY(error);
    TRY(sums_find(&rewriting->term, &rewriting->generated->layout, &rewriting->memory,
                  rewriting->sums, error));
    measure(rewriting);
    if (!rewriting->sums->count || (*obstacle = obstacle_in_sums(rewriting)))
        return 0;
    SplitTerm *split = &rewriting->split;
    TRY(term_split(&rewriting->term, rewriting->sums, &rewriting->memory, &rewriting->layout, split,
                   error));
    TRY(thresholds_find(&split->rest, rewriting->cost, rewriting->generated, &rewriting->memory,
                        &rewriting->layout.has_thresholds, error));
    if (suits_gradient_kernel(rewriting))
        TRY(write_adjoint(rewriting, error));
    split_finish_rest(split);
    TRY(tape_to_c(&split->weights, MOST_UNROLLED_WEIGHTS, &rewriting->weights, error));
    TRY(tape_to_c(&split->rest, INT32_MAX, &rewriting->rest, error));
    return (*obstacle = obstacle_in_code(rewriting)) ? 0 : write_texts(rewriting, error);
}

/* Most terms are too narrow to have such a sum, and are not even traced. */
static bool may_have_sums(const Cost *cost, const GeneratedSource *generated)
{
    int64_t numbers = 0;
    for (int i = 0; i < generated->fields.count; i++) {
        const Column *column =
            dataset_column(generated->fields.rows, generated->fields.list[i].column);
        numbers += column_row_elements(column) * (column->element == ELEMENT_COMPLEX ? 2 : 1);
    }
    return cost->may_rewrite && is_scanned(&generated->layout) && !cost->is_external &&
           numbers >= FEWEST_PRODUCTS;
}

int products_generate(const Cost *cost, GeneratedSource *generated, starling_error *error)
{
    if (!may_have_sums(cost, generated))
        return 0;
    Rewriting rewriting = {cost, .generated = generated};
    TraceableCode traceable = {0};
    const char *obstacle = NULL;
    int status =
        traceable_open(&traceable, cost, generated, "#define STARLING_FINDS_PRODUCTS\n", error);
    if (!status)
        status = trace_function(&traceable, TRACED_TERMS, &rewriting.term,
                                &generated->product_obstacle, error);
    if (!status && !generated->product_obstacle.length)
        status = rewrite(&rewriting, &obstacle, error);
    if (status || obstacle)
        products_drop(generated, obstacle ? obstacle : "");
    traceable_close(&traceable);
    tape_free(&rewriting.term);
    tape_free(&rewriting.split.weights);
    tape_free(&rewriting.split.rest);
    text_free(&rewriting.weights.text);
    text_free(&rewriting.rest.text);
    text_free(&rewriting.adjoint.text);
    allocations_free(&rewriting.memory);
    return status ? status : text_status(&generated->product_obstacle, error);
}

void products_drop(GeneratedSource *generated, const char *obstacle)
{
    generated->layout.products = (ProductLayout){0};
    text_free(&generated->product_definitions);
    text_free(&generated->product_code);
    text_free(&generated->product_obstacle);
    text_add(&generated->product_obstacle, obstacle);
}

void products_avoid_tensor_cores(GeneratedSource *generated, const char *obstacle)
{
    generated->layout.products.avoids_tensor_cores = true;
    text_add(&generated->product_obstacle, obstacle);
}
