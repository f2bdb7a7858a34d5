/* A team's threads: one OpenMP parallel region whose members wait on an event count for tasks. */
#include "base/team.h"

#include "base/event_count.h"
#include "base/number.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNAL_STACK_BYTES = 64 << 10 };

/* Who takes part in a posted task. A member joins it only while it is open, and the caller waits
 * only for those that have joined. So it never waits for one that the system has yet to run. */
typedef struct Attendance {
    unsigned post; /* the value of `posted` that announces the task */
    unsigned short joined, is_open;
} Attendance;

struct Team {
    pthread_t host;
    int asked;
    atomic_int size;
    EventCount started, posted, finished;
    unsigned expected; /* the value of `finished` once all who joined have reported */
    _Atomic Attendance attendance;

    TeamTask task; /* NULL tells the members to leave */
    void *context;
    int64_t count;
    bool pinned;
    atomic_int_fast64_t next;
    pthread_t members[];
};

static void work(Team *team, int member)
{
    if (team->pinned) {
        for (int64_t index = member; index < team->count; index += team->size)
            team->task(team->context, index, member);
        return;
    }
    for (int64_t index; (index = atomic_fetch_add(&team->next, 1)) < team->count;)
        team->task(team->context, index, member);
}

/* Returns whether the member may work on the task of `post`, which it must then report. */
static bool join(Team *team, unsigned post)
{
    Attendance now = atomic_load(&team->attendance);
    while (now.post == post && now.is_open)
        if (atomic_compare_exchange_weak(&team->attendance, &now,
                                         ((Attendance){post, now.joined + 1, true})))
            return true;
    return false;
}

/* Under OMP_PROC_BIND or OMP_PLACES the runtime binds every team from the first place on, so all
 * teams would share their first cores. A member may instead run in any of the places. */
static void unbind(void)
{
    cpu_set_t all;
    CPU_ZERO(&all);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cores[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < count; i++)
            CPU_SET(cores[i], &all);
    }
    if (CPU_COUNT(&all))
        sched_setaffinity(0, sizeof all, &all);
}

/* A task that runs out of stack needs another for the signal's handler. */
static void serve(Team *team)
{
    char signal_stack[SIGNAL_STACK_BYTES];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &before);
    unbind();
    const int member = omp_get_thread_num();
    team->members[member] = pthread_self();
    if (atomic_fetch_add(&team->size, 1) + 1 == omp_get_num_threads())
        event_count_raise(&team->started);
    for (unsigned seen = 0;;) {
        seen = event_count_wait(&team->posted, seen);
        if (!join(team, seen))
            continue;
        if (!team->task)
            break;
        work(team, member);
        event_count_raise(&team->finished);
    }
    sigaltstack(&before, NULL);
    atomic_fetch_sub(&team->size, 1);
}

static void *host(void *argument)
{
    Team *team = argument;
    omp_set_dynamic(0);
#pragma omp parallel num_threads(team->asked)
    serve(team);
    return NULL;
}

/* Signals from outside are the host program's business, so our threads block them. They
 * take their own faults and wake-up calls, whatever the host has blocked. */
static int start_host(Team *team)
{
    static const int OWN_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGURG};
    sigset_t blocked, previous;
    pthread_sigmask(SIG_SETMASK, NULL, &previous);
    blocked = previous;
    for (int i = 0; i < COUNT_OF(OWN_SIGNALS); i++)
        sigdelset(&blocked, OWN_SIGNALS[i]);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    int failure = pthread_create(&team->host, NULL, host, team);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

int team_open(int threads, Team **team, starling_error *error)
{
    Team *opened = calloc(1, sizeof *opened + (size_t)threads * sizeof(pthread_t));
    if (!opened)
        return NO_MEMORY(error);
    opened->asked = threads;
    if (threads) {
        int failure = start_host(opened);
        if (failure) {
            free(opened);
            return FAIL(error, STARLING_NO_RESOURCE, "cannot start a thread: %s",
                        strerror(failure));
        }
        event_count_wait(&opened->started, 0);
    }
    *team = opened;
    return 0;
}

/* Announces the task that the team's fields describe. */
static void post(Team *team)
{
    atomic_store(&team->attendance, ((Attendance){team->posted.value + 1, 0, true}));
    event_count_raise(&team->posted);
}

void team_close(Team *team)
{
    if (team && team->size) {
        team->task = NULL;
        post(team);
        pthread_join(team->host, NULL);
        /* ThreadSanitizer cannot see OpenMP's own barrier, but sees the members leave by this. */
        atomic_load(&team->size);
    }
    free(team);
}

int team_size(const Team *team)
{
    return team->size;
}

static void set_task(Team *team, int64_t count, TeamTask task, void *context, bool pinned)
{
    team->task = task;
    team->context = context;
    team->count = count;
    team->pinned = pinned;
    atomic_store(&team->next, 0);
}

void team_join(Team *team)
{
    team_join_within(team, INFINITY);
}

bool team_join_within(Team *team, double seconds)
{
    return event_count_wait_for(&team->finished, team->expected, seconds);
}

void team_signal(const Team *team, int number)
{
    for (int member = 0; member < team->size; member++)
        pthread_kill(team->members[member], number);
}

void team_start(Team *team, TeamTask task, void *context)
{
    team_start_pinned(team, team->size, task, context);
}

void team_start_pinned(Team *team, int64_t count, TeamTask task, void *context)
{
    set_task(team, count, task, context, true);
    team->expected += (unsigned)team->size;
    post(team);
}

void team_run_shared(Team *team, int64_t count, TeamTask task, void *context)
{
    const bool is_shared = count > 1 && team->size;
    set_task(team, count, task, context, false);
    if (is_shared)
        post(team);
    work(team, team->size);
    if (!is_shared)
        return;
    const Attendance attendance = atomic_exchange(&team->attendance, (Attendance){0});
    team->expected += attendance.joined;
    team_join(team);
}

int team_default_threads(void)
{
    return omp_get_max_threads();
}
