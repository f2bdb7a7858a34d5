/* The search loop: its evaluator's contract, and ask and tell. */
#include "harness.h"

#include "job/problem.h"
#include "model/points.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 128 };

static const char *const ALGORITHMS[] = {"auto", "classic", "matlab"};

/* A job of x[0] and x[1]. The pairs of a key and its value end with NULL. */
static starling_job *job_with(const char *algorithm, const char *const *pairs)
{
    starling_job *job = NULL;
    setenv("STARLING_CACHE", scratch_folder(), 1);
    assert_ok(starling_job_parse(
        "{\"variables\": [{\"name\": \"x\", \"count\": 2, \"min\": -3, \"max\": 3}],"
        "\"swarm\": {\"seed\": 1, \"size\": 32}, \"stop\": {\"iterations\": 300}}",
        scratch_folder(), &job, &failure));
    assert_ok(starling_job_set(job, "swarm.algorithm", algorithm, &failure));
    for (; *pairs; pairs += 2)
        assert_ok(starling_job_set(job, pairs[0], pairs[1], &failure));
    return job;
}

#define JOB(algorithm, ...) job_with(algorithm, (const char *[]){__VA_ARGS__, NULL})

static double sphere(const double *x)
{
    return x[0] * x[0] + x[1] * x[1];
}

/* Replies for `at_once` points at a time, from the last to the first, and writes no cost before. */
typedef struct Backwards {
    Evaluator evaluator;
    const Request *request;
    int64_t at_once, left, next_id, replies;
} Backwards;

static int submit(Evaluator *evaluator, const Request *request, starling_error *error)
{
    (void)error;
    Backwards *own = (Backwards *)evaluator;
    ck_assert_int_eq(own->left, 0);
    ck_assert_int_eq(request->first_id, own->next_id);
    own->request = request;
    own->left = request->count;
    own->next_id += request->count;
    for (int64_t i = 0; i < request->count; i++)
        request->costs[i] = -1;
    return 0;
}

static int wait_for_some(Evaluator *evaluator, Reply *reply, starling_error *error)
{
    (void)error;
    Backwards *own = (Backwards *)evaluator;
    const int64_t count = smaller(own->at_once, own->left);
    own->left -= count;
    own->replies++;
    for (int64_t i = own->left; i < own->left + count; i++)
        own->request->costs[i] = sphere((const double *)own->request->points + 2 * i);
    *reply = (Reply){own->request->first_id + own->left, count};
    return 0;
}

static Outcome search_backwards(const starling_job *job, int64_t at_once)
{
    static const EvaluatorFunctions FUNCTIONS = {submit, .wait = wait_for_some};
    JobCost cost;
    SearchOptions options;
    Outcome outcome;
    Cluster alone = {.link = ALONE};
    assert_ok(job_cost(job, NULL, FLOAT64, &cost, &failure));
    assert_ok(job_search(job, false, &options, &failure));
    const Layout layout = layout_of(&cost.cost, false, FLOAT64);
    Backwards own = {{&FUNCTIONS, .cost = &cost.cost, .layout = &layout, .cluster = &alone},
                     .at_once = at_once};
    assert_ok(search_run(&own.evaluator, &options, (Observer){0}, &outcome, &failure));
    ck_assert_int_eq(own.next_id, outcome.evaluations);
    ck_assert_int_eq(own.replies, 21 * divide_up(32, at_once));
    job_search_free(&options);
    job_cost_free(&cost);
    return outcome;
}

START_TEST(replies_out_of_order_give_the_same_search)
{
    for (int i = 0; i < COUNT_OF(ALGORITHMS); i++) {
        starling_job *job = JOB(ALGORITHMS[i], "cost.builtin", "sphere", "stop.iterations", "20");
        Outcome whole = search_backwards(job, 32), parts = search_backwards(job, 5);
        ck_assert(whole.best.cost >= 0 && whole.best.cost < 1e-2);
        ck_assert_double_eq(parts.best.cost, whole.best.cost);
        ck_assert_mem_eq(parts.point, whole.point, 2 * sizeof(double));
        outcome_free(&whole);
        outcome_free(&parts);
        starling_job_free(job);
    }
}
END_TEST

/* Frees the job. */
static starling_asker *asker_of(starling_job *job, const starling_constraints *constraints)
{
    starling_asker *asker = NULL;
    assert_ok(starling_asker_open_constrained(job, constraints, &asker, &failure));
    starling_job_free(job);
    return asker;
}

/* Says whether there was an iteration left to make. */
static bool iterate(starling_asker *asker, double (*cost)(const double *x))
{
    const double *x = NULL;
    double costs[MOST_POINTS];
    int64_t count = 0;
    assert_ok(starling_ask(asker, &x, &count, &failure));
    for (int64_t i = 0; i < count; i++)
        costs[i] = cost(x + 2 * i);
    if (count)
        assert_ok(starling_tell(asker, costs, NULL, &failure));
    return count;
}

/* Minimises the sphere to the end, and closes the asker. */
static void assert_ends_at(starling_asker *asker, double first, double second, const char *words)
{
    starling_result *result = NULL;
    while (iterate(asker, sphere)) {
    }
    assert_ok(starling_asker_result(asker, &result, &failure));
    const double *x = starling_result_point(result, NULL);
    ck_assert_double_eq_tol(x[0], first, 2e-2);
    ck_assert_double_eq_tol(x[1], second, 2e-2);
    ck_assert_double_eq(starling_result_cost(result), sphere(x));
    ck_assert_double_ge(sphere(x), first * first + second * second - 1e-7);
    ck_assert_ptr_nonnull(strstr(starling_result_json(result), words));
    starling_result_free(result);
    starling_asker_close(asker);
}

START_TEST(ask_and_tell_keeps_the_jobs_constraints)
{
    for (int i = 0; i < COUNT_OF(ALGORITHMS); i++) {
        assert_ends_at(asker_of(JOB(ALGORITHMS[i], "constraints", "[\"x[0] + x[1] == SUM\"]",
                                    "constants.SUM", "2"),
                                NULL),
                       1, 1, "\"violation\":0");
        assert_ends_at(asker_of(JOB(ALGORITHMS[i], "constraints", "[\"x[1] >= 2\"]"), NULL), 0, 2,
                       "\"violation\":0");
    }
    assert_ends_at(asker_of(JOB("auto", "constraints", "[{\"function\": \"far\"}]", "cost.source",
                                "void far(const real *x, double *c) { c[0] = x[0] + 1; }"),
                            NULL),
                   -1, 0, "\"violation\":0");
}
END_TEST

START_TEST(ask_and_tell_refuses_constraints_that_it_cannot_keep)
{
    starling_job *job =
        JOB("auto", "constraints", "[\"worst <= 1\"]", "rows", "y.csv", "cost",
            "{\"file\": \"cost.c\", \"totals\": {\"worst\": {\"reduce\": \"max\"}}}");
    starling_asker *asker = NULL;
    assert_ok(starling_job_set(job, "constraints", "x[0] >= 1", &failure));
    assert_fails(starling_asker_open(job, &asker, &failure), 2, "list");
    assert_ok(starling_job_set(job, "constraints", "[\"worst <= 1\"]", &failure));
    assert_fails(starling_asker_open(job, &asker, &failure), 2,
                 "without the job's rows and totals");
    ck_assert_ptr_null(asker);
    starling_job_free(job);
}
END_TEST

/* Gives x[0] + x[1] and, if it is wanted, x[0]. Fails once `calls_left` has counted down to 0. */
static int sum_and_first(const double *points, int64_t count, int equalities_only, double *values,
                         void *calls_left)
{
    for (int64_t i = 0; i < 2 * count; i += 2) {
        values[i] = points[i] + points[i + 1];
        values[i + 1] = equalities_only ? NAN : points[i];
        if (!(fabs(points[i]) <= 3 && fabs(points[i + 1]) <= 3))
            return 1;
    }
    return calls_left && --*(int *)calls_left <= 0;
}

static const double LOWER[] = {2, -INFINITY}, UPPER[] = {2, 0.5};

START_TEST(ask_and_tell_keeps_the_callers_constraints_beside_the_jobs)
{
    const starling_constraints both = {2, LOWER, UPPER, .evaluate = sum_and_first};
    for (int i = 0; i < COUNT_OF(ALGORITHMS); i++)
        assert_ends_at(asker_of(JOB(ALGORITHMS[i], "swarm.runs", "2"), &both), 0.5, 1.5,
                       "\"violation\":0");
    assert_ends_at(asker_of(JOB("auto", "constraints", "[\"x[1] >= 1.75\"]"), &both), 0.25, 1.75,
                   "\"violation\":0");

    starling_job *job = JOB("auto", "swarm.runs", "1");
    starling_asker *asker = NULL;
    assert_fails(starling_asker_open_constrained(
                     job, &(starling_constraints){2, UPPER, LOWER, .evaluate = sum_and_first},
                     &asker, &failure),
                 2, "no value keeps constraint 1");
    assert_fails(
        starling_asker_open_constrained(job, &(starling_constraints){.count = 1}, &asker, &failure),
        2, "both limits and a function");
    starling_job_free(job);
}
END_TEST

START_TEST(a_constraint_function_can_end_the_search_with_its_best_point)
{
    int calls_left = INT32_MAX;
    starling_asker *asker =
        asker_of(JOB("auto", "swarm.runs", "1"),
                 &(starling_constraints){2, LOWER, UPPER, sum_and_first, &calls_left});
    while (starling_asker_progress(asker)->iteration < 100)
        iterate(asker, sphere);
    const double *x = NULL;
    int64_t count = 0;
    calls_left = 2;
    assert_fails(starling_ask(asker, &x, &count, &failure), 2, "constraint function");
    assert_ends_at(asker, 0.5, 1.5, "\"stop\":\"interrupted\"");
}
END_TEST

START_TEST(a_resume_under_new_constraints_trusts_no_stored_score)
{
    for (int i = 0; i < COUNT_OF(ALGORITHMS); i++) {
        const char *name = ALGORITHMS[i];
        assert_ends_at(
            asker_of(JOB(name, "output.checkpoint", name, "stop.iterations", "30"), NULL), 0, 0,
            "\"iterations\":30");
        assert_ends_at(asker_of(JOB(name, "output.checkpoint", name, "output.resume", "true",
                                    "constraints", "[\"x[0] + x[1] == 2\"]"),
                                NULL),
                       1, 1, "breaks the present constraints");
        assert_ends_at(asker_of(JOB(name, "output.checkpoint", name, "output.resume", "true",
                                    "constraints", "[\"x[0] + x[1] == 2\"]"),
                                NULL),
                       1, 1, "\"warnings\":[]");
        starling_asker *asker = NULL;
        starling_job *other = JOB(name, "output.checkpoint", name, "output.resume", "true",
                                  "constraints", "[\"x[0] + x[1] <= 2\"]");
        assert_fails(starling_asker_open(other, &asker, &failure), 2, "written: constraints");
        starling_job_free(other);
    }
}
END_TEST

START_TEST(personal_bests_are_each_particles_lowest_cost)
{
    starling_asker *asker = asker_of(JOB("matlab", "swarm.start", "[0.1, 0.1]"), NULL);
    double lowest[32], costs[32], bests[2 * 32];
    int64_t count = 0;
    for (int iteration = 0; iteration < 5; iteration++) {
        const double *x = NULL;
        assert_ok(starling_ask(asker, &x, &count, &failure));
        assert_fails(starling_asker_bests(asker, bests, costs, &count, &failure), 2, "must follow");
        for (int64_t i = 0; i < 32; i++) {
            costs[i] = sphere(x + 2 * i);
            lowest[i] = iteration ? fmin(lowest[i], costs[i]) : costs[i];
        }
        assert_ok(starling_tell(asker, costs, NULL, &failure));
        assert_ok(starling_asker_bests(asker, bests, costs, &count, &failure));
        ck_assert_int_eq(count, 32);
        assert_ok(starling_asker_bests(asker, NULL, NULL, &count, &failure));
        ck_assert_int_eq(count, 32);
        for (int64_t i = 0; i < 32; i++)
            ck_assert(costs[i] == lowest[i] && sphere(bests + 2 * i) == lowest[i]);
    }
    starling_asker_close(asker);
}
END_TEST

static int64_t calls;

/* The same for all of an iteration's 32 points: 10, 9, 8 and 7, and then 0.01 less each time. */
static double scripted(const double *x)
{
    (void)x;
    const int64_t iteration = calls++ / 32;
    return iteration < 4 ? 10 - (double)iteration : 7 - 0.01 * (double)(iteration - 3);
}

START_TEST(the_callers_limits_stop_as_particleswarm_does)
{
    const struct {
        starling_limits limits;
        const char *stop;
        int64_t iteration;
    } cases[] = {{{8, 0, 0, INT64_MAX, INFINITY, INFINITY}, "target", 3},
                 {{-INFINITY, 5, 0.01, INT64_MAX, INFINITY, INFINITY}, "stall_iterations", 8},
                 {{-INFINITY, 10, 0.01, 40, INFINITY, INFINITY}, "iterations", 40},
                 {{-INFINITY, 0, 0, INT64_MAX, 0, INFINITY}, "seconds", 0},
                 {{-INFINITY, 0, 0, INT64_MAX, INFINITY, INFINITY}, "iterations", 300}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        starling_job *job = JOB("classic", "swarm.runs", "1");
        assert_ok(starling_job_limit(job, &cases[i].limits, &failure));
        assert_fails(starling_job_limit(job, &(starling_limits){.seconds = NAN}, &failure), 2,
                     "NaN");
        starling_asker *asker = asker_of(job, NULL);
        for (calls = 0; iterate(asker, scripted);) {
        }
        ck_assert_str_eq(starling_asker_progress(asker)->stop, cases[i].stop);
        ck_assert_int_eq(starling_asker_progress(asker)->iteration, cases[i].iteration);
        starling_asker_close(asker);
    }
}
END_TEST

/* Its mean is 1 everywhere, and a few draws in a row are below 0.5. */
static double with_lucky_spells(const double *x)
{
    (void)x;
    return calls++ % 16 < 4 ? -2 : 2;
}

START_TEST(the_callers_target_is_not_reached_by_a_lucky_mean)
{
    starling_job *job = JOB("auto", "cost.noisy", "true");
    assert_ok(starling_job_limit(job, &(starling_limits){0.5, 0, 0, INT64_MAX, INFINITY, INFINITY},
                                 &failure));
    starling_asker *asker = asker_of(job, NULL);
    for (calls = 0; iterate(asker, with_lucky_spells);) {
    }
    ck_assert_str_eq(starling_asker_progress(asker)->stop, "iterations");
    starling_asker_close(asker);
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("driver",
                    (const TTest *[]){replies_out_of_order_give_the_same_search,
                                      ask_and_tell_keeps_the_jobs_constraints,
                                      ask_and_tell_refuses_constraints_that_it_cannot_keep,
                                      ask_and_tell_keeps_the_callers_constraints_beside_the_jobs,
                                      a_constraint_function_can_end_the_search_with_its_best_point,
                                      a_resume_under_new_constraints_trusts_no_stored_score,
                                      personal_bests_are_each_particles_lowest_cost,
                                      the_callers_limits_stop_as_particleswarm_does,
                                      the_callers_target_is_not_reached_by_a_lucky_mean, NULL});
}
