/* Which job a checkpoint belongs to, as facts: lines of a name, a tab and a hash.
 *
 * The facts are taken from what the job means, and not from its spelling or the generated C, so
 * that they stay the same in later releases. So no hash may change, nor the number of any enum that
 * goes into one. A new fact must be left out where it has its default, or old files would be
 * refused. */
#ifndef STARLING_SEARCH_CHECKPOINT_IDENTITY_H
#define STARLING_SEARCH_CHECKPOINT_IDENTITY_H

#include "eval/evaluator.h"
#include "search/options.h"

/* Appends the job's facts. This reads all of the evaluator's data. */
int identity_describe(Evaluator *evaluator, const SearchOptions *options, Text *facts,
                      starling_error *error);

/* Whether the file at `path` is a checkpoint of a search in float32. It checks nothing else. */
bool identity_is_single(const char *path);

/* Fails with the names of the facts that differ. */
int identity_compare(const Text *stored, const Text *present, starling_error *error);

#endif
