/* Applies a job's `missing`, `where` and `time_unit` to its data, before any of it goes to a
 * device. Everything above then sees a dataset of the selected rows alone. */
#ifndef STARLING_RUNTIME_DATA_SELECTION_H
#define STARLING_RUNTIME_DATA_SELECTION_H

#include "backend/readers.h"
#include "data/dataset_select.h"

/* What decides a selection. Rows are dropped for missing values in the columns of `layout` and of
 * the cost's `where`, and dates count from the earliest in those and in the tables. */
typedef struct SelectionRules {
    const Cost *cost;
    const Layout *layout;
    ReadMeter *meter; /* or NULL */
    Text *warnings;   /* gains the lines that it lacks */
} SelectionRules;

/* Whether the rules can drop a row, need an origin of time, or have indices to check. `rows` may be
 * NULL. */
bool selection_is_needed(const SelectionRules *rules, const Dataset *rows);

/* Puts the selection in force in `rows`, which may be NULL, and in the cost's tables. It reads the
 * data only if the rules are not those of the selection in force. Sets `*is_changed` if rows or
 * tables that were loaded before may be out of date, even if it fails. */
int selection_apply(const SelectionRules *rules, Dataset *rows, bool *is_changed,
                    starling_error *error);

/* The same for `rows` alone, but a later selection_apply does all of it again. */
int selection_preview(const SelectionRules *rules, Dataset *rows, starling_error *error);

#endif
