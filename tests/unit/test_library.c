/* The public interface, as a host program uses it. */
#include "harness.h"

#include <dirent.h>
#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FIT[] = "{\"variables\": [{\"name\": \"a\", \"min\": -0.5, \"max\": 9.5}],"
                          "\"rows\": \"y.csv\", \"devices\": [\"cpu/1\", \"cpu/2\"],"
                          "\"swarm\": {\"seed\": 1}, \"stop\": {\"iterations\": 100},"
                          "\"cost\": {\"expression\": \"(a - y)^2\"}}";

static starling_job *fit_job(void)
{
    starling_job *job = NULL;
    setenv("STARLING_CACHE", scratch_folder(), 1);
    scratch_text("y.csv", "y\n1.5\n2.5\n");
    assert_ok(starling_job_parse(FIT, scratch_folder(), &job, &failure));
    return job;
}

static double cost_at(starling_problem *problem, double point)
{
    double cost = 0;
    assert_ok(starling_evaluate(problem, &point, 1, &cost, &failure));
    return cost;
}

START_TEST(a_pool_keeps_its_data_for_many_problems)
{
    starling_job *job = fit_job();
    starling_pool *pool = NULL;
    starling_problem *first = NULL, *second = NULL;
    starling_result *result = NULL;
    assert_ok(starling_pool_open(job, &pool, &failure));
    assert_ok(starling_problem_create(pool, job, &first, &failure));
    scratch_text("y.csv", "the file is no longer needed");

    assert_ok(starling_job_set(job, "cost.expression", "a +", &failure));
    assert_fails(starling_problem_create(pool, job, &second, &failure), 2, "at character 4");
    assert_ok(starling_job_set(job, "cost.expression", "a*y", &failure));
    assert_ok(starling_problem_create(pool, job, &second, &failure));
    ck_assert_double_eq(cost_at(first, 2), 0.5);
    ck_assert_double_eq(cost_at(second, 2), 8);
    assert_fails(starling_evaluate(first, (double[]){1, NAN}, 2, (double[2]){0}, &failure), 2,
                 "point 1: a is nan");

    assert_ok(starling_search(first, job, NULL, NULL, &result, &failure));
    ck_assert_double_eq_tol(*starling_result_point(result, NULL), 2, 1e-6);
    ck_assert_ptr_nonnull(strstr(starling_result_json(result), "\"uploaded_bytes\":16,"));
    starling_result_free(result);
    starling_problem_free(first);
    starling_problem_free(second);
    starling_pool_close(pool);
    starling_job_free(job);
}
END_TEST

static int entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Threads that have been told to end may take a moment. */
static int threads_once_settled(int expected)
{
    for (int tries = 0; tries < 1000 && entries("/proc/self/task") > expected; tries++)
        usleep(10000);
    return entries("/proc/self/task");
}

START_TEST(everything_is_given_back)
{
    starling_job *job = fit_job();
    const int threads = entries("/proc/self/task"), files = entries("/proc/self/fd");
    size_t heap = 0;
    for (int run = 0; run < 60; run++) {
        starling_result *result = NULL;
        assert_ok(starling_run(job, NULL, NULL, &result, NULL));
        starling_result_free(result);
        ck_assert_int_eq(threads_once_settled(threads), threads);
        heap = run == 19 ? heap_bytes() : heap;
    }
    ck_assert_int_eq(entries("/proc/self/fd"), files);
    ck_assert_uint_le(heap_bytes(), heap + 32768);
    starling_job_free(job);
}
END_TEST

static int watch_heap(const starling_progress *progress, void *context)
{
    size_t *heaps = context;
    size_t *peak = &heaps[progress->iteration > 1000];
    *peak = heap_bytes() > *peak ? heap_bytes() : *peak;
    return progress->iteration == 2000;
}

START_TEST(memory_stays_flat_and_progress_can_stop_the_search)
{
    starling_job *job = fit_job();
    starling_result *result = NULL;
    size_t heaps[2] = {0};
    assert_ok(starling_job_set(job, "variables.a.count", "200", &failure));
    assert_ok(starling_job_set(job, "cost.expression", "a[7]*y", &failure));
    assert_ok(starling_job_set(job, "swarm.size", "800", &failure));
    assert_ok(starling_job_set(job, "stop.iterations", "9999", &failure));
    assert_ok(starling_run(job, watch_heap, heaps, &result, &failure));
    ck_assert_ptr_nonnull(
        strstr(starling_result_json(result), "\"stop\":\"interrupted\",\"iterations\":2000,"));
    ck_assert_uint_le(heaps[1], heaps[0] + heaps[0] / 5);
    starling_result_free(result);
    starling_job_free(job);
}
END_TEST

/* localedef makes a locale with a decimal comma, so that none need be installed. */
START_TEST(the_hosts_locale_changes_nothing)
{
    char command[1024], *json = NULL;
    const char *source = scratch_text(
        "comma.source",
        "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    snprintf(command, sizeof command, "localedef -c -i %s -f %s %s/comma 2>/dev/null", source,
             scratch_text("comma.map", "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n"), scratch_folder());
    ck_assert_int_ge(system(command), 0);
    setenv("LOCPATH", scratch_folder(), 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    ck_assert_str_eq(localeconv()->decimal_point, ",");

    starling_job *job = fit_job();
    assert_ok(starling_job_set(job, "cost.expression", "0.25*a*y", &failure));
    assert_ok(starling_eval(job, (double[]){9.25}, 1, &json, &failure));
    ck_assert_ptr_nonnull(strstr(json, "{\"cost\":9.25,"));
    starling_free(json);
    starling_job_free(job);
}
END_TEST

START_TEST(a_table_is_loaded_again_only_once_its_file_has_changed)
{
    starling_job *job = fit_job();
    starling_pool *pool = NULL;
    assert_ok(starling_job_set(job, "tables.k", "k.csv", &failure));
    assert_ok(starling_job_set(job, "cost.expression", "a*k", &failure));
    scratch_text("k.csv", "3\n");
    assert_ok(starling_pool_open(job, &pool, &failure));
    for (int round = 0; round < 3; round++) {
        starling_problem *problem = NULL;
        starling_result *result = NULL;
        if (round == 2)
            scratch_text("k.csv", "50\n");
        assert_ok(starling_problem_create(pool, job, &problem, &failure));
        ck_assert_double_eq(cost_at(problem, 1), round < 2 ? 6 : 100);
        assert_ok(starling_search(problem, job, NULL, NULL, &result, &failure));
        ck_assert_ptr_nonnull(strstr(starling_result_json(result), round < 2
                                                                       ? "\"uploaded_bytes\":8,"
                                                                       : "\"uploaded_bytes\":16,"));
        starling_result_free(result);
        starling_problem_free(problem);
    }
    starling_pool_close(pool);
    starling_job_free(job);
}
END_TEST

/* The highest x on the unit disc. */
START_TEST(a_caller_can_evaluate_the_points_itself)
{
    starling_job *job = NULL;
    starling_asker *asker = NULL;
    starling_result *result = NULL;
    assert_ok(starling_job_parse(
        "{\"variables\": [{\"name\": \"x\", \"count\": 2, \"min\": -3, \"max\": 3}],"
        "\"cost\": {\"maximize\": true}, \"swarm\": {\"seed\": 1, \"size\": 64},"
        "\"stop\": {\"evaluations\": 20001}}",
        NULL, &job, &failure));
    assert_ok(starling_asker_open(job, &asker, &failure));
    starling_job_free(job);
    double costs[64], violations[64];
    assert_fails(starling_tell(asker, costs, NULL, &failure), 2, "must follow");
    int64_t count = 0, told = 0;
    for (const double *x = NULL; !starling_ask(asker, &x, &count, NULL) && count; told += count) {
        const double first = *x;
        assert_ok(starling_ask(asker, &x, &count, &failure));
        ck_assert_double_eq(*x, first);
        for (int64_t i = 0; i < count; i++) {
            costs[i] = x[2 * i];
            violations[i] = hypot(x[2 * i], x[2 * i + 1]) - 1;
        }
        assert_ok(starling_tell(asker, costs, violations, &failure));
    }
    ck_assert_int_eq(told, 20001);
    assert_ok(starling_asker_result(asker, &result, &failure));
    starling_asker_close(asker);
    ck_assert_double_eq_tol(starling_result_cost(result), 1, 1e-6);
    ck_assert_double_eq(starling_result_violation(result), 0);
    ck_assert_ptr_nonnull(strstr(starling_result_json(result), "\"stop\":\"evaluations\""));
    starling_result_free(result);
}
END_TEST

static int two_bowls(const double *points, int64_t count, double *values, void *context)
{
    (void)context;
    for (int64_t i = 0; i < count; i++) {
        values[2 * i] = points[i] * points[i];
        values[2 * i + 1] = (points[i] - 2) * (points[i] - 2);
    }
    return 0;
}

/* 1 and -1 in turn. */
static int alternate(const double *points, int64_t count, double *values, void *context)
{
    (void)points;
    double *sign = context;
    for (int64_t i = 0; i < count; i++)
        values[i] = *sign = -*sign;
    return 0;
}

static starling_result *run_function(const char *cost, starling_function function)
{
    starling_job *job = NULL;
    starling_result *result = NULL;
    assert_ok(starling_job_parse("{\"variables\": [{\"name\": \"x\", \"min\": -3, \"max\": 3}],"
                                 "\"swarm\": {\"seed\": 1}, \"stop\": {\"evaluations\": 5000}}",
                                 NULL, &job, &failure));
    assert_ok(starling_job_set(job, "cost", cost, &failure));
    assert_ok(starling_run_function(job, &function, NULL, NULL, NULL, &result, &failure));
    starling_job_free(job);
    return result;
}

START_TEST(a_result_has_its_front_or_the_error_of_its_mean)
{
    const double *points = NULL, *costs = NULL;
    int objectives = 0;
    starling_result *result =
        run_function("{\"objectives\": 2}", (starling_function){.evaluate = two_bowls});
    ck_assert_int_eq(starling_result_front(result, &points, &costs, &objectives), 100);
    ck_assert_int_eq(objectives, 2);
    ck_assert_double_eq_tol(points[99], 2, 0.01);
    ck_assert_double_eq(costs[198], points[99] * points[99]);
    ck_assert_double_nan(starling_result_cost_error(result));
    starling_result_free(result);

    result = run_function("{\"noisy\": true}", (starling_function){0, alternate, &(double){1}});
    ck_assert_int_eq(starling_result_front(result, &points, &costs, NULL), 0);
    ck_assert_double_eq_tol(starling_result_cost(result), 0, 0.02);
    ck_assert_double_eq_tol(starling_result_cost_error(result), 0.1, 0.01); /* of about 100 draws */
    starling_result_free(result);
}
END_TEST

START_TEST(errors_and_handles_may_be_null)
{
    starling_job *job = NULL;
    ck_assert_int_eq(starling_job_parse("{", NULL, &job, NULL), STARLING_BAD_INPUT);
    ck_assert_ptr_null(job);
    starling_job_free(NULL);
    starling_pool_close(NULL);
    starling_problem_free(NULL);
    starling_result_free(NULL);
    starling_asker_close(NULL);
}
END_TEST

Suite *test_suite(void)
{
    return suite_of(
        "library",
        (const TTest *[]){
            a_pool_keeps_its_data_for_many_problems,
            a_table_is_loaded_again_only_once_its_file_has_changed,
            a_caller_can_evaluate_the_points_itself, everything_is_given_back,
            memory_stays_flat_and_progress_can_stop_the_search, the_hosts_locale_changes_nothing,
            a_result_has_its_front_or_the_error_of_its_mean, errors_and_handles_may_be_null, NULL});
}
