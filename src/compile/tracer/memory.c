/* Places, loads and stores. An index that is not known is kept within its object, since the tape
 * also loads on the side of a branch that is not taken. */
#include "compile/tracer/interpreter.h"

#include "base/list.h"

/* An index that is not known, into an array of computed values, takes a selection for each. */
enum { MOST_STACK_CELLS = 1 << 18, MOST_SELECTED_CELLS = 256 };

CValue push_place(Tracer *tracer, CType *type)
{
    if (type->cells > MOST_STACK_CELLS - tracer->size)
        tracer_stop(tracer, "the arrays are too large to trace");
    tracer_count(tracer, type->cells / 32);
    tracer_need(tracer, list_reserve(&tracer->stack, &tracer->capacity,
                                     tracer->size + type->cells + 256, sizeof(Cell)));
    memset(tracer->stack + tracer->size, 0, (size_t)type->cells * sizeof(Cell));
    tracer->size += type->cells;
    return (CValue){type, {long_node(tracer, 0), tracer->size - type->cells, type->cells}, true};
}

CValue place_after(Tracer *tracer, CValue place, int offset, CType *type)
{
    place.cell.node = tape_apply(tracer->tape, OP_ADD, place.cell.node, offset, 0);
    return (CValue){type, place.cell, true};
}

CValue part_of(Tracer *tracer, CValue place, int64_t offset, CType *type)
{
    return place_after(tracer, place, long_node(tracer, offset), type);
}

/* C gives no meaning to a path that leaves its object, so that path is dropped. This is what ends a
 * loop over a row's series, up to a length that is not known. */
static bool is_in_range(Tracer *tracer, Cell address)
{
    if (!address.node || address.first <= 0 ||
        (address.first < FIRST_EXTERNAL && address.first + address.length > tracer->size))
        tracer_stop(tracer, "a pointer's object depends on the variables or the data, or is gone");
    const int64_t offset = tracer->tape->nodes[address.node].integer;
    if (address.length && offset >= 0 && offset < address.length)
        return true;
    if (tracer->condition == tracer->always)
        tracer_stop(tracer, INDEX_OUT_OF_RANGE);
    tracer->condition = tracer->never;
    return false;
}

static int confine(Tracer *tracer, Cell address)
{
    Tape *tape = tracer->tape;
    if (tape_is_constant(tape, address.node))
        return address.node;
    const int is_within =
        tape_apply(tape, OP_LESS, tape_cast(tape, address.node, SCALAR_UNSIGNED_LONG),
                   tape_integer(tape, SCALAR_UNSIGNED_LONG, address.length), 0);
    return tape_apply(tape, OP_SELECT, is_within, address.node, long_node(tracer, 0));
}

static int load_from(Tracer *tracer, int array, int64_t first, Cell address)
{
    return tape_load(
        tracer->tape, array,
        tape_apply(tracer->tape, OP_ADD, confine(tracer, address), long_node(tracer, first), 0));
}

static int load_external(Tracer *tracer, Cell address)
{
    const int64_t offset = tracer->tape->nodes[address.node].integer;
    int array = 0;
    while (tracer->array_starts[array + 1] <= address.first + offset)
        array++;
    const bool is_known = tape_is_constant(tracer->tape, address.node);
    if (!is_known && address.first + address.length > tracer->array_starts[array + 1])
        tracer_stop(tracer, "an index runs over the fields of a row");
    return load_from(tracer, array, address.first - tracer->array_starts[array], address);
}

static bool holds(const Tracer *tracer, Cell cell, const CType *type)
{
    return type->kind == C_POINTER
               ? tracer->tape->nodes[cell.node].type == SCALAR_LONG
               : cell.node && !cell.first && tracer->tape->nodes[cell.node].type == type->scalar;
}

/* A load by an index that is not known, if the object is all constants, or a copy of a run of an
 * array. Otherwise none. */
static int load_listed(Tracer *tracer, Cell address, const CType *type)
{
    Tape *tape = tracer->tape;
    const Cell *cells = tracer->stack + address.first;
    const TapeNode head = tape->nodes[cells->node];
    const int64_t first = tape->nodes[*head.operands].integer;
    tracer_count(tracer, address.length / 16);
    for (int64_t i = 0; i < address.length; i++) {
        const TapeNode *node = &tape->nodes[cells[i].node];
        if (type->kind != C_SCALAR || !holds(tracer, cells[i], type) ||
            !tape_is_leaf(tape, cells[i].node) || node->opcode != head.opcode ||
            (node->opcode == OP_LOAD &&
             (node->array != head.array || tape->nodes[*node->operands].integer != first + i)))
            return 0;
    }
    if (head.opcode == OP_LOAD)
        return load_from(tracer, head.array, first, address);
    int *nodes = tracer_allocate(tracer, (size_t)address.length * sizeof *nodes);
    for (int64_t i = 0; i < address.length; i++)
        nodes[i] = cells[i].node;
    return load_from(tracer, tape_list_constants(tape, nodes, address.length), 0, address);
}

static int points_at(Tracer *tracer, Cell address, int64_t offset)
{
    if (address.length > MOST_SELECTED_CELLS)
        tracer_stop(tracer,
                    "an index into a local array of over %d numbers depends on the variables or "
                    "the data",
                    MOST_SELECTED_CELLS);
    return tape_apply(tracer->tape, OP_EQUAL, address.node, long_node(tracer, offset), 0);
}

/* The cell is unset if the place is, or is not reached. */
static Cell load(Tracer *tracer, CValue place)
{
    const Cell address = place.cell;
    if (!is_reached(tracer) || !is_in_range(tracer, address))
        return (Cell){0};
    if (address.first >= FIRST_EXTERNAL)
        return (Cell){.node = load_external(tracer, address)};
    if (tape_is_constant(tracer->tape, address.node))
        return tracer->stack[address.first + tracer->tape->nodes[address.node].integer];
    Cell found = {.node = load_listed(tracer, address, place.type)};
    for (int64_t i = found.node ? address.length : 0; i < address.length; i++)
        if (holds(tracer, tracer->stack[address.first + i], place.type))
            found = cell_select(tracer, points_at(tracer, address, i),
                                tracer->stack[address.first + i], found);
    return found;
}

static void store(Tracer *tracer, CValue place, Cell cell)
{
    const Cell address = place.cell;
    if (!is_reached(tracer) || !is_in_range(tracer, address))
        return;
    if (address.first < tracer->constant_size || address.first >= FIRST_EXTERNAL)
        tracer_stop(tracer, "the function writes to memory that is not its own");
    branches_prepare_store(tracer, address.first);
    Cell *cells = tracer->stack + address.first;
    if (tape_is_constant(tracer->tape, address.node)) {
        cells[tracer->tape->nodes[address.node].integer] = cell;
        return;
    }
    for (int64_t i = 0; i < address.length; i++)
        if (!cells[i].node || holds(tracer, cells[i], place.type))
            cells[i] = cell_select(tracer, points_at(tracer, address, i), cell, cells[i]);
}

CValue value_of(Tracer *tracer, CValue value)
{
    if (value.type->kind == C_FUNCTION || value.type->kind == C_ARRAY)
        return (CValue){
            pointer_to(tracer, value.type->kind == C_ARRAY ? value.type->target : value.type),
            .cell = value.cell};
    if (!value.is_place || value.type->kind == C_STRUCT || value.type->kind == C_VOID)
        return value;
    const Cell cell = load(tracer, value);
    if (is_reached(tracer) && !holds(tracer, cell, value.type))
        tracer_stop(tracer, cell.node ? "memory is read as another type than it has"
                                      : "a value is read before it is set");
    return (CValue){value.type, .cell = cell};
}

CValue convert(Tracer *tracer, CValue value, CType *type)
{
    if (type->kind == C_VOID)
        return (CValue){.type = type};
    value = value_of(tracer, value);
    const CKind from = value.type->kind;
    if (type->kind == C_SCALAR && from == C_SCALAR)
        return number_value(tracer, type->scalar,
                            tape_cast(tracer->tape, value.cell.node, type->scalar));
    if (type->kind == C_POINTER && from == C_SCALAR &&
        tape_equals(tracer->tape, value.cell.node, 0))
        return (CValue){type, .cell = {.node = long_node(tracer, 0)}};
    if (type->kind != from || (from == C_STRUCT && type != value.type))
        tracer_stop(tracer, "a conversion between these types cannot be traced");
    value.type = type;
    return value;
}

CValue assign(Tracer *tracer, CValue place, CValue value)
{
    if (!place.is_place)
        tracer_refuse(tracer);
    value = convert(tracer, value, place.type);
    if (place.type->kind != C_STRUCT) {
        store(tracer, place, value.cell);
        return value;
    }
    for (int64_t i = 0; is_reached(tracer) && i < place.type->cells; i++) {
        CType *type = cell_type(tracer, place.type, i);
        tracer_count(tracer, i % 4 == 3);
        store(tracer, part_of(tracer, place, i, type),
              load(tracer, part_of(tracer, value, i, type)));
    }
    return place;
}
