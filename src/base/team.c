#include "base/team.h"

#include "base/beacon.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct Team {
    pthread_t host;
    int asked, size;
    Beacon started, posted, finished;
    unsigned expected; /* the value of `finished` once every member has reported */

    TeamTask task; /* NULL tells the members to leave */
    void *context;
    int64_t count;
    bool pinned;
    atomic_int_fast64_t next;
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

static void serve(Team *team)
{
    int member = omp_get_thread_num();
    if (member == 0) {
        team->size = omp_get_num_threads();
        beacon_raise(&team->started);
    }
    for (unsigned seen = beacon_wait(&team->posted, 0); team->task;) {
        work(team, member);
        beacon_raise(&team->finished);
        seen = beacon_wait(&team->posted, seen);
    }
}

static void *host(void *argument)
{
    Team *team = argument;
    omp_set_dynamic(0);
#pragma omp parallel num_threads(team->asked)
    serve(team);
    return NULL;
}

/* Signals from outside are the host program's business, so our threads block them. */
static int start_host(Team *team)
{
    sigset_t blocked, previous;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int failure = pthread_create(&team->host, NULL, host, team);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

int team_open(int threads, Team **team, starling_error *error)
{
    Team *opened = calloc(1, sizeof *opened);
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
        beacon_wait(&opened->started, 0);
    }
    *team = opened;
    return 0;
}

void team_close(Team *team)
{
    if (team && team->size) {
        team->task = NULL;
        beacon_raise(&team->posted);
        pthread_join(team->host, NULL);
    }
    free(team);
}

int team_size(const Team *team)
{
    return team->size;
}

static void start(Team *team, int64_t count, TeamTask task, void *context, bool pinned)
{
    team->task = task;
    team->context = context;
    team->count = count;
    team->pinned = pinned;
    atomic_store(&team->next, 0);
    if (pinned || count > 1) {
        team->expected += (unsigned)team->size;
        beacon_raise(&team->posted);
    }
}

void team_join(Team *team)
{
    beacon_wait_for(&team->finished, team->expected);
}

void team_start(Team *team, TeamTask task, void *context)
{
    start(team, team->size, task, context, true);
}

void team_run_pinned(Team *team, int64_t count, TeamTask task, void *context)
{
    start(team, count, task, context, true);
    team_join(team);
}

void team_run_shared(Team *team, int64_t count, TeamTask task, void *context)
{
    start(team, count, task, context, false);
    work(team, team->size);
    team_join(team);
}

int team_default_threads(void)
{
    return omp_get_max_threads();
}
