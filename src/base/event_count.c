/* An event count over Linux's futex. */
#include "base/event_count.h"

#include "base/clock.h"
#include "base/spin.h"

#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

static const double SPIN_SECONDS = 300e-6;

void event_count_raise(EventCount *event_count)
{
    atomic_fetch_add(&event_count->value, 1);
    if (atomic_load(&event_count->sleepers))
        syscall(SYS_futex, &event_count->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* Returns `seen` if the time runs out. */
static unsigned wait_at_most(EventCount *event_count, unsigned seen, double seconds)
{
    unsigned value = atomic_load(&event_count->value);
    if (value != seen)
        return value;
    const double start = clock_seconds();
    while (value == seen && spin_once(start + SPIN_SECONDS))
        value = atomic_load(&event_count->value);
    for (double left; value == seen && (left = start + seconds - clock_seconds()) > 0;) {
        const double whole = floor(fmin(left, INT_MAX));
        const struct timespec limit = {(time_t)whole, (long)(1e9 * fmin(left - whole, 0.999))};
        atomic_fetch_add(&event_count->sleepers, 1);
        syscall(SYS_futex, &event_count->value, FUTEX_WAIT_PRIVATE, seen,
                isinf(left) ? NULL : &limit, NULL, 0);
        atomic_fetch_sub(&event_count->sleepers, 1);
        value = atomic_load(&event_count->value);
    }
    return value;
}

unsigned event_count_wait(EventCount *event_count, unsigned seen)
{
    return wait_at_most(event_count, seen, INFINITY);
}

bool event_count_wait_for(EventCount *event_count, unsigned wanted, double seconds)
{
    for (unsigned value = atomic_load(&event_count->value), seen; value != wanted;) {
        seen = value;
        if ((value = wait_at_most(event_count, seen, seconds)) == seen)
            return false;
    }
    return true;
}
