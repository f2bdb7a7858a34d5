/* The `auto` search, asked and told directly. */
#include "harness.h"

#include "methods/method.h"

#include <stdlib.h>
#include <string.h>

enum { MOST = 2000, ROWS = 12 };

/* A search and what it has been seen to do. */
typedef struct Trial {
    MethodSetup options;
    double (*cost)(const double *u);
    double (*violation)(const double *u);
    double (*residual)(const double *u, int row);
    void (*constraints)(const double *u, double *values); /* as many as the options say */
    bool prune;
    int least; /* it stops short of a budget rather than ask with fewer left */

    void *search;
    Allocations memory;
    int64_t evaluations, iterations, batches, pruned;
    uint64_t digest; /* of every point */
    Score score;
    double best[MOST];
} Trial;

static int dimension;

static void end(Trial *trial)
{
    allocations_free(&trial->memory);
}

static void begin(Trial *trial)
{
    trial->options.memory = &trial->memory;
    trial->options.size = trial->options.size ? trial->options.size : AUTO_METHOD.defaults.size;
    dimension = trial->options.dimension;
    trial->options.least_squares = trial->residual;
    trial->score = NO_SCORE;
    assert_ok(AUTO_METHOD.open(&trial->options, &trial->search, &failure));
}

static void form_sums(const Trial *trial, const double *differences, double *sums)
{
    const int n = dimension;
    memset(sums, 0, normal_equations_length(n) * sizeof *sums);
    for (int row = 0; row < ROWS; row++) {
        double u[MOST], slopes[MOST], residual = trial->residual(differences, row);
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

/* Goes on until `budget` evaluations are made in all. Check's assertions are slow, so there is one.
 */
static Score spend(Trial *trial, int64_t budget)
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
            form_sums(trial, batch.differences + i * differences_length(dimension),
                      batch.sums + i * normal_equations_length(dimension));
    }
    ck_assert_msg(sound, "a batch failed, was too large or left the box");
    return trial->score;
}

static Score run(Trial *trial, int64_t budget)
{
    begin(trial);
    const Score score = spend(trial, budget);
    end(trial);
    return score;
}

static double square(double x)
{
    return x * x;
}

static double sphere(const double *u)
{
    double sum = 0;
    for (int i = 0; i < dimension; i++)
        sum += square(u[i] - 0.3);
    return sum;
}

static double rastrigin(const double *u)
{
    double sum = 0;
    for (int i = 0; i < dimension; i++)
        sum += square(10 * u[i] - 3.3) + 20 * square(sin(M_PI * (10 * u[i] - 3.3)));
    return sum;
}

/* A narrow valley that lies along no coordinate. */
static double valley(const double *u)
{
    double sum = 0, weight = 1, along = 0;
    for (int i = 0; i < dimension; i++, weight *= 8) {
        along += (i % 2 ? 1 : -1) * (u[i] - 0.4);
        sum += weight * square(along);
    }
    return sum;
}

static double terraces(const double *u)
{
    return floor(1e6 * sqrt(valley(u)));
}

static double kinks(const double *u)
{
    return fabs(u[0] + u[1] - 0.9) + 30 * fabs(u[0] - u[1] + u[2] - 0.2) + fabs(u[2] - 0.3);
}

static double single_valley(const double *u)
{
    double rounded[MOST];
    for (int i = 0; i < dimension; i++)
        rounded[i] = (float)u[i];
    return (float)(1 + valley(rounded));
}

static double total(const double *u)
{
    double sum = 0;
    for (int i = 0; i < dimension; i++)
        sum += u[i];
    return sum;
}

static double mostly_nan(const double *u)
{
    return 12 * u[0] - 6 < 2 ? NAN : square(12 * u[0] - 9);
}

static double never_finite(const double *u)
{
    return u[0] < 0.5 ? INFINITY : -INFINITY;
}

static double constant(const double *u)
{
    (void)u;
    return 7;
}

static double mixed(const double *u)
{
    return square(floor(12 * u[0]) + 1 - 6.4) + square(u[1] - 0.25);
}

static double over_the_seam(const double *u)
{
    return square(sin(M_PI * (u[0] - 0.9999))) + square(sin(M_PI * (u[0] - u[1] + 0.0002)));
}

static double radius(const double *u)
{
    return square(5 * u[0]) + square(5 * u[1]);
}

static double short_of_three(const double *u)
{
    return 3 - 5 * (u[0] + u[1]);
}

static double short_of_eleven(const double *u)
{
    return 11 - 5 * (u[0] + u[1]);
}

/* A sphere of radius 0.3, and a plane that cuts off the point of it that is lowest in `total`. */
static void on_a_sphere(const double *u, double *values)
{
    values[0] = -0.09;
    for (int i = 0; i < dimension; i++)
        values[0] += square(u[i] - 0.5);
    values[1] = 0.5 - u[0];
}

static const bool SPHERE_AND_PLANE[] = {true, false};

/* Three rugged pairs, each along axes of its own that are not the box's. */
static double rugged_pairs(const double *u)
{
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        const double a = u[i] - 0.61, b = u[i + 3] - 0.27;
        const double along[] = {12 * a + 9 * b, 9 * a - 12 * b};
        for (int k = 0; k < 2; k++)
            sum += 0.3 * square(along[k]) + 20 * square(sin(M_PI * along[k]));
    }
    return sum;
}

/* The length of a tour of cities that lie evenly on a circle, in a shuffled order. */
static double tour(const double *u)
{
    double angles[MOST] = {0}, length = 0;
    for (int city = 0; city < dimension; city++)
        angles[(int)(u[city] * dimension)] = 2 * M_PI * (city * 7 % dimension) / dimension;
    for (int i = 0; i < dimension; i++)
        length += 2 * fabs(sin((angles[i] - angles[(i + 1) % dimension]) / 2));
    return length;
}

static double ignores_the_second(const double *u)
{
    return 1 + square(u[0] - 0.3) + square(u[2] - 0.6);
}

static double decays(const double *u, int row)
{
    const double t = row / 4.0;
    return 10 * u[0] * exp(-10 * u[1] * t) + 10 * u[2] * exp(-10 * u[3] * t) - exp(-t) -
           2 * exp(-1.5 * t);
}

static double line(const double *u, int row)
{
    return u[0] + u[1] * row - (0.5 + 0.25 * row + (row % 4 == 0 || row % 4 == 3 ? 0.1 : -0.1));
}

START_TEST(hard_shapes_are_solved)
{
    static const struct {
        double (*cost)(const double *u);
        int dimension;
        double at_most;
    } cases[] = {{valley, 8, 1e-18}, {rastrigin, 8, 1e-12},  {terraces, 5, 0},
                 {kinks, 3, 1e-9},   {mostly_nan, 1, 1e-20}, {total, 10, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Trial trial = {.options = {.dimension = cases[i].dimension}, .cost = cases[i].cost};
        const double cost = run(&trial, 50000).cost;
        ck_assert_msg(cost <= cases[i].at_most, "case %zu ends at %g", i, cost);
    }
}
END_TEST

START_TEST(single_precision_is_solved_to_its_last_bits)
{
    Coordinate coordinates[6];
    for (int i = 0; i < 6; i++)
        coordinates[i] = (Coordinate){.relative = FLT_EPSILON};
    Trial trial = {.options = {6, coordinates, FLT_EPSILON}, .cost = single_valley};
    ck_assert_double_le(run(&trial, 15000).cost, 1 + 4 * FLT_EPSILON);
}
END_TEST

START_TEST(thousands_of_variables_take_linear_memory)
{
    Trial trial = {.options = {.dimension = MOST}, .cost = sphere};
    begin(&trial);
    ck_assert_double_lt(spend(&trial, 12000).cost, 1e-6);
    Text bytes = {0};
    assert_ok(AUTO_METHOD.serialize(trial.search, &(Codec){.bytes = &bytes}, &failure));
    ck_assert_uint_lt(bytes.length, (size_t)MOST * 24000);
    text_free(&bytes);
    end(&trial);
}
END_TEST

START_TEST(a_cost_that_is_never_finite_has_no_best)
{
    Trial trial = {.options = {.dimension = 3}, .cost = never_finite};
    ck_assert(run(&trial, 5000).cost == INFINITY);
    ck_assert_int_eq(trial.evaluations, 5000);
}
END_TEST

START_TEST(levels_are_kept_whole)
{
    Trial trial = {
        .options = {.dimension = 2, .coordinates = (Coordinate[]){{.levels = 12}, {.levels = 0}}},
        .cost = mixed};
    ck_assert_double_eq_tol(run(&trial, 3000).cost, 0.16, 1e-12);
    ck_assert_double_eq(trial.best[0], 5.5 / 12);
    Trial fit = {
        .options = {.dimension = 2, .coordinates = (Coordinate[]){{.levels = 5}, {.levels = 0}}},
        .residual = line};
    ck_assert_double_eq_tol(run(&fit, 3000).cost, 0.12, 1e-12);
}
END_TEST

START_TEST(a_polish_crosses_a_periodic_seam)
{
    const Coordinate periodic = {.periodic = true};
    Trial trial = {.options = {2, (Coordinate[]){periodic, periodic}, .start_count = 1,
                               .starts = (double[]){0.001, 0.999}},
                   .cost = over_the_seam};
    ck_assert_double_lt(run(&trial, 2000).cost, 1e-16);
    ck_assert_double_eq_tol(trial.best[1], 0.0001, 1e-8);
}
END_TEST

START_TEST(feasibility_comes_first)
{
    Trial trial = {.options = {.dimension = 2}, .cost = radius, .violation = short_of_three};
    Score score = run(&trial, 30000);
    ck_assert_double_eq(score.violation, 0);
    ck_assert_double_eq_tol(score.cost, 4.5, 1e-8);
    trial = (Trial){.options = {.dimension = 2}, .cost = radius, .violation = short_of_eleven};
    ck_assert_double_eq(run(&trial, 5000).violation, 1);
}
END_TEST

START_TEST(a_polish_follows_each_constraint)
{
    Trial trial = {
        .options = {.dimension = 10, .constraint_count = 2, .is_equality = SPHERE_AND_PLANE},
        .cost = total,
        .constraints = on_a_sphere};
    const Score score = run(&trial, 1000);
    ck_assert_double_eq(score.violation, 0);
    ck_assert_double_eq_tol(score.cost, 5 - 0.3 * 3, 1e-7);
}
END_TEST

START_TEST(a_smooth_cost_is_solved_early)
{
    Trial trial = {.options = {.dimension = 6}, .cost = valley};
    ck_assert_double_lt(run(&trial, 600).cost, 1e-10);
}
END_TEST

START_TEST(groups_that_do_not_interact_are_searched_apart)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        Trial trial = {.options = {.dimension = 6, .seed = seed}, .cost = rugged_pairs};
        ck_assert_double_lt(run(&trial, 60000).cost, 1e-10);
    }
}
END_TEST

START_TEST(a_permutation_is_put_in_order)
{
    Coordinate coordinates[30];
    for (int i = 0; i < 30; i++)
        coordinates[i] = (Coordinate){.levels = 30, .is_permuted = true};
    Trial trial = {.options = {30, coordinates}, .cost = tour};
    ck_assert_double_eq_tol(run(&trial, 5000).cost, 60 * sin(M_PI / 30), 1e-12);
}
END_TEST

START_TEST(a_discrete_space_is_evaluated_once)
{
    const Coordinate item = {.levels = 4, .is_permuted = true};
    Trial trial = {
        .options = {6, (Coordinate[]){{.levels = 5}, item, item, item, item, {.levels = 3}}},
        .cost = rastrigin};
    begin(&trial);
    spend(&trial, 10000);
    ck_assert_int_eq(trial.evaluations, (int64_t)5 * 24 * 3);
    ck_assert(AUTO_METHOD.findings(trial.search).is_exhausted);
    end(&trial);
}
END_TEST

START_TEST(a_plateau_is_found)
{
    Trial trial = {.options = {.dimension = 3}, .cost = ignores_the_second};
    begin(&trial);
    spend(&trial, 5000);
    const bool *is_flat = AUTO_METHOD.findings(trial.search).is_flat;
    ck_assert(is_flat && !is_flat[0] && is_flat[1] && !is_flat[2]);
    end(&trial);
}
END_TEST

START_TEST(an_iteration_is_worth_its_size_however_it_is_asked_for)
{
    for (int least = 1; least <= 128; least *= 128) {
        Trial trial = {.options = {.dimension = 4, .least_batch = least}, .residual = decays};
        run(&trial, (int64_t)50 * 128);
        ck_assert_int_eq(trial.iterations, 50);
        ck_assert(least == 1 ? trial.batches > 300 : trial.batches == 50);
    }
}
END_TEST

START_TEST(start_points_come_first)
{
    const double starts[] = {0.3, 0.3, 0.9, 0.1};
    Trial trial = {.options = {.dimension = 2, .start_count = 2, .starts = starts}};
    MethodBatch batch;
    begin(&trial);
    assert_ok(AUTO_METHOD.ask(trial.search, INT64_MAX, &batch, &failure));
    ck_assert_int_ge(batch.count, 2);
    ck_assert_mem_eq(batch.points, starts, sizeof starts);
    end(&trial);
}
END_TEST

START_TEST(any_size_of_batch_is_kept_to)
{
    const int sizes[] = {1, 7, 4096};
    for (int i = 0; i < 3; i++) {
        Trial trial = {.options = {.dimension = 4, .size = sizes[i]}, .cost = sphere};
        ck_assert_double_lt(run(&trial, 50001).cost, 1e-12);
        ck_assert_int_eq(trial.evaluations, 50001);
    }
}
END_TEST

enum { KINDS = 6 };

static Trial kind_of_trial(int kind)
{
    static const Coordinate MIXED[] = {{.levels = 40},
                                       {.levels = 0},
                                       {.levels = 3, .is_permuted = true},
                                       {.levels = 3, .is_permuted = true},
                                       {.levels = 3, .is_permuted = true},
                                       {.levels = 0}};
    return (Trial){.options = {kind < 4 ? 4 : 6, kind == 4 ? MIXED : NULL, .seed = 5, .size = 100,
                               .constraint_count = kind == 3 ? 2 : 0,
                               .is_equality = SPHERE_AND_PLANE},
                   .cost = kind == 5 ? rugged_pairs : rastrigin,
                   .violation = kind == 1 ? short_of_three : NULL,
                   .residual = kind == 2 ? decays : NULL,
                   .constraints = kind == 3 ? on_a_sphere : NULL};
}

START_TEST(the_seed_changes_the_points_and_pruning_does_not)
{
    for (int kind = 0; kind < KINDS; kind++) {
        Trial plain = kind_of_trial(kind), pruned = plain, other = plain;
        pruned.prune = true;
        other.options.seed += UINT64_C(1) << 40;
        ck_assert_double_eq(run(&plain, 20000).cost, run(&pruned, 20000).cost);
        run(&other, 20000);
        ck_assert_uint_eq(plain.digest, pruned.digest);
        ck_assert_uint_ne(plain.digest, other.digest);
        ck_assert_int_gt(pruned.pruned, kind == 3 ? 0 : 500);
    }
}
END_TEST

static int reload(Trial *trial, Text *bytes)
{
    end(trial);
    assert_ok(AUTO_METHOD.open(&trial->options, &trial->search, &failure));
    return AUTO_METHOD.serialize(trial->search, &(Codec){bytes, .is_reading = true}, &failure);
}

START_TEST(a_saved_search_goes_on_to_the_same_bits)
{
    for (int kind = 0; kind < KINDS; kind++) {
        Trial whole = kind_of_trial(kind), parts = whole;
        begin(&parts);
        parts.least = AUTO_METHOD.defaults.size;
        for (int64_t budget = 200; budget < 9000; budget += 197) {
            spend(&parts, budget);
            Text bytes = {0};
            assert_ok(AUTO_METHOD.serialize(parts.search, &(Codec){.bytes = &bytes}, &failure));
            Text short_bytes = {bytes.data, .length = bytes.length - 1};
            assert_fails(reload(&parts, &short_bytes), STARLING_BAD_INPUT, "damaged");
            assert_ok(reload(&parts, &bytes));
            text_free(&bytes);
        }
        parts.least = 0;
        ck_assert_double_eq(spend(&parts, 10000).cost, run(&whole, 10000).cost);
        ck_assert_uint_eq(whole.digest, parts.digest);
        end(&parts);
    }
}
END_TEST

START_TEST(the_default_stop_comes_after_the_answer)
{
    double (*costs[])(const double *) = {valley, constant, never_finite};
    const double answers[] = {1e-18, 7, INFINITY};
    for (int i = 0; i < 3; i++) {
        Trial trial = {.options = {.dimension = 5}, .cost = costs[i]};
        begin(&trial);
        while (!AUTO_METHOD.settled(trial.search) && trial.evaluations < 200000)
            spend(&trial, trial.evaluations + 128);
        ck_assert(AUTO_METHOD.settled(trial.search));
        ck_assert(trial.score.cost <= answers[i]);
        end(&trial);
    }
}
END_TEST

START_TEST(close_decays_are_told_apart)
{
    Trial trial = {.options = {.dimension = 4}, .residual = decays};
    ck_assert_double_lt(run(&trial, 15000).cost, 1e-24);
    ck_assert_double_eq_tol(fmin(trial.best[1], trial.best[3]), 0.1, 1e-8);
}
END_TEST

START_TEST(a_line_has_the_textbook_standard_errors)
{
    Trial trial = {.options = {.dimension = 3}, .residual = line};
    begin(&trial);
    ck_assert_double_eq_tol(spend(&trial, 2000).cost, 0.12, 1e-12);
    double differences[9], sums[13], errors[3];
    UnitBox *box = method_new_box(&trial.options);
    differences_around(box, trial.best, NULL, true, differences);
    form_sums(&trial, differences, sums);
    const ResidualNoise noise = {
        .sums = {[STARLING_PRESENCE] = ROWS, [STARLING_INFLUENCE] = sums[12]}};
    normal_equations_errors(3, sums, &noise, errors);
    const double variance = 0.12 / (ROWS - 2), scatter = 143, mean = 5.5;
    ck_assert_double_eq_tol(errors[0], sqrt(variance * (1.0 / ROWS + mean * mean / scatter)), 1e-9);
    ck_assert_double_eq_tol(errors[1], sqrt(variance / scatter), 1e-9);
    ck_assert_double_nan(errors[2]);

    double twins[] = {2, 2, 2, 2, 0, 0, 1};
    normal_equations_errors(2, twins, &noise, errors);
    ck_assert(isnan(errors[0]) && isnan(errors[1]));
    end(&trial);
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("auto",
                    (const TTest *[]){hard_shapes_are_solved,
                                      single_precision_is_solved_to_its_last_bits,
                                      thousands_of_variables_take_linear_memory,
                                      a_cost_that_is_never_finite_has_no_best,
                                      levels_are_kept_whole,
                                      a_polish_crosses_a_periodic_seam,
                                      feasibility_comes_first,
                                      a_polish_follows_each_constraint,
                                      a_smooth_cost_is_solved_early,
                                      groups_that_do_not_interact_are_searched_apart,
                                      a_permutation_is_put_in_order,
                                      a_discrete_space_is_evaluated_once,
                                      a_plateau_is_found,
                                      an_iteration_is_worth_its_size_however_it_is_asked_for,
                                      start_points_come_first,
                                      any_size_of_batch_is_kept_to,
                                      the_seed_changes_the_points_and_pruning_does_not,
                                      a_saved_search_goes_on_to_the_same_bits,
                                      the_default_stop_comes_after_the_answer,
                                      close_decays_are_told_apart,
                                      a_line_has_the_textbook_standard_errors,

                                      NULL});
}
