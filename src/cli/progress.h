/* Progress on stderr, and the signals that end a search early. */
#ifndef STARLING_CLI_PROGRESS_H
#define STARLING_CLI_PROGRESS_H

#include <starling/starling.h>

#include <stdbool.h>

typedef struct ProgressDisplay {
    bool quiet, has_begun;
    bool has_live_line;
    double shown_at, noticed_at; /* on the process's clock */
    char notice[12];             /* the start of the latest */
} ProgressDisplay;

/* A starling_progress_function whose context is a Display. It calls progress_begin at the first
 * iteration. */
int progress_show(const starling_progress *progress, void *context);

/* Erases the line that is being redrawn, if there is one. Call it before printing anything else. */
void progress_clear(ProgressDisplay *display);

#endif
