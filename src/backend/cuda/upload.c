/* From files to a GPU. Each reader has a small pinned buffer and a stream, so one reader's copy
 * overlaps the others' reads and the host never holds the whole array. */
#include "backend/cuda/device.h"
#include "backend/readers.h"

typedef struct Upload {
    const CudaDevice *cuda;
    char *buffers;
    CUstream streams[MOST_READERS];
} Upload;

/* A slice's context may be current on one thread only. Its memory is the primary context's too. */
static int upload_block(const ReadPlan *plan, void *context, int reader, int64_t first,
                        int64_t count, starling_error *error)
{
    Upload *upload = context;
    char *buffer = NULL;
    TRY(read_buffered(plan, upload->buffers, reader, first, count, &buffer, error));
    TRY(CUDA(error, CtxSetCurrent, upload->cuda->primary));
    if (!upload->streams[reader])
        TRY(CUDA(error, StreamCreate, &upload->streams[reader], CU_STREAM_NON_BLOCKING));
    TRY(CUDA(error, MemcpyAsync, (CUdeviceptr)plan->load->origin + first * plan->row_bytes,
             (CUdeviceptr)buffer, (size_t)(count * plan->row_bytes), upload->streams[reader]));
    return CUDA(error, StreamSynchronize, upload->streams[reader]);
}

int cuda_load_column(Device *device, const ColumnLoad *load, starling_error *error)
{
    ReadPlan plan = read_plan(load);
    Upload upload = {.cuda = (CudaDevice *)device};
    TRY(CUDA(error, MemHostAlloc, (void **)&upload.buffers, read_buffers_bytes(&plan),
             CU_MEMHOSTALLOC_PORTABLE));
    int status = read_blocks(&plan, upload_block, &upload, error);
    for (int reader = 0; reader < plan.readers; reader++)
        if (upload.streams[reader])
            DRIVER(StreamDestroy, upload.streams[reader]);
    DRIVER(CtxSetCurrent, upload.cuda->context);
    DRIVER(MemFreeHost, upload.buffers);
    return status;
}
