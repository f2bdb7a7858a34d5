/* The CPU backend's own types. Its memory is the host's, and its work is done on return. */
#ifndef STARLING_BACKEND_CPU_DEVICE_H
#define STARLING_BACKEND_CPU_DEVICE_H

#include "backend/device.h"
#include "base/team.h"

typedef struct CpuDevice {
    Device device;
    Team *helpers; /* besides the device's own thread */
    int threads;
} CpuDevice;

/* Works on particles first to last - 1 at one place: a chunk, or for StarlingBandSums a band. */
typedef void (*CpuRowKernel)(const StarlingRowLaunch *launch, int place, int first, int last,
                             void *scratch);

typedef struct CpuCode {
    Code code;
    void *library;
    CpuRowKernel row_kernels[ROW_KERNELS];
    void (*evaluate)(const void *points, int count, double *costs);
    void (*constrain)(const StarlingConstraintLaunch *launch);
    void (*differentiate)(const StarlingAdjointLaunch *launch, int point);
    StarlingGroupFunctions group_functions;
    char *scratch; /* `scratch_bytes` for each thread */
    int64_t scratch_bytes;
    /* What a unit of each kernel's work took last time, which decides how many threads it gets. */
    double row_seconds[ROW_KERNELS], each_seconds[EACH_STEPS], point_seconds, adjoint_seconds;
    double pso_seconds[PSO_STAGES];
} CpuCode;

typedef void (*RangeFunction)(void *context, int64_t first, int64_t last, int thread);

/* Covers units 0 to units - 1 with ranges that start at multiples of `grain`, on as many threads as
 * pay. `*unit_seconds` is the time of a unit in the previous call, or 0, and is updated. */
void cpu_parallel_for(CpuCode *code, double *unit_seconds, int64_t units, int64_t grain,
                      RangeFunction range, void *context);

/* Backend's functions of the same names. */
int cpu_run_rows(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error);
int cpu_evaluate(Code *code, StarlingPointLaunch *launch, starling_error *error);
int cpu_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error);
int cpu_constrain(Code *code, StarlingConstraintLaunch *launch, starling_error *error);
int cpu_differentiate(Code *code, StarlingAdjointLaunch *launch, starling_error *error);
int cpu_run_each(Code *code, EachStep step, EachLaunch *launch, starling_error *error);
int cpu_run_pso(Code *code, PsoStage stage, PsoLaunch *launch, starling_error *error);

/* The best particle that a thread has seen in an iteration. cpu_advance keeps it in `scratch`. */
typedef struct ThreadBest {
    double best;
    int64_t particle, nonfinite;
} ThreadBest;

#endif
