#include "eval/loading.h"

#include "backend/readers.h"
#include "base/clock.h"
#include "base/number.h"
#include "eval/digest.h"
#include "eval/replicas.h"
#include "eval/tables.h"

#include <math.h>
#include <omp.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

static const double QUIET_SECONDS = 1;
enum { TICK_NANOSECONDS = 200000000, NANOSECONDS = 1000000000 };

typedef struct Step {
    Problem *problem;
    int (*work)(const struct Step *step, starling_error *error);
    const CostTable *table; /* that it loads; NULL for the rows */
    int64_t bytes;          /* that it will put on the devices */
    int copies;             /* how often each of those is read */
    int threads;            /* as the caller's thread has set them */
    int64_t file_bytes_before;
    ReadMeter meter;
    sem_t done;
    int status;
    starling_error *error;
} Step;

/* Parsers and libraries read in their own ways, so only the system knows how far they are. Gives 0
 * where it does not say. */
static int64_t process_read_bytes(void)
{
    char line[64] = "";
    FILE *file = fopen("/proc/self/io", "re");
    if (!file)
        return 0;
    const bool has_line = fgets(line, sizeof line, file);
    fclose(file);
    return has_line ? strtoll(line + sizeof "rchar:", NULL, 10) : 0;
}

static bool report(const Step *step, Listener listener, double seconds)
{
    const int64_t placed = smaller(step->meter.bytes / step->copies, step->bytes);
    const int64_t read = larger(process_read_bytes() - step->file_bytes_before, 0);
    starling_progress progress = {.iteration = -1,
                                  .best_cost = INFINITY,
                                  .seconds = seconds,
                                  .seconds_left = -1,
                                  .notice = "loading the data",
                                  .is_loading = 1,
                                  .loaded_bytes = placed ? placed : read,
                                  .load_bytes = placed ? step->bytes : 0};
    return listener.function(&progress, listener.context);
}

static void work(void *context, int64_t index, int member)
{
    (void)index, (void)member;
    Step *step = context;
    omp_set_num_threads(step->threads);
    step->status = step->work(step, step->error);
    sem_post(&step->done);
}

static bool ends_within_a_tick(Step *step)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + TICK_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + TICK_NANOSECONDS) % NANOSECONDS;
    return sem_timedwait(&step->done, &until) == 0;
}

static int watch(Loading *loading, Step *step, starling_error *error)
{
    const Pool *pool = loading->problem->pool;
    const Listener listener = pool_listener(pool, true);
    step->problem = loading->problem;
    if (!listener.function)
        return step->work(step, error);
    Team *team = NULL;
    TRY(team_open(1, &team, error));
    const double start = clock_seconds() - loading->seconds;
    step->threads = team_default_threads();
    step->file_bytes_before = process_read_bytes();
    step->error = error;
    sem_init(&step->done, 0, 0);
    read_meter_attach(&step->meter, step->table ? step->table->data : pool->rows);
    team_start(team, work, step);
    while (!ends_within_a_tick(step))
        if (clock_seconds() - start >= QUIET_SECONDS && !step->meter.is_stopped)
            step->meter.is_stopped = report(step, listener, clock_seconds() - start);
    team_join(team);
    team_close(team);
    read_meter_detach(&step->meter);
    sem_destroy(&step->done);
    loading->seconds = clock_seconds() - start;
    return step->meter.is_stopped ? read_stopped(error) : step->status;
}

static int prepare(const Step *step, starling_error *error)
{
    const Layout *layout = &step->problem->layout;
    return dataset_prepare(step->problem->pool->rows, layout->columns, layout->column_count, error);
}

int loading_prepare(Loading *loading, starling_error *error)
{
    return watch(loading, &(Step){.work = prepare, .copies = 1}, error);
}

static int digest(const Step *step, starling_error *error)
{
    return digest_columns(step->problem, error);
}

/* Text that is parsed for this stays parsed for the load that follows. */
int loading_digest(Problem *problem, starling_error *error)
{
    const Layout *layout = &problem->layout;
    Dataset *rows = problem->pool->rows;
    Digests *digests = &problem->digests;
    if (digests->are_known)
        return 0;
    for (int i = 0; i < layout->table_count; i++)
        TRY(digest_table(&problem->cost->tables[i], layout->precision, &digests->tables[i], error));
    Loading loading = {.problem = problem};
    const double start = clock_seconds();
    const bool is_first_parse = rows && !dataset_is_counted(rows);
    int status = rows ? loading_prepare(&loading, error) : 0;
    Step step = {.work = digest, .bytes = problem_rows(problem) * layout->row_bytes, .copies = 1};
    if (rows && !status)
        status = watch(&loading, &step, error);
    for (int i = 0; !is_first_parse && i < layout->column_count; i++)
        dataset_release(rows, layout->columns[i]);
    digests->are_known = !status;
    problem->load_seconds += rows ? clock_seconds() - start : 0;
    return status;
}

static int load_table(const Step *step, starling_error *error)
{
    return tables_load(step->problem, (int)(step->table - step->problem->cost->tables), error);
}

static int fill_tables(Loading *loading, starling_error *error)
{
    Problem *problem = loading->problem;
    for (int i = 0; i < problem->cost->table_count; i++) {
        Step step = {.work = load_table,
                     .table = &problem->cost->tables[i],
                     .bytes = problem->layout.table_bytes[i],
                     .copies = tables_count_missing(problem, i)};
        if (step.copies)
            TRY(watch(loading, &step, error));
    }
    return tables_bind(problem, error);
}

static int fill(const Step *step, starling_error *error)
{
    TRY(replicas_fill(step->problem, error));
    return replicas_generate(step->problem, error);
}

/* What a seat lacks of the columns that come from files. */
static int64_t missing_bytes(const Problem *problem, int seat)
{
    const Layout *layout = &problem->layout;
    const Member *member = problem_member(problem, seat);
    int64_t bytes = 0;
    for (int i = 0; i < layout->column_count; i++)
        if (is_first_use(layout, i) && !member->columns[layout->columns[i]].is_filled &&
            !dataset_column(problem->pool->rows, layout->columns[i])->function)
            bytes += layout->column_bytes[i];
    return bytes * (holding_end_row(&member->holding) - holding_first_row(&member->holding));
}

/* Whether an earlier seat has a whole replica that this one can share or copy. */
static bool has_source(const Problem *problem, int seat)
{
    const DeviceName *own = &problem_member(problem, seat)->name;
    for (int other = 0; other < seat; other++) {
        const DeviceName *name = &problem_member(problem, other)->name;
        if (name->processor == own->processor)
            return own->processor == PROCESSOR_CPU || share_a_card(own, name) ||
                   cuda_can_reach(own->ordinal, name->ordinal);
    }
    return false;
}

int loading_fill(Loading *loading, starling_error *error)
{
    const Problem *problem = loading->problem;
    TRY(fill_tables(loading, error));
    if (!problem->layout.has_rows)
        return 0;
    Step step = {.work = fill};
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const int64_t bytes = missing_bytes(problem, seat);
        if (problem_is_spread(problem)) {
            step.bytes += bytes;
        } else if (bytes && !has_source(problem, seat)) {
            step.bytes = larger(step.bytes, bytes);
            step.copies++;
        }
    }
    step.copies += !step.copies;
    return watch(loading, &step, error);
}
