#include "tasks/each/judge.h"
#include "tasks/each/polish.h"

/* A result is a whole number of words, since a point's pitch is. */
SEARCHER_INLINE void gather_result(const EachLaunch *launch, int item)
{
    const int64_t bytes = each_result_bytes(each_shape(&launch->plan));
    memcpy((double *)(launch->gathered + item * bytes),
           (const double *)(launch->results + launch->active[item] * bytes), (size_t)bytes);
}

#ifdef STARLING_GPU
__forceinline__
#endif
    void
    each_run(const EachLaunch *launch, EachStep step, Items items, EachMemory memory)
{
    if (step == EACH_POLISH) {
        each_polish(launch, items, memory);
        return;
    }
    for (int item = items.first; item < items.end; item += items.stride) {
        if (step == EACH_BEGIN)
            each_begin(launch, item, memory);
        else if (step == EACH_EXPLORE)
            each_explore(launch, item, memory);
        else if (step == EACH_JUDGE)
            each_judge(launch, item, memory);
        else
            gather_result(launch, item);
    }
}

#ifndef STARLING_GPU
static int task_bytes(const EachPlan *plan, EachTask kind, int first, int count, int size)
{
    const UnitBox box = each_box(plan, first, count);
    return each_uses(plan->shape, kind)
               ? (int)round_up((int64_t)CALL_TASK(kind, bytes, &box, size), sizeof(double))
               : 0;
}

void each_size_memory(EachPlan *plan)
{
    StarlingEachShape *shape = &plan->shape;
    const int reals = shape->real_axes;
    shape->workspace_bytes = (int)workspace_lay_out(*shape, NULL).bytes;
    shape->fit_bytes = task_bytes(plan, EACH_MARQUARDT, 0, reals, 1);
    shape->explore_bytes =
        task_bytes(plan, EACH_EVOLUTION, 0, shape->axes, evolution_size(*shape, 0));
    shape->last_explore_bytes = task_bytes(plan, EACH_EVOLUTION, 0, shape->axes,
                                           evolution_size(*shape, LAST_GROWING_ROUND));
    int64_t most = larger(task_bytes(plan, EACH_QUASI_NEWTON, 0, reals, 1),
                          task_bytes(plan, EACH_INTEGERS, reals, shape->level_axes, 1));
    for (int axis = reals + shape->level_axes, count; axis < shape->axes; axis += count) {
        count = (int)plan->box.coordinates[axis].levels;
        most = larger(most, task_bytes(plan, EACH_PERMUTATION, axis, count, 1));
    }
    shape->polish_bytes = (int)most;
}
#endif
