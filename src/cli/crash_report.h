/* Ends the program with status 4 and the best point, where a cost has left it unable to go on: with
 * a damaged heap, by a crash on a thread of its own, or by calling exit. */
#ifndef STARLING_CLI_CRASH_REPORT_H
#define STARLING_CLI_CRASH_REPORT_H

#include <starling/starling.h>

#include <stdbool.h>

/* They apply between these two. Without `speaks` there is only a line on stderr. */
void crash_report_begin(bool prints, bool as_json);
void crash_report_end(void);

/* Keeps the best point, and hears of a wreck. */
void crash_report_note(const starling_progress *progress);

#endif
