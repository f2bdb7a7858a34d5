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

typedef struct Copy {
    unsigned char *to;
    const unsigned char *from;
} Copy;

typedef struct Fibre {
    DoubleThread self;
    Block *block;
    Place place;
    Copy copies[MOST_COPIES];
    int copy_count;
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
static void start_copy(unsigned char *to, const unsigned char *from)
{
    require(current->copy_count < MOST_COPIES, "too many copies in flight");
    require(((size_t)to | (size_t)from) % COPY_BYTES == 0, "a copy is misaligned");
    for (int word = 0; word < COPY_BYTES / 4; word++)
        require(((const unsigned *)from)[word] != DOUBLE_RUBBISH,
                "a copy reads memory that was never written");
    current->copies[current->copy_count++] = (Copy){memset(to, 0xFF, COPY_BYTES), from};
}

static void finish_copies(void)
{
    for (int i = 0; i < current->copy_count; i++)
        memcpy(current->copies[i].to, current->copies[i].from, COPY_BYTES);
    current->copy_count = 0;
}

static void spend(int microseconds)
{
    microseconds_spent += microseconds;
}

static void serve(void)
{
    static const DoubleServices SERVICES = {self, barrier, yield, start_copy, finish_copies, spend};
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
