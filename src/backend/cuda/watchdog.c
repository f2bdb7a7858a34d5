#include "backend/cuda/watchdog.h"

#include <math.h>

/* A watchdog allows two seconds or more, which leaves room for a cost that slows down 40 times. The
 * display waits for each piece, too. */
static const double USUAL_SECONDS = 0.05;

/* A piece that leaves most of the card idle takes as long as its slowest thread. If even that is
 * over the usual time, pieces may take twice as long as it, up to this, so as to fill the card. */
static const double LONGEST_SECONDS = 0.5;

/* A small piece says little about a far larger one. */
static const double MOST_GROWTH = 4;

void launch_limit_update(LaunchLimit *limit, double work, double seconds)
{
    if (!limit->shortest_seconds || seconds < limit->shortest_seconds)
        limit->shortest_seconds = seconds;
    const double aim = fmin(fmax(2 * limit->shortest_seconds, USUAL_SECONDS), LONGEST_SECONDS);
    const double fitting = work * fmin(aim / seconds, MOST_GROWTH);
    /* The last piece of a launch is a remainder, which is no reason to lower the limit. */
    limit->work = seconds > aim ? fitting : fmax(limit->work, fitting);
}
