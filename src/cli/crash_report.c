/* The handlers of fatal signals and of exit. They use no heap and no lock. */
#include "cli/crash_report.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For the library to save the checkpoint and return, if it still can. */
enum { GRACE_SECONDS = 10, MOST_COORDINATES = 1000000 };

static const char MESSAGE[] =
    "the program crashed, or the cost called exit. Look for a cost that writes out of its "
    "bounds or has threads of its own, or a damaged HDF5 file. Any checkpoint is as it was "
    "last saved";

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/* What a report needs. It is static, since the heap may be damaged. */
static struct {
    volatile sig_atomic_t is_on;
    bool prints, as_json;
    starling_progress progress;
    double point[MOST_COORDINATES];
} state;

#define PRINT_UNBUFFERED(file, ...)                                                                \
    do {                                                                                           \
        char text[256];                                                                            \
        if (write(file, text, (size_t)snprintf(text, sizeof text, __VA_ARGS__)) < 0)               \
            _exit(STARLING_DEVICE_FAILED);                                                         \
    } while (0)

static void print_best(void)
{
    const starling_progress *last = &state.progress;
    PRINT_UNBUFFERED(STDOUT_FILENO, "%s", state.as_json ? "{" : "");
    if (last->best_point) {
        PRINT_UNBUFFERED(STDOUT_FILENO,
                         state.as_json ? "\"best\":{\"cost\":%.17g,\"violation\":%.17g,\"x\":["
                                       : "best cost    %.17g\nviolation    %.17g\nat           ",
                         last->best_cost, last->violation);
        for (int64_t i = 0; i < last->dimension; i++)
            PRINT_UNBUFFERED(STDOUT_FILENO, "%s%.17g", i ? "," : "", state.point[i]);
        PRINT_UNBUFFERED(STDOUT_FILENO,
                         state.as_json ? "]},\"stop\":\"error\",\"iterations\":%lld,"
                                       : "\niterations   %lld\n",
                         (long long)last->iteration);
    }
    if (state.as_json)
        PRINT_UNBUFFERED(STDOUT_FILENO, "\"error\":{\"status\":4,\"message\":\"%s\"}}\n", MESSAGE);
}

static void report_crash(void)
{
    if (!state.is_on)
        return;
    state.is_on = false;
    PRINT_UNBUFFERED(STDERR_FILENO, "starling: %s\n", MESSAGE);
    if (state.prints)
        print_best();
    _exit(STARLING_DEVICE_FAILED);
}

static void on_signal(int number)
{
    report_crash();
    signal(number, SIG_DFL);
    raise(number);
}

/* glibc's snprintf takes no lock and no heap for these formats. */
static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
}

/* The library passes on the faults that it cannot catch. A sanitizer's handler stays. */
void crash_report_begin(bool prints, bool as_json)
{
    static bool is_installed;
    state.prints = prints;
    state.as_json = as_json;
    state.progress = (starling_progress){0};
    state.is_on = true;
    for (size_t i = 0; !is_installed && i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        struct sigaction before;
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            catch_signal(SIGNALS[i]);
    }
    is_installed = is_installed || atexit(report_crash) == 0;
}

void crash_report_end(void)
{
    state.is_on = false;
    alarm(0);
}

void crash_report_note(const starling_progress *progress)
{
    if (progress->is_wrecked && state.is_on) {
        catch_signal(SIGALRM);
        alarm(GRACE_SECONDS);
    }
    if (progress->notice || progress->dimension > MOST_COORDINATES)
        return;
    if (progress->best_point &&
        (!state.progress.best_point || progress->best_cost != state.progress.best_cost ||
         progress->violation != state.progress.violation))
        memcpy(state.point, progress->best_point,
               (size_t)progress->dimension * sizeof *state.point);
    state.progress = *progress;
}
