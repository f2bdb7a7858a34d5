/* An exact Jacobian of a cost with `prepare` needs the derivatives of the prepared values first. */
#include "eval/derivatives/derivatives.h"

/* Writes the inputs of the Jacobian numbered `index`. `copies` has room for its centre as often as
 * `adjoints` has points. */
static int prepare_jacobian(Problem *problem, const Jacobians *jacobians, int index,
                            const Adjoints *adjoints, char *copies, void *inputs,
                            starling_error *error)
{
    const Layout *layout = problem->layout;
    const Jacobians own = jacobians_part(jacobians, layout, index, 1);
    const int64_t width = adjoints->count, first = index * (1 + width);
    memset(adjoints->given, 0, 2 * width * adjoints->width * sizeof(double));
    for (int column = 0; column < width; column++) {
        memcpy(copies + column * point_bytes(layout), own.points, (size_t)point_bytes(layout));
        adjoint_seeds(adjoints, column)[own.tables[1 + column]] = 1;
    }
    TRY(adjoints_evaluate(&problem->deployment, STARLING_PREPARE_TANGENT, adjoints, error));
    input_pack(layout, adjoint_values(adjoints, 0), inputs, first);
    for (int column = 0; column < width; column++)
        input_pack(layout, adjoint_gradient(adjoints, column), inputs, first + 1 + column);
    return 0;
}

static int prepare_all(Problem *problem, const Jacobians *jacobians, Allocations *memory,
                       const void **prepared, starling_error *error)
{
    const Layout *layout = problem->layout;
    char *copies = calloc_in(memory, (size_t)jacobian_width(layout), (size_t)point_bytes(layout));
    void *inputs = calloc_in(memory, (size_t)jacobians->count,
                             (size_t)band_sums_sizes(layout, ROWS_JACOBIAN).input_bytes);
    if (!copies || !inputs)
        return NO_MEMORY(error);
    Adjoints adjoints;
    TRY(adjoints_open(&adjoints, layout, copies, jacobian_width(layout), memory, error));
    for (int i = 0; i < jacobians->count; i++)
        TRY(prepare_jacobian(problem, jacobians, i, &adjoints, copies, inputs, error));
    *prepared = inputs;
    return 0;
}

int normal_equations_evaluate(Problem *problem, const Request *request, starling_error *error)
{
    const Jacobians *jacobians = request->normal_equations;
    BandSums items = {ROWS_JACOBIAN, jacobians->count, jacobians->points, jacobians->tables,
                      .sums = jacobians->sums};
    Allocations memory = {0};
    int status = problem->layout->is_prepared && problem->layout->derivatives.has_jacobian
                     ? prepare_all(problem, jacobians, &memory, &items.inputs, error)
                     : 0;
    status = status ? status : problem_sum_bands(problem, request, &items, error);
    allocations_free(&memory);
    return status;
}
