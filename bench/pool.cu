// Measurements that need the CUDA runtime. bench/sharing.py builds and runs this.
//
//   pool workers JOB    what a task costs, and how fast pinned memory is copied
//   pool slowdown JOB   each iteration's time, with half of device 0 taken from 10 to 19
#include <starling/starling.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

static starling_pool *pool;
static starling_error failure;

static void require(int status)
{
    if (status) {
        fprintf(stderr, "status %d: %s\n", status, failure.message);
        exit(1);
    }
}

static double now()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

template <class Work> static double median_seconds(int repeats, Work work)
{
    std::vector<double> times;
    for (int i = 0; i < repeats; i++) {
        double start = now();
        work();
        times.push_back(now() - start);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// Ends by itself, whatever happens to the host.
__global__ void spin(long long cycles, const volatile int *released)
{
    for (long long start = clock64(); clock64() - start < cycles && !(released && *released);)
        __nanosleep(released ? 10000 : 0);
}

static const long long TEN_MILLISECONDS = 19'800'000; // at 1.98 GHz

static int nothing(const starling_worker *, void *, starling_error *)
{
    return 0;
}

static int launch(const starling_worker *worker, void *, starling_error *)
{
    spin<<<1, 1, 0, static_cast<cudaStream_t>(worker->stream)>>>(TEN_MILLISECONDS, nullptr);
    return cudaGetLastError();
}

static void workers()
{
    const int kernels = 50;
    require(starling_pool_call(pool, 0, launch, nullptr, &failure));
    double call = median_seconds(
        10001, [] { require(starling_pool_call(pool, 0, nothing, nullptr, &failure)); });
    double queued = median_seconds(3, [] {
        for (int i = 0; i < kernels; i++)
            require(starling_pool_queue(pool, 0, launch, nullptr, &failure));
        require(starling_pool_wait(pool, &failure));
    });
    double direct = median_seconds(3, [] {
        for (int i = 0; i < kernels; i++)
            spin<<<1, 1>>>(TEN_MILLISECONDS, nullptr);
        require(cudaDeviceSynchronize());
    });
    const size_t bytes = 256 << 20;
    void *host = nullptr, *device = nullptr;
    require(cudaMallocHost(&host, bytes) || cudaMalloc(&device, bytes));
    double copy = median_seconds(
        5, [&] { require(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)); });
    printf("{\"call\": %g, \"queued\": %.9g, \"direct\": %.9g, \"copy_rate\": %g}\n", call,
           queued / kernels, direct / kernels, bytes / copy);
}

static int *released;

// A block that takes all of a multiprocessor's shared memory keeps the cost's kernel off it.
static int take_half(const starling_worker *worker, void *, starling_error *)
{
    int shared = 0;
    cudaStream_t stream = nullptr;
    cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, worker->cuda_ordinal);
    cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaHostAlloc(&released, sizeof *released, cudaHostAllocMapped | cudaHostAllocPortable);
    *released = 0;
    spin<<<atoi(strchr(worker->name, '/') + 1) / 2, 1, shared, stream>>>(1000 * TEN_MILLISECONDS,
                                                                         released);
    return cudaGetLastError();
}

static int follow(const starling_progress *progress, void *)
{
    static double began;
    if (progress->iteration > 0)
        printf("%s[%g, %lld]", progress->iteration > 1 ? "," : "[", now() - began,
               (long long)progress->device_particles[0]);
    if (progress->iteration == 9)
        require(starling_pool_call(pool, 0, take_half, nullptr, &failure));
    if (progress->iteration == 19)
        *(volatile int *)released = 1;
    began = now();
    return progress->iteration == 29;
}

static void slowdown(const starling_job *job)
{
    starling_problem *problem = nullptr;
    starling_result *result = nullptr;
    require(starling_problem_create(pool, job, &problem, &failure));
    require(starling_search(problem, job, follow, nullptr, &result, &failure));
    puts("]");
    starling_result_free(result);
    starling_problem_free(problem);
}

int main(int count, char **words)
{
    starling_job *job = nullptr;
    require(count != 3 || starling_job_read(words[2], &job, &failure) ||
            starling_pool_open(job, &pool, &failure));
    if (strcmp(words[1], "workers") == 0)
        workers();
    else
        slowdown(job);
    starling_pool_close(pool);
    starling_job_free(job);
}
