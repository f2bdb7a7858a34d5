#include "methods/auto/shares.h"

/* bench/ablation.py builds the search with this set to an Activity to leave that out, or to
 * ACTIVITIES to keep the weights fixed. */
#ifndef AUTO_WITHOUT
#define AUTO_WITHOUT (-1)
#endif

/* How an activity begins. Its delay is on the clock, and its grace in evaluations, both in units.
 */
typedef struct Terms {
    double weight, weight_in_fits;
    double delay;
    double grace;        /* during which its rank does not count */
    double least_factor; /* that its rank can leave of its weight */
    bool is_rival;       /* it is independent, so its records lower the others' ranks */
} Terms;

/* Tuned together, on other instances and seeds than bench/search.py reports. */
static const Terms TERMS[] = {[ACTIVITY_FINISH] = {2, 6, -5, 0, 1, false},
                              [ACTIVITY_SWARMS] = {6, 4, 0, 0, 0.07, true},
                              [ACTIVITY_EVOLUTION] = {3, 3, 4, 60, 0.16, true},
                              [ACTIVITY_COORDINATES] = {1, 1, 0, 0, 0.07, true},
                              [ACTIVITY_GROUPS] = {2, 2, 0, 0, 0.07, false},
                              [ACTIVITY_RESTARTS] = {2, 8, 0, 0, 0.07, true},
                              [ACTIVITY_HOPS] = {2.5, 10, 2, 0, 0.07, false},
                              [ACTIVITY_MAGNITUDES] = {1.5, 4, 0, 0, 0.6, true}};
/* Little else improves a good order, so these hops get much even at their least factor. */
static const double HOPS_OF_PERMUTATIONS = 150;
static const double FACTOR_A_RANK = 0.4, BONUS = 2, SAME_RANK = 1e-6, EPOCH_GROWTH = 1.5;

/* Where polishes are favoured, restarts get this weight, and the populations wait so many units. */
static const double FAVOURED_RESTARTS = 120, FAVOURED_DELAY = 0.01;

Shares shares_begin(const UnitBox *box, bool fits, bool favours_polishes)
{
    Shares shares = {.unit = 10.0 * (box->dimension + 2)};
    for (int i = 0; i < ACTIVITIES; i++)
        shares.accounts[i] =
            (Account){fits || favours_polishes ? TERMS[i].weight_in_fits : TERMS[i].weight,
                      TERMS[i].delay * shares.unit, .records = {NO_SCORE, NO_SCORE}};
    if (favours_polishes) {
        shares.accounts[ACTIVITY_RESTARTS].weight = FAVOURED_RESTARTS;
        shares.accounts[ACTIVITY_SWARMS].clock = shares.accounts[ACTIVITY_COORDINATES].clock =
            shares.accounts[ACTIVITY_GROUPS].clock = FAVOURED_DELAY * shares.unit;
    }
    if (unit_has_permutation(box))
        shares.accounts[ACTIVITY_HOPS].weight = HOPS_OF_PERMUTATIONS;
    return shares;
}

/* An activity that has nothing to do saves up little, except that the finish saves for one polish.
 */
Activity shares_next(Shares *shares, unsigned unable)
{
    Account *accounts = shares->accounts;
    Activity next = ACTIVITIES;
    double now = INFINITY;
    for (int i = 0; i < ACTIVITIES; i++) {
        if (unable >> i & 1 || i == AUTO_WITHOUT)
            continue;
        if (next == ACTIVITIES || accounts[i].clock < accounts[next].clock)
            next = (Activity)i;
        now = i == ACTIVITY_FINISH ? now : fmin(now, accounts[i].clock);
    }
    for (int i = 0; now < INFINITY && i < ACTIVITIES; i++)
        accounts[i].clock = fmax(accounts[i].clock, now + fmin(TERMS[i].delay, -1) * shares->unit);
    return next;
}

static Score record_of(const Account *account)
{
    return account->records[score_better(account->records[1], account->records[0])];
}

static double rank_factor(const Shares *shares, Activity activity)
{
    const Score own = record_of(&shares->accounts[activity]);
    double factor = 1;
    if ((double)shares->accounts[activity].spent < TERMS[activity].grace * shares->unit)
        return factor;
    for (int i = 0; i < ACTIVITIES; i++) {
        const Score other = record_of(&shares->accounts[i]);
        if (TERMS[i].is_rival && score_gap(own, other) > SAME_RANK * score_size(other))
            factor *= FACTOR_A_RANK;
    }
    return fmax(factor, TERMS[activity].least_factor);
}

void shares_charge(Shares *shares, Activity activity, int64_t evaluations)
{
    Account *account = &shares->accounts[activity];
    account->spent += evaluations;
    if (account->spent > account->epoch_end) {
        account->epoch_end = (int64_t)(EPOCH_GROWTH * (double)account->spent + 3 * shares->unit);
        account->records[1] = account->records[0];
        account->records[0] = NO_SCORE;
    }
    const double recency = (double)account->gained / (double)account->spent;
    const double factor = rank_factor(shares, activity) * (1 + BONUS * recency * recency);
    account->clock +=
        (double)evaluations / (account->weight * (AUTO_WITHOUT == ACTIVITIES ? 1 : factor));
}

void shares_credit(Shares *shares, Activity activity)
{
    shares->accounts[activity].gained = shares->accounts[activity].spent;
}

void shares_record(Shares *shares, Activity activity, Score score)
{
    Score *record = shares->accounts[activity].records;
    *record = score_better(score, *record) ? score : *record;
}

void shares_take_structure(Shares *shares, double alone, double grouped)
{
    shares->accounts[ACTIVITY_COORDINATES].weight *= 0.3 + 8 * alone;
    shares->accounts[ACTIVITY_GROUPS].weight *= 1 + 4 * grouped;
}

void shares_serialize(Shares *shares, Codec *codec)
{
    for (Account *account = shares->accounts; account < shares->accounts + ACTIVITIES; account++) {
        codec_doubles(codec, &account->weight, 1);
        codec_doubles(codec, &account->clock, 1);
        codec_require(codec,
                      account->weight > 0.01 && account->weight < 1000 && isfinite(account->clock));
        codec_count(codec, &account->spent, MOST_COUNTED);
        codec_count(codec, &account->gained, account->spent);
        codec_scores(codec, account->records, 2);
        codec_count(codec, &account->epoch_end, 2 * MOST_COUNTED);
    }
}

void activity_serialize(Activity *activity, Codec *codec)
{
    int number = (int)*activity;
    codec_int(codec, &number, ACTIVITIES - 1);
    *activity = (Activity)number;
}
