/* The functions of cost.h that are not traced from its own text, and those with which
 * kernels/traced/ reaches the tape. */
#include "compile/tracer/interpreter.h"

#include "base/number.h"

#include <stdlib.h>

enum { MOST_INTERPOLATED_AXES = 3 };

/* A place between two neighbours on an axis: their offsets in cells, and the fraction. */
typedef struct Interval {
    int low, high, fraction;
} Interval;

static int apply(Tracer *tracer, Opcode opcode, int a, int b)
{
    return tape_apply(tracer->tape, opcode, a, b, 0);
}

static int choose(Tracer *tracer, int condition, int chosen, int other)
{
    return tape_apply(tracer->tape, OP_SELECT, condition, chosen, other);
}

static int real_constant(Tracer *tracer, int64_t value)
{
    return tape_integer(tracer->tape, tracer->real->scalar, value);
}

static int64_t known(Tracer *tracer, CValue value)
{
    const int node = node_as(tracer, value, SCALAR_LONG);
    return tracer->tape->nodes[node].integer;
}

static CType *need_array(Tracer *tracer, CType *type)
{
    if (type->kind != C_ARRAY || !type->length)
        tracer_refuse(tracer);
    return type;
}

/* The element of `type` at `offset` cells into `array`, as a real. */
static int element(Tracer *tracer, CValue array, int offset, CType *type)
{
    return node_as(tracer, place_after(tracer, array, offset, type), tracer->real->scalar);
}

static Interval interval_along(Tracer *tracer, const CType *axis, int position)
{
    Tape *tape = tracer->tape;
    const int zero = real_constant(tracer, 0), last = real_constant(tracer, axis->length - 1);
    position = choose(tracer, apply(tracer, OP_LESS, position, zero), zero, position);
    position = choose(tracer, apply(tracer, OP_GREATER, position, last), last, position);
    const int most = long_node(tracer, larger(axis->length - 2, 0));
    int index = tape_cast(tape, position, SCALAR_LONG);
    index = choose(tracer, apply(tracer, OP_LESS, index, most), index, most);
    const int low = apply(tracer, OP_MULTIPLY, index, long_node(tracer, axis->target->cells));
    return (Interval){
        low,
        apply(tracer, OP_ADD, low, long_node(tracer, axis->length > 1 ? axis->target->cells : 0)),
        apply(tracer, OP_SUBTRACT, position, tape_cast(tape, index, tracer->real->scalar))};
}

/* Knots that fall are numbered from their far end. */
static int knot_index(Tracer *tracer, int falls, int64_t length, int number)
{
    return choose(tracer, falls, apply(tracer, OP_SUBTRACT, long_node(tracer, length - 1), number),
                  number);
}

/* As starling_among in cost_tables.h. The offsets are for values that take `cells` each. */
static Interval interval_among(Tracer *tracer, CValue knots, int64_t cells, int position)
{
    const int64_t length = need_array(tracer, knots.type)->length;
    CType *type = knots.type->target;
    const int first = element(tracer, knots, long_node(tracer, 0), type);
    const int falls = tracer->traceable->generated->knots_may_fall
                          ? apply(tracer, OP_GREATER, first,
                                  element(tracer, knots, long_node(tracer, length - 1), type))
                          : tracer->never;
    int number = long_node(tracer, 0);
    for (int64_t span = length - 1; span > 1; span -= span / 2) {
        const int middle = apply(tracer, OP_ADD, number, long_node(tracer, span / 2));
        const int knot = element(tracer, knots, knot_index(tracer, falls, length, middle), type);
        number = choose(tracer, apply(tracer, OP_AT_MOST, knot, position), middle, number);
    }
    const int below = knot_index(tracer, falls, length, number);
    const int above = knot_index(tracer, falls, length,
                                 apply(tracer, OP_ADD, number, long_node(tracer, length > 1)));
    const int low = element(tracer, knots, below, type), high = element(tracer, knots, above, type);
    const int rise = apply(tracer, OP_SUBTRACT, position, low);
    int fraction = apply(tracer, OP_DIVIDE, rise, apply(tracer, OP_SUBTRACT, high, low));
    fraction =
        choose(tracer, apply(tracer, OP_EQUAL, low, high), real_constant(tracer, 1), fraction);
    fraction =
        choose(tracer, apply(tracer, OP_LESS, position, low), real_constant(tracer, 0), fraction);
    fraction = choose(tracer, apply(tracer, OP_GREATER, position, high), real_constant(tracer, 1),
                      fraction);
    const int step = long_node(tracer, cells), start = apply(tracer, OP_MULTIPLY, below, step);
    return (Interval){start, apply(tracer, OP_MULTIPLY, above, step), fraction};
}

static int blend(Tracer *tracer, CValue array, int offset, CType *type, const Interval *intervals,
                 int axes)
{
    if (!axes)
        return element(tracer, array, offset, type);
    int sides[2];
    for (int side = 0; side < 2; side++)
        sides[side] = blend(tracer, array,
                            apply(tracer, OP_ADD, offset, side ? intervals->high : intervals->low),
                            type, intervals + 1, axes - 1);
    return tape_apply(tracer->tape, OP_MIX, intervals->fraction, sides[0], sides[1]);
}

/* With `knots` it is interp1, and otherwise linear, bilinear or trilinear. Its index jumps, but its
 * value does not. */
static CValue interpolate(Tracer *tracer, const CValue *knots, CValue array,
                          const CValue *positions, int axes)
{
    Interval intervals[MOST_INTERPOLATED_AXES];
    const bool may_jump = tracer->tape->may_jump;
    CType *type = array.type;
    for (int axis = 0; axis < axes; axis++, type = type->target) {
        const int position = node_as(tracer, positions[axis], tracer->real->scalar);
        need_array(tracer, type);
        intervals[axis] = knots ? interval_among(tracer, *knots, type->target->cells, position)
                                : interval_along(tracer, type, position);
    }
    const CValue result = push_place(tracer, type->kind == C_STRUCT ? type : tracer->real);
    for (int64_t part = 0; part < result.type->cells; part++) {
        const int node = blend(tracer, array, long_node(tracer, part),
                               cell_type(tracer, type, part), intervals, axes);
        tracer->stack[result.cell.first + part].node = node;
    }
    tracer->tape->may_jump = may_jump;
    return value_of(tracer, result);
}

/* A maths function works in `least`, or in double if an argument is a double. */
static CValue call_primitive(Tracer *tracer, Opcode opcode, const CValue *arguments, int count,
                             Scalar least)
{
    if (count != PRIMITIVES[opcode].arguments)
        tracer_refuse(tracer);
    const Scalar type =
        (Scalar)larger(common_scalar(tracer, *arguments, arguments[count - 1]), least);
    const int a = node_as(tracer, *arguments, type);
    return number_value(
        tracer, type,
        apply(tracer, opcode, a, count > 1 ? node_as(tracer, arguments[1], type) : 0));
}

/* min, max and abs keep integers as integers. For those, abs is the larger of a and -a. */
static CValue call_ordering(Tracer *tracer, const char *name, const CValue *arguments, int count)
{
    const Scalar type = common_scalar(tracer, *arguments, arguments[count - 1]);
    if (scalar_is_floating(type))
        return call_primitive(tracer, primitive_find(token_at(name)), arguments, count, type);
    const int a = node_as(tracer, *arguments, type);
    const int b = count > 1 ? node_as(tracer, arguments[1], type) : apply(tracer, OP_NEGATE, a, 0);
    const int is_second = apply(tracer, strcmp(name, "fmin") == 0 ? OP_LESS : OP_GREATER, b, a);
    return number_value(tracer, type, choose(tracer, is_second, b, a));
}

static CValue shape_of(Tracer *tracer, CValue array, int64_t axis)
{
    CType *type = need_array(tracer, array.type);
    for (; axis > 0; axis--)
        type = need_array(tracer, type->target);
    return number_value(tracer, SCALAR_LONG, long_node(tracer, type->length));
}

/* A pointer to the tape's arrays from `first` to before `end`. */
static CValue point_at_arrays(Tracer *tracer, int64_t first, int64_t end)
{
    if (first < 0 || end < first || end >= COUNT_OF(tracer->array_starts) ||
        !tracer->array_starts[end])
        tracer_refuse(tracer);
    const int64_t *starts = tracer->array_starts;
    return (CValue){pointer_to(tracer, &tracer->nothing),
                    .cell = {long_node(tracer, 0), starts[first], starts[end] - starts[first]}};
}

static CValue set_outputs(Tracer *tracer, CValue array, int64_t count)
{
    Tape *tape = tracer->tape;
    CType *type = need_array(tracer, array.type)->target;
    if (tape->outputs || count < 1 || count > array.type->length)
        tracer_refuse(tracer);
    if (is_reached(tracer))
        tracer_need(tracer, (tape->outputs = calloc((size_t)count, sizeof *tape->outputs)) != NULL);
    for (; tape->outputs && tape->output_count < count; tape->output_count++)
        tape->outputs[tape->output_count] =
            node_as(tracer, part_of(tracer, array, tape->output_count, type), type->scalar);
    return (CValue){.type = &tracer->nothing};
}

/* The functions with several arguments that are not primitives. NULL as the type if it is none. */
static CValue call_composite(Tracer *tracer, Token name, const CValue *arguments, int count)
{
    static const char *const INTERPOLATIONS[] = {"linear", "bilinear", "trilinear"};
    if (count <= 1 + MOST_INTERPOLATED_AXES && token_is(name, INTERPOLATIONS[count - 2]))
        return interpolate(tracer, NULL, *arguments, arguments + 1, count - 1);
    if (count == 3 && token_is(name, "interp1"))
        return interpolate(tracer, arguments, arguments[1], arguments + 2, 1);
    if (count == 3 && token_in(name, " fma fmaf "))
        return operate(tracer, OP_ADD, operate(tracer, OP_MULTIPLY, *arguments, arguments[1]),
                       arguments[2]);
    if (token_in(name, " starling_min starling_max "))
        return call_ordering(tracer, token_is(name, "starling_min") ? "fmin" : "fmax", arguments,
                             count);
    if (token_is(name, "SHAPE"))
        return shape_of(tracer, *arguments, known(tracer, arguments[1]));
    if (token_is(name, "starling_arrays"))
        return point_at_arrays(tracer, known(tracer, *arguments), known(tracer, arguments[1]));
    if (token_is(name, "starling_output"))
        return set_outputs(tracer, *arguments, known(tracer, arguments[1]));
    return (CValue){0};
}

CValue call_builtin(Tracer *tracer, Token name, const CValue *arguments, int count)
{
    if (count == 1 && token_is(name, "starling_floating")) {
        const Scalar type = common_scalar(tracer, *arguments, (CValue){.type = tracer->real});
        return convert(tracer, *arguments, &tracer->scalars[type]);
    }
    if (count == 1 && token_is(name, "starling_abs"))
        return call_ordering(tracer, "fabs", arguments, count);
    Opcode opcode = primitive_find(name);
    if (!opcode && name.start[name.length - 1] == 'f')
        opcode = primitive_find((Token){TOKEN_NAME, name.start, name.length - 1});
    if (opcode)
        return call_primitive(tracer, opcode, arguments, count, SCALAR_FLOAT);
    const CValue result = count > 1 ? call_composite(tracer, name, arguments, count) : (CValue){0};
    if (!result.type)
        tracer_stop(tracer, "the function `%.*s` is not known",
                    (int)smaller((int64_t)name.length, 60), name.start);
    return result;
}
