/* Reports a crash that the library cannot recover from: the cost has damaged the heap, crashed on a
 * thread of its own, or called exit. The program then prints the best point so far and ends with
 * status 4. */
#ifndef STARLING_CLI_CRASH_REPORT_H
#define STARLING_CLI_CRASH_REPORT_H

#include <starling/starling.h>

#include <stdbool.h>

/* Turns the report on; call it before the cost first runs. `prints` says whether this process
 * prints results, and `as_json` in which form. Otherwise there is only a line on stderr. */
void crash_report_begin(bool prints, bool as_json);

/* Turns the report off, once the library has returned. */
void crash_report_end(void);

/* Call this with every `progress`. It copies the best point and, if the library says that the
 * process is damaged, sets an alarm in case the library never returns. */
void crash_report_note(const starling_progress *progress);

#endif
