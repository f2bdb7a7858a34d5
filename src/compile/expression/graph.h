/* An expression as a list of nodes, each of which comes after its operands. The parser builds it,
 * to_c.c writes it as C, and evaluate.c works it out on the host.
 *
 * A node may be a vector. It then stands for one element, and is worked out anew in each turn of
 * the loop of any sum that depends on it. A complex value is two nodes. */
#ifndef STARLING_COMPILE_EXPRESSION_GRAPH_H
#define STARLING_COMPILE_EXPRESSION_GRAPH_H

#include "compile/expression/operations.h"
#include "compile/fields.h"
#include "data/dataset_range.h"
#include "model/cost.h"

typedef enum NodeKind {
    NODE_NUMBER,
    NODE_VARIABLE,
    NODE_TOTAL,
    NODE_COLUMN,
    NODE_TABLE,
    NODE_INTERPOLATION,
    NODE_OPERATION,
    NODE_SUM,      /* of `terms` elements of its operand */
    NODE_INDEX,    /* its operand rounded down if that is from 0 to `terms` - 1, and else 0 */
    NODE_SELECTION /* operands[0] ? operands[1] : operands[2] */
} NodeKind;

/* What a node takes of an element. An integer is the sum of its high and low parts, each of which a
 * double holds exactly: the low one is its remainder by 2^32. */
typedef enum Part { PART_ALL, PART_REAL, PART_IMAGINARY, PART_HIGH, PART_LOW } Part;

/* How a variable, a column or a table is indexed along one axis. */
typedef enum AxisIndex {
    AXIS_FIXED,   /* as `element` has it */
    AXIS_INNER,   /* by the turn of the innermost loop */
    AXIS_OUTER,   /* by that of the loop around it */
    AXIS_COMPUTED /* by the next of the node's operands */
} AxisIndex;

enum { MOST_OPERANDS = 3, MOST_NODE_AXES = MOST_ROW_AXES + 1, DEEPEST_LOOPS = 4 };

typedef struct Node {
    NodeKind kind;
    const Operation *operation; /* of an operation or an interpolation */
    int operands[MOST_OPERANDS], operand_count;
    bool is_double; /* whatever the job's precision */

    int64_t length; /* of a vector; 0 for a scalar */
    int loops;      /* within each other, that a vector needs for each of its elements */

    long double number; /* which holds any 64-bit integer */
    int source;         /* the number of a variable, total, column or table */
    int knots;          /* the table of an interpolation's positions */
    int64_t element;    /* within a variable, a column's row or a whole table, in C order */
    unsigned char axes[MOST_NODE_AXES]; /* an AxisIndex for each */
    Part part;
    int64_t terms;
    int guarded; /* of an index: the node that is NaN where it is out of range */

    bool is_integer;   /* an integer element or number, or a sum, difference or remainder of such */
    bool reads_data;   /* it depends on a column or a table */
    bool needs_device; /* it depends on a variable, a total, a table or a generated column */
    int high, low;     /* the nodes of the parts of a sum that was worked out exactly; else 0 */
    double magnitude;  /* the most that an operation on integers can give */
} Node;

/* Start from {0}, with `cost` and `rows` set. A failed allocation sets `failed`, so one check at
 * the end is enough. */
typedef struct Graph {
    const Cost *cost;
    const Dataset *rows; /* NULL for a job without them */
    Node *nodes;
    int count;
    int64_t capacity;
    int root;           /* the node whose value is the expression's. A fit's may be a vector */
    int imaginary_root; /* of a fit's complex residuals; else the same as `root` */
    bool mixes_groups;  /* it reads a variable's value for another group than the row's */
    bool failed;
} Graph;

/* The length of the root, if it is a vector, and else 0. */
static inline int64_t graph_root_length(const Graph *graph)
{
    const int64_t length = graph->nodes[graph->root].length;
    return length ? length : graph->nodes[graph->imaginary_root].length;
}

/* The real numbers in the root. */
static inline int64_t graph_residuals(const Graph *graph)
{
    const int64_t length = graph_root_length(graph);
    return (length ? length : 1) * (graph->imaginary_root == graph->root ? 1 : 2);
}

/* Appends `node`, and returns its number. Pointers to nodes do not last over this call. */
int graph_add(Graph *graph, Node node);

/* Appends the operation `name` of one or two nodes, for which `second` is -1 or the other. */
int graph_apply(Graph *graph, const char *name, int first, int second);

/* The type of the elements that a column's, table's or interpolation's node reads. */
const Column *node_column(const Graph *graph, const Node *node);

/* Writes the `shape` of the variable, the row or the table that `node` reads, and returns its rank.
 */
int node_shape(const Graph *graph, const Node *node, int64_t *shape);

/* As dataset_range, for the column or table that `node` reads. */
int node_range(const Graph *graph, const Node *node, ValueRange *range, starling_error *error);

/* Whether the node `number` is a number, with any signs before it. If so, sets `*value`. */
bool graph_is_number(const Graph *graph, int number, double *value);

/* `is_nan` has a flag for each node. Sets those of the nodes that are sure to be NaN if the flagged
 * ones are, and returns the root's. */
bool graph_spread_nan(const Graph *graph, bool *is_nan);

/* Sets the flags in `marks` of `root` and of the nodes that it depends on, and returns the lowest
 * of those numbers. With `in_one_loop` those are only the vectors that one loop works out: it stops
 * at a scalar, and goes into no other sum. */
int graph_mark(const Graph *graph, int root, bool in_one_loop, bool *marks);

/* Appends to `code` a statement that declares v<number> for each scalar node from `first` on.
 * `fields` gains the columns that they read. */
int graph_to_c(const Graph *graph, int first, Fields *fields, Text *code, starling_error *error);

/* Appends the start of a loop with `length` turns, counted by i1, which declares the vectors among
 * the two `nodes`. The caller adds the rest, and the closing brace. */
int graph_loop_to_c(const Graph *graph, const int nodes[2], int64_t length, Fields *fields,
                    Text *code, starling_error *error);

/* The scratch memory that graph_evaluate needs for `count` rows. */
int64_t graph_scratch_bytes(const Graph *graph, int64_t count);

/* Works out the scalar `root`, which needs no device, in double on `count` unselected rows from
 * `first`. Sets `*values` to its values, which lie in `scratch`. The columns must be prepared.
 * Thread safe. */
int graph_evaluate(const Graph *graph, int root, int64_t first, int64_t count, void *scratch,
                   const double **values, starling_error *error);

/* Frees the nodes. */
void graph_free(Graph *graph);

#endif
