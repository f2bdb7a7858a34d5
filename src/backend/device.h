/* What a backend provides: memory, copies and kernels. Everything above this table is the same
 * code for CPUs and GPUs. A device is used by one thread, which calls `enter` before each spell of
 * work. Copies and kernels run in the order given, and may still be running until `wait`. */
#ifndef STARLING_BACKEND_DEVICE_H
#define STARLING_BACKEND_DEVICE_H

#include "backend/guard.h"
#include "backend/name.h"
#include "compile/compile.h"

typedef struct Device Device;

/* A compiled cost on a device. A backend extends it. */
typedef struct Code {
    Device *device;
    Layout layout;
    Tuning tuning;
    const void *image; /* an address within it, if it is in this process's memory */
} Code;

typedef enum MemoryKind {
    DEVICE_MEMORY,
    VISIBLE_MEMORY, /* on the host, and within reach of the device's kernels and copies */
    HOST_MEMORY
} MemoryKind;

typedef enum RowKernel {
    ROWS_PREPARE,
    ROWS_SCAN,
    ROWS_MERGE,
    ROWS_RECOUNT,
    ROWS_COUNT_SELECTED,
    ROWS_GATHER,
    ROWS_GENERATE,
    ROWS_JACOBIAN,
    ROW_KERNELS
} RowKernel;

#define ROW_KERNEL_NAMES                                                                           \
    {                                                                                              \
        "starling_prepare", "starling_scan", "starling_merge", "starling_recount",                 \
            "starling_count_selected", "starling_gather", "starling_generate", "starling_jacobian" \
    }

typedef struct Transfer {
    void *to;
    const void *from;
    int64_t bytes;
} Transfer;

typedef struct ColumnLoad {
    const Dataset *dataset;
    int column;
    Precision precision;
    int64_t first, count; /* rows */
    char *origin;         /* where row 0 would go */
} ColumnLoad;

typedef struct Backend {
    void (*close)(Device *device);
    int (*enter)(Device *device, starling_error *error);
    int (*allocate)(Device *device, int64_t bytes, MemoryKind kind, void **memory,
                    starling_error *error);
    void (*release)(Device *device, void *memory, MemoryKind kind);
    /* In either direction. The host's side may be reused on return, or if it is VISIBLE_MEMORY
     * after `wait`. */
    int (*copy)(Device *device, void *to, const void *from, int64_t bytes, starling_error *error);
    int (*clear)(Device *device, void *memory, int64_t bytes, starling_error *error);
    int (*wait)(Device *device, starling_error *error);
    /* Sends GUARD_WAKE to the threads that it has besides its own. Any thread may call it. NULL if
     * there are none. */
    void (*wake)(Device *device);
    int (*load_column)(Device *device, const ColumnLoad *load, starling_error *error);
    /* Fills one of two buffers once the kernels before its `free_buffer` are done, while the
     * other's kernels run. Later kernels wait for it. */
    int (*fill_buffer)(Device *device, int buffer, const Transfer *transfers, int count,
                       starling_error *error);
    int (*free_buffer)(Device *device, int buffer, starling_error *error);
    /* From a device of the same backend, if there is a direct way. Done on return. May be NULL. */
    int (*copy_from_peer)(Device *device, const Device *peer, Transfer transfer, bool *copied,
                          starling_error *error);

    size_t code_size;
    int (*load_code)(Code *code, const Text *binary, starling_error *error);
    void (*unload_code)(Code *code); /* also after a failed load */
    /* The device's address of a variable of the code. */
    int (*find_variable)(Code *code, const char *name, void **address, starling_error *error);
    /* These four choose the launch's shape themselves. */
    int (*run_rows)(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error);
    int (*evaluate)(Code *code, StarlingPointLaunch *launch, starling_error *error);
    int (*advance)(Code *code, StarlingSwarmLaunch *launch, starling_error *error);
    int (*constrain)(Code *code, StarlingConstraintLaunch *launch, starling_error *error);
    /* The user's own. NULL where there can be none. */
    int (*run_kernel)(Code *code, const Custom *shape, StarlingKernelLaunch *launch,
                      starling_error *error);
} Backend;

struct Device {
    const Backend *backend;
    DeviceName name;
    Target target;
    Guard guard;
    char description[160];
    void *stream;    /* a GPU's, for the caller's own work */
    int64_t limit;   /* of the process's use of a card */
    int64_t ceiling; /* of arena_card_bytes */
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
    int multiprocessors, threads_each;
    int64_t total_bytes;
    uint64_t identity; /* the same in every process that sees this card */
} Card;

/* Fails with the reason why CUDA is unavailable, if there is no card. */
int cuda_count(int *count, starling_error *error);
int cuda_describe(int ordinal, Card *card, starling_error *error);
int cuda_free_bytes(int ordinal, int64_t *bytes, starling_error *error);
bool cuda_can_reach(int ordinal, int peer);

/* A kernel cannot be cancelled, and most of the driver's calls would wait for it. After this the
 * process makes none, and what it holds on the cards goes back when it ends. */
void cuda_abandon(void);

/* The card's free memory, and what the driver counts for this process there. Neither needs a
 * context. Both are -1 where the driver does not say, as in some containers. */
int64_t cuda_spare_bytes(int ordinal);
int64_t cuda_process_bytes(int ordinal);

#endif
