/* The GPU's kernels for `each`. They are the library's own search, from src/tasks, with a thread
 * for each item. The files of tasks have like names within them, so each has a namespace. */
namespace search
{
namespace
{
#include "kernels/gpu/library.h"

#include "model/random_stream.h"
#include "model/score.h"
#include "model/unit_box.c"
#include "tasks/explore/population.c"
#include "tasks/finite_differences.c"
#include "tasks/linear_algebra.c"
#include "tasks/polish/damped_step.c"
#include "tasks/polish/descent.c"
#include "tasks/polish/hessian.c"
#include "tasks/polish/lbfgs.c"
#include "tasks/polish/line_search.c"
#include "tasks/polish/slopes.c"
#include "tasks/polish/sqp.c"
#include "tasks/quadratic_program.c"
#include "tasks/task.c"

namespace evolution
{
#include "tasks/explore/differential_evolution.c"
}
namespace integers
{
#include "tasks/polish/integer_search.c"
}
namespace permutations
{
#include "tasks/polish/permutation_search.c"
}
namespace quasi_newton
{
#include "tasks/polish/quasi_newton.c"
}
namespace marquardt
{
#include "tasks/polish/serial_marquardt.c"
}
using permutations::permutation_exchange_stretches;

#include "tasks/each/tasks.h"

constexpr StarlingEachShape SHAPE = {STARLING_EACH_SHAPE};

/* `kind` is known once this is inlined. A task that the shape rules out is not compiled. */
template <auto MEMBER, class... Arguments>
__forceinline__ auto call_task(EachTask kind, Arguments... arguments)
{
#define CALL_IF(own, space)                                                                        \
    if constexpr (constexpr auto function = space::functions().*MEMBER;                            \
                  each_uses(SHAPE, own) && (own <= EACH_QUASI_NEWTON || !IS_ON_DERIVATIVES))       \
        if (kind == own)                                                                           \
            return function(arguments...);
    constexpr bool IS_ON_DERIVATIVES = evolution::functions().*MEMBER == nullptr;
    CALL_IF(EACH_MARQUARDT, marquardt)
    CALL_IF(EACH_QUASI_NEWTON, quasi_newton)
    CALL_IF(EACH_INTEGERS, integers)
    CALL_IF(EACH_PERMUTATION, permutations)
    CALL_IF(EACH_EVOLUTION, evolution)
    return decltype((evolution::functions().*MEMBER)(arguments...))();
}
#define CALL_TASK(kind, member, ...) call_task<&TaskFunctions::member>(kind, __VA_ARGS__)

#include "tasks/each/steps.c"
#include "tasks/hops.c"

#undef memcpy
#undef memmove
#undef memset

/* A small part of a thread's memory is in its registers, or else beside that of its warp. */
template <int BYTES> struct NearMemory {
    static constexpr bool IS_NEAR = BYTES <= STARLING_MOST_LOCAL_BYTES;
    double words[IS_NEAR ? BYTES / sizeof(double) + 1 : 1];

    __forceinline__ void *instead_of(void *far)
    {
        return IS_NEAR ? words : far;
    }
};

template <EachStep STEP> __forceinline__ void run_items(const EachLaunch &launch)
{
    const int thread = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    NearMemory<SHAPE.workspace_bytes> workspace;
    NearMemory<SHAPE.fit_bytes> fit;
    EachMemory memory =
        each_memory(SHAPE, launch.scratch + thread * each_thread_bytes(SHAPE, STEP, launch.round));
    memory.workspace = workspace.instead_of(memory.workspace);
    memory.fit = fit.instead_of(memory.fit);
    each_run(&launch, STEP, {launch.first + thread, launch.end, (int)(gridDim.x * blockDim.x)},
             memory);
}
} // namespace
} // namespace search

#define STARLING_EACH_KERNEL(name, step)                                                           \
    extern "C" __global__ void __launch_bounds__(STARLING_EACH_THREADS, STARLING_EACH_BLOCKS)      \
        name(const __grid_constant__ search::EachLaunch launch)                                    \
    {                                                                                              \
        search::run_items<search::step>(launch);                                                   \
    }
STARLING_EACH_KERNEL(starling_each_begin, EACH_BEGIN)
STARLING_EACH_KERNEL(starling_each_explore, EACH_EXPLORE)
STARLING_EACH_KERNEL(starling_each_polish, EACH_POLISH)
STARLING_EACH_KERNEL(starling_each_judge, EACH_JUDGE)
STARLING_EACH_KERNEL(starling_each_gather, EACH_GATHER)
