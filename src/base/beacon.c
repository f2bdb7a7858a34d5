#include "base/beacon.h"

#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static const double SPIN_SECONDS = 300e-6;

void beacon_raise(Beacon *beacon)
{
    atomic_fetch_add(&beacon->value, 1);
    if (atomic_load(&beacon->sleepers))
        syscall(SYS_futex, &beacon->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

unsigned beacon_wait(Beacon *beacon, unsigned seen)
{
    unsigned value = atomic_load(&beacon->value);
    if (value != seen)
        return value;
    /* Yielding keeps the spin harmless when there are more threads than cores. */
    double deadline = clock_seconds() + SPIN_SECONDS;
    while ((value = atomic_load(&beacon->value)) == seen && clock_seconds() < deadline)
        sched_yield();
    while (value == seen) {
        atomic_fetch_add(&beacon->sleepers, 1);
        syscall(SYS_futex, &beacon->value, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        atomic_fetch_sub(&beacon->sleepers, 1);
        value = atomic_load(&beacon->value);
    }
    return value;
}

void beacon_wait_for(Beacon *beacon, unsigned wanted)
{
    for (unsigned value = atomic_load(&beacon->value); value != wanted;)
        value = beacon_wait(beacon, value);
}
