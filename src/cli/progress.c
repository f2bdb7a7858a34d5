/* Draws progress: one line that is redrawn on a terminal, and ever rarer lines in a log. */
#include "cli/progress.h"

#include "cli/crash_report.h"
#include "cli/format.h"
#include "cli/signals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double LIVE_SECONDS = 0.1, FIRST_LINE_SECONDS = 1, LAST_LINE_SECONDS = 60;

static const double NOTICE_SECONDS = 30;

/* Less than this is headers, as when the rows are generated. */
enum { FEWEST_SHOWN_BYTES = 1 << 20 };

static void describe(const starling_progress *progress, FILE *line)
{
    if (progress->problems)
        fprintf(line, "%lld of %lld problems", (long long)progress->iteration,
                (long long)progress->problems);
    else if (progress->parallel)
        fprintf(line, "%lld calls  best %.9g", (long long)progress->evaluations,
                progress->best_cost);
    else
        fprintf(line, "iteration %lld  best %.9g", (long long)progress->iteration,
                progress->best_cost);
    fprintf(line, "  %s evals/s",
            format_count((double)progress->evaluations / progress->seconds).text);
    if (progress->violation > 0)
        fprintf(line, "  violation %.3g", progress->violation);
    if (progress->seconds_left >= 0)
        fprintf(line, "  %s left", format_seconds(progress->seconds_left).text);
    if (progress->row_fraction < 1)
        fprintf(line, "  %.2g%% of rows", 100 * progress->row_fraction);
    double particles = 0;
    for (int i = 0; i < progress->device_count; i++)
        particles += (double)progress->device_particles[i];
    for (int i = 0; i < progress->device_count; i++)
        fprintf(line, "  %s %.0f%%", progress->device_names[i],
                100 * (double)progress->device_particles[i] / fmax(particles, 1));
}

static void describe_load(const starling_progress *progress, FILE *line)
{
    const double loaded = (double)progress->loaded_bytes, all = (double)progress->load_bytes;
    fprintf(line, "loading  %s", format_seconds(progress->seconds).text);
    if (all > 0)
        fprintf(line, "  %s of %s  %.0f%%", format_bytes(loaded).text, format_bytes(all).text,
                floor(100 * loaded / all));
    else if (loaded >= FEWEST_SHOWN_BYTES)
        fprintf(line, "  %s read", format_bytes(loaded).text);
}

static bool is_terminal(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void progress_clear(ProgressDisplay *display)
{
    if (display->has_live_line)
        fputs("\r\033[K", stderr);
    display->has_live_line = false;
}

static void show(const starling_progress *progress, ProgressDisplay *display)
{
    char text[2048] = "";
    FILE *line = fmemopen(text, sizeof text - 1, "w");
    if (!line)
        return;
    (progress->is_loading ? describe_load : describe)(progress, line);
    fclose(line);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    display->has_live_line = is_terminal();
    if (display->has_live_line)
        fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, text);
    else
        fprintf(stderr, "%s\n", text);
}

static void show_notice(const char *notice, ProgressDisplay *display, double now)
{
    const bool is_repeat = strncmp(notice, display->notice, sizeof display->notice - 1) == 0;
    if (is_repeat && now - display->noticed_at < NOTICE_SECONDS)
        return;
    snprintf(display->notice, sizeof display->notice, "%s", notice);
    progress_clear(display);
    fprintf(stderr, "starling: %s\n", notice);
    display->noticed_at = now;
}

int progress_show(const starling_progress *progress, void *context)
{
    ProgressDisplay *display = context;
    crash_report_note(progress);
    if (progress->is_wrecked)
        return signals_caught();
    const double now = now_seconds();
    const bool is_first = !progress->notice && !display->has_begun;
    if (is_first)
        signals_catch();
    display->has_begun |= is_first;
    if (display->quiet)
        return signals_caught();
    /* Lines in a log thin out as a run grows long. */
    const double interval =
        display->has_live_line
            ? LIVE_SECONDS
            : fmin(fmax(progress->seconds / 20, FIRST_LINE_SECONDS), LAST_LINE_SECONDS);
    if (progress->notice && !progress->is_loading) {
        show_notice(progress->notice, display, now);
    } else if (is_first || now - display->shown_at >= interval) {
        show(progress, display);
        display->shown_at = now;
    }
    return signals_caught();
}
