/* For an island whose block is one warp. All its lanes call these together. */
__forceinline__ int own_lane()
{
    return (int)threadIdx.x;
}

/* The best of the lanes' entries, and of equal ones that with the lowest member. */
__forceinline__ Ranked best_in_warp(Ranked own)
{
    for (int mask = 1; mask < HOP_LANES; mask *= 2) {
        const Ranked other = {
            {from_partner(own.score.violation, mask), from_partner(own.score.cost, mask)},
            from_partner((int)own.member, mask)};
        if (score_better(other.score, own.score) ||
            (!score_better(own.score, other.score) && other.member < own.member))
            own = other;
    }
    return own;
}

/* Ends a launch, in which each lane has had so many costs that were `nonfinite`. */
__forceinline__ void end_warp_launch(const IslandLaunch &launch, Island *island, int steps,
                                     int64_t evaluations, int nonfinite)
{
    for (int mask = 1; mask < HOP_LANES; mask *= 2)
        nonfinite += from_partner(nonfinite, mask);
    if (own_lane())
        return;
    island->evaluations += evaluations;
    island->nonfinite += nonfinite;
    end_launch(launch, island, steps);
}
