// Follows a kernel's source, and gives each kernel an entry of one type.
template <class Launch> static void double_call(void (*kernel)(Launch), void **arguments)
{
    kernel(*(const Launch *)arguments[0]);
}

template <class First, class Second, class Third>
static void double_call(void (*kernel)(First, Second, Third), void **arguments)
{
    kernel(*(First *)arguments[0], *(Second *)arguments[1], *(Third *)arguments[2]);
}

#define DOUBLE_ENTRY(kernel)                                                                       \
    extern "C" void double_##kernel(const DoubleServices *services, void **arguments)              \
    {                                                                                              \
        double_services = services;                                                                \
        double_call(starling::kernel, arguments);                                                  \
    }

#if STARLING_HAS_ROWS && !defined(STARLING_EACH_SHAPE)
DOUBLE_ENTRY(starling_generate)
DOUBLE_ENTRY(starling_checksum)
#endif

#ifdef STARLING_KERNEL_THREADS
namespace starling
{
using user::cost;
}
DOUBLE_ENTRY(cost)
#elif STARLING_IS_CUSTOM
#elif defined(STARLING_EACH_SHAPE)
DOUBLE_ENTRY(starling_each_begin)
DOUBLE_ENTRY(starling_each_explore)
DOUBLE_ENTRY(starling_each_polish)
DOUBLE_ENTRY(starling_each_judge)
DOUBLE_ENTRY(starling_each_gather)
#elif STARLING_HAS_ROWS
DOUBLE_ENTRY(starling_prepare)
DOUBLE_ENTRY(starling_scan)
DOUBLE_ENTRY(starling_merge)
DOUBLE_ENTRY(starling_recount)
DOUBLE_ENTRY(starling_count_selected)
DOUBLE_ENTRY(starling_gather)
DOUBLE_ENTRY(starling_pick)
#else
DOUBLE_ENTRY(starling_evaluate)
DOUBLE_ENTRY(starling_step)
DOUBLE_ENTRY(starling_update_leader)
#if STARLING_STAGED
DOUBLE_ENTRY(starling_persist)
#endif
#endif

#ifdef STARLING_PSO_AXES
DOUBLE_ENTRY(starling_pso_move)
DOUBLE_ENTRY(starling_pso_constrain)
DOUBLE_ENTRY(starling_pso_score)
DOUBLE_ENTRY(starling_pso_conclude)
#endif

#ifdef STARLING_ISLAND_AXES
DOUBLE_ENTRY(starling_swarm_islands)
#if STARLING_ISLANDS_DESCEND || STARLING_ISLANDS_ARE_DISCRETE
DOUBLE_ENTRY(starling_hop_islands)
#endif
#endif

#if STARLING_HAS_PRODUCTS
DOUBLE_ENTRY(starling_weigh)
DOUBLE_ENTRY(starling_compare)
#endif
#if STARLING_SCANS && STARLING_HAS_RESIDUALS
DOUBLE_ENTRY(starling_jacobian)
#endif
#if STARLING_HAS_GRADIENT
DOUBLE_ENTRY(starling_differentiate)
#if STARLING_SCANS
DOUBLE_ENTRY(starling_gradient)
#endif
#endif
#if STARLING_RELATION_COUNT || defined(STARLING_OBJECTIVE_COUNT)
DOUBLE_ENTRY(starling_constrain)
#endif
