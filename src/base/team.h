/* An OpenMP team that lives until it is closed and runs one function at a time on request.
 *
 * The parallel region stays open on a thread of its own, so the caller's thread is free and its
 * own use of OpenMP is not nested in ours. The runtime may grant fewer threads than were asked
 * for; every function here works with any number. One thread at a time may use a team. */
#ifndef STARLING_BASE_TEAM_H
#define STARLING_BASE_TEAM_H

#include "base/error.h"

#include <stdbool.h>

typedef struct Team Team;

/* One task: `index` is its number, and `member` that of the thread, for private scratch memory. */
typedef void (*TeamTask)(void *context, int64_t index, int member);

/* Starts up to `threads` threads. With 0 the team consists of its caller. */
int team_open(int threads, Team **team, starling_error *error);

/* Ends the threads and frees `team`, which may be NULL. No task may be running. */
void team_close(Team *team);

/* The threads that the runtime granted, without the caller. */
int team_size(const Team *team);

/* Starts `task` with the indices 0 to count - 1, and returns at once; call team_join next. Index i
 * always runs on member i % size, so the team must have a thread. */
void team_start_pinned(Team *team, int64_t count, TeamTask task, void *context);

/* Runs tasks 0 to count - 1 on whichever thread is free, and waits. The caller works too, as
 * member `size`. */
void team_run_shared(Team *team, int64_t count, TeamTask task, void *context);

/* Starts `task` once on every member, and returns at once; call team_join next. */
void team_start(Team *team, TeamTask task, void *context);

/* Waits for the tasks that team_start or team_start_pinned began. */
void team_join(Team *team);

/* As team_join, but returns false once no member has finished for `seconds`. */
bool team_join_within(Team *team, double seconds);

/* Sends the signal `number` to every member. Any thread may call it. */
void team_signal(const Team *team, int number);

/* The threads that the process should use: OMP_NUM_THREADS, or else the cores it may run on. */
int team_default_threads(void);

#endif
