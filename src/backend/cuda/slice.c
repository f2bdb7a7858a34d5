/* Slices of a card, as green contexts. */
#include "backend/cuda/device.h"

static int too_old(starling_error *error)
{
    return FAIL(error, STARLING_NO_RESOURCE,
                "slices need a driver of CUDA 12.5 or later, and a build with the headers of 12.4 "
                "or later");
}

#if CUDA_VERSION >= 12040

/* A driver of 12.4 can neither cut a card finely nor join groups. The flag that cuts finely is
 * CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, which the headers of 12.4 lack. */
enum { MOST_GROUPS = 256, OLDEST_DRIVER = 12050, IGNORE_COSCHEDULING = 1 };

/* The card is cut into its smallest groups, and each slice takes the next ones in turn. Slices
 * overlap only when they add up to more than the card. */
int cuda_open_slice(CudaDevice *cuda, starling_error *error)
{
    const DeviceName *name = &cuda->device.name;
    if (!driver.GreenCtxCreate || driver.version < OLDEST_DRIVER)
        return too_old(error);
    CUdevResource whole = {0}, groups[MOST_GROUPS] = {0}, chosen[MOST_GROUPS];
    unsigned count = MOST_GROUPS;
    TRY(CUDA(error, DeviceGetDevResource, cuda->handle, &whole, CU_DEV_RESOURCE_TYPE_SM));
    TRY(CUDA(error, DevSmResourceSplitByCount, groups, &count, &whole, NULL, IGNORE_COSCHEDULING,
             1));
    int64_t group_size = larger(groups[0].sm.smCount, 1);
    int64_t first = divide_up(name->offset, group_size);
    int64_t taken = smaller(divide_up(name->size, group_size), count);
    for (int64_t i = 0; i < taken; i++)
        chosen[i] = groups[(first + i) % count];

    CUdevResourceDesc description = NULL;
    CUgreenCtx slice = NULL;
    TRY(CUDA(error, DevResourceGenerateDesc, &description, chosen, (unsigned)taken));
    TRY(CUDA(error, GreenCtxCreate, &slice, description, cuda->handle,
             CU_GREEN_CTX_DEFAULT_STREAM));
    cuda->slice = slice;
    cuda->card.multiprocessors = (int)(taken * group_size);
    return CUDA(error, CtxFromGreenCtx, &cuda->context, slice);
}

void cuda_close_slice(CudaDevice *cuda)
{
    if (cuda->slice)
        DRIVER(GreenCtxDestroy, cuda->slice);
}

#else

int cuda_open_slice(CudaDevice *cuda, starling_error *error)
{
    (void)cuda;
    return too_old(error);
}

void cuda_close_slice(CudaDevice *cuda)
{
    (void)cuda;
}

#endif
