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

typedef void (*CpuRowKernel)(const StarlingRowLaunch *launch, int place, int first, int last,
                             void *scratch);

/* How long a unit of some work took last time, which decides how many threads it is worth. */
typedef struct Pace {
    double unit_seconds;
} Pace;

typedef struct CpuCode {
    Code code;
    void *library;
    CpuRowKernel row_kernels[ROW_KERNELS];
    void (*evaluate)(const void *points, int count, double *costs);
    void (*constrain)(const StarlingConstraintLaunch *launch);
    char *scratch; /* a part for each thread */
    int64_t scratch_bytes;
    Pace row_paces[ROW_KERNELS], point_pace;
} CpuCode;

typedef void (*CpuRange)(void *context, int64_t first, int64_t last, int thread);

/* Covers units 0 to units - 1 with ranges, on as many threads as pay. Ranges start at multiples of
 * `grain`. */
void cpu_spread(CpuCode *code, Pace *pace, int64_t units, int64_t grain, CpuRange range,
                void *context);

int cpu_run_rows(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error);
int cpu_evaluate(Code *code, StarlingPointLaunch *launch, starling_error *error);
int cpu_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error);

/* The start of a thread's scratch in cpu_advance. */
typedef struct CpuTally {
    double best;
    int64_t particle, nonfinite;
} CpuTally;

#endif
