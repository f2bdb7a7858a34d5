/* Declares what Starling supplies to a cost file, preprocesses the code, and runs the analyses. */
#include "compile/analysis/analysis.h"

static const char SUPPLIED[] =
    "typedef double real; typedef struct cplx { real re, im; } cplx;\n"
    "typedef char int8_t, uint8_t; typedef short int16_t, uint16_t; typedef int int32_t;\n"
    "typedef unsigned uint32_t; typedef long int64_t; typedef unsigned long uint64_t, size_t;\n"
    "real PI, M_PI, M_PI_2, M_PI_4, M_1_PI, M_SQRT1_2, M_LN10, M_E, M_SQRT2, M_LN2, FLT_MAX, "
    "FLT_MIN, "
    "FLT_EPSILON, DBL_MAX, DBL_MIN, DBL_EPSILON, HUGE_VAL, INFINITY, NAN;\n"
    "struct { int x, y, z; } threadIdx, blockIdx, blockDim, gridDim;\n";

/* Declares `name` as data of the column's type, with `axes` more than a row of it has. */
static void declare_data(const Column *column, const char *prefix, const char *name, int axes,
                         Text *prelude)
{
    text_format(prelude, "%s %s%s", ELEMENT_TYPES[column->element], prefix, name);
    for (int axis = 0; axis < column->rank + axes; axis++)
        text_add(prelude, "[]");
    text_add(prelude, " STARLING_DATA;\n");
}

static void declare_fields(const Fields *fields, int axes, Text *prelude)
{
    for (const Field *field = fields->list; field < fields->list + fields->count; field++)
        declare_data(dataset_column(fields->rows, field->column), "", field->name, axes, prelude);
}

/* The declarations are for the parser only, which needs no lengths. */
static void write_prelude(const Cost *cost, const Fields *fields, const Layout *layout,
                          Text *prelude)
{
    text_format(prelude, "#define DIM %d\n#define STARLING_SINGLE %d\n%stypedef struct Row {\n",
                layout->dimension, layout->precision == FLOAT32, SUPPLIED);
    declare_fields(fields, 0, prelude);
    text_add(prelude, "} Row;\ntypedef struct Terms {\n");
    for (int i = 0; i < cost->total_count; i++)
        text_format(prelude, "real %s;\n", cost->totals[i].name);
    text_add(prelude, "} Terms;\ntypedef struct Totals {\n");
    for (int i = 0; i < cost->total_count; i++)
        text_format(prelude, "real %s%s;\n", cost->totals[i].bins ? "*" : "", cost->totals[i].name);
    text_add(prelude, "} Totals;\n");
    if (cost->cuda) {
        text_add(prelude, "typedef struct { real **x, **costs; long rows; int count; struct {\n");
        declare_fields(fields, 1, prelude);
        text_add(prelude, "} data; } Batch;\n");
    }
    for (const CostTable *table = cost->tables; table < cost->tables + cost->table_count; table++)
        declare_data(table_column(table), TABLE_PREFIX, table->name, 1, prelude);
}

int analysis_run(const Cost *cost, GeneratedSource *generated, starling_error *error)
{
    const char *code = text_string(&generated->code);
    const bool has_files = cost->file || cost->cuda || generated->layout.has_generated;
    const bool interpolates = strstr(code, "interp1");
    if (!has_files && !interpolates)
        return 0;
    Text prelude = {0};
    Preprocessed preprocessed = {0};
    write_prelude(cost, &generated->fields, &generated->layout, &prelude);
    int status = text_status(&prelude, error);
    if (!status)
        status = preprocess(prelude.data, code, cost, &preprocessed, error);
    if (!status && has_files)
        status = integers_analyse(cost, &preprocessed, generated, error);
    if (!status && interpolates)
        status = knots_check(cost, &preprocessed, generated, error);
    preprocessed_free(&preprocessed);
    text_free(&prelude);
    return status;
}
