#include "job/result/each/arrays.h"

#include <stdio.h>

/* Where a quantity is within each result. */
typedef struct Quantity {
    const char *name, *suffix, *type;
    int64_t offset, bytes;
    int length; /* of a last axis, or 0 for none */
} Quantity;

static const char *join_in(Allocations *memory, const char *first, const char *second)
{
    const size_t size = strlen(first) + strlen(second) + 1;
    char *text = calloc_in(memory, size, 1);
    if (text)
        snprintf(text, size, "%s%s", first, second);
    return text;
}

/* Adds an array, and returns its elements, which are zero. NULL if there is no memory. */
static void *add_array(EachArrays *arrays, const Groups *groups, Quantity quantity)
{
    int64_t *shape = calloc_in(&arrays->memory, (size_t)groups->rank + 1, sizeof *shape);
    void *data = calloc_in(&arrays->memory, (size_t)groups->count, (size_t)quantity.bytes);
    arrays->list[arrays->count++] =
        (starling_named_array){join_in(&arrays->memory, quantity.name, quantity.suffix),
                               quantity.type, groups->rank + (quantity.length > 0), shape, data};
    if (arrays->memory.failed)
        return NULL;
    memcpy(shape, groups->shape, (size_t)groups->rank * sizeof *shape);
    shape[groups->rank] = quantity.length;
    return data;
}

static const void *add_quantity(EachArrays *arrays, const EachOutcome *outcome, Quantity quantity)
{
    const int64_t stride = each_result_bytes(outcome->problems->plan.shape);
    char *data = add_array(arrays, &outcome->problems->groups, quantity);
    for (int64_t i = 0; data && i < arrays->problems; i++)
        memcpy(data + i * quantity.bytes, outcome->results + i * stride + quantity.offset,
               (size_t)quantity.bytes);
    return data;
}

static void add_variables(EachArrays *arrays, const Cost *cost, const EachOutcome *outcome,
                          bool as_errors)
{
    const StarlingEachShape shape = outcome->problems->plan.shape;
    const Precision precision = shape.is_single ? FLOAT32 : FLOAT64;
    const int64_t bytes = real_bytes(precision);
    const int64_t first = (int64_t)sizeof(EachResult) + as_errors * each_point_bytes(shape);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++)
        add_quantity(arrays, outcome,
                     (Quantity){v->name, as_errors ? "_error" : "", precision_name(precision),
                                first + v->offset * bytes, v->count * bytes,
                                v->is_vector ? v->count : 0});
}

static void add_labels(EachArrays *arrays, const Groups *groups)
{
    const starling_named_array *labels = &groups->labels;
    arrays->labels = arrays->list + arrays->count;
    void *data = add_array(arrays, groups, (Quantity){labels->name, "", labels->type, .bytes = 8});
    if (!data)
        return;
    memcpy(data, labels->data, (size_t)groups->count * sizeof(int64_t));
    const char **texts = strcmp(labels->type, "text") == 0 ? data : NULL;
    for (int64_t i = 0; texts && i < groups->count; i++)
        texts[i] = join_in(&arrays->memory, texts[i], "");
}

int each_arrays_make(EachArrays *arrays, const Cost *cost, const EachOutcome *outcome,
                     starling_error *error)
{
    enum { OTHERS = 4 };
    const Groups *groups = &outcome->problems->groups;
    arrays->problems = groups->count;
    arrays->list =
        calloc_in(&arrays->memory, 2 * (size_t)cost->variable_count + OTHERS, sizeof *arrays->list);
    TRY(allocations_status(&arrays->memory, error));
    add_variables(arrays, cost, outcome, false);
    if (outcome->problems->plan.shape.fits) {
        arrays->errors = arrays->list + arrays->count;
        add_variables(arrays, cost, outcome, true);
    }
    arrays->costs = add_quantity(
        arrays, outcome, (Quantity){"cost", "", "float64", offsetof(EachResult, cost), .bytes = 8});
    /* Its low byte comes first. */
    arrays->statuses =
        add_quantity(arrays, outcome,
                     (Quantity){"status", "", "uint8", offsetof(EachResult, status), .bytes = 1});
    add_quantity(
        arrays, outcome,
        (Quantity){"evaluations", "", "uint32", offsetof(EachResult, evaluations), .bytes = 4});
    if (groups->labels.name)
        add_labels(arrays, groups);
    return allocations_status(&arrays->memory, error);
}

void each_read_point(const Cost *cost, const starling_named_array *lists, int64_t problem,
                     double *values)
{
    for (int i = 0; i < cost->variable_count; i++) {
        const Variable *variable = &cost->variables[i];
        for (int element = 0; element < variable->count; element++)
            values[variable->offset + element] =
                each_array_value(&lists[i], problem * variable->count + element);
    }
}
