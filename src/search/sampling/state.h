/* The state of row sampling, and the functions that its files share. One that takes a burst adds
 * its evaluations to that. */
#ifndef STARLING_SEARCH_SAMPLING_STATE_H
#define STARLING_SEARCH_SAMPLING_STATE_H

#include "search/sampling/working_set.h"
#include "search/solvers/solver.h"

/* The most points that are evaluated at once, other than by the explorer and the polisher. */
enum { MOST_CHECKED = 20 };

/* What is known of one of the explorer's runs. */
typedef struct SampledRun {
    Score best; /* on all the rows */
    void *point;
    bool is_refined;     /* that point is */
    int64_t evaluations; /* made for it, besides the explorer's */

    /* Scores on the small subset: of the explorer's best when it last gained, was last refined and
     * was last checked, and of the latest rival of that to be refined. */
    Score gained, refined, checked, rival;
    Score on_large;                /* of the latest point that was polished on all the rows */
    int64_t gained_at, refined_at; /* iterations */

    bool is_reviewed; /* since its best point last changed */
    bool has_settled; /* and then passed a review */
    StallDetector stall;
    const char *stop;
} SampledRun;

/* Of one point. It is under way while it has a `run`. */
typedef struct Refinement {
    SampledRun *run;
    void *start;
    Score start_score; /* on the small subset; NO_SCORE unless it is the explorer's best */
    Accuracy accuracy; /* of the polisher */
    int searches;      /* for rows in tails */
    bool has_focused;
    Score first_on_large; /* at the end of its first polish */
    double first_cost;    /* on all the rows, as that polish began */
} Refinement;

typedef struct RowSampling {
    Solver solver;
    Solver *explorer, *polisher;
    SearchOptions polish_options;
    WorkingSet set;
    SampledRun *runs, *runs_end;
    Refinement refinement;

    double resolution; /* as in Accuracy */
    double last_gain;  /* of the latest polish on all the rows; infinite before the first */
    bool lacks_tails;  /* the explorer is to get more pins before any refinement */
    /* Some variable acts on no sampled row. The subset tells every gain in that exactly, so its
     * resolution stays 0. */
    bool has_exact_axis;
    bool is_doubted; /* the latest review has found the small subset too small */
    int64_t restarted_at;
    int64_t rows_owed;  /* that the polisher has read since the explorer's last iteration */
    bool explores_next; /* it is the explorer's turn, even during a refinement */

    bool is_out_of_budget;
    int64_t closing_end; /* the evaluations at which the closing must end; 0 before it begins */
    char *points;        /* scratch: MOST_COMPARED of them */
    double *constraints; /* scratch: those of MOST_CHECKED points */
    double *positions;   /* scratch: two */
} RowSampling;

static inline bool is_sampling(const RowSampling *sampling)
{
    return sampling->explorer->rows != ALL_ROWS;
}

static inline RunState explored(const RowSampling *sampling, const SampledRun *run)
{
    return sampling->explorer->functions->inspect(sampling->explorer, (int)(run - sampling->runs));
}

/* ---- steps.c ---- */

/* Scratch point number `index`, made a copy of `point` unless that is NULL. */
void *sampling_point(const RowSampling *sampling, int index, const void *point);

/* The least difference from `score` that is surely no rounding error. */
double sampling_rounding(const RowSampling *sampling, Score score);

/* Whether `now` is better than `before` by more than the small subset can tell. */
bool sampling_is_gain(const RowSampling *sampling, Score before, Score now);

/* Takes a point's score on all the rows. */
void sampling_offer(const RowSampling *sampling, SampledRun *run, Score score, const void *point);

/* Leaves the position of `point` as the first of the scratch ones. */
const double *sampling_locate(const RowSampling *sampling, const Transform *transform,
                              const void *point);

/* Counts `count` evaluations for the run, if there is room for them. */
bool sampling_spend(const RowSampling *sampling, SampledRun *run, int count, Burst *burst);

/* Call this after a search for rows to pin. */
void sampling_take_pins(RowSampling *sampling, bool is_new);

/* Writes the `scores` of the first `count` scratch points, and offers any on all the rows to `run`.
 * They are all NO_SCORE if the budget has no room. */
int sampling_evaluate(RowSampling *sampling, SampledRun *run, RowSet rows, int count, Score *scores,
                      Burst *burst, starling_error *error);

/* As working_set_pin, at the first scratch points, if the budget has room. */
int sampling_pin(RowSampling *sampling, SampledRun *run, Influence influence, bool *is_new,
                 Burst *burst, starling_error *error);

/* Has the explorer begin anew from each run's best point, if the budget has room. With the small
 * subset as its `rows`, that gets the latest pins and size. */
int sampling_restart(RowSampling *sampling, RowSet rows, Burst *burst, starling_error *error);

const SampledRun *sampling_best_run(const RowSampling *sampling);

void sampling_report_best(const RowSampling *sampling, Burst *burst);

/* ---- refinement.c ---- */

/* `score` is as in Refinement. */
int refinement_begin(RowSampling *sampling, SampledRun *run, const void *point, Score score,
                     Burst *burst, starling_error *error);

/* Pins the tails at the explorer's best point, and restarts it. That is quicker than a refinement
 * while the subset lacks most of them, since the explorer's polishes work side by side. */
int refinement_pin_early(RowSampling *sampling, SampledRun *run, Burst *burst,
                         starling_error *error);

/* Call this whenever the polisher has been told. */
int refinement_advance(RowSampling *sampling, Burst *burst, starling_error *error);

/* ---- review.c ---- */

typedef enum Verdict {
    VERDICT_SOUND,
    VERDICT_RIVAL,    /* another optimum may be better; it is the first scratch point */
    VERDICT_RESTART,  /* the small subset lacks rows that a variable depends on, or its
  resolution has hidden what they tell */
    VERDICT_TOO_SMALL /* its optima are made by chance, or by too few rows */
} Verdict;

int review_run(RowSampling *sampling, SampledRun *run, Verdict *verdict, Burst *burst,
               starling_error *error);

/* ---- coverage.c ---- */

/* Judges whether enough of the small subset's rows tell each variable, at the explorer's best. */
int coverage_review(RowSampling *sampling, SampledRun *run, Verdict *verdict, Burst *burst,
                    starling_error *error);

/* ---- row_sampling.c ---- */

int sampling_tell_polisher(RowSampling *sampling, Burst *burst, const Request *request,
                           starling_error *error);

/* ---- schedule.c ---- */

int64_t sampling_ending_evaluations(const Solver *solver);

bool run_has_news(const RowSampling *sampling, const SampledRun *run);

/* Whether the run's best point on all the rows may yet follow from work that is done. */
bool run_is_provisional(const RowSampling *sampling, const SampledRun *run);

bool run_needs_refining(const SampledRun *run);

/* Evaluates the explorer's best point on all the rows, unless that has been done. So many of the
 * job's `starts` go with it, since a sample may pass over a good one. */
int run_check_best(RowSampling *sampling, SampledRun *run, int starts, Burst *burst,
                   starling_error *error);

int run_refine_news(RowSampling *sampling, SampledRun *run, Burst *burst, starling_error *error);

/* With one run, the driver applies the job's target and stall rule. */
void run_apply_stop_rules(RowSampling *sampling, SampledRun *run, int64_t iteration);

int sampling_end_iteration(RowSampling *sampling, Burst *burst, starling_error *error);

/* ---- closing.c ---- */

int sampling_close(Solver *solver, bool is_thorough, Burst *burst, bool *is_closed,
                   starling_error *error);

/* ---- serialize.c ---- */

/* Every rank takes part in reading, since that draws the subsets. The job may have left too few
 * evaluations to choose sampling for itself. */
int sampling_serialize(Solver *solver, Codec *codec, starling_error *error);

#endif
