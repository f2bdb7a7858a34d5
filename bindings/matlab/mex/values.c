#include "values.h"

#include "failure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#if !MX_HAS_INTERLEAVED_COMPLEX
#error "Build with -R2018a, as starling_build does"
#endif

enum { MOST_AXES = 32, FEWEST_BORROWED_BYTES = 4096 };

static const struct {
    mxClassID class;
    const char *real, *complex;
} TYPES[] = {{mxDOUBLE_CLASS, "float64", "complex128"}, {mxSINGLE_CLASS, "float32", "complex64"},
             {mxLOGICAL_CLASS, "bool", NULL},           {mxINT8_CLASS, "int8_t", NULL},
             {mxUINT8_CLASS, "uint8_t", NULL},          {mxINT16_CLASS, "int16_t", NULL},
             {mxUINT16_CLASS, "uint16_t", NULL},        {mxINT32_CLASS, "int32_t", NULL},
             {mxUINT32_CLASS, "uint32_t", NULL},        {mxINT64_CLASS, "int64_t", NULL},
             {mxUINT64_CLASS, "uint64_t", NULL}};

/* The interpreter frees the text when the call returns. */
static const char *text_of(const mxArray *value)
{
    const char *text = value && mxIsChar(value) ? mxArrayToString(value) : NULL;
    return text ? text : "";
}

int job_apply(starling_job *job, const mxArray *settings, starling_error *error)
{
    for (size_t i = 0; i + 1 < mxGetNumberOfElements(settings); i += 2)
        TRY(starling_job_set(job, text_of(mxGetCell(settings, (mwIndex)i)),
                             text_of(mxGetCell(settings, (mwIndex)i + 1)), error));
    return 0;
}

static double option_of(const mxArray *options, const char *name)
{
    const mxArray *value = mxGetField(options, 0, name);
    return value && !mxIsEmpty(value) ? mxGetScalar(value) : NAN;
}

int job_limit(starling_job *job, const mxArray *options, starling_error *error)
{
    static const double NEVER = 1e18; /* iterations, in place of Inf */
    const starling_limits limits = {
        .target = option_of(options, "ObjectiveLimit"),
        .stall_iterations = (int64_t)fmin(option_of(options, "MaxStallIterations"), NEVER),
        .tolerance = option_of(options, "FunctionTolerance"),
        .iterations = (int64_t)fmin(option_of(options, "MaxIterations"), NEVER),
        .seconds = option_of(options, "MaxTime"),
        .stall_seconds = option_of(options, "MaxStallTime")};
    return starling_job_limit(job, &limits, error);
}

static const char *type_of(const mxArray *array)
{
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
        if (TYPES[i].class == mxGetClassID(array) && !mxIsSparse(array))
            return mxIsComplex(array) ? TYPES[i].complex : TYPES[i].real;
    return NULL;
}

static int keep_copy(Handle *pool, const void **data, size_t bytes, starling_error *error)
{
    Copy *copy = malloc(sizeof *copy + bytes);
    if (!copy)
        return NO_MEMORY(error);
    copy->next = pool->copies;
    pool->copies = copy;
    *data = memcpy(copy->bytes, *data, bytes);
    return 0;
}

/* Row and column vectors both have one axis, as they have in a .mat file. */
int job_lend(Handle *pool, const mxArray *key, const mxArray *type, int least_rank,
             const mxArray *array, const mxArray *again, starling_error *error)
{
    int64_t shape[MOST_AXES], strides[MOST_AXES];
    starling_loan loan = {.type = type_of(array),
                          .rank = (int)mxGetNumberOfDimensions(array),
                          .shape = shape,
                          .strides = strides};
    if (!loan.type)
        return BAD_INPUT(error,
                         "%s is a %s%s array; it must be a full array in the host's memory, of "
                         "logicals, real integers, singles or doubles",
                         text_of(key), mxIsSparse(array) ? "sparse " : "", mxGetClassName(array));
    if (mxIsEmpty(array) || loan.rank > MOST_AXES)
        return BAD_INPUT(error, "%s %s", text_of(key),
                         mxIsEmpty(array) ? "is empty" : "has too many dimensions");
    const mwSize *lengths = mxGetDimensions(array);
    loan.type = mxIsEmpty(type) ? loan.type : text_of(type);
    int64_t bytes = (int64_t)mxGetElementSize(array);
    if (*loan.type == 'S') {
        bytes = (int64_t)*lengths++;
        loan.rank = 1;
    } else if (!least_rank && loan.rank == 2 && (lengths[0] == 1 || lengths[1] == 1)) {
        lengths += lengths[0] == 1;
        loan.rank = 1;
    }
    for (int axis = 0; axis < loan.rank; axis++) {
        strides[axis] = bytes;
        bytes *= shape[axis] = (int64_t)lengths[axis];
    }
    for (; *loan.type != 'S' && loan.rank < least_rank && loan.rank < MOST_AXES; loan.rank++) {
        strides[loan.rank] = bytes;
        shape[loan.rank] = 1;
    }
    loan.data = mxGetData(array);
    if (bytes < FEWEST_BORROWED_BYTES || loan.data != mxGetData(again))
        TRY(keep_copy(pool, &loan.data, (size_t)bytes, error));
    return starling_job_lend(pool->job, text_of(key), &loan, error);
}

mxArray *matrix_of(const double *numbers, int64_t rows, int64_t columns)
{
    mxArray *matrix = mxCreateDoubleMatrix((mwSize)rows, (mwSize)columns, mxREAL);
    if (rows && columns)
        memcpy(mxGetData(matrix), numbers, (size_t)(rows * columns) * sizeof *numbers);
    return matrix;
}

mxArray *pair_of(mxArray *first, mxArray *second)
{
    mxArray *cell = mxCreateCellMatrix(1, 2);
    mxSetCell(cell, 0, first);
    mxSetCell(cell, 1, second);
    return cell;
}

mxArray *progress_struct(const starling_progress *progress)
{
    const char *fields[] = {"bestx", "bestfval", "iteration", "stalliterations", "seconds", "stop"};
    const double *point = progress->best_point;
    mxArray *value = mxCreateStructMatrix(1, 1, 6, fields);
    mxSetField(value, 0, "bestx", matrix_of(point, 1, point ? progress->dimension : 0));
    mxSetField(value, 0, "bestfval", mxCreateDoubleScalar(progress->best_cost));
    mxSetField(value, 0, "iteration", mxCreateDoubleScalar((double)progress->iteration));
    mxSetField(value, 0, "stalliterations",
               mxCreateDoubleScalar((double)progress->stalled_iterations));
    mxSetField(value, 0, "seconds", mxCreateDoubleScalar(progress->seconds));
    mxSetField(value, 0, "stop", mxCreateString(progress->stop ? progress->stop : ""));
    return value;
}

mxArray *each_progress_struct(const BackgroundTask *task)
{
    const char *fields[] = {"iteration", "problems", "funccount"};
    mxArray *value = mxCreateStructMatrix(1, 1, 3, fields);
    mxSetField(value, 0, "iteration", mxCreateDoubleScalar((double)task->problems_done));
    mxSetField(value, 0, "problems", mxCreateDoubleScalar((double)task->problems));
    mxSetField(value, 0, "funccount", mxCreateDoubleScalar((double)task->evaluations));
    return value;
}

/* A column of the array's elements. Text gives a cell array. */
static mxArray *elements_of(const starling_named_array *array)
{
    static const struct {
        const char *name;
        mxClassID class;
    } CLASSES[] = {{"float32", mxSINGLE_CLASS}, {"float64", mxDOUBLE_CLASS},
                   {"int64", mxINT64_CLASS},    {"uint64", mxUINT64_CLASS},
                   {"uint32", mxUINT32_CLASS},  {"uint8", mxUINT8_CLASS}};
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    for (size_t i = 0; i < sizeof CLASSES / sizeof *CLASSES; i++) {
        if (strcmp(array->type, CLASSES[i].name) != 0)
            continue;
        mxArray *numbers = mxCreateNumericMatrix((mwSize)count, 1, CLASSES[i].class, mxREAL);
        memcpy(mxGetData(numbers), array->data, (size_t)count * mxGetElementSize(numbers));
        return numbers;
    }
    mxArray *texts = mxCreateCellMatrix((mwSize)count, 1);
    for (int64_t i = 0; strcmp(array->type, "text") == 0 && i < count; i++)
        mxSetCell(texts, (mwIndex)i, mxCreateString(((const char *const *)array->data)[i]));
    return texts;
}

static mxArray *arrays_of(const starling_result *result)
{
    int count = 0;
    const starling_named_array *arrays = starling_result_arrays(result, &count);
    mxArray *cell = mxCreateCellMatrix(2, (mwSize)count);
    for (int i = 0; i < count; i++) {
        mxSetCell(cell, 2 * (mwIndex)i, mxCreateString(arrays[i].name));
        mxSetCell(cell, 2 * (mwIndex)i + 1, elements_of(&arrays[i]));
    }
    return cell;
}

/* Its points and their objectives, with a column for each point. */
static mxArray *front_of(const starling_result *result, int64_t dimension)
{
    const double *points = NULL, *costs = NULL;
    int objectives = 0;
    const int64_t count = starling_result_front(result, &points, &costs, &objectives);
    return pair_of(matrix_of(points, dimension, count), matrix_of(costs, objectives, count));
}

mxArray *result_struct(const starling_result *result)
{
    const char *fields[] = {"x", "cost", "json", "arrays", "front"};
    int64_t dimension = 0;
    const double *point = starling_result_point(result, &dimension);
    mxArray *value = mxCreateStructMatrix(1, 1, 5, fields);
    mxSetField(value, 0, "x", matrix_of(point, 1, point ? dimension : 0));
    mxSetField(value, 0, "cost", mxCreateDoubleScalar(starling_result_cost(result)));
    mxSetField(value, 0, "json", mxCreateString(starling_result_json(result)));
    mxSetField(value, 0, "arrays", arrays_of(result));
    mxSetField(value, 0, "front", front_of(result, dimension));
    return value;
}
