/* The planner, on made-up cards: where the rows go, and what each card needs. */
#include "harness.h"

#include "eval/program.h"

static const int64_t MIB = 1 << 20, GIB = 1 << 30;
static const Card CARD = {
    "a card", {PROCESSOR_GPU, 90, 0}, 100, 2048, .total_bytes = INT64_C(80) << 30};

static Cost cost;
static Layout layout;
static Cluster alone;
static DeviceList names;
static Plan plan;

/* A least-squares fit to one float32 column of `data_bytes`, on cards that allow so much each. */
static void describe(const char *devices, int64_t data_bytes, int64_t allowed)
{
    cost = (Cost){.dimension = 3, .expression = "a", .least_squares = true, .prune = true};
    layout = layout_of(&cost, true, FLOAT32);
    layout.column_count = 1;
    layout.row_bytes = layout.column_bytes[0] = 4;
    alone.link = ALONE;
    names.count = 0;
    assert_ok(device_list_add(&names, devices, &failure));
    plan = (Plan){&cost,
                  &layout,
                  data_bytes / 4,
                  {.count = 128},
                  program_footprint,
                  &alone,
                  .count = names.count};
    for (int i = 0; i < names.count; i++)
        plan.devices[i] = (DevicePlan){&names.names[i], &CARD, .allowed = allowed,
                                       .allowed_by = "the test allows", .speed = 1};
}

static ShardRows rows_of(int index)
{
    return shard_rows(&plan.devices[index].shard);
}

/* The plan fits, and unless it replicates, its shards have every row once and in order. */
static void assert_placed(Placement placement)
{
    assert_ok(plan_make(&plan, &failure));
    assert_ok(plan_check(&plan, &failure));
    ck_assert_str_eq(PLACEMENT_NAMES[plan.placement], PLACEMENT_NAMES[placement]);
    for (int i = 0; i < plan.count; i++) {
        const bool is_whole = placement == PLACE_REPLICATE;
        ck_assert_int_eq(rows_of(i).first, is_whole || !i ? 0 : rows_of(i - 1).end);
        if (is_whole || i == plan.count - 1)
            ck_assert_int_eq(rows_of(i).end, plan.rows);
        if (placement != PLACE_STREAM)
            ck_assert_int_eq(rows_of(i).held_end, rows_of(i).end);
        ck_assert_int_ge(plan.devices[i].data.bytes, 4 * (rows_of(i).held_end - rows_of(i).first));
    }
}

START_TEST(rows_are_replicated_then_sharded_then_streamed_as_room_shrinks)
{
    describe("cuda:0,cuda:1", 4 * GIB, 6 * GIB);
    assert_placed(PLACE_REPLICATE);
    describe("cuda:0,cuda:1", 4 * GIB, 3 * GIB);
    assert_placed(PLACE_SHARD);
    describe("cuda:0,cuda:1", 4 * GIB, 2 * GIB);
    assert_placed(PLACE_STREAM);
    ck_assert_int_gt(4 * rows_of(0).held_end, GIB);
    ck_assert_int_lt(rows_of(0).held_end, rows_of(0).end);
}
END_TEST

START_TEST(every_cap_that_leaves_some_room_gets_a_plan_within_it)
{
    for (int64_t allowed = 500 * MIB; allowed < 6 * GIB; allowed += allowed / 7) {
        describe("cuda:0,cuda:1,cuda:2", 4 * GIB, allowed);
        assert_ok(plan_make(&plan, &failure));
        for (int i = 0; i < plan.count; i++)
            ck_assert_int_le(plan_card_need(&plan, i).total, allowed);
        ck_assert_int_eq(rows_of(2).end, plan.rows);
    }
}
END_TEST

START_TEST(shards_follow_speed_as_far_as_room_allows)
{
    describe("cuda:0,cuda:1", 4 * GIB, 80 * GIB);
    plan.wanted = PLACE_SHARD;
    plan.devices[0].speed = 3;
    assert_placed(PLACE_SHARD);
    ck_assert_double_eq_tol((double)rows_of(0).end / (double)plan.rows, 0.75, 0.01);

    plan.devices[0].allowed = 2 * GIB;
    assert_placed(PLACE_SHARD);
    ck_assert_double_lt((double)rows_of(0).end / (double)plan.rows, 0.4);
}
END_TEST

START_TEST(a_stream_that_is_asked_for_holds_no_rows)
{
    describe("cuda:0", GIB, 80 * GIB);
    plan.wanted = PLACE_STREAM;
    assert_placed(PLACE_STREAM);
    ck_assert_int_eq(rows_of(0).held_end, 0);
    ck_assert_int_eq(plan.devices[0].data.bytes, 0);
}
END_TEST

START_TEST(slices_of_one_card_share_its_room)
{
    describe("cuda:0/32,cuda:0/32", 4 * GIB, 6 * GIB);
    assert_placed(PLACE_SHARD);
    const CardNeed need = plan_card_need(&plan, 0);
    ck_assert_int_eq(need.data, plan.devices[0].data.reserved + plan.devices[1].data.reserved);
    ck_assert_int_eq(need.total, plan_card_need(&plan, 1).total);
}
END_TEST

START_TEST(the_size_of_a_batch_never_moves_the_rows)
{
    describe("cuda:0", 4 * GIB, 2 * GIB);
    assert_placed(PLACE_STREAM);
    const int64_t held = rows_of(0).held_end, work = plan.devices[0].work.bytes;
    plan.workload.count = 1000000;
    assert_placed(PLACE_STREAM);
    ck_assert_int_eq(rows_of(0).held_end, held);
    ck_assert_int_gt(plan.devices[0].work.bytes, work);
}
END_TEST

START_TEST(a_placement_that_cannot_fit_is_refused_with_the_figures)
{
    describe("cuda:3", 4 * GIB, 2 * GIB);
    plan.wanted = PLACE_REPLICATE;
    assert_ok(plan_make(&plan, &failure));
    assert_fails(plan_check(&plan, &failure), STARLING_NO_RESOURCE, "but the test allows 2");
    assert_fails(plan_check(&plan, &failure), STARLING_NO_RESOURCE, "cuda:3 needs 4.");
    assert_fails(plan_check(&plan, &failure), STARLING_NO_RESOURCE, "can be streamed");
}
END_TEST

START_TEST(a_kernel_is_never_given_a_part_of_the_rows)
{
    describe("cuda:0,cuda:1", 4 * GIB, 3 * GIB);
    cost = (Cost){.dimension = 3, .cuda = "cost.cu"};
    layout.is_custom = true;
    layout.has_residuals = false;
    assert_ok(plan_make(&plan, &failure));
    ck_assert_int_eq(plan.placement, PLACE_REPLICATE);
    assert_fails(plan_check(&plan, &failure), STARLING_NO_RESOURCE, "cuda:0 needs");
    plan.wanted = PLACE_SHARD;
    assert_fails(plan_make(&plan, &failure), STARLING_BAD_INPUT, "needs all the rows");
}
END_TEST

START_TEST(data_without_a_cost_is_placed_and_takes_no_working_memory)
{
    describe("cuda:0,cuda:1", 4 * GIB, 3 * GIB);
    cost = (Cost){0};
    layout.is_custom = true;
    plan.footprint = NULL;
    assert_placed(PLACE_SHARD);
    ck_assert_int_eq(plan_card_need(&plan, 0).work, 0);
}
END_TEST

Suite *test_suite(void)
{
    return suite_of(
        "plan", (const TTest *[]){rows_are_replicated_then_sharded_then_streamed_as_room_shrinks,
                                  every_cap_that_leaves_some_room_gets_a_plan_within_it,
                                  shards_follow_speed_as_far_as_room_allows,
                                  a_stream_that_is_asked_for_holds_no_rows,
                                  slices_of_one_card_share_its_room,
                                  the_size_of_a_batch_never_moves_the_rows,
                                  a_placement_that_cannot_fit_is_refused_with_the_figures,
                                  a_kernel_is_never_given_a_part_of_the_rows,
                                  data_without_a_cost_is_placed_and_takes_no_working_memory, NULL});
}
