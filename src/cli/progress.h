/* The progress of a load or a search, on stderr. */
#ifndef STARLING_CLI_PROGRESS_H
#define STARLING_CLI_PROGRESS_H

#include <starling/starling.h>

#include <stdbool.h>

/* Start from {0}, and set `quiet`. */
typedef struct ProgressDisplay {
    bool quiet, has_begun;
    bool has_live_line;
    double shown_at, noticed_at; /* on the process's clock */
    char notice[12];             /* the start of the latest */
} ProgressDisplay;

/* A starling_progress_function whose `context` is a ProgressDisplay. It calls signals_catch at the
 * first iteration, and asks the library to stop once a signal has been caught. */
int progress_show(const starling_progress *progress, void *context);

/* Erases the line that is being redrawn, if there is one. Call it before printing anything else. */
void progress_clear(ProgressDisplay *display);

#endif
