#include "data/dataset_internal.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool has_problem_axes(const EachRule *each, const char *name)
{
    bool found = each && each->axes && !each->of;
    for (int i = 0; each && each->of && i < each->of_count; i++)
        found |= strcmp(each->of[i], name) == 0;
    return found;
}

int dataset_row_axes(const Dataset *dataset, const Array *array, const char *name, int row_axes)
{
    return has_problem_axes(dataset->each, name)
               ? (int)smaller(array->rank, dataset->each->axes + larger(row_axes, 1))
               : row_axes;
}

/* Returned by value, as NumberText is. */
typedef struct ShapeText {
    char text[24 * MOST_AXES];
} ShapeText;

static ShapeText shape_text(int rank, const int64_t *shape)
{
    ShapeText result = {""};
    for (int axis = 0; axis < rank; axis++) {
        const size_t length = strlen(result.text);
        snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64, axis ? " x " : "",
                 shape[axis]);
    }
    return result;
}

static int find_named(const Dataset *dataset, const char *key, const char *name, int *number,
                      starling_error *error)
{
    *number = dataset_find(dataset, name);
    return *number >= 0 ? 0
                        : BAD_INPUT(error, "%s: there is no column \"%.100s\". %s", key, name,
                                    dataset_hint(dataset));
}

static int divide_by_column(Dataset *dataset, starling_error *error)
{
    TRY(find_named(dataset, "each.by", dataset->each->by, &dataset->division.by, error));
    const Column *type = &dataset->columns[dataset->division.by].type;
    return column_row_elements(type) == 1 && type->element != ELEMENT_COMPLEX
               ? 0
               : BAD_INPUT(error, "each.by: \"%s\" must have one real number or one text in a row",
                           type->name);
}

/* The problems take their shape from the source with the most rows. */
static int find_shape(Dataset *dataset, starling_error *error)
{
    const EachRule *each = dataset->each;
    const ArrayRows *longest = NULL;
    for (int i = 0, number; i < each->of_count; i++)
        TRY(find_named(dataset, "each.of", each->of[i], &number, error));
    for (const DatasetColumn *c = dataset->columns; c < dataset->columns + dataset->count; c++) {
        if (!has_problem_axes(each, c->type.name))
            continue;
        if (!c->rows.array)
            return BAD_INPUT(error,
                             "each.of: \"%s\" is from a text table, which has no axes of problems. "
                             "Give each row its problem in a column, and name that in each.by",
                             c->type.name);
        longest = !longest || c->rows.count > longest->count ? &c->rows : longest;
    }
    if (!longest)
        return BAD_INPUT(error, "each.of names no array. Mind the case of its letters");
    const Array *array = longest->array;
    if (array->rank <= each->axes)
        return BAD_INPUT(error,
                         "each.axes is %d, so %s needs those axes and then one of rows, but its "
                         "shape is %s",
                         each->axes, array->label, shape_text(array->rank, array->shape).text);
    Division *division = &dataset->division;
    memcpy(division->shape, array->shape, (size_t)division->rank * sizeof *array->shape);
    division->problems = shape_elements(division->rank, division->shape);
    division->rows = longest->count / division->problems;
    return 0;
}

/* MATLAB drops the last axes of an array if they have the length 1. */
static bool begins_with_problems(const Division *division, const Array *array)
{
    for (int axis = 0; axis < division->rank; axis++)
        if (division->shape[axis] != (axis < array->rank ? array->shape[axis] : 1))
            return false;
    return true;
}

/* A MATLAB vector may lie either way. */
static bool has_shape(const Division *division, const ArrayRows *rows)
{
    if (rows->count == division->problems)
        return begins_with_problems(division, rows->array) ||
               (division->rank == 1 && array_is_matlab_vector(rows->array));
    return begins_with_problems(division, rows->array) &&
           rows->count == division->problems * division->rows;
}

/* Where there are as many rows as problems along an axis, a source may fit both ways. */
static int check_meaning(const Dataset *dataset, const DatasetColumn *column, bool is_own,
                         starling_error *error)
{
    const Division *division = &dataset->division;
    const Array *array = column->rows.array;
    if (is_own && !dataset->each->of && column->rows.count == division->rows &&
        division->problems > 1 && division->rows > 1)
        return BAD_INPUT(error,
                         "%s may have a value for each problem or for each row. Say which sources "
                         "differ by problem in each.of",
                         array->label);
    return !is_own && array && division->rank > 1 && division->problems > division->rows &&
                   begins_with_problems(division, array)
               ? BAD_INPUT(error, "%s is shaped like the problems, so it belongs in each.of",
                           array->label)
               : 0;
}

static int map_rows(const Dataset *dataset, DatasetColumn *column, starling_error *error)
{
    const Division *division = &dataset->division;
    const Array *array = column->rows.array;
    const bool is_own = has_problem_axes(dataset->each, column->type.name);
    if (is_own && !has_shape(division, &column->rows))
        return BAD_INPUT(
            error,
            "%s has the shape %s, but the problems are %s with %" PRId64
            " rows each. A source that they have in common must be left out of each.of",
            array->label, shape_text(array->rank, array->shape).text,
            shape_text(division->rank, division->shape).text, division->rows);
    if (!is_own && array && column->rows.count != division->rows)
        return BAD_INPUT(error,
                         "%s has the shape %s, but each problem has %" PRId64
                         " rows. A source that differs by problem belongs in each.of, and the axes "
                         "of the problems come before that of the rows",
                         array->label, shape_text(array->rank, array->shape).text, division->rows);
    TRY(check_meaning(dataset, column, is_own, error));
    column->file->shown_rows = division->problems * division->rows;
    column->repeat = is_own ? division->rows : 1;
    column->period = !is_own                                          ? division->rows
                     : column->rows.count == column->file->shown_rows ? 0
                                                                      : division->problems;
    return 0;
}

int dataset_divide(Dataset *dataset, starling_error *error)
{
    if (!(dataset->is_divided = dataset->each))
        return 0;
    for (int i = 0; i < dataset->count; i++)
        if (!dataset->columns[i].file)
            return BAD_INPUT(error, "rows.%s is generated, which cannot go with \"each\"",
                             dataset->columns[i].type.name);
    if (dataset->each->by)
        return divide_by_column(dataset, error);
    TRY(find_shape(dataset, error));
    for (int i = 0; i < dataset->count; i++)
        TRY(map_rows(dataset, &dataset->columns[i], error));
    return 0;
}

int dataset_check_common_tables(const Dataset *dataset, starling_error *error)
{
    for (const DatasetFile *f = dataset->files; f < dataset->files + dataset->file_count; f++)
        if (!is_array(f) && f->table.counted && f->table.rows != dataset->division.rows)
            return BAD_INPUT(error, "%s has %" PRId64 " rows, but each problem has %" PRId64,
                             f->input.path, f->table.rows, dataset->division.rows);
    return 0;
}

const Division *dataset_division(const Dataset *dataset)
{
    return dataset && dataset->is_divided ? &dataset->division : NULL;
}

bool dataset_is_common(const Dataset *dataset, int number)
{
    const DatasetColumn *column = &dataset->columns[number];
    return column->period && column->repeat == 1;
}
