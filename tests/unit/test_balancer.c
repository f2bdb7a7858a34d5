/* The balancer, against devices whose times are made up. */
#include "harness.h"

#include "runtime/balancer.h"

#include <math.h>
#include <stdlib.h>

static Balancer balancer;

/* One round in which each device takes its pace for each particle. */
static void play(int64_t total, const double *paces)
{
    double seconds[MOST_RANKS];
    int64_t sum = 0;
    balancer_split(&balancer, total);
    for (int i = 0; i < balancer.devices; i++) {
        ck_assert_int_ge(balancer.shares[i], 0);
        sum += balancer.shares[i];
        seconds[i] = paces[i] * (double)balancer.shares[i];
    }
    ck_assert_int_eq(sum, total);
    balancer_record(&balancer, seconds);
}

static void play_rounds(int rounds, int64_t total, const double *paces)
{
    while (rounds--)
        play(total, paces);
}

START_TEST(a_slow_device_gets_fewer_within_three_rounds)
{
    balancer_start(&balancer, 3, false);
    play_rounds(3, 37, (double[]){1, 4, 1});
    ck_assert_int_eq(balancer.shares[1], 4);
    ck_assert_int_le(llabs(balancer.shares[0] - balancer.shares[2]), 1);
}
END_TEST

START_TEST(a_round_split_is_preferred_only_if_it_costs_little)
{
    balancer_start(&balancer, 2, false);
    play_rounds(3, 256, (double[]){3.09, 1});
    ck_assert_int_eq(balancer.shares[0], 64);
    play_rounds(8, 256, (double[]){3.5, 1});
    ck_assert_int_eq(balancer.shares[0], 56);
}
END_TEST

START_TEST(warm_up_is_ignored)
{
    balancer_start(&balancer, 2, false);
    play(128, (double[]){1000, 1});
    for (int round = 0; round < 10; round++) {
        play(128, (double[]){1, 1});
        ck_assert_int_eq(balancer.shares[0], 64);
    }
}
END_TEST

START_TEST(assumed_rates_hold_until_the_devices_are_measured)
{
    balancer_start(&balancer, 2, true);
    balancer_assume(&balancer, (double[]){1, 3});
    play_rounds(2, 100, (double[]){1, 1});
    ck_assert_int_eq(balancer.shares[0], 25);
    play(800, (double[]){1, 1});
    ck_assert_int_eq(balancer.shares[0], 400);
}
END_TEST

START_TEST(one_hiccup_changes_nothing)
{
    balancer_start(&balancer, 2, false);
    play_rounds(10, 128, (double[]){3, 1});
    for (int round = 0; round < 10; round++) {
        play(128, (double[]){round ? 3 : 300, 1});
        ck_assert_int_eq(balancer.shares[0], 32);
    }
}
END_TEST

START_TEST(noise_does_not_move_the_split)
{
    balancer_start(&balancer, 2, false);
    play_rounds(10, 1024, (double[]){3, 1});
    for (int round = 0; round < 200; round++) {
        play(1024, (double[]){3 * (1 + 0.01 * (round % 3)), 1 + 0.01 * (round / 2 % 3)});
        ck_assert_int_eq(balancer.shares[0], 256);
    }
}
END_TEST

/* A GPU's time rises in steps, as whole warps fill. */
START_TEST(stepped_times_do_not_make_it_oscillate)
{
    balancer_start(&balancer, 2, false);
    int changes = 0;
    int64_t before = 0;
    for (int round = 0; round < 100; round++) {
        balancer_split(&balancer, 256);
        const int64_t *shares = balancer.shares;
        const int64_t warps[] = {(shares[0] + 31) / 32, (shares[1] + 31) / 32};
        balancer_record(&balancer, (double[]){2.5 * (double)warps[0], (double)warps[1]});
        changes += round >= 20 && shares[0] != before;
        before = shares[0];
    }
    ck_assert_int_eq(changes, 0);
    ck_assert_int_eq((before + 31) / 32, 2);
    play_rounds(8, 256, (double[]){1, 1});
    ck_assert_int_eq(balancer.shares[0], 128);
}
END_TEST

/* Here every share but a multiple of 64 is as slow as the next one. */
START_TEST(a_split_that_gains_nothing_is_followed_by_a_rounder_one)
{
    balancer_start(&balancer, 2, false);
    for (int round = 0; round < 30; round++) {
        balancer_split(&balancer, 256);
        const int64_t *shares = balancer.shares;
        const int64_t blocks[] = {(shares[0] + 63) / 64, (shares[1] + 63) / 64};
        balancer_record(&balancer, (double[]){2 * (double)blocks[0], (double)blocks[1]});
        ck_assert(round < 4 || shares[0] == 64);
    }
}
END_TEST

START_TEST(a_device_that_was_left_idle_recovers)
{
    balancer_start(&balancer, 2, false);
    play_rounds(30, 20, (double[]){100, 1});
    ck_assert_int_eq(balancer.steady[0], 0);
    play_rounds(60, 20, (double[]){1, 1});
    ck_assert_int_eq(balancer.shares[0], 10);
}
END_TEST

START_TEST(a_change_of_speed_is_followed_within_five_rounds)
{
    balancer_start(&balancer, 2, false);
    play_rounds(10, 96, (double[]){1, 1});
    for (int change = 0; change < 6; change++) {
        for (int round = 0; round < 10; round++) {
            play(96, (double[]){change % 2 ? 1 : 2, 1});
            ck_assert(round < 4 || balancer.shares[0] == (change % 2 ? 48 : 32));
        }
    }
}
END_TEST

START_TEST(any_batch_adds_up)
{
    balancer_start(&balancer, 5, false);
    for (int total = 0; total < 40; total++)
        play_rounds(6, total * 7 % 40, (double[]){1, 1e-9, 1e6, 0, 2});
}
END_TEST

static unsigned short random_state[3] = {1, 2, 3};

/* From 1 to `most`, evenly on a logarithmic scale. */
static double draw(double most)
{
    return pow(most, erand48(random_state));
}

START_TEST(random_times_and_batches_always_add_up)
{
    double paces[MOST_RANKS] = {0};
    for (int trial = 0; trial < 200; trial++) {
        balancer_start(&balancer, (int)draw(MOST_RANKS + 1), false);
        balancer.is_smooth = trial % 2;
        int64_t total = 0;
        for (int round = 0; round < 30; round++) {
            total = round % 10 ? total : (int64_t)draw(1e9) - 1;
            for (int i = 0; i < balancer.devices; i++)
                paces[i] = (draw(trial % 3 ? 1e12 : 3) - 1) * 1e-9;
            play(total, paces);
        }
    }
}
END_TEST

/* The soonest finish, found by giving out the particles one at a time. */
static double best_time(int devices, int64_t total, const double *paces)
{
    double times[MOST_RANKS] = {0}, latest = 0;
    while (total--) {
        int next = 0;
        for (int i = 1; i < devices; i++)
            next = times[i] + paces[i] < times[next] + paces[next] ? i : next;
        latest = times[next] += paces[next];
    }
    return latest;
}

START_TEST(random_steady_speeds_end_near_the_best_split)
{
    enum { TRIALS = 500 };
    double paces[MOST_RANKS] = {0}, losses = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int devices = (int)draw(17);
        const int64_t total = devices + (int64_t)draw(5000);
        balancer_start(&balancer, devices, false);
        for (int i = 0; i < devices; i++)
            paces[i] = draw(50);
        play_rounds(12, total, paces);
        double time = 0;
        for (int i = 0; i < devices; i++)
            time = fmax(time, paces[i] * (double)balancer.steady[i]);
        const double loss = time / best_time(devices, total, paces) - 1;
        ck_assert_msg(loss < 0.16, "trial %d loses %g, more than the widest tolerance", trial,
                      loss);
        losses += loss;
    }
    ck_assert_double_lt(losses / TRIALS, 0.02);
}
END_TEST

/* Each wave, whole or not, takes a device its time. */
static void play_waves(int64_t total, const double *waves, const double *times)
{
    double seconds[MOST_RANKS];
    int64_t sum = 0;
    balancer_split(&balancer, total);
    for (int i = 0; i < balancer.devices; i++) {
        sum += balancer.shares[i];
        seconds[i] = times[i] * ceil((double)balancer.shares[i] / waves[i]);
    }
    ck_assert_int_eq(sum, total);
    balancer_record(&balancer, seconds);
}

START_TEST(no_device_starts_a_wave_for_a_few_items)
{
    const double waves[] = {160, 500};
    balancer_start(&balancer, 2, true);
    balancer_assume(&balancer, waves);
    balancer_set_waves(&balancer, waves);
    for (int round = 0; round < 12; round++) {
        const int count = 1 + round / 4;
        play_waves(660 * (int64_t)count, waves, (double[]){1, 1.03});
        ck_assert_int_eq(balancer.shares[0], 160 * (int64_t)count);
    }
    for (int round = 0; round < 5; round++)
        play_waves(1980, waves, (double[]){1, 3});
    ck_assert_int_le(balancer.shares[1], 1000);
    ck_assert_int_le(balancer.shares[0], 1120);
}
END_TEST

START_TEST(like_devices_share_less_than_a_wave_evenly)
{
    const double waves[] = {132, 132, 132, 132};
    balancer_start(&balancer, 4, true);
    balancer_set_waves(&balancer, waves);
    for (int round = 0; round < 5; round++) {
        play_waves(132, waves, (double[]){1, 1.01, 0.99, 1});
        for (int i = 0; i < 4; i++)
            ck_assert_int_eq(balancer.shares[i], 33);
    }
}
END_TEST

Suite *test_suite(void)
{
    return suite_of(
        "balancer",
        (const TTest *[]){
            a_slow_device_gets_fewer_within_three_rounds,
            a_round_split_is_preferred_only_if_it_costs_little, warm_up_is_ignored,
            assumed_rates_hold_until_the_devices_are_measured, one_hiccup_changes_nothing,
            noise_does_not_move_the_split, stepped_times_do_not_make_it_oscillate,
            a_split_that_gains_nothing_is_followed_by_a_rounder_one,
            a_device_that_was_left_idle_recovers, a_change_of_speed_is_followed_within_five_rounds,
            any_batch_adds_up, random_times_and_batches_always_add_up,
            random_steady_speeds_end_near_the_best_split, no_device_starts_a_wave_for_a_few_items,
            like_devices_share_less_than_a_wave_evenly, NULL});
}
