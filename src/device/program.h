/* A compiled cost on one device, with the memory that it needs to evaluate batches. Every function
 * runs on the device's thread, and returns when the device has finished. */
#ifndef STARLING_DEVICE_PROGRAM_H
#define STARLING_DEVICE_PROGRAM_H

#include "device/arena.h"
#include "device/view.h"

typedef struct Batch {
    const void *points; /* in the layout's precision and pitch */
    int64_t count;
    int64_t whole_count;   /* of the batch that this is a share of */
    const double *to_beat; /* or NULL. A point that cannot may get any cost that is no lower */
    bool sampled;          /* on the sample of program_set_sample, and not on all the rows */
    double *costs;
    double *totals; /* or NULL; for each point, those that the cost names */
} Batch;

Batch batch_part(const Batch *batch, const Layout *layout, int64_t first, int64_t count);

/* The rows or a sample of them, with what each total selects there. */
typedef struct Survey {
    StarlingView view;
    double *sizes; /* on the device */
} Survey;

typedef struct Program {
    Code *code;
    const Cost *cost;
    int64_t rows;
    double rows_read; /* summed over the points evaluated */

    Arena fixed; /* what depends on the data */
    Survey all, sample;
    StarlingRowLaunch launch;
    int *order, *rank; /* on the device, if the cost can be pruned */
    int leading;       /* the chunks to read before any bound holds */

    Arena scratch; /* what depends on the batch */
    int capacity;  /* points at a time */
    void *points;
    int *active;      /* on the device */
    int *host_active; /* the same on the host */
    double *bounds;   /* by point: the latest lower bound */
} Program;

/* Borrows the cost. Close the program even if this fails. */
int program_open(Program *program, Device *device, const Cost *cost, const Layout *layout,
                 const Text *binary, starling_error *error);
void program_close(Program *program);

/* Gives a cost with rows its data: the device's address of each field of Row. */
int program_attach(Program *program, int64_t rows, const void *const *columns,
                   starling_error *error);

/* `fewest` is the least number of rows that a total selects in the sample. */
int program_set_sample(Program *program, Sample sample, double *fewest, starling_error *error);

/* Takes the memory for batches of `count` points, so that evaluating them takes none. */
int program_reserve(Program *program, int64_t count, starling_error *error);
void program_drop_scratch(Program *program);

int program_evaluate(Program *program, const Batch *batch, starling_error *error);

/* What attaching and reserving would take on a device. */
int64_t program_bytes(const Cost *cost, const Layout *layout, Processor processor, int64_t rows,
                      int64_t count);

#endif
