/* Writes a Graph as C. Each node is a statement of its own, so nesting costs the compiler nothing.
 * No text of a job or a header becomes code, so any name is allowed. */
#include "compile/expression/graph.h"

#include "base/number.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static const char *const PART_ENDINGS[] = {[PART_ALL] = "",
                                           [PART_REAL] = ".re",
                                           [PART_IMAGINARY] = ".im",
                                           [PART_HIGH] = " / 4294967296 * 4294967296)",
                                           [PART_LOW] = " % 4294967296)"};

/* Longer sums are made in double, as those over the rows are. Up to the second limit they may
 * still become part of a matrix product. */
enum { MOST_SINGLE_TERMS = 512, MOST_PRODUCT_TERMS = 16384 };

typedef struct Writer {
    const Graph *graph;
    Fields *fields;
    Text *code;
    int depth; /* the loops that are open, whose counters are i1, i2 and so on */
    starling_error *error;
} Writer;

static int add_statement(Writer *writer, int number);

/* `offset` is added to the index of the only axis, as a variable needs. */
static void add_indices(const Writer *writer, const Node *node, int offset)
{
    int64_t shape[MOST_NODE_AXES];
    const int rank = node_shape(writer->graph, node, shape);
    const int *operand = node->operands;
    int64_t stride = shape_elements(rank, shape);
    for (int axis = 0; axis < rank; axis++) {
        stride /= shape[axis];
        text_format(writer->code, "[%" PRId64, offset + node->element / stride % shape[axis]);
        if (node->axes[axis] == AXIS_COMPUTED)
            text_format(writer->code, " + (long long)v%d", *operand++);
        else if (node->axes[axis] != AXIS_FIXED)
            text_format(writer->code, " + i%d", writer->depth - (node->axes[axis] == AXIS_OUTER));
        text_add(writer->code, "]");
    }
}

static void add_variable(const Writer *writer, const Node *node)
{
    const Variable *variable = &writer->graph->cost->variables[node->source];
    text_add(writer->code, "x");
    if (variable->is_vector)
        add_indices(writer, node, variable->offset);
    else
        text_format(writer->code, "[%d]", variable->offset);
}

static int add_element(const Writer *writer, const Node *node)
{
    Text *code = writer->code;
    text_format(code, "(%s)%s", node->is_double ? "double" : "real",
                node->part >= PART_HIGH ? "(" : "");
    if (node->kind == NODE_TABLE) {
        text_format(code, TABLE_PREFIX "%s", writer->graph->cost->tables[node->source].name);
    } else {
        const Field *field = NULL;
        TRY(fields_use(writer->fields, node->source, NULL, &field, writer->error));
        text_format(code, "row->%s", field->name);
    }
    add_indices(writer, node, 0);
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

static int add_value(const Writer *writer, const Node *node)
{
    const int *operands = node->operands;
    Text *code = writer->code;
    if (node->kind == NODE_COLUMN || node->kind == NODE_TABLE)
        return add_element(writer, node);
    if (node->kind == NODE_NUMBER && isnan(node->number))
        text_add(code, "NAN");
    else if (node->kind == NODE_NUMBER)
        text_format(code, "(%s)%a", node->is_double ? "double" : "real", (double)node->number);
    else if (node->kind == NODE_VARIABLE)
        add_variable(writer, node);
    else if (node->kind == NODE_TOTAL)
        text_format(code, "total[%d]", node->source);
    else if (node->kind == NODE_INDEX)
        text_format(code, "(v%d >= 0) & (v%d < %" PRId64 ") ? floor(v%d) : 0", *operands, *operands,
                    node->terms, *operands);
    else if (node->kind == NODE_SELECTION)
        text_format(code, "v%d != 0 ? v%d : v%d", operands[0], operands[1], operands[2]);
    else if (node->operation->traits & IS_INFIX)
        text_format(code, "v%d %s v%d", operands[0], node->operation->in_c, operands[1]);
    else
        add_call(writer->graph, node, code);
    return 0;
}

static int open_loop(Writer *writer, const int nodes[2], int64_t length)
{
    const int last = (int)larger(nodes[0], nodes[1]), depth = ++writer->depth;
    bool *marks = calloc((size_t)last + 1, sizeof *marks);
    if (!marks)
        return NO_MEMORY(writer->error);
    int number = graph_mark(writer->graph, nodes[0], true, marks), status = 0;
    number = (int)smaller(number, graph_mark(writer->graph, nodes[1], true, marks));
    text_format(writer->code, "    for (%s i%d = 0; i%d < %" PRId64 "; i%d++) {\n",
                length > INT_MAX ? "long long" : "int", depth, depth, length, depth);
    for (; !status && number <= last; number++)
        status = marks[number] ? add_statement(writer, number) : 0;
    free(marks);
    return status;
}

static int add_sum(Writer *writer, int number)
{
    const Node *node = &writer->graph->nodes[number];
    const int term = *node->operands;
    const bool is_long = !node->is_double && node->terms > MOST_SINGLE_TERMS;
    if (is_long && node->reads_data && node->terms <= MOST_PRODUCT_TERMS)
        text_format(writer->code,
                    "#ifdef STARLING_FINDS_PRODUCTS\n    real s%d = 0;\n#else\n"
                    "    double s%d = 0;\n#endif\n",
                    number, number);
    else
        text_format(writer->code, "    %s s%d = 0;\n",
                    node->is_double || is_long ? "double" : "real", number);
    TRY(open_loop(writer, (int[]){term, term}, node->terms));
    text_format(writer->code, "    s%d += v%d;\n    }\n", number, term);
    writer->depth--;
    return 0;
}

static int add_statement(Writer *writer, int number)
{
    const Node *node = &writer->graph->nodes[number];
    if (node->kind == NODE_SUM)
        TRY(add_sum(writer, number));
    text_format(writer->code, "    const %s v%d = ", node->is_double ? "double" : "real", number);
    if (node->kind == NODE_SUM)
        text_format(writer->code, "s%d", number);
    else
        TRY(add_value(writer, node));
    text_format(writer->code, "%s;\n", PART_ENDINGS[node->part]);
    return 0;
}

int graph_to_c(const Graph *graph, int first, Fields *fields, Text *code, starling_error *error)
{
    Writer writer = {graph, fields, code, .error = error};
    for (int number = first; number < graph->count; number++)
        if (!graph->nodes[number].length)
            TRY(add_statement(&writer, number));
    return text_status(code, error);
}

int graph_loop_to_c(const Graph *graph, const int nodes[2], int64_t length, Fields *fields,
                    Text *code, starling_error *error)
{
    return open_loop(&(Writer){graph, fields, code, .error = error}, nodes, length);
}
