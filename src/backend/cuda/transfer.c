/* The CUDA backend: copies that overlap kernels, and copies between cards. */
#include "backend/cuda/device.h"

static int open_side_stream(CudaDevice *cuda, starling_error *error)
{
    for (int buffer = 0; buffer < 2; buffer++) {
        if (!cuda->filled[buffer])
            TRY(CUDA(error, EventCreate, &cuda->filled[buffer], CU_EVENT_DISABLE_TIMING));
        if (!cuda->freed[buffer])
            TRY(CUDA(error, EventCreate, &cuda->freed[buffer], CU_EVENT_DISABLE_TIMING));
    }
    return CUDA(error, StreamCreate, &cuda->side_stream, CU_STREAM_NON_BLOCKING);
}

void cuda_close_side_stream(CudaDevice *cuda)
{
    for (int buffer = 0; buffer < 2; buffer++) {
        if (cuda->filled[buffer])
            DRIVER(EventDestroy, cuda->filled[buffer]);
        if (cuda->freed[buffer])
            DRIVER(EventDestroy, cuda->freed[buffer]);
    }
    if (cuda->side_stream)
        DRIVER(StreamDestroy, cuda->side_stream);
}

/* Waiting for an event that was never recorded takes no time. */
int cuda_fill_buffer(Device *device, int buffer, const Transfer *transfers, int count,
                     starling_error *error)
{
    CudaDevice *cuda = (CudaDevice *)device;
    if (!cuda->side_stream)
        TRY(open_side_stream(cuda, error));
    TRY(CUDA(error, StreamWaitEvent, cuda->side_stream, cuda->freed[buffer], 0));
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        TRY(CUDA(error, MemcpyAsync, (CUdeviceptr)transfer->to, (CUdeviceptr)transfer->from,
                 (size_t)transfer->bytes, cuda->side_stream));
    TRY(CUDA(error, EventRecord, cuda->filled[buffer], cuda->side_stream));
    return CUDA(error, StreamWaitEvent, cuda->stream, cuda->filled[buffer], 0);
}

int cuda_free_buffer(Device *device, int buffer, starling_error *error)
{
    CudaDevice *cuda = (CudaDevice *)device;
    return CUDA(error, EventRecord, cuda->freed[buffer], cuda->stream);
}

/* Access is one-way. It is switched off again, unless the host program had it on. */
int cuda_copy_from_peer(Device *device, const Device *peer, Transfer transfer, bool *copied,
                        starling_error *error)
{
    const CudaDevice *cuda = (const CudaDevice *)device, *other = (const CudaDevice *)peer;
    const bool is_same_card = cuda->primary == other->primary;
    *copied = false;
    if (!is_same_card && !gpu_can_reach(device->name.ordinal, peer->name.ordinal))
        return 0;
    TRY(CUDA(error, CtxSetCurrent, cuda->primary));
    const CUresult enabled = is_same_card ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
                                          : DRIVER(CtxEnablePeerAccess, other->primary, 0);
    *copied = enabled == CUDA_SUCCESS || enabled == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    int status =
        !*copied ? 0
                 : CUDA(error, MemcpyPeerAsync, (CUdeviceptr)transfer.to, cuda->primary,
                        (CUdeviceptr)transfer.from, other->primary, (size_t)transfer.bytes, NULL);
    if (*copied && !status)
        status = CUDA(error, StreamSynchronize, NULL);
    if (enabled == CUDA_SUCCESS)
        DRIVER(CtxDisablePeerAccess, other->primary);
    DRIVER(CtxSetCurrent, cuda->context);
    return status;
}
