/* An island that is a swarm of `auto`, from its scatter to its end. It has a block, whose threads
 * are the lanes of tasks/explore/rotated_pso.c. */
constexpr int SIZE = STARLING_ISLAND_SIZE, LANES = LANE_COUNT;

/* A swarm that has ended within this part of the epoch's steps is followed by another, since the
 * epoch lasts as long as its longest swarm. */
constexpr int STEPS_A_RESTART = 3;

/* The island has made so many `steps` before it. */
__forceinline__ void begin_swarm(const IslandLaunch &launch, const UnitBox &box, int place,
                                 int steps)
{
    __shared__ double start[AXES], reach[AXES];
    const Island *island = island_at(launch, place);
    Task *task = (Task *)task_at(launch, place);
    SHARED_LOOP (word, launch.task_bytes / 8)
        ((long long *)task)[word] = 0;
    MEET_LANES();
    RandomStream stream = stream_of(launch, SWARM_ISLANDS, place, 0);
    stream.name ^= (uint64_t)steps << 50;
    const TaskSetup setup = {SIZE, start, island->start == ANYWHERE ? nullptr : reach,
                             stream.name + 1};
    if (IS_FIRST_LANE && island->start == NEAR_BEST)
        hop_from(&box, &stream, island_positions(island), start, reach);
    if (IS_FIRST_LANE && island->start == AT_MAGNITUDES)
        hop_to_magnitudes(&box, &stream, start, reach);
    if (IS_FIRST_LANE)
        task->size = SIZE;
    MEET_LANES();
    rotated::start(task, &box, &setup);
}

__forceinline__ void evaluate_swarm(const IslandLaunch &launch, const UnitBox &box, Task *task,
                                    Island *island)
{
    unsigned long long nonfinite = 0;
    STARLING_ROLLED
    SHARED_LOOP (particle, SIZE) {
        double position[AXES];
        alignas(16) real x[STARLING_PITCH];
        RelationValues values;
        rotated::give_point(task, &box, (int)particle, position);
        place_point(launch, position, x);
        const Score score = score_point(launch, x, values);
        rotated::take(task, &box, (int)particle, {score, nullptr});
        nonfinite += score.cost == INFINITY;
    }
    if (nonfinite)
        atomicAdd((unsigned long long *)&island->nonfinite, nonfinite);
}

/* A particle may forget its best, so the island keeps the best of them all. Returns its score. */
__forceinline__ Score keep_leader(const UnitBox &box, Task *task, Island *island, Score best)
{
    const rotated::Arrays arrays = rotated::arrays_of(task, &box);
    const Score score = arrays.ranking[0].score;
    if (!score_better(score, best))
        return best;
    SHARED_LOOP (i, AXES)
        island_positions(island)[i] =
            rotated::best_at(&arrays, 0)[rotated::place_of(&arrays, 0, i)];
    return score;
}

__forceinline__ void run_swarm(const IslandLaunch &launch, int place)
{
    const UnitBox box = box_of(launch);
    Task *task = (Task *)task_at(launch, place);
    Island *island = island_at(launch, place);
    const int most = steps_of(launch, island);
    if (island->has_ended)
        return;
    __shared__ bool is_too_late;
    const int first = island->steps;
    Score best = island->score;
    bool begins = !first || task->ended, has_ended = false;
    int steps = 0;
    MEET_LANES();
    while (steps < most && !has_ended) {
        if (begins)
            begin_swarm(launch, box, place, first + steps);
        evaluate_swarm(launch, box, task, island);
        rotated::advance(task, &box, island->rival);
        best = keep_leader(box, task, island, best);
        steps++;
        MEET_LANES();
        if (IS_FIRST_LANE) {
            task->steps++;
            is_too_late = ends_for_target(launch, best, first + steps);
        }
        begins = task->ended;
        MEET_LANES();
        has_ended = is_too_late || (begins && STEPS_A_RESTART * (first + steps) >=
                                                  rotated::rotated_pso_most_steps(AXES));
    }
    if (!IS_FIRST_LANE)
        return;
    island->score = best;
    island->evaluations += (int64_t)steps * SIZE;
    island->has_ended = has_ended;
    end_launch(launch, island, steps);
}
