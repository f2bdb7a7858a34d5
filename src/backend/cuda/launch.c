/* The CUDA backend: modules and launches. */
#include "backend/cuda/device.h"

enum { PLAIN_THREADS = 128 };

static int find_kernel(CudaCode *code, const char *name, CUfunction *kernel, starling_error *error)
{
    TRY(CUDA(error, ModuleGetFunction, kernel, code->module, name));
    int fixed = 0;
    TRY(CUDA(error, FuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *kernel));
    return CUDA(error, FuncSetAttribute, *kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                ((CudaDevice *)code->code.device)->card.block_shared_bytes - fixed);
}

int cuda_load_code(Code *code, const Text *binary, starling_error *error)
{

    static const char *const SWARM_NAMES[SWARM_KERNELS] = {
        "starling_evaluate", "starling_step", "starling_update_leader", "starling_persist"};
    CudaCode *cuda = (CudaCode *)code;
    TRY(CUDA(error, ModuleLoadData, &cuda->module, binary->data));
    if (code->layout.relation_count)
        TRY(find_kernel(cuda, "starling_constrain", &cuda->constraint_kernel, error));
    if (code->layout.has_kernel)
        TRY(find_kernel(cuda, "cost", &cuda->own_kernel, error));
    if (code->layout.is_custom)
        return code->layout.has_rows ? find_kernel(cuda, ROW_KERNEL_NAMES[ROWS_GENERATE],
                                                   &cuda->row_kernels[ROWS_GENERATE], error)
                                     : 0;
    if (!code->layout.has_rows) {
        for (int i = 0; i < (code->tuning.staged ? SWARM_KERNELS : SWARM_PERSIST); i++)
            TRY(find_kernel(cuda, SWARM_NAMES[i], &cuda->swarm_kernels[i], error));
        return 0;
    }
    for (int i = 0; i < (code->layout.has_residuals ? ROW_KERNELS : ROWS_JACOBIAN); i++)
        TRY(find_kernel(cuda, ROW_KERNEL_NAMES[i], &cuda->row_kernels[i], error));
    return CUDA(error, FuncGetAttribute, &cuda->scan_registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                cuda->row_kernels[ROWS_SCAN]);
}

void cuda_unload_code(Code *code)
{
    if (((CudaCode *)code)->module)
        DRIVER(ModuleUnload, ((CudaCode *)code)->module);
}

int cuda_find_variable(Code *code, const char *name, void **address, starling_error *error)
{
    CUdeviceptr found = 0;
    TRY(CUDA(error, ModuleGetGlobal, &found, NULL, ((CudaCode *)code)->module, name));
    memcpy(address, &found, sizeof *address);
    return 0;
}

static const Card *card_of(const Code *code)
{
    return &((const CudaDevice *)code->device)->card;
}

static int start(const Code *code, CUfunction kernel, Grid grid, void *argument,
                 starling_error *error)
{
    return CUDA(error, LaunchKernel, kernel, (unsigned)grid.blocks, 1, 1, (unsigned)grid.threads, 1,
                1, (unsigned)grid.shared_bytes, ((const CudaDevice *)code->device)->stream,
                &argument, NULL);
}

int cuda_run_rows(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error)
{
    const CudaCode *cuda = (const CudaCode *)code;
    Grid grid = {divide_up(launch->count, PLAIN_THREADS), PLAIN_THREADS, 0};
    if (kernel == ROWS_SCAN)
        grid = scan_shape(card_of(code), code, cuda->scan_registers, launch);
    else if (kernel == ROWS_MERGE)
        grid = merge_shape(launch);
    else if (kernel == ROWS_RECOUNT)
        grid = recount_shape(launch);
    else if (kernel == ROWS_JACOBIAN)
        grid = jacobian_shape(launch);
    else if (kernel != ROWS_PREPARE)
        grid = (Grid){launch->last - launch->first, PLAIN_THREADS, MOST_TOTALS * sizeof(int64_t)};
    return start(code, cuda->row_kernels[kernel], grid, launch, error);
}

int cuda_evaluate(Code *code, StarlingPointLaunch *launch, starling_error *error)
{
    Grid grid = points_shape(card_of(code), code, launch->count, &launch->per_block);
    return start(code, ((CudaCode *)code)->swarm_kernels[SWARM_EVALUATE], grid, launch, error);
}

int cuda_constrain(Code *code, StarlingConstraintLaunch *launch, starling_error *error)
{
    const Grid grid = {divide_up(launch->count, PLAIN_THREADS), PLAIN_THREADS, 0};
    return start(code, ((CudaCode *)code)->constraint_kernel, grid, launch, error);
}

int cuda_run_kernel(Code *code, const Custom *shape, StarlingKernelLaunch *launch,
                    starling_error *error)
{
    CUfunction kernel = ((CudaCode *)code)->own_kernel;
    int fixed = 0;
    TRY(CUDA(error, FuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
    if (shape->shared_bytes > card_of(code)->block_shared_bytes - fixed)
        return BAD_INPUT(error, "cost.cuda.shared_bytes is %d, and %s has room for %d",
                         shape->shared_bytes, code->device->name.text,
                         card_of(code)->block_shared_bytes - fixed);
    return CUDA(error, LaunchKernel, kernel, (unsigned)divide_up(launch->count, shape->points),
                (unsigned)shape->blocks, 1, (unsigned)shape->threads, 1, 1,
                (unsigned)shape->shared_bytes, code->device->stream, (void *[]){launch}, NULL);
}

static int persist(const CudaCode *cuda, Grid grid, void *launch, starling_error *error)
{
    Device *device = cuda->code.device;
    TRY(device_clear(device, ((StarlingSwarmLaunch *)launch)->slots,
                     swarm_slot_bytes(&cuda->code.layout), error));
    return CUDA(error, LaunchCooperativeKernel, cuda->swarm_kernels[SWARM_PERSIST],
                (unsigned)grid.blocks, 1, 1, (unsigned)grid.threads, 1, 1,
                (unsigned)grid.shared_bytes, device->stream, &launch);
}

int cuda_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error)
{
    const CudaCode *cuda = (const CudaCode *)code;
    Grid grid = persistent_shape(card_of(code), code, launch->count, &launch->per_block);
    if (grid.blocks && launch->steps > 1)
        return persist(cuda, grid, launch, error);
    grid = points_shape(card_of(code), code, launch->count, &launch->per_block);
    Grid one_block = {1, grid.threads, grid.shared_bytes};
    for (launch->step = 0; launch->step < launch->steps; launch->step++) {
        TRY(start(code, cuda->swarm_kernels[SWARM_STEP], grid, launch, error));
        TRY(start(code, cuda->swarm_kernels[SWARM_UPDATE_LEADER], one_block, launch, error));
    }
    return 0;
}
