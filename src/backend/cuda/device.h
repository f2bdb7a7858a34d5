/* The CUDA backend's own types. */
#ifndef STARLING_BACKEND_CUDA_DEVICE_H
#define STARLING_BACKEND_CUDA_DEVICE_H

#include "backend/cuda/driver.h"
#include "backend/cuda/launch_shape.h"
#include "backend/cuda/watchdog.h"

typedef struct CudaDevice {
    Device device;
    CUdevice handle;
    CUcontext primary, context;   /* the same, unless the device is a slice */
    void *slice;                  /* a CUgreenCtx, or NULL */
    CUstream stream, side_stream; /* the second copies while kernels run */
    CUevent filled[2], freed[2];  /* by buffer of streamed rows */
    Card card;                    /* with the multiprocessors of the slice, if it is one */
    TimedPiece piece;             /* the next wait ends it */
} CudaDevice;

typedef enum SwarmKernel {
    SWARM_EVALUATE,
    SWARM_STEP,
    SWARM_UPDATE_LEADER,
    SWARM_PERSIST,
    SWARM_KERNELS
} SwarmKernel;

typedef struct Kernel {
    CUfunction function;
    int most_shared_bytes; /* that a launch may ask for */
    LaunchLimit limit;     /* on a card with a watchdog */
} Kernel;

typedef struct CudaCode {
    Code code;
    CUmodule module;
    Kernel row_kernels[ROW_KERNELS], swarm_kernels[SWARM_KERNELS], own_kernel, constraint_kernel,
        adjoint_kernel, each_kernels[EACH_STEPS], pso_kernels[PSO_STAGES],
        island_kernels[ISLAND_KINDS];
    int scan_registers;
} CudaCode;

/* Gives the device a context of its own on `name.size` multiprocessors, and updates `card`. */
int cuda_open_slice(CudaDevice *cuda, starling_error *error);
/* Destroys that context, if there is one. */
void cuda_close_slice(CudaDevice *cuda);

/* Destroys the side stream and its events, if they have been used. */
void cuda_close_side_stream(CudaDevice *cuda);

/* Backend's functions of the same names. */
int cuda_load_column(Device *device, const ColumnLoad *load, starling_error *error);

int cuda_fill_buffer(Device *device, int buffer, const Transfer *transfers, int count,
                     starling_error *error);
int cuda_free_buffer(Device *device, int buffer, starling_error *error);

int cuda_fetch_meanwhile(Device *device, void *to, const void *from, int64_t bytes,
                         starling_error *error);
int cuda_copy_from_peer(Device *device, const Device *peer, Transfer transfer, bool *copied,
                        starling_error *error);

int cuda_checksum(Code *code, const void *memory, int64_t bytes, uint64_t *sum,
                  starling_error *error);

int cuda_load_code(Code *code, const Text *binary, starling_error *error);
void cuda_unload_code(Code *code);
int cuda_find_variable(Code *code, const char *name, void **address, starling_error *error);
int cuda_run_rows(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error);
int cuda_evaluate(Code *code, StarlingPointLaunch *launch, starling_error *error);
int cuda_run_kernel(Code *code, const Custom *shape, StarlingKernelLaunch *launch,
                    starling_error *error);
int cuda_constrain(Code *code, StarlingConstraintLaunch *launch, starling_error *error);
int cuda_differentiate(Code *code, StarlingAdjointLaunch *launch, starling_error *error);
int cuda_run_each(Code *code, EachStep step, EachLaunch *launch, starling_error *error);
int cuda_run_pso(Code *code, PsoStage stage, PsoLaunch *launch, starling_error *error);
int cuda_run_islands(Code *code, IslandKind kind, IslandLaunch *launch, starling_error *error);
int cuda_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error);

#endif
