#include "auto_trial.h"

#include "harness.h"

#include <string.h>

int dimension;

void trial_end(Trial *trial)
{
    allocations_free(&trial->memory);
}

void trial_begin(Trial *trial)
{
    trial->options.memory = &trial->memory;
    trial->options.size = trial->options.size ? trial->options.size : AUTO_METHOD.defaults.size;
    dimension = trial->options.dimension;
    trial->options.least_squares = trial->residual;
    trial->score = NO_SCORE;
    assert_ok(AUTO_METHOD.open(&trial->options, &trial->search, &failure));
}

void trial_form_sums(const Trial *trial, const double *differences, double *sums)
{
    const int n = dimension;
    memset(sums, 0, normal_equations_length(n) * sizeof *sums);
    for (int row = 0; row < ROWS; row++) {
        double u[MOST_COORDINATES], slopes[MOST_COORDINATES],
            residual = trial->residual(differences, row);
        for (int i = 0; i < n; i++) {
            memcpy(u, differences, (size_t)n * sizeof *u);
            const double below = differences[n + i], above = u[i] = differences[2 * n + i];
            const double high = trial->residual(u, row);
            u[i] = below;
            slopes[i] = above > below ? (high - trial->residual(u, row)) / (above - below) : 0;
            for (int j = 0; j <= i; j++)
                sums[i * n + j] += slopes[i] * slopes[j];
            sums[n * n + i] += slopes[i] * residual;
        }
        sums[n * n + n] += residual * residual;
    }
}

static double cost_of(const Trial *trial, const double *u)
{
    double sum = 0;
    for (int row = 0; trial->residual && row < ROWS; row++)
        sum += trial->residual(u, row) * trial->residual(u, row);
    return trial->residual ? sum : trial->cost(u);
}

static bool allowed(const Trial *trial, const double *points, int count)
{
    for (int i = 0; i < count * dimension; i++) {
        const Coordinate *coordinates = trial->options.coordinates;
        const double levels = coordinates ? (double)coordinates[i % dimension].levels : 0;
        if (!(points[i] >= 0 && points[i] <= 1) ||
            (levels > 0 && points[i] != (floor(points[i] * levels) + 0.5) / levels))
            return false;
    }
    return true;
}

static void keep_best(Trial *trial, const double *point, Score score)
{
    if (!score_better(score, trial->score))
        return;
    trial->score = score;
    memcpy(trial->best, point, (size_t)dimension * sizeof *point);
}

/* Writes the constraints' values, and returns the violation. */
static double constrain(const Trial *trial, const double *u, double *values)
{
    double violation = 0;
    trial->constraints(u, values);
    for (int k = 0; k < trial->options.constraint_count; k++)
        violation += fmax(trial->options.is_equality[k] ? fabs(values[k]) - 1e-9 : values[k], 0);
    return violation;
}

/* Check's assertions are slow, so there is one. */
Score trial_spend(Trial *trial, int64_t budget)
{
    bool sound = true;
    for (MethodBatch batch; sound && budget - trial->evaluations >= trial->least;
         sound = sound && !AUTO_METHOD.tell(trial->search, &batch, &failure)) {
        const int64_t left = budget - trial->evaluations;
        sound = !AUTO_METHOD.ask(trial->search, left, &batch, &failure);
        if (!sound || !batch.evaluations)
            break;
        trial->evaluations += batch.evaluations;
        trial->iterations += !batch.is_partial;
        trial->batches++;
        sound = trial->evaluations <= budget && allowed(trial, batch.points, batch.count) &&
                allowed(trial, batch.differences, 3 * batch.jacobian_count) &&
                batch.evaluations <= trial->options.size;
        for (ptrdiff_t i = 0; i < batch.count; i++) {
            const double *u = batch.points + i * dimension;
            batch.costs[i] = cost_of(trial, u);
            if (trial->violation)
                batch.violations[i] = trial->violation(u);
            if (trial->constraints)
                batch.violations[i] =
                    constrain(trial, u, batch.constraints + i * trial->options.constraint_count);
            keep_best(trial, u, score_of(batch.costs[i], batch.violations[i]));
            if (trial->prune && batch.costs[i] >= batch.to_beat[i])
                batch.costs[i] = trial->pruned++ % 2 ? batch.to_beat[i] : INFINITY;
            for (int j = 0; j < dimension; j++)
                trial->digest = trial->digest * 1099511628211U + (uint64_t)(u[j] * 0x1p62);
        }
        for (size_t i = 0; i < (size_t)batch.jacobian_count; i++)
            trial_form_sums(trial, batch.differences + i * differences_length(dimension),
                            batch.sums + i * normal_equations_length(dimension));
    }
    ck_assert_msg(sound, "a batch failed, was too large or left the box");
    return trial->score;
}

Score trial_run(Trial *trial, int64_t budget)
{
    trial_begin(trial);
    const Score score = trial_spend(trial, budget);
    trial_end(trial);
    return score;
}
