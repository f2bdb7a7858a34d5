#include "compile/derivatives.h"

#include "base/number.h"
#include "compile/tape/differentiate.h"
#include "compile/tape/to_c.h"
#include "compile/tracer/tracer.h"

enum {
    MOST_ROW_INPUTS = 16384,
    MOST_ROW_SLOTS = 16384,
    /* A term with more slots than this, such as a long ODE, and no more inputs than the next, is
     * differentiated in forward mode. Each row's slots would cost more than a pass for each input.
     */
    FEW_SLOTS = 512,
    FEW_POINT_SLOTS = 128,
    MOST_FORWARD_INPUTS = 32,
    FEW_MORE_INPUTS = 16,
    MOST_UNROLLED_A_ROW = 1200, /* statements */
    MOST_UNROLLED_A_POINT = 100,
    SHORT_TERM = 128, /* operations */
    ADJOINT_EVALUATIONS = 4,
    ORDERING_EVALUATIONS = 4 /* more, for the passes that an ordered total takes */
};

typedef struct Generation {
    const Cost *cost;
    GeneratedSource *generated;
    TraceableCode traceable;
    DerivativeLayout layout;
    bool term_has_loops;
    Text terms, cases; /* the code for a row, and that of starling_point_adjoint */
} Generation;

static bool is_blocked(const Generation *generation)
{
    return generation->generated->obstacle.length;
}

/* Writes the derivative that `differentiate` makes of a copy of `tape`. */
static int write_derivative(const Tape *tape, void (*differentiate)(Tape *, Opcode), Opcode seed,
                            TapeCode *code, starling_error *error)
{
    Tape copy = {0};
    tape_copy(tape, &copy);
    differentiate(&copy, seed);
    text_free(&code->text);
    const int status = tape_to_c(
        &copy, seed == OP_ROW_SEED ? MOST_UNROLLED_A_ROW : MOST_UNROLLED_A_POINT, code, error);
    tape_free(&copy);
    return status;
}

static void check_length(Generation *generation, const TapeCode *code, int most_slots,
                         const char *name)
{
    if (code->is_too_long || code->slot_count > most_slots)
        text_format(&generation->generated->obstacle,
                    "the derivatives of %s are too long to compile quickly", name);
}

/* Takes the adjoint by terms in place of `code`, if that keeps far fewer values. */
static int try_by_terms(const Tape *tape, TapeCode *code, starling_error *error)
{
    TapeCode other = {0};
    const int status =
        write_derivative(tape, tape_add_adjoint_by_terms, OP_GIVEN_SEED, &other, error);
    if (!status && !other.is_too_long &&
        (code->is_too_long || 2 * other.slot_count < code->slot_count)) {
        const TapeCode first = *code;
        *code = other;
        other = first;
    }
    text_free(&other.text);
    return status;
}

/* `function` is such as STARLING_PREPARE_ADJOINT. */
static int add_case(Generation *generation, const Tape *tape, int function, const char *name,
                    starling_error *error)
{
    TapeCode code = {0};
    int status = write_derivative(
        tape, function == STARLING_PREPARE_TANGENT ? tape_add_tangent : tape_add_adjoint,
        OP_GIVEN_SEED, &code, error);
    if (!status && function == STARLING_OBJECTIVE_ADJOINT &&
        (code.is_too_long || code.slot_count > FEW_POINT_SLOTS))
        status = try_by_terms(tape, &code, error);
    check_length(generation, &code, INT32_MAX, name);
    if (!is_blocked(generation)) {
        text_format(&generation->cases, "if (function == %d) {\n%s}\n", function,
                    text_string(&code.text));
        generation->layout.point_slots =
            (int)larger(generation->layout.point_slots, code.slot_count);
    }
    text_free(&code.text);
    return status;
}

static int add_terms(Generation *generation, const Tape *tape, const char *name,
                     starling_error *error)
{
    const int inputs = generation->generated->layout.inputs;
    TapeCode code = {0};
    int status = write_derivative(tape, tape_add_adjoint, OP_ROW_SEED, &code, error);
    const bool is_forward =
        (code.is_too_long || code.slot_count > FEW_SLOTS) && inputs <= MOST_FORWARD_INPUTS;
    if (!status && is_forward) {
        status = write_derivative(tape, tape_add_tangent, OP_ROW_SEED, &code, error);
        generation->layout.evaluations = (int)larger(2 * inputs, ADJOINT_EVALUATIONS);
        text_format(&generation->terms,
                    "STARLING_ROLLED for (int direction = 0; direction < %d; direction++)\n",
                    inputs);
    }
    check_length(generation, &code, MOST_ROW_SLOTS, name);
    text_format(&generation->terms, "{\n%s}\n", text_string(&code.text));
    generation->term_has_loops = code.has_loops;
    generation->layout.is_term_short = tape_operations(tape) <= SHORT_TERM;
    generation->layout.row_slots = code.slot_count;
    text_free(&code.text);
    return status;
}

/* Call this once the term and any `prepare` are traced. Differences of a few variables are quicker
 * than the derivatives of a long term, or by many prepared values. They also see a slope that lies
 * in jumps, as that of a bisection does, which the standard errors need. */
static bool jacobian_pays(const Generation *generation)
{
    const Layout *layout = &generation->generated->layout;
    if (!layout->has_residuals || !layout->is_squared)
        return false;
    return layout->dimension > (generation->layout.may_jump ? MOST_DIFFERENCED
                                                            : STARLING_MOST_COLUMNS_A_JACOBIAN) ||
           (!generation->layout.may_jump && !generation->term_has_loops &&
            layout->inputs <= 2 * layout->dimension + FEW_MORE_INPUTS);
}

static int add_traced(Generation *generation, TracedFunction function, const Tape *tape,
                      starling_error *error)
{
    const Cost *cost = generation->cost;
    generation->layout.may_jump |= function != TRACED_CONSTRAINTS && tape->may_jump;
    if (function == TRACED_TERMS)
        return add_terms(generation, tape, cost->total_count ? "`terms`" : "the term", error);
    if (function == TRACED_CONSTRAINTS)
        return add_case(generation, tape, STARLING_CONSTRAINTS_ADJOINT, "the constraints", error);
    if (function == TRACED_OBJECTIVE)
        return add_case(generation, tape, STARLING_OBJECTIVE_ADJOINT,
                        cost->total_count ? "`finish`" : "the cost", error);
    TRY(add_case(generation, tape, STARLING_PREPARE_ADJOINT, "`prepare`", error));
    return jacobian_pays(generation) && !is_blocked(generation)
               ? add_case(generation, tape, STARLING_PREPARE_TANGENT, "`prepare`", error)
               : 0;
}

static int add_function(Generation *generation, TracedFunction function, starling_error *error)
{
    if (is_blocked(generation))
        return 0;
    Tape tape = {0};
    int status = trace_function(&generation->traceable, function, &tape,
                                &generation->generated->obstacle, error);
    if (!status && !is_blocked(generation))
        status = add_traced(generation, function, &tape, error);
    tape_free(&tape);
    return status;
}

/* What rules derivatives out before any code is read. */
static void find_obstacle(const Cost *cost, const Layout *layout, Text *obstacle)
{
    if (!cost->may_rewrite)
        text_add(obstacle, "cost.rewrite is false");
    else if (layout->is_custom)
        text_add(obstacle, "a kernel or a plugin is not traced");
    else if (layout->groups.count)
        text_add(obstacle, "a global fit takes the differences of all its groups at once");
    else if (layout->has_rows && layout->inputs > MOST_ROW_INPUTS)
        text_format(obstacle, "the term takes over %d numbers", MOST_ROW_INPUTS);
    for (const Total *total = cost->totals; total < cost->totals + cost->total_count; total++)
        if (total->bins && !obstacle->length)
            text_format(obstacle, "cost.totals.%s is a histogram, whose counts have no slope",
                        total->name);
}

static int add_functions(Generation *generation, starling_error *error)
{
    const Cost *cost = generation->cost;
    const Layout *layout = &generation->generated->layout;
    TRY(traceable_open(&generation->traceable, cost, generation->generated, "", error));
    if (layout->has_rows)
        TRY(add_function(generation, TRACED_TERMS, error));
    if (layout->is_prepared)
        TRY(add_function(generation, TRACED_PREPARE, error));
    if (!layout->has_rows || cost->total_count)
        TRY(add_function(generation, TRACED_OBJECTIVE, error));
    generation->layout.has_gradient = !is_blocked(generation);
    generation->layout.has_jacobian = jacobian_pays(generation);
    if (layout->relation_count)
        TRY(add_function(generation, TRACED_CONSTRAINTS, error));
    generation->layout.has_constraint_gradients = layout->relation_count && !is_blocked(generation);
    TRY(text_status(&generation->terms, error));
    return text_status(&generation->cases, error);
}

static void write_code(const Generation *generation, Text *code)
{
    text_format(
        code,
        "STARLING_INLINE void starling_point_adjoint(int function, const real *restrict x, "
        "const double *restrict total, const double *restrict seeds, double *restrict values, "
        "double *restrict gradient, StarlingSlot *restrict slots)\n"
        "{\nconst int stride = 1;\n%s}\n",
        text_string(&generation->cases));
    if (generation->terms.length)
        text_format(
            code,
            "STARLING_INLINE void starling_terms_adjoint(const real *restrict x, const Row *row, "
            "const StarlingSeeds *restrict seeds, const real *restrict counts, int counts_stride, "
            "real *restrict values, real *restrict gradient, StarlingSlot *restrict slots, "
            "int stride)\n{\n%s}\n",
            text_string(&generation->terms));
}

int derivatives_generate(const Cost *cost, GeneratedSource *generated, starling_error *error)
{
    Layout *layout = &generated->layout;
    Generation generation = {
        cost, generated,
        .layout = {.evaluations = ADJOINT_EVALUATIONS,
                   .width =
                       (int)larger(larger(layout->dimension + cost->total_count, layout->inputs),
                                   layout->relation_count)}};
    for (const Total *total = cost->totals; total < cost->totals + cost->total_count; total++)
        if (total->reduction > STARLING_MEAN)
            generation.layout.ordered_totals = cost->total_count;
    find_obstacle(cost, layout, &generated->obstacle);
    int status = is_blocked(&generation) ? 0 : add_functions(&generation, error);
    /* A count that is too low is a likely slip, and would overwrite the stack. */
    if (!status && cost->residuals && strstr(text_string(&generated->obstacle), INDEX_OUT_OF_RANGE))
        status = BAD_INPUT(error, "%s. Does the function write more than the %d of cost.residuals?",
                           generated->obstacle.data, cost->residuals);
    if (!status && generation.layout.has_gradient) {
        generation.layout.evaluations +=
            generation.layout.ordered_totals ? ORDERING_EVALUATIONS : 0;
        write_code(&generation, &generated->derivative_code);
        status = text_status(&generated->derivative_code, error);
        layout->derivatives = generation.layout;
    }
    traceable_close(&generation.traceable);
    text_free(&generation.terms);
    text_free(&generation.cases);
    status = status ? status : text_status(&generated->obstacle, error);
    if (status)
        derivatives_drop(generated, "");
    return status;
}

void derivatives_drop(GeneratedSource *generated, const char *obstacle)
{
    generated->layout.derivatives = (DerivativeLayout){0};
    text_free(&generated->derivative_code);
    text_free(&generated->obstacle);
    text_add(&generated->obstacle, obstacle);
}
