/* The input is an expression. It is read as a cost, a `where` and a constraint, in both precisions.
 */
#include "fuzz.h"

#include "compile/cost_file/tokens.h"
#include "compile/expression/expression.h"
#include "compile/precision/precision.h"
#include "job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char JOB[] =
    "{\"variables\": [{\"name\": \"a\", \"min\": 0, \"max\": 1}, {\"name\": \"k\", \"min\": 0, "
    "\"max\": 1}, {\"name\": \"x\", \"count\": 3, \"min\": 0, \"max\": 1}, {\"name\": \"organ\", "
    "\"min\": 0, \"max\": 1}],"
    "\"rows\": {\"t\": \"rows.csv\", \"y\": \"rows.csv\", \"organ\": \"rows.csv\", \"e\": "
    "\"wide.npy\", \"n\": \"curve.npy\"},"
    "\"tables\": {\"curve\": \"curve.npy\", \"image\": \"image.npy\", \"cube\": \"cube.npy\", "
    "\"wide\": \"wide.npy\"}, \"constants\": {\"N\": 3, \"HUGE\": 1e300, \"TINY\": 1e-300},"
    "\"cost\": {\"file\": \"cost.c\", \"totals\": {\"dose\": {\"reduce\": \"sum\"}}}}";

static Dataset *rows;
static JobCost cost;
static Scope known = {.cost = &cost.cost};

static void set_up(void)
{
    starling_job *job = NULL;
    fuzz_write_data();
    REQUIRE(!starling_job_parse(JOB, NULL, &job, &failure) && !job_check(job, &failure) &&
            !job_rows(job, &rows, &failure) && !job_cost(job, rows, FLOAT64, &cost, &failure));
    REQUIRE(!scope_index(&known, &failure));
    starling_job_free(job);
}

/* The C has no directive, string or comment. Its brackets match, and a value is declared before it
 * is used. */
static void check_code(const char *code)
{
    long depth = 0;
    REQUIRE(!strpbrk(code, "#\"'\\") && !strstr(code, "/*") && !strstr(code, "//"));
    for (Token token = token_at(code); token.kind != TOKEN_END; token = token_after(token)) {
        depth += token_in(token, " ( [ { ") - token_in(token, " ) ] } ");
        REQUIRE(depth >= 0);
        if (token.kind != TOKEN_NAME || *token.start != 'v')
            continue;
        char declaration[32];
        snprintf(declaration, sizeof declaration, " %.*s = ", (int)token.length, token.start);
        const char *found = strstr(code, declaration);
        REQUIRE(found && found < token.start);
    }
    REQUIRE(!depth);
}

static bool translate(const char *expression, Scope scope)
{
    static Relation relations[MOST_CONSTRAINTS];
    static Fields fields;
    Text code = {0};
    int count = 0;
    fields.rows = rows;
    fields.count = 0;
    scope.fields = &fields;
    scope.names = known.names;
    const bool is_good =
        succeeds(scope.is_constraint ? expression_constraint_to_c(expression, &scope, &code,
                                                                  relations, &count, &failure)
                                     : expression_to_c(expression, &scope, &code, &failure));
    if (is_good)
        check_code(code.data);
    text_free(&code);
    return is_good;
}

static void evaluate_rows(const Graph *graph)
{
    for (int i = 0; i < graph->count; i++)
        if (graph->nodes[i].kind == NODE_COLUMN &&
            !succeeds(dataset_prepare(rows, &graph->nodes[i].source, 1, &failure)))
            return;
    const double *values = NULL;
    void *scratch = malloc((size_t)graph_scratch_bytes(graph, dataset_rows(rows)));
    REQUIRE(scratch &&
            !graph_evaluate(graph, graph->root, 0, dataset_rows(rows), scratch, &values, &failure));
    free(scratch);
}

/* The graph as the job's `where`, and as a cost whose precision is to be chosen. */
static void use_graphs(const char *expression)
{
    Graph graph;
    Text notes = {0};
    cost.cost.where = cost.cost.expression = expression;
    if (succeeds(expression_parse_part(&cost.cost, true, rows, &notes, &graph, &failure)))
        evaluate_rows(&graph);
    graph_free(&graph);
    text_free(&notes);
    if (succeeds(expression_parse_part(&cost.cost, false, rows, NULL, &graph, &failure)))
        REQUIRE(!precision_check_graph(&graph, &notes, &failure));
    graph_free(&graph);
    text_free(&notes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (!rows)
        set_up();
    char *expression = strndup((const char *)bytes, length);
    REQUIRE(expression);
    bool is_good = translate(expression, (Scope){&cost.cost, .is_constraint = true});
    for (Precision precision = FLOAT64; precision <= FLOAT32; precision++) {
        is_good |= translate(expression, (Scope){&cost.cost, .precision = precision});
        is_good |=
            translate(expression, (Scope){&cost.cost, NULL, precision, .is_condition = true});
    }
    use_graphs(expression);
    if (is_good)
        fuzz_accept();
    free(expression);
    return 0;
}
