/* The handlers behind signals.h. */
#include "cli/signals.h"

#include <signal.h>
#include <starling/starling.h>
#include <time.h>
#include <unistd.h>

static const double SAME_SIGNAL_SECONDS = 0.05;

enum { EXIT_SECONDS = 3, CLEANING_SECONDS = 1 };

static volatile sig_atomic_t caught, exit_status;

double now_seconds(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

/* `timeout` and batch systems send a signal to the process and again to its group, so only a repeat
 * that comes later ends the program. The kernel repeats SIGXCPU every second. */
static void note_signal(int number)
{
    static _Atomic double first_at;
    if (!first_at)
        first_at = now_seconds();
    caught = number;
    if (number != SIGXCPU && now_seconds() - first_at > SAME_SIGNAL_SECONDS)
        _exit(SIGNALLED + number);
}

static void exit_stopped(int number)
{
    (void)number;
    static const char MESSAGE[] = "starling: stopped\n";
    const ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)written;
    _exit(SIGNALLED + caught);
}

static void note_signal_and_set_alarm(int number)
{
    note_signal(number);
    signal(SIGALRM, exit_stopped);
    alarm(CLEANING_SECONDS);
}

/* A signal that the caller ignores, as nohup does, stays ignored. A closed pipe or a limit on the
 * size of files makes a write fail, and must not end the search. */
static void catch_with(void (*handler)(int))
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

void signals_catch(void)
{
    catch_with(note_signal);
}

void signals_catch_briefly(void)
{
    catch_with(note_signal_and_set_alarm);
}

int signals_caught(void)
{
    return caught;
}

static void exit_now(int number)
{
    (void)number;
    _exit(exit_status);
}

int signals_bound_exit(int status)
{
    exit_status = status;
    if (status == STARLING_DEVICE_FAILED || status > SIGNALLED) {
        signal(SIGALRM, exit_now);
        alarm(EXIT_SECONDS);
    }
    return status;
}
