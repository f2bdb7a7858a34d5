// Sums an array where it lives, on every GPU of a job, with the CUDA runtime API.
//
//   nvcc workers.cu -o workers $(pkg-config --cflags --libs starling)
//   ./workers job.json y
#include <starling/starling.h>

#include <cstdio>
#include <vector>

template <class Real> __global__ void add_up(const Real *values, long long count, double *sum)
{
    double mine = 0;
    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += gridDim.x * blockDim.x)
        mine += values[i];
    atomicAdd(sum, mine);
}

struct Sum {
    const char *array;
    const char *device;
    double value;
};

// Runs on the device's thread, where its context is current.
static int sum_array(const starling_worker *worker, void *context, starling_error *error)
{
    Sum *sum = static_cast<Sum *>(context);
    const void *values = starling_worker_array(worker, sum->array);
    cudaStream_t stream = static_cast<cudaStream_t>(worker->stream);
    double *total = nullptr;
    cudaError_t result =
        worker->cuda_ordinal < 0 ? cudaErrorNoDevice : cudaMalloc(&total, sizeof *total);
    if (result == cudaSuccess) {
        cudaMemsetAsync(total, 0, sizeof *total, stream);
        if (worker->real_bytes == 4)
            add_up<<<256, 256, 0, stream>>>(static_cast<const float *>(values), worker->rows,
                                            total);
        else
            add_up<<<256, 256, 0, stream>>>(static_cast<const double *>(values), worker->rows,
                                            total);
        result = cudaGetLastError();
    }
    if (result == cudaSuccess)
        result = cudaMemcpyAsync(&sum->value, total, sizeof *total, cudaMemcpyDeviceToHost, stream);
    if (total)
        cudaFree(total);
    sum->device = worker->name;
    snprintf(error->message, sizeof error->message, "%s", cudaGetErrorString(result));
    return result == cudaSuccess ? STARLING_OK : STARLING_DEVICE_FAILED;
}

int main(int count, char **words)
{
    starling_job *job = nullptr;
    starling_pool *pool = nullptr;
    starling_error error = {STARLING_BAD_INPUT, "usage: workers JOB ARRAY"};
    bool failed = count != 3 || starling_job_read(words[1], &job, &error) ||
                  starling_pool_open(job, &pool, &error) ||
                  starling_pool_acquire(pool, &words[2], 1, &error);

    std::vector<Sum> sums(failed ? 0 : starling_pool_device_count(pool));
    for (size_t device = 0; !failed && device < sums.size(); device++) {
        sums[device].array = words[2];
        failed = starling_pool_queue(pool, (int)device, sum_array, &sums[device], &error);
    }
    failed = failed || starling_pool_wait(pool, &error);
    for (size_t device = 0; !failed && device < sums.size(); device++)
        printf("%s %.17g\n", sums[device].device, sums[device].value);
    if (failed)
        fprintf(stderr, "%s\n", error.message);

    starling_pool_close(pool);
    starling_job_free(job);
    return failed ? error.status : 0;
}
