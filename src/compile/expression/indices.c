/* The indices after the name of a variable, a column or a table. */
#include "compile/expression/parser.h"

#include "base/number.h"
#include "model/points.h"

#include <inttypes.h>
#include <stdlib.h>

int indices_add_element(Parser *parser, Node node, Value *value)
{
    *value = (Value){NO_PART, NO_PART};
    node.reads_data = node.kind != NODE_VARIABLE;
    node.needs_device = node.kind != NODE_COLUMN || node_column(&parser->graph, &node)->function;
    if (node.kind == NODE_VARIABLE ||
        node_column(&parser->graph, &node)->element != ELEMENT_COMPLEX)
        return values_add(parser, node, &value->re);
    const bool is_real = parser_accept(parser, ".re"),
               is_imaginary = !is_real && parser_accept(parser, ".im");
    node.part = is_imaginary ? PART_IMAGINARY : PART_REAL;
    TRY(values_add(parser, node, &value->re));
    node.part = PART_IMAGINARY;
    return is_real || is_imaginary ? 0 : values_add(parser, node, &value->im);
}

static int work_out(Parser *parser, int number, double *result)
{
    const double *values = NULL;
    void *scratch = malloc((size_t)graph_scratch_bytes(&parser->graph, 1));
    const int status =
        scratch ? graph_evaluate(&parser->graph, number, 0, 1, scratch, &values, parser->error)
                : NO_MEMORY(parser->error);
    *result = status ? 0 : *values;
    free(scratch);
    return status;
}

/* Reads an index and its closing bracket. Sets `*computed` to its node if it can vary, and else to
 * -1 and `*fixed` to its value. */
static int parse_index(Parser *parser, const char *name, int64_t length, int *computed,
                       int64_t *fixed)
{
    parser_accept(parser, "");
    const char *where = parser->cursor;
    double place = number_parse(where, NULL);
    parser->cursor += strspn(where, "0123456789");
    *computed = -1;
    if (parser->cursor == where || !parser_accept(parser, "]")) {
        Value index = {0};
        parser->cursor = where;
        TRY(parser_nested(parser, "]", &index));
        if (index.im >= 0 || parser->graph.nodes[index.re].length)
            return parser_fail(parser, where, "an index is one real number");
        if (parser->graph.nodes[index.re].reads_data ||
            parser->graph.nodes[index.re].needs_device) {
            *computed = index.re;
            return 0;
        }
        TRY(work_out(parser, index.re, &place));
    }
    if (!(place >= 0 && place < (double)length && place == floor(place)))
        return parser_fail(parser, where, "\"%s\" needs an index here, from [0] to [%" PRId64 "]",
                           name, length - 1);
    *fixed = (int64_t)place;
    return 0;
}

/* Makes `*value` NaN unless each computed index of `node` is whole and in range. */
static int add_guard(Parser *parser, const Node *node, const char *where, Value *value)
{
    Value nan = {NO_PART, NO_PART};
    TRY(values_add(parser, (Node){NODE_NUMBER, .number = NAN}, &nan.re));
    nan.im = value->im < 0 ? NO_PART : nan.re;
    for (const int *index = node->operands; index < node->operands + node->operand_count; index++) {
        Value is_valid = {0};
        const Value given = real_value(parser->graph.nodes[*index].operands[0]);
        TRY(values_apply(parser, "==", (Value[]){real_value(*index), given}, 2, where, &is_valid));
        TRY(values_select(parser, (Value[]){is_valid, *value, nan}, where, value));
        parser->graph.nodes[*index].guarded = value->re;
    }
    return 0;
}

static int add_computed(Parser *parser, Node *node, int given, int64_t length, const char *where)
{
    if (node->operand_count == MOST_OPERANDS)
        return parser_fail(parser, where, "at most %d indices of an array can be computed",
                           MOST_OPERANDS);
    const Node *index = &parser->graph.nodes[given];
    const Variable *variable =
        index->kind == NODE_VARIABLE ? &parser->scope->cost->variables[index->source] : NULL;
    if (variable && variable_has_slope(variable))
        return parser_fail(parser, where,
                           "an index must be whole, so give \"%s\" the type \"integer\". Between a "
                           "table's elements, use linear(table, index)",
                           variable->name);
    const bool is_double = index->is_double;
    return values_add(parser, (Node){NODE_INDEX, NULL, {given}, 1, is_double, .terms = length},
                      &node->operands[node->operand_count++]);
}

int indices_parse(Parser *parser, Node node, const char *name, Value *value)
{
    const char *where = parser->cursor;
    while (strchr(" \t\r\n", where[-1]))
        where--;
    where -= strlen(name);
    int64_t shape[MOST_NODE_AXES];
    const int rank = node_shape(&parser->graph, &node, shape);
    int given = 0;
    for (; given < rank && parser_accept(parser, "["); given++) {
        int computed = -1;
        int64_t fixed = 0;
        TRY(parse_index(parser, name, shape[given], &computed, &fixed));
        node.element = node.element * shape[given] + fixed;
        node.axes[given] = computed < 0 ? AXIS_FIXED : AXIS_COMPUTED;
        if (computed >= 0)
            TRY(add_computed(parser, &node, computed, shape[given], where));
    }
    /* A table of a single number needs no index. */
    given += node.kind == NODE_TABLE && rank == 1 && *shape == 1 && !given;
    if (rank - given > (node.operand_count ? 1 : 2))
        return parser_fail(parser, parser->cursor,
                           "\"%s\" needs an index here, from [0] to [%" PRId64 "]", name,
                           shape[given] - 1);
    for (int axis = given; axis < rank; axis++) {
        node.element *= node.length = shape[axis];
        node.axes[axis] = axis + 1 < rank ? AXIS_OUTER : AXIS_INNER;
        parser->whole_array = where;
    }
    TRY(indices_add_element(parser, node, value));
    return node.operand_count ? add_guard(parser, &node, where, value) : 0;
}
