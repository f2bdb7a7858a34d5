/* The kernel that gives the values of a job's constraints, or its objectives, for CPUs and GPUs. */
#ifdef STARLING_GPU
namespace user
{
#endif
#if STARLING_RELATION_COUNT
STARLING_USER_INLINE void starling_relate(const real *x, const double *total, double *c);
STARLING_USER_INLINE void starling_call_constraints(const real *x, const void *named, double *c);
#endif
#ifdef STARLING_OBJECTIVE_COUNT
STARLING_USER_INLINE void starling_objectives(const real *x, const double *total, const void *named,
                                              double *out);
#endif
#ifdef STARLING_GPU
}
#endif

#if STARLING_RELATION_COUNT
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
#endif

#ifdef STARLING_OBJECTIVE_COUNT
/* They are all NaN if a total is, as a cost would be. */
STARLING_INLINE void starling_find_objectives(const real *x, const double *totals, double *values)
{
    for (int i = 0; i < STARLING_OBJECTIVE_COUNT; i++)
        values[i] = NAN;
#if STARLING_HAS_TOTALS
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        if (totals[total] != totals[total])
            return;
    const Totals named = starling_name_totals(totals, totals);
    STARLING_USER(starling_objectives)(x, totals, &named, values);
#else
    STARLING_USER(starling_objectives)(x, totals, 0, values);
#endif
}
#endif

STARLING_INLINE void starling_constrain_one(const StarlingConstraintLaunch *launch, long long point)
{
    const real *x = (const real *)launch->points + point * STARLING_PITCH;
    const double *totals = launch->totals + point * STARLING_GIVEN_COUNT;
#ifdef STARLING_OBJECTIVE_COUNT
    if (launch->gives_objectives) {
        starling_find_objectives(x, totals, launch->values + point * STARLING_OBJECTIVE_COUNT);
        return;
    }
#endif
#if STARLING_RELATION_COUNT
    starling_relate_all(x, totals, totals, launch->values + point * 2 * STARLING_RELATION_COUNT);
#endif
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
