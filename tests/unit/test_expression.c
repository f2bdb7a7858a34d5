/* The expression parser. Values are checked by compiling its C and running it. */
#include "harness.h"

#include "base/number.h"
#include "compile/compile.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* The point is a = 2, b = 3, v = [5, 7, 11]. The row has t = 13 and y = 17, the table w is
 * [19, 23], and the total dose is 29. */
static const char PRELUDE[] = "#include <float.h>\n#include <math.h>\n"
                              "#define STARLING_RELATION_COUNT 4\n"
                              "typedef double real;\n"
                              "static const real x[] = {2, 3, 5, 7, 11}, total[] = {29};\n"
                              "static const real " TABLE_PREFIX "w[] = {19, 23};\n"
                              "static const struct { real t, y; } row[] = {{13, 17}};\n";

static Variable variables[] = {{.name = "a", .count = 1},
                               {.name = "b", .offset = 1, .count = 1},
                               {.name = "v", .offset = 2, .count = 3, .is_vector = true}};
static Constant constants[] = {{"scale", .value = 0.5}, {"both", .value = 1}};
static Cost cost;
static Dataset *rows;
static Fields fields;
static Scope scope;
static Text code;
static void *library;

static void set_up(void)
{
    const char *path = scratch_text("rows.csv", "t,y,both\n13,17,1\n");
    assert_ok(dataset_open(&(Source){.path = path}, 1, &rows, &failure));
    cost = (Cost){.variables = variables,
                  .variable_count = COUNT_OF(variables),
                  .dimension = 5,
                  .constants = constants,
                  .constant_count = COUNT_OF(constants),
                  .tables = {{.name = "w"}},
                  .table_count = 1,
                  .totals = {{.name = "dose"}},
                  .total_count = 1};
    const Source table = {"w", scratch_text("w.csv", "w\n19\n23\n"), .is_table = true};
    assert_ok(dataset_open(&table, 1, &cost.tables[0].data, &failure));
    fields = (Fields){rows, .list = {{"t", 0}, {"y", 1}}, .count = 2};
    scope = (Scope){&cost, &fields, .precision = FLOAT64};
    assert_ok(scope_index(&scope, &failure));
    text_add(&code, PRELUDE);
}

static void tear_down(void)
{
    if (library)
        dlclose(library);
    library = NULL;
    text_free(&code);
    assert_ok(names_close(&scope.names, 0, &failure));
    dataset_close(cost.tables[0].data);
    dataset_close(rows);
}

/* Compiles `code`, and calls its function `void run(double *c)`. */
static void run_code(double *values)
{
    Text binary = {0}, log = {0};
    const int status =
        SYSTEM_COMPILER.build(&(GeneratedSource){0}, (Target){0}, &code, &binary, &log, &failure);
    ck_assert_msg(!status, "%.1000s %.1000s", failure.message, text_string(&log));
    assert_ok(system_compiler_load(&binary, &library, &failure));
    void (*run)(double *) = NULL;
    *(void **)&run = dlsym(library, "run");
    ck_assert(run);
    run(values);
    text_free(&binary);
}

typedef struct Example {
    const char *expression;
    double value;
} Example;

static void check_values(const Example *examples, int count)
{
    double values[64];
    ck_assert_int_le(count, COUNT_OF(values));
    for (int i = 0; i < count; i++) {
        text_format(&code, "static double example%d(void)\n{\n", i);
        assert_ok(expression_to_c(examples[i].expression, &scope, &code, &failure));
        text_add(&code, "}\n");
    }
    text_add(&code, "void run(double *c)\n{\n");
    for (int i = 0; i < count; i++)
        text_format(&code, "c[%d] = example%d();\n", i, i);
    text_add(&code, "}\n");
    run_code(values);
    for (int i = 0; i < count; i++)
        ck_assert_msg(values[i] == examples[i].value, "%s is %.17g, not %.17g",
                      examples[i].expression, values[i], examples[i].value);
}

START_TEST(operators_bind_by_precedence)
{
    static const Example EXAMPLES[] = {
        {"a + b * 4", 14},     {"(a + b) * 4", 20},
        {"a * b ^ 2", 18},     {"-a ^ 2", -4},
        {"a ^ -1", 0.5},       {"1 + 7 % b", 2},
        {"a + 1 < b + 1", 1},  {"0 == a < 1", 1},
        {"1 || 0 && 0", 1},    {"0 && 0 == 0", 0},
        {"!a + 1", 1},         {"0 || 1 ? a : b", 2},
        {"1 ? a : b + 10", 2}, {"- -a * +b", 6},
        {" a\t+\r\nb ", 5},    {"(a <= 2) + (a >= b) + (a != b) + (a > 2)", 2},
    };
    set_up();
    check_values(EXAMPLES, COUNT_OF(EXAMPLES));
    tear_down();
}
END_TEST

START_TEST(powers_and_conditionals_group_from_the_right_and_the_rest_from_the_left)
{
    static const Example EXAMPLES[] = {
        {"10 - b - a", 5},    {"24 / b / a", 4},        {"24 / b * a", 16},
        {"17 % 10 % 4", 3},   {"a == a == 1", 1},       {"a ^ b ^ 2", 512},
        {"a ** b ** 2", 512}, {"1 ? 5 : 0 ? 6 : 7", 5}, {"1 ? 0 ? 5 : 6 : 7", 6},
    };
    set_up();
    check_values(EXAMPLES, COUNT_OF(EXAMPLES));
    tear_down();
}
END_TEST

START_TEST(numbers_are_real_and_functions_are_those_of_c)
{
    static const Example EXAMPLES[] = {
        {"1 / 2", 0.5},  {".5e1", 5},         {"-7 % b", -1},        {"5.5 % a", 1.5},
        {"b ^ 0", 1},    {"b ^ 13", 1594323}, {"a ^ -3", 0.125},     {"a ^ 17", 131072},
        {"16 ^ 0.5", 4}, {"pow(b, 3)", 27},   {"abs(a - b)", 1},     {"hypot(b, 4)", 5},
        {"ln(1)", 0},    {"gamma(5)", 24},    {"floor(-a / b)", -1}, {"0 ? sqrt(-a) : b", 3},
    };
    set_up();
    check_values(EXAMPLES, COUNT_OF(EXAMPLES));
    tear_down();
}
END_TEST

START_TEST(names_and_indices_reach_their_own_values)
{
    static const Example EXAMPLES[] = {
        {"b", 3},     {"v[0]", 5},  {"v [ 2 ]", 11}, {"scale", 0.5},     {"pi", M_PI},
        {"PI", M_PI}, {"y - t", 4}, {"y", 17},       {"w[1] - w[0]", 4},
    };
    set_up();
    check_values(EXAMPLES, COUNT_OF(EXAMPLES));
    ck_assert_int_eq(fields.count, 2);
    tear_down();
}
END_TEST

START_TEST(a_condition_gives_zero_or_one)
{
    static const Example EXAMPLES[] = {{"t", 1}, {"t - 13", 0}, {"t > scale && y < 17", 0}};
    set_up();
    scope.is_condition = true;
    check_values(EXAMPLES, COUNT_OF(EXAMPLES));
    tear_down();
}
END_TEST

START_TEST(a_chain_gives_a_value_for_each_relation)
{
    Relation list[MOST_CONSTRAINTS];
    int count = 0;
    double values[8] = {0};
    set_up();
    scope.is_constraint = true;
    text_add(&code, "void run(double *c)\n{\n{\n");
    assert_ok(
        expression_constraint_to_c("0.5 <= a + 1 >= v[0]", &scope, &code, list, &count, &failure));
    ck_assert_int_eq(count, 2);
    text_add(&code, "}\n{\n");
    assert_ok(expression_constraint_to_c("a < 2 == dose", &scope, &code, list, &count, &failure));
    ck_assert_int_eq(count, 4);
    text_add(&code, "}\n}\n");
    run_code(values);
    /* A strict relation fails at equality. The second four are the scales of equalities. */
    const double expected[] = {-2.5, 2, DBL_MIN, -27, 0, 0, 0, 29};
    for (int i = 0; i < COUNT_OF(expected); i++)
        ck_assert_double_eq(values[i], expected[i]);
    for (int i = 0; i < count; i++) {
        ck_assert_int_eq(list[i].is_equality, i == 3);
        ck_assert_int_eq(list[i].reads_totals, i == 3);
    }
    tear_down();
}
END_TEST

typedef struct Refusal {
    const char *expression;
    int character;      /* where the mark is, from 1 */
    const char *reason; /* the start of the message */
} Refusal;

static int translate(const char *expression)
{
    static Relation list[MOST_CONSTRAINTS];
    return scope.is_constraint
               ? expression_constraint_to_c(expression, &scope, &code, list, &(int){0}, &failure)
               : expression_to_c(expression, &scope, &code, &failure);
}

static void check_refusals(const Refusal *refusals, int count)
{
    for (const Refusal *refusal = refusals; refusal < refusals + count; refusal++) {
        Text start = {0}, end = {0};
        text_format(&start, "at character %d: %s", refusal->character, refusal->reason);
        text_format(&end, "\n    %s\n    %*s", refusal->expression, refusal->character, "^");
        assert_fails(translate(refusal->expression), STARLING_BAD_INPUT, start.data);
        ck_assert_str_eq(failure.message + strlen(failure.message) - end.length, end.data);
        text_free(&start);
        text_free(&end);
    }
}

START_TEST(bad_syntax_is_refused_with_a_mark_and_advice)
{
    static const Refusal REFUSALS[] = {
        {"", 1, "expected a number, a name or \"(\", but the expression ends"},
        {"a + * b", 5, "expected a number, a name or \"(\"\n"},
        {"(a + b", 7, "expected an operator or \")\""},
        {"a ? b", 6, "expected an operator or \":\""},
        {"a + b)", 6, "expected an operator, but this \")\" closes nothing"},
        {"2 a", 3, "expected an operator; a product needs *"},
        {"a = b", 3, "expected an operator; write == to compare"},
        {"a & b", 3, "expected an operator; write && or ||"},
        {"1,5", 2, "expected an operator; the decimal mark is a point"},
        {"a; b", 2, "expected an operator\n"},
        {"1 < a <= 2", 7, "comparisons do not chain; write a < b && b < c"},
        {"a * 1e999", 5, "the number is too large for float64"},
    };
    set_up();
    check_refusals(REFUSALS, COUNT_OF(REFUSALS));
    tear_down();
}
END_TEST

START_TEST(bad_names_indices_and_calls_are_refused_with_a_mark)
{
    static const Refusal REFUSALS[] = {
        {"a * scael", 5, "unknown name \"scael\". Did you mean \"scale\"?"},
        {"dose", 1, "unknown name \"dose\". The names are: a, b, v, scale, both, w, t, y,"},
        {"both", 1, "\"both\" is both a column and a constant; rename one of them"},
        {"v + 1", 1, "this makes the value a vector of 3 elements. It needs an index"},
        {"v[3]", 3, "\"v\" needs an index here, from [0] to [2]\n"},
        {"v[-1]", 3, "\"v\" needs an index here"},
        {"a[0]", 2, "\"a\" has no axis for this index"},
        {"v[0][0]", 5, "\"v\" has no axis for this index"},
        {"1 + sqr(a)", 5, "there is no function \"sqr\". Did you mean \"sqrt\"?"},
        {"exp(a, b)", 1, "exp takes 1 argument, not 2"},
        {"atan2(a)", 1, "atan2 takes 2 arguments, not 1"},
        {"max(a)", 1, "max takes 2 or more arguments, not 1"},
        {"linear(v, a)", 8, "linear needs the name of a 1-dimensional table here"},
        {"bilinear(w, a, b)", 10, "bilinear needs the name of a 2-dimensional table here"},
    };
    set_up();
    check_refusals(REFUSALS, COUNT_OF(REFUSALS));
    tear_down();
}
END_TEST

START_TEST(complex_values_and_tables_of_two_lengths_are_refused)
{
    static const Refusal REFUSALS[] = {
        {"z[0] + 1", 1, "the value is complex; take abs(), .re or .im"},
        {"interp1(w, z, a)", 12, "interp1 needs two tables of one length"},
    };
    const double parts[6] = {0};
    set_up();
    const Source table = {"z", scratch_bytes("z.bin", parts, sizeof parts),
                          .raw = {"complex128", .rank = 1, .shape = {3}}, .is_table = true};
    cost.tables[cost.table_count++].name = "z";
    assert_ok(dataset_open(&table, 1, &cost.tables[1].data, &failure));
    check_refusals(REFUSALS, COUNT_OF(REFUSALS));
    assert_ok(translate("z[2].im"));
    ck_assert_ptr_nonnull(strstr(code.data, TABLE_PREFIX "z[2].im;"));
    dataset_close(cost.tables[1].data);
    tear_down();
}
END_TEST

START_TEST(a_float32_condition_refuses_variables_and_numbers_that_it_cannot_hold)
{
    static const Refusal REFUSALS[] = {
        {"t < a", 5, "\"a\" is a variable, but `where` can use only columns and constants"},
        {"t < 1e39", 5, "the number is too large for float32"},
        {"t < 1e-39", 5, "the number is too small for float32"},
        {"t == 16777217", 6, "float32 cannot tell such numbers apart in \"t\""},
    };
    set_up();
    scope.is_condition = true;
    scope.precision = FLOAT32;
    check_refusals(REFUSALS, COUNT_OF(REFUSALS));
    tear_down();
}
END_TEST

START_TEST(a_constraint_must_be_a_comparison_without_columns)
{
    static const Refusal REFUSALS[] = {
        {"a + b", 6, "expected <=, >= or ==. A constraint is one comparison, or a chain"},
        {"a != b", 3, "expected <=, >= or =="},
        {"a <= 1 && b <= 1", 8, "expected <=, >= or =="},
        {"a <= t", 6, "\"t\" is a column. A constraint can use a total over it"},
    };
    set_up();
    scope.is_constraint = true;
    check_refusals(REFUSALS, COUNT_OF(REFUSALS));
    tear_down();
}
END_TEST

/* Translates `count` copies of `before`, then "a", then as many of `after`. */
static int translate_repeated(const char *before, const char *after, int count)
{
    Text text = {0};
    for (int i = 0; i <= 2 * count; i++)
        text_add(&text, i < count ? before : i == count ? "a" : after);
    const int status = translate(text.data);
    text_free(&text);
    return status;
}

START_TEST(depth_names_and_chains_have_limits)
{
    set_up();
    assert_ok(translate_repeated("(", ")", 199));
    assert_fails(translate_repeated("(", ")", 200), STARLING_BAD_INPUT,
                 "at character 201: nested more than 200 deep");
    assert_fails(translate_repeated("a", "", 126), STARLING_BAD_INPUT, "unknown name");
    assert_fails(translate_repeated("a", "", 127), STARLING_BAD_INPUT,
                 "at character 1: a name has at most 127 characters");
    scope.is_constraint = true;
    assert_ok(translate_repeated("", "<=b", 256));
    assert_fails(translate_repeated("", "<=b", 257), STARLING_BAD_INPUT,
                 "a job has at most 256 constraints");
    tear_down();
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {
        operators_bind_by_precedence,
        powers_and_conditionals_group_from_the_right_and_the_rest_from_the_left,
        numbers_are_real_and_functions_are_those_of_c,
        names_and_indices_reach_their_own_values,
        a_condition_gives_zero_or_one,
        a_chain_gives_a_value_for_each_relation,
        bad_syntax_is_refused_with_a_mark_and_advice,
        bad_names_indices_and_calls_are_refused_with_a_mark,
        complex_values_and_tables_of_two_lengths_are_refused,
        a_float32_condition_refuses_variables_and_numbers_that_it_cannot_hold,
        a_constraint_must_be_a_comparison_without_columns,
        depth_names_and_chains_have_limits,
        NULL};
    return suite_of("expression", tests);
}
