#include "eval/services.h"

typedef struct Summing {
    const Jacobians *jacobians;
    int firsts[MOST_DEVICES + 1]; /* by seat */
} Summing;

static Jacobians share_of(const Problem *problem, const Summing *summing, int seat)
{
    return jacobians_part(summing->jacobians, &problem->layout, summing->firsts[seat],
                          summing->firsts[seat + 1] - summing->firsts[seat]);
}

static int sum_share(Problem *problem, int seat, void *summing, starling_error *error)
{
    const Jacobians share = share_of(problem, summing, seat);
    return jacobians_sum(problem_program(problem, seat), &share, error);
}

static int sum_split(Problem *problem, const Jacobians *jacobians, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const int64_t count = jacobians->count;
    const int first = (int)(count * cluster->link.rank / cluster->link.size);
    const Jacobians own =
        jacobians_part(jacobians, &problem->layout, first,
                       (int)(count * (cluster->link.rank + 1) / cluster->link.size) - first);
    Summing summing = {.jacobians = &own};
    balancer_split(&problem->balancers.jacobians, own.count);
    for (int seat = 0; seat < problem->seat_count; seat++)
        summing.firsts[seat + 1] =
            summing.firsts[seat] + (int)problem->balancers.jacobians.shares[seat];
    TRY(problem_compute(problem, sum_share, &summing, error));
    double seconds[MOST_DEVICES];
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Jacobians share = share_of(problem, &summing, seat);
        seconds[seat] = share.count ? problem_member(problem, seat)->seconds : 0;
        problem->usage[seat].evaluations += jacobians_evaluations(&share, &problem->layout);
        problem->usage[seat].busy_seconds += seconds[seat];
    }
    balancer_record(&problem->balancers.jacobians, seconds);
    return cluster_gather(cluster, 0, own.sums,
                          (int64_t)own.count * jacobian_products(&problem->layout) *
                              (int64_t)sizeof *own.sums,
                          jacobians->sums, error);
}

static int sum_bands(Problem *problem, int seat, void *wave, starling_error *error)
{
    return jacobians_sum_bands(problem_program(problem, seat), wave,
                               problem_program(problem, 0)->jacobians.host_sums, error);
}

static int sum_spread(Problem *problem, Jacobians *wave, starling_error *error)
{
    const Program *lead = problem_program(problem, 0);
    const int64_t each = (int64_t)wave->count * jacobian_products(&problem->layout);
    const int first = lead->holding.first_band;
    const int end = problem_program(problem, problem->seat_count - 1)->holding.end_band;
    double *sums = lead->jacobians.host_sums;
    TRY(problem_compute(problem, sum_bands, wave, error));
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Holding *holding = &problem_program(problem, seat)->holding;
        if (holding->end_band > holding->first_band)
            problem->usage[seat].evaluations += jacobians_evaluations(wave, &problem->layout);
        problem->usage[seat].busy_seconds += problem_member(problem, seat)->seconds;
    }
    TRY(cluster_gather(problem->pool->cluster, 0, sums + first * each,
                       (end - first) * each * (int64_t)sizeof *sums, sums, error));
    jacobians_merge(lead, wave, sums);
    return 0;
}

int problem_sum_jacobians(Problem *problem, const Jacobians *jacobians, starling_error *error)
{
    if (!problem_is_spread(problem))
        return sum_split(problem, jacobians, error);
    const int capacity =
        jacobians_capacity(&problem->layout, &problem_program(problem, 0)->holding.view);
    for (int first = 0; first < jacobians->count; first += capacity) {
        Jacobians wave = jacobians_part(jacobians, &problem->layout, first,
                                        (int)smaller(capacity, jacobians->count - first));
        TRY(sum_spread(problem, &wave, error));
    }
    return 0;
}

int problem_sum_jacobians_aside(Problem *problem, const Jacobians *jacobians, starling_error *error)
{
    Usage usage[MOST_DEVICES];
    double rows_read[MOST_DEVICES];
    const int seats = problem->seat_count;
    for (int seat = 0; seat < seats; seat++) {
        usage[seat] = problem->usage[seat];
        rows_read[seat] = problem_program(problem, seat)->rows_read;
    }
    const int status = problem_sum_jacobians(problem, jacobians, error);
    for (int seat = 0; seat < seats; seat++) {
        problem->usage[seat] = usage[seat];
        problem_program(problem, seat)->rows_read = rows_read[seat];
    }
    return status;
}

static int constrain_on_lead(Problem *problem, int seat, void *batch, starling_error *error)
{
    return seat ? 0 : program_constrain(problem_program(problem, 0), batch, error);
}

/* One device serves all ranks, so that even unlike ones stay in step. */
int problem_constrain(Problem *problem, const StarlingConstraintLaunch *batch,
                      starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const int64_t bytes =
        (int64_t)batch->count * constraint_numbers(&problem->layout) * (int64_t)sizeof(double);
    if (!batch->count)
        return 0;
    if (!cluster->link.rank)
        TRY(problem_compute(problem, constrain_on_lead, (void *)batch, error));
    return cluster_gather(cluster, 0, batch->values, cluster->link.rank ? 0 : bytes, batch->values,
                          error);
}
