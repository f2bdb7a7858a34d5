/* The CUDA backend: loading a compiled cost, and finding its kernels. */
#include "backend/cuda/device.h"

static int find_kernel(CudaCode *code, const char *name, Kernel *kernel, starling_error *error)
{
    const int most = ((CudaDevice *)code->code.device)->card.block_shared_bytes;
    int fixed = 0;
    TRY(CUDA(error, ModuleGetFunction, &kernel->function, code->module, name));
    TRY(CUDA(error, FuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
             kernel->function));
    kernel->most_shared_bytes = most - fixed;
    return most > USUAL_SHARED_BYTES
               ? CUDA(error, FuncSetAttribute, kernel->function,
                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel->most_shared_bytes)
               : 0;
}

static bool has_row_kernel(const Code *code, RowKernel kernel)
{
    const Layout *layout = &code->layout;
    if (kernel == ROWS_WEIGH || kernel == ROWS_COMPARE)
        return code->tuning.uses_products;
    return kernel == ROWS_JACOBIAN   ? layout->has_residuals
           : kernel == ROWS_GRADIENT ? layout->derivatives.has_gradient
                                     : true;
}

int cuda_load_code(Code *code, const Text *binary, starling_error *error)
{
    static const char *const SWARM_NAMES[SWARM_KERNELS] = {
        "starling_evaluate", "starling_step", "starling_update_leader", "starling_persist"};
    static const char *const EACH_NAMES[EACH_STEPS] = {
        "starling_each_begin", "starling_each_explore", "starling_each_polish",
        "starling_each_judge", "starling_each_gather"};
    static const char *const PSO_NAMES[PSO_STAGES] = {"starling_pso_move", "starling_pso_constrain",
                                                      "starling_pso_score",
                                                      "starling_pso_conclude"};
    CudaCode *cuda = (CudaCode *)code;
    TRY(CUDA(error, ModuleLoadData, &cuda->module, binary->data));
    if (has_constraint_kernel(&code->layout))
        TRY(find_kernel(cuda, "starling_constrain", &cuda->constraint_kernel, error));
    if (code->layout.derivatives.has_gradient)
        TRY(find_kernel(cuda, "starling_differentiate", &cuda->adjoint_kernel, error));
    for (int i = 0; code->layout.pso.axes && i < PSO_STAGES; i++)
        TRY(find_kernel(cuda, PSO_NAMES[i], &cuda->pso_kernels[i], error));
    if (code->layout.islands.axes)
        TRY(find_kernel(cuda, "starling_swarm_islands", &cuda->island_kernels[SWARM_ISLANDS],
                        error));
    if (has_hop_islands(&code->layout))
        TRY(find_kernel(cuda, "starling_hop_islands", &cuda->island_kernels[HOP_ISLANDS], error));
    if (code->layout.has_kernel)
        TRY(find_kernel(cuda, "cost", &cuda->own_kernel, error));
    if (code->layout.is_custom)
        return code->layout.has_rows ? find_kernel(cuda, ROW_KERNEL_NAMES[ROWS_GENERATE],
                                                   &cuda->row_kernels[ROWS_GENERATE], error)
                                     : 0;
    if (code->layout.each.axes) {
        for (int i = 0; i < EACH_STEPS; i++)
            TRY(find_kernel(cuda, EACH_NAMES[i], &cuda->each_kernels[i], error));
        return 0;
    }
    if (!code->layout.has_rows) {
        for (int i = 0; i < (code->tuning.staged ? SWARM_KERNELS : SWARM_PERSIST); i++)
            TRY(find_kernel(cuda, SWARM_NAMES[i], &cuda->swarm_kernels[i], error));
        return 0;
    }
    for (int i = 0; i < ROW_KERNELS; i++)
        if (has_row_kernel(code, (RowKernel)i))
            TRY(find_kernel(cuda, ROW_KERNEL_NAMES[i], &cuda->row_kernels[i], error));
    return CUDA(error, FuncGetAttribute, &cuda->scan_registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                cuda->row_kernels[ROWS_SCAN].function);
}

/* After a failure, the piece that was being timed may be one of this code's. */
void cuda_unload_code(Code *code)
{
    ((CudaDevice *)code->device)->piece.limit = NULL;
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
