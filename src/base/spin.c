#include "base/spin.h"

#include "base/clock.h"

#include <math.h>
#include <sched.h>

/* Less than a scheduler's time slice, and far more than a round of our own short tasks. */
static const double SLOW_YIELD_SECONDS = 500e-6;

/* After a slow yield there are none for a pause. The first pause is short, since an idle machine
 * has a slow yield now and then too. If the next comes within a pause's time, the pause grows. */
static const double FIRST_PAUSE_SECONDS = 0.01, LONGEST_PAUSE_SECONDS = 0.25, PAUSE_GROWTH = 10;

/* Each thread has its own. One that waits for a long task of ours on its core has slow yields too,
 * and must not put to sleep the threads that share out that task. */
static _Thread_local double pause_end, pause_seconds;

static void start_pause(double yield_start, double now)
{
    pause_seconds = yield_start < pause_end + pause_seconds
                        ? fmin(PAUSE_GROWTH * pause_seconds, LONGEST_PAUSE_SECONDS)
                        : FIRST_PAUSE_SECONDS;
    pause_end = now + pause_seconds;
}

bool spin_once(double deadline)
{
    const double start = clock_seconds();
    if (start >= deadline || start < pause_end)
        return false;
    sched_yield();
    const double now = clock_seconds();
    if (now - start > SLOW_YIELD_SECONDS)
        start_pause(start, now);
    return true;
}
