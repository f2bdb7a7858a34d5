/* The signals that end a search early, and the time limit on exiting. */
#ifndef STARLING_CLI_SIGNALS_H
#define STARLING_CLI_SIGNALS_H

enum { SIGNALLED = 128 }; /* plus the signal, as an exit status */

/* Seconds on a clock that never jumps. It is safe in a signal's handler. */
double now_seconds(void);

/* Call this before a load or a search. From then on SIGINT, SIGTERM and their like are only
 * recorded, so that the work can end with its result. A second signal ends the program. */
void signals_catch(void);

/* The same for work that does not look for a signal. The program ends a second after one, which
 * gives a compilation that it has stopped the time to remove its files and to say so. */
void signals_catch_briefly(void);

/* The signal that has been caught, or 0. */
int signals_caught(void);

/* Call this last in main, with the exit `status`, which it returns. After a failed device or a
 * signal it sets an alarm that ends the program, since the driver's exit handlers may wait for ever
 * for a kernel. */
int signals_bound_exit(int status);

#endif
