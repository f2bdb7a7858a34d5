/* Chooses the rows on which a checked cost runs, and words what it finds.
 *
 * Rows are read in blocks from all over the data. A checked term is far slower than reading, so of
 * large data only the first blocks are run whole. In the others it runs on the rows that have a new
 * least or greatest value of a column, where an index that comes from the data is at its furthest.
 */
#include "commands/bounds/bounds.h"

#include "base/clock.h"
#include "base/number.h"
#include "commands/bounds/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 256 << 10, MOST_BYTES = 1 << 30, MOST_SECONDS = 4, SHOWN_COORDINATES = 6 };

/* Work is counted in checked accesses. Up to the first limit a row is run at every point, and up to
 * the second at one. */
enum { WORK_OF_A_CALL = 8, WORK_AT_ALL_POINTS = 20000000, MOST_WORK = 60000000 };

/* The least and the greatest value of a field so far. */
typedef struct Range {
    double least, greatest;
} Range;

typedef struct Sweep {
    BoundsTrial trial;
    double deadline; /* on the clock */
    int points_done;
    int64_t rows_read, rows_run;
    Range ranges[STARLING_MOST_COLUMNS];

    /* The present block: rows `first` to first + count - 1. */
    char *columns[STARLING_MOST_COLUMNS];
    int64_t first, count;
} Sweep;

static bool has_time(const Sweep *sweep)
{
    return clock_seconds() < sweep->deadline;
}

static int64_t work_done(const Sweep *sweep)
{
    const CheckedCost *checked = &sweep->trial.checked;
    return checked->regions.accesses + WORK_OF_A_CALL * checked->calls;
}

static void prepare_points(void *context)
{
    Sweep *sweep = context;
    for (int point = 0; point < TRIAL_POINTS && (!point || has_time(sweep)); point++) {
        trial_prepare(&sweep->trial, point);
        sweep->points_done++;
    }
}

static void finish_points(void *context)
{
    Sweep *sweep = context;
    const int prepared = sweep->points_done;
    sweep->deadline = fmax(sweep->deadline, clock_seconds() + 1);
    for (sweep->points_done = 0; sweep->points_done < prepared && has_time(sweep);
         sweep->points_done++)
        trial_finish(&sweep->trial, sweep->points_done);
}

/* Runs the block's row `index` at the points from `first` to end - 1. */
static void run_row(Sweep *sweep, int64_t index, int first, int end, bool counts)
{
    trial_take_row(&sweep->trial, sweep->columns, index, sweep->first + index);
    for (int point = first; point < end && (point == first || has_time(sweep)); point++)
        trial_run_terms(&sweep->trial, point, counts);
}

/* Runs the block's rows that widen the range of a field, and the first with a NaN in it. */
static void run_extremes(Sweep *sweep, int field)
{
    const Layout *layout = sweep->trial.layout;
    const Column *column = dataset_column(sweep->trial.rows, layout->columns[field]);
    const int64_t elements = column_row_elements(column),
                  bytes = element_bytes(column->element, layout->precision);
    Range range = sweep->ranges[field];
    int64_t found[3] = {-1, -1, -1}; /* the elements that are least, greatest and NaN */
    for (int64_t i = 0; i < sweep->count * elements; i++) {
        const double value =
            element_value(sweep->columns[field] + i * bytes, column->element, layout->precision);
        if (value >= range.least && value <= range.greatest)
            continue;
        if (value < range.least)
            range.least = value, found[0] = i;
        if (value > range.greatest)
            range.greatest = value, found[1] = i;
        if (isnan(value) && found[2] < 0)
            found[2] = i;
    }
    sweep->ranges[field] = range;
    for (int i = 0; i < COUNT_OF(found) && has_time(sweep); i++)
        if (found[i] >= 0)
            run_row(sweep, found[i] / elements, 0, sweep->points_done, false);
}

static void run_block(void *context)
{
    Sweep *sweep = context;
    for (int field = 0; field < sweep->trial.layout->column_count; field++)
        if (sweep->columns[field])
            run_extremes(sweep, field);
    if (sweep->first + sweep->count == dataset_rows(sweep->trial.rows))
        run_row(sweep, sweep->count - 1, 0, sweep->points_done, false);
    for (int64_t i = 0; i < sweep->count && work_done(sweep) < MOST_WORK && has_time(sweep); i++) {
        const bool is_thorough = work_done(sweep) < WORK_AT_ALL_POINTS;
        const int point = is_thorough ? 0 : (int)(i % sweep->points_done);
        run_row(sweep, i, point, is_thorough ? sweep->points_done : point + 1, true);
        sweep->rows_run++;
    }
}

static int read_and_run_block(Sweep *sweep, starling_error *error)
{
    const Layout *layout = sweep->trial.layout;
    for (int field = 0; field < layout->column_count; field++)
        if (sweep->columns[field])
            TRY(dataset_read(sweep->trial.rows, layout->columns[field], layout->precision,
                             sweep->first, sweep->count, sweep->columns[field], error));
    checked_cost_run(&sweep->trial.checked, run_block, sweep);
    sweep->rows_read += sweep->count;
    return 0;
}

/* The numbers below the power of two `end` with their bits reversed, which spreads them evenly. */
static int64_t reversed(int64_t number, int64_t end)
{
    int64_t result = 0;
    for (; end > 1; end /= 2, number /= 2)
        result = 2 * result + number % 2;
    return result;
}

/* The last block comes first, and then the first. */
static int run_rows(Sweep *sweep, starling_error *error)
{
    BoundsTrial *trial = &sweep->trial;
    const Layout *layout = trial->layout;
    const int64_t rows = dataset_rows(trial->rows), row_bytes = larger(layout->row_bytes, 8);
    const int64_t at_once = BLOCK_BYTES / row_bytes + 1, blocks = divide_up(rows, at_once);
    bool has_files = false;
    for (int field = 0; field < layout->column_count; field++) {
        sweep->ranges[field] = (Range){INFINITY, -INFINITY};
        if (dataset_column(trial->rows, layout->columns[field])->function)
            continue;
        sweep->columns[field] =
            calloc_in(&trial->memory, (size_t)at_once, (size_t)layout->column_bytes[field]);
        has_files = true;
    }
    TRY(allocations_status(&trial->memory, error));
    const int64_t end = power_of_two_above(blocks - 1);
    for (int64_t i = -1; blocks && i < end && !trial->checked.guard.fault; i++) {
        const int64_t block = i < 0 ? blocks - 1 : reversed(i, end);
        if (i >= 0 && block >= blocks - 1)
            continue;
        const bool may_go_on = has_files ? sweep->rows_read * layout->row_bytes < MOST_BYTES
                                         : work_done(sweep) < MOST_WORK;
        if (i >= 0 && !(may_go_on && has_time(sweep)))
            break;
        sweep->first = block * at_once;
        sweep->count = smaller(at_once, rows - sweep->first);
        TRY(read_and_run_block(sweep, error));
    }
    sweep->rows_read = has_files ? sweep->rows_read : sweep->rows_run;
    return 0;
}

static void describe_call(const BoundsTrial *trial, Text *message)
{
    const Layout *layout = trial->layout;
    if (trial->row_number >= 0)
        text_format(message, ", in row %" PRId64 " of %" PRId64, trial->row_number + 1,
                    dataset_rows(trial->rows));
    if (trial->point < 0)
        return;
    const char *x = trial->points[trial->point].x;
    for (int64_t d = 0; d < smaller(layout->dimension, SHOWN_COORDINATES); d++)
        text_format(
            message, "%s%g", d ? ", " : ", at the point (",
            element_value(x + d * real_bytes(layout->precision), ELEMENT_REAL, layout->precision));
    text_add(message, layout->dimension > SHOWN_COORDINATES ? ", ...)" : ")");
}

/* A call that is not for one row may just be slow, unless the job's deadline says otherwise. */
static int report_fault(const BoundsTrial *trial, Text *warnings, starling_error *error)
{
    const int fault = trial->checked.guard.fault;
    const double deadline = trial->cost->deadline_seconds;
    const bool may_be_slow =
        fault == GUARD_WAKE && (deadline ? deadline > LONGEST_CALL_SECONDS : trial->row_number < 0);
    Text message = {0};
    checked_cost_locate(&trial->checked, &message);
    if (*trial->checked.regions.fault)
        text_add(&message, trial->checked.regions.fault);
    else if (fault == GUARD_WAKE)
        text_format(&message, "the cost was still running after %d s", LONGEST_CALL_SECONDS);
    else
        text_add(&message, fault == SIGFPE
                               ? "the cost crashed in a division of integers, as by zero"
                           : fault == SIGSEGV || fault == SIGBUS
                               ? "the cost crashed, as with a huge local array or endless recursion"
                               : "the cost crashed");
    describe_call(trial, &message);
    text_add(&message, fault == GUARD_WAKE ? ". Look for a loop that does not end" : "");
    int status = text_status(&message, error);
    if (!status && may_be_slow)
        text_format(warnings, "%s. The bounds checks went no further\n", message.data);
    else if (!status)
        status = BAD_INPUT(error, "%s", message.data);
    text_free(&message);
    return status;
}

static void report_coverage(const Sweep *sweep, cJSON *root)
{
    cJSON *object = json_add_object(root, "bounds_check");
    json_add_number(object, "points", sweep->points_done);
    json_add_number(object, "rows_read", (double)sweep->rows_read);
    json_add_number(object, "rows_run", (double)sweep->rows_run);
}

/* The bytes that the checks would have to hold at once. */
static int64_t whole_bytes(const BoundsTrial *trial)
{
    const Layout *layout = trial->layout;
    int64_t bytes = 0;
    for (int i = 0; i < layout->table_count; i++)
        bytes += layout->table_bytes[i];
    for (int i = 0; i < layout->column_count; i++)
        if (!dataset_column(trial->rows, layout->columns[i])->function &&
            dataset_is_read_whole(trial->rows, layout->columns[i]))
            bytes += dataset_rows(trial->rows) * layout->column_bytes[i];
    return bytes;
}

static int run_checks(Sweep *sweep, const GeneratedSource *generated, cJSON *root, Text *warnings,
                      starling_error *error)
{
    BoundsTrial *trial = &sweep->trial;
    if (whole_bytes(trial) > MOST_BYTES) {
        text_format(warnings,
                    "the cost was not run under bounds checks, since its tables, text and "
                    "compressed arrays take over %s\n",
                    number_bytes(MOST_BYTES).text);
        return 0;
    }
    TRY(checked_cost_open(&trial->checked, trial->cost, generated, error));
    if (!trial->checked.library) {
        text_add(warnings, "the cost was not run under bounds checks, since the C compiler did not "
                           "take gcc's options for them\n");
        return 0;
    }
    TRY(trial_set_up(trial, error));
    sweep->deadline = clock_seconds() + MOST_SECONDS;
    checked_cost_run(&trial->checked, prepare_points, sweep);
    if (trial->rows)
        TRY(run_rows(sweep, error));
    checked_cost_run(&trial->checked, finish_points, sweep);
    if (trial->unset_prepared)
        text_format(warnings,
                    "`prepare` does not always set p[%" PRId64
                    "], of the %d values in cost.prepared. A term must not read it\n",
                    trial->unset_prepared - 1, (int)trial->cost->prepared);
    if (trial->checked.guard.fault)
        return report_fault(trial, warnings, error);
    report_coverage(sweep, root);
    return 0;
}

int bounds_check(const Cost *cost, const Dataset *rows, const GeneratedSource *generated,
                 cJSON *root, Text *warnings, starling_error *error)
{
    const Layout *layout = &generated->layout;
    if (layout->is_custom || !(cost->file || layout->has_generated))
        return 0;
    Sweep *sweep = calloc(1, sizeof *sweep);
    if (!sweep)
        return NO_MEMORY(error);
    sweep->trial.cost = cost;
    sweep->trial.layout = layout;
    sweep->trial.rows = rows;
    const int status = run_checks(sweep, generated, root, warnings, error);
    checked_cost_close(&sweep->trial.checked);
    allocations_free(&sweep->trial.memory);
    free(sweep);
    return status;
}
