/* C's binary operators, on numbers and on pointers. */
#include "compile/tracer/interpreter.h"

#include "base/number.h"

Scalar common_scalar(Tracer *tracer, CValue a, CValue b)
{
    if (a.type->kind != C_SCALAR || b.type->kind != C_SCALAR)
        tracer_stop(tracer, "an operation on these types cannot be traced");
    return (Scalar)larger(larger(a.type->scalar, b.type->scalar), SCALAR_INT);
}

int node_as(Tracer *tracer, CValue value, Scalar type)
{
    return convert(tracer, value, &tracer->scalars[type]).cell.node;
}

static void check_object(Tracer *tracer, Cell pointer)
{
    if (pointer.first == -1)
        tracer_stop(tracer, "a pointer's object depends on the variables or the data");
}

int truth_of(Tracer *tracer, CValue value)
{
    value = value_of(tracer, value);
    if (value.type->kind != C_POINTER)
        return tape_truth(tracer->tape, node_as(tracer, value, value.type->scalar));
    check_object(tracer, value.cell);
    return value.cell.first ? tracer->always : tracer->never;
}

static int address_of(Tracer *tracer, CValue pointer, CType *type)
{
    const Cell cell = convert(tracer, pointer, type).cell;
    check_object(tracer, cell);
    return tape_apply(tracer->tape, OP_ADD, cell.node, long_node(tracer, cell.first), 0);
}

static CValue operate_on_pointer(Tracer *tracer, Opcode opcode, CValue pointer, CValue other)
{
    Tape *tape = tracer->tape;
    const int cells = long_node(tracer, pointer.type->target->cells);
    if (other.type->kind == C_SCALAR && (opcode == OP_ADD || opcode == OP_SUBTRACT)) {
        const int step =
            tape_apply(tape, OP_MULTIPLY, node_as(tracer, other, SCALAR_LONG), cells, 0);
        pointer.cell.node = tape_apply(tape, opcode, pointer.cell.node, step, 0);
        return pointer;
    }
    const int left = address_of(tracer, pointer, pointer.type);
    const int result = tape_apply(tape, opcode, left, address_of(tracer, other, pointer.type), 0);
    return opcode == OP_SUBTRACT
               ? number_value(tracer, SCALAR_LONG, tape_apply(tape, OP_QUOTIENT, result, cells, 0))
               : number_value(tracer, SCALAR_INT, tape_cast(tape, result, SCALAR_INT));
}

CValue operate(Tracer *tracer, Opcode opcode, CValue a, CValue b)
{
    a = value_of(tracer, a);
    b = value_of(tracer, b);
    if (a.type->kind == C_POINTER)
        return operate_on_pointer(tracer, opcode, a, b);
    if (b.type->kind == C_POINTER)
        return operate_on_pointer(tracer, opcode, b, a);
    const bool is_shift = opcode == OP_SHIFT_LEFT || opcode == OP_SHIFT_RIGHT;
    const Scalar type = common_scalar(tracer, a, is_shift ? a : b);
    if (opcode >= OP_QUOTIENT && opcode < OP_LESS && scalar_is_floating(type))
        tracer_refuse(tracer);
    opcode = opcode == OP_DIVIDE && !scalar_is_floating(type) ? OP_QUOTIENT : opcode;
    const int left = node_as(tracer, a, type), right = node_as(tracer, b, type);
    return number_value(tracer, opcode >= OP_LESS ? SCALAR_INT : type,
                        tape_apply(tracer->tape, opcode, left, right, 0));
}
