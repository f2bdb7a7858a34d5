/* The caller's tasks on a pool's threads, and giving the devices back. */
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MANY = 5000 };

static starling_job *job;
static starling_pool *pool;

static void open_pool(const char *placement)
{
    setenv("STARLING_CACHE", scratch_folder(), 1);
    scratch_text("make.c", "void y(long long index, real *out) { *out = index * SCALE; }\n"
                           "void z(long long index, real *out) { *out = 1; }");
    assert_ok(starling_job_parse(
        "{\"variables\": [{\"name\": \"a\", \"min\": 0, \"max\": 9}], \"constants\": {\"SCALE\": "
        "1},"
        "\"rows\": {\"y\": {\"generate\": \"make.c\", \"count\": 1000}, \"z\": {\"generate\": "
        "\"make.c\"}},"
        "\"devices\": [\"cpu/1\", \"cpu/1\"], \"cost\": {\"expression\": \"a*y\"}}",
        scratch_folder(), &job, &failure));
    assert_ok(starling_job_set(job, "memory.placement", placement, &failure));
    assert_ok(starling_pool_open(job, &pool, &failure));
}

static void close_pool(void)
{
    starling_pool_close(pool);
    starling_job_free(job);
}

typedef struct Sight {
    pthread_t thread;
    double sum;
    int64_t first_row;
    int sees_z;
} Sight;

static int look(const starling_worker *worker, void *context, starling_error *error)
{
    (void)error;
    const double *y = starling_worker_array(worker, "y");
    Sight sight = {pthread_self(), 0, worker->first_row,
                   starling_worker_array(worker, "z") != NULL};
    for (int64_t i = 0; y && i < worker->rows; i++)
        sight.sum += y[i];
    *(Sight *)context = sight;
    return 0;
}

START_TEST(each_device_has_its_own_thread_and_rows)
{
    Sight first, second, again;
    open_pool("shard");
    assert_fails(starling_pool_acquire(pool, (const char *[]){"w"}, 1, &failure), 2,
                 "no array \"w\"");
    assert_ok(starling_pool_acquire(pool, (const char *[]){"y"}, 1, &failure));
    assert_ok(starling_pool_call(pool, 0, look, &first, &failure));
    assert_ok(starling_pool_call(pool, 1, look, &second, &failure));
    ck_assert(!pthread_equal(first.thread, second.thread) &&
              !pthread_equal(first.thread, pthread_self()));
    ck_assert_double_eq(first.sum + second.sum, 499500);
    ck_assert(second.first_row > 0 && !second.sees_z);
    starling_pool_release(pool);
    assert_ok(starling_pool_call(pool, 1, look, &again, &failure));
    ck_assert(pthread_equal(again.thread, second.thread) && again.sum == second.sum);
    assert_fails(starling_pool_call(pool, 2, look, &again, &failure), 2, "from 0 to 1, not 2");
    close_pool();
}
END_TEST

static int counts[2], numbers[MANY];

static int count_in_order(const starling_worker *worker, void *context, starling_error *error)
{
    snprintf(error->message, sizeof error->message, "%d is out of turn", *(const int *)context);
    return *(const int *)context == counts[worker->device]++ ? 0 : 42;
}

START_TEST(queued_tasks_keep_their_order_and_report_failure_once)
{
    open_pool("auto");
    for (int i = 0; i < MANY; i++) {
        numbers[i] = i;
        for (int device = 0; device < 2; device++)
            assert_ok(starling_pool_queue(pool, device, count_in_order, &numbers[i], &failure));
    }
    assert_ok(starling_pool_wait(pool, &failure));
    ck_assert(counts[0] == MANY && counts[1] == MANY);

    for (int i = 7; i < 10; i++)
        assert_ok(starling_pool_queue(pool, 1, count_in_order, &numbers[i], &failure));
    assert_fails(starling_pool_wait(pool, &failure), 42, "cpu/1: 7 is out of turn");
    ck_assert_int_eq(counts[1], MANY + 1);
    assert_ok(starling_pool_wait(pool, &failure));
    int last = MANY;
    assert_ok(starling_pool_queue(pool, 0, count_in_order, &last, &failure));
    close_pool();
    ck_assert_int_eq(counts[0], MANY + 1);
}
END_TEST

static double cost_of(starling_problem *problem)
{
    double cost = 0;
    assert_ok(starling_evaluate(problem, (double[]){2}, 1, &cost, &failure));
    return cost;
}

START_TEST(acquired_arrays_come_back_after_other_work)
{
    starling_problem *problem = NULL;
    Sight sight;
    open_pool("replicate");
    assert_ok(starling_pool_acquire(pool, (const char *[]){"y", "z"}, 2, &failure));
    assert_ok(starling_job_set(job, "constants.SCALE", "3", &failure));
    assert_ok(starling_problem_create(pool, job, &problem, &failure));
    starling_pool_release(pool);
    ck_assert_double_eq(cost_of(problem), 3 * 999000);
    assert_ok(starling_pool_call(pool, 1, look, &sight, &failure));
    ck_assert(sight.sees_z && sight.sum == 499500);
    starling_problem_free(problem);
    close_pool();
}
END_TEST

static void take_turns(const char *placement)
{
    starling_problem *plain = NULL, *tripled = NULL;
    Sight sight;
    open_pool(placement);
    assert_ok(starling_problem_create(pool, job, &plain, &failure));
    assert_ok(starling_job_set(job, "constants.SCALE", "3", &failure));
    assert_ok(starling_problem_create(pool, job, &tripled, &failure));
    for (int turn = 0; turn < 3; turn++) {
        ck_assert_double_eq(cost_of(plain), 999000);
        assert_ok(starling_pool_queue(pool, 0, look, &sight, &failure));
        ck_assert_double_eq(cost_of(tripled), 3 * 999000);
        if (turn)
            starling_pool_release(pool);
    }
    starling_problem_free(plain);
    starling_problem_free(tripled);
    close_pool();
}

START_TEST(problems_outlive_a_release_and_each_others_data)
{
    take_turns("replicate");
    take_turns("shard");
    take_turns("stream");
}
END_TEST

START_TEST(a_pool_holds_arrays_without_variables_a_cost_or_a_compiler)
{
    Sight sight;
    scratch_text("y.csv", "y\n1\n2\n4\n");
    setenv("STARLING_CACHE", scratch_folder(), 1);
    setenv("STARLING_CC", "no-such-compiler", 1);
    assert_ok(starling_job_parse("{\"rows\": \"y.csv\", \"devices\": \"cpu/1\"}", scratch_folder(),
                                 &job, &failure));
    assert_ok(starling_pool_open(job, &pool, &failure));
    assert_ok(starling_pool_acquire(pool, (const char *[]){"y"}, 1, &failure));
    assert_ok(starling_pool_call(pool, 0, look, &sight, &failure));
    ck_assert_double_eq(sight.sum, 7);
    assert_fails(starling_problem_create(pool, job, &(starling_problem *){NULL}, &failure), 2,
                 "the job needs \"variables\"");
    unsetenv("STARLING_CC");
    close_pool();
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("workers",
                    (const TTest *[]){each_device_has_its_own_thread_and_rows,
                                      queued_tasks_keep_their_order_and_report_failure_once,
                                      acquired_arrays_come_back_after_other_work,
                                      problems_outlive_a_release_and_each_others_data,
                                      a_pool_holds_arrays_without_variables_a_cost_or_a_compiler,
                                      NULL});
}
