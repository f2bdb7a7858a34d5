/* The partitioner, with made-up times, and with ranks that are threads of this process. */
#include "harness.h"

#include "eval/partitioner.h"

#include <pthread.h>

static Cluster alone;
static Partitioner partitioner;

static void start(int devices)
{
    alone.link = ALONE;
    partitioner_start(&partitioner, &alone, devices);
}

/* One batch, in which each device takes its pace for each item. Its parts must cover `range`. */
static void play(WorkKind kind, Range range, const double *paces)
{
    partition_devices(&partitioner, kind, range);
    int64_t next = range.first;
    for (int i = 0; i < partitioner.count; i++) {
        ck_assert_int_eq(partitioner.parts[i].first, next);
        ck_assert_int_ge(partitioner.parts[i].count, 0);
        next += partitioner.parts[i].count;
        partitioner.seconds[i] += paces[i] * (double)partitioner.parts[i].count;
    }
    ck_assert_int_eq(next, range.first + range.count);
    partition_record(&partitioner, 1);
}

START_TEST(the_parts_of_any_range_follow_each_other_and_cover_it)
{
    start(3);
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        for (int64_t count = 0; count < 5000; count = 2 * count + 1)
            play(kind, (Range){17, count}, (double[MOST_DEVICES]){1, 5, 2});
}
END_TEST

START_TEST(each_kind_of_work_has_its_own_speeds)
{
    start(2);
    for (int round = 0; round < 10; round++) {
        play(WORK_POINTS, (Range){0, 1024}, (double[MOST_DEVICES]){1, 3});
        play(WORK_JACOBIANS, (Range){0, 20}, (double[MOST_DEVICES]){4, 1});
    }
    ck_assert_int_eq(partitioner.parts[0].count, 4);
    play(WORK_POINTS, (Range){0, 1024}, (double[MOST_DEVICES]){1, 3});
    ck_assert_int_eq(partitioner.parts[0].count, 768);
    play(WORK_BANDS, (Range){0, 256}, (double[MOST_DEVICES]){1, 1});
    ck_assert_int_eq(partitioner.parts[0].count, 128);
}
END_TEST

START_TEST(parts_that_the_caller_fixed_count_as_usage_and_teach_nothing)
{
    start(2);
    for (int round = 0; round < 4; round++) {
        partitioner.parts[0] = (Range){0, 256};
        partitioner.parts[1] = (Range){256, 0};
        partitioner.seconds[0] = partitioner.seconds[1] = 2;
        partition_record(&partitioner, 100);
    }
    ck_assert_double_eq(partitioner.usage[0].busy_seconds, 8);
    ck_assert_double_eq(partitioner.usage[1].busy_seconds, 0);
    partition_devices(&partitioner, WORK_BANDS, (Range){0, 256});
    ck_assert_int_eq(partitioner.parts[0].count, 128);
}
END_TEST

START_TEST(a_batch_of_more_points_does_not_make_a_band_look_slower)
{
    start(2);
    for (int round = 0; round < 12; round++) {
        const int64_t points = round % 2 ? 1000 : 10;
        partition_devices(&partitioner, WORK_BANDS, (Range){0, 256});
        for (int i = 0; i < 2; i++)
            partitioner.seconds[i] = (double)(points * partitioner.parts[i].count);
        partition_record(&partitioner, points);
        if (round)
            ck_assert_double_eq(partitioner.balancers.devices[WORK_BANDS].speeds[0].pace, 1);
    }
}
END_TEST

enum { RANKS = 3, ITEMS = 50, ROUNDS = 8 };

typedef struct Rank {
    Cluster cluster;
    Partitioner partitioner;
    Range last;
    int wrong; /* items and calls */
} Rank;

static Rank ranks[RANKS];
static pthread_barrier_t barrier;
static char exchanged[4096];

static int all_gather(void *all, const int *sizes, void *context)
{
    int before = 0, total = 0;
    const int own = ((const Rank *)context)->cluster.link.rank;
    for (int rank = 0; rank < RANKS; total += sizes[rank++])
        before += rank < own ? sizes[rank] : 0;
    memcpy(exchanged + before, (char *)all + before, (size_t)sizes[own]);
    pthread_barrier_wait(&barrier);
    memcpy(all, exchanged, (size_t)total);
    pthread_barrier_wait(&barrier);
    return 0;
}

/* Rank 0 takes 300 s an item, and the others 100 s, beside which the real time is nothing. */
static void *run_rank(void *context)
{
    Rank *rank = context;
    starling_error error;
    partitioner_start(&rank->partitioner, &rank->cluster, 1);
    for (int round = 0; round < ROUNDS; round++) {
        int64_t outputs[ITEMS] = {0};
        const Range own = rank->last = partition_ranks(&rank->partitioner, WORK_JACOBIANS, ITEMS);
        for (int64_t i = own.first; i < own.first + own.count; i++)
            outputs[i] = i + round;
        rank->partitioner.start -= (double)own.count * (rank->cluster.link.rank ? 100 : 300);
        rank->wrong += partition_gather(&rank->partitioner, outputs, sizeof *outputs, &error);
        for (int i = 0; i < ITEMS; i++)
            rank->wrong += outputs[i] != i + round;
    }
    return NULL;
}

START_TEST(every_rank_gets_every_output_and_a_slow_rank_gets_fewer_items)
{
    pthread_t threads[RANKS];
    pthread_barrier_init(&barrier, NULL, RANKS);
    for (int i = 0; i < RANKS; i++) {
        ranks[i].cluster.link = (starling_cluster){
            .rank = i, .size = RANKS, .gather = all_gather, .context = &ranks[i]};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_rank, &ranks[i]), 0);
    }
    for (int i = 0; i < RANKS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(ranks[i].wrong, 0);
    }
    ck_assert_int_eq(ranks[0].last.count, 7);
    ck_assert_int_eq(ranks[2].last.first + ranks[2].last.count, ITEMS);
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("partitioner",
                    (const TTest *[]){the_parts_of_any_range_follow_each_other_and_cover_it,
                                      each_kind_of_work_has_its_own_speeds,
                                      parts_that_the_caller_fixed_count_as_usage_and_teach_nothing,
                                      a_batch_of_more_points_does_not_make_a_band_look_slower,
                                      every_rank_gets_every_output_and_a_slow_rank_gets_fewer_items,
                                      NULL});
}
