/* The search of a noisy cost, which stands in for `auto`.
 *
 * The leader is the descent (descent.h) whose centre is the answer so far. Once it has arrived,
 * rivals descend from other starts with a share of the evaluations, while it goes on. A rival that
 * has arrived is compared with it by fresh draws at both centres, and leads only if it is clearly
 * better. At the end, the answer's cost is the mean of draws that have had no part in any choice.
 */
#include "methods/method.h"
#include "base/number.h"
#include "methods/noisy/descent.h"

static const double FIRST_STEP = 0.15, STEP_FROM_A_START = 0.05;

enum { FIRST_SIZE = 10, FIRST_SIZE_A_COORDINATE = 4, SIZES = 4 /* each twice the last */ };

/* The rivals' evaluations for each of the leader's: until the first has been compared, after that,
 * and once the leader has converged. */
static const double FIRST_RIVALS_SHARE = 0.25, RIVALS_SHARE = 1, SHARE_BESIDE_CONVERGED = 16;

/* Errors by which a rival must beat the leader, and a mean the target. */
static const double CLEAR_MARGIN = 2, TARGET_MARGIN = 3;

/* The draws that confirm a target, and the evaluations between two such attempts. */
enum { CONFIRMING_DRAWS = 40, BETWEEN_CONFIRMATIONS = 200 };

/* Deviations of the noise by which one draw must beat a mean to stand in for it. */
static const double SINGLE_DRAW_MARGIN = 8;

/* The draws of a comparison or of the conclusion are a share of the evaluations so far. */
enum {
    EVALUATIONS_A_DRAW = 50,
    USUAL_DRAWS = 30,
    EVALUATIONS_A_DRAW_AT_FIRST = 10,
    MOST_DRAWS = 1000
};

/* It settles once so many rivals in a row have lost, and it has made these for each coordinate. The
 * second number is for noise that is skewed or uneven. */
enum { LOST_RIVALS = 6, LEAST_EVALUATIONS = 4000, LEAST_IF_IRREGULAR = 40000 };

typedef enum Stage {
    STAGE_LEADER,
    STAGE_RIVAL,
    STAGE_TRYING_RIVAL,
    STAGE_TRYING_LEADER,
    STAGE_CONFIRMING, /* that the leader has reached the target */
    STAGE_CONCLUSION
} Stage;

typedef struct Noisy {
    MethodSetup setup;
    UnitBox *box;
    NoisyDescent leader, rival;
    int64_t evaluations, descents, lost_rivals;
    int64_t owed;         /* evaluations, to the rival */
    int64_t confirmed_at; /* the evaluations by the latest attempt at that */
    RandomStream stream;
    Assessment assessment;
    double *best; /* the point of that */

    /* The present step: so many draws at a centre, and then the members of a generation. */
    Stage stage;
    int draw_count, member_count, told;
    Draws draws, rivals_draws;
    double *drawn_at; /* where the centre was evaluated, after any repair */
    Score *scores;

    double *points, *costs, *violations; /* of a batch */
} Noisy;

static int64_t concluding_evaluations(int64_t evaluations)
{
    const int64_t least = smaller(USUAL_DRAWS, evaluations / EVALUATIONS_A_DRAW_AT_FIRST);
    return smaller(larger(evaluations / EVALUATIONS_A_DRAW, least), MOST_DRAWS);
}

static NoisyDescent *descent_of(Noisy *search)
{
    return search->stage == STAGE_RIVAL || search->stage == STAGE_TRYING_RIVAL ? &search->rival
                                                                               : &search->leader;
}

static void begin_step(Noisy *search, Stage stage)
{
    search->stage = stage;
    const NoisyDescent *descent = descent_of(search);
    const bool is_generation = stage == STAGE_LEADER || stage == STAGE_RIVAL;
    const int64_t evaluations =
        stage == STAGE_CONCLUSION ? search->evaluations : search->rival.evaluations;
    search->draw_count = is_generation ? noisy_descent_draws(descent)
                         : stage == STAGE_CONFIRMING
                             ? CONFIRMING_DRAWS
                             : (int)larger(concluding_evaluations(evaluations), 2);
    search->member_count = is_generation ? noisy_descent_members(descent) : 0;
    search->told = 0;
    search->draws = (Draws){0};
}

/* Larger populations see past more local optima, so the rivals' double in turn. */
static void start_descent(Noisy *search, NoisyDescent *descent)
{
    const int n = search->box->dimension;
    const int64_t turn = search->descents++;
    const bool is_given = turn < search->setup.start_count;
    const int size =
        (FIRST_SIZE + FIRST_SIZE_A_COORDINATE * (int)smaller(n, MOST_SIZED_COORDINATES))
        << turn % SIZES;
    for (int i = 0; i < n; i++)
        search->drawn_at[i] = is_given ? search->setup.starts[turn * n + i]
                              : turn   ? stream_uniform(&search->stream, search->box)
                                       : 0.25 + stream_uniform(&search->stream, search->box) / 2;
    noisy_descent_start(descent, search->drawn_at, is_given ? STEP_FROM_A_START : FIRST_STEP, size,
                        (uint64_t)search->descents);
}

static int open_noisy(const MethodSetup *setup, void **opened, starling_error *error)
{
    Allocations *memory = setup->memory;
    const size_t size = (size_t)setup->size, bytes = (size_t)setup->dimension * sizeof(double);
    const int least_size = setup->least_batch;
    Noisy *search = *opened = calloc_in(memory, 1, sizeof *search);
    UnitBox *box = method_new_box(setup);
    if (!search || !box)
        return NO_MEMORY(error);
    *search = (Noisy){*setup,
                      box,
                      noisy_descent_open(box, least_size, memory),
                      noisy_descent_open(box, least_size, memory),
                      .assessment = NO_ASSESSMENT,
                      .best = calloc_in(memory, 1, bytes),
                      .drawn_at = calloc_in(memory, 1, bytes),
                      .scores = calloc_in(memory, LARGEST_GENERATION, 2 * sizeof(Score)),
                      .points = calloc_in(memory, size, bytes),
                      .costs = calloc_in(memory, size, sizeof(double)),
                      .violations = calloc_in(memory, size, sizeof(double))};
    TRY(allocations_status(memory, error));
    start_descent(search, &search->leader);
    start_descent(search, &search->rival);
    begin_step(search, STAGE_LEADER);
    return 0;
}

static int ask(void *opened, int64_t most, MethodBatch *batch, starling_error *error)
{
    (void)error;
    Noisy *search = opened;
    const ptrdiff_t n = search->box->dimension;
    const int wanted =
        (int)smaller(search->draw_count + search->member_count - search->told, search->setup.size);
    const int count = (int)smaller(wanted, larger(most, 0));
    for (int i = 0; i < count; i++) {
        const int member = search->told + i - search->draw_count;
        double *point = search->points + i * n;
        if (member >= 0)
            noisy_descent_member(descent_of(search), member, point);
        else if (search->stage >= STAGE_CONFIRMING)
            memcpy(point, search->best, (size_t)n * sizeof *point);
        else
            noisy_descent_centre(descent_of(search), point);
    }
    *batch = (MethodBatch){count,
                           search->points,
                           .costs = search->costs,
                           .violations = search->violations,
                           .repaired_points = search->points,
                           .evaluations = count,
                           .is_cut = count < wanted};
    return 0;
}

/* Of one draw near the leader, by the latest generations too. NaN until it is known. */
static double leaders_deviation(const Noisy *search)
{
    return sqrt(fmax(search->leader.variance, draws_variance(&search->draws)));
}

/* Whether one draw with this score is surely better than the `other`. */
static bool is_far_better(const Noisy *search, Score score, Score other)
{
    const double noise = fmax(leaders_deviation(search), search->leader.largest_deviation);
    score.cost += SINGLE_DRAW_MARGIN * noise;
    return search->leader.blurred == 0 && score_better(score, other);
}

/* Only a confirmation reaches the target. */
static void set_answer(Noisy *search, Score score, int64_t draws, double error, const double *point)
{
    const bool confirms = search->stage == STAGE_CONFIRMING && search->told == search->draw_count;
    const double bound = confirms ? score.cost + TARGET_MARGIN * error
                                  : fmax(score.cost + CLEAR_MARGIN * error,
                                         nextafter(search->setup.target, INFINITY));
    search->assessment = (Assessment){
        score, score_of(isnan(error) ? INFINITY : bound, score.violation), draws, error, {0}};
    memcpy(search->best, point, (size_t)search->box->dimension * sizeof(double));
}

/* Takes the draws so far at the leader's centre as the answer, unless an earlier centre was nearer
 * to the constraints. A few draws have the error that the latest generations have shown, and the
 * error is at least what one of the largest deviations would make. */
static void assess_leader(Noisy *search)
{
    const Draws *draws = &search->draws;
    const Score score = draws_score(draws);
    const bool is_generation = search->stage == STAGE_LEADER;
    if (score.violation > search->assessment.score.violation || score.cost == INFINITY ||
        (is_generation && search->assessment.draws == 1 &&
         is_far_better(search, search->assessment.score, score)))
        return;
    const double count = (double)draws->count, deviation = is_generation
                                                               ? leaders_deviation(search)
                                                               : sqrt(draws_variance(draws));
    const double least = search->leader.largest_deviation / count;
    const double error = deviation / sqrt(count);
    set_answer(search, score, draws->count, error < least ? least : error, search->drawn_at);
}

/* Until the noise matters, a member may be the answer. A small budget would otherwise be wasted. */
static void offer_draw(Noisy *search, Score score, const double *point)
{
    if (search->told > search->draw_count && is_far_better(search, score, search->assessment.score))
        set_answer(search, score, 1, leaders_deviation(search), point);
}

static bool has_rival_won(const Noisy *search)
{
    const Draws *own = &search->draws, *other = &search->rivals_draws;
    if (own->count < 2 || other->count < 2 || own->violation != other->violation)
        return score_better(draws_score(other), draws_score(own));
    const double variance =
        draws_variance(own) / (double)own->count + draws_variance(other) / (double)other->count;
    return own->mean - other->mean >
           CLEAR_MARGIN * sqrt(variance) + 256 * search->box->noise * fabs(own->mean);
}

static void end_comparison(Noisy *search)
{
    const bool has_won = has_rival_won(search);
    const NoisyDescent loser = has_won ? search->leader : search->rival;
    if (has_won)
        search->leader = search->rival;
    search->rival = loser;
    noisy_descent_learn_skew(&search->leader, &search->rival);
    search->lost_rivals = has_won ? 0 : search->lost_rivals + 1;
    start_descent(search, &search->rival);
}

static double rivals_share(const Noisy *search)
{
    return strategy_has_converged(&search->leader.strategy) ? SHARE_BESIDE_CONVERGED
           : search->descents > 2                           ? RIVALS_SHARE
                                                            : FIRST_RIVALS_SHARE;
}

static bool is_confirmation_due(const Noisy *search)
{
    const Assessment *own = &search->assessment;
    return own->score.violation == 0 && own->score.cost + own->error <= search->setup.target &&
           (!search->confirmed_at ||
            search->evaluations >= search->confirmed_at + BETWEEN_CONFIRMATIONS);
}

static Stage end_step(Noisy *search)
{
    const int count = search->draw_count + search->member_count;
    switch (search->stage) {
    case STAGE_LEADER:
        noisy_descent_advance(&search->leader, &search->draws, search->scores);
        if (noisy_descent_has_arrived(&search->leader))
            search->owed += (int64_t)(count * rivals_share(search));
        if (is_confirmation_due(search))
            return STAGE_CONFIRMING;
        break;
    case STAGE_CONFIRMING:
        search->confirmed_at = search->evaluations;
        break;
    case STAGE_RIVAL:
        noisy_descent_advance(&search->rival, &search->draws, search->scores);
        search->owed -= count;
        if (noisy_descent_has_arrived(&search->rival))
            return STAGE_TRYING_RIVAL;
        break;
    case STAGE_TRYING_RIVAL:
        search->rivals_draws = search->draws;
        return STAGE_TRYING_LEADER;
    default:
        end_comparison(search);
        return STAGE_LEADER;
    }
    return search->owed > 0 ? STAGE_RIVAL : STAGE_LEADER;
}

static int tell(void *opened, const MethodBatch *batch, starling_error *error)
{
    (void)error;
    Noisy *search = opened;
    const bool has_draws = search->told < search->draw_count;
    if (has_draws)
        memcpy(search->drawn_at, batch->points, (size_t)search->box->dimension * sizeof(double));
    for (int i = 0; i < batch->count; i++, search->told++) {
        const Score score = score_of(batch->costs[i], batch->violations[i]);
        if (search->told < search->draw_count)
            draws_add(&search->draws, score);
        else
            search->scores[search->told - search->draw_count] = score;
    }
    search->evaluations += batch->count;
    if (has_draws && (search->stage == STAGE_LEADER || search->stage >= STAGE_CONFIRMING))
        assess_leader(search);
    for (int i = 0; search->stage == STAGE_LEADER && i < batch->count; i++)
        offer_draw(search, score_of(batch->costs[i], batch->violations[i]),
                   batch->points + (ptrdiff_t)i * search->box->dimension);
    if (search->stage != STAGE_CONCLUSION &&
        search->told == search->draw_count + search->member_count)
        begin_step(search, end_step(search));
    return 0;
}

static bool conclude(void *opened)
{
    Noisy *search = opened;
    if (search->stage != STAGE_CONCLUSION)
        begin_step(search, STAGE_CONCLUSION);
    return search->told < search->draw_count && search->assessment.score.cost < INFINITY;
}

/* The next generation assesses the leader anew. */
static int forget(void *opened, const double *best, bool is_own, starling_error *error)
{
    (void)best, (void)is_own, (void)error;
    Noisy *search = opened;
    search->assessment = NO_ASSESSMENT;
    begin_step(search, STAGE_LEADER);
    return 0;
}

static bool is_noise_irregular(const Noisy *search)
{
    return noisy_descent_has_irregular_noise(&search->leader) ||
           noisy_descent_has_irregular_noise(&search->rival);
}

static const char *settled(const void *opened)
{
    const Noisy *search = opened;
    const int64_t least = is_noise_irregular(search) ? LEAST_IF_IRREGULAR : LEAST_EVALUATIONS;
    return search->lost_rivals >= LOST_RIVALS &&
                   search->evaluations >= least * (search->box->dimension + 1)
               ? "settled"
               : NULL;
}

static MethodFindings findings(const void *opened)
{
    const Noisy *search = opened;
    const int lost =
        search->stage == STAGE_CONCLUSION ? search->told - (int)search->draws.count : 0;
    return (MethodFindings){.is_noise_irregular = is_noise_irregular(search), .lost_draws = lost};
}

static Assessment assess(const void *opened, const double **point)
{
    const Noisy *search = opened;
    *point = search->best;
    return search->assessment;
}

static int serialize(void *opened, Codec *codec, starling_error *error)
{
    Noisy *search = opened;
    const size_t n = (size_t)search->box->dimension;
    int stage = (int)search->stage, told = search->told;
    int64_t owed = search->owed + 2 * LARGEST_GENERATION;
    Draws draws = search->draws;
    noisy_descent_serialize(&search->leader, codec);
    noisy_descent_serialize(&search->rival, codec);
    codec_count(codec, &search->evaluations, MOST_COUNTED);
    codec_count(codec, &search->descents, MOST_COUNTED);
    codec_count(codec, &search->lost_rivals, MOST_COUNTED);
    codec_count(codec, &owed, MOST_COUNTED);
    search->owed = owed - 2 * LARGEST_GENERATION;
    codec_stream(codec, &search->stream);
    assessment_serialize(&search->assessment, codec);
    codec_positions(codec, search->best, n);
    codec_count(codec, &search->confirmed_at, search->evaluations);
    codec_int(codec, &stage, STAGE_CONFIRMING);
    TRY(codec_status(codec, error));
    begin_step(search, (Stage)stage);
    codec_int(codec, &told, search->draw_count + search->member_count - 1);
    draws_serialize(&draws, codec);
    draws_serialize(&search->rivals_draws, codec);
    TRY(codec_status(codec, error));
    search->told = told;
    search->draws = draws;
    codec_scores(codec, search->scores, (size_t)larger(told - search->draw_count, 0));
    return codec_status(codec, error);
}

const Method NOISY_METHOD = {.name = "auto",
                             .keys = "",
                             .defaults = {.size = 128},
                             .splits_batches = true,
                             .repairs_inequalities = true,
                             .searches_magnitudes = true,
                             .open = open_noisy,
                             .ask = ask,
                             .tell = tell,
                             .forget = forget,
                             .settled = settled,
                             .findings = findings,
                             .assess = assess,
                             .conclude = conclude,
                             .concluding_evaluations = concluding_evaluations,
                             .serialize = serialize};
