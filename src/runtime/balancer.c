#include "runtime/balancer.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

static const double LEAST_TOLERANCE = 0.04, MOST_TOLERANCE = 0.16, TOLERANCE_DECAY = 0.98;

enum { LARGEST_GRAIN = 64 };

/* What a rounder split may lose on paper, by the number of splits that have gained nothing. */
enum { MISSES_BEFORE_HOLDING = 3 };
static const double ROUNDING_LOSSES[MISSES_BEFORE_HOLDING + 1] = {0.035, 0.15, 0.15, 0.15};
static const double LEAST_GAIN = 0.01, DRIFT = 0.1;

/* Probes come after FIRST_PROBE_INTERVAL idle rounds, then twice as many, and so on, but no later
 * than when one would cost PROBE_SHARE of the time since the last. */
enum { FIRST_PROBE_INTERVAL = 2 };
static const double PROBE_SHARE = 0.05;

static const double LATEST_BATCH_WEIGHT = 0.125;

void balancer_start(Balancer *balancer, int devices, bool is_smooth)
{
    *balancer = (Balancer){devices, is_smooth, .tolerance = LEAST_TOLERANCE};
    for (int i = 0; i < devices; i++)
        balancer->speeds[i].probe_interval = FIRST_PROBE_INTERVAL;
}

void balancer_assume(Balancer *balancer, const double *rates)
{
    for (int i = 0; i < balancer->devices; i++)
        balancer->speeds[i].pace = 1 / rates[i];
}

void balancer_set_waves(Balancer *balancer, const double *waves)
{
    for (int i = 0; i < balancer->devices; i++)
        balancer->speeds[i].wave = (int64_t)waves[i];
}

/* The items that take a device as long as this `share` does. */
static double load_of(const DeviceSpeed *speed, int64_t share)
{
    return (double)round_up(share, larger(speed->wave, 1));
}

/* A device not yet measured counts as an average one. */
static void estimate_paces(const Balancer *balancer, double *paces)
{
    double known_rate = 0;
    int known = 0;
    for (int i = 0; i < balancer->devices; i++) {
        known += balancer->speeds[i].pace > 0;
        known_rate += balancer->speeds[i].pace > 0 ? 1 / balancer->speeds[i].pace : 0;
    }
    for (int i = 0; i < balancer->devices; i++) {
        double pace = balancer->speeds[i].pace;
        paces[i] = pace > 0 ? pace : known ? known / known_rate : 1;
    }
}

/* The split in whole grains that finishes soonest, and when it does. */
static double best_split(const double *paces, int devices, int64_t total, int64_t grain,
                         int64_t *shares)
{
    double rate = 0, slowest = 0;
    for (int i = 0; i < devices; i++)
        rate += 1 / paces[i];
    int64_t left = total;
    for (int i = 0; i < devices; i++) {
        shares[i] = smaller((int64_t)((double)total / (paces[i] * rate)) / grain * grain, left);
        left -= shares[i];
    }
    for (; left; left -= grain) {
        grain = smaller(grain, left);
        int soonest = 0;
        for (int i = 1; i < devices; i++)
            if ((double)(shares[i] + grain) * paces[i] <
                (double)(shares[soonest] + grain) * paces[soonest])
                soonest = i;
        shares[soonest] += grain;
    }
    for (int i = 0; i < devices; i++)
        slowest = fmax(slowest, (double)shares[i] * paces[i]);
    return slowest;
}

/* Each wave goes to the device that would finish it soonest. The items are then spread evenly over
 * those waves, and over any others that would be done nearly as soon. */
static void split_in_waves(const Balancer *balancer, const double *paces, int64_t total,
                           int64_t *shares)
{
    const DeviceSpeed *speeds = balancer->speeds;
    int64_t room = 0;
    double deadline = 0;
    memset(shares, 0, balancer->devices * sizeof *shares);
    for (;;) {
        int soonest = 0;
        for (int i = 1; i < balancer->devices; i++)
            if ((double)(shares[i] + speeds[i].wave) * paces[i] <
                (double)(shares[soonest] + speeds[soonest].wave) * paces[soonest])
                soonest = i;
        const double end = (double)(shares[soonest] + speeds[soonest].wave) * paces[soonest];
        if (room >= total && end > deadline)
            break;
        deadline = room < total ? end * (1 + LEAST_TOLERANCE) : deadline;
        shares[soonest] += speeds[soonest].wave;
        room += speeds[soonest].wave;
    }
    for (int i = 0; i < balancer->devices; i++) {
        const int64_t own = shares[i];
        shares[i] = divide_up(total * own, larger(room, 1));
        total -= shares[i];
        room -= own;
    }
}

/* Round shares fill warps and vectors, so the roundest split that is nearly the best is taken. */
static void apportion(const Balancer *balancer, int64_t total, int64_t *shares)
{
    double paces[MOST_RANKS] = {0};
    estimate_paces(balancer, paces);
    if (balancer->speeds->wave) {
        split_in_waves(balancer, paces, total, shares);
        return;
    }
    const double allowed = best_split(paces, balancer->devices, total, 1, shares) *
                           (1 + ROUNDING_LOSSES[balancer->fastest.misses]);
    int64_t grain = balancer->is_smooth ? 1 : LARGEST_GRAIN;
    while (best_split(paces, balancer->devices, total, grain, shares) > allowed)
        grain /= 2;
}

static bool is_measured(const Balancer *balancer)
{
    for (int i = 0; i < balancer->devices; i++) {
        const DeviceSpeed *speed = &balancer->speeds[i];
        if (balancer->steady[i] && speed->recent_count < (speed->change ? 2 : 1))
            return false;
    }
    return true;
}

static double finishing_time(const Balancer *balancer)
{
    double slowest = 0;
    for (int i = 0; i < balancer->devices; i++)
        slowest = fmax(slowest, load_of(&balancer->speeds[i], balancer->steady[i]) *
                                    balancer->speeds[i].pace);
    return slowest;
}

/* Whether a device could take more and still finish early. */
static bool is_unbalanced(const Balancer *balancer)
{
    double soonest = INFINITY;
    for (int i = 0; i < balancer->devices; i++)
        if (balancer->speeds[i].pace > 0)
            soonest = fmin(soonest, load_of(&balancer->speeds[i], balancer->steady[i] + 1) *
                                        balancer->speeds[i].pace);
    return soonest < finishing_time(balancer) * (1 - balancer->tolerance);
}

/* Whether the devices' speeds, relative to each other, are no longer those of the fastest split. */
static bool has_drifted(const Balancer *balancer)
{
    double least = INFINITY, most = 0;
    for (int i = 0; i < balancer->devices; i++) {
        double ratio = balancer->speeds[i].pace / balancer->fastest.paces[i];
        least = fmin(least, ratio);
        most = fmax(most, ratio);
    }
    return most > least * (1 + DRIFT);
}

static void adopt(Balancer *balancer, const int64_t *next)
{
    if (memcmp(next, balancer->steady, balancer->devices * sizeof *next) == 0)
        return;
    double agreement = 0;
    for (int i = 0; i < balancer->devices; i++) {
        DeviceSpeed *speed = &balancer->speeds[i];
        int64_t change = next[i] - balancer->steady[i];
        agreement += (double)change * (double)speed->change;
        speed->change = change;
        if (change)
            speed->recent_count = 0;
        balancer->steady[i] = next[i];
    }
    if (agreement < 0)
        balancer->tolerance = fmin(2 * balancer->tolerance, MOST_TOLERANCE);
}

static void rebalance(Balancer *balancer)
{
    FastestSplit *fastest = &balancer->fastest;
    const bool is_at_fastest =
        memcmp(fastest->shares, balancer->steady, balancer->devices * sizeof *fastest->shares) == 0;
    if (is_at_fastest && has_drifted(balancer))
        *fastest = (FastestSplit){0};
    if (fastest->misses >= MISSES_BEFORE_HOLDING)
        return;
    if (!is_unbalanced(balancer)) {
        if (!is_at_fastest)
            *fastest = (FastestSplit){0};
        balancer->tolerance = fmax(balancer->tolerance * TOLERANCE_DECAY, LEAST_TOLERANCE);
        return;
    }
    if (!fastest->seconds || finishing_time(balancer) < fastest->seconds * (1 - LEAST_GAIN)) {
        fastest->seconds = finishing_time(balancer);
        for (int i = 0; i < balancer->devices; i++) {
            fastest->shares[i] = balancer->steady[i];
            fastest->paces[i] = balancer->speeds[i].pace;
        }
    } else {
        fastest->misses++;
    }
    int64_t next[MOST_RANKS] = {0};
    apportion(balancer, balancer->total, next);
    adopt(balancer, fastest->misses < MISSES_BEFORE_HOLDING ? next : fastest->shares);
}

static void add_probes(Balancer *balancer)
{
    int64_t *shares = balancer->shares;
    for (int i = 0; i < balancer->devices; i++) {
        const DeviceSpeed *speed = &balancer->speeds[i];
        bool is_due = speed->idle_rounds >= speed->probe_interval ||
                      (speed->idle_rounds >= FIRST_PROBE_INTERVAL &&
                       speed->idle_seconds * PROBE_SHARE >= speed->pace);
        if (balancer->steady[i] || !is_due)
            continue;
        int largest = 0;
        for (int other = 1; other < balancer->devices; other++)
            largest = shares[other] > shares[largest] ? other : largest;
        shares[largest]--;
        shares[i]++;
    }
}

static bool is_too_quick(const Balancer *balancer)
{
    return balancer->batch_seconds < balancer->least_seconds;
}

void balancer_guess(const Balancer *balancer, int64_t total, int64_t *shares)
{
    if (is_too_quick(balancer)) {
        memset(shares, 0, balancer->devices * sizeof *shares);
        shares[0] = total;
    } else if (total == balancer->total) {
        memcpy(shares, balancer->steady, balancer->devices * sizeof *shares);
    } else {
        apportion(balancer, total, shares);
    }
}

void balancer_split(Balancer *balancer, int64_t total)
{
    if (is_too_quick(balancer)) {
        balancer_guess(balancer, total, balancer->shares);
        return;
    }
    if (total != balancer->total) {
        balancer->total = total;
        balancer->fastest = (FastestSplit){0};
        apportion(balancer, total, balancer->steady);
        for (int i = 0; i < balancer->devices; i++)
            balancer->speeds[i].recent_count = 0;
    } else if (is_measured(balancer)) {
        rebalance(balancer);
    }
    memcpy(balancer->shares, balancer->steady, balancer->devices * sizeof *balancer->shares);
    if (total)
        add_probes(balancer);
}

/* Disturbances only ever add time, so of two measurements the lower is the better guess. */
static void measure(DeviceSpeed *speed, double pace)
{
    double *recent = speed->recent;
    memmove(recent + 1, recent, 2 * sizeof *recent);
    recent[0] = pace;
    speed->recent_count = (int)smaller(speed->recent_count + 1, 3);
    speed->pace = speed->recent_count == 1 ? pace : fmin(recent[0], recent[1]);
    if (speed->recent_count == 3)
        speed->pace = fmax(speed->pace, fmin(fmax(recent[0], recent[1]), recent[2]));
}

void balancer_record(Balancer *balancer, const double *seconds)
{
    const bool was_divided = !is_too_quick(balancer);
    double round_seconds = 0, all_seconds = 0;
    for (int i = 0; i < balancer->devices; i++) {
        round_seconds = fmax(round_seconds, balancer->shares[i] ? seconds[i] : 0);
        all_seconds += balancer->shares[i] ? seconds[i] : 0;
    }
    balancer->batch_seconds += LATEST_BATCH_WEIGHT * (all_seconds - balancer->batch_seconds);
    for (int i = 0; was_divided && i < balancer->devices; i++) {
        DeviceSpeed *speed = &balancer->speeds[i];
        if (!balancer->shares[i]) {
            speed->idle_rounds++;
            speed->idle_seconds += round_seconds;
            continue;
        }
        bool was_probe = !balancer->steady[i];
        speed->probe_interval =
            was_probe ? smaller(2 * speed->probe_interval, INT32_MAX) : FIRST_PROBE_INTERVAL;
        speed->idle_rounds = 0;
        speed->idle_seconds = 0;
        if (was_probe)
            speed->recent_count = 0;
        if (speed->is_warm)
            measure(speed, fmax(seconds[i], 1e-9) / load_of(speed, balancer->shares[i]));
        speed->is_warm = true;
    }
}
