#include "backend/guard.h"

#include "base/number.h"

#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>

typedef struct Frame {
    Guard *guard;
    Lateness patience;
    sigjmp_buf escape;
} Frame;

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, GUARD_WAKE};
static struct sigaction earlier[COUNT_OF(SIGNALS)];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holders;

/* In the other models a first use may allocate, which a handler must not. */
static _Thread_local Frame *volatile innermost __attribute__((tls_model("initial-exec")));

static void pass_on(int number, siginfo_t *info, void *context)
{
    int index = 0;
    while (SIGNALS[index] != number)
        index++;
    const struct sigaction *action = &earlier[index];
    if (action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) {
        if (action->sa_flags & SA_SIGINFO)
            action->sa_sigaction(number, info, context);
        else
            action->sa_handler(number);
    } else if (number != GUARD_WAKE) {
        sigaction(number, action, NULL);
        raise(number);
    }
}

/* The handler returns to a trampoline, and the frame after that is the fault's own. The others are
 * return addresses, which lie just past their calls. If the stack is damaged, the trace faults too.
 */
static void trace(Guard *guard, const void *trampoline)
{
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    int first = 0;
    while (first < count && frames[first++] != trampoline)
        ;
    for (int i = first; i < count; i++)
        guard->frames[guard->frame_count++] = (char *)frames[i] - (i > first);
}

static void handle(int number, siginfo_t *info, void *context)
{
    Frame *frame = innermost;
    if (number == GUARD_WAKE && frame && frame->guard->lateness < frame->patience)
        return;
    if (!frame || (number != GUARD_WAKE && frame->patience != LATE)) {
        pass_on(number, info, context);
        return;
    }
    if (atomic_compare_exchange_strong(&frame->guard->fault, &(int){0}, number)) {
        frame->guard->address = info->si_addr;
        trace(frame->guard, __builtin_return_address(0));
    }
    siglongjmp(frame->escape, 1);
}

/* The first trace loads a library, which a handler must not. */
void guard_hold_signals(void)
{
    const struct sigaction action = {.sa_sigaction = handle,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    pthread_mutex_lock(&lock);
    if (holders++ == 0) {
        backtrace(&(void *){0}, 1);
        for (int i = 0; i < COUNT_OF(SIGNALS); i++) {
            struct sigaction present;
            if (sigaction(SIGNALS[i], NULL, &present) == 0 && present.sa_sigaction != handle)
                sigaction(SIGNALS[i], &action, &earlier[i]);
        }
    }
    pthread_mutex_unlock(&lock);
}

/* A handler that the program has set since then stays. */
void guard_release_signals(void)
{
    pthread_mutex_lock(&lock);
    holders--;
    for (int i = 0; !holders && i < COUNT_OF(SIGNALS); i++) {
        struct sigaction present;
        if (sigaction(SIGNALS[i], NULL, &present) == 0 && present.sa_sigaction == handle)
            sigaction(SIGNALS[i], &earlier[i], NULL);
    }
    pthread_mutex_unlock(&lock);
}

static void run(Guard *guard, Lateness patience, void (*work)(void *context), void *context)
{
    Frame frame, *outer = innermost;
    frame.guard = guard;
    frame.patience = patience;
    if (guard->fault)
        return;
    if (!sigsetjmp(frame.escape, 0)) {
        innermost = &frame;
        work(context);
    }
    innermost = outer;
}

void guard_run(Guard *guard, void (*work)(void *context), void *context)
{
    run(guard, LATE, work, context);
}

void guard_run_patiently(Guard *guard, void (*work)(void *context), void *context)
{
    run(guard, LONG_OVERDUE, work, context);
}

int guard_status(const Guard *guard, starling_error *error)
{
    return guard->fault ? FAIL(error, STARLING_DEVICE_FAILED, "the cost crashed or hung") : 0;
}
