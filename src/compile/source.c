/* Generates the C of a cost: its expression or file, constants, `where` conditions and generated
 * columns. Checkpoints store a hash of this text and of the definitions, so after a change to
 * either an old one resumes with a warning that its last bits may differ. */
#include "compile/source.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "compile/analysis/analysis.h"
#include "compile/definitions.h"
#include "compile/group_layout.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUILTINS = 64, LARGEST_PLUGIN = 1 << 30 };

const char *const ELEMENT_TYPES[] = {"real",     "cplx",    "int8_t",   "uint8_t", "int16_t",
                                     "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"};

static int add_conditions(Scope scope, Text *code, starling_error *error)
{
    scope.is_condition = true;
    text_add(code, "STARLING_USER_INLINE int starling_where(int total, const Row *row)\n{\n");
    for (int i = 0; i < scope.cost->total_count; i++) {
        const Total *total = &scope.cost->totals[i];
        if (!total->where)
            continue;
        text_format(code, "if (total == %d) {\n", i);
        if (expression_to_c(total->where, &scope, code, error))
            return error_prefix(error, "cost.totals.%s.where, ", total->name);
        text_add(code, "}\n");
    }
    text_add(code, "return 1;\n}\n");
    return 0;
}

static bool cost_file_needs(const char *name)
{
    return cost_file_reserves(name) || strcmp(name, "x") == 0 || strcmp(name, "row") == 0;
}

/* Only beside such a column is a long constant an integer, so that the two compare exactly. */
static bool meets_long_integers(const Fields *fields)
{
    bool found = false;
    for (int i = 0; fields->rows && i < dataset_column_count(fields->rows); i++)
        found |= dataset_column(fields->rows, i)->element >= ELEMENT_INT64;
    return found;
}

static int add_constants(const CostFile *file, starling_error *error)
{
    const Cost *cost = file->cost;
    const Fields *fields = file->fields;
    Text *code = file->code;
    for (const Constant *c = cost->constants; c < cost->constants + cost->constant_count; c++) {
        if (cost_file_needs(c->name))
            return BAD_INPUT(error, "constants.%s: a cost file needs this name; choose another",
                             c->name);
        text_format(code, "#undef %s\n#define %s ", c->name, c->name);
        if (c->value == floor(c->value) && fabs(c->value) <= INT_MAX)
            text_format(code, "(%d)\n", (int)c->value);
        else if (is_long_integer(c->value) && meets_long_integers(fields))
            text_format(code, "(%lldLL)\n", (long long)c->value + c->excess);
        else
            text_format(code, "((real)%a)\n", c->value);
    }
    for (const CostTable *t = cost->tables; t < cost->tables + cost->table_count; t++)
        if (cost_file_needs(t->name))
            return BAD_INPUT(error, "tables.%s: a cost file needs this name; choose another",
                             t->name);
    return 0;
}

static int add_builtin(const char *wanted, CostFile *file, starling_error *error)
{
    char names[MOST_BUILTINS][32];
    const char *known[MOST_BUILTINS];
    int count = 0;
    for (const Embedded *e = embedded_files; e->name && count < MOST_BUILTINS; e++) {
        if (sscanf(e->name, "builtin/%31[^.]", names[count]) != 1)
            continue;
        if (strcmp(names[count], wanted) == 0)
            return cost_file_add_text(file, e->name, e->text, error);
        known[count] = names[count];
        count++;
    }
    Text advice = {0};
    text_suggest(&advice, wanted, "The built-in costs are", known, count);
    int status =
        BAD_INPUT(error, "cost.builtin: there is no \"%s\". %s", wanted, text_string(&advice));
    text_free(&advice);
    return status;
}

static int check_functions(const Cost *cost, const CostFile *file, starling_error *error)
{
    const bool has_rows = file->fields->rows, has_totals = cost->total_count;
    const bool is_one = !cost->objective_count;
    const struct {
        const char *name, *because, *signature;
        bool needed;
    } functions[] = {
        {"cost", "no rows", "real cost(const real *x)", !has_rows && is_one},
        {"objectives", "a count in cost.objectives",
         has_totals ? "void objectives(const real *x, const Totals *total, double *out)"
                    : "void objectives(const real *x, double *out)",
         !is_one && !cost->objectives[0]},
        {"term", "rows and no cost.totals", "real term(const real *x, const Row *row)",
         has_rows && !has_totals && !cost->residuals},
        {"residuals", "cost.residuals", "void residuals(const real *x, const Row *row, real *out)",
         cost->residuals > 0},
        {"terms", "cost.totals", "void terms(const real *x, const Row *row, Terms *out)",
         has_totals && !cost->sums_objectives},
        {"finish", "cost.totals", "double finish(const real *x, const Totals *total)",
         has_totals && is_one},
        {"prepare", "cost.prepared", "void prepare(const real *x, real *p)", cost->prepared > 0}};
    if (has_rows && !has_totals && !cost->residuals && !cost_file_defines(file, "term") &&
        cost_file_defines(file, "residuals"))
        return BAD_INPUT(
            error, "%s defines `residuals`, so cost.residuals must give the number that it writes",
            cost->file);
    if (is_one && cost_file_defines(file, "objectives") &&
        !cost_file_defines(file, has_totals ? "finish"
                                 : has_rows ? "term"
                                            : "cost"))
        return BAD_INPUT(
            error,
            "%s defines `objectives`, so cost.objectives must give the number that it writes",
            cost->file);
    for (int i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].needed && !cost_file_defines(file, functions[i].name))
            return BAD_INPUT(error, "%s: the job has %s, so this file must define `%s`", cost->file,
                             functions[i].because, functions[i].signature);
    return 0;
}

/* Ignoring a `prepare` that the file defines and never calls would give terms the wrong input. */
static int check_prepare_is_run(const Cost *cost, const CostFile *file, starling_error *error)
{
    if (cost->prepared || !file->fields->rows || !cost_file_defines(file, "prepare") ||
        file->mentions_of_prepare > 1)
        return 0;
    return BAD_INPUT(error,
                     "%s defines `prepare`, which runs only if cost.prepared gives the number of "
                     "values that it writes",
                     cost->file);
}

/* Adds the code of the generated columns that are used, and then a function that calls it. */
static int add_generators(CostFile *file, starling_error *error)
{
    const Fields *fields = file->fields;
    bool has_constants = file->cost->file || file->cost->cuda;
    for (int i = 0; i < fields->count; i++) {
        const Column *column = dataset_column(fields->rows, fields->list[i].column);
        if (!column->function)
            continue;
        if (!has_constants)
            TRY(add_constants(file, error));
        has_constants = true;
        if (!path_is_among(file->paths, column->code_path))
            TRY(cost_file_add(file, column->code_path, error));
        if (!cost_file_defines(file, column->function))
            return BAD_INPUT(
                error, "%s must define `void %s(long long index, %s *out)` for rows.%s",
                column->code_path, column->function, ELEMENT_TYPES[column->element], column->name);
    }
    text_add(file->code, "\n#line 1 \"generated from the job\"\nSTARLING_USER_INLINE void "
                         "starling_make_row(long long starling_index, const unsigned char *const "
                         "*starling_columns)\n{\n");
    for (int i = 0; i < fields->count; i++) {
        const Column *column = dataset_column(fields->rows, fields->list[i].column);
        if (column->function)
            text_format(
                file->code,
                "%s(starling_index, (%s *)starling_columns[%d] + starling_index * %" PRId64 ");\n",
                column->function, ELEMENT_TYPES[column->element], i, column_row_elements(column));
    }
    text_add(file->code, "}\n");
    return 0;
}

/* A `cost` with other parameters would be an overload, and then its address is ambiguous. */
static int add_kernel(CostFile *file, GeneratedSource *generated, starling_error *error)
{
    const Custom *custom = &file->cost->custom;
    file->includes = &generated->includes;
    TRY(cost_file_add(file, file->cost->cuda, error));
    file->includes = NULL;
    if (!cost_file_defines(file, "cost"))
        return BAD_INPUT(error, "%s must define `__global__ void cost(Batch batch)`",
                         file->cost->cuda);
    text_add(file->code, "#line 1 \"the kernel must be: __global__ void cost(Batch batch)\"\n"
                         "typedef decltype(&cost) StarlingKernel;\n");
    text_format(&generated->definitions,
                "#define STARLING_KERNEL_THREADS %d\n#define STARLING_KERNEL_BLOCKS %d\n"
                "#define STARLING_KERNEL_POINTS %d\n#define STARLING_KERNEL_SCRATCH %" PRId64 "\n",
                custom->threads, custom->blocks, custom->points, larger(custom->scratch_bytes, 1));
    return text_status(&generated->includes, error);
}

/* A plugin may ask for any column. */
static int add_plugin(CostFile *file, starling_error *error)
{
    const Dataset *rows = file->fields->rows;
    const Field *field = NULL;
    for (int i = 0; rows && i < dataset_column_count(rows); i++) {
        const char *name = dataset_column(rows, i)->name;
        if (cost_find_table(file->cost, name, strlen(name)))
            return BAD_INPUT(error, "a plugin cannot tell the column \"%s\" from the table", name);
        if (*name && column_has_numbers(dataset_column(rows, i)))
            TRY(fields_use(file->fields, i, NULL, &field, error));
    }
    if (file->cost->custom.is_callers)
        return 0;
    Text library = {0};
    const int status = file_read(file->cost->plugin, LARGEST_PLUGIN, &library, error);
    cost_file_record(file, file->cost->plugin, &library);
    text_free(&library);
    return status;
}

static int add_cost(const Scope *scope, CostFile *file, GeneratedSource *generated,
                    starling_error *error)
{
    const Cost *cost = scope->cost;
    if (cost_is_absent(cost))
        return 0;
    if (cost->expression)
        return expression_cost_to_c(scope, file->code, &generated->layout, &file->mixes_groups,
                                    error)
                   ? error_prefix(error, "cost.expression, ")
                   : 0;
    if (cost->builtin)
        return add_builtin(cost->builtin, file, error);
    if (cost->plugin)
        return add_plugin(file, error);
    if (!cost->file && !cost->cuda)
        return 0;
    TRY(add_constants(file, error));
    if (cost->cuda)
        return add_kernel(file, generated, error);
    TRY(cost_file_add(file, cost->file, error));
    if (cost->is_external)
        return 0;
    TRY(check_functions(cost, file, error));
    return check_prepare_is_run(cost, file, error);
}

/* The name may go on with an index or a part, as z.re does. */
static int check_drawn_axis(const char *key, const char *name, const Scope *scope,
                            starling_error *error)
{
    const Fields *fields = scope->fields;
    if (!name)
        return 0;
    if (!scope->cost->least_squares || !fields->rows)
        return BAD_INPUT(error, "output.axes needs a fit with \"rows\"");
    char bare[LONGEST_NAME + 1];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name, "[."), name);
    const int column = dataset_find(fields->rows, bare);
    for (const Field *field = fields->list; field < fields->list + fields->count; field++)
        if (field->column == column)
            return 0;
    return column < 0
               ? BAD_INPUT(error, "output.axes.%s: there is no column \"%s\". %s", key, bare,
                           dataset_hint(fields->rows))
               : BAD_INPUT(error, "output.axes.%s: the cost does not read the numbers of \"%s\"",
                           key, bare);
}

/* The conditions are generated after the cost, so that they share the fields that the user has
 * named. In the text they come before it, out of reach of the user's macros. */
static int add_code(const Scope *scope, GeneratedSource *generated, starling_error *error)
{
    Text cost = {0}, *code = &generated->code;
    CostFile file = {scope->cost, scope->precision,           scope->fields,
                     &cost,       .paths = &generated->paths, .hashes = &generated->hashes};
    text_add(code, "#define STARLING_SIGN(v) ((v) > 0 ? 1 : (v) < 0 ? -1 : (v))\n");
    /* Unlike C's, an expression's min and max keep a NaN. */
    text_add(code, "#define STARLING_LEAST(a, b) (((b) < (a)) | ((b) != (b)) ? (b) : (a))\n"
                   "#define STARLING_MOST(a, b) (((b) > (a)) | ((b) != (b)) ? (b) : (a))\n");
    int status = add_cost(scope, &file, generated, error);
    const Field *field = NULL;
    for (int i = 0; !status && i < scope->cost->also_count; i++)
        status = fields_use(scope->fields, scope->cost->also_columns[i], NULL, &field, error);
    if (!status && scope->fields->rows)
        status = add_conditions(*scope, code, error);
    if (!status && scope->fields->rows)
        status = add_generators(&file, error);
    if (!status)
        status = constraints_to_c(*scope, &file, generated, error);
    if (!status)
        status = objectives_to_c(scope, &file, generated, error);
    if (file.reads_draw)
        layout_add_draw(&generated->layout);
    if (!status)
        status = groups_lay_out(scope->cost, file.mixes_groups, generated, error);
    text_add(code, text_string(&cost));
    code->failed |= cost.failed;
    cost_file_free(&file);
    text_free(&cost);
    return status;
}

int source_generate(const Cost *cost, const Dataset *rows, Precision precision,
                    GeneratedSource *generated, starling_error *error)
{
    *generated = (GeneratedSource){.layout = layout_of(cost, rows, precision)};
    /* Without a cost, as with a custom one, the only kernel is the one that generates rows. */
    generated->layout.is_custom |= cost_is_absent(cost);
    generated->fields.rows = rows;
    Scope scope = {cost, &generated->fields, .precision = precision,
                   .warnings = &generated->warnings};
    if (cost->precision_reason)
        text_format(&generated->warnings, "%s\n", cost->precision_reason);
    int status = scope_index(&scope, error);
    if (!status)
        status = add_code(&scope, generated, error);
    TRY(names_close(&scope.names, status, error));
    TRY(check_drawn_axis("x", cost->drawn_x, &scope, error));
    TRY(check_drawn_axis("y", cost->drawn_y, &scope, error));
    TRY(definitions_write(cost, &generated->fields, generated, error));
    if (rows)
        text_add(&generated->hint, dataset_hint(rows));
    TRY(text_status(&generated->hint, error));
    TRY(text_status(&generated->warnings, error));
    TRY(text_status(&generated->paths, error));
    TRY(text_status(&generated->hashes, error));
    TRY(text_status(&generated->code, error));
    return analysis_run(cost, generated, error);
}

void source_free(GeneratedSource *generated)
{
    text_free(&generated->includes);
    text_free(&generated->definitions);
    text_free(&generated->code);
    text_free(&generated->hint);
    text_free(&generated->warnings);
    text_free(&generated->paths);
    text_free(&generated->hashes);
    free(generated->readers);
    generated->readers = NULL;
    text_free(&generated->promoted_code);
    text_free(&generated->derivative_code);
    text_free(&generated->obstacle);
    text_free(&generated->product_definitions);
    text_free(&generated->product_code);
    text_free(&generated->product_obstacle);
}

uint64_t source_hash(const GeneratedSource *generated)
{
    uint64_t hash = hash_bytes(0, generated->hashes.data, generated->hashes.length);
    hash = hash_bytes(hash, generated->definitions.data, generated->definitions.length);
    for (const char *line = generated->code.data, *end = NULL; *line; line = end + (*end != 0)) {
        end = strchrnul(line, '\n');
        if (strncmp(line, "#line ", 6) != 0)
            hash = hash_bytes(hash, line, (size_t)(end - line));
    }
    return hash + generated->has_real_quotients;
}
