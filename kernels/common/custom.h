/* What goes ahead of a cost that evaluates whole batches itself: a kernel or a plugin. */
#include "kernels/common/launch.h"

#if STARLING_HAS_ROWS
#include "kernels/common/columns.h"
#endif

#ifdef STARLING_KERNEL_THREADS
#define STARLING_DATA_FIELD(index, type, field, extents) const StarlingColumn##index *field;

/* StarlingKernelLaunch, with the job's types. */
struct Batch {
    const real (*x)[STARLING_PITCH];
    double (*costs)[STARLING_KERNEL_BLOCKS];
    unsigned char (*scratch)[STARLING_KERNEL_SCRATCH];
    long long rows;
    int count;
    struct {
        STARLING_COLUMNS(STARLING_DATA_FIELD)
    } data;
};

namespace user
{
extern "C" __global__ void __launch_bounds__(STARLING_KERNEL_THREADS) cost(Batch batch);
}
#endif
