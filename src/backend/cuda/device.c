/* The CUDA backend: opening, memory and waiting. */
#include "backend/cuda/device.h"

#include "base/clock.h"
#include "base/spin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double SPIN_SECONDS = 10e-3, NAP_SHARE = 1.0 / 4096, LONGEST_NAP_SECONDS = 5e-3;

static void close_device(Device *device)
{
    CudaDevice *cuda = (CudaDevice *)device;
    cuda_close_side_stream(cuda);
    if (cuda->stream)
        DRIVER(StreamDestroy, cuda->stream);
    DRIVER(CtxSetCurrent, NULL);
    cuda_close_slice(cuda);
    if (cuda->primary)
        DRIVER(DevicePrimaryCtxRelease, cuda->handle);
    guard_release_signals();
    free(cuda);
}

static int enter(Device *device, starling_error *error)
{
    return CUDA(error, CtxSetCurrent, ((CudaDevice *)device)->context);
}

static int allocate(Device *device, int64_t bytes, MemoryKind kind, void **memory,
                    starling_error *error)
{
    if (kind == VISIBLE_MEMORY)
        return CUDA(error, MemHostAlloc, memory, (size_t)bytes,
                    CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    union {
        CUdeviceptr address;
        void *pointer;
    } allocated = {0};
    int status = CUDA(error, MemAlloc, &allocated.address, (size_t)bytes);
    *memory = allocated.pointer;
    size_t available = 0, total = 0;
    if (status == STARLING_NO_RESOURCE && DRIVER(MemGetInfo, &available, &total) == CUDA_SUCCESS)
        error_set(error, status, "out of memory: %s more is needed beside %s, and %s of %s is free",
                  number_bytes(bytes).text, number_bytes(device->held_bytes).text,
                  number_bytes((int64_t)available).text, number_bytes((int64_t)total).text);
    return status;
}

static void release(Device *device, void *memory, MemoryKind kind)
{
    (void)device;
    if (kind == VISIBLE_MEMORY)
        DRIVER(MemFreeHost, memory);
    else
        DRIVER(MemFree, (CUdeviceptr)memory);
}

/* The driver is done with pageable memory on return. */
static int copy(Device *device, void *to, const void *from, int64_t bytes, starling_error *error)
{
    return CUDA(error, MemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, (size_t)bytes,
                ((CudaDevice *)device)->stream);
}

static int clear(Device *device, void *memory, int64_t bytes, starling_error *error)
{
    return CUDA(error, MemsetD8Async, (CUdeviceptr)memory, 0, (size_t)bytes,
                ((CudaDevice *)device)->stream);
}

/* The driver's own wait spins a core for as long as the kernel runs. After a short spin this one
 * naps for a small share of the time so far, which bounds the delay that it adds. */
static int wait(Device *device, starling_error *error)
{
    double start = clock_seconds();
    CUresult result;
    while ((result = DRIVER(StreamQuery, ((CudaDevice *)device)->stream)) == CUDA_ERROR_NOT_READY) {
        if (device->guard.lateness) {
            device->guard.fault = GUARD_WAKE;
            return guard_status(&device->guard, error);
        }
        double waited = clock_seconds() - start;
        double nap = fmin(waited * NAP_SHARE, LONGEST_NAP_SECONDS);
        if (!spin_once(start + SPIN_SECONDS))
            nanosleep(&(struct timespec){.tv_nsec = 1 + (long)(1e9 * nap)}, NULL);
    }
    TimedPiece *piece = &((CudaDevice *)device)->piece;
    if (piece->limit)
        launch_limit_update(piece->limit, piece->work, clock_seconds() - piece->start);
    piece->limit = NULL;
    return driver_check(result, "a kernel or copy", error);
}

static const Backend CUDA_BACKEND = {.close = close_device,
                                     .enter = enter,
                                     .allocate = allocate,
                                     .release = release,
                                     .copy = copy,
                                     .clear = clear,
                                     .wait = wait,
                                     .load_column = cuda_load_column,
                                     .fill_buffer = cuda_fill_buffer,
                                     .free_buffer = cuda_free_buffer,
                                     .fetch_meanwhile = cuda_fetch_meanwhile,
                                     .copy_from_peer = cuda_copy_from_peer,
                                     .checksum = cuda_checksum,
                                     .code_size = sizeof(CudaCode),
                                     .load_code = cuda_load_code,
                                     .unload_code = cuda_unload_code,
                                     .find_variable = cuda_find_variable,
                                     .run_rows = cuda_run_rows,
                                     .evaluate = cuda_evaluate,
                                     .advance = cuda_advance,
                                     .constrain = cuda_constrain,
                                     .differentiate = cuda_differentiate,
                                     .run_each = cuda_run_each,
                                     .run_pso = cuda_run_pso,
                                     .run_islands = cuda_run_islands,
                                     .run_kernel = cuda_run_kernel};

static int start(CudaDevice *cuda, starling_error *error)
{
    Device *device = &cuda->device;
    TRY(CUDA(error, DeviceGet, &cuda->handle, device->name.ordinal));

    TRY(CUDA(error, DevicePrimaryCtxRetain, &cuda->primary, cuda->handle));
    cuda->context = cuda->primary;
    TRY(enter(device, error));
    if (device->name.size)
        TRY(cuda_open_slice(cuda, error));
    TRY(enter(device, error));
    snprintf(device->description, sizeof device->description, "%s, %d multiprocessors",
             cuda->card.model, cuda->card.multiprocessors);
    return CUDA(error, StreamCreate, &cuda->stream, CU_STREAM_NON_BLOCKING);
}

int gpu_open(const DeviceName *name, Device **device, starling_error *error)
{
    Card card;
    TRY(gpu_describe(name->ordinal, &card, error));
    CudaDevice *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return NO_MEMORY(error);
    cuda->device = (Device){&CUDA_BACKEND, .name = *name};
    cuda->card = card;
    guard_hold_signals();
    if (start(cuda, error)) {
        close_device(&cuda->device);
        return error->status = STARLING_NO_RESOURCE;
    }
    cuda->device.stream = cuda->stream;
    *device = &cuda->device;
    return 0;
}
