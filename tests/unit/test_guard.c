/* A cost's faults, as a host program sees them. */
#include "harness.h"

#include "runtime/faults.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

static const char JOB[] =
    "{\"variables\": [{\"name\": \"a\", \"min\": 0, \"max\": 9}], \"devices\": \"cpu/2\","
    "\"cost\": {\"deadline_seconds\": 0.5, \"source\": \"real cost(const real *x) {"
    "for (volatile int i = *x == 2; i;); return *x == 1 ? *(volatile real *)(long)*x : *x; }\"}}";

static volatile sig_atomic_t heard;

static void hear(int number)
{
    heard = number;
}

static bool is_hosts(int number)
{
    struct sigaction present;
    sigaction(number, NULL, &present);
    return present.sa_handler == hear;
}

START_TEST(a_pool_outlives_its_costs_faults_and_the_host_keeps_its_signals)
{
    starling_job *job = NULL;
    starling_pool *pool = NULL;
    starling_problem *problem = NULL;
    double cost = 0;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = hear}, NULL);
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    setenv("STARLING_CACHE", scratch_folder(), 1);
    assert_ok(starling_job_parse(JOB, NULL, &job, &failure));
    assert_ok(starling_pool_open(job, &pool, &failure));
    assert_ok(starling_problem_create(pool, job, &problem, &failure));
    for (int round = 0; round < 2; round++) {
        assert_fails(starling_evaluate(problem, &(double){1}, 1, &cost, &failure), 4,
                     "address 0x1");
        assert_fails(starling_evaluate(problem, &(double){2}, 1, &cost, &failure), 4, "hung");
        assert_ok(starling_evaluate(problem, &(double){3 + round}, 1, &cost, &failure));
        ck_assert_double_eq(cost, 3 + round);
    }
    ck_assert(!heard && !is_hosts(SIGSEGV));
    raise(SIGSEGV);
    ck_assert_int_eq(heard, SIGSEGV);
    starling_problem_free(problem);
    starling_pool_close(pool);
    starling_job_free(job);
    ck_assert(is_hosts(SIGSEGV));
}
END_TEST

START_TEST(the_default_deadline_is_far_beyond_the_batches_so_far)
{
    static Cost cost;
    IterationTimes times = {0};
    ck_assert_double_eq(faults_deadline(&cost, times), 3600);
    times.next_is_alike = true;
    ck_assert_double_eq(faults_deadline(&cost, times), 60);
    times.longest_seconds = 50;
    ck_assert_double_eq(faults_deadline(&cost, times), 5000);
    cost.deadline_seconds = 7;
    ck_assert_double_eq(faults_deadline(&cost, times), 7);
    cost.custom.is_callers = true;
    ck_assert(isinf(faults_deadline(&cost, times)));
}
END_TEST

Suite *test_suite(void)
{
    return suite_of(
        "guard", (const TTest *[]){a_pool_outlives_its_costs_faults_and_the_host_keeps_its_signals,
                                   the_default_deadline_is_far_beyond_the_batches_so_far, NULL});
}
