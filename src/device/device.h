/* What a backend provides: memory, copies and kernels. Everything above this table is the same
 * code for CPUs and GPUs. A device is used by one thread, which calls `enter` before each spell of
 * work. Copies and kernels run in the order given, and may still be running until `wait`. */
#ifndef STARLING_DEVICE_DEVICE_H
#define STARLING_DEVICE_DEVICE_H

#include "device/name.h"
#include "jit/compile.h"

typedef struct Device Device;

/* A compiled cost on a device. A backend extends it. */
typedef struct Code {
    Device *device;
    Layout layout;
    Tuning tuning;
} Code;

typedef enum MemoryKind {
    DEVICE_MEMORY,
    VISIBLE_MEMORY /* the device writes it, and the host reads it after `wait` */
} MemoryKind;

typedef enum RowKernel { ROWS_PREPARE, ROWS_SCAN, ROWS_MERGE, ROWS_CENSUS, ROW_KERNELS } RowKernel;

typedef struct ColumnLoad {
    const Dataset *dataset;
    int column;
    Precision precision;
    void *destination; /* device memory */
} ColumnLoad;

typedef struct Backend {
    void (*close)(Device *device);
    int (*enter)(Device *device, starling_error *error);
    int (*allocate)(Device *device, int64_t bytes, MemoryKind kind, void **memory,
                    starling_error *error);
    void (*release)(Device *device, void *memory, MemoryKind kind);
    /* In either direction. The host's side may be reused on return. */
    int (*copy)(Device *device, void *to, const void *from, int64_t bytes, starling_error *error);
    int (*wait)(Device *device, starling_error *error);
    int (*load_column)(Device *device, const ColumnLoad *load, starling_error *error);

    size_t code_size;
    int (*load_code)(Code *code, const Text *binary, starling_error *error);
    void (*unload_code)(Code *code); /* also after a failed load */
    /* These three choose the launch's shape themselves. */
    int (*run_rows)(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error);
    int (*evaluate)(Code *code, StarlingPointLaunch *launch, starling_error *error);
    int (*advance)(Code *code, StarlingSwarmLaunch *launch, starling_error *error);
} Backend;

struct Device {
    const Backend *backend;
    DeviceName name;
    Target target;
    char description[160];
    int64_t held_bytes, peak_bytes, uploaded_bytes;
};

int cpu_open(const DeviceName *name, Device **device, starling_error *error);
int cuda_open(const DeviceName *name, Device **device, starling_error *error);

static inline int device_open(const DeviceName *name, Device **device, starling_error *error)
{
    return (name->processor == PROCESSOR_GPU ? cuda_open : cpu_open)(name, device, error);
}

/* What the driver says of a card without a context on it. */
typedef struct Card {
    char model[96];
    Target target;
    int multiprocessors;
    int64_t total_bytes;
} Card;

/* Fails with the reason why CUDA is unavailable, if there is no card. */
int cuda_count(int *count, starling_error *error);
int cuda_describe(int ordinal, Card *card, starling_error *error);
int cuda_free_bytes(int ordinal, int64_t *bytes, starling_error *error);
bool cuda_can_reach(int ordinal, int peer);

#endif
