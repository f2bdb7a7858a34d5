/* Early abandoning: lets losing points drop out before they have read all the rows.
 *
 * The chunks are read in stages. After each, those read so far give a lower bound on a point's
 * cost: the terms are never negative, or the cost rises with a maximum or a top mean and every
 * other total is already complete. A point whose bound reaches the cost that it had to beat is
 * pruned. The others are merged in the usual order, so they get the bits that they would have had
 * anyway.
 *
 * A stage is some places in an order of all the chunks. With spread rows each device has an order
 * of its own chunks instead, and reads the same share of that. */
#ifndef STARLING_EVAL_SCAN_PRUNING_H
#define STARLING_EVAL_SCAN_PRUNING_H

#include "eval/scan/scan.h"

typedef struct Pruning {
    int *order;      /* on the device: the chunks of `ordered`, in the order of reading */
    int *places;     /* on the device: each chunk's place in `host_order` */
    int *host_order; /* the order of all the chunks or of the shard's, and as much room again */
    Bands ordered;
    int own_leading;    /* of those, the chunks to read before any bound holds */
    int leading;        /* the same among all the chunks */
    double least_stage; /* the chunks times points that pay for a stage */

    int *survivors; /* on the host: the points that go on to the next stage */
    double *bounds; /* by point: the latest lower bound */
} Pruning;

/* Whether the program's cost and shard allow pruning at all. */
bool pruning_is_possible(const Program *program);

/* Takes the part's memory that depends on the data. */
void pruning_take_memory(Program *program);

/* Takes the part's memory that depends on the capacity. */
void pruning_take_scratch(Program *program);

/* Chooses the order of reading. Call it just after all the rows have been counted, as it reads each
 * chunk's counts. */
int pruning_choose_order(Program *program, starling_error *error);

/* Call this next, on the caller's thread of every rank, for a deployment whose work is programs. */
int pruning_agree(Deployment *deployment, starling_error *error);

/* Whether `request` has costs to beat, and enough work for more than one stage. */
bool pruning_applies(const Program *program, const Request *request);

/* The place in the order where the stage that begins at `start` ends. */
int pruning_stage_end(const Program *program, const Request *request, int start);

/* Where a stage that ends at `place` ends in the program's `host_order`. */
int pruning_own_place(const Program *program, int place);

/* Scans the chunks of a pass's stage that are in `bands`, and gives how many they are. */
int pruning_scan_stage(Program *program, const Pass *pass, Bands bands, int *chunks,
                       starling_error *error);

/* Takes the `result` of a sub-batch's `point` after a stage, and says whether it may still win.
 * Fails if its bound has fallen, against what the job declares. */
int pruning_check_point(Program *program, const SubBatch *batch, int point, const double *result,
                        bool *may_win, starling_error *error);

#endif
