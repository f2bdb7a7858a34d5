/* Short launches, for a card that drives a display. Its driver ends a kernel that runs for a few
 * seconds, and the process has then lost CUDA.
 *
 * So on such a card a launch is cut into pieces, each of which starts when the one before is done.
 * The first piece of a kernel is the smallest that it can have, and the time of each piece sets the
 * size of the next. Pieces decide speed only, never a result. */
#ifndef STARLING_BACKEND_CUDA_WATCHDOG_H
#define STARLING_BACKEND_CUDA_WATCHDOG_H

/* How much work one kernel may be given at once. The kernel's launcher chooses the measure of work,
 * which should be in proportion to the time. Start from {0}. */
typedef struct LaunchLimit {
    double work;
    double shortest_seconds; /* of any piece so far */
} LaunchLimit;

/* The piece that a device is running. */
typedef struct TimedPiece {
    LaunchLimit *limit; /* of its kernel; NULL if there is no piece */
    double work, start;
} TimedPiece;

/* Corrects the limit after a piece of `work` has taken `seconds`. */
void launch_limit_update(LaunchLimit *limit, double work, double seconds);

#endif
