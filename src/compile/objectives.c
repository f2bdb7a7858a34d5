/* Generates the C of a job's objectives, for kernels/common/constraints.h. */
#include "compile/definitions.h"

/* Gives whether the expression, as one of a row, reads a column. */
static int reads_column(const char *expression, const Scope *scope, bool *does,
                        starling_error *error)
{
    Graph graph;
    const int status = expression_parse(expression, scope, &graph, error);
    for (int i = 0; i < graph.count; i++)
        *does |= graph.nodes[i].kind == NODE_COLUMN;
    graph_free(&graph);
    return status;
}

/* Writes starling_objective_N, and for one that is summed over the rows starling_term_N too. */
static int add_expression(Scope scope, int number, Text *code, bool *is_summed,
                          starling_error *error)
{
    const char *expression = scope.cost->objectives[number];
    Scope quiet = scope;
    quiet.warnings = NULL;
    if (scope.cost->sums_objectives)
        TRY(reads_column(expression, &quiet, is_summed, error));
    text_format(code,
                "STARLING_USER_INLINE double starling_objective_%d(const real *x, const double "
                "*total)\n{\n",
                number);
    if (*is_summed)
        text_format(code,
                    "    return total[%d];\n}\nSTARLING_USER_INLINE real starling_term_%d(const "
                    "real *x, const Row *row)\n{\n",
                    number, number);
    scope.is_constraint = !*is_summed;
    TRY(expression_to_c(expression, &scope, code, error));
    text_add(code, "}\n");
    return 0;
}

static void add_terms(const Cost *cost, const bool *is_summed, Text *code)
{
    text_add(code, "void terms(const real *x, const Row *row, Terms *out)\n{\n");
    for (int i = 0; i < cost->objective_count; i++)
        if (is_summed[i])
            text_format(code, "out->%s = starling_term_%d(x, row);\n", cost->totals[i].name, i);
    text_add(code, "}\n");
}

/* The kernels for one cost are compiled too, and `check` runs that. It is the first objective. */
static void add_first_as_cost(const Cost *cost, const CostFile *file)
{
    if (cost->file && cost_file_defines(file, cost->total_count ? "finish" : "cost"))
        return;
    text_format(file->code,
                "%s\n{\ndouble starling_out[%d] = {0};\nstarling_objectives(starling_x, %s, "
                "starling_out);\n"
                "return starling_out[0];\n}\n",
                cost->total_count
                    ? "double finish(const real *starling_x, const Totals *starling_named)"
                    : "real cost(const real *starling_x)",
                cost->objective_count,
                cost->total_count ? "(const double *)starling_named, starling_named" : "0, 0");
}

int objectives_to_c(const Scope *scope, const CostFile *file, GeneratedSource *generated,
                    starling_error *error)
{
    const Cost *cost = scope->cost;
    bool is_summed[MOST_OBJECTIVES] = {0};
    if (!generated->layout.objective_count)
        return 0;
    for (int i = 0; i < cost->objective_count && cost->objectives[i]; i++)
        if (add_expression(*scope, i, &generated->code, &is_summed[i], error))
            return error_prefix(error, "cost.objectives[%d], ", i);
    if (cost->sums_objectives && !memchr(is_summed, true, sizeof is_summed))
        return BAD_INPUT(error, "the job has \"rows\", but no objective reads a column or a total");
    if (cost->sums_objectives)
        add_terms(cost, is_summed, &generated->code);
    text_add(file->code,
             "\n#line 1 \"generated from the job's objectives\"\nSTARLING_USER_INLINE void "
             "starling_objectives(const real *starling_x, const double *starling_total, const void "
             "*starling_named, double *starling_out)\n{\n");
    for (int i = 0; i < cost->objective_count && cost->objectives[i]; i++)
        text_format(file->code,
                    "starling_out[%d] = starling_objective_%d(starling_x, starling_total);\n", i,
                    i);
    if (!cost->objectives[0])
        text_format(file->code, "objectives(starling_x, %sstarling_out);\n",
                    cost->total_count ? "(const Totals *)starling_named, " : "");
    text_add(file->code, "}\n");
    add_first_as_cost(cost, file);
    return 0;
}
