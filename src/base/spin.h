/* How a thread passes the time in a wait that is likely to be short. Thread safe.
 *
 * Yielding is quickest while the cores are idle or run only our threads, since it hands the core
 * straight to a thread that has work. But if another program wants the core, a yield gives it a
 * whole time slice, which is milliseconds, whereas a thread that sleeps is run soon after it is
 * woken. So a thread stops yielding for a while whenever its yields turn out to be slow. */
#ifndef STARLING_BASE_SPIN_H
#define STARLING_BASE_SPIN_H

#include <stdbool.h>

/* Call this between two looks at what is awaited. It yields and returns true, or returns false if
 * the caller should sleep instead: the cores are busy, or it is past `deadline` on clock_seconds.
 */
bool spin_once(double deadline);

#endif
