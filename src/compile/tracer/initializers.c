/* Runs initial values: an expression, or a list in braces. */
#include "compile/tracer/interpreter.h"

#include "base/number.h"

static bool has_parts(const CType *type)
{
    return type->kind == C_ARRAY || type->kind == C_STRUCT;
}

/* The largest part of `whole` that starts at the cell `offset`. */
static CType *part_from(Tracer *tracer, CType *whole, int64_t offset)
{
    while (has_parts(whole)) {
        whole = part_at(tracer, whole, &offset);
        if (!offset)
            break;
    }
    return whole;
}

/* Reads such as `[2].re =`, and returns the type of that part of `whole` with its `offset`. */
static CType *read_designators(Tracer *tracer, CType *whole, int64_t *offset)
{
    for (*offset = 0; !accept(tracer, "=");) {
        if (whole->kind == C_ARRAY && accept(tracer, "[")) {
            whole = whole->target;
            *offset += array_of(tracer, whole, run_constant(tracer))->cells;
            expect(tracer, "]");
            continue;
        }
        expect(tracer, ".");
        const CMember *member = read_member(tracer, whole);
        *offset += member->offset;
        whole = member->type;
    }
    return whole;
}

/* Runs a list, after its opening brace. Returns the cells up to the last that it fills. A value
 * fills the first number of its part, unless it is a struct. */
static int64_t run_list(Tracer *tracer, CValue place)
{
    int64_t offset = 0, end = 0;
    tracer_descend(tracer);
    for (; !accept(tracer, "}"); accept(tracer, ",")) {
        CType *type = is_at(tracer, "[") || is_at(tracer, ".")
                          ? read_designators(tracer, place.type, &offset)
                          : part_from(tracer, place.type, offset);
        if (accept(tracer, "{")) {
            run_list(tracer, part_of(tracer, place, offset, type));
        } else {
            const CValue value = run_assignment(tracer);
            while (has_parts(type) && type != value.type)
                type = part_from(tracer, type, 0);
            assign(tracer, part_of(tracer, place, offset, type), value);
        }
        tracer_count(tracer, 1);
        offset += type->cells;
        end = larger(end, offset);
    }
    tracer->nesting--;
    return end;
}

/* The type of an array whose length is that of the list at the present token. */
static CType *complete_array(Tracer *tracer, CType *type)
{
    const Lexeme *list = tracer->at;
    const int condition = tracer->condition;
    tracer->condition = tracer->never;
    const int64_t cells = run_list(tracer, (CValue){type, .is_place = true});
    tracer->condition = condition;
    tracer->at = list;
    return array_of(tracer, type->target, divide_up(cells, larger(type->target->cells, 1)));
}

CValue run_initializer(Tracer *tracer, CType *type, const Token *name)
{
    const bool is_list = accept(tracer, "{");
    if (is_list && type->kind == C_ARRAY && !type->length)
        type = complete_array(tracer, type);
    const CValue place = push_place(tracer, type);
    if (name)
        declare_name(tracer, *name, (CName){.value = place});
    for (int64_t i = 0; is_list && i < type->cells; i++) {
        const CType *part = cell_type(tracer, type, i);
        tracer->stack[place.cell.first + i].node =
            tape_integer(tracer->tape, part->kind == C_POINTER ? SCALAR_LONG : part->scalar, 0);
    }
    if (is_list)
        run_list(tracer, place);
    else
        assign(tracer, place, run_assignment(tracer));
    return place;
}
