/* The CUDA driver, loaded at run time so that one binary serves machines with and without it. */
#ifndef STARLING_BACKEND_CUDA_DRIVER_H
#define STARLING_BACKEND_CUDA_DRIVER_H

#include "base/error.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <stdatomic.h>

/* Each function is asked for in the version whose signature is used here. */
/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(Init, 2000) X(DriverGetVersion, 2020) X(GetErrorString, 6000) X(DeviceGet, 2000)             \
    X(DeviceGetCount, 2000) X(DeviceGetName, 2000) X(DeviceGetAttribute, 2000)                     \
    X(DeviceTotalMem, 3020) X(DeviceCanAccessPeer, 4000) X(DevicePrimaryCtxRetain, 7000)           \
    X(DevicePrimaryCtxRelease, 11000) X(CtxSetCurrent, 4000) X(CtxGetCurrent, 4000)                \
    X(MemGetInfo, 3020) X(MemAlloc, 3020) X(MemFree, 3020) X(MemHostAlloc, 2020)                   \
    X(MemFreeHost, 2000) X(MemcpyAsync, 4000) X(MemsetD8Async, 3020) X(StreamCreate, 2000)         \
    X(StreamDestroy, 4000) X(StreamQuery, 2000) X(StreamSynchronize, 2000)                         \
    X(ModuleLoadData, 2000) X(ModuleUnload, 2000) X(ModuleGetFunction, 2000)                       \
    X(FuncGetAttribute, 2020) X(FuncSetAttribute, 9000) X(LaunchKernel, 4000)                      \
    X(LaunchCooperativeKernel, 9000) X(EventCreate, 2000) X(EventDestroy, 4000)                    \
    X(EventRecord, 2000) X(StreamWaitEvent, 3020) X(CtxEnablePeerAccess, 4000)                     \
    X(CtxDisablePeerAccess, 4000) X(MemcpyPeerAsync, 4000) X(DeviceGetUuid, 11040)                \
    X(ModuleGetGlobal, 3020)

/* Slices need these. They are NULL in a driver older than 12.4. */
#if CUDA_VERSION >= 12040
#define SLICE_FUNCTIONS(X)                                                                         \
    X(DeviceGetDevResource, 12040) X(DevSmResourceSplitByCount, 12040)                             \
    X(DevResourceGenerateDesc, 12040) X(GreenCtxCreate, 12040) X(GreenCtxDestroy, 12040)           \
    X(CtxFromGreenCtx, 12040)
#else
#define SLICE_FUNCTIONS(X)
#endif
/* clang-format on */

typedef struct Driver {
#define DECLARE_FUNCTION(name, version) PFN_cu##name##_v##version name;
    DRIVER_FUNCTIONS(DECLARE_FUNCTION)
    SLICE_FUNCTIONS(DECLARE_FUNCTION)
    int version; /* such as 13000 */
} Driver;

/* Usable once gpu_count has succeeded. */
extern Driver driver;

/* Turns a result into a status and a message. */
int driver_check(CUresult result, const char *call, starling_error *error);

/* Set by gpu_abandon. DRIVER then calls nothing. CUDA also turns the result into a status. */
extern atomic_bool driver_is_abandoned;

#define DRIVER(name, ...)                                                                          \
    (driver_is_abandoned ? CUDA_ERROR_DEINITIALIZED : driver.name(__VA_ARGS__))
#define CUDA(error, name, ...) driver_check(DRIVER(name, __VA_ARGS__), "cu" #name, error)

#endif
