/* What a backend provides: memory, copies and kernels. Everything above this table is the same
 * code for CPUs and GPUs. A device is used by one thread, which calls `enter` each time it turns to
 * that device. Copies and kernels run in the order given, and may still be running until `wait`. */
#ifndef STARLING_BACKEND_DEVICE_H
#define STARLING_BACKEND_DEVICE_H

#include "backend/device_name.h"
#include "backend/guard.h"
#include "backend/view.h"
#include "compile/compile.h"
#include "tasks/each/launch.h"
#include "tasks/islands.h"
#include "tasks/pso/launch.h"

typedef struct Device Device;
typedef struct ColumnLoad ColumnLoad; /* see readers.h */

/* A compiled cost that is loaded on a device. A backend's own struct begins with this one. */
typedef struct Code {
    Device *device;
    Layout layout;
    Tuning tuning;
    const void *image; /* an address within the machine code, if that is in the host's memory */
} Code;

typedef enum MemoryKind {
    DEVICE_MEMORY,
    VISIBLE_MEMORY, /* on the host, and within reach of the device's kernels and copies */
    HOST_MEMORY
} MemoryKind;

/* The kernels that take a StarlingRowLaunch. */
typedef enum RowKernel {
    ROWS_PREPARE,
    ROWS_SCAN,
    ROWS_MERGE,
    ROWS_RECOUNT,
    ROWS_COUNT_SELECTED,
    ROWS_GATHER, /* these two are in kernels/common/row_lists.h */
    ROWS_PICK,
    ROWS_GENERATE,
    ROWS_WEIGH, /* these two are for a term with sums of products */
    ROWS_COMPARE,
    ROWS_JACOBIAN, /* these two take StarlingBandSums */
    ROWS_GRADIENT,
    ROW_KERNELS
} RowKernel;

static const char *const ROW_KERNEL_NAMES[ROW_KERNELS] = {
    "starling_prepare",        "starling_scan",    "starling_merge",    "starling_recount",
    "starling_count_selected", "starling_gather",  "starling_pick",     "starling_generate",
    "starling_weigh",          "starling_compare", "starling_jacobian", "starling_gradient"};

/* Whether a kernel sums each band by itself, and so must get its chunks in order. */
static inline bool sums_bands(RowKernel kernel)
{
    return kernel >= ROWS_JACOBIAN;
}

typedef struct Transfer {
    void *to;
    const void *from;
    int64_t bytes;
} Transfer;

typedef struct Backend {
    /* Frees the device, whose memory and code have been released. */
    void (*close)(Device *device);
    /* Makes the device current on the calling thread. */
    int (*enter)(Device *device, starling_error *error);

    /* For DEVICE_MEMORY and VISIBLE_MEMORY. Other layers allocate through arena.h. */
    int (*allocate)(Device *device, int64_t bytes, MemoryKind kind, void **memory,
                    starling_error *error);
    void (*release)(Device *device, void *memory, MemoryKind kind);
    /* See device_copy, device_clear and device_wait. */
    int (*copy)(Device *device, void *to, const void *from, int64_t bytes, starling_error *error);
    int (*clear)(Device *device, void *memory, int64_t bytes, starling_error *error);
    int (*wait)(Device *device, starling_error *error);
    /* Sends GUARD_WAKE to the threads that the device has besides its own. Any thread may call it.
     * NULL if there are none. */
    void (*wake)(Device *device);

    /* Reads rows of a column from their file into the device's memory. Done on return. */
    int (*load_column)(Device *device, const ColumnLoad *load, starling_error *error);
    /* Double buffering of streamed rows. Runs `count` transfers into buffer 0 or 1, once the
     * kernels that came before its last `free_buffer` are done. Later kernels wait for them. */
    int (*fill_buffer)(Device *device, int buffer, const Transfer *transfers, int count,
                       starling_error *error);
    /* Marks the end of the kernels that read a buffer. NULL where kernels are done on return. */
    int (*free_buffer)(Device *device, int buffer, starling_error *error);
    /* See device_fetch_meanwhile. */
    int (*fetch_meanwhile)(Device *device, void *to, const void *from, int64_t bytes,
                           starling_error *error);
    /* Copies from `peer`, a device of the same backend, and sets `*copied` if there was a direct
     * way. Done on return. NULL where devices share their memory. */
    int (*copy_from_peer)(Device *device, const Device *peer, Transfer transfer, bool *copied,
                          starling_error *error);
    /* Gives a checksum of `bytes` of the device's memory, by which such a copy is checked. It reads
     * whole words of 8 bytes, so the memory must be aligned and padded with zeros. `code` is that
     * of any cost with rows. Done on return. NULL where copy_from_peer is. */
    int (*checksum)(Code *code, const void *memory, int64_t bytes, uint64_t *sum,
                    starling_error *error);

    size_t code_size; /* of the backend's struct that begins with Code */
    /* Loads `binary`, from `compile`, into a Code whose own fields are set. */
    int (*load_code)(Code *code, const Text *binary, starling_error *error);
    void (*unload_code)(Code *code); /* also after a failed load */
    /* Gives the device's address of the code's variable `name`. */
    int (*find_variable)(Code *code, const char *name, void **address, starling_error *error);

    /* These start a kernel: over rows, over points of a cost without rows, over iterations of a
     * resident swarm, over constraints, and over derivatives at points. Each chooses the launch's
     * shape itself. A swarm may make fewer steps than it is asked for, and says how many in its
     * state. */
    int (*run_rows)(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error);
    int (*evaluate)(Code *code, StarlingPointLaunch *launch, starling_error *error);
    int (*advance)(Code *code, StarlingSwarmLaunch *launch, starling_error *error);
    int (*constrain)(Code *code, StarlingConstraintLaunch *launch, starling_error *error);
    int (*differentiate)(Code *code, StarlingAdjointLaunch *launch, starling_error *error);
    /* Starts a step of `each`, for a code whose layout has that. */
    int (*run_each)(Code *code, EachStep step, EachLaunch *launch, starling_error *error);
    /* Starts a stage of configurable PSO, for a code whose layout has that. */
    int (*run_pso)(Code *code, PsoStage stage, PsoLaunch *launch, starling_error *error);
    /* Starts some steps of islands, for a code whose layout has them. NULL on a CPU. */
    int (*run_islands)(Code *code, IslandKind kind, IslandLaunch *launch, starling_error *error);
    /* Starts the user's own kernel, in the shape that the job gives. NULL on a CPU. */
    int (*run_kernel)(Code *code, const Custom *shape, StarlingKernelLaunch *launch,
                      starling_error *error);
} Backend;

/* An open device. A backend's own struct begins with this one. */
struct Device {
    const Backend *backend;
    DeviceName name;
    Guard guard;
    char description[160];
    void *stream;    /* a GPU's, for the caller's own work */
    int64_t limit;   /* memory.limit: the most that the process may use of the card */
    int64_t ceiling; /* the part of that which is left for arenas; see arena_card_bytes */
    int64_t held_bytes, peak_bytes, uploaded_bytes;
};

/* Opens the CPU device `name`. gpu.h opens the other kind. */
int cpu_open(const DeviceName *name, Device **device, starling_error *error);

/* Copies to the device or from it. The host's side may be used again on return, or if it is
 * VISIBLE_MEMORY after device_wait. */
static inline int device_copy(Device *device, const void *to, const void *from, int64_t bytes,
                              starling_error *error)
{
    return device->backend->copy(device, (void *)to, from, bytes, error);
}

/* Copies to the host without waiting for the kernels so far. Done on return. */
static inline int device_fetch_meanwhile(Device *device, void *to, const void *from, int64_t bytes,
                                         starling_error *error)
{
    return device->backend->fetch_meanwhile(device, to, from, bytes, error);
}

/* Sets `bytes` of the device's memory to zero. */
static inline int device_clear(Device *device, void *memory, int64_t bytes, starling_error *error)
{
    return device->backend->clear(device, memory, bytes, error);
}

/* Waits for all the copies and kernels so far, and fails if any of them did. */
static inline int device_wait(Device *device, starling_error *error)
{
    return device->backend->wait(device, error);
}

/* The memory that a thread needs in PSO_CONSTRAIN. */
static inline int64_t pso_scratch_bytes(const Layout *layout)
{
    return REPAIR_SCRATCH_LENGTH(layout->relation_count, layout->equality_count, layout->pitch) *
           (int64_t)sizeof(double);
}

/* The size of StarlingSwarmLaunch.slots for points of this layout. */
int64_t swarm_slot_bytes(const Layout *layout);

#endif
