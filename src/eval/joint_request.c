#include "eval/joint_request.h"

enum { PARTS = 12 };

/* One of a request's arrays. */
typedef struct RequestArray {
    void *array; /* the address of its pointer */
    size_t bytes;
    bool is_output;
} RequestArray;

/* A request with its own copies of the two structs that it points to. */
typedef struct Whole {
    Request request;
    Jacobians jacobians;
    Gradients gradients;
} Whole;

static Whole whole_of(const Request *request)
{
    return (Whole){*request,
                   request->normal_equations ? *request->normal_equations : (Jacobians){0},
                   request->gradients ? *request->gradients : (Gradients){0}};
}

/* Returns how many there are. */
static int list_parts(const Evaluator *evaluator, Whole *whole, RequestArray *parts)
{
    const Layout *layout = evaluator->layout;
    Request *request = &whole->request;
    Jacobians *jacobians = &whole->jacobians;
    Gradients *gradients = &whole->gradients;
    const size_t point = (size_t)point_bytes(layout), points = (size_t)request->count,
                 sums = (size_t)jacobians->count;
    const size_t functions =
        (size_t)gradients->count * (size_t)gradients->functions * sizeof(double);
    const size_t extremes =
        (size_t)gradients->count * (size_t)cost_extremes(evaluator->cost) * sizeof(double);
    const RequestArray all[] = {
        {&request->points, points * point, false},
        {&request->costs, points * sizeof(double), true},
        {&request->constraints, points * 2 * (size_t)evaluator->relation_count * sizeof(double),
         true},
        {&jacobians->points, sums * (size_t)jacobian_points(layout) * point, false},
        {&jacobians->tables, sums * (size_t)jacobian_table_length(layout) * sizeof(int), false},
        {&jacobians->sums, sums * (size_t)jacobian_products(layout) * sizeof(double), true},
        {&gradients->points, (size_t)gradients->count * point, false},
        {&gradients->gradients, functions * (size_t)layout->dimension, true},
        {&gradients->widths, extremes, false},
        {&gradients->ranges, extremes, true},
        {&gradients->values, extremes ? functions : 0, true},
        {&gradients->blurs, extremes ? functions : 0, true}};
    memcpy(parts, all, sizeof all);
    return COUNT_OF(all);
}

/* Copies the inputs to the `joint` request, or its `outputs` back. */
static void copy_parts(const Evaluator *evaluator, const Request *requests, int count,
                       const RequestArray *joint, bool outputs)
{
    size_t offsets[PARTS] = {0};
    for (int i = 0; i < count; i++) {
        Whole whole = whole_of(&requests[i]);
        RequestArray parts[PARTS];
        for (int k = list_parts(evaluator, &whole, parts) - 1; k >= 0; k--) {
            if (!parts[k].bytes || parts[k].is_output != outputs)
                continue;
            char *own, *there;
            memcpy(&own, parts[k].array, sizeof own);
            memcpy(&there, joint[k].array, sizeof there);
            memcpy(outputs ? own : there + offsets[k], outputs ? there + offsets[k] : own,
                   parts[k].bytes);
            offsets[k] += parts[k].bytes;
        }
    }
}

int evaluate_jointly(Evaluator *evaluator, const Request *requests, int count,
                     starling_error *error)
{
    Whole joint = {.request = {.is_uncounted = true, .is_untimed = true}};
    for (int i = 0; i < count; i++) {
        const Whole own = whole_of(&requests[i]);
        joint.request.count += own.request.count;
        joint.jacobians.count += own.jacobians.count;
        if (own.gradients.count)
            joint.gradients = (Gradients){joint.gradients.count + own.gradients.count,
                                          own.gradients.of, .functions = own.gradients.functions};
    }
    joint.request.normal_equations = joint.jacobians.count ? &joint.jacobians : NULL;
    joint.request.gradients = joint.gradients.count ? &joint.gradients : NULL;
    Allocations memory = {0};
    RequestArray parts[PARTS];
    for (int k = list_parts(evaluator, &joint, parts) - 1; k >= 0; k--) {
        void *array = parts[k].bytes ? calloc_in(&memory, parts[k].bytes, 1) : NULL;
        memcpy(parts[k].array, &array, sizeof array);
    }
    int status = allocations_status(&memory, error);
    if (!status) {
        copy_parts(evaluator, requests, count, parts, false);
        status = evaluator_evaluate(evaluator, &joint.request, error);
    }
    if (!status)
        copy_parts(evaluator, requests, count, parts, true);
    allocations_free(&memory);
    return status;
}
