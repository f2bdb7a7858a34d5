/* An expression as a list of nodes, each of which comes after its operands. The parser builds it,
 * to_c.c writes it as C, and evaluate.c works it out on the host. */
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
    NODE_SELECTION /* operands[0] ? operands[1] : operands[2] */
} NodeKind;

/* What a node takes of an element. An integer is the sum of its high and low parts, each of which a
 * double holds exactly: the low one is its remainder by 2^32. */
typedef enum Part { PART_ALL, PART_REAL, PART_IMAGINARY, PART_HIGH, PART_LOW } Part;

enum { MOST_OPERANDS = 3 };

typedef struct Node {
    NodeKind kind;
    const Operation *operation; /* of an operation or an interpolation */
    int operands[MOST_OPERANDS], operand_count;
    bool is_double; /* whatever the job's precision */

    long double number; /* which holds any 64-bit integer */
    int source;         /* the number of a column, table or total, or a variable's coordinate */
    int knots;          /* the table of an interpolation's positions, or -1 */
    int64_t element;    /* within a column's row or a whole table, in C order */
    Part part;

    bool is_integer;  /* an integer element or number, or a sum, difference or remainder of such */
    bool reads_data;  /* it depends on a column or a table */
    int high, low;    /* the nodes of the parts of a sum that was worked out exactly; else 0 */
    double magnitude; /* the most that an operation on integers can give */
} Node;

/* Start from {0}, with `cost` and `rows` set. A failed allocation sets `failed`, so one check at
 * the end is enough. */
typedef struct Graph {
    const Cost *cost;
    const Dataset *rows; /* NULL for a job without them */
    Node *nodes;
    int count;
    int64_t capacity;
    int root; /* the node whose value is the expression's */
    bool failed;
} Graph;

/* Appends `node`, and returns its number. Pointers to nodes do not last over this call. */
int graph_add(Graph *graph, Node node);

/* Appends the operation `name` of one or two nodes, for which `second` is -1 or the other. */
int graph_apply(Graph *graph, const char *name, int first, int second);

/* The type of the elements that a column's, table's or interpolation's node reads. */
const Column *node_column(const Graph *graph, const Node *node);

/* As dataset_range, for the column or table that `node` reads. */
int node_range(const Graph *graph, const Node *node, ValueRange *range, starling_error *error);

/* Whether the node `number` is a number, with any signs before it. If so, sets `*value`. */
bool graph_is_number(const Graph *graph, int number, double *value);

/* Sets `*is_certain` to whether the root is NaN whenever the scalar `column` is, at any point. */
int graph_keeps_nan(const Graph *graph, int column, bool *is_certain, starling_error *error);

/* Appends to `code` a statement that declares v<number> for each node from `first` on. `fields`
 * gains the columns that they read. */
int graph_to_c(const Graph *graph, int first, Fields *fields, Text *code, starling_error *error);

/* The scratch memory that graph_evaluate needs for `count` rows. */
int64_t graph_scratch_bytes(const Graph *graph, int64_t count);

/* Works out a graph of numbers and columns on `count` stored rows from `first`, in double, and
 * sets `*values` to the root's, which lie in `scratch`. Its columns must be prepared. Thread safe.
 */
int graph_evaluate(const Graph *graph, int64_t first, int64_t count, void *scratch,
                   const double **values, starling_error *error);

/* Frees the nodes. */
void graph_free(Graph *graph);

#endif
