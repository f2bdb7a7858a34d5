/* A test double of the CUDA driver, NVML and NVRTC, in one library. It compiles the GPU kernels
 * with the system's C++ compiler and runs their threads as fibres, so the tests can follow the
 * kernels' logic and inject faults where there is no GPU. It is no evidence of a real GPU's
 * results.
 *
 *   DOUBLE_CARDS=N       the number of cards; 2 unless set
 *   DOUBLE_ARCHITECTURES=61,90  each card's compute capability, without the dot; 90 unless set
 *   DOUBLE_DRIVER=N      the driver's version; 13000 unless set
 *   DOUBLE_MIG=1         the cards are MIG instances of one GPU
 *   DOUBLE_FIRST_UUID=N  the cards' UUIDs count from N, as if those before were not visible
 *   DOUBLE_WATCHDOG=N    a launch that spends over N microseconds is ended; see double_spend
 *   DOUBLE_MEMORY=N      the bytes of each
 *   DOUBLE_CONTEXT=N     the bytes of a context; 32 MiB unless set
 *   DOUBLE_OTHERS=PATH   a file with a line for each card: the bytes that other processes hold
 *   DOUBLE_CAP=N         complains if the process ever holds more of a card
 *   DOUBLE_NO_NVML=1     free memory can be learnt only through a context
 *   DOUBLE_NO_PEERS=1    peer access is refused; otherwise a card reaches those before it
 *   DOUBLE_BAD_COPY=HOW  a peer copy leaves `zeros`, does `nothing`, changes its `last` bit, or
 *                        has its first two words `swapped`
 *   DOUBLE_GOOD_COPIES=N the peer copies that succeed before those
 *   DOUBLE_PROHIBITED=N  card N has that compute mode
 *   DOUBLE_BUSY=N        card N refuses a context
 *   DOUBLE_FAIL_AFTER=N  after N launches every wait reports an illegal address
 *   DOUBLE_HANG_AFTER=N  the launch after those never ends, nor does any call that waits for it
 *   DOUBLE_FAIL_CALL=N   the Nth call fails, and says so on stderr
 *   DOUBLE_FAIL_WITH=N   its CUresult; CUDA_ERROR_UNKNOWN unless set
 *
 * The library is NVRTC 13.0. A copy of it that is named libnvrtc.so.12 is 12.4, which knows older
 * cards but not the newest.
 *
 * Anything that is still held when the process ends is reported on stderr. */
#ifndef STARLING_TESTS_DOUBLE_H
#define STARLING_TESTS_DOUBLE_H

#include <stddef.h>

typedef struct DoubleIndex {
    unsigned x, y;
} DoubleIndex;

/* What a kernel knows of the thread that runs it. */
typedef struct DoubleThread {
    DoubleIndex thread, block, threads, blocks;
    unsigned char *shared;
} DoubleThread;

enum { DOUBLE_WARP = 32, DOUBLE_WORDS = 6 };

typedef struct DoubleWords {
    unsigned words[DOUBLE_WORDS];
} DoubleWords;

/* What the double does for a kernel. */
typedef struct DoubleServices {
    const DoubleThread *(*self)(void);
    int (*barrier)(int vote);
    void (*yield)(void);
    void (*start_copy)(unsigned char *to, const unsigned char *from);
    void (*group_copies)(void);
    void (*finish_groups)(int groups_left); /* -1 also for the copies that are in no group */
    void (*start_bulk_copy)(const void *arrivals, unsigned char *to, const unsigned char *from,
                            int bytes);
    void (*finish_bulk_copies)(const void *arrivals);
    /* Waits for all of the caller's warp, and gives DOUBLE_WORDS from each of its threads. */
    const DoubleWords *(*share_in_warp)(const DoubleWords *own);
    void (*spend)(int microseconds);
} DoubleServices;

typedef void (*DoubleKernel)(const DoubleServices *services, void **arguments);

/* Runs one block at a time, or all at once if they are `cooperative`. Returns the microseconds that
 * the threads have spent. */
long long double_launch(DoubleKernel kernel, void **arguments, DoubleIndex grid, unsigned threads,
                        unsigned shared_bytes, int cooperative);

/* A NaN in either precision. */
#define DOUBLE_RUBBISH 0xFFF7A5A5U

/* Memory that starts as words of rubbish and ends at a page that cannot be touched. */
void *double_allocate(size_t bytes);
size_t double_release(void *memory);

#endif
