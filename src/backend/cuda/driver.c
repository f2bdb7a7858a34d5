#include "backend/cuda/driver.h"

#include "backend/gpu.h"
#include "base/hash.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

Driver driver;
atomic_bool driver_is_abandoned;

static int card_count;
static starling_error load_error;

static const char *advice_for(CUresult result)
{
    if (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_MISALIGNED_ADDRESS)
        return ". Does the cost index an array out of its bounds? Run the job under "
               "compute-sanitizer to find the line";
    if (result == CUDA_ERROR_LAUNCH_TIMEOUT)
        return ". The card drives a display, whose watchdog ends a kernel after a few seconds. "
               "Look "
               "for a loop that does not end, or use another device";
    return "";
}

int driver_check(CUresult result, const char *call, starling_error *error)
{
    if (result == CUDA_SUCCESS)
        return 0;
    if (driver_is_abandoned)
        return FAIL(error, STARLING_DEVICE_FAILED,
                    "a cost has hung or crashed on a GPU, so this process cannot use CUDA again");
    const char *reason = NULL;
    driver.GetErrorString(result, &reason);
    const bool is_lack =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_DEVICE_UNAVAILABLE;
    return FAIL(error, is_lack ? STARLING_NO_RESOURCE : STARLING_DEVICE_FAILED,
                "%s (error %d in %s)%s", reason ? reason : "the driver gave no reason", (int)result,
                call, advice_for(result));
}

static int unavailable(starling_error *error, const char *reason, const char *detail)
{
    return FAIL(error, STARLING_NO_RESOURCE, "CUDA is unavailable: %s%s", reason, detail);
}

static int load(starling_error *error)
{
    const char *chosen = getenv("STARLING_CUDA_DRIVER");
    void *library = dlopen(chosen && *chosen ? chosen : "libcuda.so.1", RTLD_NOW);
    if (!library)
        return unavailable(error, "the NVIDIA driver was not found: ", dlerror());
    PFN_cuGetProcAddress_v12000 find = NULL;
    *(void **)&find = dlsym(library, "cuGetProcAddress_v2");
    if (!find)
        return unavailable(error, "the NVIDIA driver is older than CUDA 12", "");

        /* A function that is missing gives success and NULL. */
#define FIND(name, version) find("cu" #name, (void **)&driver.name, version, 0, NULL);
#define REQUIRE(name, version)                                                                     \
    if (!driver.name)                                                                              \
        return unavailable(error, "the driver is a stub, or lacks ", "cu" #name);
    DRIVER_FUNCTIONS(FIND)
    SLICE_FUNCTIONS(FIND)
    DRIVER_FUNCTIONS(REQUIRE)

    starling_error cause;
    if (CUDA(&cause, Init, 0) || CUDA(&cause, DriverGetVersion, &driver.version) ||
        CUDA(&cause, DeviceGetCount, &card_count))
        return unavailable(error, cause.message, "");
    return card_count ? 0 : unavailable(error, "the driver sees no GPU", "");
}

static void load_once(void)
{
    load(&load_error);
}

int gpu_count(int *count, starling_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    *count = load_error.status ? 0 : card_count;
    if (load_error.status)
        *error = load_error;
    return load_error.status;
}

void gpu_abandon(void)
{
    driver_is_abandoned = true;
}

int gpu_describe(int ordinal, Card *card, starling_error *error)
{
    int count = 0, major = 0, minor = 0, mode = 0;
    TRY(gpu_count(&count, error));
    if (ordinal >= count)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "there is no such GPU; the last one is cuda:%d (see `starling devices`)",
                    count - 1);
    CUdevice handle = 0;
    size_t total = 0;
    TRY(CUDA(error, DeviceGet, &handle, ordinal));
    TRY(CUDA(error, DeviceGetName, card->model, (int)sizeof card->model, handle));
    TRY(CUDA(error, DeviceTotalMem, &total, handle));
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {
        {&card->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&card->threads_each, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&card->block_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&card->shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&card->has_watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
        {&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
        {&card->can_cooperate, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH}};
    for (int i = 0; i < COUNT_OF(wanted); i++)
        TRY(CUDA(error, DeviceGetAttribute, wanted[i].value, wanted[i].attribute, handle));
    card->block_shared_bytes = (int)larger(card->block_shared_bytes, USUAL_SHARED_BYTES);
    const char *watchdog = getenv("STARLING_WATCHDOG");
    card->has_watchdog |= watchdog && strcmp(watchdog, "1") == 0;
    card->is_prohibited = mode == CU_COMPUTEMODE_PROHIBITED;
    /* The MIG instances of a GPU share its PCI address, but each has its own UUID. */
    struct {
        char machine[256];
        CUuuid uuid;
    } place = {0};
    gethostname(place.machine, sizeof place.machine - 1);
    TRY(CUDA(error, DeviceGetUuid, &place.uuid, handle));
    card->identity = hash_bytes(0, &place, sizeof place);
    card->total_bytes = (int64_t)total;
    card->target = (Target){PROCESSOR_GPU, 10 * major + minor, driver.version / 1000};
    return 0;
}

int gpu_free_bytes(const DeviceName *name, int64_t *bytes, starling_error *error)
{
    if ((*bytes = gpu_spare_bytes(name)) >= 0)
        return 0;
    CUdevice handle = 0;
    CUcontext context = NULL, previous = NULL;
    size_t available = 0, total = 0;
    TRY(CUDA(error, DeviceGet, &handle, name->ordinal));
    TRY(CUDA(error, CtxGetCurrent, &previous));
    TRY(CUDA(error, DevicePrimaryCtxRetain, &context, handle));
    int status = CUDA(error, CtxSetCurrent, context);
    if (!status)
        status = CUDA(error, MemGetInfo, &available, &total);
    DRIVER(CtxSetCurrent, previous);
    DRIVER(DevicePrimaryCtxRelease, handle);
    *bytes = (int64_t)available;
    return status;
}

bool gpu_can_reach(int ordinal, int peer)
{
    CUdevice from = 0, to = 0;
    int can = 0;
    return !DRIVER(DeviceGet, &from, ordinal) && !DRIVER(DeviceGet, &to, peer) &&
           !DRIVER(DeviceCanAccessPeer, &can, from, to) && can;
}
