#include "eval/resident_swarm.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { PARCEL_BYTES = 8 << 20 };

struct Resident {
    Problem *problem;
    SwarmPlan plan;

    /* Particles on their way from one seat to another, through the host. */
    void *parcel;
    int parcel_capacity, parcel_first, parcel_count, parcel_seat;
    bool parcel_to_host;
};

static Share *share_of(const Resident *swarm, int seat)
{
    return &problem_program(swarm->problem, seat)->share;
}

static int start_share(void *context, int member, starling_error *error)
{
    Resident *swarm = context;
    int seat = swarm->problem->seats[member];
    return seat < 0 ? 0 : share_start(share_of(swarm, seat), &swarm->plan, error);
}

int resident_open(Problem *problem, const SwarmPlan *plan, Resident **swarm, starling_error *error)
{
    Resident *opened = *swarm = calloc(1, sizeof *opened);
    if (!opened)
        return NO_MEMORY(error);
    opened->problem = problem;
    opened->plan = *plan;
    int64_t bytes = share_particle_bytes(&problem->layout);
    opened->parcel_capacity = (int)smaller(larger(PARCEL_BYTES / bytes, 1), plan->size);
    if (!(opened->parcel = calloc((size_t)opened->parcel_capacity, (size_t)bytes)))
        return NO_MEMORY(error);
    return pool_run(problem->pool, start_share, opened, error);
}

void resident_close(Resident *swarm)
{
    if (!swarm)
        return;
    free(swarm->parcel);
    free(swarm);
}

static int carry_parcel(void *context, int member, starling_error *error)
{
    Resident *swarm = context;
    if (swarm->problem->seats[member] != swarm->parcel_seat)
        return 0;
    return share_transfer(share_of(swarm, swarm->parcel_seat), swarm->parcel_first,
                          swarm->parcel_count, swarm->parcel, swarm->parcel_to_host, error);
}

static int carry(Resident *swarm, int seat, bool to_host, starling_error *error)
{
    swarm->parcel_seat = seat;
    swarm->parcel_to_host = to_host;
    return pool_run(swarm->problem->pool, carry_parcel, swarm, error);
}

/* Hands over the particles that `from` holds and that the new split gives to `to`. */
static int hand_over(Resident *swarm, int from, int to, starling_error *error)
{
    const Problem *problem = swarm->problem;
    const StarlingSwarmLaunch *held = &share_of(swarm, from)->launch;
    int64_t first = larger(held->first, problem->firsts[to]);
    int64_t end =
        smaller((int64_t)held->first + held->count, problem->firsts[to] + problem->shares[to]);
    for (; first < end; first += swarm->parcel_count) {
        swarm->parcel_first = (int)first;
        swarm->parcel_count = (int)smaller(end - first, swarm->parcel_capacity);
        TRY(carry(swarm, from, true, error));
        TRY(carry(swarm, to, false, error));
    }
    return 0;
}

static int advance_share(Problem *problem, int seat, void *context, starling_error *error)
{
    (void)context;
    Share *share = &problem_program(problem, seat)->share;
    return share->launch.count ? share_advance(share, error) : 0;
}

static void brief(Resident *swarm, int seat, const Burst *burst)
{
    const Problem *problem = swarm->problem;
    Share *share = share_of(swarm, seat);
    share->launch.first = (int)problem->firsts[seat];
    share->launch.count = (int)problem->shares[seat];
    share->launch.iteration = burst->iteration;
    share->launch.steps =
        problem->seat_count > 1 ? 1 : (int)smaller(burst->most_steps, share->most_steps);
    share->control->best = burst->best;
    share->control->watch = burst->watch;
    memcpy(share->control + 1, burst->leader, (size_t)point_bytes(&problem->layout));
}

/* Seats hold the particles in order, so the first with the lowest cost has the lowest index. */
static void gather(const Resident *swarm, Burst *burst)
{
    burst->costs = NULL;
    burst->nonfinite = 0;
    for (int seat = 0; seat < swarm->problem->seat_count; seat++) {
        const Share *share = share_of(swarm, seat);
        if (!share->launch.count)
            continue;
        burst->nonfinite += (int64_t)share->control->nonfinite;
        if (!burst->costs || share->launch.log_costs[0] < burst->costs[0]) {
            burst->steps = share->control->steps_done;
            burst->costs = share->launch.log_costs;
            burst->points = share->launch.log_points;
        }
    }
    burst->evaluations = (int64_t)burst->steps * swarm->plan.size;
}

int resident_advance(Resident *swarm, Burst *burst, starling_error *error)
{
    Problem *problem = swarm->problem;
    problem_split(problem, swarm->plan.size);
    for (int from = 0; from < problem->seat_count; from++)
        for (int to = 0; to < problem->seat_count; to++)
            if (from != to)
                TRY(hand_over(swarm, from, to, error));
    for (int seat = 0; seat < problem->seat_count; seat++)
        brief(swarm, seat, burst);
    TRY(problem_compute(problem, advance_share, NULL, error));
    gather(swarm, burst);
    problem_record(problem, burst->steps);
    return 0;
}

/* The first seat takes a whole swarm, and hands the others their shares with the next burst. */
int resident_visit(Resident *swarm, int64_t iteration, bool fills, ParticleVisitor visitor,
                   void *context, starling_error *error)
{
    const Layout *layout = &swarm->problem->layout;
    if (fills) {
        share_of(swarm, 0)->launch.first = 0;
        share_of(swarm, 0)->launch.count = swarm->plan.size;
    }
    for (int seat = 0; seat < swarm->problem->seat_count; seat++) {
        const StarlingSwarmLaunch *held = &share_of(swarm, seat)->launch;
        for (int done = 0; done < held->count; done += swarm->parcel_count) {
            swarm->parcel_first = held->first + done;
            swarm->parcel_count = (int)smaller(held->count - done, swarm->parcel_capacity);
            const StarlingParticles particles = starling_particles_at(
                share_parcel(layout, swarm->parcel, swarm->parcel_count), iteration);
            if (fills)
                memset(swarm->parcel, 0,
                       (size_t)(swarm->parcel_count * share_particle_bytes(layout)));
            else
                TRY(carry(swarm, seat, true, error));
            visitor(context, &particles, swarm->parcel_count);
            if (fills)
                TRY(carry(swarm, seat, false, error));
        }
    }
    return 0;
}
