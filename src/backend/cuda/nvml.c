/* A card's memory as NVML reports it, which needs no context on the card. The few functions are
 * declared here, since only the driver's library is needed. */
#include "backend/cuda/driver.h"
#include "backend/gpu.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256 };

typedef struct NvmlMemory {
    unsigned long long total, free, used;
} NvmlMemory;

typedef struct NvmlProcess {
    unsigned id;
    unsigned long long used;
    unsigned instances[2];
} NvmlProcess;

static struct {
    int (*find)(const char *uuid, void **card);
    int (*memory)(void *card, NvmlMemory *memory);
    int (*processes)(void *card, unsigned *count, NvmlProcess *list);
} nvml;

static void load(void)
{
    const char *chosen = getenv("STARLING_CUDA_DRIVER");
    void *library = dlopen(chosen && *chosen ? chosen : "libnvidia-ml.so.1", RTLD_NOW);
    int (*start)(void) = NULL;
    *(void **)&start = library ? dlsym(library, "nvmlInit_v2") : NULL;
    if (!start || start() != 0)
        return;
    *(void **)&nvml.find = dlsym(library, "nvmlDeviceGetHandleByUUID");
    *(void **)&nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
    *(void **)&nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
}

/* Asks for the card with a name such as GPU-01234567-89ab-cdef-0123-456789abcdef. */
static void *find_by_uuid(const char *kind, const CUuuid *uuid)
{
    char text[48];
    int length = snprintf(text, sizeof text, "%s", kind);
    for (int i = 0; i < COUNT_OF(uuid->bytes); i++) {
        const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%02x",
                           starts_group ? "-" : "", (unsigned char)uuid->bytes[i]);
    }
    void *card = NULL;
    return nvml.find(text, &card) == 0 ? card : NULL;
}

/* NVML numbers the cards its own way, and a PCI address would give the whole GPU of a MIG instance.
 */
static void *find_card(const DeviceName *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_gpu(name))
        return NULL;
    pthread_once(&once, load);
    CUdevice handle = 0;
    CUuuid uuid;
    if (!nvml.find || DRIVER(DeviceGet, &handle, name->ordinal) ||
        DRIVER(DeviceGetUuid, &uuid, handle))
        return NULL;
    void *card = find_by_uuid("GPU", &uuid);
    return card ? card : find_by_uuid("MIG", &uuid);
}

int64_t gpu_spare_bytes(const DeviceName *name)
{
    void *card = find_card(name);
    NvmlMemory memory;
    return card && nvml.memory && !nvml.memory(card, &memory) ? (int64_t)memory.free : -1;
}

int64_t gpu_process_bytes(const DeviceName *name)
{
    void *card = find_card(name);
    NvmlProcess list[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    if (!card || !nvml.processes || nvml.processes(card, &count, list))
        return -1;
    for (unsigned i = 0; i < count; i++)
        if (list[i].id == (unsigned)getpid())
            return (int64_t)list[i].used;
    return -1;
}
