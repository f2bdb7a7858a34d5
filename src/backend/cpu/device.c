/* The CPU backend: opening, memory and loading. */
#include "backend/cpu/device.h"

#include "backend/readers.h"
#include "base/host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void close_device(Device *device)
{
    team_close(((CpuDevice *)device)->helpers);
    guard_release_signals();
    free(device);
}

static int enter(Device *device, starling_error *error)
{
    (void)device, (void)error;
    return 0;
}

/* As on a GPU, a kernel's fault shows in the wait or the copy that follows it. */
static int wait(Device *device, starling_error *error)
{
    return guard_status(&device->guard, error);
}

static void wake(Device *device)
{
    team_signal(((CpuDevice *)device)->helpers, GUARD_WAKE);
}

/* The memory ends at a page that cannot be touched, so a cost that runs past an array crashes there
 * and then, where that is caught. Its mapping starts with its own length. */
static int allocate(Device *device, int64_t bytes, MemoryKind kind, void **memory,
                    starling_error *error)
{
    (void)kind;
    const int64_t installed = host_installed_bytes();
    const int64_t page = sysconf(_SC_PAGESIZE), used = round_up(bytes, CACHE_LINE);
    const size_t open = (size_t)round_up(CACHE_LINE + used, page), length = open + (size_t)page;
    char *start =
        device->held_bytes + bytes > installed
            ? MAP_FAILED
            : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "out of memory: %s more is needed beside %s, and this machine has %s",
                    number_bytes(bytes).text, number_bytes(device->held_bytes).text,
                    number_bytes(installed).text);
    mprotect(start + open, (size_t)page, PROT_NONE);
    memcpy(start, &length, sizeof length);
    *memory = start + open - used;
    /* Not the first huge page. Writing the length has touched it, and it would be taken whole while
     * the parsed text that is to be moved here still has its own memory. */
    if (bytes >= 2 * HUGE_PAGE)
        madvise(start + HUGE_PAGE, open - HUGE_PAGE, MADV_HUGEPAGE);
    return 0;
}

static void release(Device *device, void *memory, MemoryKind kind)
{
    (void)device, (void)kind;
    char *start = (char *)memory - CACHE_LINE;
    start -= (uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    munmap(start, *(const size_t *)start);
}

static int copy(Device *device, void *to, const void *from, int64_t bytes, starling_error *error)
{
    memcpy(to, from, (size_t)bytes);
    return wait(device, error);
}

static int clear(Device *device, void *memory, int64_t bytes, starling_error *error)
{
    (void)device, (void)error;
    memset(memory, 0, (size_t)bytes);
    return 0;
}

static int load_column(Device *device, const ColumnLoad *load, starling_error *error)
{
    (void)device;
    return read_column(load, error);
}

static int fill_buffer(Device *device, int buffer, const Transfer *transfers, int count,
                       starling_error *error)
{
    (void)buffer;
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        TRY(copy(device, transfer->to, transfer->from, transfer->bytes, error));
    return 0;
}

/* Returns the memory that a thread needs. */
static int64_t find_group_functions(CpuCode *cpu)
{
    const StarlingEachShape shape = cpu->code.layout.each;
    StarlingGroupFunctions *own = &cpu->group_functions;
    *(void **)&own->cost = dlsym(cpu->library, "starling_group_cost");
    *(void **)&own->has_slopes = dlsym(cpu->library, "starling_group_has_slopes");
    *(void **)&own->gradient = dlsym(cpu->library, "starling_group_gradient");
    *(void **)&own->exact_products = dlsym(cpu->library, "starling_group_exact_products");
    *(void **)&own->differenced_products =
        dlsym(cpu->library, "starling_group_differenced_products");
    cpu->code.image = *(void **)&own->cost;
    return each_round_bytes(shape, LAST_GROWING_ROUND);
}

static int load_code(Code *code, const Text *binary, starling_error *error)
{
    CpuCode *cpu = (CpuCode *)code;
    TRY(system_compiler_load(binary, &cpu->library, error));
    static const char *const SCRATCH_NAMES[] = {"starling_scratch_bytes",
                                                "starling_gradient_scratch_bytes",
                                                "starling_jacobian_scratch_bytes"};
    const long long *scratch_bytes = NULL;
    for (int i = 0; i < COUNT_OF(SCRATCH_NAMES); i++) {
        const long long *bytes = dlsym(cpu->library, SCRATCH_NAMES[i]);
        scratch_bytes =
            bytes && (!scratch_bytes || *bytes > *scratch_bytes) ? bytes : scratch_bytes;
    }
    for (int i = 0; i < ROW_KERNELS; i++)
        *(void **)&cpu->row_kernels[i] = dlsym(cpu->library, ROW_KERNEL_NAMES[i]);
    *(void **)&cpu->evaluate = dlsym(cpu->library, "starling_evaluate");
    *(void **)&cpu->constrain = dlsym(cpu->library, "starling_constrain");
    *(void **)&cpu->differentiate = dlsym(cpu->library, "starling_differentiate");
    code->image = cpu->evaluate ? *(void **)&cpu->evaluate : scratch_bytes;
    cpu->scratch_bytes = round_up(code->layout.each.axes ? find_group_functions(cpu)
                                  : scratch_bytes        ? *scratch_bytes
                                                         : (int64_t)sizeof(ThreadBest),
                                  CACHE_LINE);
    if (code->layout.pso.axes)
        cpu->scratch_bytes =
            round_up(larger(cpu->scratch_bytes, pso_scratch_bytes(&code->layout)), CACHE_LINE);
    cpu->scratch = aligned_alloc(
        CACHE_LINE, (size_t)(cpu->scratch_bytes * ((CpuDevice *)code->device)->threads));
    return cpu->scratch ? 0 : NO_MEMORY(error);
}

static void unload_code(Code *code)
{
    CpuCode *cpu = (CpuCode *)code;
    free(cpu->scratch);
    if (cpu->library)
        dlclose(cpu->library);
}

static int find_variable(Code *code, const char *name, void **address, starling_error *error)
{
    *address = dlsym(((CpuCode *)code)->library, name);
    return *address ? 0 : FAIL(error, STARLING_DEVICE_FAILED, "the compiled cost has no %s", name);
}

static const Backend CPU_BACKEND = {.close = close_device,
                                    .enter = enter,
                                    .allocate = allocate,
                                    .release = release,
                                    .copy = copy,
                                    .clear = clear,
                                    .wait = wait,
                                    .wake = wake,
                                    .load_column = load_column,
                                    .fill_buffer = fill_buffer,
                                    .fetch_meanwhile = copy,

                                    .code_size = sizeof(CpuCode),
                                    .load_code = load_code,
                                    .unload_code = unload_code,
                                    .find_variable = find_variable,
                                    .run_rows = cpu_run_rows,
                                    .evaluate = cpu_evaluate,
                                    .advance = cpu_advance,
                                    .constrain = cpu_constrain,
                                    .differentiate = cpu_differentiate,
                                    .run_each = cpu_run_each,
                                    .run_pso = cpu_run_pso};

int cpu_open(const DeviceName *name, Device **device, starling_error *error)
{
    CpuDevice *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NO_MEMORY(error);
    int status =
        team_open((name->size ? name->size : team_default_threads()) - 1, &cpu->helpers, error);
    if (status) {
        free(cpu);
        return status;
    }
    cpu->threads = team_size(cpu->helpers) + 1;
    cpu->device = (Device){&CPU_BACKEND, .name = *name};
    snprintf(cpu->device.description, sizeof cpu->device.description, "%d thread%s", cpu->threads,
             cpu->threads == 1 ? "" : "s");
    guard_hold_signals();
    *device = &cpu->device;
    return 0;
}
