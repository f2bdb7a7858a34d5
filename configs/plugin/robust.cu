/* The sum of |a w - y| over the rows, with the products by cuBLAS. To build it:
 *
 *   nvcc -arch=native -shared -Xcompiler -fPIC -I ../../include robust.cu -lcublas -o robust.so
 *
 * cuBLAS chooses its arithmetic by a product's shape. Every product here has WIDTH points, so that
 * a point's cost does not depend on how a batch was split. */
#include <cublas_v2.h>
#include <starling/plugin.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>

namespace
{

constexpr int WIDTH = 64, TILE_ROWS = 1 << 16, THREADS = 1024;

struct State {
    const starling_plugin_device *device;
    const starling_array *a, *y;
    cublasHandle_t blas;
    float *points, *products;
    double *sums;
};

/* A block a point. */
__global__ void add_errors(const float *products, const float *y, int rows, double *sums)
{
    __shared__ double parts[THREADS];
    double sum = 0;
    for (int row = threadIdx.x; row < rows; row += THREADS)
        sum += fabsf(products[blockIdx.x * TILE_ROWS + row] - y[row]);
    parts[threadIdx.x] = sum;
    for (int half = THREADS / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] += parts[0];
}

int fail(char *message, const char *reason)
{
    snprintf(message, STARLING_MESSAGE_BYTES, "%s", reason);
    return 1;
}

bool is_real(const starling_array *array, int rank)
{
    return array && array->rank == rank && strcmp(array->type, "real") == 0;
}

void close_device(void *opened)
{
    State *state = static_cast<State *>(opened);
    if (state->blas)
        cublasDestroy(state->blas);
    cudaFree(state->points);
    cudaFree(state->products);
    cudaFree(state->sums);
    delete state;
}

int open_device(const starling_plugin_device *device, void **opened, char *message)
{
    const starling_array *a = device->array(device, "a"), *y = device->array(device, "y");
    if (device->real_bytes != sizeof(float) || !is_real(a, 2) || !is_real(y, 1) ||
        a->shape[1] != device->dimension)
        return fail(message, "it needs float32 rows: `y`, and `a` with a number for each variable");
    State *state = new (std::nothrow) State{device, a, y};
    if (!state)
        return fail(message, "out of memory");
    if (cublasCreate(&state->blas) ||
        cublasSetStream(state->blas, static_cast<cudaStream_t>(device->stream)) ||
        cudaMalloc(&state->points, sizeof(float) * WIDTH * device->pitch) ||
        cudaMalloc(&state->products, sizeof(float) * WIDTH * TILE_ROWS) ||
        cudaMalloc(&state->sums, sizeof(double) * WIDTH)) {
        close_device(state);
        return fail(message, "cuBLAS could not start, or there is too little memory");
    }
    *opened = state;
    return 0;
}

/* The stream is left to run. Starling waits for it. */
int evaluate(void *opened, const starling_plugin_batch *batch, char *message)
{
    const State *state = static_cast<State *>(opened);
    const auto stream = static_cast<cudaStream_t>(state->device->stream);
    const int pitch = state->device->pitch, dimension = state->device->dimension;
    const auto *a = static_cast<const float *>(state->a->data);
    const auto *y = static_cast<const float *>(state->y->data);
    const float one = 1, zero = 0;
    for (int first = 0; first < batch->count; first += WIDTH) {
        const int count = std::min(WIDTH, batch->count - first);
        cudaMemsetAsync(state->points, 0, sizeof(float) * WIDTH * pitch, stream);
        cudaMemsetAsync(state->sums, 0, sizeof(double) * WIDTH, stream);
        cudaMemcpyAsync(state->points, static_cast<const float *>(batch->points) + first * pitch,
                        sizeof(float) * count * pitch, cudaMemcpyDefault, stream);
        for (int64_t row = 0; row < state->a->shape[0]; row += TILE_ROWS) {
            const int rows = (int)std::min<int64_t>(TILE_ROWS, state->a->shape[0] - row);
            const cublasStatus_t status =
                cublasSgemm(state->blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, WIDTH, dimension, &one,
                            a + row * dimension, dimension, state->points, pitch, &zero,
                            state->products, TILE_ROWS);
            if (status)
                return fail(message, cublasGetStatusString(status));
            add_errors<<<count, THREADS, 0, stream>>>(state->products, y + row, rows, state->sums);
        }
        cudaMemcpyAsync(batch->costs + first, state->sums, sizeof(double) * count,
                        cudaMemcpyDefault, stream);
    }
    const cudaError_t status = cudaGetLastError();
    return status ? fail(message, cudaGetErrorString(status)) : 0;
}

} // namespace

const starling_plugin starling_plugin_entry = {STARLING_PLUGIN_VERSION, STARLING_ON_GPU,
                                               open_device, evaluate, close_device};
