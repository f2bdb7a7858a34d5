#include "runtime/data/loading.h"

#include "base/clock.h"
#include "runtime/data/selection.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* Nothing is said of a load that ends within the first. Then it is reported every tick. */
static const double QUIET_SECONDS = 1, TICK_SECONDS = 0.2;

typedef struct Background {
    LoadStep *step;
    int threads; /* as the caller's thread has set them */
    starling_error *error;
    int status;
} Background;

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

/* Returns whether the listener asks to stop. */
static bool report(const LoadStep *step, Listener listener, double seconds, int64_t read_before)
{
    const int64_t placed = smaller(step->meter.bytes / larger(step->copies, 1), step->bytes);
    const int64_t read = larger(process_read_bytes() - read_before, 0);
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

static void run_in_background(void *context, int64_t index, int thread)
{
    (void)index, (void)thread;
    Background *background = context;
    omp_set_num_threads(background->threads);
    background->status = background->step->work(background->step, background->error);
}

int loading_run(LoadStep *step, starling_error *error)
{
    Deployment *deployment = step->deployment;
    const Listener listener = pool_listener(deployment->pool, true);
    if (!listener.function)
        return step->work(step, error);
    Team *team = NULL;
    TRY(team_open(1, &team, error));
    const Dataset *data = step->table ? step->table->data : deployment->pool->rows;
    const double start = clock_seconds() - deployment->watched_seconds;
    const int64_t read_before = process_read_bytes();
    Background background = {step, team_default_threads(), .error = error};
    dataset_stop_on(data, &step->meter.is_stopped);
    team_start(team, run_in_background, &background);
    while (!team_join_within(team, TICK_SECONDS))
        if (clock_seconds() - start >= QUIET_SECONDS && !step->meter.is_stopped)
            step->meter.is_stopped = report(step, listener, clock_seconds() - start, read_before);
    team_close(team);
    dataset_stop_on(data, NULL);
    deployment->watched_seconds = clock_seconds() - start;
    return step->meter.is_stopped ? read_stopped(error) : background.status;
}

static SelectionRules rules_of(Deployment *deployment, ReadMeter *meter)
{
    return (SelectionRules){deployment->cost, deployment->layout, meter,
                            &deployment->generated.warnings};
}

static int select_rows(LoadStep *step, starling_error *error)
{
    const SelectionRules rules = rules_of(step->deployment, &step->meter);
    return selection_apply(&rules, step->deployment->pool->rows, step->context, error);
}

int loading_select(Deployment *deployment, starling_error *error)
{
    bool is_changed = false;
    LoadStep step = {deployment, select_rows, .context = &is_changed};
    const SelectionRules rules = rules_of(deployment, NULL);
    const int status = selection_is_needed(&rules, deployment->pool->rows)
                           ? loading_run(&step, error)
                           : select_rows(&step, error);
    if (is_changed)
        pool_evict(deployment->pool);
    return status;
}

static int prepare(LoadStep *step, starling_error *error)
{
    const Layout *layout = step->deployment->layout;
    return dataset_prepare(step->deployment->pool->rows, layout->columns, layout->column_count,
                           error);
}

int loading_prepare(Deployment *deployment, starling_error *error)
{
    return loading_run(&(LoadStep){deployment, .work = prepare}, error);
}
