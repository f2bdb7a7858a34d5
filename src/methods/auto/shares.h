/* How `auto` shares its evaluations among its activities, by weighted fair queueing. An activity's
 * weight falls for each other one whose recent points are better than its own. It rises when the
 * activity improves the best point, and falls back as it spends without doing so. */
#ifndef STARLING_METHODS_AUTO_SHARES_H
#define STARLING_METHODS_AUTO_SHARES_H

#include "model/codec.h"

/* The kinds of attempt; see starts.h. Checkpoints store these numbers. */
typedef enum Activity {
    ACTIVITY_FINISH = 0,
    ACTIVITY_SWARMS = 1,
    ACTIVITY_EVOLUTION = 2,
    ACTIVITY_COORDINATES = 3,
    ACTIVITY_GROUPS = 4,
    ACTIVITY_RESTARTS = 5,
    ACTIVITY_HOPS = 6,
    ACTIVITY_MAGNITUDES = 7,
    ACTIVITIES
} Activity;

typedef struct Account {
    double weight;  /* before its results count */
    double clock;   /* its evaluations, each over its weight at the time */
    int64_t spent;  /* evaluations */
    int64_t gained; /* those that it had spent at its latest gain */
    /* The best that it has found by itself in this epoch, and in the one before. Each epoch is
     * longer than the last, and ends when it has spent `epoch_end`. */
    Score records[2];
    int64_t epoch_end;
} Account;

typedef struct Shares {
    Account accounts[ACTIVITIES];
    double unit; /* the evaluations of a short polish */
} Shares;

/* `fits` if the polish is Levenberg-Marquardt, which is worth more. So it is if the space
 * `favours_polishes`. */
Shares shares_begin(const UnitBox *box, bool fits, bool favours_polishes);

/* The activity that is furthest behind, of those whose bits are not set in `unable`. ACTIVITIES if
 * there is none. */
Activity shares_next(Shares *shares, unsigned unable);

void shares_charge(Shares *shares, Activity activity, int64_t evaluations);

/* Notes that the activity has improved the best point. */
void shares_credit(Shares *shares, Activity activity);

/* Notes a score that the activity has reached by itself. */
void shares_record(Shares *shares, Activity activity, Score score);

/* Takes the cost's structure: the shares of the coordinates that act alone, and of those in groups
 * that are not the whole box. */
void shares_take_structure(Shares *shares, double alone, double grouped);

void shares_serialize(Shares *shares, Codec *codec);
void activity_serialize(Activity *activity, Codec *codec);

#endif
