/* The kernel that gives the values of a job's constraints, for CPUs and GPUs. */
#ifdef STARLING_GPU
namespace user
{
#endif
STARLING_USER_INLINE void starling_relate(const real *x, const double *total, double *c);
STARLING_USER_INLINE void starling_call_constraints(const real *x, const void *named, double *c);
#ifdef STARLING_GPU
}
#endif

/* `given` is as StarlingTallies.given, for its bins. A value that the user's function leaves unset
 * is NaN. */
STARLING_INLINE void starling_relate_all(const real *x, const double *totals, const double *given,
                                         double *values)
{
    for (int i = 0; i < STARLING_RELATION_COUNT; i++)
        values[i] = NAN, values[STARLING_RELATION_COUNT + i] = 1;
    STARLING_USER(starling_relate)(x, totals, values);
#if STARLING_HAS_TOTALS
    const Totals named = starling_name_totals(totals, given);
    STARLING_USER(starling_call_constraints)(x, &named, values);
#else
    (void)given;
    STARLING_USER(starling_call_constraints)(x, 0, values);
#endif
}

STARLING_INLINE void starling_constrain_one(const StarlingConstraintLaunch *launch, long long point)
{
    const double *totals = launch->totals + point * STARLING_GIVEN_COUNT;
    starling_relate_all((const real *)launch->points + point * STARLING_PITCH, totals, totals,
                        launch->values + point * 2 * STARLING_RELATION_COUNT);
}

#ifdef STARLING_GPU
extern "C" __global__ void
starling_constrain(const __grid_constant__ StarlingConstraintLaunch launch)
{
    const int point = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (point < launch.count)
        starling_constrain_one(&launch, point);
}
#else
void starling_constrain(const StarlingConstraintLaunch *launch)
{
    for (int point = 0; point < launch->count; point++)
        starling_constrain_one(launch, point);
}
#endif
