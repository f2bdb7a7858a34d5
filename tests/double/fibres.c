/* A launch's threads as fibres. Each runs until it meets a barrier or waits for another block.
 * They jump between stacks by the compiler's own means, since the C library's longjmp may refuse
 * that, and under AddressSanitizer is very slow at it. */
#include "double.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MOST_FIBRES = 1024, STACK_BYTES = 256 << 10, MOST_COPIES = 4096, COPY_BYTES = 16 };

/* Their callers must assume nothing of what they do. */
#ifdef __clang__
#define JUMPS __attribute__((noinline, no_sanitize("address")))
#else
#define JUMPS __attribute__((noipa, no_sanitize("address")))
#endif
typedef void *Place[5];

typedef struct Block {
    unsigned running, waiting, generation;
    int votes, result;
} Block;

/* Its threads' words alternate between two tables, so that one wait is enough for an exchange. */
typedef struct Warp {
    unsigned waiting, generation;
    DoubleWords tables[2][DOUBLE_WARP];
} Warp;

typedef struct Copy {
    const void *arrivals; /* of a bulk copy, which is in no group */
    int group, bytes;
    unsigned char *to;
    const unsigned char *from;
} Copy;

typedef struct Fibre {
    DoubleThread self;
    Block *block;
    Warp *warp;
    Place place;
    Copy copies[MOST_COPIES];
    int copy_count, group;
    bool has_stack, is_running;
    char stack[STACK_BYTES];
} Fibre;

static Fibre *fibres, *current;
static Place scheduler;
static DoubleKernel kernel_at_work;
static void **arguments_at_work;
static long long microseconds_spent;

static const DoubleThread *self(void)
{
    return &current->self;
}

JUMPS static void jump(Place place)
{
    __builtin_longjmp(place, 1);
}

JUMPS static void yield(void)
{
    if (!__builtin_setjmp(current->place))
        jump(scheduler);
}

static void require(bool condition, const char *fault)
{
    if (condition)
        return;
    fprintf(stderr, "double: %s\n", fault);
    abort();
}

static int barrier(int vote)
{
    Block *block = current->block;
    const unsigned generation = block->generation;
    block->votes |= vote;
    if (++block->waiting == current->self.threads.x)
        *block = (Block){block->running, 0, generation + 1, 0, block->votes};
    for (; block->generation == generation; yield())
        require(block->running == current->self.threads.x, "a thread left before a barrier");
    return block->result;
}

/* The data arrives as late as it may, and until then the destination is rubbish. */
static void start_bulk_copy(const void *arrivals, unsigned char *to, const unsigned char *from,
                            int bytes)
{
    require(current->copy_count < MOST_COPIES, "too many copies in flight");
    require(((size_t)to | (size_t)from | (size_t)bytes) % COPY_BYTES == 0, "a copy is misaligned");
    for (int word = 0; word < bytes / 4; word++)
        require(((const unsigned *)from)[word] != DOUBLE_RUBBISH,
                "a copy reads memory that was never written");
    current->copies[current->copy_count++] =
        (Copy){arrivals, current->group, bytes, memset(to, 0xFF, (size_t)bytes), from};
}

static void start_copy(unsigned char *to, const unsigned char *from)
{
    start_bulk_copy(NULL, to, from, COPY_BYTES);
}

static void group_copies(void)
{
    current->group++;
}

static void finish_some(const void *arrivals, int end_group)
{
    int left = 0;
    for (const Copy *copy = current->copies; copy < current->copies + current->copy_count; copy++)
        if (copy->arrivals == arrivals && copy->group < end_group)
            memcpy(copy->to, copy->from, (size_t)copy->bytes);
        else
            current->copies[left++] = *copy;
    current->copy_count = left;
}

static void finish_groups(int groups_left)
{
    finish_some(NULL, current->group - groups_left);
}

static void finish_bulk_copies(const void *arrivals)
{
    finish_some(arrivals, current->group + 1);
}

static const DoubleWords *share_in_warp(const DoubleWords *own)
{
    Warp *warp = current->warp;
    const unsigned generation = warp->generation, lane = current->self.thread.x % DOUBLE_WARP;
    warp->tables[generation % 2][lane] = *own;
    if (++warp->waiting == DOUBLE_WARP) {
        warp->waiting = 0;
        warp->generation++;
    }
    for (; warp->generation == generation; yield())
        require(current[(int)(lane ^ 1) - (int)lane].is_running &&
                    current->block->waiting + DOUBLE_WARP <= current->self.threads.x,
                "a thread left its warp before an exchange");
    return warp->tables[generation % 2];
}

static void spend(int microseconds)
{
    microseconds_spent += microseconds;
}

static void serve(void)
{
    static const DoubleServices SERVICES = {
        self,          barrier,       yield,           start_copy,
        group_copies,  finish_groups, start_bulk_copy, finish_bulk_copies,
        share_in_warp, spend};
    for (;; yield()) {
        kernel_at_work(&SERVICES, arguments_at_work);
        require(!current->copy_count, "a copy was never waited for");
        current->is_running = false;
        current->block->running--;
    }
}

JUMPS static void resume(Fibre *fibre)
{
    static ucontext_t start;
    current = fibre;
    if (__builtin_setjmp(scheduler))
        return;
    if (current->has_stack)
        jump(current->place);
    current->has_stack = true;
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = current->stack, .ss_size = STACK_BYTES};
    makecontext(&start, serve, 0);
    setcontext(&start);
}

/* The order of threads flips with each round, so that a missing barrier shows either way. */
static void run_fibres(unsigned count)
{
    static unsigned round;
    for (bool any = true; any; round++) {
        any = false;
        for (unsigned i = 0; i < count; i++) {
            Fibre *fibre = &fibres[round % 2 ? count - 1 - i : i];
            if (fibre->is_running)
                resume(fibre);
            any |= fibre->is_running;
        }
    }
}

long long double_launch(DoubleKernel kernel, void **arguments, DoubleIndex grid, unsigned threads,
                        unsigned shared_bytes, int cooperative)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Block states[MOST_FIBRES];
    static Warp warps[MOST_FIBRES / DOUBLE_WARP];
    const unsigned blocks = grid.x * grid.y, together = cooperative ? blocks : 1;
    require(together * threads <= MOST_FIBRES, "too many threads at once");
    pthread_mutex_lock(&lock);
    if (!fibres)
        fibres = mmap(NULL, MOST_FIBRES * sizeof *fibres, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(fibres != MAP_FAILED, "no room for the threads");
    kernel_at_work = kernel;
    arguments_at_work = arguments;
    microseconds_spent = 0;
    unsigned char *shared[MOST_FIBRES];
    for (unsigned b = 0; b < together; b++)
        shared[b] = double_allocate(shared_bytes);
    for (unsigned first = 0; first < blocks; first += together) {
        for (unsigned b = 0; b < together; b++) {
            states[b] = (Block){.running = threads};
            memset(shared[b], 0xFF, shared_bytes);
            for (unsigned t = 0; t < threads; t++) {
                Fibre *fibre = &fibres[b * threads + t];
                fibre->self = (DoubleThread){{t, 0},
                                             {(first + b) % grid.x, (first + b) / grid.x},
                                             {threads, 1},
                                             grid,
                                             shared[b]};
                fibre->block = &states[b];
                fibre->warp = &warps[(b * threads + t) / DOUBLE_WARP];
                fibre->is_running = true;
            }
        }
        run_fibres(together * threads);
    }
    for (unsigned b = 0; b < together; b++)
        double_release(shared[b]);
    const long long spent = microseconds_spent;
    pthread_mutex_unlock(&lock);
    return spent;
}
