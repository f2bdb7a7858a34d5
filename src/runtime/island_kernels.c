#include "runtime/island_kernels.h"

int island_kernels_suit(const Deployment *deployment, bool *suit, starling_error *error)
{
    *suit = false;
    if (!deployment->plan.workload.islands.axes)
        return 0;
    const Pool *pool = deployment->pool;
    bool is_unsuited = deployment->refuses_islands;
    is_unsuited |= deployment->layout->has_rows &&
                   !rows_suit_islands(pool->rows, &deployment->plan.workload.islands);
    for (int i = 0; i < deployment->count; i++)
        is_unsuited |= !is_gpu(&deployment->active[i].home->name);
    TRY(cluster_any(pool->cluster, &is_unsuited, error));
    *suit = !is_unsuited;
    return 0;
}

/* They stay for a workload that does not want them, which saves compiling anew. */
int island_kernels_choose(Deployment *deployment, bool has_room, starling_error *error)
{
    IslandLayout *own = &deployment->generated.layout.islands;
    const Workload *workload = &deployment->plan.workload;
    bool suit = false;
    TRY(island_kernels_suit(deployment, &suit, error));
    const bool has_them =
        has_room && (workload->wants_islands ? suit : own->axes && !workload->pso_runs);
    if (has_them == (own->axes > 0))
        return 0;
    *own = has_them ? workload->islands : (IslandLayout){0};
    if (has_them)
        deployment->generated.layout.pso = (PsoLayout){0};
    deployment_forget_binaries(deployment);
    return 0;
}
