/* The driver's functions. Work is done when the call that starts it returns, but a stream stays
 * busy for the time that its kernels have spent. */
#include "double.h"

#include "backend/cuda/driver.h"
#include "base/clock.h"
#include "base/number.h"
#include "compile/compile.h"

#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CARDS = 8, MULTIPROCESSORS = 8, SLICE_GROUP = 2 };

typedef struct CUctx_st {
    atomic_llong held_bytes, users;
    atomic_bool reaches_peer, has_timed_out;
    _Atomic double busy_until;
} Context;

static Context contexts[MOST_CARDS];
static _Thread_local Context *current;
static atomic_llong launches, held;

static long long setting(const char *name, long long otherwise)
{
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 10) : otherwise;
}

static int architecture(long card)
{
    char *list = getenv("DOUBLE_ARCHITECTURES");
    long value = 90;
    for (; list && *list && card >= 0; card--, list += *list == ',')
        value = strtol(list, &list, 10);
    return (int)value;
}

static int block_shared_bytes(long card)
{
    const int own = architecture(card);
    return (own < 70 ? 48 : own == 75 ? 64 : own == 90 ? 227 : 99) << 10;
}

static long long card_bytes(void)
{
    return setting("DOUBLE_MEMORY", 1 << 30);
}

static long long process_bytes(const Context *card)
{
    return card->users ? setting("DOUBLE_CONTEXT", 32 << 20) + card->held_bytes : 0;
}

static long long free_bytes(const Context *card)
{
    const char *path = getenv("DOUBLE_OTHERS");
    FILE *file = path ? fopen(path, "re") : NULL;
    char line[64] = "0";
    for (const Context *other = contexts; file && other <= card; other++)
        if (!fgets(line, sizeof line, file))
            line[0] = 0;
    if (file)
        fclose(file);
    return card_bytes() - strtoll(line, NULL, 10) - process_bytes(card);
}

/* The count starts again when the setting changes. */
static bool is_to_fail(void)
{
    static atomic_llong calls, counted_for;
    const long long wanted = setting("DOUBLE_FAIL_CALL", 0);
    if (atomic_exchange(&counted_for, wanted) != wanted)
        calls = 0;
    return ++calls == wanted;
}

#define MAY_FAIL()                                                                                 \
    if (is_to_fail())                                                                              \
    return fprintf(stderr, "injected in %s\n", __func__),                                          \
           (CUresult)setting("DOUBLE_FAIL_WITH", CUDA_ERROR_UNKNOWN)

static bool has_hung(void)
{
    return launches > setting("DOUBLE_HANG_AFTER", INT64_MAX);
}

/* What the real driver would do. */
static void wait_for_kernels(void)
{
    while (has_hung())
        pause();
}

__attribute__((destructor)) static void report_leaks(void)
{
    wait_for_kernels();
    if (held)
        fprintf(stderr, "double: %lld resources were never given back\n", (long long)held);
}

static void *pointer_of(CUdeviceptr address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): the driver's own convention */
}

/* Each is defined with the driver's signature, which the table at the end checks. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
#define GIVE(name, parameters, ...)                                                                \
    static CUresult name parameters                                                                \
    {                                                                                              \
        MAY_FAIL();                                                                                \
        __VA_ARGS__;                                                                               \
        return CUDA_SUCCESS;                                                                       \
    }

/* These take effect even if they fail, since their callers have no other way. */
#define TAKE(name, parameters, ...)                                                                \
    static CUresult name parameters                                                                \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        MAY_FAIL();                                                                                \
        return CUDA_SUCCESS;                                                                       \
    }

GIVE(Init, (unsigned flags), (void)0)
GIVE(DriverGetVersion, (int *version), *version = (int)setting("DOUBLE_DRIVER", 13000))
GIVE(DeviceGet, (CUdevice * device, int ordinal), *device = ordinal)
GIVE(DeviceGetCount, (int *count), *count = (int)setting("DOUBLE_CARDS", 2))
GIVE(DeviceGetName, (char *name, int size, CUdevice device), snprintf(name, size, "Double"))
GIVE(DeviceTotalMem, (size_t * bytes, CUdevice device), *bytes = card_bytes())
GIVE(DeviceCanAccessPeer, (int *can, CUdevice from, CUdevice to),
     *can = from > to && !setting("DOUBLE_MIG", 0))
TAKE(DevicePrimaryCtxRelease, (CUdevice device), held--; contexts[device].users--)
GIVE(DeviceGetUuid, (CUuuid * uuid, CUdevice device), memset(uuid, 0xAB, sizeof *uuid);
     uuid->bytes[15] = (char)(setting("DOUBLE_FIRST_UUID", 0) + device))
GIVE(EventCreate, (CUevent * event, unsigned flags), held++; *event = (CUevent)current)
TAKE(EventDestroy, (CUevent event), held--)
GIVE(EventRecord, (CUevent event, CUstream stream), (void)0)
GIVE(StreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), (void)0)
TAKE(CtxDisablePeerAccess, (CUcontext peer), held--; current->reaches_peer = false)
TAKE(CtxSetCurrent, (CUcontext context), current = context)
GIVE(CtxGetCurrent, (CUcontext * context), *context = current)
GIVE(MemGetInfo, (size_t * left, size_t *all), *all = card_bytes(); *left = free_bytes(current))
TAKE(MemFree, (CUdeviceptr at), wait_for_kernels(); held--;
     current->held_bytes -= (long long)double_release(pointer_of(at)))
GIVE(MemHostAlloc, (void **at, size_t bytes, unsigned flags), held++; *at = double_allocate(bytes))
TAKE(MemFreeHost, (void *at), wait_for_kernels(); held--; double_release(at))
GIVE(MemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),
     memcpy(pointer_of(to), pointer_of(from), bytes))
GIVE(MemsetD8Async, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream),
     memset(pointer_of(to), value, bytes))
GIVE(StreamCreate, (CUstream * stream, unsigned flags), held++; *stream = (CUstream)current)
TAKE(StreamDestroy, (CUstream stream), held--)
TAKE(ModuleUnload, (CUmodule module), wait_for_kernels(); held--; dlclose(module))
GIVE(FuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction kernel),
     *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 64 : 0)
GIVE(FuncSetAttribute, (CUfunction kernel, CUfunction_attribute attribute, int value), (void)0)

#if CUDA_VERSION >= 12040
GIVE(DeviceGetDevResource, (CUdevice device, CUdevResource *all, CUdevResourceType type),
     all->sm.smCount = MULTIPROCESSORS)
GIVE(DevSmResourceSplitByCount,
     (CUdevResource * groups, unsigned *count, const CUdevResource *all, CUdevResource *rest,
      unsigned flags, unsigned least),
     groups->sm.smCount = SLICE_GROUP, *count = MULTIPROCESSORS / SLICE_GROUP)
GIVE(DevResourceGenerateDesc, (CUdevResourceDesc * made, CUdevResource *groups, unsigned count),
     *made = (CUdevResourceDesc)groups)
GIVE(GreenCtxCreate, (CUgreenCtx * slice, CUdevResourceDesc made, CUdevice device, unsigned flags),
     held++;
     *slice = (CUgreenCtx)&contexts[device])
TAKE(GreenCtxDestroy, (CUgreenCtx slice), held--)
GIVE(CtxFromGreenCtx, (CUcontext * context, CUgreenCtx slice), *context = (CUcontext)slice)
#endif

static CUresult GetErrorString(CUresult result, const char **text)
{
    *text = "a fault of the double";
    return CUDA_SUCCESS;
}

static CUresult DeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    MAY_FAIL();
    const int own = architecture(device);
    const struct {
        CUdevice_attribute attribute;
        int value;
    } all[] = {
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, MULTIPROCESSORS},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, own == 75 ? 1024 : 2048},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, own / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, own % 10},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
         own < 70 ? 0 : block_shared_bytes(device)},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, block_shared_bytes(device)},
        {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
        {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, setting("DOUBLE_WATCHDOG", 0) > 0},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
         device == setting("DOUBLE_PROHIBITED", -1) ? CU_COMPUTEMODE_PROHIBITED : 0}};
    for (int i = 0; i < COUNT_OF(all); i++) {
        *value = all[i].value;
        if (all[i].attribute == attribute)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    MAY_FAIL();
    if (device == setting("DOUBLE_BUSY", -1))
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    contexts[device].users++;
    if (free_bytes(&contexts[device]) < 0) {
        contexts[device].users--;
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    held++;
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

static CUresult MemAlloc(CUdeviceptr *address, size_t bytes)
{
    MAY_FAIL();
    if ((long long)bytes > free_bytes(current))
        return CUDA_ERROR_OUT_OF_MEMORY;
    held++;
    current->held_bytes += (long long)bytes;
    if (process_bytes(current) > setting("DOUBLE_CAP", INT64_MAX))
        fprintf(stderr, "double: the process holds %lld bytes, which is over the cap\n",
                process_bytes(current));
    *address = (CUdeviceptr)double_allocate(bytes);
    return CUDA_SUCCESS;
}

static CUresult StreamSynchronize(CUstream stream)
{
    MAY_FAIL();
    wait_for_kernels();
    if (stream && (Context *)stream != current)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (current && current->has_timed_out)
        return CUDA_ERROR_LAUNCH_TIMEOUT;
    return launches > setting("DOUBLE_FAIL_AFTER", INT64_MAX) ? CUDA_ERROR_ILLEGAL_ADDRESS
                                                              : CUDA_SUCCESS;
}

static CUresult CtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    MAY_FAIL();
    if (peer >= current || setting("DOUBLE_NO_PEERS", 0))
        return CUDA_ERROR_TOO_MANY_PEERS;
    if (atomic_exchange(&current->reaches_peer, true))
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    held++;
    return CUDA_SUCCESS;
}

static void damage(unsigned char *bytes, size_t count, const char *how)
{
    unsigned char first[8];
    if (strcmp(how, "zeros") == 0)
        memset(bytes, 0, count);
    if (strcmp(how, "last") == 0)
        bytes[count - 1] ^= 1;
    if (strcmp(how, "swapped") == 0) {
        memcpy(first, bytes, sizeof first);
        memcpy(bytes, bytes + sizeof first, sizeof first);
        memcpy(bytes + sizeof first, first, sizeof first);
    }
}

static CUresult MemcpyPeerAsync(CUdeviceptr to, CUcontext own, CUdeviceptr from, CUcontext peer,
                                size_t bytes, CUstream stream)
{
    static atomic_llong copies;
    const char *how = getenv("DOUBLE_BAD_COPY");
    how = how && ++copies > setting("DOUBLE_GOOD_COPIES", 0) ? how : "";
    if (own != current)
        return CUDA_ERROR_INVALID_CONTEXT;
    const CUresult result = MemcpyAsync(to, from, strcmp(how, "nothing") == 0 ? 0 : bytes, stream);
    damage(pointer_of(to), bytes, how);
    return result;
}

static CUresult StreamQuery(CUstream stream)
{
    return has_hung() || (current && clock_seconds() < current->busy_until)
               ? CUDA_ERROR_NOT_READY
               : StreamSynchronize(stream);
}

static CUresult ModuleLoadData(CUmodule *module, const void *image)
{
    MAY_FAIL();
    starling_error error;
    Text library = {.data = (char *)image + sizeof(size_t), .length = *(const size_t *)image};
    if (system_compiler_load(&library, (void **)module, &error))
        return CUDA_ERROR_INVALID_IMAGE;
    held++;
    return CUDA_SUCCESS;
}

static CUresult ModuleGetFunction(CUfunction *kernel, CUmodule module, const char *name)
{
    MAY_FAIL();
    char entry[64];
    snprintf(entry, sizeof entry, "double_%s", name);
    *kernel = dlsym(module, entry);
    return *kernel ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static CUresult ModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module,
                                const char *name)
{
    MAY_FAIL();
    *address = (CUdeviceptr)dlsym(module, name);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static CUresult launch(CUfunction kernel, DoubleIndex blocks, unsigned threads, unsigned shared,
                       CUstream stream, void **arguments, int cooperative)
{
    MAY_FAIL();
    if (!blocks.x || !blocks.y || !threads || (Context *)stream != current ||
        (int)shared > block_shared_bytes(current - contexts))
        return CUDA_ERROR_INVALID_VALUE;
    launches++;
    if (has_hung())
        return CUDA_SUCCESS;
    DoubleKernel entry = NULL;
    *(void **)&entry = kernel;
    const long long spent = double_launch(entry, arguments, blocks, threads, shared, cooperative);
    if (spent > setting("DOUBLE_WATCHDOG", INT64_MAX))
        current->has_timed_out = true;
    else if (spent)
        current->busy_until = fmax(current->busy_until, clock_seconds()) + 1e-6 * (double)spent;
    return CUDA_SUCCESS;
}

static CUresult LaunchKernel(CUfunction kernel, unsigned blocks, unsigned blocks_y,
                             unsigned blocks_z, unsigned threads, unsigned threads_y,
                             unsigned threads_z, unsigned shared, CUstream stream, void **arguments,
                             void **extra)
{
    return launch(kernel, (DoubleIndex){blocks, blocks_y}, threads, shared, stream, arguments, 0);
}

static CUresult LaunchCooperativeKernel(CUfunction kernel, unsigned blocks, unsigned blocks_y,
                                        unsigned blocks_z, unsigned threads, unsigned threads_y,
                                        unsigned threads_z, unsigned shared, CUstream stream,
                                        void **arguments)
{
    return launch(kernel, (DoubleIndex){blocks, blocks_y}, threads, shared, stream, arguments, 1);
}

int nvmlInit_v2(void)
{
    return (int)setting("DOUBLE_NO_NVML", 0);
}

int nvmlDeviceGetHandleByUUID(const char *uuid, Context **card)
{
    enum { NOT_FOUND = 6 };
    for (int i = 0; i < MOST_CARDS; i++) {
        char own[64];
        snprintf(own, sizeof own, "%s-abababab-abab-abab-abab-ababababab%02llx",
                 setting("DOUBLE_MIG", 0) ? "MIG" : "GPU", setting("DOUBLE_FIRST_UUID", 0) + i);
        *card = &contexts[i];
        if (strcmp(uuid, own) == 0)
            return 0;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetMemoryInfo(const Context *card, long long *total_and_free)
{
    total_and_free[0] = card_bytes();
    total_and_free[1] = free_bytes(card);
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Context *card, unsigned *count,
                                            long long *id_and_bytes)
{
    *count = card->users > 0;
    id_and_bytes[0] = getpid();
    id_and_bytes[1] = process_bytes(card);
    return 0;
}

CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *symbolStatus)
{
#define LIST(name, version) .name = (name),
    static const Driver ALL = {DRIVER_FUNCTIONS(LIST) SLICE_FUNCTIONS(LIST)};
#define OFFER(offered, since)                                                                      \
    if (strcmp(symbol, "cu" #offered) == 0 && cudaVersion == (since))                              \
        memcpy(pfn, &ALL.offered, sizeof *pfn);
    *pfn = NULL;
    DRIVER_FUNCTIONS(OFFER)
    SLICE_FUNCTIONS(OFFER)
    return CUDA_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
