/* The `auto` search, asked and told directly. */
#include "auto_trial.h"
#include "harness.h"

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
    double rounded[MOST_COORDINATES];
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
    double angles[MOST_COORDINATES] = {0}, length = 0;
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
        const double cost = trial_run(&trial, 50000).cost;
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
    ck_assert_double_le(trial_run(&trial, 15000).cost, 1 + 4 * FLT_EPSILON);
}
END_TEST

START_TEST(thousands_of_variables_take_linear_memory)
{
    Trial trial = {.options = {.dimension = MOST_COORDINATES}, .cost = sphere};
    trial_begin(&trial);
    ck_assert_double_lt(trial_spend(&trial, 12000).cost, 1e-6);
    Text bytes = {0};
    assert_ok(AUTO_METHOD.serialize(trial.search, &(Codec){.bytes = &bytes}, &failure));
    ck_assert_uint_lt(bytes.length, (size_t)MOST_COORDINATES * 24000);
    text_free(&bytes);
    trial_end(&trial);
}
END_TEST

START_TEST(a_cost_that_is_never_finite_has_no_best)
{
    Trial trial = {.options = {.dimension = 3}, .cost = never_finite};
    ck_assert(trial_run(&trial, 5000).cost == INFINITY);
    ck_assert_int_eq(trial.evaluations, 5000);
}
END_TEST

START_TEST(levels_are_kept_whole)
{
    Trial trial = {
        .options = {.dimension = 2, .coordinates = (Coordinate[]){{.levels = 12}, {.levels = 0}}},
        .cost = mixed};
    ck_assert_double_eq_tol(trial_run(&trial, 3000).cost, 0.16, 1e-12);
    ck_assert_double_eq(trial.best[0], 5.5 / 12);
    Trial fit = {
        .options = {.dimension = 2, .coordinates = (Coordinate[]){{.levels = 5}, {.levels = 0}}},
        .residual = line};
    ck_assert_double_eq_tol(trial_run(&fit, 3000).cost, 0.12, 1e-12);
}
END_TEST

START_TEST(a_polish_crosses_a_periodic_seam)
{
    const Coordinate periodic = {.periodic = true};
    Trial trial = {.options = {2, (Coordinate[]){periodic, periodic}, .start_count = 1,
                               .starts = (double[]){0.001, 0.999}},
                   .cost = over_the_seam};
    ck_assert_double_lt(trial_run(&trial, 2000).cost, 1e-16);
    ck_assert_double_eq_tol(trial.best[1], 0.0001, 1e-8);
}
END_TEST

START_TEST(feasibility_comes_first)
{
    Trial trial = {.options = {.dimension = 2}, .cost = radius, .violation = short_of_three};
    Score score = trial_run(&trial, 30000);
    ck_assert_double_eq(score.violation, 0);
    ck_assert_double_eq_tol(score.cost, 4.5, 1e-8);
    trial = (Trial){.options = {.dimension = 2}, .cost = radius, .violation = short_of_eleven};
    ck_assert_double_eq(trial_run(&trial, 5000).violation, 1);
}
END_TEST

START_TEST(a_polish_follows_each_constraint)
{
    Trial trial = {
        .options = {.dimension = 10, .constraint_count = 2, .is_equality = SPHERE_AND_PLANE},
        .cost = total,
        .constraints = on_a_sphere};
    const Score score = trial_run(&trial, 1000);
    ck_assert_double_eq(score.violation, 0);
    ck_assert_double_eq_tol(score.cost, 5 - 0.3 * 3, 1e-7);
}
END_TEST

START_TEST(a_smooth_cost_is_solved_early)
{
    Trial trial = {.options = {.dimension = 6}, .cost = valley};
    ck_assert_double_lt(trial_run(&trial, 600).cost, 1e-10);
}
END_TEST

START_TEST(groups_that_do_not_interact_are_searched_apart)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        Trial trial = {.options = {.dimension = 6, .seed = seed}, .cost = rugged_pairs};
        ck_assert_double_lt(trial_run(&trial, 60000).cost, 1e-10);
    }
}
END_TEST

START_TEST(a_permutation_is_put_in_order)
{
    Coordinate coordinates[30];
    for (int i = 0; i < 30; i++)
        coordinates[i] = (Coordinate){.levels = 30, .is_permuted = true};
    Trial trial = {.options = {30, coordinates}, .cost = tour};
    ck_assert_double_eq_tol(trial_run(&trial, 5000).cost, 60 * sin(M_PI / 30), 1e-12);
}
END_TEST

START_TEST(a_discrete_space_is_evaluated_once)
{
    const Coordinate item = {.levels = 4, .is_permuted = true};
    Trial trial = {
        .options = {6, (Coordinate[]){{.levels = 5}, item, item, item, item, {.levels = 3}}},
        .cost = rastrigin};
    trial_begin(&trial);
    trial_spend(&trial, 10000);
    ck_assert_int_eq(trial.evaluations, (int64_t)5 * 24 * 3);
    ck_assert(AUTO_METHOD.findings(trial.search).is_exhausted);
    trial_end(&trial);
}
END_TEST

START_TEST(a_plateau_is_found)
{
    Trial trial = {.options = {.dimension = 3}, .cost = ignores_the_second};
    trial_begin(&trial);
    trial_spend(&trial, 5000);
    const bool *is_flat = AUTO_METHOD.findings(trial.search).is_flat;
    ck_assert(is_flat && !is_flat[0] && is_flat[1] && !is_flat[2]);
    trial_end(&trial);
}
END_TEST

START_TEST(an_iteration_is_worth_its_size_however_it_is_asked_for)
{
    for (int least = 1; least <= 128; least *= 128) {
        Trial trial = {.options = {.dimension = 4, .least_batch = least}, .residual = decays};
        trial_run(&trial, (int64_t)50 * 128);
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
    trial_begin(&trial);
    assert_ok(AUTO_METHOD.ask(trial.search, INT64_MAX, &batch, &failure));
    ck_assert_int_ge(batch.count, 2);
    ck_assert_mem_eq(batch.points, starts, sizeof starts);
    trial_end(&trial);
}
END_TEST

START_TEST(any_size_of_batch_is_kept_to)
{
    const int sizes[] = {1, 7, 4096};
    for (int i = 0; i < 3; i++) {
        Trial trial = {.options = {.dimension = 4, .size = sizes[i]}, .cost = sphere};
        ck_assert_double_lt(trial_run(&trial, 50001).cost, 1e-12);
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
        ck_assert_double_eq(trial_run(&plain, 20000).cost, trial_run(&pruned, 20000).cost);
        trial_run(&other, 20000);
        ck_assert_uint_eq(plain.digest, pruned.digest);
        ck_assert_uint_ne(plain.digest, other.digest);
        ck_assert_int_gt(pruned.pruned, kind == 3 ? 0 : 500);
    }
}
END_TEST

static int reload(Trial *trial, Text *bytes)
{
    trial_end(trial);
    assert_ok(AUTO_METHOD.open(&trial->options, &trial->search, &failure));
    return AUTO_METHOD.serialize(trial->search, &(Codec){bytes, .is_reading = true}, &failure);
}

START_TEST(a_saved_search_goes_on_to_the_same_bits)
{
    for (int kind = 0; kind < KINDS; kind++) {
        Trial whole = kind_of_trial(kind), parts = whole;
        trial_begin(&parts);
        parts.least = AUTO_METHOD.defaults.size;
        for (int64_t budget = 200; budget < 9000; budget += 197) {
            trial_spend(&parts, budget);
            Text bytes = {0};
            assert_ok(AUTO_METHOD.serialize(parts.search, &(Codec){.bytes = &bytes}, &failure));
            Text short_bytes = {bytes.data, .length = bytes.length - 1};
            assert_fails(reload(&parts, &short_bytes), STARLING_BAD_INPUT, "damaged");
            assert_ok(reload(&parts, &bytes));
            text_free(&bytes);
        }
        parts.least = 0;
        ck_assert_double_eq(trial_spend(&parts, 10000).cost, trial_run(&whole, 10000).cost);
        ck_assert_uint_eq(whole.digest, parts.digest);
        trial_end(&parts);
    }
}
END_TEST

START_TEST(the_default_stop_comes_after_the_answer)
{
    double (*costs[])(const double *) = {valley, constant, never_finite};
    const double answers[] = {1e-18, 7, INFINITY};
    for (int i = 0; i < 3; i++) {
        Trial trial = {.options = {.dimension = 5}, .cost = costs[i]};
        trial_begin(&trial);
        while (!AUTO_METHOD.settled(trial.search) && trial.evaluations < 200000)
            trial_spend(&trial, trial.evaluations + 128);
        ck_assert(AUTO_METHOD.settled(trial.search));
        ck_assert(trial.score.cost <= answers[i]);
        trial_end(&trial);
    }
}
END_TEST

START_TEST(close_decays_are_told_apart)
{
    Trial trial = {.options = {.dimension = 4}, .residual = decays};
    ck_assert_double_lt(trial_run(&trial, 15000).cost, 1e-24);
    ck_assert_double_eq_tol(fmin(trial.best[1], trial.best[3]), 0.1, 1e-8);
}
END_TEST

START_TEST(a_line_has_the_textbook_standard_errors)
{
    Trial trial = {.options = {.dimension = 3}, .residual = line};
    trial_begin(&trial);
    ck_assert_double_eq_tol(trial_spend(&trial, 2000).cost, 0.12, 1e-12);
    double differences[9], sums[13], errors[3];
    UnitBox *box = method_new_box(&trial.options);
    differences_around(box, trial.best, NULL, true, differences);
    trial_form_sums(&trial, differences, sums);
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
    trial_end(&trial);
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
