/* Writes a Graph as C. Each node is a statement of its own, so nesting costs the compiler nothing.
 * No text of a job or a header becomes code, so any name is allowed. */
#include "compile/expression/graph.h"

#include <inttypes.h>

static const char *const PART_ENDINGS[] = {[PART_ALL] = "",
                                           [PART_REAL] = ".re",
                                           [PART_IMAGINARY] = ".im",
                                           [PART_HIGH] = " / 4294967296 * 4294967296)",
                                           [PART_LOW] = " % 4294967296)"};

static void add_indices(const Column *column, int64_t element, Text *code)
{
    int64_t stride = column_row_elements(column);
    for (int axis = 0; axis < column->rank; axis++) {
        stride /= column->shape[axis];
        text_format(code, "[%" PRId64 "]", element / stride % column->shape[axis]);
    }
}

static int add_element(const Graph *graph, const Node *node, Fields *fields, Text *code,
                       starling_error *error)
{
    const Column *column = node_column(graph, node);
    text_format(code, "(%s)%s", node->is_double ? "double" : "real",
                node->part >= PART_HIGH ? "(" : "");
    if (node->kind == NODE_TABLE) {
        text_format(code, TABLE_PREFIX "%s[%" PRId64 "]", graph->cost->tables[node->source].name,
                    node->element / column_row_elements(column));
    } else {
        const Field *field = NULL;
        TRY(fields_use(fields, node->source, NULL, &field, error));
        text_format(code, "row->%s", field->name);
    }
    add_indices(column, node->element, code);
    return 0;
}

static void add_call(const Graph *graph, const Node *node, Text *code)
{
    text_format(code, "%s(", node->operation->in_c);
    if (node->operation->tables == 2)
        text_format(code, TABLE_PREFIX "%s, ", graph->cost->tables[node->knots].name);
    if (node->operation->tables)
        text_format(code, TABLE_PREFIX "%s, ", graph->cost->tables[node->source].name);
    for (int i = 0; i < node->operand_count; i++)
        text_format(code, i + 1 < node->operand_count ? "v%d, " : "v%d)", node->operands[i]);
}

static int add_value(const Graph *graph, const Node *node, Fields *fields, Text *code,
                     starling_error *error)
{
    const int *operands = node->operands;
    if (node->kind == NODE_COLUMN || node->kind == NODE_TABLE)
        return add_element(graph, node, fields, code, error);
    if (node->kind == NODE_NUMBER)
        text_format(code, "(%s)%a", node->is_double ? "double" : "real", (double)node->number);
    else if (node->kind == NODE_VARIABLE || node->kind == NODE_TOTAL)
        text_format(code, "%s[%d]", node->kind == NODE_TOTAL ? "total" : "x", node->source);
    else if (node->kind == NODE_SELECTION)
        text_format(code, "v%d != 0 ? v%d : v%d", operands[0], operands[1], operands[2]);
    else if (node->operation->traits & IS_INFIX)
        text_format(code, "v%d %s v%d", operands[0], node->operation->in_c, operands[1]);
    else
        add_call(graph, node, code);
    return 0;
}

int graph_to_c(const Graph *graph, int first, Fields *fields, Text *code, starling_error *error)
{
    for (int number = first; number < graph->count; number++) {
        const Node *node = &graph->nodes[number];
        text_format(code, "    const %s v%d = ", node->is_double ? "double" : "real", number);
        TRY(add_value(graph, node, fields, code, error));
        text_format(code, "%s;\n", PART_ENDINGS[node->part]);
    }
    return text_status(code, error);
}
