/* The CUDA backend: copies that overlap kernels, and copies between cards. */
#include "backend/arena.h"
#include "backend/cuda/device.h"

enum { CHECKSUM_THREADS = 256, CHECKSUM_BLOCKS_EACH = 8 /* for a multiprocessor */ };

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

int cuda_fetch_meanwhile(Device *device, void *to, const void *from, int64_t bytes,
                         starling_error *error)
{
    CudaDevice *cuda = (CudaDevice *)device;
    if (!cuda->side_stream)
        TRY(open_side_stream(cuda, error));
    TRY(CUDA(error, MemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, (size_t)bytes,
             cuda->side_stream));
    return CUDA(error, StreamSynchronize, cuda->side_stream);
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

static int sum_blocks(Code *code, const void *words, long long count, int blocks,
                      uint64_t *block_sums, starling_error *error)
{
    CUfunction kernel = NULL;
    TRY(CUDA(error, ModuleGetFunction, &kernel, ((CudaCode *)code)->module, "starling_checksum"));
    TRY(CUDA(error, LaunchKernel, kernel, (unsigned)blocks, 1, 1, CHECKSUM_THREADS, 1, 1,
             sizeof *block_sums, code->device->stream, (void *[]){&words, &count, &block_sums},
             NULL));
    return device_wait(code->device, error);
}

/* One reading of a card's whole memory is too short for a watchdog to notice. */
int cuda_checksum(Code *code, const void *memory, int64_t bytes, uint64_t *sum,
                  starling_error *error)
{
    const int64_t words = divide_up(bytes, sizeof *sum);
    const int most = CHECKSUM_BLOCKS_EACH * ((CudaDevice *)code->device)->card.multiprocessors;
    const int blocks = (int)smaller(divide_up(words, CHECKSUM_THREADS), most);
    Arena arena = {code->device, .error = error};
    uint64_t *block_sums = arena_take(&arena, blocks * (int64_t)sizeof *sum, VISIBLE_MEMORY);
    const int status =
        block_sums ? sum_blocks(code, memory, words, blocks, block_sums, error) : arena.status;
    *sum = 0;
    for (int i = 0; block_sums && !status && i < blocks; i++)
        *sum += block_sums[i];
    arena_clear(&arena);
    return status;
}
