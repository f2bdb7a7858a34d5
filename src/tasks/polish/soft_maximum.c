#include "tasks/polish/soft_maximum.h"

#include "base/number.h"
#include "tasks/gradients.h"
#include "tasks/polish/descent.h"
#include "tasks/polish/line_search.h"

#include <string.h>

/* Widths, as shares of the range of a total's values. The first is random between two, since wide
 * ones find the broad optimum and narrow ones stay by the start. */
static const double WIDEST = 0.1, NARROWEST_FIRST = 0.015;

/* The first of a polish that starts near an optimum, and the last on a rough estimate. */
static const double NEAR_FIRST = 0.002, ROUGH_LAST = 2e-4;

static const double NARROWING = 4;

/* The cost at a stage's end is above its optimum by about the blur. */
static const double BLURS_TO_HOPE = 3, SHARE_OF_BLUR = 0.01;
static const double FINEST_BLUR = 1e-11, ROUNDINGS_A_BLUR = 8, SHARE_OF_RESOLUTION = 0.25;

enum { MOST_DENSE = 100 /* coordinates */ };

enum { QUIET_ROUNDS = 2, MOST_FAILURES = 2, MOST_IDLE_STAGES = 3 };

typedef enum Step { STEP_RANGES, STEP_CENTRE, STEP_LINE, STEP_COST, STEPS } Step;

typedef struct SoftMaximum {
    Task task;
    int step;
    bool has_model;
    double share;       /* of the ranges, that the widths are at most */
    double value, blur; /* of the soft cost at the centre */
    Score score, best;  /* of the cost itself: after this stage, and after any */
    LineSearch line;
    int rounds, quiet_rounds, failures; /* in this stage; the last two in a row */
    int idle_stages;                    /* in a row, without a gain */
} SoftMaximum;

typedef struct Arrays {
    Descent descent;
    double *widths;
    double *reply, *kept; /* as gradients_length: the latest, and that at the line's best */
    size_t bytes;
} Arrays;

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    ArrayPacker packer = {task, sizeof(SoftMaximum)};
    Arrays arrays;
    arrays.descent = descent_lay_out(&packer, box, box->dimension <= MOST_DENSE);
    arrays.widths = PACK_ARRAY(&packer, (size_t)box->extreme_count, double);
    arrays.reply = PACK_ARRAY(&packer, gradients_length(box), double);
    arrays.kept = PACK_ARRAY(&packer, gradients_length(box), double);
    arrays.bytes = packer.bytes;
    return arrays;
}

static size_t bytes(const UnitBox *box, int size)
{
    (void)size;
    return arrays_of(NULL, box).bytes;
}

static void plan(SoftMaximum *polish, Step step)
{
    polish->step = step;
    polish->task.count = step == STEP_COST;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    SoftMaximum *polish = (SoftMaximum *)task;
    const Arrays arrays = arrays_of(task, box);
    const double luck = stream_uniform(&(RandomStream){.name = setup->stream}, box);
    polish->share =
        setup->is_near ? NEAR_FIRST : NARROWEST_FIRST + (WIDEST - NARROWEST_FIRST) * luck * luck;
    polish->best = NO_SCORE;
    memcpy(arrays.descent.centre, setup->start, (size_t)box->dimension * sizeof(double));
    for (int i = 0; i < box->extreme_count; i++)
        arrays.widths[i] = INFINITY;
    plan(polish, STEP_RANGES);
}

/* On a fine estimate, widths far below its resolution would be followed in vain. Returns whether it
 * has widened them. */
static bool widen(SoftMaximum *polish, const Arrays *arrays, const UnitBox *box)
{
    const double factor =
        fmin(SHARE_OF_RESOLUTION * box->accuracy.resolution / polish->blur, WIDEST / polish->share);
    if (box->accuracy.fidelity != FIDELITY_FINE || !(factor > 2))
        return false;
    for (int i = 0; i < box->extreme_count; i++)
        arrays->widths[i] *= factor;
    polish->share *= factor;
    return true;
}

static void resume(Task *task, const UnitBox *box)
{
    (void)box;
    SoftMaximum *polish = (SoftMaximum *)task;
    polish->rounds = polish->quiet_rounds = polish->failures = 0;
    polish->best = NO_SCORE;
    polish->idle_stages = 0;
    plan(polish, polish->step == STEP_RANGES ? STEP_RANGES : STEP_CENTRE);
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    (void)index;
    memcpy(point, arrays_of(task, box).descent.centre, (size_t)box->dimension * sizeof *point);
    return INFINITY;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    (void)box, (void)index;
    ((SoftMaximum *)task)->score = evaluation.score;
}

static void request(Task *task, const UnitBox *box, double *point)
{
    const SoftMaximum *polish = (SoftMaximum *)task;
    const Arrays arrays = arrays_of(task, box);
    if (polish->step == STEP_LINE)
        descent_go_along(&arrays.descent, line_search_length(&polish->line, 0), point);
    else
        give_point(task, box, 0, point);
    memcpy(point + box->dimension, arrays.widths, (size_t)box->extreme_count * sizeof *point);
}

static double *reply(Task *task, const UnitBox *box)
{
    return arrays_of(task, box).reply;
}

/* Divides the widths by `narrowing`, and keeps them within their share of the kept ranges. Values
 * that are all alike give no range. */
static void narrow(SoftMaximum *polish, const Arrays *arrays, const UnitBox *box, double narrowing)
{
    const double *ranges = soft_values(box, arrays->kept).ranges;
    polish->share /= narrowing;
    for (int i = 0; i < box->extreme_count; i++) {
        const double most = polish->share * ranges[i], own = arrays->widths[i] / narrowing;
        if (isnormal(most))
            arrays->widths[i] = most / own > 1 ? own : most;
        else
            arrays->widths[i] = isinf(own) ? polish->share : own;
    }
    plan(polish, STEP_CENTRE);
}

/* Begins a round at the centre, from the reply that is kept. */
static void begin_round(SoftMaximum *polish, const Arrays *arrays, const UnitBox *box,
                        bool has_moved)
{
    const Descent *descent = &arrays->descent;
    const SoftValues soft = soft_values(box, arrays->kept);
    const size_t m = (size_t)box->constraint_count;
    memcpy(descent->gradients, arrays->kept, (1 + m) * box->dimension * sizeof(double));
    memcpy(descent->constraints, soft.values + 1, m * sizeof(double));
    const bool turns = has_moved && descent_turn_idle_angles(descent);
    descent_clean_gradients(descent);
    if (!polish->has_model)
        descent_reset(descent, NULL);
    else if (has_moved)
        descent_learn(descent);
    polish->has_model = true;
    if (turns) {
        plan(polish, STEP_CENTRE);
        return;
    }
    const double slope = descent_direct(descent, false);
    polish->value = soft.values[0];
    polish->blur = soft.blurs[0];
    for (size_t k = 0; k < m; k++)
        polish->blur += fabs(descent->sqp.multipliers[k]) * soft.blurs[1 + k];
    if (!polish->rounds && polish->best.cost == INFINITY && widen(polish, arrays, box)) {
        plan(polish, STEP_CENTRE);
        return;
    }
    const Evaluation centre = {score_of(polish->value, 0), descent->constraints};
    polish->line = line_search_begin(descent_merit(descent, centre), slope, false);
    const double least = fmax(SHARE_OF_BLUR * polish->blur, box->noise * fabs(polish->value));
    polish->quiet_rounds = -slope <= least ? polish->quiet_rounds + 1 : 0;
    const bool is_over = !(slope < 0) || polish->line.start.cost == INFINITY ||
                         polish->quiet_rounds >= QUIET_ROUNDS ||
                         polish->failures >= MOST_FAILURES ||
                         ++polish->rounds > 100 + 10 * box->dimension;
    plan(polish, is_over ? STEP_COST : STEP_LINE);
}

static void search_line(SoftMaximum *polish, const Arrays *arrays, const UnitBox *box)
{
    const Descent *descent = &arrays->descent;
    LineSearch *line = &polish->line;
    const double *values = soft_values(box, arrays->reply).values;
    const Score merit = descent_merit(descent, (Evaluation){score_of(*values, 0), values + 1});
    if (line_search_take(line, &merit, 1) == 0) {
        memcpy(arrays->kept, arrays->reply, gradients_length(box) * sizeof(double));
        descent_go_along(descent, line->best_length, descent->move);
    }
    const bool is_cut_short = box->constraint_count && line->tries == 1 &&
                              !line_search_has_gained(line) && merit.cost < INFINITY;
    if ((is_cut_short &&
         sqp_correct(&descent->sqp, descent->direction, values + 1, descent->correction)) ||
        line_search_go_on(line, &merit, 1, box->noise))
        return;
    const bool has_moved = line->best_length > 0;
    if (has_moved)
        descent_move(descent);
    polish->failures = has_moved ? 0 : polish->failures + 1;
    polish->has_model = has_moved;
    begin_round(polish, arrays, box, has_moved);
}

static bool is_sharp_enough(const SoftMaximum *polish, const UnitBox *box)
{
    const Accuracy accuracy = box->accuracy;
    if (is_estimate(accuracy) &&
        (accuracy.fidelity == FIDELITY_COARSE || accuracy.resolution == 0) &&
        polish->share <= ROUGH_LAST)
        return true;
    return !(polish->blur >
             fmax(SHARE_OF_RESOLUTION * accuracy.resolution,
                  fmax(FINEST_BLUR, ROUNDINGS_A_BLUR * box->noise) * fabs(polish->value)));
}

static void end_stage(SoftMaximum *polish, const Arrays *arrays, const UnitBox *box, Score rival)
{
    const bool has_gained = score_better(polish->score, polish->best);
    polish->best = has_gained ? polish->score : polish->best;
    polish->idle_stages = has_gained ? 0 : polish->idle_stages + 1;
    polish->rounds = polish->quiet_rounds = polish->failures = 0;
    const bool is_hopeless = rival.violation == 0 && rival.cost < polish->score.cost &&
                             rival.cost < polish->score.cost - BLURS_TO_HOPE * polish->blur &&
                             score_better(rival, polish->best);
    polish->task.ended = polish->score.cost == INFINITY || is_hopeless ||
                         polish->idle_stages >= MOST_IDLE_STAGES || is_sharp_enough(polish, box);
    if (box->accuracy.fidelity == FIDELITY_COARSE && !is_hopeless)
        polish->task.doubt = BLURS_TO_HOPE * polish->blur;
    if (!polish->task.ended)
        narrow(polish, arrays, box, NARROWING);
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    SoftMaximum *polish = (SoftMaximum *)task;
    const Arrays arrays = arrays_of(task, box);
    if (polish->step < STEP_LINE)
        memcpy(arrays.kept, arrays.reply, gradients_length(box) * sizeof(double));
    if (polish->step == STEP_RANGES)
        narrow(polish, &arrays, box, 1);
    else if (polish->step == STEP_CENTRE)
        begin_round(polish, &arrays, box, false);
    else if (polish->step == STEP_LINE)
        search_line(polish, &arrays, box);
    else
        end_stage(polish, &arrays, box, rival);
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    SoftMaximum *polish = (SoftMaximum *)task;
    const Arrays arrays = arrays_of(task, box);
    codec_int(codec, &polish->step, STEPS - 1);
    codec_require(codec, task->count == (polish->step == STEP_COST));
    codec_flag(codec, &polish->has_model);
    codec_doubles(codec, &polish->share, 1);
    codec_doubles(codec, &polish->value, 1);
    codec_doubles(codec, &polish->blur, 1);
    codec_scores(codec, &polish->best, 1);
    line_search_serialize(&polish->line, codec);
    codec_int(codec, &polish->rounds, INT32_MAX / 2);
    codec_int(codec, &polish->quiet_rounds, INT32_MAX / 2);
    codec_int(codec, &polish->failures, MOST_FAILURES);
    codec_int(codec, &polish->idle_stages, MOST_IDLE_STAGES);
    codec_doubles(codec, arrays.widths, (size_t)box->extreme_count);
    codec_doubles(codec, arrays.kept, gradients_length(box));
    descent_serialize_vectors(&arrays.descent, codec);
    descent_serialize_model(&arrays.descent, codec);
}

const TaskFunctions SOFT_MAXIMUM = {bytes,     start,   give_point, take,  advance,
                                    serialize, request, reply,      resume};
