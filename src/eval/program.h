/* A compiled cost on one device, with the memory that it needs to evaluate batches. Every function
 * runs on the device's thread, and returns when the device has finished. */
#ifndef STARLING_EVAL_PROGRAM_H
#define STARLING_EVAL_PROGRAM_H

#include "eval/selection.h"
#include "eval/shard.h"
#include "eval/swarm_share.h"
#include "eval/view.h"

typedef struct Batch {
    const void *points; /* in the layout's precision and pitch */
    int64_t count;
    int64_t whole_count;   /* of the batch that this is a share of */
    const double *to_beat; /* or NULL. A point that cannot may get any cost that is no lower */
    bool sampled;          /* on the sample of program_set_sample, and not on all the rows */
    double *costs;
    double *totals; /* or NULL; for each point, as StarlingTallies.given */
} Batch;

Batch batch_part(const Batch *batch, const Layout *layout, int64_t first, int64_t count);

/* The rows or a sample of them, with what each total selects there. */
typedef struct Survey {
    StarlingView view;
    double *sizes; /* on the device */
} Survey;

/* What a program is about to be used for. */
typedef struct Workload {
    int64_t count;
    bool is_resident; /* a swarm of `count` that lives on the device, and not batches */
} Workload;

typedef struct JacobianMemory {
    void *points, *inputs;
    int *tables;
    double *sums, *host_sums;
} JacobianMemory;

typedef struct OpenPlugin OpenPlugin;

typedef struct Program {
    Code *code;
    const Cost *cost;
    Holding holding;
    Origin origins[STARLING_MOST_COLUMNS]; /* by field of Row */
    void *tables[MOST_TABLES];
    OpenPlugin *plugin;
    double rows_read; /* summed over the points evaluated */

    Arena fixed; /* what depends on the data */
    Survey all, sample;
    StarlingRowLaunch launch;
    int *order, *rank; /* on the device, if the cost can be pruned */
    int *host_order;   /* of all the chunks, and as much room again */
    Bands ordered;     /* those whose chunks `order` has */
    int leading;       /* the chunks to read before any bound holds */
    char *buffers[2];  /* for streamed rows */
    unsigned char *sample_columns[STARLING_MOST_COLUMNS]; /* see StarlingTallies */
    JacobianMemory jacobians;
    StarlingConstraintLaunch constraints; /* its count is the most that it has room for */

    Arena scratch;     /* what depends on the workload */
    int64_t allowance; /* the most that batches may take of it */
    int capacity;      /* points at a time */
    void *points;
    void *custom_scratch;
    double *partials;
    Ledger ledger;
    int *active;      /* on the device */
    int *host_active; /* the same on the host */
    double *bounds;   /* by point: the latest lower bound */
    Share share;
} Program;

/* Borrows the cost. Close the program even if this fails. */
int program_open(Program *program, Device *device, const Cost *cost, const Layout *layout,
                 const Text *binary, starling_error *error);
void program_close(Program *program);

/* Tells the code where `tables` are. */
int program_bind_tables(Program *program, starling_error *error);

/* Writes the generated columns of the rows that the device holds. */
int program_generate(Program *program, starling_error *error);

/* Counts the rows that each total selects among the device's own, and samples them for ranked
 * totals. */
int program_count(Program *program, double *sizes, starling_error *error);

/* Takes those counts over all devices, after which the program can evaluate. */
int program_start(Program *program, const double *sizes, starling_error *error);

/* `fewest` is the least number of rows that a total selects in the sample. */
int program_set_sample(Program *program, Sample sample, double *fewest, starling_error *error);

/* For a device that holds all the rows. */
int program_evaluate(Program *program, const Batch *batch, starling_error *error);

/* Gives each point's values of the constraints. With `totals` NULL, those that read them mean
 * nothing. */
int program_constrain(Program *program, const StarlingConstraintLaunch *batch,
                      starling_error *error);

/* For at most `capacity` points. They may still be on their way on return. */
int program_send_points(Program *program, const Batch *wave, starling_error *error);

#endif
